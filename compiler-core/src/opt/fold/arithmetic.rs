//! Rules for arithmetic and bitwise operations. Unless a rule says otherwise, it holds with
//! wrapping, and keeps every fault of a division.

use super::{CONSTANT_GOES_RIGHT, Found, Rules};

use crate::analysis::Comparison;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Conversion, Op, UnaryOp, Value, eval};

impl Rules<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Found {
        if matches!(op, UnaryOp::Neg | UnaryOp::Not | UnaryOp::FNeg | UnaryOp::ByteSwap)
            && let Some([original]) = self.editor.match_op(operand, Op::Unary(op))
        {
            return Some((original, "doing this twice gives the original back"));
        }
        let [left, right] = self.editor.match_op(operand, Op::Binary(Sub))?;
        (op == UnaryOp::Neg).then(|| (self.make_binary(Sub, right, left), "-(a - b) is b - a"))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Found {
        match (self.editor.as_constant(left), self.editor.as_constant(right)) {
            (_, Some(bits)) if op.is_float() => self.float_constant(op, left, bits),
            (_, Some(constant)) => self
                .identity(op, left, constant)
                .or_else(|| self.combine_constants(op, left, constant))
                .or_else(|| self.within_range(op, left, constant))
                .or_else(|| self.mask_of_low_part(op, left, constant))
                .or_else(|| self.exact_division(op, left, constant)),
            (Some(_), _) if op.is_commutative() => {
                let swapped = self.make_binary(op, right, left);
                Some((self.unchecked_if(self.is_unchecked(), swapped), CONSTANT_GOES_RIGHT))
            }
            (Some(0), _) if op == Sub => {
                Some((self.make_unary(UnaryOp::Neg, right), "0 minus a number is its negation"))
            }
            (Some(0), _) if op.is_shift() => Some((left, "0 stays 0 however far it is shifted")),
            _ if op.is_float() => None,
            _ => self
                .cancel(op, left, right)
                .or_else(|| self.collect_terms(op, left, right))
                .or_else(|| self.shared_mask(op, left, right))
                .or_else(|| self.rotation(op, left, right))
                .or_else(|| self.masked_count(op, left, right)),
        }
    }

    fn identity(&mut self, op: BinaryOp, left: Value, constant: i64) -> Found {
        Some(match (op, constant) {
            (Add | Sub, 0) => (left, "adding or subtracting 0 changes nothing"),
            (Mul | Div | UDiv, 1) => (left, "multiplying or dividing by 1 changes nothing"),
            (Or | Xor, 0) | (And, -1) => (left, "this mask leaves every bit as it is"),
            (_, 0) if op.is_shift() => (left, "shifting by 0 changes nothing"),
            (Mul, 0) => (self.constant(0), "anything times 0 is 0"),
            (And, 0) | (Or, -1) => (self.constant(constant), "this mask decides every bit"),
            (Rem | URem, 1) => (self.constant(0), "dividing by 1 leaves no remainder"),
            (Mul, -1) => (self.make_unary(UnaryOp::Neg, left), "multiplying by -1 negates"),
            (Xor, -1) => (self.make_unary(UnaryOp::Not, left), "this flips every bit"),
            _ => return None,
        })
    }

    /// `(x op a) op b` is `x op c`.
    fn combine_constants(&mut self, op: BinaryOp, left: Value, outer: i64) -> Found {
        const LAW: &str = "two steps by a constant can be taken as one";
        let ty = self.ty;
        let promised = self.is_unchecked() && self.editor.is_unchecked(left);
        if let Some((_, outer)) = self.editor.match_offset(self.editor.result(self.inst)) {
            let (base, inner) = self.editor.match_offset(left)?;
            let sum = ty.wrap(inner.wrapping_add(outer));
            let combined = match sum < 0 && sum != ty.least() {
                true => self.make_with(Sub, base, -sum),
                false => self.make_with(Add, base, sum),
            };
            let is_exact = inner.checked_add(outer) == Some(sum);
            return Some((self.unchecked_if(promised && is_exact, combined), LAW));
        }
        if op == Div
            && promised
            && let Some((base, factor)) = self.editor.match_constant(left, Mul)
            && factor.checked_rem(outer) == Some(0)
            && outer > 0
        {
            let law = "the product is a multiple of the divisor, unless it overflows, \
                       which is undefined behaviour in C";
            return Some((self.make_with(Mul, base, factor / outer), law));
        }
        let (base, inner) = self.editor.match_constant(left, op)?;
        let is_count = |count| (0..i64::from(ty.bits())).contains(&count);
        if op.is_associative() {
            let constant = eval::binary(op, ty, inner, outer).ok()?;
            let combined = self.make_with(op, base, constant);
            let is_exact = op == Mul && inner.checked_mul(outer) == Some(constant);
            Some((self.unchecked_if(promised && is_exact, combined), LAW))
        } else if op.is_shift() && is_count(inner) && is_count(outer) && is_count(inner + outer) {
            Some((self.make_with(op, base, inner + outer), LAW))
        } else {
            None
        }
    }

