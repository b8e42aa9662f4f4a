//! Calls, parameters and results, by the System V convention.

use iced_x86::Code;

use super::{Selector, class_of, register_of, size_of};
use crate::abi::aggregate::va_list;
use crate::abi::arguments::{self, Places};
use crate::ir::{Inst, Op, Parameter, Signature, Type, Value};
use crate::x86::assembly::Region;
use crate::x86::function::{FrameSlot, FrameSlotData, SlotKind};
use crate::x86::inst::{Address, AddressBase, MachineInst, Opcode, Operand};
use crate::x86::registers::{
    Class, GENERAL_ARGUMENTS, GENERAL_RESULTS, R11, RAX, RSP, Reg, RegSet, SSE_ARGUMENTS, Size,
};

#[derive(Clone, Copy)]
enum Place {
    Register(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

fn next_place(places: &mut Places, parameter: Parameter) -> Place {
    match places.next(parameter) {
        arguments::Place::General(index) => Place::Register(GENERAL_ARGUMENTS[index]),
        arguments::Place::Sse(index) => Place::Register(SSE_ARGUMENTS[index]),
        arguments::Place::Stack(offset) => Place::Stack(offset),
    }
}

fn result_registers(types: &[Type]) -> impl Iterator<Item = Reg> {
    let (mut general, mut sse) = (GENERAL_RESULTS.iter(), SSE_ARGUMENTS.iter());
    types.iter().filter_map(move |&ty| match class_of(ty) {
        Class::General => general.next().copied(),
        Class::Sse => sse.next().copied(),
    })
}

/// Where `va_arg` finds the arguments that follow the named ones.
#[derive(Clone, Copy)]
pub struct Variadic {
    named: Places,
    save_area: FrameSlot,
    overflow: FrameSlot,
}

const SSE_SAVE_START: usize = va_list::GENERAL_END as usize;

impl Selector<'_> {
    /// The code that takes the parameters from where the caller put them.
    pub(super) fn parameters(&mut self) -> Vec<MachineInst> {
        let function = self.function;
        let mut places = Places::default();
        let parameters = function.parameters.iter().zip(&function.signature.parameters);
        let parameters: Vec<_> =
            parameters.map(|(&value, &how)| (value, how, next_place(&mut places, how))).collect();
        if function.signature.variadic_from.is_some() {
            self.save_argument_registers(places);
        }
        // Those in registers go first, which frees the registers.
        for &(value, _, place) in &parameters {
            if let Place::Register(reg) = place {
                self.selected.arrivals.push((value, reg.into()));
            }
            if let Place::Register(reg) = place
                && (!function.in_ssa || self.usage.count(value) > 0)
            {
                self.emit(Opcode::Mov, self.size(value), register_of(value), reg);
            }
        }
        for &(value, how, place) in &parameters {
            let Place::Stack(offset) = place else { continue };
            let (reg, variable) = (register_of(value), function.variable_of(value).into());
            let size = if let Parameter::Memory { size, .. } = how { size } else { 8 };
            let kind = SlotKind::Incoming(offset);
            let slot = self.machine.slots.push(FrameSlotData { size, align: 8, variable, kind });
            if let Parameter::Scalar(_) = how {
                self.selected.arrivals.push((value, slot.into()));
            }
            if function.in_ssa && self.usage.count(value) == 0 {
                continue;
            } else if let Parameter::Scalar(ty) = how {
                self.machine.registers[reg].home = slot.into();
                self.emit(Opcode::Mov, size_of(ty), reg, slot);
            } else {
                self.emit(Opcode::Lea, Size::Qword, reg, slot);
            }
        }
        self.align_slots();
        self.code.drain(..).map(|inst| MachineInst { region: Region::Prologue, ..inst }).collect()
    }

    fn save_argument_registers(&mut self, named: Places) {
        let mut slot = |size, kind| {
            self.machine.slots.push(FrameSlotData { size, align: 16, variable: None.into(), kind })
        };
        let save_area = slot(va_list::VECTOR_END, SlotKind::RegisterSaveArea);
        let overflow = slot(0, SlotKind::Incoming(named.stack_bytes));
        self.variadic = Some(Variadic { named, save_area, overflow });
        let at = |offset: usize| Address::new(AddressBase::Frame(save_area), offset as i32);
        for (index, reg) in GENERAL_ARGUMENTS.into_iter().enumerate().skip(named.general) {
            self.emit(Opcode::Mov, Size::Qword, at(index * 8), reg);
        }
        for (index, reg) in SSE_ARGUMENTS.into_iter().enumerate().skip(named.sse) {
            self.emit(Opcode::Mov, Size::Qword, at(SSE_SAVE_START + index * 16), reg);
        }
    }

    pub(super) fn start_varargs(&mut self, list: Value) {
        let Variadic { named, save_area, overflow } =
            self.variadic.expect("the function is variadic");
        let list = self.address(list);
        self.emit(Opcode::Mov, Size::Dword, list, named.general as i64 * 8);
        self.emit(
            Opcode::Mov,
            Size::Dword,
            list.plus(va_list::VECTOR_OFFSET as i32),
            (SSE_SAVE_START + named.sse * 16) as i64,
        );
        for (offset, slot) in [(va_list::STACK_AREA, overflow), (va_list::SAVE_AREA, save_area)] {
            let pointer = self.temporary(Type::Ptr);
            self.emit(Opcode::Lea, Size::Qword, pointer, slot);
            self.emit(Opcode::Mov, Size::Qword, list.plus(offset as i32), pointer);
        }
    }

    pub(super) fn call(&mut self, signature: &Signature) {
        let (function, call) = (self.function, self.root);
        let callee = function.operand(call, 0);
        let target = match function.as_symbol(callee) {
            Some(symbol) => Operand::Function(symbol),
            None => self.register(callee).into(),
        };
        let arguments = self.pass_arguments(signature);
        self.leave_avx();
        if self.is_tail_call(call) {
            // No argument is passed in r11, and the epilogue does not restore it.
            let target = target.reg().map_or(target, |pointer| {
                self.emit(Opcode::Mov, Size::Qword, R11, pointer);
                R11.into()
            });
            return self.emit_one(Opcode::TailCall { arguments }, Size::Qword, target);
        }
        self.emit_one(Opcode::Call { arguments }, Size::Qword, target);
        for (result, reg) in function[call].results().zip(result_registers(&signature.results)) {
            if self.is_demanded[result] || function.is_assignable(result) {
                self.emit(Opcode::Mov, self.size(result), register_of(result), reg);
            }
        }
    }

    fn is_tail_call(&self, call: Inst) -> bool {
        let function = self.function;
        let (Op::Call(signature), true) = (function[call].op, function[call].flags.tail) else {
            return false;
        };
        let mut places = Places::default();
        let returns_it = |ret: Inst| {
            function[ret].op == Op::Return
                && (function.operands(ret).len() == 0
                    || function.operands(ret).eq(function[call].results()))
        };
        function.next_code(call).is_some_and(returns_it)
            && function.signatures[signature]
                .parameters
                .iter()
                .all(|&it| matches!(next_place(&mut places, it), Place::Register(_)))
    }

    /// Code that uses plain SSE runs slowly while the upper halves of the registers are in use.
    fn leave_avx(&mut self) {
        if self.uses_avx {
            self.emit_all(Opcode::Vex(Code::VEX_Vzeroupper), [Size::Qword; 2], &[]);
        }
    }

    /// Gives the registers that it has filled.
    fn pass_arguments(&mut self, signature: &Signature) -> RegSet {
        let mut places = Places::default();
        let mut in_registers = Vec::new();
        // Those on the stack go first, since copying one may need the argument registers.
        for (value, &how) in self.function.operands(self.root).skip(1).zip(&signature.parameters) {
            match (next_place(&mut places, how), how) {
                (Place::Register(reg), _) => in_registers.push((reg, value)),
                (Place::Stack(offset), Parameter::Scalar(ty)) => {
                    let source = self.register_or_immediate(value);
                    self.emit(Opcode::Mov, size_of(ty), Address::at(RSP, offset as i32), source);
                }
                (Place::Stack(offset), Parameter::Memory { size, .. }) => {
                    let source = self.address(value);
                    self.fill(Address::at(RSP, offset as i32), Some(source), size.into());
                }
            }
        }
        self.machine.outgoing_bytes = self.machine.outgoing_bytes.max(places.stack_bytes);
        in_registers.iter().for_each(|&(reg, value)| self.move_into(reg, value));
        let mut filled: RegSet = in_registers.iter().map(|&(reg, _)| reg).collect();
        if signature.variadic_from.is_some() {
            self.emit(Opcode::Mov, Size::Dword, RAX, places.sse as i64);
            filled.insert(RAX);
        }
        filled
    }

    pub(super) fn ret(&mut self) {
        let function = self.function;
        let last = function
            .insts_backwards(self.current_block())
            .skip(1)
            .find(|&it| !function[it].op.is_binding());
        if last.is_some_and(|last| self.is_tail_call(last)) {
            return;
        }
        let first = self.code.len();
        let registers = || result_registers(&function.signature.results);
        for (value, reg) in function.operands(self.root).zip(registers()) {
            self.move_into(reg, value);
        }
        self.leave_avx();
        self.emit_all(Opcode::Ret { results: registers().collect() }, [Size::Qword; 2], &[]);
        // No line of a Toy program says that it ends with status 0.
        let span = function[self.root].origin.span;
        if span.start == span.end {
            self.code[first..].iter_mut().for_each(|inst| inst.region = Region::Epilogue);
        }
    }
}
