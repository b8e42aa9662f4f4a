//! Implicit conversions and casts (C17 6.3, 6.5.4 and 6.5.16.1). What gcc 12 only warns about,
//! such as mixing pointers and integers, is only a warning here too.

use super::Checker;
use crate::c::constant::Constant;
use crate::c::token::Extent;
use crate::c::tree::{Definition, Expression, ExpressionKind as Kind, Global};
use crate::c::types::{BitField, Qualifiers, Type, TypeKind};

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// Its number, from 1, and the function if the call names it.
    Argument(usize, Option<Global>),
}

impl Checker<'_> {
    /// The value of an expression: an object is read, and an array or function becomes a pointer.
    pub fn value(&mut self, expression: Expression) -> Expression {
        let data = self.program[expression];
        if !data.is_lvalue && !matches!(data.kind, Kind::Member(..)) {
            return expression;
        }
        let value = match self.types().kind(data.ty) {
            TypeKind::Invalid => return self.invalid(data.extent),
            TypeKind::Array(element, _) => self.take_address(expression, element, data.extent),
            TypeKind::Function(_) => self.take_address(expression, data.ty, data.extent),
            TypeKind::Record(_) | TypeKind::Enum(_) if !self.types().is_complete(data.ty) => {
                return self.reject(
                    data.extent,
                    format!("{} is declared but not defined", self.show(data.ty)),
                );
            }
            _ => {
                self.warn_if_out_of_bounds(expression);
                let constant =
                    if self.in_static_initializer { self.initial_value(expression) } else { None };
                self.node(Kind::Load(expression), data.ty.unqualified(), data.extent, constant)
            }
        };
        self.program.expressions[value].is_parenthesized = data.is_parenthesized;
        value
    }

    /// Like gcc, lets a static initializer read a `const` scalar or a literal's character.
    fn initial_value(&self, object: Expression) -> Option<Constant> {
        let Constant::Address(global, offset) = self.constant(object)? else { return None };
        let (ty, is_whole) =
            (self.ty(object), matches!(self.program[object].kind, Kind::Global(_)));
        match &self.program[global].definition {
            Definition::String(bytes) if ty == Type::CHAR => {
                Some(Constant::integer((*bytes.get(usize::try_from(offset).ok()?)?).into(), ty))
            }
            Definition::Object(initializer)
                if is_whole && ty.is_const() && !ty.is_volatile() && self.types().is_scalar(ty) =>
            {
                self.constant(self.program[*initializer].last()?.value?)
            }
            _ => None,
        }
    }

    /// Converts a value, with no questions asked.
    pub(super) fn convert(&mut self, value: Expression, to: Type) -> Expression {
        let to = to.unqualified();
        if self.ty(value) == to { value } else { self.conversion(value, to, self.extent(value)) }
    }

    fn conversion(&mut self, value: Expression, to: Type, extent: Extent) -> Expression {
        if self.is_invalid(value) || to.is_invalid() {
            return self.invalid(extent);
        }
        let (from, basic) = (self.types().underlying(self.ty(value)), self.types().underlying(to));
        let constant = self.constant(value).and_then(|constant| constant.convert(from, basic));
        self.node(Kind::Convert(value), to, extent, constant)
    }

    /// The bit-field that an expression is, or has the value of.
    pub(super) fn bit_field(&self, mut expression: Expression) -> Option<BitField> {
        loop {
            expression = match self.program[expression].kind {
                Kind::Member(_, member) => return self.types().members[member].bits,
                Kind::Load(inner) | Kind::Comma(_, inner) => inner,
                Kind::Assign { target, .. } | Kind::Update { target, .. } => target,
                _ => return None,
            }
        }
    }

    pub(super) fn promoted_type(&self, expression: Expression) -> Type {
        let ty = self.types().promoted(self.ty(expression));
        if ty == Type::INT {
            return ty;
        }
        match self.bit_field(expression).map(|bits| bits.width) {
            Some(32) if !ty.is_signed() => Type::UNSIGNED,
            Some(..=32) => Type::INT,
            _ => ty,
        }
    }

    pub(super) fn promote(&mut self, value: Expression) -> Expression {
        self.convert(value, self.promoted_type(value))
    }

    /// The value of an expression that is tested against zero.
    pub(super) fn truth(&mut self, expression: Expression) -> Expression {
        let value = self.value(expression);
        if self.types().is_scalar(self.ty(value)) || self.is_invalid(value) {
            return value;
        }
        let message =
            format!("a condition must be a number or a pointer, not {}", self.show(self.ty(value)));
        self.reject(self.extent(value), message)
    }

    pub(super) fn is_null_constant(&self, value: Expression) -> bool {
        let ty = self.ty(value);
        self.constant(value) == Some(Constant::Integer(0))
            && (self.types().is_integer(ty) || self.types().pointee(ty) == Some(Type::VOID))
    }

    /// The value of an integer constant expression. `what` names it in the error.
    pub fn integer_constant(&mut self, expression: Expression, what: &str) -> Option<i64> {
        let value = self.value(expression);
        match self.constant(value) {
            Some(Constant::Integer(number)) if self.types().is_integer(self.ty(value)) => {
                return Some(number);
            }
            _ if self.is_invalid(value) => {}
            _ => {
                let mut error = self
                    .tokens
                    .error(self.extent(value), format!("{what} must be an integer constant"));
                if self.ty(expression).is_const() {
                    error = error.with_help(
                        "in C a `const` variable is not a constant; use `enum` or `#define`",
                    );
                }
                self.report(error);
            }
        }
        None
    }

    pub fn cast(&mut self, to: Type, operand: Expression, extent: Extent) -> Expression {
        let value = self.value(operand);
        let (from, to) = (self.ty(value), to.unqualified());
        let types = self.types();
        let mixes = |pointer, float| types.is_pointer(pointer) && types.is_floating(float);
        let is_scalar_cast = types.is_scalar(from) && types.is_scalar(to) && types.is_complete(to);
        if to.is_void()
            || from == to
            || from.is_invalid()
            || to.is_invalid()
            || is_scalar_cast && !mixes(from, to) && !mixes(to, from)
        {
            return self.conversion(value, to, extent);
        }
        self.reject(extent, format!("{} cannot be cast to {}", self.show(from), self.show(to)))
    }

    /// Converts as `=` does.
    pub(super) fn convert_for(
        &mut self,
        purpose: Purpose,
        expression: Expression,
        to: Type,
    ) -> Expression {
        let value = self.value(expression);
        let (from, to) = (self.ty(value), to.unqualified());
        let types = self.types();
        let doubt = match (types.kind(from), types.kind(to)) {
            _ if from == to && !to.is_void() => return value,
            (TypeKind::Invalid, _) | (_, TypeKind::Invalid) => None,
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {
                self.overflow_in(value, to)
            }
            (_, TypeKind::Pointer(_)) if self.is_null_constant(value) => None,
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                self.pointer_mismatch(from, to).map(String::from)
            }
            (TypeKind::Pointer(_), _) if to == Type::BOOL => None,
            (TypeKind::Pointer(_), _) if types.is_integer(to) => {
                Some("a pointer becomes an integer".to_owned())
            }
            (_, TypeKind::Pointer(_)) if types.is_integer(from) => {
                Some("an integer becomes a pointer".to_owned())
            }
            _ => return self.report_mismatch(purpose, expression, value, to, None),
        };
        if doubt.is_some() {
            self.report_mismatch(purpose, expression, value, to, doubt);
        }
        self.convert(value, to)
    }

    /// A constant that fits the new type neither as signed nor as unsigned.
    fn overflow_in(&self, value: Expression, to: Type) -> Option<String> {
        let Constant::Integer(number) = self.constant(value)? else { return None };
        let to = self.types().underlying(to);
        let width = to.in_ir();
        let fits = width.wrap(number) == number || width.unsigned(number) == number as u64;
        let Constant::Integer(result) = Constant::integer(number, to) else { return None };
        (!fits
            && to != Type::BOOL
            && width.is_integer()
            && !self.tokens.is_from_macro(self.extent(value)))
        .then(|| format!("{number} becomes {result}"))
    }

    /// What is wrong with using a pointer to `from` as a pointer to `to`.
    pub(super) fn pointer_mismatch(&self, from: Type, to: Type) -> Option<&'static str> {
        let types = self.types();
        let (from_element, to_element) =
            (types.innermost_element(from), types.innermost_element(to));
        if !from.is_void() && !to.is_void() && !self.are_alike(from, to) {
            Some("the pointer types differ")
        } else if from_element.is_const() && !to_element.is_const() {
            Some("`const` is dropped")
        } else if !to_element
            .qualifiers()
            .and(Qualifiers::RESTRICT)
            .contains(from_element.qualifiers())
        {
            Some("`volatile` is dropped")
        } else {
            None
        }
    }

    /// Compatible, but for qualifiers and the sign of an integer.
    pub(super) fn are_alike(&self, left: Type, right: Type) -> bool {
        let types = self.types();
        match (types.kind(left), types.kind(right)) {
            (TypeKind::Array(left_element, _), TypeKind::Array(right_element, _)) => {
                let sizes = types.size(left).zip(types.size(right));
                sizes.is_none_or(|(left, right)| left == right)
                    && self.are_alike(left_element, right_element)
            }
            _ if types.is_integer(left) && types.is_integer(right) => {
                let unsigned = |ty| types.underlying(ty).to_unsigned();
                unsigned(left) == unsigned(right)
            }
            _ => types.are_compatible(left.unqualified(), right.unqualified()),
        }
    }

    /// A warning if there is only a `doubt`, and otherwise an error.
    #[cold]
    fn report_mismatch(
        &mut self,
        purpose: Purpose,
        written: Expression,
        value: Expression,
        to: Type,
        doubt: Option<String>,
    ) -> Expression {
        let (from, extent) = (self.ty(value), self.extent(value));
        let (given, wanted) = (self.show(from), self.show(to));
        let message = match purpose {
            Purpose::Assignment => format!("assigning {given} to {wanted}"),
            Purpose::Initialization => format!("initializing {wanted} with {given}"),
            Purpose::Return => format!("returning {given} from a function that returns {wanted}"),
            Purpose::Argument(number, _) => {
                format!("passing {given} as argument {number}, which takes {wanted}")
            }
        };
        let mut diagnostic = match doubt {
            Some(doubt) => self.tokens.warning(extent, message).labelled(doubt),
            None => self.tokens.error(extent, message).labelled("there is no such conversion"),
        };
        if let Purpose::Argument(_, Some(function)) = purpose {
            diagnostic = self.with_declaration(diagnostic, function);
        }
        let points_to =
            |pointer, target| self.types().pointee(pointer).map(Type::unqualified) == Some(target);
        let help = if self.program.string_bytes(written).is_some() && to == Type::CHAR {
            Some("a single character takes single quotes")
        } else if points_to(to, from) && self.program[written].is_lvalue {
            Some("take its address with `&`")
        } else {
            points_to(from, to).then_some("get what it points to with `*`")
        };
        diagnostic.help = help.map(String::from);
        self.report(diagnostic);
        self.invalid(extent)
    }
}
