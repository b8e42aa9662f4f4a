//! Types and values, written as the source would write them.

use super::{Inspector, Object, Unavailable};
use crate::ir::source_type::{Encoding, Qualifier, SourceType, TypeForm};

/// About as many characters of an array, a struct or a string are shown in one line.
const LINE: usize = 60;

impl Object<'_> {
    pub fn type_name(&self) -> String {
        self.declare(self.ty, self.count.map(|count| format!("[{count}]")).unwrap_or_default())
    }

    /// C writes a type from the inside out, around what has been written so far.
    fn declare(&self, ty: SourceType, inner: String) -> String {
        let bracketed =
            || if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let tagged =
            |keyword, tag: &str| format!("{keyword} {}", if tag.is_empty() { "{…}" } else { tag });
        let base = match &self.types[ty].form {
            TypeForm::Void => "void".to_owned(),
            TypeForm::Basic(name, _) | TypeForm::Typedef(name, _) => name.to_string(),
            TypeForm::Record { tag, is_union: true, .. } => tagged("union", tag),
            TypeForm::Record { tag, .. } => tagged("struct", tag),
            TypeForm::Enum { tag, .. } => tagged("enum", tag),
            &TypeForm::Pointer(target) => return self.declare(target, format!("*{inner}")),
            &TypeForm::Array(element, length) => {
                let length = self.length(length).map(|count| count.to_string());
                return self
                    .declare(element, format!("{}[{}]", bracketed(), length.unwrap_or_default()));
            }
            TypeForm::Function { result, parameters, is_variadic } => {
                let parameters = parameters.iter().map(|&it| self.declare(it, String::new()));
                let all: Vec<String> =
                    parameters.chain(is_variadic.then(|| "...".into())).collect();
                return self.declare(*result, format!("{}({})", bracketed(), all.join(", ")));
            }
            &TypeForm::Qualified(qualifier, ty) => {
                let word = match qualifier {
                    Qualifier::Const => "const",
                    Qualifier::Volatile => "volatile",
                    Qualifier::Restrict => "restrict",
                };
                return match self.types[ty].form {
                    TypeForm::Pointer(_) => {
                        self.declare(ty, format!("{word} {inner}").trim_end().into())
                    }
                    _ => format!("{word} {}", self.declare(ty, inner)),
                };
            }
        };
        let space = if inner.is_empty() || inner.starts_with('[') { "" } else { " " };
        format!("{base}{space}{inner}")
    }
}

impl Inspector<'_> {
    /// A value in one line, which for an array or a struct may be only its start.
    pub fn text(&self, object: &Object) -> Result<String, Unavailable> {
        self.text_within(object, LINE)
    }

    fn text_within(&self, object: &Object, room: usize) -> Result<String, Unavailable> {
        if let Some(reason) = object.missing() {
            return Err(reason);
        } else if object.is_scalar() {
            return Ok(self.scalar_text(object, self.scalar(object)?));
        } else if let Some(string) = self.string(object) {
            return Ok(string);
        } else if object.part_count() == 0 && object.size().is_none() {
            return Ok("{…}".to_owned());
        }
        let mut text = String::new();
        for (name, part) in object.parts() {
            text += if text.is_empty() { "" } else { ", " };
            if text.len() >= room {
                text.push('…');
                break;
            }
            if object.elements().is_none() && !name.is_empty() {
                text += &format!("{name} = ");
            }
            text += self
                .text_within(&part, room.saturating_sub(text.len() + 1))
                .as_deref()
                .unwrap_or("?");
        }
        Ok(format!("{{{text}}}"))
    }

    fn scalar_text(&self, object: &Object, bits: i64) -> String {
        let number = if object.is_signed() { bits.to_string() } else { (bits as u64).to_string() };
        match (object.form(), object.size()) {
            _ if object.is_pointer() && bits == 0 => "NULL".to_owned(),
            (&TypeForm::Pointer(target), _) if is_text(object, target) => {
                let mut characters = object.at(bits as u64, target);
                characters.count = Some(LINE as u64 + 1);
                self.string(&characters).unwrap_or_else(|| format!("{bits:#x}"))
            }
            _ if object.is_pointer() => format!("{bits:#x}"),
            (TypeForm::Basic(_, Encoding::Float), Some(4)) => {
                format!("{:?}", f32::from_bits(bits as u32))
            }
            (TypeForm::Basic(_, Encoding::Float), Some(8)) => {
                format!("{:?}", f64::from_bits(bits as u64))
            }
            (TypeForm::Basic(_, Encoding::Float), _) => "(not supported)".to_owned(),
            (TypeForm::Basic(_, Encoding::Boolean), _) if matches!(bits, 0 | 1) => {
                (bits == 1).to_string()
            }
            _ if is_text(object, object.ty) && matches!(bits, 9 | 10 | 32..127) => {
                format!("{number} '{}'", escaped(bits as u8, b'"'))
            }
            (TypeForm::Enum { enumerators, .. }, _) => {
                let named = enumerators.iter().find(|&&(_, value)| value == bits);
                named.map_or(number, |(name, _)| name.to_string())
            }
            _ => number,
        }
    }

    /// An array of `char` up to its terminator, if all of that can be read.
    fn string(&self, array: &Object) -> Option<String> {
        array.elements().filter(|&(element, count)| is_text(array, element) && count > 0)?;
        let mut text = String::new();
        for (index, (_, character)) in array.parts().enumerate() {
            match self.scalar(&character).ok()? as u8 {
                0 => break,
                _ if index == LINE => return Some(format!("\"{text}\"…")),
                byte => text += &escaped(byte, b'\''),
            }
        }
        Some(format!("\"{text}\""))
    }
}

/// Plain `char` is for text, and its signed and unsigned kin are small numbers.
fn is_text(object: &Object, ty: SourceType) -> bool {
    matches!(object.types.form(ty), TypeForm::Basic(name, _) if &**name == "char")
}

/// `harmless` is the other kind of quote.
fn escaped(byte: u8, harmless: u8) -> String {
    if byte == harmless { char::from(byte).into() } else { byte.escape_ascii().to_string() }
}
