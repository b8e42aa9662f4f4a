//! How often each instruction ran, and the totals that follow from that.

use iced_x86::{FlowControl, InstructionInfoFactory, OpAccess};

use crate::runtime::Counts;

impl Counts {
    /// Accounts for the kind of `instruction`, executed `times` times.
    pub(super) fn add(&mut self, instruction: &iced_x86::Instruction, times: u64) {
        use FlowControl::*;
        use OpAccess::*;
        let mut factory = InstructionInfoFactory::new();
        let memory = factory.info(instruction).used_memory();
        let times_if_any = |kinds: &[OpAccess]| {
            times * u64::from(memory.iter().any(|used| kinds.contains(&used.access())))
        };
        self.loads += times_if_any(&[Read, CondRead, ReadWrite, ReadCondWrite]);
        self.stores += times_if_any(&[Write, CondWrite, ReadWrite, ReadCondWrite]);
        match instruction.flow_control() {
            UnconditionalBranch | ConditionalBranch | IndirectBranch => self.branches += times,
            Call | IndirectCall => self.calls += times,
            _ => {}
        }
    }
}

/// Each instruction's count less that of the one before, so that a straight run of any length is
/// recorded in two places.
#[derive(Clone)]
pub struct Profile {
    differences: Vec<i64>,
}

impl Profile {
    pub fn new(instructions: usize) -> Profile {
        Profile { differences: vec![0; instructions + 1] }
    }

    /// Notes that a straight run starts with this instruction.
    #[inline(always)]
    pub fn enter(&mut self, number: usize) {
        self.differences[number] += 1;
    }

    /// Notes that it ends before this one.
    #[inline(always)]
    pub fn leave(&mut self, number: usize) {
        self.differences[number] -= 1;
    }

    /// By instruction number.
    pub fn counts(&self) -> impl Iterator<Item = u64> {
        self.differences.iter().scan(0, |count, difference| {
            *count += difference;
            Some(*count as u64)
        })
    }

    pub fn size(&self) -> usize {
        size_of_val(self.differences.as_slice())
    }
}
