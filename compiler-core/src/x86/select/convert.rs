//! Conversions. The bits of a register beyond its value's width are undefined, so truncating is a
//! plain copy.

use iced_x86::Code;

use super::float::by_precision;
use super::{Selector, class_of, size_of};
use crate::ir::{Conversion, Type, Value};
use crate::x86::inst::{Opcode, Role};
use crate::x86::registers::{Reg, Size};

impl Selector<'_> {
    pub(super) fn convert(&mut self, conversion: Conversion, to: Reg, ty: Type, value: Value) {
        use Code::*;
        let from = self.function.ty(value);
        let sizes = [size_of(ty).max(Size::Dword), size_of(from)];
        let by_width = |int: Type, narrow, wide| if int.bytes() == 8 { wide } else { narrow };
        let (opcode, source) = match conversion {
            Conversion::Truncate | Conversion::Bitcast if class_of(from) == class_of(ty) => {
                let source = self.register(value);
                return self.emit(Opcode::Mov, size_of(ty), to, source);
            }
            Conversion::ZeroExtend | Conversion::SignExtend => {
                return self.extend(conversion, to, ty, value);
            }
            Conversion::FloatToInt => {
                let code = by_precision(
                    from,
                    by_width(ty, Cvttss2si_r32_xmmm32, Cvttss2si_r64_xmmm32),
                    by_width(ty, Cvttsd2si_r32_xmmm64, Cvttsd2si_r64_xmmm64),
                );
                (Opcode::Fixed(code, Role::Write), self.register_or_memory(value))
            }
            Conversion::IntToFloat | Conversion::FloatToFloat => {
                let code = match conversion {
                    Conversion::FloatToFloat => {
                        by_precision(ty, Cvtsd2ss_xmm_xmmm64, Cvtss2sd_xmm_xmmm32)
                    }
                    _ => by_precision(
                        ty,
                        by_width(from, Cvtsi2ss_xmm_rm32, Cvtsi2ss_xmm_rm64),
                        by_width(from, Cvtsi2sd_xmm_rm32, Cvtsi2sd_xmm_rm64),
                    ),
                };
                let source = self.register_or_memory(value);
                // These keep the upper lanes, and so would wait for whatever wrote them last.
                self.emit_one(Opcode::Clear, size_of(ty), to);
                (Opcode::Fixed(code, Role::Update), source)
            }
            Conversion::Truncate | Conversion::Bitcast => {
                let source = self.register(value);
                return self.emit(Opcode::MoveBits, size_of(ty), to, source);
            }
        };
        self.emit_all(opcode, sizes, &[to.into(), source]);
    }
}
