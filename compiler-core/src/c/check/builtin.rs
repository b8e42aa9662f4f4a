//! gcc's `__builtin_` functions. A few become instructions; the rest are rewritten here into
//! plain C, or into a call of the library function of the same name.

use cranelift_entity::EntityList;

use super::Checker;
use super::conversion::Purpose;
use crate::c::constant::Constant;
use crate::c::operator::{BinaryOperator as Operator, UnaryOperator};
use crate::c::token::Extent;
use crate::c::tree::{Builtin, Expression, ExpressionKind as Kind, Linkage};
use crate::c::types::Type;
use crate::ir::{UnaryOp, eval};
use crate::source::count;

impl Checker<'_> {
    /// `name` is without its prefix.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &mut [Expression],
        extent: Extent,
    ) -> Expression {
        let float_type = if matches!(name, "inff" | "huge_valf" | "nanf" | "fabsf") {
            Type::FLOAT
        } else {
            Type::DOUBLE
        };
        if let Some(result) = self.bit_builtin(name, arguments, extent) {
            return result;
        }
        match (name, &*arguments) {
            ("va_start", &[list] | &[list, _]) => {
                if !self.is_in_variadic_function() {
                    return self.reject(extent, "`va_start` needs a function that takes `...`");
                }
                let list = self.va_list(list);
                self.instructions(Builtin::VaStart, &[list], Type::VOID, extent)
            }
            ("va_copy", &[copy, original]) => {
                let lists = [self.va_list(copy), self.va_list(original)];
                self.instructions(Builtin::VaCopy, &lists, Type::VOID, extent)
            }
            ("va_end" | "prefetch", &[operand, ..]) => self.cast(Type::VOID, operand, extent),
            ("expect", &[value, _]) => self.cast(Type::LONG, value, extent),
            ("assume_aligned", &[pointer, ..]) => {
                let ty = self.program.types.pointer_to(Type::VOID);
                self.cast(ty, pointer, extent)
            }
            ("constant_p", &[operand]) => {
                let value = self.value(operand);
                let is_constant =
                    matches!(self.constant(value), Some(Constant::Integer(_) | Constant::Float(_)));
                self.integer(is_constant.into(), Type::INT, extent)
            }
            ("unreachable", []) => self.instructions(Builtin::Unreachable, &[], Type::VOID, extent),
            ("trap", []) => self.library_call("abort", arguments, extent),
            ("alloca", &[size]) => {
                let size = self.argument(size, Type::UNSIGNED_LONG);
                let ty = self.program.types.pointer_to(Type::VOID);
                self.instructions(Builtin::Alloca, &[size], ty, extent)
            }
            ("inf" | "inff" | "huge_val" | "huge_valf", []) => {
                self.float(f64::INFINITY, float_type, extent)
            }
            ("nan" | "nanf", [_]) => self.float(f64::NAN, float_type, extent),
            ("fabs" | "fabsf", &[number]) => {
                let number = self.argument(number, float_type);
                self.instructions(Builtin::Unary(UnaryOp::FAbs), &[number], float_type, extent)
            }
            ("isnan" | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit", &[number]) => {
                self.classify_float(name, number, extent)
            }
            ("add_overflow", &[left, right, result]) => {
                self.overflow(Operator::Add, [left, right, result], extent)
            }
            ("sub_overflow", &[left, right, result]) => {
                self.overflow(Operator::Subtract, [left, right, result], extent)
            }
            ("mul_overflow", &[left, right, result]) => {
                self.overflow(Operator::Multiply, [left, right, result], extent)
            }
            _ => self.library_call(name, arguments, extent),
        }
    }

    /// `va_arg(list, ty)`
    pub fn va_arg(&mut self, list: Expression, ty: Type, extent: Extent) -> Expression {
        let (list, ty) = (self.va_list(list), ty.unqualified());
        if self.types().size(ty).is_none() || self.types().is_array(ty) {
            return self.reject(extent, format!("no argument can have the type {}", self.show(ty)));
        }
        let passed = self.types().promoted_argument(ty);
        if passed != self.types().underlying(ty) {
            self.warn(
                extent,
                format!("{} is passed to `...` as {}", self.show(ty), self.show(passed)),
            );
        }
        let argument = self.instructions(Builtin::VaArg, &[list], passed, extent);
        self.convert(argument, ty)
    }

    fn va_list(&mut self, list: Expression) -> Expression {
        let value = self.value(list);
        if self.types().pointee(self.ty(value)).map(Type::unqualified) == Some(self.va_list_record)
            || self.is_invalid(value)
        {
            return value;
        }
        self.reject(
            self.extent(list),
            format!("expected a `va_list`, not {}", self.show(self.ty(list))),
        )
    }

    fn argument(&mut self, argument: Expression, ty: Type) -> Expression {
        self.convert_for(Purpose::Argument(1, None), argument, ty)
    }

    fn instructions(
        &mut self,
        builtin: Builtin,
        arguments: &[Expression],
        ty: Type,
        extent: Extent,
    ) -> Expression {
        let constant = match (builtin, arguments.first().and_then(|&first| self.constant(first))) {
            (Builtin::Unary(op), Some(Constant::Integer(bits))) => {
                Some(Constant::integer(eval::unary(op, ty.in_ir(), ty.in_ir().wrap(bits)), ty))
            }
            (Builtin::Popcount, Some(Constant::Integer(bits))) => {
                Some(Constant::Integer(bits.count_ones().into()))
            }
            _ => None,
        };
        let arguments = EntityList::from_slice(arguments, &mut self.program.expression_lists);
        self.node(Kind::Builtin(builtin, arguments), ty, extent, constant)
    }

    /// The builtins on the bits of one integer, whose names end in its width.
    fn bit_builtin(
        &mut self,
        name: &str,
        arguments: &[Expression],
        extent: Extent,
    ) -> Option<Expression> {
        let &[operand] = arguments else { return None };
        let stem = name.strip_suffix("ll").or(name.strip_suffix('l')).or(name.strip_suffix("64"));
        let ty = if stem.is_some() { Type::UNSIGNED_LONG } else { Type::UNSIGNED };
        let stem = stem.unwrap_or(name);
        let builtin = match stem {
            "popcount" | "parity" => Builtin::Popcount,
            "clz" => Builtin::Unary(UnaryOp::LeadingZeros),
            "ctz" | "ffs" => Builtin::Unary(UnaryOp::TrailingZeros),
            "bswap" | "bswap32" | "bswap16" => Builtin::Unary(UnaryOp::ByteSwap),
            _ => return None,
        };
        let operand = self.argument(operand, ty);
        let mut recipe = Recipe { checker: self, extent, setup: None };
        let operand = if stem == "ffs" { recipe.keep(operand) } else { operand };
        let bits = recipe.checker.instructions(builtin, &[operand], ty, extent);
        let (result, result_type) = match stem {
            "parity" => (recipe.with_number(bits, Operator::And, 1), Type::INT),
            "bswap16" => (recipe.with_number(bits, Operator::ShiftRight, 16), Type::UNSIGNED_SHORT),
            "bswap" | "bswap32" => (bits, ty),
            "ffs" => {
                let position = recipe.with_number(bits, Operator::Add, 1);
                (recipe.choose(operand, position, operand), Type::INT)
            }
            _ => (bits, Type::INT),
        };
        Some(recipe.finish(result, result_type))
    }

    /// Tests the bits of the number, which are in the order of its magnitude.
    fn classify_float(&mut self, test: &str, number: Expression, extent: Extent) -> Expression {
        let number = self.value(number);
        let (float, integer, infinity, least_normal) = match self.ty(number) {
            Type::FLOAT => (Type::FLOAT, Type::INT, 0xFF << 23, 1 << 23),
            _ => (Type::DOUBLE, Type::LONG, 0x7FF << 52, 1 << 52),
        };
        let number = self.argument(number, float);
        let bits = self.instructions(Builtin::FloatBits, &[number], integer, extent);
        let mut recipe = Recipe { checker: self, extent, setup: None };
        let bits = recipe.keep(bits);
        let magnitude = recipe.with_number(bits, Operator::And, !integer.in_ir().least());
        let is_negative = recipe.with_number(bits, Operator::Less, 0);
        let is_finite = recipe.with_number(magnitude, Operator::Less, infinity);
        let result = match test {
            "signbit" => is_negative,
            "isfinite" => is_finite,
            "isnan" => recipe.with_number(magnitude, Operator::Greater, infinity),
            "isnormal" => {
                let is_large = recipe.with_number(magnitude, Operator::GreaterEqual, least_normal);
                recipe.apply(is_finite, Operator::And, is_large)
            }
            _ => {
                let is_infinite = recipe.with_number(magnitude, Operator::Equal, infinity);
                let negated =
                    recipe.checker.unary(Some(UnaryOperator::Negate), is_infinite, extent);
                recipe.choose(is_negative, negated, is_infinite)
            }
        };
        recipe.finish(result, Type::INT)
    }

    /// Stores the wrapped result, and tells whether it differs from the exact one.
    fn overflow(
        &mut self,
        operator: Operator,
        arguments: [Expression; 3],
        extent: Extent,
    ) -> Expression {
        let [left, right, pointer] = arguments.map(|argument| self.value(argument));
        let target = self.dereference(pointer, extent);
        let types = [left, right, target].map(|operand| self.types().underlying(self.ty(operand)));
        if !types.iter().all(|&ty| self.types().is_integer(ty)) {
            return self
                .reject(extent, "this builtin takes two integers and a pointer to an integer");
        }
        // The operands are widened without loss to a type that also holds every result.
        let is_wide = |ty: Type| ty.in_ir().bytes() == 8;
        let is_unsigned = types.iter().any(|&ty| is_wide(ty) && !ty.is_signed());
        let may_be_negative = |operand, ty: Type| {
            ty.is_signed() && !matches!(self.constant(operand), Some(Constant::Integer(0..)))
        };
        if is_unsigned
            && (may_be_negative(left, types[0])
                || may_be_negative(right, types[1])
                || types[2].is_signed())
        {
            return self.reject(
                extent,
                "mixing signed and 64-bit unsigned types in this builtin is not supported",
            );
        }
        let wide = if is_unsigned { Type::UNSIGNED_LONG } else { Type::LONG };

        let mut recipe = Recipe { checker: self, extent, setup: None };
        let [left, right] = [left, right].map(|operand| {
            let widened = recipe.checker.convert(operand, wide);
            recipe.keep(widened)
        });
        let unsigned = recipe.checker.convert(left, Type::UNSIGNED_LONG);
        let result = recipe.apply(unsigned, operator, right);
        let result = recipe.checker.convert(result, wide);
        let result = recipe.keep(result);
        let wrapped = recipe.has_wrapped(operator, [left, right, result], is_unsigned);
        let narrowed = recipe.checker.convert(result, types[2]);
        let stored = recipe.checker.assign(target, narrowed);
        let is_cut = recipe.apply(stored, Operator::NotEqual, result);
        let overflowed = recipe.apply(is_cut, Operator::Or, wrapped);
        recipe.finish(overflowed, Type::BOOL)
    }

    fn library_call(
        &mut self,
        name: &str,
        arguments: &mut [Expression],
        extent: Extent,
    ) -> Expression {
        let spelling = self.tokens.spelling(extent.first);
        let declared = self.tokens.names.find(name).and_then(|name| self.linked[name]);
        let function = declared
            .filter(|&global| self.program[global].linkage == Linkage::External)
            .or_else(|| {
                let (ty, attributes) = self.library_function(name)?;
                // Lowering takes the prefix off the name.
                let function =
                    self.new_global(self.tokens[extent.first].text, ty, Linkage::External, extent);
                self.program.globals[function].attributes = attributes;
                Some(function)
            });
        let Some(function) = function else {
            let arguments = count(arguments.len(), "argument");
            return self.reject(
                Extent::at(extent.first),
                format!("`{spelling}` with {arguments} is not supported"),
            );
        };
        let callee = self.global_reference(function, Extent::at(extent.first));
        self.call(callee, arguments, extent)
    }
}