    fn within_range(&mut self, op: BinaryOp, left: Value, constant: i64) -> Found {
        let bound = match op {
            And if constant.checked_add(1).is_some_and(|it| it.count_ones() == 1) => constant,
            Rem | URem if constant > 0 => constant - 1,
            _ => return None,
        };
        let laws = [
            "the value is small enough already, so this changes nothing",
            "this changes nothing unless there has been a signed overflow, which is undefined \
             behaviour in C",
        ];
        Some((left, self.by_range(left, |range| range.low >= 0 && range.high <= bound, laws)?))
    }

    /// `if (n % 2 == 0) n /= 2`
    fn exact_division(&mut self, op: BinaryOp, dividend: Value, divisor: i64) -> Found {
        let block = self.editor.block_of(self.inst);
        let (Div, &[from]) = (op, &self.editor[block].predecessors[..]) else { return None };
        let test = Comparison::on_edge(self.editor, from, block)?;
        let is_multiple = divisor > 1
            && divisor.count_ones() == 1
            && (test.condition, test.constant(self.editor)) == (Condition::Eq, Some(0))
            && self.editor.match_constant(test.left, And) == Some((dividend, divisor - 1));
        let law =
            "the test on the way here has shown that there is no remainder, so a shift is exact";
        is_multiple.then(|| (self.make_with(Shr, dividend, divisor.trailing_zeros().into()), law))
    }

    /// `(char)x & 1` is `x & 1`.
    fn mask_of_low_part(&mut self, op: BinaryOp, left: Value, mask: i64) -> Found {
        let (_, narrow) = self.extension_of(left).filter(|_| op == And)?;
        let [whole] = self.editor.match_op(narrow, Op::Convert(Conversion::Truncate))?;
        let is_inside = self.editor.ty(narrow).unsigned(mask) as i64 == mask;
        (is_inside && self.editor.ty(whole) == self.ty).then(|| {
            (self.make_with(And, whole, mask), "the mask keeps only bits that the conversions keep")
        })
    }

    /// `(a & m) ^ (b & m)` is `(a ^ b) & m`. A masked value with a name is likely to be needed anyway.
    fn shared_mask(&mut self, op: BinaryOp, left: Value, right: Value) -> Found {
        let masked = |value| {
            self.editor
                .match_constant(value, And)
                .filter(|_| self.editor.source_name(value).is_none())
        };
        let (first, mask) = masked(left).filter(|_| matches!(op, And | Or | Xor))?;
        let (second, _) = masked(right).filter(|&(_, other)| other == mask)?;
        let combined = self.make_binary(op, first, second);
        Some((
            self.make_with(And, combined, mask),
            "both sides have the same mask, so once is enough",
        ))
    }

