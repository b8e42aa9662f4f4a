//! Runs the final instructions and the notes on them forwards, until what is known at the start of
//! each block holds on every path. One more walk then writes down where the variables are.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::equalities::{Entry, Equalities, Item, WHOLE};
use super::formula::MAX_INPUTS;
use super::notes::{Note, Notes, Source};
use super::{Home, Location, Locations, Place, Point, Tracked};
use crate::abi::arguments::STACK_ALIGN;
use crate::ir::{Base, Block, Meaning, Slot, Variable};
use crate::x86::frame::Frame;
use crate::x86::function::{FrameSlot, MachineFunction, SlotKind};
use crate::x86::inst::{MachineInst, Opcode, Operand};
use crate::x86::registers::{CALLEE_SAVED, RSP, Reg, Size};
use crate::x86::select::register_of;

/// `first_lines` has the line of each block's first instruction.
pub fn track(
    machine: &MachineFunction,
    frame: &Frame,
    notes: Notes,
    first_lines: &SecondaryMap<Block, usize>,
    keeps_variables_in_slots: bool,
) -> Locations {
    let holds_values = |kind| matches!(kind, SlotKind::Spill | SlotKind::Incoming(_));
    let slots = machine.slots.iter().filter(|(_, slot)| holds_values(slot.kind));
    let value_slots = slots.filter_map(|(slot, _)| frame.offsets[slot]).collect();
    let mut flow = Flow { machine, frame, notes, value_slots, starts: SecondaryMap::new() };
    flow.solve();
    let mut ranges = flow.record(first_lines);
    let homes = flow.homes(keeps_variables_in_slots);
    let tracked = machine.ir.variables.iter().filter_map(|(variable, data)| {
        let (meaning, home, ranges) = match homes[variable] {
            Some((meaning, home)) if meaning != data.meaning => (meaning, Some(home), Vec::new()),
            home => (data.meaning, home.map(|(_, it)| it), std::mem::take(&mut ranges[variable])),
        };
        let is_known = meaning != Meaning::Nothing && (home.is_some() || !ranges.is_empty());
        is_known.then_some(Tracked { variable, meaning, inlined: data.inlined, home, ranges })
    });
    let mut variables: Vec<Tracked> = tracked.collect();
    variables.sort_by_cached_key(Tracked::owner);
    Locations { variables, formulas: flow.notes.formulas }
}

struct Flow<'a> {
    machine: &'a MachineFunction,
    frame: &'a Frame,
    notes: Notes,
    /// The slots that no pointer leads to, so that every write to them can be seen.
    value_slots: FxHashSet<i32>,
    starts: SecondaryMap<Block, Option<Equalities>>,
}

type Ranges = SecondaryMap<Variable, Vec<(Range<Point>, Location)>>;

