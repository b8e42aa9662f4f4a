//! The stack machine's calls, drawn like frames: locals, variables in memory, then operands.

use super::cell::{Painter, Place};
use super::memory::CloseUp;
use super::stack::{Extent, Role, Slot, StackFrame, mark_skipped, shown_calls};
use crate::bytecode::{Activation, Machine};
use crate::runtime::Engine;

impl Painter<'_> {
    pub fn calls(
        &self,
        machine: &Machine,
        line_at: &dyn Fn(u64) -> Option<u32>,
    ) -> Vec<StackFrame> {
        let shown = shown_calls(machine.depth());
        let calls = machine.activations().enumerate().filter(|(depth, _)| shown(*depth));
        let frames = calls.map(|(depth, call)| StackFrame {
            function: call.procedure.name.clone(),
            line: line_at(machine.address_in_call(depth)),
            depth,
            skipped: 0,
            slots: self.call_slots(&call, depth, depth + 1 == machine.depth()),
        });
        mark_skipped(frames.collect())
    }

    fn call_slots(&self, call: &Activation, depth: usize, is_innermost: bool) -> Vec<Slot> {
        let before = self.baseline.calls.iter().find(|(it, _)| *it == depth);
        let slot = |index: usize, name: &str, role, &bits: &i64| {
            let changed = before.is_some_and(|(_, cells)| cells.get(index) != Some(&bits));
            let value = self.cell(Place::Local { call: depth, index }, bits as u64, 8, changed);
            Slot::new(None, name.to_owned(), role, Some(value))
        };
        let locals = call.procedure.locals.values().zip(call.locals).enumerate();
        let mut slots: Vec<Slot> =
            locals.map(|(index, (name, bits))| slot(index, name, Role::Variable, bits)).collect();
        for variable in call.procedure.slots.values() {
            let start = call.frame_address + variable.offset;
            let extent = Extent::new(
                start..start + u64::from(variable.size),
                &variable.name,
                Role::Variable,
            );
            slots.extend(self.slots(&extent));
        }
        let kept = call.operands.len().saturating_sub(if is_innermost { call.popped() } else { 0 });
        slots.extend(call.operands.iter().enumerate().map(|(position, bits)| {
            let name = format!("operand {position}");
            let pointers = if position >= kept { vec!["next"] } else { Vec::new() };
            Slot { pointers, ..slot(call.locals.len() + position, &name, Role::Operand, bits) }
        }));
        slots
    }

    pub fn close_up_of_local(&self, machine: &Machine, call: usize, index: usize) -> CloseUp {
        let call = machine.activations().nth(call);
        let bits = call.and_then(|call| call.locals.iter().chain(call.operands).nth(index));
        bits.map_or_else(CloseUp::default, |&bits| self.close_up_of(bits as u64, 8))
    }
}
