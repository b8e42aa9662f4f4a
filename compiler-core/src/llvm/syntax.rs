//! LLVM's way of writing types, names and constants.

use crate::ir::{Linkage, Parameter, Signature, SymbolData, Type, list};

pub fn type_name(ty: Type) -> String {
    let lane = match ty.lane() {
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        other => other.name(),
    };
    shaped_like(ty, &lane)
}

/// The type of a comparison of two values of type `ty`.
pub fn flag_type(ty: Type) -> String {
    shaped_like(ty, "i1")
}

fn shaped_like(ty: Type, lane: &str) -> String {
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes()) } else { lane.to_owned() }
}

/// An intrinsic's name ends in its type.
pub fn intrinsic_name(stem: &str, ty: Type) -> String {
    let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
    format!("{stem}.{lanes}{}", ty.lane().name())
}

/// Two results are a struct, which LLVM returns in the registers that System V asks for.
pub fn result_type(signature: &Signature) -> String {
    match signature.results[..] {
        [] => "void".to_owned(),
        [only] => type_name(only),
        ref both => format!("{{ {} }}", list(both.iter().copied().map(type_name))),
    }
}

pub fn parameter_type(parameter: Parameter) -> String {
    match parameter {
        Parameter::Scalar(ty) => type_name(ty),
        Parameter::Memory { size, align } => {
            format!("ptr byval([{size} x i8]) align {}", align.max(8))
        }
    }
}

/// The named parameters, and any `...`.
pub fn parameter_list(signature: &Signature, text: impl Fn(usize, Parameter) -> String) -> String {
    let named = signature.variadic_from.map_or(signature.parameters.len(), |count| count as usize);
    let parameters = signature.parameters[..named].iter().enumerate();
    let ellipsis = signature.variadic_from.map(|_| "...".to_owned());
    list(parameters.map(|(index, &parameter)| text(index, parameter)).chain(ellipsis))
}

/// A vector has it in every lane.
pub fn constant(ty: Type, bits: i64) -> String {
    match ty {
        Type::Vector(..) => {
            format!("splat ({} {})", type_name(ty.lane()), constant(ty.lane(), bits))
        }
        Type::Ptr if bits == 0 => "null".to_owned(),
        Type::Ptr => format!("inttoptr (i64 {bits} to ptr)"),
        Type::F32 | Type::F64 => float(ty, bits),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => bits.to_string(),
    }
}

/// A `float` too is written as a double, and a decimal needs its point.
fn float(ty: Type, bits: i64) -> String {
    let number = ty.float_value(bits);
    if number.is_finite() {
        let text = format!("{number:?}");
        return if text.contains('.') { text } else { text.replace('e', ".0e") };
    }
    // Converting a NaN could change its bits.
    let widened = bits & i64::MIN | 0x7ff << 52 | (bits & 0x7f_ffff) << 29;
    format!("0x{:016X}", if ty == Type::F32 { widened } else { bits })
}

pub fn global(symbol: &SymbolData) -> String {
    let name = &symbol.name;
    // LLVM makes calls of its own to these, which must reach the C library's.
    let is_taken =
        symbol.linkage == Linkage::Local && matches!(&**name, "memcpy" | "memmove" | "memset");
    match name.starts_with("llvm.") {
        true => format!("@\"\\01{name}\""),
        false if is_taken => format!("@{name}-local"),
        false => format!("@{}", identifier(name)),
    }
}

pub fn global_address(symbol: &SymbolData, offset: i64) -> String {
    match offset {
        0 => global(symbol),
        _ => format!("getelementptr (i8, ptr {}, i64 {offset})", global(symbol)),
    }
}

pub fn linkage(symbol: &SymbolData) -> &'static str {
    match symbol.linkage {
        Linkage::Local if symbol.name.starts_with(".L") => "private ",
        Linkage::Local => "internal ",
        Linkage::Exported | Linkage::Imported => "",
    }
}

/// A name, in quotes if it needs them. No name has a quote or a backslash of its own.
pub fn identifier(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "$._".contains(character);
    match name.chars().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit()) {
        true => name.to_owned(),
        false => format!("\"{name}\""),
    }
}

pub fn escape(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    bytes.iter().map(escape).collect()
}
