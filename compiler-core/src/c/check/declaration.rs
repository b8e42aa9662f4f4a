//! Declarations of variables, functions and typedefs: their linkage, and how one agrees with the
//! earlier ones (C17 6.2.2, 6.7 and 6.9.2).

use super::Checker;
use super::derive::{Parameters, too_large};
use super::scope::Meaning;
use crate::c::limits::MAX_OBJECT_BYTES;
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{
    Attributes, Definition, Expression, Global, GlobalData, Linkage, Local, LocalData, Program,
};
use crate::c::types::{Length, Qualifiers, Type, TypeKind};

/// What stands before the declarators: `static const int`.
#[derive(Clone, Copy)]
pub struct Specifiers {
    /// None if no type is named, which C89 takes for `int`.
    pub ty: Option<Type>,
    pub qualifiers: Qualifiers,
    pub storage: Storage,
    pub is_inline: bool,
    /// `__auto_type`: the initializer gives the type.
    pub is_inferred: bool,
    pub attributes: Attributes,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    None,
    Auto,
    Register,
    Static,
    Extern,
    Typedef,
}

pub struct Declarator {
    pub name: Name,
    pub ty: Type,
    /// Of the name, or of the whole if there is none.
    pub extent: Extent,
    /// Its own and those among the specifiers.
    pub attributes: Attributes,
    /// If the name is declared as a function, rather than through a typedef.
    pub parameters: Option<Box<Parameters>>,
    /// If it is declared as an array: the qualifiers between the brackets.
    pub array_qualifiers: Qualifiers,
}

#[derive(Clone, Copy)]
pub enum Declared {
    Local(Local),
    Static(Global),
    /// Nothing that can take an initializer.
    Other,
}

