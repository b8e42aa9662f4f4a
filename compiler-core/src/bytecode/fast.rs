//! The loop over fused operations. At anything unusual, a fault too, it stops short of the
//! operation and leaves that to the stepper.
//!
//! Straight code counts nothing: each jump pays for all the instructions up to the next one that
//! never falls through, and is given back those that it skips.

use super::call::{MAX_CALL_DEPTH, is_on_stack};
use super::fused::{FusedOperation, Kind, WINDOW};
use super::link::Program;
use super::machine::{Frame, State};
use super::step::{read, write};
use crate::ir::Type::{I32, I64};
use crate::ir::{BinaryOp, eval};
use crate::runtime::Memory;

/// Executes at most `budget` instructions, and says how many.
pub fn run(program: &Program, state: &mut State, memory: &mut Memory, budget: u64) -> u64 {
    let Some(first) = program.fused.starts[state.frame.position as usize] else { return 0 };
    let budget = budget.min(u32::MAX.into()) as i64;
    let (last, slack) = interpret(&program.fused.operations, first, state, memory, budget);
    // With no slack left, it has only just arrived at the last operation.
    let position = if slack < 0 { last.start } else { last.position };
    if slack >= 0 && last.operand_count > 0 {
        let window = window_at(&mut state.cells, state.frame.base);
        let operands = &[last.left.value(window), last.right.value(window)];
        let (top, count) = (program.routine(position).top(position), last.operand_count.into());
        window[top - count..top].copy_from_slice(&operands[..count]);
    }
    state.frame.position = position;
    (budget - slack - i64::from(last.horizon - position)) as u64
}

/// Gives the operation that it has stopped at, and what would be left of the budget at its horizon.
#[inline(never)]
fn interpret<'a>(
    operations: &'a [FusedOperation],
    first: u32,
    state: &mut State,
    memory: &mut Memory,
    budget: i64,
) -> (&'a FusedOperation, i64) {
    let State { cells, frame, callers, .. } = state;
    let cells = cells.as_mut_slice();
    let highest_base = cells.len() - WINDOW;
    let mut window = window_at(cells, frame.base);
    let mut index = first as usize;
    let mut operation = &operations[index];
    let mut slack = budget - i64::from(operation.horizon - operation.start);
    if slack < 0 {
        return (operation, slack);
    }
    'run: loop {
        macro_rules! get {
            ($source:ident) => {
                operation.$source.value(window)
            };
        }
        macro_rules! go_on {
            () => {{
                index += 1;
                operation = &operations[index];
            }};
        }
        macro_rules! jump {
            () => {{
                slack -= i64::from(operation.cost);
                index = operation.target as usize;
                operation = &operations[index];
                if slack < 0 {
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
        while let Kind::JumpIfLess(wanted) = operation.kind {
            if (get!(left) < get!(right)) == wanted { jump!() } else { go_on!() }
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
            Kind::Xor => binary!(BinaryOp::Xor, I64),
            Kind::Shl => binary!(BinaryOp::Shl, I64),
            Kind::Shr => binary!(BinaryOp::Shr, I64),
            Kind::UShr => binary!(BinaryOp::UShr, I64),
            Kind::MulHigh => binary!(BinaryOp::MulHigh, I64),
            Kind::Add32 => binary!(BinaryOp::Add, I32),
            Kind::Sub32 => binary!(BinaryOp::Sub, I32),
            Kind::Mul32 => binary!(BinaryOp::Mul, I32),
            Kind::Select => std::hint::select_unpredictable(
                window[usize::from(operation.third)] != 0,
                get!(left),
                get!(right),
            ),
            Kind::Less(wanted) => ((get!(left) < get!(right)) == wanted).into(),
            Kind::Equal(wanted) => ((get!(left) == get!(right)) == wanted).into(),
            Kind::Binary(..)
            | Kind::Compare(..)
            | Kind::Convert(..)
            | Kind::Read(_)
            | Kind::Write(_) => {
                let Some(result) = general(operation, window, memory) else { break };
                result
            }
            Kind::Jump => {
                jump!();
                continue;
            }
            Kind::Call { parameters } => {
                let base = frame.base + u32::from(operation.destination);
                let address = frame.stack_pointer.wrapping_sub(operation.right.constant as u64);
                if base as usize > highest_base
                    || !is_on_stack(address)
                    || callers.len() >= MAX_CALL_DEPTH
                {
                    break;
                }
                window[usize::from(operation.third)] = get!(left);
                let resume = Some(index as u32 + 1);
                callers.push(Frame { position: operation.position, resume, ..*frame });
                (frame.base, frame.address, frame.stack_pointer) = (base, address, address);
                window = window_at(cells, base);
                match &mut window[parameters.into()..operation.right.cell.into()] {
                    [] => {}
                    [only] => *only = 0,
                    locals => locals.fill(0),
                }
                jump!();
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
                window[0] = get!(left).wrapping_add(get!(right));
                window = window_at(cells, base);
                index = resume as usize;
                operation = &operations[index];
                slack -= i64::from(operation.horizon - operation.start);
                if slack < 0 {
                    break;
                }
                continue;
            }
            Kind::JumpIfEqual(wanted) => {
                if (get!(left) == get!(right)) == wanted {
                    jump!()
                } else {
                    go_on!()
                }
                continue;
            }
            Kind::JumpIfLess(_) | Kind::Step => break,
        };
        go_on!();
        while let Kind::Move = operation.kind {
            window[usize::from(operation.destination)] = get!(left);
            go_on!();
        }
        if let Kind::Jump = operation.kind {
            jump!();
        }
    }
    (operation, slack)
}

/// Kept out of the loop, which would otherwise run short of registers. A write leaves its address
/// in its first operand's cell, which is free by then.
#[inline(never)]
fn general(operation: &FusedOperation, window: &[i64; WINDOW], memory: &mut Memory) -> Option<i64> {
    let (left, right) = (operation.left.value(window), operation.right.value(window));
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
fn window_at(cells: &mut [i64], base: u32) -> &mut [i64; WINDOW] {
    cells[base as usize..].first_chunk_mut().expect("a call makes room for the window")
}
