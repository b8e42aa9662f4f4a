//! Machine instructions as the back end works on them: x86's own two-address forms, destination
//! first, with registers that may still be virtual and frame slots that have no address yet.

use cranelift_entity::packed_option::PackedOption;
use iced_x86::Code;

use super::assembly::{Cfi, Region};
use super::function::FrameSlot;
use super::registers::{CALLER_SAVED, RAX, RCX, RDI, RDX, RSI, Reg, RegSet, Size};
use crate::ir::{Block, Origin, Symbol, Variable};

#[derive(Clone, Copy, Debug)]
pub struct MachineInst {
    pub opcode: Opcode,
    pub operands: [Operand; 3],
    /// The widths of the first two operands.
    pub sizes: [Size; 2],
    /// A last immediate that picks a variant, as in `cmpps`.
    pub selector: Option<u8>,
    pub origin: Origin,
    pub region: Region,
    /// The source variables that the first two operands hold, once registers are real.
    pub names: [PackedOption<Variable>; 2],
    /// For the allocation checker and the tracking of variables: the place in its block before
    /// allocation, from 1. What is added later, or comes from another block, has 0.
    pub serial: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Within one class of registers, or to or from memory. Between registers it is a plain copy:
    /// it promises nothing about bits beyond its size, so it may be coalesced away.
    Mov,
    /// From one class of registers to the other.
    MoveBits,
    ZeroExtend,
    SignExtend,
    Lea,
    /// `xor` of a register with itself, which does not read it.
    Clear,
    Alu(Alu),
    Test,
    Imul,
    /// `destination = source * immediate`
    ImulImmediate,
    /// `rdx:rax = rax * operand`
    WideMul {
        signed: bool,
    },
    /// `rax, rdx = rdx:rax / operand`
    Divide {
        signed: bool,
    },
    /// `cdq` or `cqo`
    SignIntoRdx,
    Unary(Unary),
    Shift(Shift),
    Set(Flag),
    Cmov(Flag),
    /// An instruction of one form: a register, then a register or memory, then perhaps more.
    Fixed(Code, Role),
    /// An AVX instruction, which only writes its first operand.
    Vex(Code),
    RepMovs,
    RepStos,
    Push,
    Pop,
    Leave,
    Call {
        arguments: RegSet,
    },
    /// A jump to another function, once the frame is gone.
    TailCall {
        arguments: RegSet,
    },
    Jmp,
    Jcc(Flag),
    Ret {
        results: RegSet,
    },
    Ud2,
    /// Starts the life of a register whose bits do not matter. It is not emitted.
    Undefined,
    Cfi(Cfi),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Neg,
    Not,
    Inc,
    Dec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Shl,
    Shr,
    Sar,
    Rol,
}

