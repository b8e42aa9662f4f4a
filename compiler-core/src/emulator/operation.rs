//! The operations of the fast loop.
//!
//! An operation's kind fixes the arithmetic, the width and where the operands are, so the loop
//! makes one decision per instruction. Only what compilers emit often has a kind of its own.

use super::flags::Condition;
use super::float::{Arithmetic, Precision};
use super::instruction::{Address, Register, VectorRegister};
use super::integer::{Binary, Signedness, Unary, Width};
use super::packed::Halfwise;

/// A register or an immediate. The one that is absent is zero, so the value is their sum.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Source {
    pub register: Register,
    pub immediate: i32,
}

/// How much of a vector register an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// 128 bits, keeping the upper ones.
    Legacy,
    /// 128 bits, clearing the upper ones.
    Vex128,
    Vex256,
}

/// The destination comes first. `Load` in a name means that the source is in memory, and `Memory`
/// that the destination is. Jumps hold the number of their target.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Operation {
    Nothing,
    Move32(Register, Register),
    Move64(Register, Register),
    MoveConstant(Register, u64),
    MoveIf(Register, Register, Condition, Width),
    SetIf(Register, Condition),
    /// The widths of the source and of the destination.
    SignExtend(Register, Register, Width, Width),
    SignExtend32(Register, Register),
    ZeroExtend(Register, Register, Width),
    LoadAddress32(Register, Address),
    LoadAddress64(Register, Address),
    Load8(Register, Address),
    Load16(Register, Address),
    Load32(Register, Address),
    Load64(Register, Address),
    LoadSigned8(Register, Address, Width),
    LoadSigned16(Register, Address, Width),
    LoadSigned32(Register, Address),
    /// An address without an index, such as a local variable's: the base comes before the
    /// register that is stored, and the displacement last.
    LoadNear32(Register, Register, i32),
    LoadNear64(Register, Register, i32),
    StoreNear32(Register, Register, i32),
    StoreNear64(Register, Register, i32),
    Store8(Address, Source),
    Store16(Address, Source),
    Store32(Address, Source),
    Store64(Address, Source),

    Add32(Register, Source),
    Add64(Register, Source),
    Subtract32(Register, Source),
    Subtract64(Register, Source),
    And32(Register, Source),
    And64(Register, Source),
    Or32(Register, Source),
    Or64(Register, Source),
    Xor32(Register, Source),
    Xor64(Register, Source),
    ShiftLeft32(Register, Source),
    ShiftLeft64(Register, Source),
    ShiftRight32(Register, Source),
    ShiftRight64(Register, Source),
    ShiftRightSigned32(Register, Source),
    ShiftRightSigned64(Register, Source),
    RotateLeft32(Register, Source),
    Multiply32(Register, Register, Source),
    Multiply64(Register, Register, Source),
    MultiplyLoad(Register, Address, Source, Width),
    AddLoad32(Register, Address),
    AddLoad64(Register, Address),
    AddMemory32(Address, Source),
    AddMemory64(Address, Source),
    /// The rarer arithmetic makes a second decision.
    Binary(Register, Source, Binary, Width),
    BinaryLoad32(Register, Address, Binary),
    BinaryLoad64(Register, Address, Binary),
    BinaryMemory32(Address, Source, Binary),
    BinaryMemory64(Address, Source, Binary),
    Unary32(Register, Unary),
    Unary64(Register, Unary),
    SpreadSign32,
    SpreadSign64,
    MultiplyWide64(Register, Signedness),
    Divide32(Register, Signedness),
    Divide64(Register, Signedness),
    DivideLoad32(Address, Signedness),
    DivideLoad64(Address, Signedness),

    Compare8(Register, Source),
    Compare32(Register, Source),
    Compare64(Register, Source),
    CompareLoad32(Register, Address),
    CompareLoad64(Register, Address),
    CompareMemory8(Address, Source),
    CompareMemory32(Address, Source),
    CompareMemory64(Address, Source),
    CompareMemory(Address, Source, Binary, Width),
    Test8(Register, Source),
    Test32(Register, Source),
    Test64(Register, Source),

    Push(Source),
    Pop(Register),
    /// `sub rsp`, which also keeps track of the stack's depth.
    GrowStack(Source),
    Leave,
    Jump(u32),
    JumpIf(Condition, u32),
    JumpToRegister(Register),
    /// With the return address.
    Call(u32, u32),
    CallRegister(Register, u32),
    Return,

    MoveVector(VectorRegister, VectorRegister),
    /// The address must be a multiple of the number.
    LoadVector(VectorRegister, Address, Form, u8),
    StoreVector(Address, VectorRegister, Form, u8),
    /// The target and the left operand. There is no room for the function, which is in the instruction.
    PackedLoad([VectorRegister; 2], Address, Form, u8),
    /// The target and both operands, and the immediate.
    Packed([VectorRegister; 3], Form, u8, Halfwise),
    /// The commonest cases of the four above, which need not ask for their form.
    PackedLegacy(VectorRegister, VectorRegister, u8, Halfwise),
    LoadUnaligned(VectorRegister, Address),
    StoreUnaligned(Address, VectorRegister),
    MoveDouble(VectorRegister, VectorRegister),
    MoveToVector(VectorRegister, Register, Width),
    MoveFromVector(Register, VectorRegister, Width),
    LoadFloat(VectorRegister, Address),
    LoadDouble(VectorRegister, Address),
    StoreFloat(Address, VectorRegister),
    StoreDouble(Address, VectorRegister),
    AddDouble(VectorRegister, VectorRegister),
    SubtractDouble(VectorRegister, VectorRegister),
    MultiplyDouble(VectorRegister, VectorRegister),
    Double(VectorRegister, VectorRegister, Arithmetic),
    DoubleLoad(VectorRegister, Address, Arithmetic),
    Float(VectorRegister, VectorRegister, Arithmetic),
    FloatLoad(VectorRegister, Address, Arithmetic),
    CompareScalar(VectorRegister, VectorRegister, Precision),
    IntegerToFloat(VectorRegister, Register, Width, Precision),
    TruncateFloat(Register, VectorRegister, Width, Precision),

    /// Has no kind of its own; `execute` does it.
    General,
    /// Ends the fast loop, for the machine to take this step itself.
    Unusual,
}

const _: () = assert!(size_of::<Operation>() == 16);
