//! Records the variables, their types and their scopes for debuggers.

use rustc_hash::FxHashMap;

use super::Unit;
use super::function::Lowerer;
use super::place::{Memory, Place};
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{FunctionBody, Global, Linkage, Local};
use crate::c::types::{Length, Qualifiers, Record, Type, TypeKind, Typedef};
use crate::ir::source_type::{self, Encoding, Member, Qualifier, SourceType, TypeForm};
use crate::ir::{
    Base, Declaration, DeclarationData, FunctionDeclaration, Meaning, Symbol, ValueKind,
    VariableKind,
};
use crate::source::Span;

#[derive(Default)]
pub struct Described {
    types: FxHashMap<(Type, Option<Typedef>), SourceType>,
    /// Records whose members are still to come. A list keeps a long chain of them off the stack.
    unfinished: Vec<(Record, SourceType)>,
    /// The hidden variables that hold the lengths of arrays.
    lengths: FxHashMap<Local, Declaration>,
}

impl Lowerer<'_, '_> {
    pub(super) fn describe_function(&mut self, global: Global, body: &FunctionBody) {
        let (program, tokens) = (self.program, self.unit.tokens);
        let body_span = tokens.span(program[body.body].extent);
        let mut locals: Vec<(Local, Place)> =
            self.locals.iter().map(|(&it, &at)| (it, at)).collect();
        locals.sort_unstable_by_key(|(local, _)| local.as_u32());
        // A K&R definition may declare its parameters in any order, and lengths are known as such
        // only once their arrays are described.
        locals.sort_by_key(|(local, _)| match program[*local].name {
            Name::NONE => usize::MAX,
            _ if program[*local].extent.first > program[body.body].extent.first => usize::MAX - 1,
            _ => body.parameters.iter().position(|(it, _)| it == local).unwrap_or(usize::MAX - 1),
        });
        let mut variables = Vec::new();
        for (local, place) in locals {
            let function = &self.builder.function;
            let (Place::Variable(value) | Place::Memory(Memory { base: value, .. })) = place;
            let (variable, is_address) = match function.kind(value) {
                ValueKind::Address { base: Base::Slot(it), .. } => {
                    (function.slots[it].variable, false)
                }
                ValueKind::Variable { variable, .. } => {
                    (variable, matches!(place, Place::Memory(_)))
                }
                _ => continue,
            };
            let (data, kind) = (&program[local], function.variables[variable].kind);
            let declaration = match self.unit.described.lengths.get(&local) {
                Some(&length) => length,
                None if data.name == Name::NONE => continue,
                None => {
                    let scope = match kind {
                        VariableKind::Parameter => body_span,
                        _ => self.unit.scope(data.scope),
                    };
                    let ty = self.unit.describe(data.ty, data.typedef);
                    self.unit.declare(data.name, ty, kind, data.extent, scope)
                }
            };
            variables.push(declaration);
            self.builder.function.variables[variable].meaning = match is_address {
                true => Meaning::AddressOf(declaration),
                false => Meaning::whole(declaration),
            };
        }
        let result = Some(self.unit.describe(self.result, program[global].attributes.typedef));
        let function = &self.builder.function;
        let (name, span) = (function.name[..].into(), function.span);
        self.unit.module.declarations.functions[function.symbol] =
            FunctionDeclaration { name, span, body: body_span, result, variables };
    }
}

