//! Names that have no declaration: what the programmer may have meant, and the implicit
//! declaration that a called one gets.

use super::Checker;
use super::scope::Meaning;
use crate::c::name::Name;
use crate::c::token::{Extent, KEYWORDS};
use crate::c::tree::{Attributes, Expression, Global, Linkage};
use crate::c::types::{SignatureData, Type};
use crate::source::closest_name;

impl Checker<'_> {
    #[cold]
    pub(super) fn undeclared_identifier(&mut self, name: Name, extent: Extent) -> Expression {
        let mut error = self.tokens.error(extent, format!("`{}` is not declared", self.text(name)));
        error.help = self.missing_header(name).or_else(|| self.similar_name(name, false));
        self.report(error);
        self.ordinary.bind(name, Meaning::Invalid, extent);
        self.invalid(extent)
    }

    /// Reports a name that stands where only a type can, and lets it pass as one from here on.
    #[cold]
    pub fn unknown_type_name(&mut self, name: Name, extent: Extent) -> Type {
        let text = self.text(name);
        let mut error = self.tokens.error(extent, format!("`{text}` is not the name of a type"));
        let tagged = self.tags.find(name).map(|tag| tag.meaning);
        let ty = tagged.unwrap_or(Type::INVALID);
        error.help = match (tagged, text) {
            (Some(_), _) => Some(format!("write `{} {text}`", self.tag_kind(ty).keyword())),
            (_, "string" | "String") => Some("C keeps text in an array of `char`".into()),
            (_, "using" | "namespace" | "class" | "template") => {
                Some("this looks like C++, and toyc compiles C".into())
            }
            _ => self.missing_header(name).or_else(|| self.similar_name(name, true)),
        };
        self.report(error);
        if !self.is_declared(name) {
            self.ordinary.bind(name, Meaning::Typedef(ty), extent);
        }
        ty
    }

    fn missing_header(&mut self, name: Name) -> Option<String> {
        let text = self.text(name);
        self.library().header_of(text).map(|header| format!("add `#include {header}`"))
    }

    fn similar_name(&mut self, name: Name, is_type: bool) -> Option<String> {
        // Each search looks at every name, and only the first messages are shown anyway.
        const MOST_SEARCHES: u32 = 100;
        self.name_searches += 1;
        if self.name_searches > MOST_SEARCHES {
            return None;
        }
        let bindings = self.ordinary.all().iter().filter(|binding| match binding.meaning {
            Meaning::Invalid => false,
            meaning => matches!(meaning, Meaning::Typedef(_)) == is_type,
        });
        let names = bindings
            .map(|binding| binding.name)
            .chain(self.macros.iter().filter(|_| !is_type).map(|&(name, _)| name));
        let keywords = KEYWORDS.iter().map(|&(spelling, _)| spelling);
        let candidates =
            names.filter(|&other| other != name).map(|name| self.text(name)).chain(keywords);
        closest_name(self.text(name), candidates)
            .map(|similar| format!("did you mean `{similar}`?"))
    }

    /// C89 declares a called name as `int name()`. A standard function gets its real prototype.
    pub(super) fn declare_implicitly(&mut self, name: Name, extent: Extent) -> Global {
        if let Some(global) = self.linked[name] {
            return global;
        }
        let text = self.text(name);
        let is_own = self.library().is_own_function(name);
        let standard = if is_own { None } else { self.library_function(text) };
        let mut warning =
            self.tokens.warning(extent, format!("`{text}` is called before it is declared"));
        warning.help = match is_own {
            true => Some("put a prototype of it above this call".to_owned()),
            false => self.missing_header(name).or_else(|| self.similar_name(name, false)),
        };
        self.report(warning);

        let (ty, attributes) = standard.unwrap_or_else(|| {
            let parameters = Default::default();
            let signature = SignatureData {
                result: Type::INT,
                parameters,
                is_variadic: false,
                has_prototype: false,
            };
            (self.program.types.function(signature), Attributes::default())
        });
        let global = self.new_global(name, ty, Linkage::External, extent);
        self.program.globals[global].attributes = attributes;
        self.program.globals[global].is_implicit = true;
        self.linked[name] = Some(global);
        global
    }
}
