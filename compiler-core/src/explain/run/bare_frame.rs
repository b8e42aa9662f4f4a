//! The frame of a function that comes with no records, as far as its machine code tells.
//!
//! A walk from the entry follows `rsp` and `rbp` along every path. The pushes on the way to an
//! instruction name their slots, and every operand that is based on one of the two names another.

use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register,
};
use rustc_hash::FxHashSet;

use super::stack::{Extent, Role, WORD};
use crate::abi::RED_ZONE_BYTES;
use crate::emulator::{Machine, RBP, REGISTER_NAMES};

/// Distances are in bytes below the canonical frame address.
#[derive(Clone, Default)]
struct State {
    rsp: Option<i64>,
    rbp: Option<i64>,
    pushes: Vec<Item>,
    /// A bit for each general register that no longer has its caller's value.
    written: u16,
    /// The register that the canary has been loaded into.
    canary: Option<Register>,
}

#[derive(Clone)]
struct Item {
    distance: i64,
    /// None if only its address is taken.
    size: Option<u64>,
    name: String,
    role: Role,
    /// If it is used while it lies below `rsp`: where `rsp` then is.
    red_zone_of: Option<i64>,
}

const LONGEST_WALK: usize = 20_000;
const CALLEE_SAVED: [usize; 6] = [3, RBP, 12, 13, 14, 15];

/// What is known of a frame that ends at `top`, when its function is at the instruction around
/// `address` with its `rsp` at `bottom`. None if the walk from `entry` does not explain that.
pub(super) fn extents(
    machine: &Machine,
    entry: u64,
    address: u64,
    (bottom, top): (u64, u64),
) -> Option<Vec<Extent>> {
    let (state, mut operands) = walk(machine, entry, address)?;
    let depth = (top - bottom) as i64;
    if state.rsp.map_or(state.rbp.is_none(), |rsp| rsp != depth) {
        return None;
    }
    operands.retain(|it| it.distance <= depth || it.red_zone_of == Some(depth));
    operands.sort_by_key(|it| (it.distance, it.role != Role::Canary, it.size.is_none()));
    operands.dedup_by_key(|it| it.distance);
    let mut items = state.pushes;
    let is_clear = |it: &Item| {
        items
            .iter()
            .all(|push| !(push.distance - WORD as i64 + 1..=push.distance).contains(&it.distance))
    };
    operands.retain(is_clear);
    items.extend(operands);
    items.sort_by_key(|it| it.distance);
    let mut above = top - WORD;
    let extents = items.into_iter().map(|item| {
        let start = top - item.distance as u64;
        let end = item.size.map_or(above, |size| above.min(start + size));
        above = start;
        Extent::new(start..end, &item.name, item.role)
    });
    Some(extents.collect())
}

/// The state before the instruction around `goal`, and all the slots that operands name.
fn walk(machine: &Machine, entry: u64, goal: u64) -> Option<(State, Vec<Item>)> {
    let image = machine.image();
    let is_elsewhere = |address: u64| {
        let starts_function = image.symbol_at(address).is_some_and(|it| it.address == address);
        !image.code().contains(&address)
            || starts_function
                && address != entry
                && image.symbol_at(address) != image.symbol_at(goal)
    };
    let (mut seen, mut operands) = (FxHashSet::default(), Vec::new());
    let (mut found, mut at_table_jump) = (None, None);
    let mut factory = InstructionInfoFactory::new();
    let mut pending = vec![(entry, State { rsp: Some(WORD as i64), ..State::default() })];
    while let Some((address, mut state)) = pending.pop() {
        if seen.len() == LONGEST_WALK || is_elsewhere(address) || !seen.insert(address) {
            continue;
        }
        let instruction = machine.instruction_at(address);
        if (address..instruction.next_ip()).contains(&goal) {
            found.get_or_insert_with(|| state.clone());
        }
        operands.extend(state.slot_named_by(&instruction));
        state.execute(&instruction, &mut factory);
        let (next, target) = (instruction.next_ip(), instruction.near_branch_target());
        match instruction.flow_control() {
            FlowControl::UnconditionalBranch => pending.push((target, state)),
            FlowControl::ConditionalBranch => {
                pending.extend([(target, state.clone()), (next, state)])
            }
            FlowControl::IndirectBranch => _ = at_table_jump.get_or_insert(state),
            FlowControl::Return | FlowControl::Exception => {}
            _ => pending.push((next, state)),
        }
    }
    Some((found.or(at_table_jump)?, operands))
}

