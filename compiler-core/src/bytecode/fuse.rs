//! Turns stack code into operations from cell to cell, for speed.
//!
//! The depth of the operand stack is known at each instruction, so a place on it is a numbered
//! cell, as a local is. A push is put off until its value is used, so `load b; push 1; add; store a`
//! is one operation. Before a jump, or anything that can fail, what has been put off is done: the
//! machine is then exactly as if it had stepped, and either way of running can take over.

use super::code::{Instruction, Operation};
use super::fused::{Fused, FusedOperation, Kind, Source, WINDOW};
use super::link::{Program, Routine};
use crate::abi::arguments::{Places, STACK_ALIGN};
use crate::ir::{BinaryOp, Condition, Conversion, Parameter, Signature, Type};

/// At most this many pushes are put off at once, since each store looks through them.
const MOST_PENDING: usize = 16;

pub fn fuse(program: &Program) -> Fused {
    let mut fused = Fused::default();
    for routine in &program.routines {
        let code = &routine.procedure.code;
        fused.starts.resize(routine.start as usize + code.len(), None);
        let ends = routine.procedure.targets().into_iter().map(|label| label.position as usize);
        let (position, start) = (routine.start, routine.start);
        let mut fuser =
            Fuser { program, routine, fused: &mut fused, position, start, top: 0, pending: vec![] };
        for end in ends.chain([code.len()]) {
            while let Some(rest @ [_, ..]) = code.get((fuser.position - start) as usize..end) {
                fuser.take(rest);
            }
            fuser.flush();
        }
    }
    link_jumps(&mut fused);
    fused
}

/// Until now each target is a position, and each horizon the operation's own end.
fn link_jumps(fused: &mut Fused) {
    let mut horizon = 0;
    for operation in fused.operations.iter_mut().rev() {
        let end = operation.horizon;
        if matches!(operation.kind, Kind::Jump | Kind::Call { .. } | Kind::Return | Kind::Step) {
            horizon = end;
        }
        (operation.horizon, operation.cost) = (horizon, end as i32 - horizon as i32);
    }
    for index in 0..fused.operations.len() {
        let position = fused.operations[index].target;
        let target = fused.starts[position as usize].expect("the fast loop can start at a label");
        let length = fused.operations[target as usize].horizon - position;
        let operation = &mut fused.operations[index];
        (operation.target, operation.cost) = (target, operation.cost + length as i32);
    }
}

struct Fuser<'a> {
    program: &'a Program,
    routine: &'a Routine,
    fused: &'a mut Fused,
    /// Of the next instruction.
    position: u32,
    /// The last position at which nothing was put off.
    start: u32,
    /// The cell above the operand stack.
    top: u16,
    /// What the cells just below `top` are to hold.
    pending: Vec<Source>,
}

