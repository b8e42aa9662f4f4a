//! What the source declared: variables with their types and scopes. Passes leave this table alone,
//! and each IR variable says by its [`Meaning`] which entry it stands for.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::source_type::{Encoding, Length, SourceType, SourceTypes, TypeForm};
use super::{Function, Module, Op, Parameter, Symbol, Type, Variable, VariableKind};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub types: SourceTypes,
    pub variables: PrimaryMap<Declaration, DeclarationData>,
    pub functions: SecondaryMap<Symbol, FunctionDeclaration>,
    /// The variables that live as long as the program.
    pub statics: Vec<(Symbol, Declaration)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Declaration(u32);
entity_impl!(Declaration, "declaration");

#[derive(Clone, Debug)]
pub struct DeclarationData {
    pub name: Arc<str>,
    pub ty: SourceType,
    /// The length of an array of variable length is a synthetic one.
    pub kind: VariableKind,
    /// Of its name.
    pub span: Span,
    /// The text in which it exists and has had its initial value. Empty for a global.
    pub scope: Span,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionDeclaration {
    pub name: Arc<str>,
    /// Of its name.
    pub span: Span,
    pub body: Span,
    pub result: Option<SourceType>,
    /// Its parameters, and then its other variables, in the order of the text.
    pub variables: Vec<Declaration>,
}

/// What an IR variable, or the slot that it names, tells a debugger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    #[default]
    Nothing,
    /// It is a source variable, or the part of one that starts at this byte.
    Part { whole: Declaration, offset: u32 },
    /// It holds the address of a source variable.
    AddressOf(Declaration),
    /// While it is bound to an address other than null, this many bytes there are out of date,
    /// because a pass has removed or put off a store. `current` has what they should hold.
    Outdated { size: u32, current: Option<Variable> },
    /// It is the `current` of such a variable.
    Current,
}

impl Meaning {
    pub fn whole(whole: Declaration) -> Meaning {
        Meaning::Part { whole, offset: 0 }
    }

    pub fn declaration(self) -> Option<Declaration> {
        match self {
            Meaning::Part { whole, .. } | Meaning::AddressOf(whole) => Some(whole),
            _ => None,
        }
    }
}

impl DeclarationData {
    /// Whether code that comes from `span` lies in its scope.
    pub fn covers(&self, span: Span) -> bool {
        (self.scope.start..self.scope.end).contains(&span.start)
    }
}

/// The IR's text form is its own source, so its names and types are the declared ones.
impl Module {
    pub(super) fn declare_data_as_written(&mut self) {
        for data in &self.data {
            let name = &self.symbols[data.symbol].name;
            if !name.starts_with(".L") {
                let ty = self.declarations.bytes(data.size);
                let (name, kind, span) = (name[..].into(), VariableKind::Local, Span::default());
                let variable = DeclarationData { name, ty, kind, span, scope: span };
                let variable = self.declarations.variables.push(variable);
                self.declarations.statics.push((data.symbol, variable));
            }
        }
    }
}

impl Declarations {
    pub(super) fn declare_as_written(&mut self, function: &mut Function, body: Span) {
        let mut types: SecondaryMap<Variable, Option<(SourceType, bool)>> = SecondaryMap::new();
        for slot in function.slots.values() {
            types[slot.variable] = Some((self.bytes(slot.size.into()), false));
        }
        for (&value, how) in function.parameters.iter().zip(&function.signature.parameters) {
            if let (Some(it), &Parameter::Memory { size, .. }) = (function.variable_of(value), how)
            {
                types[it] = Some((self.bytes(size.into()), true));
            }
        }
        for (value, data) in function.values.iter().filter(|(_, it)| !it.ty.is_vector()) {
            if let Some(variable) = function.variable_of(value) {
                types[variable].get_or_insert_with(|| (self.scalar(data.ty), false));
            }
        }
        let mut variables = Vec::new();
        for (variable, data) in &mut function.variables {
            if let Some((ty, is_address)) = types[variable]
                && data.kind != VariableKind::Synthetic
            {
                let (name, kind, span) = (data.name.clone(), data.kind, data.span);
                let id = self.variables.push(DeclarationData { name, ty, kind, span, scope: body });
                data.meaning = if is_address { Meaning::AddressOf(id) } else { Meaning::whole(id) };
                variables.push(id);
            }
        }
        let result = function.signature.results.first().map(|&ty| self.scalar(ty));
        let (name, span) = (function.name[..].into(), function.span);
        self.functions[function.symbol] =
            FunctionDeclaration { name, span, body, result, variables };
        if function.in_ssa {
            bind_versions(function);
        }
    }

    fn scalar(&mut self, ty: Type) -> SourceType {
        let encoding = match ty {
            Type::Ptr => Encoding::Address,
            Type::F32 | Type::F64 => Encoding::Float,
            _ => Encoding::Signed,
        };
        self.types.basic(&ty.name(), encoding, ty.bytes().into())
    }

    fn bytes(&mut self, count: u64) -> SourceType {
        let byte = self.scalar(Type::I8);
        self.types.add(TypeForm::Array(byte, Length::Fixed(count)), Some(count))
    }
}

/// The text has no bindings, so a variable is taken to be its latest version.
fn bind_versions(function: &mut Function) {
    for block in function.layout.clone() {
        let after_phis = function.after_phis(block);
        for inst in function.snapshot(block) {
            for result in function[inst].results() {
                let Some(variable) = function.variable_of(result) else { continue };
                let next = function.next(inst).expect("a terminator has no result");
                let place = if function[inst].op == Op::Phi { after_phis } else { next };
                function.bind_before(place, variable, result, function[inst].origin);
            }
        }
    }
}
