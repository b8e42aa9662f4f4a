//! From a declarator to its type (C17 6.7.6): pointers, arrays and functions.

use smallvec::SmallVec;

use super::Checker;
use super::declaration::{Declarator, Specifiers, Storage};
use super::scope::{Binding, Meaning};
use crate::c::constant::Constant;
use crate::c::limits::{MAX_ALIGNMENT, MAX_OBJECT_BYTES, MAX_PARAMETERS, MAX_TYPE_PARTS};
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{Expression, Local};
use crate::c::types::{Length, Qualifiers, SignatureData, Type, TypeKind};
use crate::source::MAX_NESTING;

/// One step from a type to a type derived from it.
pub enum Derivation {
    Pointer(Qualifiers),
    Array(ArraySuffix),
    Function(Box<Parameters>),
}

pub struct ArraySuffix {
    pub length: Option<Expression>,
    /// `[*]`, which in a prototype stands for a length that is not given.
    pub is_star: bool,
    /// Those in `[const 3]`, which belong to the pointer that a parameter becomes.
    pub qualifiers: Qualifiers,
    pub extent: Extent,
}

#[derive(Default)]
pub struct Parameters {
    pub locals: SmallVec<[Local; 4]>,
    pub is_variadic: bool,
    pub has_prototype: bool,
    /// The assignments to array lengths in their types, for a definition to run.
    pub(super) lengths: Vec<Expression>,
    /// The tags and enumerators declared among them, which a definition's body can see.
    pub(super) tags: Vec<Binding<Type>>,
    pub(super) enumerators: Vec<Binding<Meaning>>,
}

