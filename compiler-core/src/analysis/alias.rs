//! Alias analysis: whether two accesses can touch the same bytes.
//!
//! They cannot if they lie at different offsets from one address, if they point into different
//! objects, if one object's address was never let out, or if C's types forbid it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Summaries;
use crate::ir::{Base, BinaryOp, Effect, Function, Inst, Op, Type, Value, ValueKind};

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub anchor: Anchor,
    pub offset: i64,
    pub size: u64,
    pub source: Source,
    /// The type that it is accessed as, if strict aliasing applies.
    pub strict_type: Option<Type>,
}

/// What an address is a constant distance from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    Object(Base),
    Pointer(Value),
}

/// What an address was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Object(Base),
    /// A block that this call of `malloc` gave.
    Allocation(Inst),
    Parameter,
    /// Read from memory or returned by a call, so it is to something whose address is known outside.
    Outside,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    Possible,
    /// The very same bytes.
    Exact,
}

pub struct Aliases<'a> {
    summaries: &'a Summaries,
    escaped: FxHashSet<Base>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, summaries: &'a Summaries) -> Self {
        let escaped = if function.slots.is_empty() {
            FxHashSet::default()
        } else {
            escaping_objects(function)
        };
        Aliases { summaries, escaped }
    }

    /// Whether code that does not name the object can reach it.
    pub fn is_exposed(&self, object: Base) -> bool {
        match object {
            Base::Slot(_) => self.escaped.contains(&object),
            Base::Symbol(symbol) => self.summaries.of(symbol).is_exposed,
        }
    }

    /// What a load or a copy reads.
    pub fn read_by(&self, function: &Function, inst: Inst) -> Option<Location> {
        match function[inst].op {
            Op::Load => Some(self.scalar(function, inst, function.result(inst))),
            Op::CopyMemory => Some(self.range(function, inst, 1)),
            _ => None,
        }
    }

    /// What a store, a copy or a clearing writes.
    pub fn written_by(&self, function: &Function, inst: Inst) -> Option<Location> {
        match function[inst].op {
            Op::Store => Some(self.scalar(function, inst, function.operand(inst, 1))),
            Op::CopyMemory | Op::ZeroMemory => Some(self.range(function, inst, 0)),
            _ => None,
        }
    }

    fn scalar(&self, function: &Function, inst: Inst, value: Value) -> Location {
        let ty = function.ty(value);
        let strict_type = function[inst].flags.typed.then_some(ty);
        Location {
            strict_type,
            ..self.locate(function, function.operand(inst, 0), ty.bytes().into())
        }
    }

    fn range(&self, function: &Function, inst: Inst, operand: usize) -> Location {
        let size = function.operands(inst).next_back().and_then(|size| function.as_constant(size));
        self.locate(
            function,
            function.operand(inst, operand),
            size.expect("the size is a constant") as u64,
        )
    }

    fn locate(&self, function: &Function, address: Value, size: u64) -> Location {
        let (pointer, bytes) = function.match_offset(address).unwrap_or((address, 0));
        let (anchor, offset) = match function.kind(pointer) {
            ValueKind::Address { base, offset } => {
                (Anchor::Object(base), bytes.wrapping_add(offset.into()))
            }
            _ => (Anchor::Pointer(pointer), bytes),
        };
        Location {
            anchor,
            offset,
            size,
            source: source_of(function, self.summaries, pointer),
            strict_type: None,
        }
    }

    pub fn overlap(&self, one: &Location, other: &Location) -> Overlap {
        if one.anchor == other.anchor {
            let distance = one.offset.abs_diff(other.offset);
            let first = if one.offset < other.offset { one } else { other };
            return match distance {
                0 if one.size == other.size => Overlap::Exact,
                _ if distance >= first.size => Overlap::None,
                _ => Overlap::Possible,
            };
        }
        if self.may_share_object(one, other) { Overlap::Possible } else { Overlap::None }
    }

    /// Whether the two could overlap at any offsets.
    pub fn may_share_object(&self, one: &Location, other: &Location) -> bool {
        one.anchor == other.anchor
            || !(self.are_apart(one.source, other.source)
                || self.are_apart(other.source, one.source)
                || one.differs_in_type(other))
    }

    /// Whether C's rule on types is all that keeps an access away from a location.
    pub fn only_type_separates(
        &self,
        function: &Function,
        inst: Inst,
        location: &Location,
    ) -> bool {
        let accessed = self.written_by(function, inst).or_else(|| self.read_by(function, inst));
        accessed.is_some_and(|accessed| self.are_apart_by_type_alone(&accessed, location))
    }

    pub fn are_apart_by_type_alone(&self, accessed: &Location, location: &Location) -> bool {
        accessed.differs_in_type(location)
            && !self.is_constant(location)
            && !self.may_share_object(accessed, location)
            && self.may_share_object(&Location { strict_type: None, ..*accessed }, location)
    }

    fn are_apart(&self, one: Source, other: Source) -> bool {
        match (one, other) {
            (
                Source::Object(_) | Source::Allocation(_),
                Source::Object(_) | Source::Allocation(_),
            ) => one != other,
            // These did not exist yet when the parameter was passed.
            (Source::Object(Base::Slot(_)) | Source::Allocation(_), Source::Parameter) => true,
            (Source::Object(object), Source::Parameter | Source::Outside) => {
                !self.is_exposed(object)
            }
            _ => false,
        }
    }

    pub fn may_write(&self, function: &Function, inst: Inst, location: &Location) -> bool {
        match self.written_by(function, inst) {
            _ if self.is_constant(location) => false,
            Some(written) => self.overlap(&written, location) != Overlap::None,
            None => {
                self.summaries.behaviour(function, inst).writes
                    && self.is_reachable(function, inst, location)
            }
        }
    }

    pub fn may_read(&self, function: &Function, inst: Inst, location: &Location) -> bool {
        match self.read_by(function, inst) {
            Some(read) => self.overlap(&read, location) != Overlap::None,
            None => {
                self.summaries.behaviour(function, inst).reads
                    && self.is_reachable(function, inst, location)
            }
        }
    }

    pub fn is_constant(&self, location: &Location) -> bool {
        matches!(location.source, Source::Object(Base::Symbol(symbol)) if self.summaries.of(symbol).is_read_only)
    }

    /// After `longjmp`, a call has done all that the function itself did since `setjmp`.
    fn is_reachable(&self, function: &Function, inst: Inst, location: &Location) -> bool {
        let is_private = matches!(location.source, Source::Object(slot @ Base::Slot(_)) if !self.is_exposed(slot));
        (!is_private || function.attributes.calls_setjmp) && function.effect(inst) != Effect::None
    }
}

