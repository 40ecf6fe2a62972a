//! The files to measure, with the places to edit and to ask about.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::support::{chunks, files};

const LINES: usize = 100_000;
const FUNCTION_LINES: usize = 20;
/// Every generated file has this, in lines that a keystroke can break.
const EDITED_USE: &str = "= arith.muli %";
const ALIAS: &str = "!input = memref<64";

#[derive(Clone, Copy, ValueEnum)]
pub enum Shape {
    /// 200 lines
    Small,
    /// 100,000 lines of 20-line functions in one module
    Many,
    /// One function of 100,000 ops
    One,
    /// 32 MB of hex constants and a small function
    Weights,
}

pub struct Workload {
    pub name: String,
    pub text: String,
    /// Valid, and in dialects that both servers know.
    pub is_core: bool,
    /// The offset just after a use of a value, in the second half of the file.
    pub name_end: usize,
    /// Inside the name of the function with that use, and just inside its parentheses.
    pub function_name: usize,
    pub arguments_start: usize,
    /// After a number in an alias that every function uses.
    pub alias_end: Option<usize>,
}

impl Workload {
    pub fn generated(shape: Shape, percent: usize) -> Self {
        let lines = LINES * percent / 100;
        let (name, items) = match shape {
            Shape::Small => ("small", (0..200 / FUNCTION_LINES).map(function).collect()),
            Shape::Many => ("many", (0..lines / FUNCTION_LINES).map(function).collect()),
            Shape::One => ("one", long_function(lines)),
            Shape::Weights => ("weights", (0..16 * percent / 100).map(weights).chain([function(0)]).collect()),
        };
        let text = format!("{ALIAS}xi32>\nmodule {{\n{items}}}\n");
        let workload = Self::new(name.into(), text, EDITED_USE).expect("every shape has the use");
        Self { is_core: true, alias_end: Some(ALIAS.len()), ..workload }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Self::new(name, files::read(path)?, "  return %")
    }

    fn new(name: String, text: String, edited_use: &str) -> Result<Self> {
        let middle = text.len() / 2;
        let name_start = middle + text[middle..].find(edited_use).context("no use to edit")? + edited_use.len();
        let name_end = name_start + text[name_start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let header = text[..name_end].rfind("func.func @").context("no function")?;
        let arguments_start = header + text[header..].find('(').context("no arguments")? + 1;
        Ok(Self {
            name,
            text,
            is_core: false,
            name_end,
            function_name: arguments_start - 2,
            arguments_start,
            alias_end: None,
        })
    }

    pub fn position(&self, offset: usize) -> (usize, usize) {
        chunks::position(&self.text, offset)
    }
}

/// No two are the same, so that no cache can stand in for reading them.
fn function(number: usize) -> String {
    format!(
        "  func.func @kernel{number}(%input: !input, %seed: i32) -> i32 {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %bias = arith.constant {number} : i32
    %scratch = memref.alloc() : memref<64xi32>
    %sum = scf.for %i = %c0 to %c64 step %c1 iter_args(%partial = %seed) -> (i32) {{
      %x = memref.load %input[%i] : !input
      %scaled = arith.muli %seed, %x : i32
      %shifted = arith.addi %scaled, %bias : i32
      %is_small = arith.cmpi slt, %shifted, %partial : i32
      %larger = arith.select %is_small, %partial, %shifted : i32
      memref.store %larger, %scratch[%i] : memref<64xi32>
      scf.yield %larger : i32
    }}
    %first = memref.load %scratch[%c0] : memref<64xi32>
    %result = arith.xori %sum, %first : i32
    memref.dealloc %scratch : memref<64xi32>
    return %result : i32
  }}
"
    )
}

fn long_function(lines: usize) -> String {
    let op = |number: usize| {
        let name = ["muli", "addi", "xori", "subi"][number % 4];
        format!("    %v{number} = arith.{name} %seed, %v{} : i32\n", number - 1)
    };
    let body: String = (1..=lines).map(op).collect();
    format!(
        "  func.func @long(%input: !input, %seed: i32, %v0: i32) -> i32 {{\n{body}    return %v{lines} : i32\n  }}\n"
    )
}

/// A global whose line is 2 MB long.
fn weights(number: usize) -> String {
    const ELEMENTS: usize = 250_000;
    let mut random = fastrand::Rng::with_seed(number as u64);
    let hex: String = (0..ELEMENTS).map(|_| format!("{:08X}", random.u32(..))).collect();
    format!("  memref.global \"private\" constant @weights{number} : memref<{ELEMENTS}xi32> = dense<\"0x{hex}\">\n")
}
