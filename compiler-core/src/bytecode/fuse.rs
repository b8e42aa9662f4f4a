//! Turns short runs of instructions into single operations, for speed.
//!
//! The depth of the operand stack is known at each instruction, so a place on it is a numbered
//! cell, as a local is. `load b; push 1; add; store a` is then one operation from cell to cell.
//! Between operations the machine is exactly as if it had stepped, so either way of running can
//! take over from the other.

use super::code::{Instruction, Operation};
use super::link::{Program, Routine};
use crate::abi::arguments::{Places, STACK_ALIGN};
use crate::ir::{BinaryOp, Condition, Conversion, Parameter, Signature, Type, eval};

/// The cells that an operation can name, from the frame's first. They always exist.
pub const WINDOW: usize = 1 << u16::BITS;

#[derive(Default)]
pub struct Fused {
    pub operations: Vec<FusedOperation>,
    /// For each position, the operation that starts there, if one does.
    pub starts: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
pub struct FusedOperation {
    pub kind: Kind,
    /// How many instructions it stands for, and the position of the first.
    pub length: u8,
    pub position: u32,
    pub left: Source,
    pub right: Source,
    pub destination: u16,
    /// The operation that a jump or a call goes to.
    pub target: u32,
    /// The position after the next instruction that never falls through.
    pub horizon: u32,
}

impl FusedOperation {
    pub fn end(&self) -> u32 {
        self.position + u32::from(self.length)
    }
}

/// A cell or a constant.
#[derive(Clone, Copy, Default)]
pub struct Source {
    pub cell: u16,
    pub is_cell: bool,
    pub constant: i64,
}

/// The commonest operations are kinds of their own, so that they take one dispatch.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Kind {
    Move,
    /// The offset is in `left`.
    SlotAddress,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Shr,
    UShr,
    MulHigh,
    Add32,
    Sub32,
    Mul32,
    Binary(BinaryOp, Type),
    Compare(Condition, Type),
    Convert(Conversion, Type, Type),
    Read(Type),
    Write(Type),
    Jump,
    /// Jumps if `left` is less than `right`, equal to it or greater, by bits 0, 1 and 2.
    JumpIf(u8),
    /// The callee's cells start at `destination`. Its parameters end at `left.cell` and its other
    /// locals at `right.cell`; its frame takes `left.constant` bytes.
    Call,
    /// Gives back `left`, which nobody reads if the function has no result.
    Return,
    /// Left to the stepper.
    Step,
}

pub fn fuse(program: &Program) -> Fused {
    let mut fused = Fused::default();
    for routine in &program.routines {
        let code = &routine.procedure.code;
        let ends = routine.procedure.targets().into_iter().map(|label| label.position as usize);
        let mut start = 0;
        for end in ends.chain([code.len()]) {
            while start < end {
                let position = routine.start + start as u32;
                let operation = Fuser { program, routine, position }.first_of(&code[start..end]);
                fused.starts.push(Some(fused.operations.len() as u32));
                fused.starts.extend((1..operation.length).map(|_| None));
                fused.operations.push(operation);
                start += usize::from(operation.length);
            }
        }
    }
    let mut horizon = 0;
    for operation in fused.operations.iter_mut().rev() {
        if matches!(operation.kind, Kind::Jump | Kind::Call | Kind::Return | Kind::Step) {
            horizon = operation.end();
        }
        operation.horizon = horizon;
        operation.target =
            fused.starts[operation.target as usize].expect("a run starts at a label");
    }
    fused
}

struct Fuser<'a> {
    program: &'a Program,
    routine: &'a Routine,
    position: u32,
}