impl Fuser<'_> {
    /// Takes one or two instructions from the start of code that nothing jumps into.
    fn take(&mut self, code: &[Instruction]) {
        let procedure = &self.routine.procedure;
        let (operation, after) = (code[0].operation, code.get(1).map(|it| it.operation));
        if self.pending.len() >= MOST_PENDING {
            self.flush();
        }
        if self.pending.is_empty() {
            self.start = self.position;
            self.fused.starts[self.position as usize] = Some(self.fused.operations.len() as u32);
        }
        let mut fused = self.blank();
        self.position += 1;
        if procedure.cells >= WINDOW {
            return self.emit(fused);
        }
        self.top = self.routine.top(fused.position) as u16;
        if self.put_off(operation) {
            return;
        }
        let Some(kind) = self.kind_of(operation, &mut fused) else {
            self.flush();
            return self.emit(self.blank_at(fused.position));
        };
        let (popped, pushed) = procedure.stack_effect(operation);
        fused.kind = kind;
        fused.destination = self.top - popped as u16;
        self.pop_operands(popped, &mut fused);
        match operation {
            Operation::Compare(condition, _) => compare(condition, &mut fused),
            Operation::JumpIf(..) => {
                compare(Condition::Ne, &mut fused);
                self.absorb(operation, &mut fused);
            }
            _ => {}
        }
        match (operation, after) {
            (Operation::Store(local), _) => fused.destination = local.as_u32() as u16,
            (Operation::Call(..), _) => {}
            (_, Some(after)) if pushed == 1 && self.absorb(after, &mut fused) => self.position += 1,
            _ => {}
        }
        let is_pushed = pushed == 1 && self.position == fused.position + 1;
        let overwrites_pending = self.pending.iter().any(|it| it.cell == fused.destination);
        if may_leave(fused.kind) || overwrites_pending {
            self.flush();
        }
        if is_pushed && !self.pending.is_empty() {
            self.pending.push(Source::cell(fused.destination));
        }
        self.top += u16::from(is_pushed);
        self.emit(fused);
    }

    /// Whether the instruction only pushes a source, or changes one that has been put off.
    fn put_off(&mut self, operation: Operation) -> bool {
        let source = match operation {
            Operation::Load(local) => Source::cell(local.as_u32() as u16),
            Operation::Push(_, bits) => Source::constant(bits),
            Operation::GlobalAddress(symbol, offset) => {
                Source::constant(self.program.symbol_address(self.routine, symbol, offset) as i64)
            }
            // A cell is sign-extended already.
            Operation::Convert(Conversion::SignExtend | Conversion::Bitcast, ..) => self.pop(),
            Operation::Binary(op, ty)
                if let kind @ (Kind::Add | Kind::Sub) = arithmetic(op, ty)
                    && let Some(offset) = self.pending.last().and_then(|it| it.as_constant()) =>
            {
                self.pop();
                self.pop().plus(if let Kind::Add = kind { offset } else { offset.wrapping_neg() })
            }
            _ => return false,
        };
        self.pending.push(source);
        self.top += 1;
        true
    }

    /// Also fills in what the kind needs besides its operands.
    fn kind_of(&self, operation: Operation, fused: &mut FusedOperation) -> Option<Kind> {
        let procedure = &self.routine.procedure;
        Some(match operation {
            Operation::Store(_) | Operation::Pop => Kind::Move,
            Operation::SlotAddress(slot, offset) => {
                fused.left.constant = procedure.slots[slot].offset as i64 + i64::from(offset);
                Kind::SlotAddress
            }
            Operation::Binary(op, ty) => arithmetic(op, ty),
            Operation::Compare(condition, ty) => Kind::Compare(condition, ty),
            Operation::Convert(conversion, from, to) => Kind::Convert(conversion, from, to),
            Operation::Select => Kind::Select,
            Operation::Read(ty) => Kind::Read(ty),
            Operation::Write(ty) => Kind::Write(ty),
            Operation::Jump(label) => {
                fused.target = self.routine.position_of(label);
                Kind::Jump
            }
            Operation::JumpIf(..) => Kind::Compare(Condition::Ne, Type::I64),
            Operation::Call(Some(symbol), signature) => {
                let address = self.program.symbol_address(self.routine, symbol, 0);
                call(self.program.routine_at(address)?, &procedure.signatures[signature], fused)?
            }
            Operation::Return if procedure.signature.results.len() <= 1 => Kind::Return,
            _ => return None,
        })
    }

    fn pop_operands(&mut self, count: usize, fused: &mut FusedOperation) {
        let taken = if let Kind::Call { .. } = fused.kind { count.min(1) } else { count.min(2) };
        if taken == 2 {
            fused.right = self.pop();
        }
        if taken >= 1 {
            fused.left = self.pop();
        }
        (fused.operand_count, fused.third) = (taken as u8, self.top);
        if let Kind::Select = fused.kind {
            if self.pending.last().is_some_and(|it| *it != Source::cell(self.top - 1)) {
                self.flush();
            }
            fused.third = self.pop().cell;
        }
    }

    /// Joins the instruction that takes an operation's result to it, if there is a way.
    fn absorb(&self, after: Operation, fused: &mut FusedOperation) -> bool {
        match (fused.kind, after) {
            (_, Operation::Store(local)) => fused.destination = local.as_u32() as u16,
            (Kind::Less(is) | Kind::Equal(is), Operation::JumpIf(wanted, label)) => {
                fused.target = self.routine.position_of(label);
                fused.kind = match fused.kind {
                    Kind::Less(_) => Kind::JumpIfLess(is == wanted),
                    _ => Kind::JumpIfEqual(is == wanted),
                }
            }
            (Kind::Add, Operation::Return)
                if self.routine.procedure.signature.results.len() == 1 =>
            {
                fused.kind = Kind::Return
            }
            _ => return false,
        }
        true
    }

    fn pop(&mut self) -> Source {
        self.top -= 1;
        self.pending.pop().unwrap_or(Source::cell(self.top))
    }

    /// Does the pushes that have been put off.
    fn flush(&mut self) {
        let bottom = self.top - self.pending.len() as u16;
        for (left, destination) in std::mem::take(&mut self.pending).into_iter().zip(bottom..) {
            // The fast loop needs an operation to start at, even one that does nothing.
            let has_begun = self.fused.operations.last().is_some_and(|it| it.start == self.start);
            if left != Source::cell(destination) || !has_begun {
                self.emit(FusedOperation { kind: Kind::Move, left, destination, ..self.blank() });
            }
        }
    }

    fn emit(&mut self, fused: FusedOperation) {
        self.fused.operations.push(FusedOperation { horizon: self.position, ..fused });
    }

    fn blank(&self) -> FusedOperation {
        self.blank_at(self.position)
    }

    fn blank_at(&self, position: u32) -> FusedOperation {
        FusedOperation {
            kind: Kind::Step,
            left: Source::ZERO,
            right: Source::ZERO,
            destination: 0,
            third: 0,
            position,
            operand_count: 0,
            target: 0,
            cost: 0,
            start: self.start,
            horizon: 0,
        }
    }
}