impl Checker<'_> {
    pub fn derive(&mut self, base: Type, derivation: &Derivation, extent: Extent) -> Type {
        let ty = match derivation {
            _ if base.is_invalid() && !matches!(derivation, Derivation::Function(_)) => {
                return base;
            }
            Derivation::Pointer(qualifiers) => {
                let pointer = self.program.types.pointer_to(base);
                self.program.types.qualify(pointer, *qualifiers)
            }
            Derivation::Array(suffix) => self.array_type(base, suffix),
            Derivation::Function(parameters) => self.function_type(base, parameters, extent),
        };
        self.limit_complexity(ty, extent)
    }

    pub(super) fn limit_complexity(&mut self, ty: Type, extent: Extent) -> Type {
        let complexity = self.types().complexity(ty);
        let message = if complexity.depth as usize > MAX_NESTING {
            format!("this type is nested more than {MAX_NESTING} deep")
        } else if complexity.parts > MAX_TYPE_PARTS {
            format!("this type has more than the limit of {MAX_TYPE_PARTS} parts")
        } else if self.types().size(ty).is_some_and(|size| size > i64::MAX as u64) {
            too_large()
        } else {
            return ty;
        };
        self.error(extent, message);
        Type::INVALID
    }

    fn array_type(&mut self, element: Type, suffix: &ArraySuffix) -> Type {
        if !self.types().is_complete(element) {
            let message = format!(
                "an array cannot have elements of type {}, whose size is not known",
                self.show(element)
            );
            let mut error = self.tokens.error(suffix.extent, message);
            if self.types().is_array(element) {
                error = error.with_help("only the first dimension may be left empty");
            }
            self.report(error);
            return Type::INVALID;
        }
        let length = match suffix.length {
            Some(length) => self.array_length(length),
            None if suffix.is_star && self.prototype_depth > 0 => {
                Some(Length::Variable(self.hidden_local(Type::LONG, suffix.extent)))
            }
            None => Some(Length::Unknown),
        };
        length.map_or(Type::INVALID, |length| self.program.types.array_of(element, length))
    }

    fn array_length(&mut self, written: Expression) -> Option<Length> {
        let length = self.value(written);
        let (ty, extent) = (self.ty(length), self.extent(length));
        match self.constant(length) {
            _ if ty.is_invalid() => {}
            _ if !self.types().is_integer(ty) => {
                self.error(
                    extent,
                    format!("the length of an array must be an integer, not {}", self.show(ty)),
                );
            }
            Some(Constant::Integer(..0)) if self.types().underlying(ty).is_signed() => {
                self.error(extent, "the length of this array is negative");
            }
            Some(Constant::Integer(..0)) => self.error(extent, too_large()),
            Some(Constant::Integer(count)) => return Some(Length::Fixed(count as u64)),
            _ if self.function.is_none() && self.prototype_depth == 0 => {
                self.integer_constant(written, "outside a function, the length of an array");
            }
            _ => {
                let length = self.convert(length, Type::LONG);
                let (variable, assignment) = self.save(length);
                self.pending_lengths.push(assignment);
                return Some(Length::Variable(variable));
            }
        }
        None
    }

    fn function_type(&mut self, mut result: Type, parameters: &Parameters, extent: Extent) -> Type {
        if self.types().is_array(result) || self.types().is_function(result) {
            self.error(
                extent,
                format!("a function cannot return {}; return a pointer instead", self.show(result)),
            );
            result = Type::INVALID;
        }
        if parameters.locals.len() > MAX_PARAMETERS {
            self.error(extent, format!("a function may have at most {MAX_PARAMETERS} parameters"));
        }
        let &Parameters { is_variadic, has_prototype, .. } = parameters;
        let typed = parameters.locals.iter().filter(|_| has_prototype);
        let parameters = typed.map(|&local| self.program[local].ty.unqualified()).collect();
        self.program.types.function(SignatureData {
            result: result.unqualified(),
            parameters,
            is_variadic,
            has_prototype,
        })
    }

    /// Opens the scope of a parameter list. Gives the mark that closes it.
    pub fn open_parameters(&mut self) -> usize {
        self.open_scope();
        self.prototype_depth += 1;
        self.pending_lengths.len()
    }

    pub fn close_parameters(&mut self, parameters: &mut Parameters, mark: usize, end: u32) {
        parameters.lengths = self.pending_lengths.split_off(mark.min(self.pending_lengths.len()));
        parameters.tags = self.tags.this_scope().to_vec();
        let is_enumerator =
            |binding: &&Binding<Meaning>| matches!(binding.meaning, Meaning::Constant(..));
        parameters.enumerators =
            self.ordinary.this_scope().iter().filter(is_enumerator).copied().collect();
        self.prototype_depth -= 1;
        self.close_scope(end);
    }

    pub fn declare_parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Local {
        let &Declarator { name, ty, extent, .. } = declarator;
        if !matches!(specifiers.storage, Storage::None | Storage::Register) {
            self.error(
                specifiers.extent,
                "a parameter cannot be `static`, `extern`, `auto` or a `typedef`",
            );
        }
        let adjusted = match self.types().kind(ty) {
            TypeKind::Array(element, _) => {
                let pointer = self.program.types.pointer_to(element);
                self.program.types.qualify(pointer, declarator.array_qualifiers)
            }
            TypeKind::Function(_) => self.program.types.pointer_to(ty),
            TypeKind::Void => {
                self.error(extent, "a parameter cannot be `void`");
                Type::INVALID
            }
            _ => ty,
        };
        let local = self.new_local(name, adjusted, extent);
        self.program.locals[local].typedef = declarator.attributes.typedef;
        self.program.locals[local].is_register = specifiers.storage == Storage::Register;
        self.program.locals[local].is_array_parameter = self.types().is_array(ty);
        if name != Name::NONE {
            self.bind_once(name, Meaning::Local(local), extent);
        }
        local
    }

    /// The operand of `_Alignas` or of the attribute `aligned`. Zero asks for nothing.
    pub fn alignment(&mut self, operand: Expression) -> Option<u32> {
        let alignment = self.integer_constant(operand, "an alignment")? as u64;
        if alignment != 0 && (!alignment.is_power_of_two() || alignment > MAX_ALIGNMENT) {
            self.error(
                self.extent(operand),
                format!("an alignment must be a power of two, up to {MAX_ALIGNMENT}"),
            );
            return None;
        }
        (alignment != 0).then_some(alignment as u32)
    }
}

pub fn too_large() -> String {
    format!("this is larger than the limit of {MAX_OBJECT_BYTES} bytes for one object")
}
