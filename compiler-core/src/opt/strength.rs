//! Division and multiplication by constants, as cheaper instructions. A power of two becomes a
//! shift. Any other divisor becomes a multiplication by its reciprocal in fixed point, after
//! Granlund and Montgomery ("Division by Invariant Integers using Multiplication").
//!
//! It runs late, since the other passes understand a division better than they do its pieces.

use rustc_hash::FxHashMap;

use super::Level;
use super::editor::Editor;
use crate::analysis::{is_non_negative, range_if_wrapping};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Block, Condition, Conversion, Inst, Op, Type, UnaryOp, Value};

pub fn run(editor: &mut Editor) {
    if !matches!(editor.settings.level, Level::Og | Level::Os) {
        editor.layout.clone().into_iter().for_each(|block| share_divisions(editor, block));
    }
    for inst in editor.all_code().collect::<Vec<_>>() {
        if let Op::Binary(op @ (Mul | Div | Rem | UDiv | URem)) = editor[inst].op
            && let Some((left, constant)) = editor.match_constant(editor.result(inst), op)
            && let Some((value, why)) = (Reducer { editor, inst }).reduce(op, left, constant)
        {
            editor.finish_with(inst, value, |words| {
                let assumes = matches!(op, Div | Rem)
                    && constant > 0
                    && is_non_negative(words.function, left)
                    && range_if_wrapping(words.function, left).low < 0;
                let proviso = if assumes {
                    "; only a signed overflow, which is undefined behaviour in C, could make the \
                     dividend negative"
                } else {
                    ""
                };
                words.given_operands(inst, "and", &why) + proviso
            });
        }
    }
}

/// With `a / b` at hand, `a % b` is `a - a / b * b`. Both fault alike, so the quotient may move up.
fn share_divisions(editor: &mut Editor, block: Block) {
    let mut seen: FxHashMap<(BinaryOp, [Value; 2]), Inst> = FxHashMap::default();
    for inst in editor.snapshot(block) {
        let Op::Binary(op @ (Div | Rem | UDiv | URem)) = editor[inst].op else { continue };
        let operands @ [dividend, divisor] = editor.operand_array(inst);
        let partner = match op {
            _ if editor.is_literal(divisor) => continue,
            Div => Rem,
            Rem => Div,
            UDiv => URem,
            _ => UDiv,
        };
        let earlier = seen.remove(&(partner, operands));
        let Some(earlier) = earlier.filter(|&it| editor[it].flags == editor[inst].flags) else {
            seen.insert((op, operands), inst);
            continue;
        };
        let (quotient, remainder) =
            if matches!(op, Div | UDiv) { (inst, earlier) } else { (earlier, inst) };
        if quotient == inst {
            editor.move_before(remainder, quotient);
        }
        let multiple = editor.insert_binary(remainder, Mul, editor.result(quotient), divisor);
        let rest = editor.insert_binary(remainder, Sub, dividend, multiple);
        editor.finish_with(remainder, rest, |words| {
            format!("line {} divides the same numbers, and its quotient gives the remainder without a second division", words.line(quotient))
        });
    }
}

struct Reducer<'a, 'b> {
    editor: &'a mut Editor<'b>,
    inst: Inst,
}

impl Reducer<'_, '_> {
    fn reduce(&mut self, op: BinaryOp, left: Value, constant: i64) -> Option<(Value, String)> {
        let ty = self.editor.ty(left);
        let is_signed =
            matches!(op, Div | Rem) && !(constant > 0 && is_non_negative(self.editor, left));
        let magnitude = if is_signed { constant.unsigned_abs() } else { ty.unsigned(constant) };
        if magnitude < 2 {
            return None;
        }
        let is_remainder = matches!(op, Rem | URem);
        let power = magnitude.is_power_of_two().then_some(i64::from(magnitude.trailing_zeros()));
        let (quotient, why) = match power {
            Some(power) if op == Mul => {
                let or_scale = if ty == Type::I64 && power <= 3 {
                    ", which an address can do as its scale"
                } else {
                    ""
                };
                let why = format!("multiplying by {constant} is a shift left by {power}{or_scale}");
                return Some((self.with(Shl, left, power), why));
            }
            Some(_) if is_remainder && !is_signed => {
                let why = format!(
                    "the dividend is not negative, so its remainder by {magnitude} is its low bits"
                );
                return Some((self.with(And, left, magnitude as i64 - 1), why));
            }
            Some(power) if !is_signed => (
                self.with(UShr, left, power),
                format!(
                    "the dividend is not negative, so dividing by {magnitude} is a shift right by {power}"
                ),
            ),
            None if op == Mul => {
                let why = format!(
                    "multiplying by {constant} can be done with shifts and additions, in less time"
                );
                return Some((self.by_shifts(left, constant)?, why));
            }
            _ if self.editor.settings.level == Level::Os => return None,
            Some(power) => {
                let biased = self.round_towards_zero(left, power);
                let why = format!(
                    "{magnitude} is a power of two, so shifts and masks do in place of a division; \
                     a negative dividend first gets {} added, to round towards zero",
                    magnitude - 1
                );
                if is_remainder {
                    let multiple = self.with(And, biased, (magnitude as i64).wrapping_neg());
                    return Some((self.binary(Sub, left, multiple), why));
                }
                (self.with(Shr, biased, power), why)
            }
            None if !is_signed && magnitude >> (ty.bits() - 1) != 0 => {
                let operands = [left, self.editor.constant(ty, constant)];
                (
                    self.editor.insert(self.inst, Op::Compare(Condition::UGe), ty, &operands),
                    format!(
                        "{magnitude} goes into any value at most once, so a comparison gives the quotient"
                    ),
                )
            }
            None => (
                if is_signed {
                    self.signed_quotient(left, magnitude)
                } else {
                    self.unsigned_quotient(left, magnitude)
                },
                format!(
                    "multiplying by the reciprocal of {magnitude} is several times faster than dividing"
                ),
            ),
        };
        let value = if is_remainder {
            let multiple = (self.by_shifts(quotient, magnitude as i64))
                .unwrap_or_else(|| self.with(Mul, quotient, magnitude as i64));
            self.binary(Sub, left, multiple)
        } else if is_signed && constant < 0 {
            self.editor.insert(self.inst, Op::Unary(UnaryOp::Neg), ty, &[quotient])
        } else {
            quotient
        };
        Some((value, why))
    }

