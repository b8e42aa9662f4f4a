//! Warnings about code that is valid C, but is most likely not what its author meant.

use super::Checker;
use super::statement::Enclosing;
use crate::c::constant::Constant;
use crate::c::operator::BinaryOperator;
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind};
use crate::c::types::{Length, TypeKind};
use crate::source::closest_name;

impl Checker<'_> {
    /// An expression whose value is thrown away.
    pub fn discarded(&mut self, expression: Expression) -> Expression {
        let data = self.program[expression];
        let advice = match data.kind {
            Kind::Binary(BinaryOperator::Equal, ..) => {
                ("the result of this comparison is not used", "to assign, write `=`")
            }
            Kind::Global(_) if self.types().is_function(data.ty) => {
                ("this function is not called", "to call it, add `()`")
            }
            _ => return self.value(expression),
        };
        if !self.tokens.is_from_macro(data.extent) {
            self.report(self.tokens.warning(data.extent, advice.0).with_help(advice.1));
        }
        self.value(expression)
    }

    /// The condition of `if` or of a loop.
    pub fn condition(&mut self, expression: Expression) -> Expression {
        let data = self.program[expression];
        if let Kind::Assign { target, value } = data.kind
            && !data.is_parenthesized
            && !self.is_stepping(value)
        {
            let warning = self.tokens.warning(
                Extent::at(self.extent(target).last + 1),
                "this condition is an assignment",
            );
            self.report(warning.with_help(
                "to compare, write `==`; to assign, put it in a second pair of brackets",
            ));
        }
        self.truth(expression)
    }

    /// Whether a value comes from a call or from `*p++`, so that assigning it in a condition is
    /// the idiom of `while (*to++ = *from++)`, and not a slip.
    fn is_stepping(&self, mut value: Expression) -> bool {
        loop {
            value = match self.program[value].kind {
                Kind::Convert(inner)
                | Kind::Load(inner)
                | Kind::Dereference(inner)
                | Kind::Binary(_, _, inner) => inner,
                kind => return matches!(kind, Kind::Call(..) | Kind::Update { .. }),
            }
        }
    }

    /// The operator is the token at `at`.
    pub(super) fn warn_about_operation(
        &mut self,
        operator: BinaryOperator,
        operands: [Expression; 2],
        result: Expression,
        at: u32,
    ) {
        use BinaryOperator::{Add, And, Multiply, Or, Subtract, Xor};
        self.warn_if_unordered(&operands);
        match operator {
            _ if self.tokens.is_from_macro(Extent::at(at)) => {}
            Add | Subtract | Multiply => self.warn_about_overflow(result),
            And | Or | Xor => self.warn_about_precedence(operands, at),
            _ if operator.is_comparison() => self.warn_about_comparison(operands, at),
            _ => {}
        }
    }

    /// `100000 * 100000` is computed as an `int`, wherever the result goes.
    fn warn_about_overflow(&mut self, result: Expression) {
        let data = self.program[result];
        if let Some(Constant::Integer(wrapped)) = data.constant
            && data.ty.is_signed()
            && let Kind::Binary(operator, left, right) = data.kind
            && let Some(Constant::Integer(left)) = self.constant(left)
            && let Some(Constant::Integer(right)) = self.constant(right)
        {
            let (left, right) = (i128::from(left), i128::from(right));
            let exact = match operator {
                BinaryOperator::Add => left + right,
                BinaryOperator::Subtract => left - right,
                _ => left * right,
            };
            if !data.ty.range().contains(&exact) {
                let message = format!(
                    "{exact} does not fit in {}, and becomes {wrapped}",
                    self.show(data.ty)
                );
                self.warn(data.extent, message);
            }
        }
    }

    /// `x & 1 == 0` is `x & (1 == 0)`.
    fn warn_about_precedence(&mut self, operands: [Expression; 2], at: u32) {
        let is_comparison = |operand: Expression| matches!(self.program[operand].kind, Kind::Binary(inner, ..) if inner.is_comparison());
        // Two comparisons are joined on purpose.
        if let [false, true] = operands.map(is_comparison)
            && !self.program[operands[1]].is_parenthesized
        {
            let symbol = self.tokens.spelling(at);
            let message = format!("this comparison is done before the `{symbol}`");
            let warning = self.tokens.warning(self.extent(operands[1]), message);
            self.report(
                warning.with_help(format!("put the `{symbol}` and its operands in brackets")),
            );
        }
    }

    fn warn_about_comparison(&mut self, [left, right]: [Expression; 2], at: u32) {
        use BinaryOperator::{Greater, GreaterEqual, Less, LessEqual};
        let is_string = |operand| self.program.string_bytes(operand).is_some();
        let is_text = |operand| {
            self.types().is_array(self.ty(operand))
                || self.types().is_pointer(self.ty(operand)) && !self.is_null_constant(operand)
        };
        let is_ordering = |symbol| ["<", "<=", ">", ">="].contains(&symbol);
        let (message, help) =
            if is_string(left) && is_text(right) || is_string(right) && is_text(left) {
                (
                    "this compares the addresses of strings, not their characters",
                    "use `strcmp` from <string.h>",
                )
            } else if matches!(
                self.program[left].kind,
                Kind::Binary(Less | LessEqual | Greater | GreaterEqual, ..)
            ) && !self.program[left].is_parenthesized
                && is_ordering(self.tokens.spelling(at))
            {
                (
                    "this compares the result of another comparison, which is 0 or 1",
                    "join two comparisons with `&&`",
                )
            } else {
                return;
            };
        let extent = self.extent(left).to(self.extent(right));
        self.report(self.tokens.warning(extent, message).with_help(help));
    }

    /// For an element that is read or written: `&a[N]` is fine.
    pub(super) fn warn_if_out_of_bounds(&mut self, element: Expression) {
        if let Kind::Dereference(address) = self.program[element].kind
            && let Kind::Binary(BinaryOperator::Add, pointer, index) = self.program[address].kind
            && let Some(Constant::Integer(index)) = self.constant(index)
            && let Kind::AddressOf(array) = self.program[pointer].kind
            && let Kind::Local(_) | Kind::Global(_) = self.program[array].kind
            && let TypeKind::Array(ty, Length::Fixed(length)) = self.types().kind(self.ty(array))
            && ty == self.ty(element)
            && index as u64 >= length
            && !self.tokens.is_from_macro(self.extent(element))
        {
            let elements = crate::source::count(length as usize, "element");
            self.warn(
                self.extent(element),
                format!("index {index} is outside an array of {elements}"),
            );
        }
    }

    pub(super) fn warn_if_local_escapes(&mut self, returned: Expression) {
        let mut value = returned;
        while self.types().is_pointer(self.ty(value)) {
            match self.program[value].kind {
                Kind::Convert(inner) | Kind::Binary(_, inner, _) => value = inner,
                Kind::AddressOf(object) if self.enclosing_local(object).is_some() => {
                    let message = "this returns the address of a local variable, \
                                   which ends with the function";
                    return self.warn(self.extent(returned), message);
                }
                _ => return,
            }
        }
    }

    /// A misspelled `default:` is an ordinary label.
    pub(super) fn warn_about_label(&mut self, at: u32) {
        let name = self.tokens.spelling(at);
        let innermost = self.function.as_ref().and_then(|function| function.enclosing.last());
        let is_glued_case = name.strip_prefix("case").is_some_and(|it| it.parse::<u32>().is_ok());
        let meant = match innermost {
            Some(Enclosing::Switch { .. }) if is_glued_case => name.replacen("case", "case ", 1),
            Some(Enclosing::Switch { .. })
                if closest_name(name, ["default"].into_iter()).is_some() =>
            {
                "default".to_owned()
            }
            _ => return,
        };
        let warning = self.tokens.warning(
            Extent::at(at),
            format!("`{name}` is a label for `goto`, and no case of the `switch`"),
        );
        self.report(warning.with_help(format!("did you mean `{meant}`?")));
    }
}
