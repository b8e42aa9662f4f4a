//! Initializers (C17 6.7.9), flattened into a list of "this value at that offset".
//!
//! The parser reports braces, designators and values as it meets them. A stack of frames tracks
//! the "current object": one frame for each aggregate that is being filled, whether the program
//! wrote its braces or left them out. The cost follows the text, never the size of the object.

use rustc_hash::FxHashMap;

use super::Checker;
use super::conversion::Purpose;
use super::declaration::Declared;
use super::derive::too_large;
use crate::c::constant::Constant;
use crate::c::limits::{MAX_OBJECT_BYTES, MAX_RANGE_ELEMENTS};
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{
    Definition, Element, Expression, ExpressionKind as Kind, Initializer, Linkage,
};
use crate::c::types::{Length, Record, Type, TypeKind, Types};

pub struct Walk {
    /// The first holds just the whole object.
    frames: Vec<Frame>,
    elements: Vec<Element>,
    is_static: bool,
    was_static: bool,
    /// No element reaches beyond this offset.
    end: u64,
    /// The length that the outermost array has reached.
    length: u64,
    /// The member that each union holds, by its offset, where that is not its first.
    union_members: FxHashMap<(u64, Record), u64>,
}

#[derive(Clone, Copy)]
struct Frame {
    object: Element,
    /// Which element or member comes next.
    next: u64,
    has_braces: bool,
    /// It holds the object itself, and not its parts.
    is_whole: bool,
}

/// `[low ... high]`: what the value puts into the first element is repeated for the others.
pub struct Range {
    frame: usize,
    first_element: usize,
    repeats: u64,
    stride: u64,
    extent: Extent,
}

impl Frame {
    /// The part that comes next, if there is one.
    fn next_part(&self, types: &Types) -> Option<Element> {
        let part = |ty, offset, bits| Element {
            offset: self.object.offset + offset,
            ty,
            bits,
            value: None,
        };
        match types.kind(self.object.ty) {
            TypeKind::Invalid => Some(self.object),
            _ if self.is_whole => (self.next == 0).then_some(self.object),
            TypeKind::Array(_, Length::Fixed(length)) if self.next >= length => None,
            TypeKind::Array(element, _) => {
                Some(part(element, self.next * types.size(element).unwrap_or(0), None))
            }
            TypeKind::Record(record) => {
                let member = types.members[types.records[record].member(self.next)?];
                Some(part(member.ty, member.offset, member.bits))
            }
            _ => None,
        }
    }

    fn advance(&mut self, types: &Types) {
        self.next = if types.is_union(self.object.ty) { u32::MAX.into() } else { self.next + 1 };
    }
}

impl Walk {
    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the first frame stays")
    }

    /// The next part to fill, after leaving the aggregates that are full and have no braces.
    fn next_part(&mut self, types: &Types) -> Option<Element> {
        loop {
            let part = self.top().next_part(types);
            if part.is_some() || self.top().has_braces {
                self.length =
                    self.length.max(self.frames.get(1).map_or(0, |outermost| outermost.next + 1));
                return part;
            }
            self.frames.pop();
            self.top().advance(types);
        }
    }

    fn enter(&mut self, object: Element, has_braces: bool, types: &Types) {
        let is_whole = !types.is_array(object.ty) && !types.is_record(object.ty);
        self.frames.push(Frame { object, next: 0, has_braces, is_whole });
    }

    fn leave_unbraced(&mut self) {
        while self.frames.pop_if(|frame| !frame.has_braces).is_some() {}
    }

    fn add(&mut self, element: Element, types: &Types) {
        self.end = self.end.max(element.offset + element.size(types));
        self.elements.push(element);
    }

    /// Makes an aggregate zero again, if an earlier element may lie in it.
    fn clear(&mut self, object: Element) {
        if object.offset < self.end && object.bits.is_none() {
            self.elements.push(Element { value: None, ..object });
        }
    }
}