impl Unit<'_> {
    pub(super) fn describe_object(&mut self, global: Global, symbol: Symbol) {
        let data = &self.program[global];
        if data.name != Name::NONE {
            let ty = self.describe(data.ty, data.attributes.typedef);
            let is_local = data.linkage == Linkage::None;
            let scope = if is_local { self.scope(data.scope) } else { Span::default() };
            let declaration = self.declare(data.name, ty, VariableKind::Local, data.extent, scope);
            self.module.declarations.statics.push((symbol, declaration));
        }
    }

    pub(super) fn describe_members(&mut self) {
        let (types, names) = (&self.program.types, &self.tokens.names);
        while let Some((record, described)) = self.described.unfinished.pop() {
            let members = types.records[record].members().map(|member| {
                let member = &types.members[member];
                Member {
                    name: names[member.name].into(),
                    ty: self.describe(member.ty, member.typedef),
                    offset: member.offset,
                    bits: member.bits.map(|bits| (bits.shift, bits.width)),
                }
            });
            let members = members.collect();
            self.module.declarations.types.set_members(described, members);
        }
    }

    fn scope(&self, extent: Extent) -> Span {
        let [start, end] =
            [extent.first, extent.last].map(|it| self.tokens.span(Extent::at(it)).end);
        Span { start, end: end.max(start) }
    }

    fn declare(
        &mut self,
        name: Name,
        ty: SourceType,
        kind: VariableKind,
        extent: Extent,
        scope: Span,
    ) -> Declaration {
        let (name, span) = (self.tokens.names[name].into(), self.tokens.span(extent));
        self.module.declarations.variables.push(DeclarationData { name, ty, kind, span, scope })
    }

    /// A type, which is derived from `typedef` if its declaration starts with one.
    fn describe(&mut self, ty: Type, typedef: Option<Typedef>) -> SourceType {
        if let Some(&known) = self.described.types.get(&(ty, typedef)) {
            return known;
        }
        let types = &self.program.types;
        let alias = types.record(ty).map_or(Name::NONE, |record| types.records[record].alias);
        let named =
            typedef.filter(|it| it.ty.unqualified() == ty.unqualified() && it.name != alias);
        let implied = named.map_or(Qualifiers::NONE, |it| it.ty.qualifiers());
        let added = [
            (Qualifiers::CONST, Qualifier::Const),
            (Qualifiers::VOLATILE, Qualifier::Volatile),
            (Qualifiers::RESTRICT, Qualifier::Restrict),
        ]
        .into_iter()
        .find(|&(it, _)| ty.qualifiers().contains(it) && !implied.contains(it));
        let form = match (added, named) {
            (Some((bit, qualifier)), _) => {
                TypeForm::Qualified(qualifier, self.describe(ty.without(bit), typedef))
            }
            (_, Some(Typedef { name, ty })) => {
                TypeForm::Typedef(self.tokens.names[name].into(), self.describe(ty, None))
            }
            _ if typedef.is_some() && types.is_record(ty) || ty != ty.unqualified() => {
                return self.describe(ty.unqualified(), None);
            }
            _ => self.form(ty, typedef),
        };
        let is_record = matches!(form, TypeForm::Record { .. });
        let table = &mut self.module.declarations.types;
        let mut described = table.add(form, types.size(ty));
        if let Some(record) = types.record(ty).filter(|_| is_record) {
            self.described.unfinished.push((record, described));
            if alias != Name::NONE {
                let form = TypeForm::Typedef(self.tokens.names[alias].into(), described);
                described = table.add(form, types.size(ty));
            }
        }
        self.described.types.insert((ty, typedef), described);
        described
    }

    fn form(&mut self, ty: Type, typedef: Option<Typedef>) -> TypeForm {
        let (types, names) = (&self.program.types, &self.tokens.names);
        let encoding = match types.kind(ty) {
            TypeKind::Invalid | TypeKind::Void => return TypeForm::Void,
            TypeKind::Floating => Encoding::Float,
            TypeKind::Integer => match ty {
                Type::BOOL => Encoding::Boolean,
                Type::CHAR | Type::SIGNED_CHAR => Encoding::SignedCharacter,
                Type::UNSIGNED_CHAR => Encoding::UnsignedCharacter,
                _ if ty.is_signed() => Encoding::Signed,
                _ => Encoding::Unsigned,
            },
            TypeKind::Pointer(target) => return TypeForm::Pointer(self.describe(target, typedef)),
            TypeKind::Array(element, length) => {
                return TypeForm::Array(self.describe(element, typedef), self.length(length));
            }
            TypeKind::Function(_) => {
                let signature = types.signature(ty).expect("it is a function");
                let parameters = signature.parameters.iter().map(|&it| self.describe(it, None));
                return TypeForm::Function {
                    parameters: parameters.collect(),
                    result: self.describe(signature.result, typedef),
                    is_variadic: signature.is_variadic,
                };
            }
            TypeKind::Record(record) => {
                let data = &types.records[record];
                let (tag, is_union) = (names[data.tag].into(), data.is_union);
                return TypeForm::Record { tag, is_union, members: Vec::new() };
            }
            TypeKind::Enum(id) => {
                let data = &types.enums[id];
                let enumerators = data.enumerators.iter();
                return TypeForm::Enum {
                    tag: names[data.tag].into(),
                    underlying: self.describe(types.underlying(ty), None),
                    enumerators: enumerators
                        .map(|&(it, value)| (names[it].into(), value))
                        .collect(),
                };
            }
        };
        TypeForm::Basic(types.display(ty, names).into(), encoding)
    }

    fn length(&mut self, length: Length) -> source_type::Length {
        let local = match length {
            Length::Fixed(count) => return source_type::Length::Fixed(count),
            Length::Unknown => return source_type::Length::Unknown,
            Length::Variable(local) => local,
        };
        let declaration = self.described.lengths.get(&local).copied().unwrap_or_else(|| {
            let (ty, extent) = (self.describe(Type::LONG, None), self.program[local].extent);
            self.declare(Name::NONE, ty, VariableKind::Synthetic, extent, Span::default())
        });
        self.described.lengths.insert(local, declaration);
        source_type::Length::HeldBy(declaration)
    }
}
