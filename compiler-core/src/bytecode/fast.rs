//! The loop over fused operations. At anything unusual, a fault too, it stops short of the
//! operation and leaves that to the stepper.

use super::call::{MAX_CALL_DEPTH, is_on_stack};
use super::fuse::{Fused, Kind, Source, WINDOW};
use super::machine::{Frame, State};
use super::step::{read, write};
use crate::ir::Type::{I32, I64};
use crate::ir::{BinaryOp, eval};
use crate::runtime::Memory;

/// Executes at most `budget` instructions, and says how many.
pub fn run(fused: &Fused, state: &mut State, memory: &mut Memory, budget: u64) -> u64 {
    let State { cells, frame, callers, .. } = state;
    let Some(first) = fused.starts[frame.position as usize] else { return 0 };
    let (operations, cells) = (fused.operations.as_slice(), cells.as_mut_slice());
    let highest_base = cells.len() - WINDOW;
    let mut window = window_at(cells, frame.base);
    let (mut next, mut remaining) = (first as usize, budget);
    loop {
        let operation = &operations[next];
        let Some(afterwards) = remaining.checked_sub(operation.length.into()) else { break };
        let get = |source: &Source| {
            window[usize::from(source.cell)] & i64::from(source.mask) | source.constant
        };
        let (left, right) = (get(&operation.left), get(&operation.right));
        macro_rules! go_to {
            ($index:expr) => {{
                (next, remaining) = ($index, afterwards);
                continue;
            }};
        }
        // A branch, not a conditional move, so that the processor can run ahead.
        macro_rules! jump_if {
            ($condition:expr) => {{
                if $condition {
                    std::hint::cold_path();
                    go_to!(operation.target as usize);
                }
                go_to!(next + 1)
            }};
        }
        macro_rules! or_stop {
            ($outcome:expr) => {{
                let Ok(value) = $outcome else { break };
                value
            }};
        }
        window[usize::from(operation.destination)] = match operation.kind {
            Kind::Move => left,
            Kind::SlotAddress => frame.address as i64 + left,
            Kind::Add => or_stop!(eval::binary(BinaryOp::Add, I64, left, right)),
            Kind::Sub => or_stop!(eval::binary(BinaryOp::Sub, I64, left, right)),
            Kind::Mul => or_stop!(eval::binary(BinaryOp::Mul, I64, left, right)),
            Kind::Div => or_stop!(eval::binary(BinaryOp::Div, I64, left, right)),
            Kind::Rem => or_stop!(eval::binary(BinaryOp::Rem, I64, left, right)),
            Kind::And => or_stop!(eval::binary(BinaryOp::And, I64, left, right)),
            Kind::Shr => or_stop!(eval::binary(BinaryOp::Shr, I64, left, right)),
            Kind::UShr => or_stop!(eval::binary(BinaryOp::UShr, I64, left, right)),
            Kind::MulHigh => or_stop!(eval::binary(BinaryOp::MulHigh, I64, left, right)),
            Kind::Add32 => or_stop!(eval::binary(BinaryOp::Add, I32, left, right)),
            Kind::Sub32 => or_stop!(eval::binary(BinaryOp::Sub, I32, left, right)),
            Kind::Mul32 => or_stop!(eval::binary(BinaryOp::Mul, I32, left, right)),
            Kind::Binary(op, ty) => or_stop!(eval::binary(op, ty, left, right)),
            Kind::Compare(condition, ty) => eval::compare(condition, ty, left, right).into(),
            Kind::Convert(conversion, from, to) => eval::convert(conversion, from, to, left),
            Kind::Read(ty) => or_stop!(read(memory, ty, left as u64)),
            Kind::Write(ty) => {
                or_stop!(write(memory, ty, left as u64, right));
                go_to!(next + 1)
            }
            Kind::Jump => go_to!(operation.target as usize),
            Kind::JumpIfEqual => jump_if!(left == right),
            Kind::JumpIfUnequal => jump_if!(left != right),
            Kind::JumpIfLess => jump_if!(left < right),
            Kind::JumpIfAtMost => jump_if!(left <= right),
            Kind::Call => {
                let base = frame.base + u32::from(operation.destination);
                let address = frame.stack_pointer.wrapping_sub(operation.left.constant as u64);
                if base as usize > highest_base
                    || !is_on_stack(address)
                    || callers.len() >= MAX_CALL_DEPTH
                {
                    break;
                }
                callers.push(Frame {
                    position: operation.position,
                    resume: Some(next as u32 + 1),
                    ..*frame
                });
                (frame.base, frame.address, frame.stack_pointer) = (base, address, address);
                window = window_at(cells, base);
                if operation.left.cell < operation.right.cell {
                    window[operation.left.cell.into()..operation.right.cell.into()].fill(0);
                }
                go_to!(operation.target as usize)
            }
            Kind::Return => {
                let Some(&Frame { resume: Some(resume), base, address, stack_pointer, .. }) =
                    callers.last()
                else {
                    break;
                };
                callers.pop();
                (frame.base, frame.address, frame.stack_pointer) = (base, address, stack_pointer);
                window[0] = left;
                window = window_at(cells, base);
                go_to!(resume as usize)
            }
            Kind::Step => break,
        };
        go_to!(next + 1)
    }
    frame.position = operations[next].position;
    budget - remaining
}

#[inline(always)]
fn window_at(cells: &mut [i64], base: u32) -> &mut [i64; WINDOW] {
    cells[base as usize..].first_chunk_mut().expect("a call makes room for the window")
}
