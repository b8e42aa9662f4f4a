//! The loop over fused operations. At anything unusual, a fault too, it stops short of the
//! operation and leaves that to the stepper.
//!
//! Straight code counts nothing: the budget is kept as the position at which it would run out, and
//! each jump moves that along and checks that it lies beyond the next jump.

use super::call::{MAX_CALL_DEPTH, is_on_stack};
use super::fuse::{Fused, FusedOperation, Kind, Source, WINDOW};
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
    let budget = budget.min(u32::MAX.into());
    let mut limit = u64::from(frame.position) + budget;
    let mut rest = operations[first as usize..].iter();
    let Some(mut operation) = rest.next().filter(|first| u64::from(first.horizon) <= limit) else {
        return 0;
    };
    'run: loop {
        macro_rules! get {
            ($source:ident) => {
                value(window, &operation.$source)
            };
        }
        macro_rules! go_on {
            () => {
                operation = rest.next().expect("code ends in a jump")
            };
        }
        macro_rules! go_to {
            ($index:expr) => {{
                let remaining = limit - u64::from(operation.end());
                rest = operations[$index as usize..].iter();
                go_on!();
                limit = u64::from(operation.position) + remaining;
                if limit < operation.horizon.into() {
                    break 'run;
                }
            }};
        }
        macro_rules! binary {
            ($op:expr, $ty:expr) => {{
                let Ok(result) = eval::binary($op, $ty, get!(left), get!(right)) else { break };
                result
            }};
        }
        // The kinds that stand between computations are looked for first and last. A processor
        // gets through those branches sooner than through one more jump by a table.
        while let Kind::JumpIf(outcomes) = operation.kind {
            let (left, right) = (get!(left), get!(right));
            if outcomes
                & if left < right {
                    1
                } else if left == right {
                    2
                } else {
                    4
                }
                != 0
            {
                go_to!(operation.target);
            } else {
                go_on!();
            }
        }
        window[usize::from(operation.destination)] = match operation.kind {
            Kind::Move => get!(left),
            Kind::SlotAddress => frame.address as i64 + operation.left.constant,
            Kind::Add => binary!(BinaryOp::Add, I64),
            Kind::Sub => binary!(BinaryOp::Sub, I64),
            Kind::Mul => binary!(BinaryOp::Mul, I64),
            Kind::Div => binary!(BinaryOp::Div, I64),
            Kind::Rem => binary!(BinaryOp::Rem, I64),
            Kind::And => binary!(BinaryOp::And, I64),
            Kind::Shr => binary!(BinaryOp::Shr, I64),
            Kind::UShr => binary!(BinaryOp::UShr, I64),
            Kind::MulHigh => binary!(BinaryOp::MulHigh, I64),
            Kind::Add32 => binary!(BinaryOp::Add, I32),
            Kind::Sub32 => binary!(BinaryOp::Sub, I32),
            Kind::Mul32 => binary!(BinaryOp::Mul, I32),
            Kind::Binary(..)
            | Kind::Compare(..)
            | Kind::Convert(..)
            | Kind::Read(_)
            | Kind::Write(_) => {
                let Some(result) = general(operation, window, memory) else { break };
                result
            }
            Kind::Jump => {
                go_to!(operation.target);
                continue;
            }
            Kind::Call => {
                let base = frame.base + u32::from(operation.destination);
                let address = frame.stack_pointer.wrapping_sub(operation.left.constant as u64);
                if base as usize > highest_base
                    || !is_on_stack(address)
                    || callers.len() >= MAX_CALL_DEPTH
                {
                    break;
                }
                let resume = Some((operations.len() - rest.len()) as u32);
                callers.push(Frame { position: operation.position, resume, ..*frame });
                (frame.base, frame.address, frame.stack_pointer) = (base, address, address);
                window = window_at(cells, base);
                match &mut window[operation.left.cell.into()..operation.right.cell.into()] {
                    [] => {}
                    [only] => *only = 0,
                    locals => locals.fill(0),
                }
                go_to!(operation.target);
                continue;
            }
            Kind::Return => {
                let Some(&Frame { resume: Some(resume), base, address, stack_pointer, .. }) =
                    callers.last()
                else {
                    break;
                };
                callers.pop();
                (frame.base, frame.address, frame.stack_pointer) = (base, address, stack_pointer);
                window[0] = get!(left);
                window = window_at(cells, base);
                go_to!(resume);
                continue;
            }
            Kind::JumpIf(_) | Kind::Step => break,
        };
        go_on!();
        while let Kind::Move = operation.kind {
            window[usize::from(operation.destination)] = get!(left);
            go_on!();
        }
        if let Kind::Jump = operation.kind {
            go_to!(operation.target);
        }
    }
    frame.position = operation.position;
    budget - (limit - u64::from(operation.position))
}

/// Kept out of the loop, which would otherwise run short of registers. A write leaves its address
/// in its first operand's cell, which is free by then.
#[inline(never)]
fn general(operation: &FusedOperation, window: &[i64; WINDOW], memory: &mut Memory) -> Option<i64> {
    let (left, right) = (value(window, &operation.left), value(window, &operation.right));
    match operation.kind {
        Kind::Binary(op, ty) => eval::binary(op, ty, left, right).ok(),
        Kind::Compare(condition, ty) => Some(eval::compare(condition, ty, left, right).into()),
        Kind::Convert(conversion, from, to) => Some(eval::convert(conversion, from, to, left)),
        Kind::Read(ty) => read(memory, ty, left as u64).ok(),
        Kind::Write(ty) => write(memory, ty, left as u64, right).ok().map(|()| left),
        _ => None,
    }
}

#[inline(always)]
fn value(window: &[i64; WINDOW], source: &Source) -> i64 {
    if source.is_cell {
        return window[usize::from(source.cell)];
    }
    // Without the hint this becomes a conditional move, which would lengthen every chain of values.
    std::hint::cold_path();
    source.constant
}

#[inline(always)]
fn window_at(cells: &mut [i64], base: u32) -> &mut [i64; WINDOW] {
    cells[base as usize..].first_chunk_mut().expect("a call makes room for the window")
}
