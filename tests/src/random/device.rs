//! The programs as kernels: on lavapipe, they compute what our LLVM IR does.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::Check;
use super::generator::{self, Profile};
use crate::support::vulkan::Lavapipe;
use crate::support::{routes, spirv};

/// `module` with a kernel for each program. Its checksum moves to workgroup memory, as a kernel has no other globals.
fn with_kernels(module: &str, seeds: Range<u64>) -> String {
    let module = module.replace("memref<i64> = dense<1>", "memref<i64>").replace("memref<i64>", "memref<i64, 3>");
    let kernel = |seed| {
        format!(
            "func.func @kernel{seed}(%out: memref<i64>) attributes {{gpu.kernel, known_block_size = array<i32: 1, 1, 1>}} {{
%undefined = call @take_checksum() : () -> i64
%sum = call @seed{seed}() : () -> i64
memref.store %sum, %out[] : memref<i64>
return\n}}\n"
        )
    };
    // A driver inlines every call, so only a value from outside keeps it from folding floats.
    let module = [("f32", "i32"), ("f64", "i64")].iter().fold(module, |module, (float, int)| {
        let header = format!("@hide_{float}(%x: {float}) -> {float} {{\n");
        let body = format!(
            "%id = gpu.global_id x\n%zero = arith.index_cast %id : index to {int}
%bits = arith.bitcast %x : {float} to {int}\n%same = arith.xori %bits, %zero : {int}
%hidden = arith.bitcast %same : {int} to {float}\nreturn %hidden"
        );
        module.replace(&format!("{header}return %x"), &format!("{header}{body}"))
    });
    module.replace("xindex>", "xindex, 6>") + &seeds.map(kernel).collect::<String>()
}

pub fn check(seeds: Range<u64>, driver: &Lavapipe) -> Result<Vec<Check>> {
    let module = generator::module(&Profile::DEVICE, seeds.clone(), false);
    let expected = routes::execute_ir(&[&routes::lower(&module, &["llvm", "--index-bitwidth", "32"])?], "")?;
    ensure!(expected.lines().count() == seeds.clone().count() + 1, "the LLVM IR printed {expected:?}");
    let mut checks = vec![];
    for (target, module) in spirv::for_each_target(&with_kernels(&module, seeds.clone())) {
        let binary = spirv::binary(&module)?;
        for (seed, expected) in seeds.clone().zip(expected.lines()) {
            let mut buffers = [vec![0; 8]];
            driver.dispatch(&binary, &format!("kernel{seed}"), [1; 3], &mut buffers)?;
            let checksum = i64::from_le_bytes(buffers[0][..].try_into()?).to_string();
            let failure = (checksum != expected).then(|| format!("{checksum} should be {expected}"));
            checks.push((format!("seed {seed} ({target})"), failure));
        }
    }
    Ok(checks)
}