    /// A product in two steps of a cycle each, where `imul` takes three. Selection does a
    /// multiplication by 3, 5 or 9 with one `lea`.
    fn by_shifts(&mut self, value: Value, factor: i64) -> Option<Value> {
        let is_fast = matches!(self.editor.settings.level, Level::O2 | Level::O3);
        let is_word = self.editor.ty(value).is_word();
        if !is_fast || !is_word || !(6..1 << 30).contains(&factor) || factor == 9 {
            return None;
        }
        let zeros = factor.trailing_zeros().into();
        if matches!(factor >> zeros, 3 | 5 | 9) {
            let odd_multiple = self.with(Mul, value, factor >> zeros);
            return Some(self.with(Shl, odd_multiple, zeros));
        }
        let near = [(Add, factor - 1), (Sub, factor + 1)];
        let (op, power) = near.into_iter().find(|(_, power)| power.count_ones() == 1)?;
        let shifted = self.with(Shl, value, power.trailing_zeros().into());
        Some(self.binary(op, shifted, value))
    }

    /// Adds `2^power - 1` to a negative value, since a shift alone rounds down.
    fn round_towards_zero(&mut self, value: Value, power: i64) -> Value {
        let bits = i64::from(self.editor.ty(value).bits());
        let sign = if power == 1 { value } else { self.with(Shr, value, bits - 1) };
        let bias = self.with(UShr, sign, bits - power);
        self.binary(Add, value, bias)
    }

    fn signed_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        let ty = self.editor.ty(dividend);
        let (multiplier, shift) = reciprocal(divisor, ty.bits(), ty.bits() - 1);
        let rounded_down = if ty == Type::I32 {
            self.widened_product(Conversion::SignExtend, Shr, dividend, multiplier, shift)
        } else {
            let mut high = self.with(MulHigh, dividend, multiplier as i64);
            // A multiplier with its top bit set was taken for 2^64 less than it is.
            if multiplier >> 63 != 0 {
                high = self.binary(Add, high, dividend);
            }
            self.with(Shr, high, shift)
        };
        let sign = self.with(Shr, dividend, i64::from(ty.bits()) - 1);
        self.binary(Sub, rounded_down, sign)
    }

    fn unsigned_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        let ty = self.editor.ty(dividend);
        let precision = ty.bits() - u32::from(is_non_negative(self.editor, dividend));
        let (multiplier, shift) = reciprocal(divisor, ty.bits(), precision);
        let is_too_wide = multiplier >> ty.bits() != 0;
        let (low_bits, first_shift) =
            (ty.unsigned(multiplier as i64), if is_too_wide { 0 } else { shift });
        let high = if ty == Type::I32 {
            self.widened_product(
                Conversion::ZeroExtend,
                UShr,
                dividend,
                low_bits.into(),
                first_shift,
            )
        } else {
            let high = self.with(UMulHigh, dividend, low_bits as i64);
            self.with(UShr, high, first_shift)
        };
        if !is_too_wide {
            return high;
        }
        // The missing top bit is worth one more dividend, added in halves so as not to overflow.
        let difference = self.binary(Sub, dividend, high);
        let half = self.with(UShr, difference, 1);
        let mean = self.binary(Add, half, high);
        self.with(UShr, mean, shift - 1)
    }

    /// The upper half of a 32-bit product, shifted, from one 64-bit multiplication.
    fn widened_product(
        &mut self,
        extension: Conversion,
        shift_op: BinaryOp,
        value: Value,
        multiplier: u128,
        shift: i64,
    ) -> Value {
        let wide = self.editor.insert(self.inst, Op::Convert(extension), Type::I64, &[value]);
        let product = self.with(Mul, wide, multiplier as i64);
        let high = self.with(shift_op, product, 32 + shift);
        self.editor.insert(self.inst, Op::Convert(Conversion::Truncate), Type::I32, &[high])
    }

    fn with(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        self.editor.insert_with_constant(self.inst, op, left, constant)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.editor.insert_binary(self.inst, op, left, right)
    }
}

/// A multiplier of at most `bits + 1` bits and a shift, such that `n / divisor` is
/// `n * multiplier >> (bits + shift)` for every `n` of `precision` bits. The divisor is below
/// `2^(bits - 1)`.
fn reciprocal(divisor: u64, bits: u32, precision: u32) -> (u128, i64) {
    let mut shift = divisor.next_power_of_two().trailing_zeros();
    let one = 1_u128 << (bits + shift);
    let mut low = one / u128::from(divisor);
    let mut high = (one + (one >> precision)) / u128::from(divisor);
    while low / 2 < high / 2 && shift > 0 {
        (low, high, shift) = (low / 2, high / 2, shift - 1);
    }
    (high, shift.into())
}
