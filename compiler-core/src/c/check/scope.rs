//! Which declaration a name refers to (C17 6.2.1). Each name leads straight to its innermost
//! binding, and each binding remembers the one that it hides.

use cranelift_entity::SecondaryMap;

use super::Checker;
use crate::abi::aggregate::va_list;
use crate::c::name::{Name, Names};
use crate::c::token::Extent;
use crate::c::tree::{Global, Local};
use crate::c::types::{Length, MemberDeclaration, RecordOptions, Type};

#[derive(Clone, Copy)]
pub enum Meaning {
    Local(Local),
    Global(Global),
    Typedef(Type),
    /// An enumerator, or one of `true`, `false` and `nullptr`.
    Constant(i64, Type),
    /// It was reported as undeclared.
    Invalid,
}

#[derive(Clone, Copy)]
pub struct Binding<T> {
    pub name: Name,
    pub meaning: T,
    pub extent: Extent,
    hidden: Option<u32>,
}

pub struct Namespace<T> {
    innermost: SecondaryMap<Name, Option<u32>>,
    bindings: Vec<Binding<T>>,
    /// Where each open scope starts in `bindings`.
    scope_starts: Vec<u32>,
}

impl<T> Default for Namespace<T> {
    fn default() -> Self {
        Namespace { innermost: SecondaryMap::new(), bindings: Vec::new(), scope_starts: Vec::new() }
    }
}

impl<T: Copy> Namespace<T> {
    pub fn find(&self, name: Name) -> Option<Binding<T>> {
        self.innermost[name].map(|index| self.bindings[index as usize])
    }

    pub fn find_in_this_scope(&self, name: Name) -> Option<Binding<T>> {
        self.find(name).filter(|_| self.innermost[name] >= self.scope_starts.last().copied())
    }

    pub fn bind(&mut self, name: Name, meaning: T, extent: Extent) {
        let hidden = self.innermost[name].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, meaning, extent, hidden });
    }

    pub fn all(&self) -> &[Binding<T>] {
        &self.bindings
    }

    pub fn this_scope(&self) -> &[Binding<T>] {
        &self.bindings[self.scope_starts.last().map_or(0, |&start| start as usize)..]
    }

    fn open(&mut self) {
        self.scope_starts.push(self.bindings.len() as u32);
    }

    fn close(&mut self) {
        let start = self.scope_starts.pop().unwrap_or_default();
        for binding in self.bindings.drain(start as usize..).rev() {
            self.innermost[binding.name] = binding.hidden;
        }
    }
}

impl Checker<'_> {
    /// Binds the names that need no header. They stand outside file scope, so that a program
    /// from before C23 may declare its own.
    pub(super) fn predeclare(&mut self) {
        let (names, extent) = (&self.tokens.names, Extent::default());
        let types = &mut self.program.types;
        self.va_list_record =
            types.new_record(names.find(Names::VA_LIST_TAG).unwrap_or_default(), false);
        let ty = types.array_of(Type::LONG, Length::Fixed(va_list::SIZE / 8));
        let fields = MemberDeclaration {
            name: Name::NONE,
            ty,
            typedef: None,
            width: None,
            alignment: None,
            is_packed: false,
            extent,
        };
        types.define_record(self.va_list_record, &[fields], RecordOptions::default());
        for (spelling, meaning) in [
            (
                "__builtin_va_list",
                Meaning::Typedef(types.array_of(self.va_list_record, Length::Fixed(1))),
            ),
            ("bool", Meaning::Typedef(Type::BOOL)),
            ("false", Meaning::Constant(0, Type::BOOL)),
            ("true", Meaning::Constant(1, Type::BOOL)),
            ("nullptr", Meaning::Constant(0, types.pointer_to(Type::VOID))),
        ] {
            if let Some(name) = names.find(spelling) {
                self.ordinary.bind(name, meaning, extent);
            }
        }
        self.open_scope();
    }

    pub fn open_scope(&mut self) {
        self.ordinary.open();
        self.tags.open();
    }

    /// Closes the innermost scope, whose last token is at `end`.
    pub fn close_scope(&mut self, end: u32) {
        self.end_barriers(end);
        for binding in self.ordinary.this_scope() {
            match binding.meaning {
                Meaning::Local(local) => self.program.locals[local].scope.last = end,
                Meaning::Global(global) => self.program.globals[global].scope.last = end,
                _ => {}
            }
        }
        self.ordinary.close();
        self.tags.close();
    }

    pub(super) fn scope_depth(&self) -> usize {
        self.ordinary.scope_starts.len()
    }

    pub fn is_at_file_scope(&self) -> bool {
        self.scope_depth() == 1
    }

    pub fn is_declared(&self, name: Name) -> bool {
        self.ordinary.find(name).is_some()
    }

    pub fn typedef(&self, name: Name) -> Option<Type> {
        if let Meaning::Typedef(ty) = self.ordinary.find(name)?.meaning { Some(ty) } else { None }
    }

    /// Binds a name that may be declared only once in a scope.
    pub(super) fn bind_once(&mut self, name: Name, meaning: Meaning, extent: Extent) {
        if let Some(earlier) = self.ordinary.find_in_this_scope(name) {
            self.report_redeclaration(earlier, extent);
        }
        self.ordinary.bind(name, meaning, extent);
    }

    pub(super) fn report_redeclaration(&mut self, earlier: Binding<Meaning>, extent: Extent) {
        if !matches!(earlier.meaning, Meaning::Invalid) {
            let message =
                format!("`{}` is already declared in this scope", self.text(earlier.name));
            self.clash(extent, message, earlier.extent, "the earlier declaration");
        }
    }
}