/// Whether control can go anywhere but to the next operation.
fn may_leave(kind: Kind) -> bool {
    match kind {
        Kind::Binary(op, _) => op.is_division(),
        Kind::Div | Kind::Rem | Kind::Read(_) | Kind::Write(_) => true,
        Kind::Jump | Kind::JumpIfLess(_) | Kind::JumpIfEqual(_) => true,
        _ => matches!(kind, Kind::Call { .. } | Kind::Return),
    }
}

fn arithmetic(op: BinaryOp, ty: Type) -> Kind {
    match (op, ty) {
        (BinaryOp::Add, Type::I64) | (BinaryOp::PtrAdd, _) => Kind::Add,
        (BinaryOp::Sub, Type::I64) => Kind::Sub,
        (BinaryOp::Mul, Type::I64) => Kind::Mul,
        (BinaryOp::Div, Type::I64) => Kind::Div,
        (BinaryOp::Rem, Type::I64) => Kind::Rem,
        (BinaryOp::And, _) => Kind::And,
        (BinaryOp::Xor, _) => Kind::Xor,
        (BinaryOp::Shl, Type::I64) => Kind::Shl,
        (BinaryOp::Shr, Type::I64) => Kind::Shr,
        (BinaryOp::UShr, Type::I64) => Kind::UShr,
        (BinaryOp::MulHigh, Type::I64) => Kind::MulHigh,
        (BinaryOp::Add, Type::I32) => Kind::Add32,
        (BinaryOp::Sub, Type::I32) => Kind::Sub32,
        (BinaryOp::Mul, Type::I32) => Kind::Mul32,
        _ => Kind::Binary(op, ty),
    }
}

/// Turns a comparison of integers into `Less` if it can, and else into `Equal`.
fn compare(condition: Condition, fused: &mut FusedOperation) {
    use Condition::{Eq, Ge, Gt, Le, Lt, Ne, UGe, UGt, ULe, ULt};
    let (left, right) = (fused.left, fused.right);
    // Adding the least integer to both sides turns their unsigned order into a signed one.
    let unsigned = |left: Source, right: Source| (left.plus(i64::MIN), right.plus(i64::MIN));
    (fused.kind, (fused.left, fused.right)) = match condition {
        Eq | Ne if let Some(constant) = right.as_constant() => {
            let difference = left.plus(constant.wrapping_neg());
            (Kind::Less(condition == Eq), unsigned(difference, Source::constant(1)))
        }
        Eq | Ne => (Kind::Equal(condition == Eq), (left, right)),
        Lt | Ge => (Kind::Less(condition == Lt), (left, right)),
        Gt | Le => (Kind::Less(condition == Gt), (right, left)),
        ULt | UGe => (Kind::Less(condition == ULt), unsigned(left, right)),
        UGt | ULe => (Kind::Less(condition == UGt), unsigned(right, left)),
        _ => return,
    }
}

/// A call is fused if its arguments can stay where they are.
fn call(callee: &Routine, signature: &Signature, fused: &mut FusedOperation) -> Option<Kind> {
    let procedure = &callee.procedure;
    let parameters = || signature.parameters.iter().copied();
    let is_plain = *signature == procedure.signature
        && signature.variadic_from.is_none()
        && parameters().all(|parameter| matches!(parameter, Parameter::Scalar(_)))
        && Places::after(parameters()).stack_bytes == 0
        && procedure.frame_align == u64::from(STACK_ALIGN)
        && procedure.cells < WINDOW;
    fused.right = Source::cell(procedure.locals.len() as u16).plus(procedure.frame_size as i64);
    fused.target = callee.start;
    is_plain.then_some(Kind::Call { parameters: parameters().len() as u8 })
}
