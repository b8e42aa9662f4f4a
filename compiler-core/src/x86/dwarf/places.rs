//! Where variables are, as DWARF expressions and lists of them.

use std::collections::BTreeSet;
use std::ops::Range;

use gimli::write::{self, AttributeValue, Expression, LocationList, UnitEntryId};
use gimli::{DwOp, Register};

use super::{Writer, address};
use crate::ir::{
    BinaryOp, Condition, Conversion, Declaration, InlinedCall, Meaning, Op, Type, UnaryOp,
};
use crate::x86::assembly::FunctionCode;
use crate::x86::locations::{Home, Place, Point, Step, Tracked};
use crate::x86::registers::Reg;

/// A function, and the bytes of each of its lines.
pub struct Places<'a> {
    pub function: &'a FunctionCode,
    pub ranges: &'a [Range<u32>],
}

impl Places<'_> {
    /// A debugger looks a caller up by the last byte of its call.
    fn offset(&self, point: Point) -> u64 {
        let start = self.ranges.get(point.line()).map(|range| range.start);
        let start = start.or(self.ranges.last().map(|range| range.end)).unwrap_or(0);
        u64::from(start) + u64::from(point.has_begun())
    }

    /// The markers that ever say of an address that its memory is out of date.
    fn markers_of(&self, is_within: &dyn Fn(Place) -> bool) -> Vec<&Tracked> {
        let concerns = |marker: &&Tracked| {
            marker.ranges.iter().any(|(_, it)| it.places.first().is_some_and(|&at| is_within(at)))
        };
        self.function
            .locations
            .markers()
            .filter(|it| it.meaning != Meaning::Current)
            .filter(concerns)
            .collect()
    }
}

