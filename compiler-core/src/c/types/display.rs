//! Types as C writes them: from the inside out, as in `int (*)[3]`.

use super::{BASIC_TYPES, Length, Qualifiers, SignatureData, Type, TypeKind, Types};
use crate::c::name::{Name, Names};

impl Types {
    pub fn display(&self, ty: Type, names: &Names) -> String {
        self.declaration(ty, "", names)
    }

    /// A declaration of `name` with this type.
    pub fn declaration(&self, mut ty: Type, name: &str, names: &Names) -> String {
        let mut declarator = name.to_owned();
        let base = loop {
            match self.kind(ty) {
                TypeKind::Pointer(target) => {
                    declarator =
                        format!("*{}{declarator}", qualifier_words(ty)).trim_end().to_owned();
                    if self.is_array(target) || self.is_function(target) {
                        declarator = format!("({declarator})");
                    }
                    ty = target;
                }
                TypeKind::Array(element, length) => {
                    declarator += &match length {
                        Length::Fixed(count) => format!("[{count}]"),
                        Length::Unknown => "[]".to_owned(),
                        Length::Variable(_) => "[*]".to_owned(),
                    };
                    ty = element;
                }
                TypeKind::Function(id) => {
                    declarator += &self.parameter_list(&self.signatures[id], names);
                    ty = self.signatures[id].result;
                }
                TypeKind::Record(id) => match &self.records[id] {
                    record if record.alias != Name::NONE => break names[record.alias].to_owned(),
                    record => {
                        break tagged(
                            if record.is_union { "union" } else { "struct" },
                            &names[record.tag],
                        );
                    }
                },
                TypeKind::Enum(id) => break tagged("enum", &names[self.enums[id].tag]),
                _ => break BASIC_TYPES[ty.index()].0.to_owned(),
            }
        };
        let space = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{space}{declarator}", qualifier_words(ty))
    }

    fn parameter_list(&self, signature: &SignatureData, names: &Names) -> String {
        let mut parameters: Vec<String> =
            signature.parameters.iter().map(|&ty| self.display(ty, names)).collect();
        if signature.is_variadic {
            parameters.push("...".to_owned());
        } else if signature.has_prototype && parameters.is_empty() {
            parameters.push("void".to_owned());
        }
        format!("({})", parameters.join(", "))
    }
}

fn tagged(keyword: &str, tag: &str) -> String {
    format!("{keyword} {}", if tag.is_empty() { "(unnamed)" } else { tag })
}

fn qualifier_words(ty: Type) -> String {
    [
        (Qualifiers::CONST, "const "),
        (Qualifiers::VOLATILE, "volatile "),
        (Qualifiers::RESTRICT, "restrict "),
    ]
    .iter()
    .filter_map(|&(qualifier, word)| ty.qualifiers().contains(qualifier).then_some(word))
    .collect()
}