impl Fuser<'_> {
    /// The first operation of code that nothing jumps into. Its target is still a position.
    fn first_of(&self, code: &[Instruction]) -> FusedOperation {
        let (left, right, position) = (Source::default(), Source::default(), self.position);
        let step = FusedOperation {
            kind: Kind::Step,
            length: 1,
            position,
            left,
            right,
            destination: 0,
            target: 0,
            horizon: 0,
        };
        if self.routine.procedure.cells >= WINDOW {
            return step;
        }
        let sources: Vec<Source> =
            code.iter().take(2).map_while(|it| self.source(it.operation)).collect();
        self.combine(&sources, &code[sources.len()..], step).unwrap_or_else(|| {
            match sources.first() {
                Some(&left) => FusedOperation {
                    kind: Kind::Move,
                    left,
                    destination: self.top(&code[0]),
                    ..step
                },
                None => step,
            }
        })
    }

    /// An instruction with the pushes before it, and any store or jump after it.
    fn combine(
        &self,
        sources: &[Source],
        code: &[Instruction],
        blank: FusedOperation,
    ) -> Option<FusedOperation> {
        let (instruction, after) = (code.first()?, code.get(1).map(|it| it.operation));
        let (popped, pushed) = self.routine.procedure.stack_effect(instruction.operation);
        let bottom = self.top(instruction) - popped as u16;
        let stacked = (bottom..).take(popped.checked_sub(sources.len())?).map(cell);
        let mut operands = stacked.chain(sources.iter().copied());
        let [left, right] = [(); 2].map(|()| operands.next().unwrap_or_default());
        let length = sources.len() as u8 + 1;
        let mut fused = FusedOperation { length, left, right, destination: bottom, ..blank };
        fused.kind = match instruction.operation {
            Operation::Store(local) => {
                fused.destination = local.as_u32() as u16;
                Kind::Move
            }
            Operation::Pop => Kind::Move,
            Operation::SlotAddress(slot, offset) => {
                fused.left.constant =
                    self.routine.procedure.slots[slot].offset as i64 + i64::from(offset);
                Kind::SlotAddress
            }
            Operation::Binary(op, ty) => arithmetic(op, ty),
            Operation::Compare(condition, ty) => {
                if let Some(Operation::JumpIf(wanted, label)) = after
                    && let Some(condition) =
                        if wanted { Some(condition) } else { condition.negated() }
                    && let Some(jump) = jump_if(condition, fused, self.routine.position_of(label))
                {
                    return Some(FusedOperation { length: length + 1, ..jump });
                }
                Kind::Compare(condition, ty)
            }
            // A cell is sign-extended already.
            Operation::Convert(Conversion::SignExtend | Conversion::Bitcast, ..) => Kind::Move,
            Operation::Convert(conversion, from, to) => Kind::Convert(conversion, from, to),
            Operation::Read(ty) => Kind::Read(ty),
            Operation::Write(ty) => Kind::Write(ty),
            Operation::Jump(label) => {
                fused.target = self.routine.position_of(label);
                Kind::Jump
            }
            Operation::JumpIf(wanted, label) => {
                let condition = if wanted { Condition::Ne } else { Condition::Eq };
                return jump_if(condition, fused, self.routine.position_of(label));
            }
            Operation::Call(Some(symbol), signature) if sources.is_empty() => {
                let address = self.program.symbol_address(self.routine, symbol, 0);
                return call(
                    self.program.routine_at(address)?,
                    &self.routine.procedure.signatures[signature],
                    fused,
                );
            }
            Operation::Return if popped <= 1 => Kind::Return,
            _ => return None,
        };
        if let (1, Some(Operation::Store(local))) = (pushed, after) {
            (fused.length, fused.destination) = (length + 1, local.as_u32() as u16);
        }
        Some(fused)
    }

    /// What an instruction pushes, if that is all that it does.
    fn source(&self, operation: Operation) -> Option<Source> {
        let constant = match operation {
            Operation::Load(local) => return Some(cell(local.as_u32() as u16)),
            Operation::Push(_, bits) => bits,
            Operation::GlobalAddress(symbol, offset) => {
                self.program.symbol_address(self.routine, symbol, offset) as i64
            }
            _ => return None,
        };
        Some(Source { constant, ..Source::default() })
    }

    fn top(&self, instruction: &Instruction) -> u16 {
        self.routine.procedure.locals.len() as u16 + instruction.depth as u16
    }
}

fn cell(cell: u16) -> Source {
    Source { cell, is_cell: true, constant: 0 }
}

fn arithmetic(op: BinaryOp, ty: Type) -> Kind {
    match (op, ty) {
        (BinaryOp::Add, Type::I64) | (BinaryOp::PtrAdd, _) => Kind::Add,
        (BinaryOp::Sub, Type::I64) => Kind::Sub,
        (BinaryOp::Mul, Type::I64) => Kind::Mul,
        (BinaryOp::Div, Type::I64) => Kind::Div,
        (BinaryOp::Rem, Type::I64) => Kind::Rem,
        (BinaryOp::And, _) => Kind::And,
        (BinaryOp::Shr, Type::I64) => Kind::Shr,
        (BinaryOp::UShr, Type::I64) => Kind::UShr,
        (BinaryOp::MulHigh, Type::I64) => Kind::MulHigh,
        (BinaryOp::Add, Type::I32) => Kind::Add32,
        (BinaryOp::Sub, Type::I32) => Kind::Sub32,
        (BinaryOp::Mul, Type::I32) => Kind::Mul32,
        _ => Kind::Binary(op, ty),
    }
}

fn jump_if(condition: Condition, fused: FusedOperation, target: u32) -> Option<FusedOperation> {
    use Condition::{Eq, Ge, Gt, Le, Lt, Ne};
    let outcome = |bit: u8| u8::from(eval::compare(condition, Type::I64, bit.into(), 1)) << bit;
    let kind = Kind::JumpIf((0..3).map(outcome).sum());
    matches!(condition, Eq | Ne | Lt | Le | Gt | Ge).then_some(FusedOperation {
        kind,
        target,
        ..fused
    })
}

/// A call is fused if its arguments can stay where they are.
fn call(callee: &Routine, signature: &Signature, fused: FusedOperation) -> Option<FusedOperation> {
    let procedure = &callee.procedure;
    let parameters = || signature.parameters.iter().copied();
    let is_plain = *signature == procedure.signature
        && signature.variadic_from.is_none()
        && parameters().all(|parameter| matches!(parameter, Parameter::Scalar(_)))
        && Places::after(parameters()).stack_bytes == 0
        && procedure.frame_align == STACK_ALIGN.into()
        && procedure.cells < WINDOW;
    is_plain.then(|| FusedOperation {
        kind: Kind::Call,
        left: Source { constant: procedure.frame_size as i64, ..cell(parameters().len() as u16) },
        right: cell(procedure.locals.len() as u16),
        target: callee.start,
        ..fused
    })
}