impl Checker<'_> {
    pub fn declare(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> Declared {
        let &Declarator { name, ty, extent, .. } = declarator;
        let (storage, is_function) = (specifiers.storage, self.types().is_function(ty));
        if has_initializer && (is_function || storage == Storage::Typedef) {
            self.error(
                extent,
                format!("`{}` is not a variable, so it cannot be initialized", self.text(name)),
            );
        }
        if self.is_at_file_scope() && matches!(storage, Storage::Auto | Storage::Register) {
            self.error(
                specifiers.extent,
                "`auto` and `register` are for variables inside a function",
            );
        }
        if self.types().is_variably_modified(ty) {
            self.check_variably_modified(storage, declarator, has_initializer);
        }
        if storage == Storage::Typedef {
            self.declare_typedef(declarator);
            Declared::Other
        } else if is_function {
            self.declare_function(specifiers, declarator);
            Declared::Other
        } else if self.is_at_file_scope() || storage == Storage::Extern {
            self.declare_linked_object(storage, declarator, has_initializer)
        } else {
            self.declare_in_block(storage, declarator, has_initializer)
        }
    }

    fn check_variably_modified(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) {
        let is_array = self.types().is_variable_array(declarator.ty) && storage != Storage::Typedef;
        if storage == Storage::Extern || storage == Storage::Static && is_array {
            self.error(
                declarator.extent,
                "the length of a `static` or `extern` array must be a constant",
            );
        } else if is_array && has_initializer {
            let error = self.tokens.error(
                declarator.extent,
                "an array whose length is not a constant cannot have an initializer",
            );
            self.report(error.with_help(
                "fill it with a loop or `memset`, or give its length by `enum` or `#define`",
            ));
        }
        self.add_barrier(declarator.extent, "an array whose length is not a constant", is_array);
    }

    fn declare_typedef(&mut self, declarator: &Declarator) {
        let &Declarator { name, ty, extent, .. } = declarator;
        let ty =
            declarator.attributes.alignment.map_or(ty, |alignment| ty.with_alignment(alignment));
        if let Some(record) =
            self.types().record(ty).map(|record| &mut self.program.types.records[record])
            && (record.tag, record.alias) == (Name::NONE, Name::NONE)
        {
            record.alias = name;
        }
        match self.ordinary.find_in_this_scope(name).map(|earlier| earlier.meaning) {
            Some(Meaning::Typedef(earlier)) if self.types().are_compatible(earlier, ty) => {
                self.ordinary.bind(name, Meaning::Typedef(ty), extent);
            }
            _ => self.bind_once(name, Meaning::Typedef(ty), extent),
        }
    }

    pub(super) fn declare_function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Global {
        let storage = specifiers.storage;
        if !self.is_at_file_scope() && !matches!(storage, Storage::None | Storage::Extern) {
            self.error(
                specifiers.extent,
                "a function declared inside another can only be `extern`",
            );
        }
        let function = self
            .declare_linked(declarator, (storage == Storage::Static).then_some(Linkage::Internal));
        let makes_external =
            self.is_at_file_scope() && (!specifiers.is_inline || storage == Storage::Extern);
        let data = &mut self.program.globals[function];
        data.is_inline |= specifiers.is_inline;
        data.is_external_definition |= makes_external;
        function
    }

    fn declare_linked_object(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> Declared {
        let linkage = match storage {
            Storage::Extern => None,
            Storage::Static => Some(Linkage::Internal),
            _ => Some(Linkage::External),
        };
        let global = self.declare_linked(declarator, linkage);
        if has_initializer && !self.is_at_file_scope() {
            self.error(
                declarator.extent,
                "an `extern` variable cannot be initialized inside a function",
            );
            return Declared::Other;
        }
        match self.program[global].definition {
            Definition::Elsewhere if has_initializer || storage != Storage::Extern => {
                self.define(global, declarator.extent)
            }
            Definition::Tentative if has_initializer => {
                self.program.globals[global].extent = declarator.extent
            }
            Definition::Object(_) if has_initializer => {
                self.report_redefinition(global, declarator.extent)
            }
            _ => {}
        }
        Declared::Static(global)
    }

    /// Declares a name that other declarations may share. With no `linkage`, an earlier one's
    /// holds.
    fn declare_linked(&mut self, declarator: &Declarator, linkage: Option<Linkage>) -> Global {
        let &Declarator { name, ty, extent, .. } = declarator;
        let earlier =
            self.linked[name].filter(|&earlier| self.agrees_with(earlier, declarator, linkage));
        let global = earlier.unwrap_or_else(|| {
            self.new_global(name, ty, linkage.unwrap_or(Linkage::External), extent)
        });
        let linked = self.linked[name];
        let is_repeat = |meaning| matches!(meaning, Meaning::Global(it) if linked == Some(it));
        if let Some(earlier) =
            self.ordinary.find_in_this_scope(name).filter(|earlier| !is_repeat(earlier.meaning))
        {
            self.report_redeclaration(earlier, extent);
        }
        self.program.globals[global].attributes.merge(declarator.attributes);
        self.linked[name] = Some(global);
        self.ordinary.bind(name, Meaning::Global(global), extent);
        global
    }

    /// Merges a declaration into the earlier ones, or reports why it cannot be.
    fn agrees_with(
        &mut self,
        global: Global,
        declarator: &Declarator,
        linkage: Option<Linkage>,
    ) -> bool {
        let &Declarator { name, ty, extent, .. } = declarator;
        let &GlobalData { ty: earlier, extent: earlier_extent, is_implicit, .. } =
            &self.program[global];
        let text = self.text(name);
        let returns_void =
            self.types().signature(ty).is_some_and(|signature| signature.result.is_void());
        if self.types().are_compatible(earlier, ty) {
            self.program.globals[global].ty = self.program.types.composite(earlier, ty);
        } else if is_implicit && returns_void {
            // gcc lets this pass too: the earlier calls have no use for a result.
            self.program.globals[global].ty = ty;
        } else {
            let note = match is_implicit {
                true => {
                    format!("this call came first, and so declared it as {}", self.show(earlier))
                }
                false => format!("declared as {}", self.show(earlier)),
            };
            self.clash(
                extent,
                format!("`{text}` is declared again with another type, {}", self.show(ty)),
                earlier_extent,
                note,
            );
            return false;
        }
        if linkage.is_some_and(|linkage| linkage != self.program[global].linkage) {
            let message = format!("`{text}` is `static` in one declaration and not in another");
            self.clash(
                extent,
                message,
                earlier_extent,
                if is_implicit { "called here" } else { "the earlier declaration" },
            );
        }
        if std::mem::take(&mut self.program.globals[global].is_implicit) {
            self.program.globals[global].extent = extent;
        }
        true
    }

    fn declare_in_block(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> Declared {
        let &Declarator { name, mut ty, extent, attributes, .. } = declarator;
        if !has_initializer && !self.require_complete(name, ty, extent) {
            ty = Type::INVALID;
        }
        if storage == Storage::Static {
            let global = self.new_global(name, ty, Linkage::None, extent);
            self.program.globals[global].attributes = attributes;
            self.define(global, extent);
            self.bind_once(name, Meaning::Global(global), extent);
            return Declared::Static(global);
        }
        let local = self.new_local(name, ty, extent);
        self.program.locals[local].typedef = attributes.typedef;
        self.program.locals[local].alignment = attributes.alignment;
        self.program.locals[local].is_register = storage == Storage::Register;
        self.bind_once(name, Meaning::Local(local), extent);
        Declared::Local(local)
    }

    /// Whether there can be an object of this type. A larger type may still be pointed to.
    pub(super) fn require_complete(&mut self, name: Name, ty: Type, extent: Extent) -> bool {
        if self.types().size(ty) > Some(MAX_OBJECT_BYTES) {
            self.error(extent, too_large());
            return false;
        } else if self.types().is_complete(ty) {
            return true;
        }
        let subject =
            if name == Name::NONE { "this".to_owned() } else { format!("`{}`", self.text(name)) };
        self.error(
            extent,
            match self.types().kind(ty) {
                TypeKind::Void | TypeKind::Function(_) => {
                    format!("{subject} cannot have the type {}", self.show(ty))
                }
                TypeKind::Array(..) => {
                    format!("the array {subject} needs a length or an initializer")
                }
                _ => format!(
                    "{subject} has the type {}, which is declared but not defined",
                    self.show(ty)
                ),
            },
        );
        false
    }

    /// Notes that this file holds the object or function.
    pub(super) fn define(&mut self, global: Global, extent: Extent) {
        self.program.definitions.push(global);
        let data = &mut self.program.globals[global];
        (data.definition, data.extent) = (Definition::Tentative, extent);
    }

    pub(super) fn report_redefinition(&mut self, global: Global, extent: Extent) {
        let message = format!("`{}` is defined twice", self.text(self.program[global].name));
        self.clash(extent, message, self.program[global].extent, "the earlier definition");
    }

    pub(super) fn new_global(
        &mut self,
        name: Name,
        ty: Type,
        linkage: Linkage,
        extent: Extent,
    ) -> Global {
        self.program.globals.push(GlobalData {
            name,
            ty,
            linkage,
            definition: Definition::Elsewhere,
            attributes: Attributes::default(),
            extent,
            scope: extent,
            is_inline: false,
            is_external_definition: false,
            is_implicit: false,
        })
    }

    pub fn new_local(&mut self, name: Name, ty: Type, extent: Extent) -> Local {
        self.program.locals.push(LocalData {
            name,
            ty,
            typedef: None,
            extent,
            scope: extent,
            alignment: None,
            is_address_taken: false,
            is_register: false,
            is_array_parameter: false,
        })
    }

    pub(super) fn hidden_local(&mut self, ty: Type, extent: Extent) -> Local {
        self.new_local(Name::NONE, ty, extent)
    }

    pub fn static_assertion(&mut self, condition: Expression, message: Option<Extent>) {
        if self.integer_constant(condition, "the condition of a static assertion") == Some(0) {
            let words = message.iter().flat_map(|extent| extent.first..=extent.last);
            let words: String = words
                .map(|at| crate::c::literal::split_quoted(self.tokens.spelling(at)).1)
                .collect();
            let colon = if words.is_empty() { "" } else { ": " };
            self.error(self.extent(condition), format!("static assertion failed{colon}{words}"));
        }
    }

    /// At the end of the file, an object that never got an initializer must have a size.
    pub fn finish(mut self) -> Program {
        for global in self.program.definitions.clone() {
            let &GlobalData { name, ty, extent, definition: Definition::Tentative, .. } =
                &self.program[global]
            else {
                continue;
            };
            if let TypeKind::Array(element, Length::Unknown) = self.types().kind(ty) {
                self.warn(
                    extent,
                    format!("the array `{}` has no length, and gets one element", self.text(name)),
                );
                self.program.globals[global].ty =
                    self.program.types.array_of(element, Length::Fixed(1));
            } else if !self.types().is_function(ty) {
                self.require_complete(name, ty, extent);
            }
        }
        self.program
    }
}
