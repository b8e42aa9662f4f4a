//! Bounds on an integer, from the few instructions that lead up to it.

use crate::ir::{BinaryOp, Conversion, Function, Inst, Op, Type, Value};

/// The least and the greatest value, as signed numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub fn whole(ty: Type) -> Range {
        Range { low: ty.least(), high: !ty.least() }
    }

    pub fn fits(self, ty: Type) -> bool {
        self.low >= ty.least() && self.high <= !ty.least()
    }

    /// Whether cutting a value down to `narrow` and extending it again gives it back.
    pub fn survives(self, extension: Conversion, narrow: Type) -> bool {
        match extension {
            Conversion::SignExtend => self.fits(narrow),
            _ => self.low >= 0 && self.high as u64 <= narrow.unsigned(-1),
        }
    }

    fn up_to(high: i64) -> Range {
        Range { low: 0, high }
    }

    fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

pub fn is_non_negative(function: &Function, value: Value) -> bool {
    range_of(function, value).low >= 0
}

pub fn range_of(function: &Function, value: Value) -> Range {
    bounds(function, value, Search { depth: DEPTH, trusts_promises: true })
}

/// The range that holds even if arithmetic overflows where the language says that it must not.
/// What follows from [`range_of`] but not from this rests on undefined behaviour.
pub fn range_if_wrapping(function: &Function, value: Value) -> Range {
    bounds(function, value, Search { depth: DEPTH, trusts_promises: false })
}

/// The same, from further back, for a question that is seldom asked.
pub fn deep_range_of(function: &Function, value: Value) -> Range {
    bounds(function, value, Search { depth: 2 * DEPTH, trusts_promises: false })
}

const DEPTH: u32 = 4;

#[derive(Clone, Copy)]
struct Search {
    depth: u32,
    trusts_promises: bool,
}

fn bounds(function: &Function, value: Value, search: Search) -> Range {
    if let Some(constant) = function.as_constant(value) {
        return Range { low: constant, high: constant };
    }
    let definition = function.definition(value).filter(|_| search.depth > 0);
    let known = definition
        .and_then(|inst| of_result(function, inst, Search { depth: search.depth - 1, ..search }));
    known.unwrap_or(Range::whole(function.ty(value)))
}

fn of_result(function: &Function, inst: Inst, search: Search) -> Option<Range> {
    let ty = function.ty(function.result(inst));
    let operand = |index| bounds(function, function.operand(inst, index), search);
    match function[inst].op {
        Op::Compare(_) => Some(Range::up_to(1)),
        Op::Copy | Op::Convert(Conversion::SignExtend) => Some(operand(0)),
        Op::Convert(Conversion::Truncate) => Some(operand(0)).filter(|range| range.fits(ty)),
        Op::Convert(Conversion::ZeroExtend) => {
            let all_ones = function.ty(function.operand(inst, 0)).unsigned(-1) as i64;
            Some(operand(0)).filter(|range| range.low >= 0).or(Some(Range::up_to(all_ones)))
        }
        Op::Select => Some(operand(1).union(operand(2))),
        Op::Phi => of_phi(function, inst, search),
        Op::Binary(op) if ty.is_word() => {
            let unchecked = search.trusts_promises && function[inst].flags.unchecked;
            of_binary(op, ty, unchecked, operand(0), operand(1))
        }
        _ => None,
    }
}

/// A counter that cannot overflow never goes back past where it started.
fn of_phi(function: &Function, phi: Inst, search: Search) -> Option<Range> {
    const MAX_OPERANDS: usize = 3;
    let result = function.result(phi);
    let whole = Range::whole(function.ty(result));
    if function.operands(phi).len() > MAX_OPERANDS {
        return None;
    }
    let ranges = function.operands(phi).map(|operand| match function.match_offset(operand) {
        // Only the far end: the union with the start gives the near one.
        Some((base, step))
            if base == result && search.trusts_promises && function.is_unchecked(operand) =>
        {
            let end = if step > 0 { whole.high } else { whole.low };
            Range { low: end, high: end }
        }
        _ => bounds(function, operand, Search { depth: search.depth.min(2), ..search }),
    });
    ranges.reduce(Range::union)
}

fn of_binary(op: BinaryOp, ty: Type, unchecked: bool, left: Range, right: Range) -> Option<Range> {
    let whole = Range::whole(ty);
    let corners = |compute: fn(i128, i128) -> i128| {
        let pairs = [left.low, left.high]
            .map(|a| [right.low, right.high].map(|b| compute(a.into(), b.into())));
        let (low, high) =
            (*pairs.as_flattened().iter().min()?, *pairs.as_flattened().iter().max()?);
        let clamp = |bound: i128| bound.clamp(whole.low.into(), whole.high.into());
        (unchecked || clamp(low) == low && clamp(high) == high)
            .then(|| Range { low: clamp(low) as i64, high: clamp(high) as i64 })
    };
    let is_count = right.low >= 0 && right.high < ty.bits().into();
    match op {
        BinaryOp::Add => corners(|a, b| a + b),
        BinaryOp::Sub => corners(|a, b| a - b),
        BinaryOp::Mul => corners(|a, b| a * b),
        BinaryOp::Shl if is_count && !unchecked => corners(|a, b| a << b),
        BinaryOp::Shr if is_count => corners(|a, b| a >> b),
        BinaryOp::UShr if is_count && left.low >= 0 => corners(|a, b| a >> b),
        BinaryOp::UShr if is_count && right.low > 0 => {
            Some(Range::up_to((ty.unsigned(-1) >> right.low) as i64))
        }
        BinaryOp::Div if right.low > 0 => corners(|a, b| a / b),
        BinaryOp::UDiv if left.low >= 0 => Some(Range::up_to(left.high)),
        BinaryOp::URem if right.low > 0 => Some(Range::up_to(right.high - 1)),
        BinaryOp::Rem if right.low > 0 => Some(Range {
            low: if left.low >= 0 { 0 } else { 1 - right.high },
            high: right.high - 1,
        }),
        BinaryOp::And => {
            let masks = [left, right].into_iter().filter(|range| range.low >= 0);
            masks.map(|range| range.high).min().map(Range::up_to)
        }
        BinaryOp::Or | BinaryOp::Xor if left.low >= 0 && right.low >= 0 => {
            Some(Range::up_to(i64::MAX >> ((left.high | right.high | 1).leading_zeros() - 1)))
        }
        _ => None,
    }
}