/// Writes the C expression that a builtin stands for. Its nodes have no side effects, apart from
/// those in `setup`, so one node may be used in several places.
struct Recipe<'a, 'tokens> {
    checker: &'a mut Checker<'tokens>,
    extent: Extent,
    /// The assignments to hidden variables, which run first.
    setup: Option<Expression>,
}

impl Recipe<'_, '_> {
    /// Computes a value once, and gives an expression that reads it.
    fn keep(&mut self, value: Expression) -> Expression {
        let (local, assignment) = self.checker.save(value);
        self.setup = Some(self.after_setup(assignment));
        self.checker.read(local, self.extent)
    }

    fn after_setup(&mut self, value: Expression) -> Expression {
        self.setup.map_or(value, |setup| self.checker.comma(setup, value))
    }

    fn finish(mut self, result: Expression, ty: Type) -> Expression {
        let result = self.after_setup(result);
        self.checker.cast(ty, result, self.extent)
    }

    fn apply(&mut self, left: Expression, operator: Operator, right: Expression) -> Expression {
        self.checker.binary(operator, left, right, self.extent.first)
    }

    fn with_number(&mut self, left: Expression, operator: Operator, number: i64) -> Expression {
        let right = self.checker.integer(number, self.checker.ty(left), self.extent);
        self.apply(left, operator, right)
    }