impl Checker<'_> {
    pub fn start_initializer(&mut self, declared: Declared, extent: Extent) -> Walk {
        let (name, mut ty) = match declared {
            Declared::Local(local) => (self.program[local].name, self.program[local].ty),
            Declared::Static(global) => (self.program[global].name, self.program[global].ty),
            Declared::Other => (Name::NONE, Type::INVALID),
        };
        let sized = match self.types().kind(ty) {
            TypeKind::Array(element, Length::Unknown) => element,
            _ => ty,
        };
        if self.types().is_variable_array(sized) || !self.require_complete(name, sized, extent) {
            ty = Type::INVALID;
        }
        let is_static = matches!(declared, Declared::Static(_));
        let object = Element { offset: 0, ty, bits: None, value: None };
        Walk {
            frames: vec![Frame { object, next: 0, has_braces: true, is_whole: true }],
            elements: Vec::new(),
            is_static,
            was_static: std::mem::replace(&mut self.in_static_initializer, is_static),
            end: 0,
            length: 0,
            union_members: FxHashMap::default(),
        }
    }

    /// Gives the object its initializer, and an array with no length the length that it reached.
    pub fn finish_initializer(
        &mut self,
        declared: Declared,
        walk: Walk,
        extent: Extent,
    ) -> Initializer {
        self.in_static_initializer = walk.was_static;
        let mut ty = walk.frames[0].object.ty;
        if let TypeKind::Array(element, Length::Unknown) = self.types().kind(ty) {
            ty = self.program.types.array_of(element, Length::Fixed(walk.length));
            self.require_complete(Name::NONE, ty, extent);
        } else if walk.end > MAX_OBJECT_BYTES {
            self.error(extent, too_large());
        } else if !walk.is_static
            && !ty.is_invalid()
            && self.types().size(ty).is_some_and(|size| walk.end > size)
        {
            self.error(extent, "only a static object can initialize a member that has no length");
        }
        let initializer = self.program.initializers.push(walk.elements);
        match declared {
            Declared::Local(local) => self.program.locals[local].ty = ty,
            Declared::Static(global) => {
                let data = &mut self.program.globals[global];
                (data.ty, data.definition) = (ty, Definition::Object(initializer));
            }
            Declared::Other => {}
        }
        initializer
    }

    pub fn open_brace(&mut self, walk: &mut Walk, extent: Extent) {
        let object = self.next_or_excess(walk, extent);
        walk.clear(object);
        walk.enter(object, true, self.types());
    }

    pub fn close_brace(&mut self, walk: &mut Walk) {
        walk.leave_unbraced();
        walk.frames.pop();
        walk.top().advance(self.types());
    }

    /// What there is no room for goes into an object of the invalid type, and so nowhere.
    fn next_or_excess(&mut self, walk: &mut Walk, extent: Extent) -> Element {
        walk.next_part(self.types()).unwrap_or_else(|| {
            let ty = std::mem::replace(&mut walk.top().object.ty, Type::INVALID);
            self.warn(extent, format!("there are more values than {} has room for", self.show(ty)));
            walk.top().object
        })
    }

    /// The next value between braces, or the only one if there are none.
    pub fn initialize(&mut self, walk: &mut Walk, value: Expression) {
        let extent = self.extent(value);
        // `char s[] = {"text"}`
        let top = *walk.top();
        if top.next == 0
            && top.has_braces
            && !top.is_whole
            && self.is_string_for(top.object.ty, value)
        {
            let length = self.add_string(walk, top.object, value);
            walk.top().next = length;
            return;
        }
        loop {
            let part = self.next_or_excess(walk, extent);
            let is_aggregate = self.types().is_array(part.ty) || self.types().is_record(part.ty);
            let may_enter = is_aggregate && walk.frames.len() > 1 && !self.is_invalid(value);
            if self.is_string_for(part.ty, value) {
                self.add_string(walk, part, value);
            } else if let TypeKind::Array(element, _) = self.types().kind(part.ty)
                && self.types().is_integer(element)
                && self.program.string_bytes(value).is_some()
            {
                self.error(extent, format!("this string cannot initialize {}", self.show(part.ty)));
            } else if may_enter
                && (self.types().is_array(part.ty)
                    || self.ty(value).unqualified() != part.ty.unqualified())
            {
                walk.enter(part, false, self.types());
                // An empty aggregate must use up the value, or an array of them would never end.
                let is_empty = walk.top().next_part(self.types()).is_none();
                if !is_empty {
                    continue;
                }
                self.warn(extent, format!("{} has no room for this value", self.show(part.ty)));
            } else if !self.types().is_array(part.ty) {
                self.add_value(walk, part, value);
            } else if !self.is_invalid(value) {
                self.error(
                    extent,
                    format!("{} takes a list of values in braces", self.show(part.ty)),
                );
            }
            return walk.top().advance(self.types());
        }
    }

    fn is_string_for(&self, array: Type, value: Expression) -> bool {
        let types = self.types();
        let TypeKind::Array(element, _) = types.kind(array) else { return false };
        self.program.string_bytes(value).is_some()
            && self.are_alike(element, types.innermost_element(self.ty(value)))
    }

    /// Gives the length of the array.
    fn add_string(&mut self, walk: &mut Walk, array: Element, string: Expression) -> u64 {
        let length = |ty| {
            if let TypeKind::Array(_, Length::Fixed(length)) = self.types().kind(ty) {
                Some(length)
            } else {
                None
            }
        };
        let needed = length(self.ty(string)).unwrap_or(1);
        let room = length(array.ty);
        if room.is_some_and(|room| room < needed - 1) {
            self.warn(
                self.extent(string),
                format!("this string is too long for {}", self.show(array.ty)),
            );
        }
        if array.ty == walk.frames[0].object.ty {
            walk.length = needed;
        }
        walk.clear(array);
        let ty = if room.is_some() { array.ty } else { self.ty(string) };
        walk.add(Element { ty, value: Some(string), ..array }, self.types());
        room.unwrap_or(needed)
    }

    fn add_value(&mut self, walk: &mut Walk, part: Element, value: Expression) {
        let converted = self.convert_for(Purpose::Initialization, value, part.ty);
        if self.is_invalid(converted) {
            return;
        }
        // Lowering says why a `long double` will not do.
        let is_constant = match self.constant(converted) {
            Some(Constant::Address(..)) => part.bits.is_none(),
            constant => constant.is_some() || part.ty.unqualified() == Type::LONG_DOUBLE,
        };
        if !walk.is_static || is_constant {
            walk.add(Element { value: Some(converted), ..part }, self.types());
        } else if let Kind::Global(global) = self.program[value].kind
            && let Definition::Object(source) = self.program[global].definition
            && (self.program[global].name == Name::NONE || self.ty(value).is_const())
            && self.ty(value).unqualified() == part.ty.unqualified()
            && part.bits.is_none()
        {
            // Like gcc, takes the contents of a compound literal or of a `const` struct.
            walk.clear(part);
            if self.may_repeat(self.program[source].len() as u64, self.extent(value)) {
                for &element in &self.program[source] {
                    walk.add(
                        Element { offset: part.offset + element.offset, ..element },
                        self.types(),
                    );
                }
            }
        } else {
            self.error(
                self.extent(value),
                "a global or `static` variable must be initialized with a constant",
            );
        }
    }

    /// Moves to the object that the next designator looks into.
    pub fn start_designator(&mut self, walk: &mut Walk, is_first: bool) {
        if is_first {
            walk.leave_unbraced();
        } else if let Some(part) = walk.next_part(self.types()) {
            walk.enter(part, false, self.types());
        }
    }

    /// `.name`, where the name is the token at `at`.
    pub fn designate_member(&mut self, walk: &mut Walk, at: u32) {
        loop {
            let object = walk.top().object;
            let Some(record) = self.types().record(object.ty) else {
                return self.reject_designator(
                    walk,
                    Extent::at(at),
                    "a struct or union, so it has no members",
                );
            };
            let Some(member) = self.find_member(object.ty, at) else {
                return self.skip_designated(walk);
            };
            let data = &self.types().records[record];
            let index = data.position(member);
            if data.is_union
                && walk.union_members.insert((object.offset, record), index).unwrap_or(0) != index
            {
                walk.clear(object);
            }
            walk.top().next = index;
            if self.types().members[member].name != Name::NONE {
                return;
            }
            self.start_designator(walk, false);
        }
    }

    /// `[low]` or `[low ... high]`
    pub fn designate_index(
        &mut self,
        walk: &mut Walk,
        low: Expression,
        high: Option<Expression>,
        extent: Extent,
    ) -> Option<Range> {
        let array = walk.top().object.ty;
        let TypeKind::Array(element, length) = self.types().kind(array) else {
            self.reject_designator(walk, extent, "an array, so it has no elements");
            return None;
        };
        let low = self.integer_constant(low, "an index in an initializer");
        let high =
            high.map_or(low, |high| self.integer_constant(high, "an index in an initializer"));
        let limit =
            if let Length::Fixed(length) = length { length } else { MAX_OBJECT_BYTES } as i64;
        match low.zip(high) {
            Some((low, high)) if 0 <= low && low <= high && high < limit => {
                walk.top().next = low as u64;
                let (frame, first_element) = (walk.frames.len() - 1, walk.elements.len());
                let stride = self.types().size(element).unwrap_or(0);
                return (low < high).then_some(Range {
                    frame,
                    first_element,
                    repeats: (high - low) as u64,
                    stride,
                    extent,
                });
            }
            Some((_, high)) if length == Length::Unknown && high >= limit => {
                self.error(extent, too_large())
            }
            Some(_) => self.error(extent, format!("this is not an index of {}", self.show(array))),
            None => {}
        }
        self.skip_designated(walk);
        None
    }

    fn reject_designator(&mut self, walk: &mut Walk, extent: Extent, what: &str) {
        let ty = walk.top().object.ty;
        if !ty.is_invalid() {
            self.error(extent, format!("{} is not {what}", self.show(ty)));
        }
        self.skip_designated(walk);
    }

    fn skip_designated(&self, walk: &mut Walk) {
        let object = Element { ty: Type::INVALID, ..walk.top().object };
        walk.enter(object, false, self.types());
    }

    /// After the value of a range, copies it to the rest of the range, and moves on to its end.
    pub fn repeat(&mut self, walk: &mut Walk, range: Range) {
        let (end, count) =
            (walk.elements.len(), (walk.elements.len() - range.first_element) as u64);
        if count > 0 && self.may_repeat(count * range.repeats, range.extent) {
            for step in 1..=range.repeats {
                for index in range.first_element..end {
                    let element = walk.elements[index];
                    walk.add(
                        Element { offset: element.offset + step * range.stride, ..element },
                        self.types(),
                    );
                }
            }
        }
        if range.frame == 1 {
            let has_advanced = walk.frames.len() == 2;
            walk.length =
                walk.length.max(walk.frames[1].next + range.repeats + u64::from(!has_advanced));
        }
        if let Some((array, inner)) =
            walk.frames.get_mut(range.frame..).and_then(<[_]>::split_first_mut)
        {
            array.next += range.repeats;
            inner.iter_mut().for_each(|frame| frame.object.offset += range.repeats * range.stride);
        }
    }

    fn may_repeat(&mut self, elements: u64, extent: Extent) -> bool {
        self.range_elements = self.range_elements.saturating_add(elements);
        if self.range_elements > MAX_RANGE_ELEMENTS {
            self.error(
                extent,
                format!("initializers repeat more than the limit of {MAX_RANGE_ELEMENTS} values"),
            );
        }
        self.range_elements <= MAX_RANGE_ELEMENTS
    }

    /// The nameless object of `(type){...}`.
    pub fn declare_compound_literal(&mut self, ty: Type, extent: Extent) -> Declared {
        if self.types().is_variable_array(ty) {
            self.error(extent, "the length of a compound literal must be a constant");
        }
        if self.function.is_none() || self.in_static_initializer {
            Declared::Static(self.new_global(Name::NONE, ty, Linkage::None, extent))
        } else {
            Declared::Local(self.hidden_local(ty, extent))
        }
    }

    pub fn compound_literal(
        &mut self,
        declared: Declared,
        initializer: Initializer,
        extent: Extent,
    ) -> Expression {
        match declared {
            Declared::Local(local) => self.lvalue(
                Kind::CompoundLiteral(local, initializer),
                self.program[local].ty,
                extent,
                None,
            ),
            Declared::Static(global) => self.global_reference(global, extent),
            Declared::Other => self.invalid(extent),
        }
    }
}