impl Writer<'_> {
    pub(super) fn locate_local(
        &mut self,
        places: &Places,
        entry: UnitEntryId,
        declaration: Declaration,
        inlined: Option<InlinedCall>,
    ) {
        let mut parts: Vec<&Tracked> =
            places.function.locations.of(declaration, inlined).iter().collect();
        let declarations = &self.assembly.declarations;
        let size = declarations.types[declarations.variables[declaration].ty].size;
        if let Some((home, meaning)) = parts.iter().find_map(|it| Some((it.home?, it.meaning))) {
            let is_within = |place| matches!(place, Place::FrameAddress(it) if (home.offset..home.offset + home.size as i32).contains(&it));
            let markers = places.markers_of(&is_within);
            return self.locate_in_memory(places, entry, in_home(home, meaning), size, &markers);
        }
        parts.sort_by_key(|part| part.offset());
        let list =
            self.list(places, &parts, &|writer, point| writer.pieces(places, &parts, size, point));
        list.into_iter().for_each(|list| self.set(entry, gimli::DW_AT_location, list));
    }

    /// A function that keeps a global in a register for a while has a variable that hides it.
    pub(super) fn lagging_globals(&mut self, places: &Places, function: UnitEntryId) {
        let declarations = &self.assembly.declarations;
        let all = places.function.locations.markers().flat_map(|marker| &marker.ranges);
        let named = all.filter_map(|(_, location)| match location.places.first() {
            Some(&Place::SymbolAddress(symbol, _)) => Some(symbol),
            _ => None,
        });
        for symbol in named.collect::<BTreeSet<_>>() {
            let Some(&(_, id)) = declarations.statics.iter().find(|it| it.0 == symbol) else {
                continue;
            };
            let markers =
                places.markers_of(&|it| matches!(it, Place::SymbolAddress(it, _) if it == symbol));
            let mut usual = Expression::new();
            usual.op_addr(address(symbol, 0));
            let (entry, size) = (
                self.variable(function, id, &[]),
                declarations.types[declarations.variables[id].ty].size,
            );
            self.locate_in_memory(places, entry, usual, size, &markers);
        }
    }

    fn locate_in_memory(
        &mut self,
        places: &Places,
        entry: UnitEntryId,
        usual: Expression,
        size: Option<u64>,
        markers: &[&Tracked],
    ) {
        if markers.is_empty() {
            return self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(usual));
        }
        let current = |marker: &Tracked| match marker.meaning {
            Meaning::Outdated { current, .. } => places.function.locations.find(current?),
            _ => None,
        };
        let all: Vec<&Tracked> =
            markers.iter().flat_map(|&it| [Some(it), current(it)]).flatten().collect();
        let list = self.list(places, &all, &|writer, point| {
            let mut in_force = markers.iter().filter(|marker| marker.at(point).is_some());
            match (in_force.next(), in_force.next()) {
                (None, _) => Some(usual.clone()),
                (Some(only), None) => {
                    let mut expression = Expression::new();
                    let bytes = writer.add_part(&mut expression, places, current(only)?, point)?;
                    (Some(bytes) == size).then_some(expression)
                }
                _ => None,
            }
        });
        list.into_iter().for_each(|list| self.set(entry, gimli::DW_AT_location, list));
    }

    /// Asks `at` about each stretch of the function in which none of `tracked` moves.
    fn list(
        &mut self,
        places: &Places,
        tracked: &[&Tracked],
        at: &dyn Fn(&Self, Point) -> Option<Expression>,
    ) -> Option<AttributeValue> {
        let ranges = tracked.iter().flat_map(|it| &it.ranges);
        let mut cuts: Vec<Point> = ranges.flat_map(|(range, _)| [range.start, range.end]).collect();
        cuts.extend([Point::at(0), Point::at(places.ranges.len())]);
        cuts.sort_unstable();
        let mut list = Vec::new();
        for pair in cuts.windows(2) {
            let (begin, end) = (places.offset(pair[0]), places.offset(pair[1]));
            let Some(data) = (begin < end).then(|| at(self, pair[0])).flatten() else { continue };
            match list.last_mut() {
                Some(write::Location::OffsetPair { end: last, data: same, .. })
                    if *last == begin && *same == data =>
                {
                    *last = end
                }
                _ => list.push(write::Location::OffsetPair { begin, end, data }),
            }
        }
        let list = (!list.is_empty()).then(|| self.dwarf.unit.locations.add(LocationList(list)));
        list.map(AttributeValue::LocationListRef)
    }

    fn pieces(
        &self,
        places: &Places,
        parts: &[&Tracked],
        size: Option<u64>,
        point: Point,
    ) -> Option<Expression> {
        let (mut expression, mut reached) = (Expression::new(), 0);
        for part in parts.iter().filter(|part| part.at(point).is_some()) {
            let mut longer = expression.clone();
            if part.offset() > reached {
                longer.op_piece(part.offset() - reached);
            }
            let Some(bytes) = self.add_part(&mut longer, places, part, point) else { continue };
            if Some(bytes) == size || matches!(part.meaning, Meaning::AddressOf(_)) {
                return Some(longer);
            }
            longer.op_piece(bytes);
            (expression, reached) = (longer, part.offset() + bytes);
        }
        if let Some(rest) = size?.checked_sub(reached).filter(|&rest| rest > 0) {
            expression.op_piece(rest);
        }
        (reached > 0).then_some(expression)
    }

    /// Gives the size of the part.
    fn add_part(
        &self,
        expression: &mut Expression,
        places: &Places,
        part: &Tracked,
        point: Point,
    ) -> Option<u64> {
        let location = part.at(point)?;
        let formula = places.function.locations.formula(location);
        let is_address = matches!(part.meaning, Meaning::AddressOf(_));
        match location.places[0] {
            Place::Register(number) if formula.is_plain() && !is_address => {
                expression.op_reg(register(number))
            }
            Place::Slot(offset) if formula.is_plain() && !is_address => {
                expression.op_fbreg(offset.into())
            }
            _ => {
                for &step in &formula.steps {
                    match step {
                        Step::Input(index, ty) => {
                            self.add_input(expression, location.places[usize::from(index)], ty)?
                        }
                        Step::Constant(bits) => expression.op_consts(bits),
                        Step::Load(ty) => {
                            expression.op_deref_size(ty.bytes() as u8);
                            extend(expression, ty, gimli::DW_OP_shra);
                        }
                        Step::Apply { op, from, to, .. } => {
                            add_operation(expression, op, from, to)?
                        }
                    }
                }
                if !is_address {
                    expression.op(gimli::DW_OP_stack_value);
                }
            }
        }
        Some(formula.ty.bytes().into())
    }

    fn add_input(&self, expression: &mut Expression, place: Place, ty: Type) -> Option<()> {
        match place {
            Place::Constant(bits) => {
                expression.op_consts(ty.wrap(bits));
                return Some(());
            }
            Place::FrameAddress(offset) => expression.op_fbreg(offset.into()),
            Place::SymbolAddress(symbol, offset) => {
                self.defined.get(&*self.assembly.symbols[symbol].name)?;
                expression.op_addr(address(symbol, offset));
            }
            Place::Register(16..) => return None,
            Place::Register(number) => expression.op_breg(register(number), 0),
            Place::Slot(offset) => {
                expression.op_fbreg(offset.into());
                expression.op_deref_size(ty.bytes() as u8);
            }
        }
        extend(expression, ty, gimli::DW_OP_shra);
        Some(())
    }
}

