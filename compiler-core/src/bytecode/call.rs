//! Calls and returns.
//!
//! To the program, the arguments simply become the callee's first locals. On the way they are
//! sorted as System V sorts them, because the library and `va_arg` expect that, and because C may
//! call a function through a type that is not quite its own.

use super::code::Operation;
use super::fused::WINDOW;
use super::link::{Routine, address_of};
use super::machine::Frame;
use super::step::Stepper;
use crate::abi::aggregate::va_list;
use crate::abi::arguments::{Place, Places, STACK_ALIGN};
use crate::ir::{Parameter, Signature, Type};
use crate::runtime::layout::{STACK_END, STACK_SIZE, STACK_START};
use crate::runtime::library::{Arguments, Function, Interrupt, RUBBISH, Reply};
use crate::runtime::{Access, BadAccess, Entry, FaultKind, Returned};

/// Each call takes this much of the guest's stack besides its slots, so that endless recursion
/// ends as it does natively.
pub const LINKAGE_SIZE: u64 = 16;
pub const MAX_CALL_DEPTH: usize = (STACK_SIZE / LINKAGE_SIZE) as usize;
/// The locals and operands of all calls in progress.
const MAX_CELLS: usize = 1 << 23;

/// A variadic function's frame starts with a fresh `va_list`, and then the arguments behind it.
const SAVE_AREA_OFFSET: u64 = va_list::SIZE.next_multiple_of(STACK_ALIGN as u64);
pub const VARIADIC_AREA_SIZE: u64 = SAVE_AREA_OFFSET + va_list::VECTOR_END as u64;

/// Arguments or results on their way.
struct Transfer {
    general: [u64; 6],
    sse: [u64; 8],
    /// The address of those that are in memory. The stack is free below it.
    stack: u64,
}

impl Transfer {
    fn new(integers: &[u64], stack: u64) -> Transfer {
        let mut transfer = Transfer { general: [RUBBISH; 6], sse: [RUBBISH; 8], stack };
        transfer.general[..integers.len()].copy_from_slice(integers);
        transfer
    }
}

fn scalars(types: &[Type]) -> impl Iterator<Item = Parameter> + Clone {
    types.iter().map(|&ty| Parameter::Scalar(ty))
}

/// Whether a frame may start at this address.
#[inline(always)]
pub fn is_on_stack(address: u64) -> bool {
    (STACK_START..STACK_END).contains(&address)
}