/// A condition on the flags. Each stands next to its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NotSign,
    Parity,
    NotParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Flag {
    pub fn negated(self) -> Flag {
        use Flag::*;
        #[rustfmt::skip]
        let opposites = [
            AboveOrEqual, Below, NotEqual, Equal, Above, BelowOrEqual, NotSign, Sign,
            NotParity, Parity, GreaterOrEqual, Less, Greater, LessOrEqual,
        ];
        opposites[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    /// Read, then written.
    Update,
}

impl Role {
    pub fn reads(self) -> bool {
        self != Role::Write
    }

    pub fn writes(self) -> bool {
        self != Role::Read
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    Reg(Reg),
    Immediate(i64),
    Memory(Address),
    Block(Block),
    Function(Symbol),
}

/// `base + index * scale + displacement`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: AddressBase,
    pub index: PackedOption<Reg>,
    pub scale: u8,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressBase {
    None,
    Reg(Reg),
    Frame(FrameSlot),
    /// Just above the arguments of calls, which is where `alloca` puts its block.
    AboveOutgoing,
    /// The thread's own block, which `fs` points at.
    Thread,
    /// Relative to `rip`, which leaves no room for an index. So is the next.
    Symbol(Symbol),
    /// The cell of the global offset table that holds the symbol's address.
    Got(Symbol),
}

impl Address {
    pub fn new(base: AddressBase, displacement: i32) -> Address {
        Address { base, index: None.into(), scale: 1, displacement }
    }

    pub fn at(reg: Reg, displacement: i32) -> Address {
        Address::new(AddressBase::Reg(reg), displacement)
    }

    pub fn indexed(self, index: Reg, scale: u8) -> Address {
        Address { index: index.into(), scale, ..self }
    }

    pub fn plus(self, bytes: i32) -> Address {
        Address { displacement: self.displacement + bytes, ..self }
    }

    pub fn registers(self) -> impl Iterator<Item = Reg> {
        let base = if let AddressBase::Reg(reg) = self.base { Some(reg) } else { None };
        base.into_iter().chain(self.index.expand())
    }
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn frame_slot(self) -> Option<FrameSlot> {
        match self {
            Operand::Memory(Address { base: AddressBase::Frame(slot), .. }) => Some(slot),
            _ => None,
        }
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Operand::Memory(_))
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Operand::Reg(reg)
    }
}

impl From<i64> for Operand {
    fn from(immediate: i64) -> Self {
        Operand::Immediate(immediate)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Self {
        Operand::Memory(address)
    }
}

impl From<FrameSlot> for Operand {
    fn from(slot: FrameSlot) -> Self {
        Operand::Memory(Address::new(AddressBase::Frame(slot), 0))
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Self {
        Operand::Block(block)
    }
}

impl MachineInst {
    pub fn new(opcode: Opcode, size: Size, given: &[Operand], origin: Origin) -> Self {
        let mut operands = [Operand::None; 3];
        operands[..given.len()].copy_from_slice(given);
        let (sizes, names) = ([size; 2], [None.into(); 2]);
        MachineInst {
            opcode,
            operands,
            sizes,
            selector: None,
            origin,
            region: Region::Body,
            names,
            serial: 0,
        }
    }

    /// Another instruction that stands in for this one, or serves it.
    pub fn beside(&self, opcode: Opcode, size: Size, operands: &[Operand]) -> Self {
        MachineInst { region: self.region, ..MachineInst::new(opcode, size, operands, self.origin) }
    }

    /// What happens to an operand. Only the first is ever written.
    pub fn role(&self, index: usize) -> Role {
        use Opcode::*;
        match self.opcode {
            _ if index > 0 => Role::Read,
            Mov | MoveBits | ZeroExtend | SignExtend | Lea | Clear => Role::Write,
            ImulImmediate | Set(_) | Pop | Vex(_) | Undefined => Role::Write,
            Alu(self::Alu::Cmp) => Role::Read,
            Alu(_) | Imul | Unary(_) | Shift(_) | Cmov(_) => Role::Update,
            Fixed(_, role) => role,
            _ => Role::Read,
        }
    }

    /// Whether the instruction has a form with memory in this place. None takes two.
    pub fn accepts_memory(&self, index: usize) -> bool {
        use Opcode::*;
        let has_form = match self.opcode {
            Mov => match self.operands[1] {
                Operand::Immediate(wide) => i32::try_from(wide).is_ok(),
                _ => true,
            },
            Alu(_) => true,
            ZeroExtend | SignExtend | Imul | ImulImmediate | Cmov(_) | Fixed(..) => index == 1,
            Test | WideMul { .. } | Divide { .. } | Unary(_) | Shift(_) | Set(_) => index == 0,
            Call { .. } | Jmp | Undefined => index == 0,
            _ => false,
        };
        has_form && index < 2 && !self.operands.iter().any(|operand| operand.is_memory())
    }

    /// The registers that it reads and writes without naming them.
    pub fn implicit_registers(&self) -> (RegSet, RegSet) {
        const PAIR: RegSet = RegSet::of(&[RAX, RDX]);
        const MOVS: RegSet = RegSet::of(&[RDI, RSI, RCX]);
        const ACCUMULATOR: RegSet = RegSet::of(&[RAX]);
        match self.opcode {
            Opcode::WideMul { .. } => (ACCUMULATOR, PAIR),
            Opcode::Divide { .. } => (PAIR, PAIR),
            Opcode::SignIntoRdx => (ACCUMULATOR, PAIR - ACCUMULATOR),
            Opcode::RepMovs => (MOVS, MOVS),
            Opcode::RepStos => const { (RegSet::of(&[RDI, RCX, RAX]), RegSet::of(&[RDI, RCX])) },
            Opcode::Call { arguments } => (arguments, CALLER_SAVED),
            Opcode::Ret { results: read } | Opcode::TailCall { arguments: read } => {
                (read, RegSet::EMPTY)
            }
            _ => (RegSet::EMPTY, RegSet::EMPTY),
        }
    }

    /// The register that it names and writes.
    pub fn written(&self) -> Option<Reg> {
        self.operands[0].reg().filter(|_| self.role(0).writes())
    }

    /// The registers that it names and reads.
    pub fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
        for (index, operand) in self.operands.iter().enumerate() {
            match *operand {
                Operand::Reg(reg) if self.role(index).reads() => visit(reg),
                Operand::Memory(address) => address.registers().for_each(&mut visit),
                _ => {}
            }
        }
    }

    /// All registers that it names.
    pub fn for_each_register(&self, mut visit: impl FnMut(Reg)) {
        self.for_each_read(&mut visit);
        self.written().filter(|_| !self.role(0).reads()).into_iter().for_each(visit);
    }

    pub fn map_registers(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        for operand in &mut self.operands {
            match operand {
                Operand::Reg(reg) => *reg = map(*reg),
                Operand::Memory(address) => {
                    if let AddressBase::Reg(base) = &mut address.base {
                        *base = map(*base);
                    }
                    address.index = address.index.map(&mut map).into();
                }
                _ => {}
            }
        }
    }

    /// The real registers that are live before it, given those that are live after it.
    pub fn live_before(&self, after: RegSet) -> RegSet {
        let mut live = (after - self.written_physical()) | self.implicit_registers().0;
        self.for_each_read(|reg| {
            if !reg.is_virtual() {
                live.insert(reg);
            }
        });
        live
    }

    pub fn written_physical(&self) -> RegSet {
        let named: RegSet = self.written().into_iter().filter(|reg| !reg.is_virtual()).collect();
        named | self.implicit_registers().1
    }

    /// Destination and source, for a move between registers.
    pub fn as_copy(&self) -> Option<(Reg, Reg)> {
        match (self.opcode, self.operands) {
            (Opcode::Mov, [Operand::Reg(to), Operand::Reg(from), _]) => Some((to, from)),
            _ => None,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, Opcode::Call { .. })
    }

    pub fn is_exit(&self) -> bool {
        matches!(self.opcode, Opcode::Ret { .. } | Opcode::TailCall { .. })
    }

    /// The slots that it names, until the frame is laid out.
    pub fn frame_slots(&self) -> impl Iterator<Item = FrameSlot> {
        self.operands.iter().filter_map(|operand| operand.frame_slot())
    }

    pub fn is_jump(&self) -> bool {
        matches!(self.opcode, Opcode::Jmp | Opcode::Jcc(_))
    }

    /// Whether no later instruction can depend on the flags from before it.
    pub fn ends_flags(&self) -> bool {
        let compares_floats = matches!(self.opcode, Opcode::Fixed(_, Role::Read));
        compares_floats
            || matches!(self.opcode, Opcode::Alu(_) | Opcode::Test | Opcode::Call { .. })
    }
}
