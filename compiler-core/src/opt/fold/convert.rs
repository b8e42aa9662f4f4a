//! Rules for conversions that follow one another.

use super::{Found, Rules};
use crate::analysis::Range;
use crate::ir::Conversion::{self, *};
use crate::ir::{Op, Type, Value};

impl Rules<'_, '_> {
    pub(super) fn conversion(&mut self, outer: Conversion, operand: Value) -> Found {
        const AS_ONE: &str = "two conversions in a row can be done as one";
        const UNDONE: &str = "the second conversion undoes the first";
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
            (Truncate, SignExtend | ZeroExtend) if from == self.ty => {
                let narrow = self.editor.ty(operand);
                let survives = |range: Range| match outer {
                    SignExtend => range.fits(narrow),
                    _ => range.low >= 0 && range.high as u64 <= narrow.unsigned(-1),
                };
                let laws = [
                    "the value fits the narrower type",
                    "the value fits the narrower type, since signed overflow is undefined \
                     behaviour in C",
                ];
                return Some((original, self.by_range(original, survives, laws)?));
            }
            (SignExtend | ZeroExtend, Truncate) if from.bytes() < self.ty.bytes() => inner,
            (SignExtend | ZeroExtend | Truncate, Truncate) => Truncate,
            (ZeroExtend, SignExtend | ZeroExtend) | (SignExtend, SignExtend) => inner,
            _ => return None,
        };
        Some((self.make(Op::Convert(direct), &[original]), AS_ONE))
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