    fn cancel(&mut self, op: BinaryOp, left: Value, right: Value) -> Found {
        const CANCELS: &str = "the second step undoes the first";
        let parts = |value, op| self.editor.match_op::<2>(value, Op::Binary(op));
        let other = |[a, b]: [Value; 2], one| (a == one).then_some(b).or((b == one).then_some(a));
        let negated = |value| self.editor.match_op::<1>(value, Op::Unary(UnaryOp::Neg));
        match op {
            Sub | Xor if left == right => Some((self.constant(0), "a value cancels itself")),
            And | Or if left == right => Some((left, "both sides are the same value")),
            Sub if let Some(rest) = parts(left, Add).and_then(|it| other(it, right)) => {
                Some((rest, CANCELS))
            }
            Xor if let Some(rest) = parts(left, Xor).and_then(|it| other(it, right)) => {
                Some((rest, CANCELS))
            }
            Xor if let Some(rest) = parts(right, Xor).and_then(|it| other(it, left)) => {
                Some((rest, CANCELS))
            }
            Add if let Some([rest, _]) = parts(left, Sub).filter(|it| it[1] == right) => {
                Some((rest, CANCELS))
            }
            Add if let Some([rest, _]) = parts(right, Sub).filter(|it| it[1] == left) => {
                Some((rest, CANCELS))
            }
            Sub if let Some([_, rest]) = parts(right, Sub).filter(|it| it[0] == left) => {
                Some((rest, CANCELS))
            }
            Add | Sub if let Some([positive]) = negated(right) => {
                let opposite = if op == Add { Sub } else { Add };
                Some((
                    self.make_binary(opposite, left, positive),
                    "adding a negation is subtracting, and the other way round",
                ))
            }
            _ => None,
        }
    }

    /// `x * a + x * b` is `x * (a + b)`.
    fn collect_terms(&mut self, op: BinaryOp, left: Value, right: Value) -> Found {
        let term = |value| self.editor.match_constant(value, Mul).unwrap_or((value, 1));
        let ((base, first), (other, second)) = (term(left), term(right));
        if !matches!(op, Add | Sub) || base != other || (first, second) == (1, 1) {
            return None;
        }
        let factor = eval::binary(op, self.ty, first, second).ok()?;
        Some((self.make_with(Mul, base, factor), "both terms are multiples of one value"))
    }

    /// `x << n | x >> (width - n)`
    fn rotation(&mut self, op: BinaryOp, left: Value, right: Value) -> Found {
        let function = &*self.editor;
        let shifts = |up, down| {
            let [value, by] = function.match_op(up, Op::Binary(Shl))?;
            let [same, back] = function.match_op(down, Op::Binary(UShr))?;
            (value == same).then_some((value, by, back))
        };
        let (value, by, back) = shifts(left, right).or_else(|| shifts(right, left))?;
        let width = i64::from(self.ty.bits());
        let is_rest_of = |rest, count| {
            let minuend = match function.match_op(rest, Op::Binary(Sub)) {
                Some([minuend, same]) if same == count => function.as_constant(minuend),
                _ => {
                    (function.match_op(rest, Op::Unary(UnaryOp::Neg)) == Some([count])).then_some(0)
                }
            };
            minuend.is_some_and(|minuend| minuend % width == 0)
        };
        let rotates = match (function.as_constant(by), function.as_constant(back)) {
            (Some(by), Some(back)) => {
                matches!(op, Or | Xor | Add) && (1..width).contains(&by) && back == width - by
            }
            // For a count of 0 both halves are the whole value, which only `|` gets right.
            _ => op == Or && (is_rest_of(back, by) || is_rest_of(by, back)),
        };
        let law = "the bits shifted out at one end come back in at the other, which is a rotation";
        rotates.then(|| (self.make_binary(RotateLeft, value, by), law))
    }

    fn masked_count(&mut self, op: BinaryOp, value: Value, count: Value) -> Found {
        let (count, mask) = self.editor.match_constant(count, And).filter(|_| op.is_shift())?;
        let counted_bits = i64::from(self.ty.bits()) - 1;
        (mask & counted_bits == counted_bits)
            .then(|| (self.make_binary(op, value, count), "a shift masks its count anyway"))
    }

    /// Only what gives the same bits for every operand, so no regrouping.
    fn float_constant(&mut self, op: BinaryOp, left: Value, bits: i64) -> Found {
        let number = self.ty.float_value(bits);
        let is_power_of_two = number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs());
        Some(match op {
            FMul | FDiv if number == 1.0 => (left, "multiplying or dividing by 1 changes nothing"),
            FSub if bits == 0 => (left, "subtracting 0 changes nothing"),
            FMul if number == 2.0 => (self.make_binary(FAdd, left, left), "doubling is adding"),
            FDiv if is_power_of_two => (
                self.make_with(FMul, left, self.ty.float_bits(number.recip())),
                "the reciprocal of a power of two is exact, and multiplying is faster",
            ),
            _ => return None,
        })
    }
}