impl State {
    fn base(&self, register: Register) -> Option<i64> {
        match register {
            Register::RSP => self.rsp,
            Register::RBP => self.rbp,
            _ => None,
        }
    }

    /// Where a memory operand lies, but for its index.
    fn distance(&self, instruction: &Instruction) -> Option<i64> {
        let displacement = instruction.memory_displacement64() as i64;
        self.base(instruction.memory_base())?.checked_sub(displacement)
    }

    fn slot_named_by(&self, instruction: &Instruction) -> Option<Item> {
        let distance = self.distance(instruction).filter(|&it| it > WORD as i64)?;
        let base = REGISTER_NAMES[instruction.memory_base().number()];
        let is_whole = instruction.memory_index() == Register::None;
        let size = Some(instruction.memory_size().size() as u64).filter(|&it| it > 0 && is_whole);
        let (name, role) = match self.canary == Some(instruction.op1_register()) {
            true => ("canary".to_owned(), Role::Canary),
            false => (
                format!("[{base}{:+}]", instruction.memory_displacement64() as i64),
                Role::Variable,
            ),
        };
        let red_zone_of =
            self.rsp.filter(|rsp| (rsp + 1..=rsp + RED_ZONE_BYTES as i64).contains(&distance));
        Some(Item { distance, size, name, role, red_zone_of })
    }

    fn execute(&mut self, instruction: &Instruction, factory: &mut InstructionInfoFactory) {
        let (target, source) = (instruction.op0_register(), instruction.op1_register());
        let constant = instruction.try_immediate(1).ok().map(|it| it as i64);
        let moved = |by: Option<i64>| self.base(target)?.checked_add(by?);
        let result = match instruction.mnemonic() {
            Mnemonic::Sub => moved(constant),
            Mnemonic::Add => moved(constant.and_then(i64::checked_neg)),
            Mnemonic::Mov => self.base(source),
            Mnemonic::Lea if instruction.memory_index() == Register::None => {
                self.distance(instruction)
            }
            _ => None,
        };
        let written = factory.info(instruction).used_registers().iter();
        let written = written.filter(|it| {
            it.register().is_gpr() && !matches!(it.access(), OpAccess::Read | OpAccess::CondRead)
        });
        let (before, untouched) = ((self.rsp, self.rbp), !self.written);
        for register in written.map(|it| it.register().full_register()) {
            self.written |= 1 << register.number();
            self.canary.take_if(|it| *it == register);
            match register {
                Register::RSP => self.rsp = result,
                Register::RBP => self.rbp = result,
                _ => {}
            }
        }
        let word = WORD as i64;
        match instruction.mnemonic() {
            Mnemonic::Call => self.rsp = before.0,
            Mnemonic::Pop => self.rsp = before.0.map(|rsp| rsp - word),
            Mnemonic::Leave => self.rsp = before.1.map(|rbp| rbp - word),
            Mnemonic::Push => {
                self.rsp = before.0.map(|rsp| rsp + word);
                self.pushes.extend(self.rsp.map(|rsp| pushed(instruction, rsp, untouched)));
            }
            Mnemonic::Mov if instruction.segment_prefix() == Register::FS => {
                self.canary = Some(target)
            }
            _ => {}
        }
        if let Some(rsp) = self.rsp {
            self.pushes.retain(|push| push.distance <= rsp && push.distance > word);
        }
    }
}

fn pushed(instruction: &Instruction, distance: i64, untouched: u16) -> Item {
    let register = instruction.op0_register();
    let is_register = instruction.op0_kind() == OpKind::Register && register.is_gpr64();
    let (name, role) = match is_register.then(|| register.number()) {
        Some(number) if CALLEE_SAVED.contains(&number) && untouched >> number & 1 == 1 => {
            (format!("saved {}", REGISTER_NAMES[number]), Role::SavedRegister)
        }
        Some(number) => (format!("pushed {}", REGISTER_NAMES[number]), Role::Temporary),
        None => ("pushed value".to_owned(), Role::Temporary),
    };
    Item { distance, size: Some(WORD), name, role, red_zone_of: None }
}