fn in_home(home: Home, meaning: Meaning) -> Expression {
    let mut expression = Expression::new();
    expression.op_fbreg(home.offset.into());
    if let Some(align) = home.align {
        expression.op_consts(-i64::from(align));
        expression.op(gimli::DW_OP_and);
    }
    if let Meaning::AddressOf(_) = meaning {
        expression.op_deref();
    }
    expression
}

/// As in [`crate::ir::eval`], each value on the stack is extended by its sign to 64 bits.
fn add_operation(expression: &mut Expression, op: Op, from: Type, to: Type) -> Option<()> {
    if let Op::Binary(shift @ (BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr)) = op {
        expression.op_constu((to.bits() - 1).into());
        expression.op(gimli::DW_OP_and);
        if shift == BinaryOp::UShr {
            expression.op(gimli::DW_OP_swap);
            extend(expression, to, gimli::DW_OP_shr);
            expression.op(gimli::DW_OP_swap);
        }
    }
    let code = match op {
        Op::Convert(Conversion::Truncate | Conversion::SignExtend | Conversion::Bitcast) => None,
        Op::Convert(Conversion::ZeroExtend) => {
            extend(expression, from, gimli::DW_OP_shr);
            None
        }
        _ => Some(operator(op)?),
    };
    code.into_iter().for_each(|code| expression.op(code));
    extend(expression, to, gimli::DW_OP_shra);
    Some(())
}

fn operator(op: Op) -> Option<DwOp> {
    Some(match op {
        Op::Unary(UnaryOp::Neg) => gimli::DW_OP_neg,
        Op::Unary(UnaryOp::Not) => gimli::DW_OP_not,
        Op::Binary(BinaryOp::Add | BinaryOp::PtrAdd) => gimli::DW_OP_plus,
        Op::Binary(BinaryOp::Sub) => gimli::DW_OP_minus,
        Op::Binary(BinaryOp::Mul) => gimli::DW_OP_mul,
        Op::Binary(BinaryOp::And) => gimli::DW_OP_and,
        Op::Binary(BinaryOp::Or) => gimli::DW_OP_or,
        Op::Binary(BinaryOp::Xor) => gimli::DW_OP_xor,
        Op::Binary(BinaryOp::Shl) => gimli::DW_OP_shl,
        Op::Binary(BinaryOp::Shr) => gimli::DW_OP_shra,
        Op::Binary(BinaryOp::UShr) => gimli::DW_OP_shr,
        Op::Compare(Condition::Eq) => gimli::DW_OP_eq,
        Op::Compare(Condition::Ne) => gimli::DW_OP_ne,
        Op::Compare(Condition::Lt) => gimli::DW_OP_lt,
        Op::Compare(Condition::Le) => gimli::DW_OP_le,
        Op::Compare(Condition::Gt) => gimli::DW_OP_gt,
        Op::Compare(Condition::Ge) => gimli::DW_OP_ge,
        _ => return None,
    })
}

/// Fills the bits above a narrow value, by the given kind of shift to the right.
fn extend(expression: &mut Expression, ty: Type, shift: DwOp) {
    for code in [gimli::DW_OP_shl, shift].into_iter().filter(|_| ty.bits() < 64) {
        expression.op_constu((64 - ty.bits()).into());
        expression.op(code);
    }
}

fn register(number: u8) -> Register {
    let reg = Reg::from_u32(number.into());
    Register(reg.dwarf_number() + u16::from(reg.is_sse()))
}
