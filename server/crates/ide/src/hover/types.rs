//! Any type but a memref: what it is, and what it is in LLVM IR.

use mlir_lens_ide_db::{Item, code_span, counted};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::{Signedness, Type};
use mlir_lens_lower_llvm::{TargetInfo, type_text};

pub(super) fn describe(item: Item<'_>, ty: &Type, settings: &Settings) -> Option<String> {
    if ty.contains(&|part| *part == Type::Unknown) {
        return None;
    }
    let text = ty.to_string();
    let mut markdown = format!("{}: {}", code_span(&text), meaning(ty, &text)?);
    let target_info = TargetInfo::new(&settings.llvm, &item.symbols());
    let has_llvm_type = !matches!(ty, Type::Function(_)) && target_info.check_type_legality(ty).is_none();
    if let Some(llvm) = has_llvm_type.then(|| type_text(&target_info.convert(ty))).flatten() {
        markdown += &format!("\n\nIn LLVM IR (built-in engine): {}", code_span(&llvm));
    }
    Some(markdown)
}

fn meaning(ty: &Type, text: &str) -> Option<String> {
    Some(match ty {
        Type::Index => "an integer for sizes and subscripts, as wide as the target makes it".into(),
        Type::Int(width, Signedness::Signless) => format!("a {width}-bit integer, whose sign each op decides"),
        Type::Int(width, Signedness::Signed) => format!("a signed {width}-bit integer"),
        Type::Int(width, Signedness::Unsigned) => format!("an unsigned {width}-bit integer"),
        Type::Float(kind) => format!("a {}-bit floating-point number", kind.width()),
        Type::Vector(shape) | Type::Tensor(shape) => {
            let kind = text.split('<').next()?;
            match shape.count().filter(|_| shape.is_static() && !text.split('x').any(|size| size.ends_with(']'))) {
                Some(count) => format!("a {kind} of {}", counted(count, "element")),
                None if shape.ranked => format!("a {kind} of rank {}, whose size is known at run time", shape.rank()),
                None => format!("a {kind} of any rank"),
            }
        }
        Type::Function(signature) => {
            let (inputs, results) = (signature.inputs.len() as i64, signature.results.len() as i64);
            format!("a function type with {} and {}", counted(inputs, "input"), counted(results, "result"))
        }
        Type::Dialect(value) if !ty.is_opaque() => value.get_definition().doc.clone(),
        _ => match text.strip_prefix('!') {
            Some(name) => format!("a type of the {} dialect", code_span(name.split(['.', '<']).next()?)),
            None => "a builtin type".into(),
        },
    })
}