    fn choose(
        &mut self,
        condition: Expression,
        then: Expression,
        otherwise: Expression,
    ) -> Expression {
        self.checker.conditional(condition, Some(then), otherwise, self.extent.first)
    }

    /// Whether an operation on 64 bits gave another result than the exact one.
    fn has_wrapped(
        &mut self,
        operator: Operator,
        [left, right, result]: [Expression; 3],
        is_unsigned: bool,
    ) -> Expression {
        match operator {
            Operator::Add if is_unsigned => self.apply(result, Operator::Less, left),
            Operator::Subtract if is_unsigned => self.apply(left, Operator::Less, right),
            Operator::Add | Operator::Subtract => {
                let direction =
                    if operator == Operator::Add { Operator::Less } else { Operator::Greater };
                let should_fall = self.with_number(right, direction, 0);
                let fell = self.apply(result, Operator::Less, left);
                self.apply(fell, Operator::NotEqual, should_fall)
            }
            _ => {
                let quotient = self.apply(result, Operator::Divide, left);
                let differs = self.apply(quotient, Operator::NotEqual, right);
                let wrapped = self.checker.logical(false, left, differs);
                if is_unsigned {
                    return wrapped;
                }
                // Dividing by -1 could itself overflow.
                let negates = self.with_number(left, Operator::Equal, -1);
                let is_least = self.with_number(right, Operator::Equal, i64::MIN);
                self.choose(negates, is_least, wrapped)
            }
        }
    }
}