impl Stepper<'_> {
    /// Enters a routine that nothing has called.
    pub fn start(&mut self, routine: &Routine, entry: &Entry) -> Result<(), Interrupt> {
        let mut transfer = Transfer::new(&entry.integers, entry.stack_pointer);
        transfer.sse[..entry.floats.len()].copy_from_slice(&entry.floats);
        self.enter(routine, &transfer, 0)
    }

    /// The arguments are in the cells from `bottom` up.
    pub fn call(
        &mut self,
        callee: u64,
        signature: &Signature,
        bottom: usize,
    ) -> Result<(), Interrupt> {
        let transfer = self.send(signature.parameters.iter().copied(), bottom)?;
        self.call_with(callee, &transfer, bottom)
    }

    fn call_with(
        &mut self,
        callee: u64,
        transfer: &Transfer,
        bottom: usize,
    ) -> Result<(), Interrupt> {
        if let Some(routine) = self.program.routine_at(callee) {
            let caller = Frame { resume: None, ..self.state.frame };
            self.enter(routine, transfer, bottom)?;
            self.state.callers.push(caller);
            return Ok(());
        }
        match self.program.image.library_function_at(callee) {
            Some(function) => self.call_library(function, transfer, bottom),
            None => Err(BadAccess { address: callee, access: Access::Execute }.into()),
        }
    }

    fn enter(
        &mut self,
        routine: &Routine,
        transfer: &Transfer,
        base: usize,
    ) -> Result<(), Interrupt> {
        let procedure = &routine.procedure;
        let address =
            transfer.stack.wrapping_sub(procedure.frame_size) & !(procedure.frame_align - 1);
        let end = base + procedure.cells.max(WINDOW);
        if !is_on_stack(address) || end > MAX_CELLS || self.state.callers.len() >= MAX_CALL_DEPTH {
            return Err(FaultKind::StackOverflow.into());
        }
        if self.state.cells.len() < end {
            self.state.cells.resize((end + base).min(MAX_CELLS), 0);
        }
        let parameters = &procedure.signature.parameters;
        let named = self.receive(parameters.iter().copied(), transfer, base)?;
        self.state.cells[base..][parameters.len()..procedure.locals.len()].fill(0);
        if procedure.signature.variadic_from.is_some() {
            self.save_variadic_arguments(transfer, named, address)?;
        }
        let (position, base) = (routine.start, base as u32);
        self.state.frame = Frame { position, base, resume: None, address, stack_pointer: address };
        Ok(())
    }

    fn save_variadic_arguments(
        &mut self,
        transfer: &Transfer,
        named: Places,
        frame: u64,
    ) -> Result<(), BadAccess> {
        let (memory, area) = (&mut self.process.memory, frame + SAVE_AREA_OFFSET);
        let field = |offset: i64| frame + offset as u64;
        let next_sse = va_list::GENERAL_END + 16 * named.sse as u32;
        memory.store(field(va_list::GENERAL_OFFSET), (8 * named.general as u32).to_le_bytes())?;
        memory.store(field(va_list::VECTOR_OFFSET), next_sse.to_le_bytes())?;
        memory
            .store_u64(field(va_list::STACK_AREA), transfer.stack + u64::from(named.stack_bytes))?;
        memory.store_u64(field(va_list::SAVE_AREA), area)?;
        let saved =
            transfer.general.into_iter().chain(transfer.sse.into_iter().flat_map(|it| [it, 0]));
        saved
            .zip((area..).step_by(8))
            .try_for_each(|(bits, address)| memory.store_u64(address, bits))
    }

    /// The results are in the cells from `bottom` up.
    pub fn give_back(&mut self, results: &[Type], bottom: usize) -> Result<(), Interrupt> {
        let transfer = self.send(scalars(results), bottom)?;
        if let Some(caller) = self.state.callers.pop() {
            self.state.frame = caller;
            return self.finish_call(&transfer);
        }
        let status = if results.is_empty() { 0 } else { transfer.general[0] };
        let hook = self.process.finish(Returned { integer: status, float: transfer.sse[0] })?;
        match self.program.routine_at(hook) {
            Some(hook) => self.enter(hook, &Transfer::new(&[status], self.state.frame.address), 0),
            None => Err(Interrupt::Exit(status as u8)),
        }
    }

    /// Pushes the results of the call that the frame is at, and goes on after it.
    fn finish_call(&mut self, transfer: &Transfer) -> Result<(), Interrupt> {
        let Frame { position, base, .. } = self.state.frame;
        let routine = self.program.routine(position);
        let Operation::Call(_, signature) = routine.instruction(position).operation else {
            unreachable!("a caller stands at a call")
        };
        let results = &routine.procedure.signatures[signature].results;
        let bottom = base as usize + routine.top(position + 1) - results.len();
        self.receive(scalars(results), transfer, bottom)?;
        self.state.frame.position += 1;
        Ok(())
    }

    fn call_library(
        &mut self,
        function: &Function,
        transfer: &Transfer,
        bottom: usize,
    ) -> Result<(), Interrupt> {
        self.library_function = Some(function.name);
        let arguments = Arguments::new(&transfer.general, &transfer.sse, transfer.stack);
        let mut results = Transfer::new(&[0], 0);
        match function.call(self.process, arguments, self.state.executed)? {
            Reply::Nothing => {}
            Reply::Integer(value) => results.general[0] = value,
            Reply::Pair(first, second) => results = Transfer::new(&[first, second], 0),
            Reply::Float(bits) => results.sse[0] = bits,
            Reply::Jump(callee) => return self.call_with(callee, transfer, bottom),
            Reply::SaveContext(buffer) => {
                let Frame { position, stack_pointer, .. } = self.state.frame;
                let context =
                    [self.state.callers.len() as u64, address_of(position), stack_pointer];
                self.process.memory.write(buffer, context.map(u64::to_le_bytes).as_flattened())?;
            }
            Reply::RestoreContext { buffer, value } => {
                self.unwind(buffer)?;
                results.general[0] = value.into();
            }
        }
        self.finish_call(&results)
    }

    /// Goes back to the call that saved `buffer`, if its function is still running.
    fn unwind(&mut self, buffer: u64) -> Result<(), BadAccess> {
        let word = |index: u64| self.process.memory.load_u64(buffer.wrapping_add(8 * index));
        let (depth, address, stack_pointer) = (word(0)?, word(1)?, word(2)?);
        let revived = || {
            let (depth, position) =
                (usize::try_from(depth).ok()?, self.program.position_of(address)?);
            let frame = self.state.callers.iter().chain([&self.state.frame]).nth(depth)?;
            let routine = self.program.routine(position);
            let fits = routine.start == self.program.routine(frame.position).start
                && matches!(routine.instruction(position).operation, Operation::Call(..));
            fits.then_some((depth, Frame { position, stack_pointer, ..*frame }))
        };
        let (depth, frame) = revived().ok_or(BadAccess { address, access: Access::Execute })?;
        self.state.callers.truncate(depth);
        self.state.frame = frame;
        Ok(())
    }

    fn send(
        &mut self,
        parameters: impl Iterator<Item = Parameter> + Clone,
        bottom: usize,
    ) -> Result<Transfer, BadAccess> {
        let align = parameters.clone().fold(STACK_ALIGN, |most, parameter| match parameter {
            Parameter::Memory { align, .. } => most.max(align),
            Parameter::Scalar(_) => most,
        });
        let size = Places::after(parameters.clone()).stack_bytes;
        let stack =
            self.state.frame.stack_pointer.wrapping_sub(size.into()) & !u64::from(align - 1);
        let (mut transfer, mut places) = (Transfer::new(&[], stack), Places::default());
        let memory = &mut self.process.memory;
        for (parameter, &value) in parameters.zip(&self.state.cells[bottom..]) {
            match (places.next(parameter), parameter) {
                (Place::General(index), _) => transfer.general[index] = value as u64,
                (Place::Sse(index), _) => transfer.sse[index] = value as u64,
                (Place::Stack(offset), Parameter::Scalar(_)) => {
                    memory.store_u64(stack.wrapping_add(offset.into()), value as u64)?
                }
                (Place::Stack(offset), Parameter::Memory { size, .. }) => {
                    memory.copy(stack.wrapping_add(offset.into()), value as u64, size.into())?
                }
            }
        }
        Ok(transfer)
    }

    /// Gives the places that it has taken.
    fn receive(
        &mut self,
        parameters: impl Iterator<Item = Parameter>,
        transfer: &Transfer,
        bottom: usize,
    ) -> Result<Places, BadAccess> {
        let mut places = Places::default();
        for (parameter, cell) in parameters.zip(&mut self.state.cells[bottom..]) {
            let bits = match (places.next(parameter), parameter) {
                (Place::General(index), _) => transfer.general[index],
                (Place::Sse(index), _) => transfer.sse[index],
                (Place::Stack(offset), Parameter::Memory { .. }) => {
                    transfer.stack + u64::from(offset)
                }
                (Place::Stack(offset), Parameter::Scalar(_)) => {
                    self.process.memory.load_u64(transfer.stack + u64::from(offset))?
                }
            };
            *cell = parameter.value_type().wrap(bits as i64);
        }
        Ok(places)
    }
}
