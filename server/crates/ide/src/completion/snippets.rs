//! An op's custom form as a snippet.

use std::fmt::Write;

use mlir_lens_ir::definition::format::{Element, ElementKind, Slot};
use mlir_lens_ir::definition::{Arity, AttrForm};
use mlir_lens_ir::{OpDefinition, Trait};

/// What follows the name of an op whose syntax is code. `‹…›` is a placeholder and `BODY` a region.
fn written_out(definition: &OpDefinition) -> Option<&'static str> {
    Some(match definition.name.as_str() {
        "arith.constant" => " ‹0› : ‹i32›",
        "arith.select" => " %‹condition›, %‹true_value›, %‹false_value› : ‹type›",
        "builtin.module" | "scf.execute_region" | "memref.alloca_scope" => " BODY",
        "scf.for" | "emitc.for" => " %‹i› = %‹lower› to %‹upper› step %‹step› BODY",
        "scf.parallel" => " (%‹i›) = (%‹lower›) to (%‹upper›) step (%‹step›) BODY",
        "scf.forall" => " (%‹i›) in (%‹upper›) BODY",
        "scf.while" => " (%‹argument› = %‹initial›) : (‹types›) -> (‹types›) BODY do BODY",
        "scf.index_switch" => " %‹arg›\ncase ‹0› BODY\ndefault BODY",
        "affine.for" => " %‹i› = ‹0› to ‹10› BODY",
        "affine.parallel" => " (%‹i›) = (‹0›) to (‹10›) BODY",
        "affine.if" => " #‹set›(%‹operands›) BODY",
        "affine.apply" | "affine.min" | "affine.max" => " #‹map›(%‹operands›)",
        "affine.load" => " %‹memref›[%‹indices›] : ‹type›",
        "affine.store" => " %‹value›, %‹memref›[%‹indices›] : ‹type›",
        "cf.br" | "llvm.br" => " ^‹target›",
        "cf.cond_br" | "llvm.cond_br" => " %‹condition›, ^‹then›, ^‹else›",
        "memref.alloc" | "memref.alloca" => "() : memref<‹4xf32›>",
        "memref.global" => " \"private\" @‹name› : memref<‹4xf32›> = ‹uninitialized›",
        "emitc.include" => " <\"‹stdint.h›\">",
        "func.call_indirect" => " %‹callee›(‹›) : (‹›) -> (‹›)",
        _ if definition.has(Trait::Function) => " @‹name›(‹›) BODY",
        _ => return None,
    })
}

/// The snippet for what follows the op's name, if it has a custom form.
pub(super) fn after_name(definition: &OpDefinition) -> Option<String> {
    let template = match written_out(definition) {
        Some(template) => template.into(),
        None => derive_template(definition, &definition.get_format()?.elements),
    };
    Some(numbered(&template))
}

/// Turns a template into LSP's syntax.
pub(super) fn numbered(template: &str) -> String {
    let template = template.replace("BODY", "{\n\t‹›\n}");
    let mut parts = template.split('‹');
    let mut snippet = String::from(parts.next().unwrap_or_default());
    for (number, (placeholder, rest)) in (1..).zip(parts.filter_map(|part| part.split_once('›'))) {
        _ = match placeholder {
            "" => write!(snippet, "${{{number}}}{rest}"),
            _ if placeholder.starts_with('|') => write!(snippet, "${{{number}{placeholder}}}{rest}"),
            _ => write!(snippet, "${{{number}:{placeholder}}}{rest}"),
        };
    }
    snippet
}

/// The template for the parts that are not optional.
fn derive_template(definition: &OpDefinition, elements: &[Element]) -> String {
    let is_one = |group: usize| definition.group(group).arity == Arity::One;
    let part = |element: &Element| match &element.kind {
        ElementKind::Punctuation(text) => (*text).into(),
        ElementKind::Keyword(text) => text.to_string(),
        ElementKind::Space => " ".into(),
        ElementKind::Newline => "\n".into(),
        ElementKind::Operands(Slot::Group(group)) if is_one(*group) => format!("%‹{}›", definition.group(*group).name),
        ElementKind::Operands(Slot::Group(group)) => {
            format!("‹%{}›", definition.group(*group).name)
        }
        ElementKind::DynamicIndexList { group, delimiters: [open, close], .. } => {
            format!("{open}‹%{}›{close}", definition.group(*group).name)
        }
        ElementKind::Operands(_) => "‹%operands›".into(),
        ElementKind::Attribute { index, .. } => {
            match (&definition.attrs[*index].name, &definition.attrs[*index].constraint.form) {
                (_, AttrForm::Enum(_, words) | AttrForm::DialectEnum { words, .. }) => {
                    format!("‹|{}|›", words.iter().collect::<Vec<_>>().join(","))
                }
                (name, AttrForm::SymbolName) => format!("@‹{name}›"),
                (name, AttrForm::Text) => format!("\"‹{name}›\""),
                (name, AttrForm::Ints(_)) => format!("[‹{name}›]"),
                (name, _) if definition.attrs[*index].constraint.summary.contains("symbol reference") => {
                    format!("@‹{name}›")
                }
                (name, _) => format!("‹{name}›"),
            }
        }
        ElementKind::Types { .. } => "‹type›".into(),
        ElementKind::FunctionalType { .. } => "(‹types›) -> (‹types›)".into(),
        ElementKind::Successors(_) => "^‹target›".into(),
        ElementKind::Regions(_) => "BODY".into(),
        ElementKind::Custom(_) if definition.regions.is_empty() || elements.len() <= 2 => "‹›".into(),
        ElementKind::Optional(group) => derive_template(definition, &group.else_elements),
        ElementKind::Custom(_)
        | ElementKind::AttrDict { .. }
        | ElementKind::PropDict
        | ElementKind::ElidedUnit(_)
        | ElementKind::Oilist(_) => String::new(),
    };
    let mut template = String::new();
    for element in elements {
        let text = part(element);
        if element.has_leading_space && !text.is_empty() && !template.ends_with(' ') {
            template.push(' ');
        }
        template.push_str(&text);
    }
    template
}