impl Flow<'_> {
    fn solve(&mut self) {
        let entry = self.machine.layout[0];
        self.starts[entry] = Some(Equalities::default());
        let mut pending = BTreeSet::from([(0, entry)]);
        while let Some((_, block)) = pending.pop_first() {
            let mut known = self.run_block(block, &mut |_, _, _| {});
            known.prune();
            for &successor in &self.notes.successors[block] {
                let start = &mut self.starts[successor];
                if start.as_mut().is_none_or(|start| start.meet(&known)) {
                    start.get_or_insert_with(|| known.clone());
                    pending.insert((self.machine.blocks[successor].rank, successor));
                }
            }
        }
    }

    /// Shows `visit` each instruction's index with what holds before it, and for a call, during it.
    fn run_block(
        &self,
        block: Block,
        visit: &mut dyn FnMut(usize, bool, &Equalities),
    ) -> Equalities {
        let mut known = self.starts[block].clone().unwrap_or_default();
        let insts = &self.machine.blocks[block].insts;
        let mut notes = self.notes.blocks[block].iter().peekable();
        // What the allocator adds for an instruction belongs to it, so the notes on those before it
        // take effect as soon as the last one that is left has run.
        let mut catch_up = |known: &mut Equalities, last: Option<&MachineInst>, rest: &[_]| {
            let mut serials = rest.iter().map(|inst: &MachineInst| inst.serial);
            let next = serials.find(|&serial| serial > 0).unwrap_or(u32::MAX);
            while let Some((serial, note)) = notes.next_if(|&&(serial, _)| serial < next) {
                self.apply(known, note, last.filter(|inst| inst.serial == *serial));
            }
        };
        catch_up(&mut known, None, insts);
        for (index, inst) in insts.iter().enumerate() {
            visit(index, false, &known);
            self.execute(&mut known, inst);
            if inst.is_call() {
                visit(index, true, &known);
            }
            if inst.serial > 0 {
                catch_up(&mut known, Some(inst), &insts[index + 1..]);
            }
        }
        known
    }

    fn execute(&self, known: &mut Equalities, inst: &MachineInst) {
        let stores = inst.operands[0].is_memory() && inst.role(0).writes();
        if stores && self.item(inst.operands[0]).is_none()
            || matches!(inst.opcode, Opcode::Call { .. } | Opcode::RepMovs | Opcode::RepStos)
        {
            let reads = |formula: u32| self.notes.formulas[formula as usize].reads_memory();
            known.entries.retain(|it| !matches!(it.item, Item::Input(..)) || !reads(it.detail));
        }
        inst.implicit_registers().1.iter().for_each(|reg| known.forget(register(reg)));
        let Some(to) = self.item(inst.operands[0]).filter(|_| inst.role(0).writes()) else {
            return;
        };
        let (size, is_register) = (inst.sizes[0], inst.operands[0].reg().is_some());
        let constant = |bits| Item::Place(Place::Constant(bits));
        match (inst.opcode, inst.operands[1]) {
            (Opcode::Clear, _) => known.assign(to, constant(0), WHOLE),
            // A 32-bit move clears the upper half.
            (Opcode::Mov, Operand::Immediate(bits @ 0..)) if is_register && size == Size::Dword => {
                known.assign(to, constant(bits), WHOLE)
            }
            (Opcode::Mov, Operand::Immediate(bits)) => {
                known.assign(to, constant(bits), size.bytes())
            }
            (Opcode::Mov, from) if let Some(from) = self.item(from) => {
                known.assign(to, from, size.bytes())
            }
            _ => known.forget(to),
        }
    }

    fn item(&self, operand: Operand) -> Option<Item> {
        match operand {
            Operand::Reg(reg) => (reg != RSP).then(|| register(reg)),
            Operand::Memory(address) => {
                let offset = self.frame.offset_of(address, self.machine.has_frame_pointer)?;
                self.value_slots.contains(&offset).then_some(Item::Place(Place::Slot(offset)))
            }
            _ => None,
        }
    }

    /// `inst` is the instruction that the note is about, unless that is gone.
    fn apply(&self, known: &mut Equalities, note: &Note, inst: Option<&MachineInst>) {
        let mut set = |to, from: Option<Item>, detail| match from {
            Some(from) => known.assign(to, from, detail),
            None => known.forget(to),
        };
        match *note {
            Note::Defines(name) => {
                set(Item::Name(name), inst.and_then(|inst| self.item(inst.operands[0])), 0)
            }
            Note::Copies(name, from) => set(Item::Name(name), self.source(from), 0),
            Note::Binds(variable, formula, ref sources) => {
                for index in 0..MAX_INPUTS {
                    let from = sources.get(index).and_then(|&from| self.source(from));
                    set(Item::Input(variable, index as u8), from, formula);
                }
                if let Meaning::Outdated { .. } = self.machine.ir.variables[variable].meaning {
                    let is_nowhere = |&from| match from {
                        Source::Address(..) => self.source(from).is_none(),
                        _ => from == Source::Constant(0),
                    };
                    known.set_outdated(variable, !sources.iter().any(is_nowhere));
                }
            }
        }
    }

    fn source(&self, source: Source) -> Option<Item> {
        Some(Item::Place(match source {
            Source::Register(reg) if reg.is_virtual() => return Some(Item::Name(reg)),
            Source::Register(reg) => return self.item(reg.into()),
            Source::Slot(slot) => Place::Slot(self.frame.offsets[slot]?),
            Source::Constant(bits) => Place::Constant(bits),
            Source::Address(Base::Symbol(symbol), offset) => Place::SymbolAddress(symbol, offset),
            Source::Address(Base::Slot(slot), offset) => {
                let home = self.object_home(slot).filter(|home| home.align.is_none())?;
                Place::FrameAddress(home.offset + offset)
            }
        }))
    }

    fn object_home(&self, slot: Slot) -> Option<Home> {
        let data = &self.machine.ir.slots[slot];
        let offset = self.frame.offsets[FrameSlot::new(slot.index())]?;
        let spare = data.align.saturating_sub(STACK_ALIGN);
        let align = (spare > 0).then_some(data.align);
        Some(Home { offset: offset + spare as i32, size: data.size, align })
    }

    /// A struct that is passed in memory is known by its address, but lies in a fixed place too.
    fn homes(&self, includes_scalars: bool) -> SecondaryMap<Variable, Option<(Meaning, Home)>> {
        let (machine, function) = (self.machine, &self.machine.ir);
        let mut homes = SecondaryMap::new();
        let meaning = |variable| function.variables[variable].meaning;
        let home = |slot| {
            Some(Home {
                offset: self.frame.offsets[slot]?,
                size: machine.slots[slot].size,
                align: None,
            })
        };
        for (slot, data) in &function.slots {
            homes[data.variable] = self.object_home(slot).map(|it| (meaning(data.variable), it));
        }
        for value in function.values.keys().filter(|_| includes_scalars) {
            if let Some(variable) = function.variable_of(value)
                && let Some(slot) = machine.registers[register_of(value)].home.expand()
            {
                homes[variable] = home(slot).map(|home| (meaning(variable), home));
            }
        }
        for (slot, data) in &machine.slots {
            if let (SlotKind::Incoming(_), Some(variable)) = (data.kind, data.variable.expand())
                && let Meaning::AddressOf(whole) = meaning(variable)
            {
                homes[variable] = home(slot).map(|home| (Meaning::whole(whole), home));
            }
        }
        homes
    }

    fn record(&self, first_lines: &SecondaryMap<Block, usize>) -> Ranges {
        let mut ranges = Ranges::new();
        // Padding goes with the instruction after it.
        let mut start = Point::at(0);
        for &block in &self.machine.layout {
            let insts = &self.machine.blocks[block].insts;
            self.run_block(block, &mut |index, has_begun, known| {
                let (inst, line) = (&insts[index], first_lines[block] + index);
                if matches!(inst.opcode, Opcode::Cfi(_)) {
                    return;
                }
                let is_half = inst.is_call() && !has_begun;
                let end = if is_half { Point::during(line) } else { Point::at(line + 1) };
                let at_return = self.at_shared_return(block, inst);
                self.extend(&mut ranges, at_return.as_ref().unwrap_or(known), start..end);
                start = end;
            });
        }
        ranges
    }

    /// A return that stands in for a jump to one has skipped the bindings on the way there.
    fn at_shared_return(&self, block: Block, inst: &MachineInst) -> Option<Equalities> {
        let successors = &self.machine.blocks[block].successors;
        if !inst.is_exit() || successors.is_empty() {
            return None;
        }
        let is_bare =
            |&&it: &&Block| matches!(self.machine.blocks[it].insts[..], [only] if only.is_exit());
        let targets = successors.iter().filter(is_bare);
        let ends = targets.map(|&target| self.run_block(target, &mut |_, _, _| {}));
        let met = ends.reduce(|mut one, other| {
            one.meet(&other);
            one
        });
        Some(met.unwrap_or_default())
    }

    fn extend(&self, ranges: &mut Ranges, known: &Equalities, points: Range<Point>) {
        let (places, others) = known.entries.split_at(known.place_count());
        let mut places = places.to_vec();
        places.sort_by_key(|entry| (entry.class, preference(entry.item)));
        let mut add = |variable, location: Location| match ranges[variable].last_mut() {
            Some((range, _)) if range.end == points.end => {}
            Some((range, last)) if range.end == points.start && *last == location => {
                range.end = points.end
            }
            _ => ranges[variable].push((points.clone(), location)),
        };
        for entry in others {
            if let Item::Input(variable, 0) = entry.item
                && let Some(location) = self.locate(known, &places, variable, entry.detail)
                && (known.outdated.binary_search(&variable).is_ok()
                    || !matches!(
                        self.machine.ir.variables[variable].meaning,
                        Meaning::Outdated { .. }
                    ))
            {
                add(variable, location);
            }
        }
        for &marker in &known.outdated {
            add(marker, Location { formula: 0, places: SmallVec::new() });
        }
    }

    /// `by_class` has the places, sorted by class.
    fn locate(
        &self,
        known: &Equalities,
        by_class: &[Entry],
        variable: Variable,
        number: u32,
    ) -> Option<Location> {
        let formula = &self.notes.formulas[number as usize];
        let mut places = SmallVec::new();
        for (ty, index) in formula.input_types().zip(0..) {
            let class = known.find(Item::Input(variable, index))?.class;
            let members = by_class[by_class.partition_point(|it| it.class < class)..].iter();
            let members = members.take_while(|it| it.class == class);
            let mut holders = members.filter_map(|entry| match entry.item {
                Item::Place(place) if entry.detail >= ty.bytes() => Some(place),
                _ => None,
            });
            let best = holders.next()?;
            places.push(best);
            // A register that happens to hold the same constant is not the variable's.
            if formula.is_plain() && !matches!(best, Place::Constant(_)) {
                places.extend(holders);
            }
        }
        Some(Location { formula: number, places })
    }
}

fn register(reg: Reg) -> Item {
    Item::Place(Place::Register(reg.as_u32() as u8))
}

/// Lower is better: what is likely to last longest.
fn preference(item: Item) -> u8 {
    match item {
        Item::Place(Place::Register(it)) if CALLEE_SAVED.contains(Reg::from_u32(it.into())) => 1,
        Item::Place(Place::Slot(_)) => 2,
        Item::Place(Place::Register(_)) => 3,
        _ => 0,
    }
}
