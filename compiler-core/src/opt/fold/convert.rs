//! Rules for conversions that follow one another.

use std::cmp::Ordering;

use super::{Found, Rules};
use crate::analysis::{Bits, Range};
use crate::ir::Conversion::{self, *};
use crate::ir::{BinaryOp, Op, Type, Value};

impl Rules<'_, '_> {
    pub(super) fn conversion(&mut self, outer: Conversion, operand: Value) -> Found {
        const AS_ONE: &str = "two conversions in a row can be done as one";
        const UNDONE: &str = "the second conversion undoes the first";
        if outer == Truncate
            && let Some(found) = self.packed_part(operand)
        {
            return Some(found);
        }
        let (op, inst) = self.editor.defined_by(operand)?;
        let inner = match op {
            Op::Convert(inner) => inner,
            Op::Compare(condition) if matches!(outer, Truncate | SignExtend | ZeroExtend) => {
                let [left, right] = self.editor.operand_array(inst);
                let law = "a comparison gives 1 or 0 at any width";
                return Some((self.make_compare(condition, left, right), law));
            }
            _ => return None,
        };
        let original = self.editor.operand(inst, 0);
        let from = self.editor.ty(original);
        let direct = match (inner, outer) {
            (Bitcast, Bitcast) | (SignExtend | ZeroExtend, Truncate) if from == self.ty => {
                return Some((original, UNDONE));
            }
            (FloatToFloat, FloatToFloat) if from == Type::F32 => return Some((original, UNDONE)),
            (Truncate, SignExtend | ZeroExtend) if from.is_word() && self.ty.is_word() => {
                let narrow = self.editor.ty(operand);
                let survives = |range: Range| range.survives(outer, narrow);
                let laws = [
                    "the value fits the narrower type",
                    "the value fits the narrower type, since signed overflow is undefined \
                     behaviour in C",
                ];
                let law = self.by_range(original, survives, laws)?;
                let value = match from.bytes().cmp(&self.ty.bytes()) {
                    Ordering::Less => self.make(Op::Convert(outer), &[original]),
                    Ordering::Equal => original,
                    Ordering::Greater => self.make(Op::Convert(Truncate), &[original]),
                };
                return Some((value, law));
            }
            (SignExtend | ZeroExtend, Truncate) if from.bytes() < self.ty.bytes() => inner,
            (SignExtend | ZeroExtend | Truncate, Truncate) => Truncate,
            (ZeroExtend, SignExtend | ZeroExtend) | (SignExtend, SignExtend) => inner,
            _ => return None,
        };
        Some((self.make(Op::Convert(direct), &[original]), AS_ONE))
    }

    fn packed_part(&mut self, whole: Value) -> Found {
        let wanted = Bits { value: whole, position: 0, width: self.ty.bits() };
        let Bits { mut value, position, .. } = wanted.unpacked(self.editor)?;
        if position > 0 {
            value = Some(value).filter(|&it| self.editor.ty(it).is_word())?;
            value = self.make_with(BinaryOp::UShr, value, position.into());
        }
        if self.editor.ty(value) != self.ty {
            value = self.make(Op::Convert(Truncate), &[value]);
        }
        Some((value, "these bits are at hand from before they were packed with others"))
    }

    /// The narrower value that this one was widened from.
    pub(super) fn extension_of(&self, value: Value) -> Option<(Conversion, Value)> {
        match self.editor.defined_by(value)? {
            (Op::Convert(extension @ (SignExtend | ZeroExtend)), inst) => {
                Some((extension, self.editor.operand(inst, 0)))
            }
            _ => None,
        }
    }
}