impl Location {
    /// Within one known object C's rule is often broken on purpose, so it is not used there.
    fn differs_in_type(&self, other: &Location) -> bool {
        let is_one_object = self.source == other.source && matches!(self.source, Source::Object(_));
        !is_one_object
            && self.strict_type.zip(other.strict_type).is_some_and(|(one, other)| one != other)
    }

    /// For changing the order of writes. A store gives allocated memory a new type, so there the
    /// rule on types only says what a load can see.
    pub fn across_stores(self) -> Location {
        let is_declared = matches!(self.source, Source::Object(_));
        Location { strict_type: self.strict_type.filter(|_| is_declared), ..self }
    }

    pub fn contains(&self, other: &Location) -> bool {
        self.anchor == other.anchor
            && self.offset <= other.offset
            && self.offset.abs_diff(other.offset).saturating_add(other.size) <= self.size
    }
}

/// Follows a pointer back through arithmetic and phis, as long as all ways agree.
pub fn source_of(function: &Function, summaries: &Summaries, pointer: Value) -> Source {
    const MAX_STEPS: usize = 16;
    let mut seen: SmallVec<[Value; MAX_STEPS]> = smallvec![pointer];
    let mut found = None;
    for index in 0..MAX_STEPS {
        let Some(&value) = seen.get(index) else { return found.unwrap_or(Source::Unknown) };
        let source = match (function.kind(value), function.defined_by(value)) {
            (ValueKind::Address { base, .. }, _) => Source::Object(base),
            // While a pass is at work, a variable may be out of SSA form, and so hold anything.
            _ if function.is_assignable(value) => return Source::Unknown,
            (
                _,
                Some((op @ (Op::Binary(BinaryOp::PtrAdd) | Op::Copy | Op::Phi | Op::Select), inst)),
            ) => {
                let pointers = function.operands(inst).skip(usize::from(op == Op::Select));
                for earlier in pointers.filter(|&it| function.ty(it) == Type::Ptr) {
                    if seen.len() == MAX_STEPS {
                        return Source::Unknown;
                    } else if !seen.contains(&earlier) {
                        seen.push(earlier);
                    }
                }
                continue;
            }
            (_, Some((Op::Call(_), call))) if summaries.allocates(function, call) => {
                Source::Allocation(call)
            }
            (_, Some((Op::Call(_) | Op::Load, _))) | (ValueKind::Constant(_), _) => Source::Outside,
            (_, None) if function.in_ssa && !function.is_literal(value) => Source::Parameter,
            _ => return Source::Unknown,
        };
        let is_foreign = |source| !matches!(source, Source::Object(_));
        found = match found {
            Some(earlier) if earlier != source && is_foreign(earlier) && is_foreign(source) => {
                Some(Source::Outside)
            }
            Some(earlier) if earlier != source => return Source::Unknown,
            _ => Some(source),
        };
    }
    Source::Unknown
}

/// The objects whose addresses the function does more with than access them, compare them and
/// add to them.
pub fn escaping_objects(function: &Function) -> FxHashSet<Base> {
    let mut escaped = FxHashSet::default();
    let mut derived_from = SecondaryMap::new();
    for block in function.reverse_postorder() {
        for inst in function.code(block) {
            for (index, operand) in function.operands(inst).enumerate() {
                let object = match function.kind(operand) {
                    ValueKind::Address { base, .. } => base,
                    _ if let Some(object) = derived_from[operand] => object,
                    _ => continue,
                };
                match (function[inst].op, index) {
                    (Op::Load | Op::CopyMemory | Op::ZeroMemory | Op::Compare(_), _) => {}
                    (Op::Store | Op::Call(_), 0) => {}
                    (Op::Binary(BinaryOp::PtrAdd), _)
                        if !function.is_assignable(function.result(inst)) =>
                    {
                        derived_from[function.result(inst)] = Some(object);
                    }
                    _ => _ = escaped.insert(object),
                }
            }
        }
    }
    // The operand of a phi may be defined after it.
    for phi in function.layout.iter().flat_map(|&block| function.phis(block)) {
        escaped.extend(function.operands(phi).filter_map(|operand| derived_from[operand]));
    }
    escaped
}
