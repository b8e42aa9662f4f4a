//! Each operation in LLVM's terms. Where LLVM leaves undefined what our IR defines (a shift by the
//! width, a bad division, a float out of range), more instructions stand in the gap.

use super::function::Writer;
use super::syntax::{self, flag_type, intrinsic_name, type_name};
use crate::ir::{
    BinaryOp, Condition, Conversion, Effect, Inst, LaneOp, Op, Signature, SwitchTable, Type,
    UnaryOp, Value, list,
};

impl Writer<'_> {
    pub fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let operand = |index| function.operand(inst, index);
        let volatile = if function[inst].flags.volatile { "volatile " } else { "" };
        let result = || function.result(inst);
        let text = match function[inst].op {
            Op::Copy if function.is_assignable(result()) => {
                let source = self.read(operand(0));
                return self.assign(result(), &source);
            }
            // LLVM has no copy, but it has a conversion that changes nothing.
            Op::Copy => self.cast("bitcast", operand(0), function.ty(result())),
            Op::Phi => self.phi(inst),
            Op::Unary(op) => self.unary(op, inst),
            Op::Binary(op) => self.binary(op, inst),
            Op::Compare(condition) => self.compare(condition, inst),
            Op::Convert(conversion) => self.convert(conversion, operand(0), function.ty(result())),
            Op::Select => {
                let (flag, condition) =
                    (flag_type(function.ty(operand(0))), self.condition(operand(0)));
                format!(
                    "select {flag} {condition}, {}, {}",
                    self.typed(operand(1)),
                    self.typed(operand(2))
                )
            }
            Op::Lanes(op) => self.lanes(op, inst),
            // The IR does not know how an address is aligned.
            Op::Load => {
                format!(
                    "load {volatile}{}, {}, align 1",
                    type_name(function.ty(result())),
                    self.typed(operand(0))
                )
            }
            Op::Store => {
                format!(
                    "store {volatile}{}, {}, align 1",
                    self.typed(operand(1)),
                    self.typed(operand(0))
                )
            }
            Op::CopyMemory | Op::ZeroMemory => self.block_operation(inst),
            Op::Allocate => format!("alloca i8, {}, align 16", self.typed(operand(0))),
            Op::SaveStack => self.helpers.intrinsic("ptr", "stacksave.p0", &[]),
            Op::RestoreStack => self.intrinsic_on("void", "stackrestore.p0", operand(0), &[]),
            Op::VaStart => self.intrinsic_on("void", "va_start.p0", operand(0), &[]),
            Op::Call(signature) => return self.call(inst, &function.signatures[signature]),
            Op::Bind(..) => return,
            Op::Jump => format!("br label {}", self.successor(inst, 0)),
            Op::Branch => {
                let condition = self.condition(operand(0));
                format!(
                    "br i1 {condition}, label {}, label {}",
                    self.successor(inst, 0),
                    self.successor(inst, 1)
                )
            }
            Op::Switch(table) => return self.switch(inst, &function.switches[table]),
            Op::Return => self.ret(inst),
            Op::Unreachable => "unreachable".to_owned(),
        };
        match function[inst].result() {
            Some(result) => self.define(result, text),
            None => self.line(text),
        }
    }

    fn typed(&mut self, value: Value) -> String {
        format!("{} {}", type_name(self.function.ty(value)), self.read(value))
    }

    fn cast(&mut self, name: &str, value: Value, to: Type) -> String {
        format!("{name} {} to {}", self.typed(value), type_name(to))
    }

    fn intrinsic_on(
        &mut self,
        result: &str,
        name: &str,
        first: Value,
        rest: &[(&str, &str)],
    ) -> String {
        let (ty, first) = (type_name(self.function.ty(first)), self.read(first));
        self.helpers.intrinsic(result, name, &[&[(&*ty, &*first)], rest].concat())
    }

    fn phi(&mut self, inst: Inst) -> String {
        let (function, block) = (self.function, self.function.block_of(inst));
        let mut entries = Vec::new();
        for (value, &from) in function.operands(inst).zip(&function[block].predecessors) {
            let entry = format!("[ {}, {} ]", self.read(value), self.labels[from]);
            let count = self.edge_counts.get(&(from, block)).copied().unwrap_or(1);
            entries.extend(std::iter::repeat_n(entry, count));
        }
        format!("phi {} {}", type_name(function.ty(function.result(inst))), entries.join(", "))
    }

    fn unary(&mut self, op: UnaryOp, inst: Inst) -> String {
        let value = self.function.operand(inst, 0);
        let ty = self.function.ty(value);
        let (name, rest): (_, &[_]) = match op {
            UnaryOp::Neg => {
                let zero = syntax::constant(ty, 0);
                return format!(
                    "sub{} {} {zero}, {}",
                    self.no_wrap(inst),
                    type_name(ty),
                    self.read(value)
                );
            }
            UnaryOp::Not => {
                return format!("xor {}, {}", self.typed(value), syntax::constant(ty, -1));
            }
            UnaryOp::FNeg => return format!("fneg {}", self.typed(value)),
            UnaryOp::ByteSwap => ("bswap", &[]),
            UnaryOp::LeadingZeros => ("ctlz", &[("i1", "false")]),
            UnaryOp::TrailingZeros => ("cttz", &[("i1", "false")]),
            UnaryOp::FAbs => ("fabs", &[]),
            UnaryOp::FSqrt => ("sqrt", &[]),
        };
        self.intrinsic_on(&type_name(ty), &intrinsic_name(name, ty), value, rest)
    }

    fn no_wrap(&self, inst: Inst) -> &'static str {
        if self.function[inst].flags.unchecked { " nsw" } else { "" }
    }

    fn binary(&mut self, op: BinaryOp, inst: Inst) -> String {
        let function = self.function;
        let operands = function.operand_array(inst);
        let (ty, constant) = (function.ty(operands[0]), function.as_constant(operands[1]));
        let (name, [left, mut right]) = (type_name(ty), operands.map(|value| self.read(value)));
        if op.is_shift() {
            let mask = i64::from(ty.lane().bits() - 1);
            right = match constant {
                Some(count) => syntax::constant(ty, count & mask),
                None => self.step("count", format_args!("and {name} {right}, {mask}")),
            };
        }
        // Where the program leaves no doubt, C's division faults too, as it does on x86.
        if function.effect(inst) == Effect::MayFault || op.is_division() && constant == Some(0) {
            let check =
                self.helpers.division_check(ty, matches!(op, BinaryOp::Div | BinaryOp::Rem));
            self.line(format_args!("call void {check}({name} {left}, {name} {right})"));
        }
        let (word, flag) = match op {
            BinaryOp::Add => ("add", self.no_wrap(inst)),
            BinaryOp::Sub => ("sub", self.no_wrap(inst)),
            BinaryOp::Mul => ("mul", self.no_wrap(inst)),
            BinaryOp::Div => ("sdiv", ""),
            BinaryOp::Rem => ("srem", ""),
            BinaryOp::UDiv => ("udiv", ""),
            BinaryOp::URem => ("urem", ""),
            BinaryOp::And => ("and", ""),
            BinaryOp::Or => ("or", ""),
            BinaryOp::Xor => ("xor", ""),
            BinaryOp::Shl => ("shl", ""),
            BinaryOp::Shr => ("ashr", ""),
            BinaryOp::UShr => ("lshr", ""),
            BinaryOp::FAdd => ("fadd", ""),
            BinaryOp::FSub => ("fsub", ""),
            BinaryOp::FMul => ("fmul", ""),
            BinaryOp::FDiv => ("fdiv", ""),
            BinaryOp::PtrAdd => return format!("getelementptr i8, ptr {left}, i64 {right}"),
            BinaryOp::RotateLeft => {
                let arguments = [&left, &left, &right].map(|value| (&*name, &**value));
                return self.helpers.intrinsic(&name, &intrinsic_name("fshl", ty), &arguments);
            }
            BinaryOp::MulHigh => return self.upper_half("sext", ty, [left, right]),
            BinaryOp::UMulHigh => return self.upper_half("zext", ty, [left, right]),
        };
        format!("{word}{flag} {name} {left}, {right}")
    }

    fn upper_half(&mut self, extension: &str, ty: Type, factors: [String; 2]) -> String {
        let (name, wide) = (type_name(ty), format!("i{}", 2 * ty.bits()));
        let [left, right] =
            factors.map(|it| self.step("wide", format_args!("{extension} {name} {it} to {wide}")));
        let product = self.step("product", format_args!("mul {wide} {left}, {right}"));
        let upper = self.step("upper", format_args!("lshr {wide} {product}, {}", ty.bits()));
        format!("trunc {wide} {upper} to {name}")
    }

    fn compare(&mut self, condition: Condition, inst: Inst) -> String {
        let word = match condition {
            Condition::Eq => "icmp eq",
            Condition::Ne => "icmp ne",
            Condition::Lt => "icmp slt",
            Condition::Le => "icmp sle",
            Condition::Gt => "icmp sgt",
            Condition::Ge => "icmp sge",
            Condition::ULt => "icmp ult",
            Condition::ULe => "icmp ule",
            Condition::UGt => "icmp ugt",
            Condition::UGe => "icmp uge",
            Condition::FEq => "fcmp oeq",
            Condition::FNe => "fcmp une",
            Condition::FLt => "fcmp olt",
            Condition::FLe => "fcmp ole",
            Condition::FGt => "fcmp ogt",
            Condition::FGe => "fcmp oge",
        };
        let ([left, right], result) =
            (self.function.operand_array(inst), self.function.result(inst));
        let text = format!("{word} {}, {}", self.typed(left), self.read(right));
        if self.is_flag(result) {
            return text;
        }
        let (ty, test) = (self.function.ty(result), self.step("test", text));
        let extension = if ty.is_vector() { "sext" } else { "zext" };
        format!("{extension} {} {test} to {}", flag_type(ty), type_name(ty))
    }

    fn convert(&mut self, conversion: Conversion, value: Value, to: Type) -> String {
        let from = self.function.ty(value);
        let name = match (conversion, from, to) {
            (Conversion::Truncate, ..) => "trunc",
            (Conversion::SignExtend, ..) => "sext",
            (Conversion::ZeroExtend, ..) => "zext",
            (Conversion::IntToFloat, ..) => "sitofp",
            (Conversion::FloatToInt, ..) => return self.float_to_integer(value, to),
            (Conversion::FloatToFloat, ..) if to.bytes() > from.bytes() => "fpext",
            (Conversion::FloatToFloat, ..) => "fptrunc",
            (Conversion::Bitcast, Type::Ptr, Type::I64) => "ptrtoint",
            (Conversion::Bitcast, Type::I64, Type::Ptr) => "inttoptr",
            (Conversion::Bitcast, Type::Ptr, _) | (Conversion::Bitcast, _, Type::Ptr) => {
                let to_bits = self.convert(conversion, value, Type::I64);
                let name = if to == Type::Ptr { "inttoptr" } else { "bitcast" };
                return format!("{name} i64 {} to {}", self.step("bits", to_bits), type_name(to));
            }
            (Conversion::Bitcast, ..) => "bitcast",
        };
        self.cast(name, value, to)
    }

    fn float_to_integer(&mut self, value: Value, to: Type) -> String {
        let (from, number) = (self.function.ty(value), self.read(value));
        let (float, integer, least) = (type_name(from), type_name(to), to.lane().least());
        let limit = syntax::constant(from, from.lane().float_bits(-(least as f64)));
        let whole = self.step("whole", format_args!("fptosi {float} {number} to {integer}"));
        let size =
            self.helpers.intrinsic(&float, &intrinsic_name("fabs", from), &[(&float, &number)]);
        let size = self.step("size", size);
        let fits = self.step("fits", format_args!("fcmp olt {float} {size}, {limit}"));
        let (flag, least) = (flag_type(to), syntax::constant(to, least));
        format!("select {flag} {fits}, {integer} {whole}, {integer} {least}")
    }

    fn lanes(&mut self, op: LaneOp, inst: Inst) -> String {
        let (value, to) =
            (self.function.operand(inst, 0), self.function.ty(self.function.result(inst)));
        let counting = |ty: Type, first: i64, step: i64| {
            let numbers =
                (0..to.lanes().into()).map(|lane| ty.wrap(step.wrapping_mul(lane) + first));
            format!("<{}>", list(numbers.map(|number| format!("{} {number}", type_name(ty)))))
        };
        let (source, from, first, step) = match op {
            LaneOp::First => return format!("extractelement {}, i64 0", self.typed(value)),
            LaneOp::Series => {
                let step = self.function.as_constant(value).expect("a series has a constant step");
                return format!(
                    "bitcast {0} {1} to {0}",
                    type_name(to),
                    counting(to.lane(), 0, step)
                );
            }
            LaneOp::Splat => {
                let insert =
                    format!("insertelement {} poison, {}, i64 0", type_name(to), self.typed(value));
                (self.step("lane", insert), to, 0, 0)
            }
            LaneOp::Join => {
                let (low, high) = (self.typed(value), self.typed(self.function.operand(inst, 1)));
                let indices = counting(Type::I32, 0, 1);
                return format!("shufflevector {low}, {high}, <{} x i32> {indices}", to.lanes());
            }
            LaneOp::Low => (self.read(value), self.function.ty(value), 0, 1),
            LaneOp::High => (self.read(value), self.function.ty(value), to.lanes().into(), 1),
        };
        let (from, indices) = (type_name(from), counting(Type::I32, first, step));
        format!("shufflevector {from} {source}, {from} poison, <{} x i32> {indices}", to.lanes())
    }

    fn block_operation(&mut self, inst: Inst) -> String {
        let operands: Vec<String> = self.function.operands(inst).map(|it| self.read(it)).collect();
        let (name, source) = match self.function[inst].op {
            Op::CopyMemory => ("memcpy.p0.p0.i64", ("ptr", &*operands[1])),
            _ => ("memset.p0.i64", ("i8", "0")),
        };
        let (size, volatile) =
            (&operands[operands.len() - 1], self.function[inst].flags.volatile.to_string());
        self.helpers.intrinsic(
            "void",
            name,
            &[("ptr", &operands[0]), source, ("i64", size), ("i1", &volatile)],
        )
    }

    fn call(&mut self, inst: Inst, signature: &Signature) {
        let function = self.function;
        let operands: Vec<String> = function.operands(inst).map(|it| self.read(it)).collect();
        let types = signature.parameters.iter().copied().map(syntax::parameter_type);
        let arguments = list(types.zip(&operands[1..]).map(|(ty, value)| format!("{ty} {value}")));
        let result_type = syntax::result_type(signature);
        let callee_type = match signature.variadic_from {
            Some(_) => {
                format!(
                    "{result_type} ({})",
                    syntax::parameter_list(signature, |_, it| type_name(it.value_type()))
                )
            }
            None => result_type.clone(),
        };
        let tail = if function[inst].flags.tail { "tail " } else { "" };
        let text = format!("{tail}call {callee_type} {}({arguments})", operands[0]);
        match signature.results.len() {
            0 => self.line(text),
            1 => self.define(function.result(inst), text),
            _ => {
                let pair = self.step("pair", text);
                for (index, result) in function[inst].results().enumerate() {
                    self.define(result, format_args!("extractvalue {result_type} {pair}, {index}"));
                }
            }
        }
    }

    fn switch(&mut self, inst: Inst, table: &SwitchTable) {
        let selector = self.function.operand(inst, 0);
        let (ty, selector) = (type_name(self.function.ty(selector)), self.typed(selector));
        self.line(format!("switch {selector}, label {} [", self.successor(inst, 0)));
        for &(value, index) in &table.cases {
            self.line(format!("  {ty} {value}, label {}", self.successor(inst, index as usize)));
        }
        self.line("]");
    }

    fn ret(&mut self, inst: Inst) -> String {
        let results: Vec<String> = self.function.operands(inst).map(|it| self.typed(it)).collect();
        let ty = syntax::result_type(&self.function.signature);
        match &results[..] {
            [] => "ret void".to_owned(),
            [only] => format!("ret {only}"),
            both => {
                let insert = |pair, (index, result)| {
                    self.step("pair", format_args!("insertvalue {ty} {pair}, {result}, {index}"))
                };
                format!("ret {ty} {}", both.iter().enumerate().fold("poison".to_owned(), insert))
            }
        }
    }
}
