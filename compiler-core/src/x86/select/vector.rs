//! Vectors, in SSE2 or, in a function that has any of 256 bits, in AVX2. A vector shorter than its
//! register lies in the low bytes, and the rest is undefined.

use iced_x86::Code;

use super::packed::{self, Forms};
use super::{Selector, size_of};
use crate::ir::{BinaryOp, Condition, Conversion, Inst, LaneOp, Op, Type, UnaryOp, Value};
use crate::x86::inst::{Opcode, Operand, Role};
use crate::x86::registers::{Class, Reg, Size};

impl Selector<'_> {
    pub(super) fn vector_computation(&mut self, inst: Inst, to: Reg) {
        let function = self.function;
        let operand = |index| function.operand(inst, index);
        let (ty, from) = (function.ty(function.result(inst)), function.ty(operand(0)));
        let size = size_of(ty);
        let result = match function[inst].op {
            Op::Load => self.load_vector(ty, operand(0)),
            Op::Lanes(op) => self.across_lanes(op, ty, operand(0)),
            Op::Unary(op) => self.vector_unary(op, ty, operand(0)),
            Op::Binary(op) => self.vector_binary(op, ty, operand(0), operand(1)),
            Op::Compare(condition) => self.vector_compare(condition, from, operand(0), operand(1)),
            Op::Convert(conversion) => self.vector_convert(conversion, from, ty, operand(0)),
            Op::Select => {
                let [mask, if_true, if_false] =
                    [0, 1, 2].map(|index| self.register(operand(index)));
                let (kept, others) = (
                    self.packed(packed::AND, size, if_true, mask),
                    self.packed(packed::AND_NOT, size, mask, if_false),
                );
                self.packed(packed::OR, size, kept, others)
            }
            op => unreachable!("{op:?} does not work on vectors"),
        };
        self.emit(Opcode::Mov, size, to, result);
    }

    /// `left op right`, in a new register.
    fn packed(&mut self, forms: Forms, size: Size, left: Reg, right: impl Into<Operand>) -> Reg {
        let to = self.machine.new_register(Class::Sse, size);
        if self.uses_avx {
            self.emit_all(
                Opcode::Vex(forms.vex(size)),
                [size; 2],
                &[to.into(), left.into(), right.into()],
            );
        } else {
            self.emit(Opcode::Mov, size, to, left);
            self.emit(Opcode::Fixed(forms.legacy, Role::Update), size, to, right);
        }
        to
    }

    /// An instruction with one source, and perhaps an immediate.
    fn packed_from(
        &mut self,
        forms: Forms,
        sizes: [Size; 2],
        source: Reg,
        immediate: Option<i64>,
    ) -> Reg {
        let to = self.machine.new_register(Class::Sse, sizes[0]);
        let opcode = if self.uses_avx {
            Opcode::Vex(forms.vex(sizes[0].max(sizes[1])))
        } else {
            Opcode::Fixed(forms.legacy, Role::Write)
        };
        self.emit_all(
            opcode,
            sizes,
            &[to.into(), source.into(), immediate.map_or(Operand::None, Operand::Immediate)],
        );
        to
    }

    fn shuffle(&mut self, source: Reg, pattern: i64) -> Reg {
        self.packed_from(packed::SHUFFLE, [Size::Xmm; 2], source, Some(pattern))
    }

    /// A vector in constant memory, with the given lanes.
    fn lanes_in_memory(&mut self, ty: Type, lane_at: impl Fn(i64) -> i64) -> Operand {
        let (width, size) = (ty.lane().bytes() as usize, size_of(ty).bytes() as usize);
        let lanes = (0..(size / width) as i64).map(|index| lane_at(index).to_le_bytes());
        let bytes: Vec<u8> = lanes.flat_map(|lane| lane.into_iter().take(width)).collect();
        self.constant_in_memory(&bytes).into()
    }

    fn in_register(&mut self, size: Size, source: Option<Operand>) -> Reg {
        let to = self.machine.new_register(Class::Sse, size);
        match source {
            Some(source) => self.emit(Opcode::Mov, size, to, source),
            None => self.emit_one(Opcode::Clear, size, to),
        }
        to
    }

    fn load_vector(&mut self, ty: Type, pointer: Value) -> Reg {
        let (address, width) = (self.address(pointer), Size::of_bytes(ty.bytes()));
        if width < Size::Dword {
            let bits = self.temporary(Type::I16);
            self.emit(Opcode::Mov, width, bits, address);
            return self.bits_into_vector(bits, Size::Dword);
        }
        let to = self.temporary(ty);
        self.emit(Opcode::Mov, width, to, address);
        to
    }

    pub(super) fn store_vector(&mut self, pointer: Value, value: Value) {
        let (mut source, width) =
            (self.register(value), Size::of_bytes(self.function.ty(value).bytes()));
        if width < Size::Dword {
            let vector = std::mem::replace(&mut source, self.temporary(Type::I32));
            self.emit(Opcode::MoveBits, Size::Dword, source, vector);
        }
        let address = self.address(pointer);
        self.emit(Opcode::Mov, width, address, source);
    }

    fn bits_into_vector(&mut self, bits: Reg, size: Size) -> Reg {
        let to = self.machine.new_register(Class::Sse, Size::Xmm);
        self.emit(Opcode::MoveBits, size, to, bits);
        to
    }

    fn across_lanes(&mut self, op: LaneOp, ty: Type, value: Value) -> Reg {
        let (size, constant) = (size_of(ty), self.function.as_constant(value));
        if let Some(constant) = constant {
            let lane_at = |index: i64| {
                if op == LaneOp::Series { constant.wrapping_mul(index) } else { constant }
            };
            let lanes = (constant != 0).then(|| self.lanes_in_memory(ty, lane_at));
            return self.in_register(size, lanes);
        }
        let source = self.register(value);
        match op {
            LaneOp::Splat | LaneOp::Series => self.splat(ty, source),
            LaneOp::Join => {
                let high = self.register(self.function.operand(self.root, 1));
                let half = Size::of_bytes(ty.bytes() / 2);
                self.packed(packed::INTERLEAVE[half as usize], Size::Xmm, source, high)
            }
            LaneOp::High if self.size(value) == Size::Ymm => self.upper_half(source),
            LaneOp::High => {
                self.packed(packed::SHIFT_BYTES_DOWN, size, source, i64::from(ty.bytes()))
            }
            LaneOp::First if !ty.is_float() => {
                let to = self.temporary(ty);
                self.emit(Opcode::MoveBits, size.max(Size::Dword), to, source);
                to
            }
            LaneOp::Low | LaneOp::First => source,
        }
    }

    fn upper_half(&mut self, source: Reg) -> Reg {
        let to = self.machine.new_register(Class::Sse, Size::Xmm);
        let extract = Opcode::Vex(Code::VEX_Vextracti128_xmmm128_ymm_imm8);
        self.emit_all(extract, [Size::Xmm, Size::Ymm], &[to.into(), source.into(), 1.into()]);
        to
    }

    fn splat(&mut self, ty: Type, scalar: Reg) -> Reg {
        let width = size_of(ty.lane());
        let mut vector = if ty.lane().is_float() {
            scalar
        } else {
            self.bits_into_vector(scalar, width.max(Size::Dword))
        };
        if ty.lanes() == 1 {
            return vector;
        } else if self.uses_avx {
            return self.packed_from(
                packed::BROADCAST[width as usize],
                [size_of(ty), Size::Xmm],
                vector,
                None,
            );
        }
        for narrow in width as usize..Size::Dword as usize {
            vector = self.packed(packed::INTERLEAVE[narrow], Size::Xmm, vector, vector);
        }
        self.shuffle(vector, if width == Size::Qword { 0b01_00_01_00 } else { 0 })
    }

    fn vector_unary(&mut self, op: UnaryOp, ty: Type, value: Value) -> Reg {
        let (size, source, sign) = (size_of(ty), self.register(value), ty.lane().least());
        let (forms, mask) = match op {
            UnaryOp::Neg => {
                let zeros = self.in_register(size, None);
                return self.packed(packed::binary(BinaryOp::Sub, ty.lane()), size, zeros, source);
            }
            UnaryOp::FSqrt => {
                return self.packed_from(packed::square_root(ty.lane()), [size; 2], source, None);
            }
            UnaryOp::FNeg => (packed::XOR, sign),
            UnaryOp::FAbs => (packed::AND, !sign),
            _ => (packed::XOR, -1),
        };
        let mask = self.lanes_in_memory(ty, |_| mask);
        self.packed(forms, size, source, mask)
    }

    fn vector_binary(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Reg {
        let (size, lane) = (size_of(ty), ty.lane());
        let (left, right) = self.in_best_order(op, left, right);
        let is_emulated =
            op == BinaryOp::Mul && (lane == Type::I64 || lane == Type::I32 && !self.uses_avx);
        let left = self.register(left);
        let right = match self.absorbable_load(right) {
            _ if op.is_shift() => self.register_or_immediate(right),
            // Only AVX takes an operand that is not aligned.
            Some(pointer) if self.uses_avx && ty.bytes() == size.bytes() && !is_emulated => {
                self.address(pointer).into()
            }
            _ => self.register(right).into(),
        };
        match right.reg().filter(|_| is_emulated) {
            Some(right) if lane == Type::I64 => self.multiply_64(size, left, right),
            Some(right) => self.multiply_32(left, right),
            None => self.packed(packed::binary(op, lane), size, left, right),
        }
    }

    /// SSE2 multiplies only the even lanes, so the odd ones are moved there for a second go.
    fn multiply_32(&mut self, left: Reg, right: Reg) -> Reg {
        let odd = [left, right].map(|source| self.shuffle(source, 0b11_11_01_01));
        let [even, odd] = [[left, right], odd].map(|[left, right]| {
            let wide = self.packed(packed::MULTIPLY_EVEN, Size::Xmm, left, right);
            self.shuffle(wide, EVEN_DWORDS)
        });
        self.packed(packed::INTERLEAVE[Size::Dword as usize], Size::Xmm, even, odd)
    }

    /// Long multiplication, on halves of 32 bits.
    fn multiply_64(&mut self, size: Size, left: Reg, right: Reg) -> Reg {
        let wide = |op| packed::binary(op, Type::I64);
        let [one, other] = [[left, right], [right, left]].map(|[first, second]| {
            let high = self.packed(wide(BinaryOp::UShr), size, first, 32);
            self.packed(packed::MULTIPLY_EVEN, size, high, second)
        });
        let cross = self.packed(wide(BinaryOp::Add), size, one, other);
        let (cross, low) = (
            self.packed(wide(BinaryOp::Shl), size, cross, 32),
            self.packed(packed::MULTIPLY_EVEN, size, left, right),
        );
        self.packed(wide(BinaryOp::Add), size, cross, low)
    }

    /// For integers x86 has only `==` and signed `>`; for floats, no `>`.
    fn vector_compare(&mut self, condition: Condition, ty: Type, left: Value, right: Value) -> Reg {
        use Condition::*;
        let (size, lane) = (size_of(ty), ty.lane());
        let mut sides = [left, right].map(|side| self.register(side));
        if matches!(condition, Lt | Ge | ULt | UGe | FGt | FGe) {
            sides.reverse();
        }
        if condition.is_float() {
            let predicate = match condition {
                FEq => 0,
                FLt | FGt => 1,
                FLe | FGe => 2,
                _ => 4,
            };
            let mask = self.packed(packed::compare_floats(lane), size, sides[0], sides[1]);
            let comparison = self.code.last_mut().expect("it was just emitted");
            comparison.selector = Some(predicate);
            return mask;
        }
        if matches!(condition, ULt | ULe | UGt | UGe) {
            let signs = self.lanes_in_memory(ty, |_| lane.least());
            sides = sides.map(|side| self.packed(packed::XOR, size, side, signs));
        }
        let forms = if matches!(condition, Eq | Ne) { packed::EQUAL } else { packed::GREATER };
        let mask = self.packed(forms[size_of(lane) as usize], size, sides[0], sides[1]);
        if !matches!(condition, Ne | Le | Ge | ULe | UGe) {
            return mask;
        }
        let ones = self.lanes_in_memory(ty, |_| -1);
        self.packed(packed::XOR, size, mask, ones)
    }

    fn vector_convert(
        &mut self,
        conversion: Conversion,
        from: Type,
        to: Type,
        value: Value,
    ) -> Reg {
        let (source, sizes, width) =
            (self.register(value), [size_of(to), size_of(from)], size_of(from.lane()) as usize);
        match conversion {
            Conversion::Bitcast => source,
            Conversion::Truncate => self.narrow(from, source),
            Conversion::SignExtend if self.uses_avx => {
                self.packed_from(packed::SIGN_EXTEND[width], sizes, source, None)
            }
            Conversion::ZeroExtend if self.uses_avx => {
                self.packed_from(packed::ZERO_EXTEND[width], sizes, source, None)
            }
            Conversion::SignExtend | Conversion::ZeroExtend => {
                let mut upper = self.in_register(Size::Xmm, None);
                if conversion == Conversion::SignExtend {
                    upper = self.packed(packed::GREATER[width], Size::Xmm, upper, source);
                }
                self.packed(packed::INTERLEAVE[width], Size::Xmm, source, upper)
            }
            _ => self.packed_from(packed::conversion(from.lane(), to.lane()), sizes, source, None),
        }
    }

    /// Packing saturates, so each lane is first made to fit.
    fn narrow(&mut self, from: Type, mut source: Reg) -> Reg {
        let (size, lane) = (size_of(from), from.lane());
        if lane != Type::I64 {
            for shift in [BinaryOp::Shl, BinaryOp::Shr] {
                source = self.packed(
                    packed::binary(shift, lane),
                    size,
                    source,
                    i64::from(lane.bits() / 2),
                );
            }
        }
        let upper = if size == Size::Ymm { self.upper_half(source) } else { source };
        match lane {
            Type::I16 => self.packed(packed::PACK_WORDS, Size::Xmm, source, upper),
            Type::I32 => self.packed(packed::PACK_DWORDS, Size::Xmm, source, upper),
            _ if size == Size::Xmm => self.shuffle(source, EVEN_DWORDS),
            _ => {
                let [low, high] = [source, upper].map(|half| self.shuffle(half, EVEN_DWORDS));
                self.packed(packed::INTERLEAVE[Size::Qword as usize], Size::Xmm, low, high)
            }
        }
    }
}

/// Brings lanes 0 and 2 to the front.
const EVEN_DWORDS: i64 = 0b00_00_10_00;
