//! One function: its parameters, where its variables live, and its end.
//!
//! A scalar whose address is never taken becomes an IR variable, so that the code reads like a
//! textbook's. Everything else gets a slot in the frame.

use rustc_hash::FxHashMap;

use super::Unit;
use super::call::Route;
use super::flow::Flow;
use super::place::{Memory, Place};
use super::statement::Exit;

use crate::c::limits::MAX_FRAME_BYTES;
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{Expression, FunctionBody, Global, Label, Local, Program};
use crate::c::types::{Type, Types};
use crate::ir::{self, Block, Builder, Inlining, Value, VariableKind};
use crate::source::Span;

pub struct Lowerer<'a, 'unit> {
    pub unit: &'unit mut Unit<'a>,
    pub program: &'a Program,
    pub types: &'a Types,
    pub builder: Builder,
    pub locals: FxHashMap<Local, Place>,
    pub labels: FxHashMap<Label, Block>,
    /// Where `break` and `continue` go.
    pub break_exit: Option<Exit>,
    pub continue_exit: Option<Exit>,
    /// The stack pointer before each variable-length array that is alive.
    pub stack_marks: Vec<Value>,
    /// The expressions whose first operand is being lowered, and whether their value is used.
    pub spine: Vec<(Expression, bool)>,
    pub flow: Flow,
    pub result: Type,
    /// Where the caller wants a result that travels in memory.
    pub result_address: Option<Value>,
    is_main: bool,
    frame_bytes: u64,
    has_refused: bool,
}

pub fn lower(unit: &mut Unit, global: Global, body: &FunctionBody) -> ir::Function {
    let (program, tokens) = (unit.program, unit.tokens);
    let data = &program[global];
    let (name, span) = (&tokens.names[data.name], tokens.span(data.extent));
    let signature = program.types.signature(data.ty).expect("it is a function");
    let is_main = name == "main";
    let mut lowerer = Lowerer {
        builder: Builder::new(unit.symbol(global), name, span, ir::Signature::default()),
        unit,
        program,
        types: &program.types,
        locals: FxHashMap::default(),
        labels: FxHashMap::default(),
        break_exit: None,
        continue_exit: None,
        stack_marks: Vec::new(),
        spine: Vec::new(),
        flow: Flow::default(),
        // `void main` still owes the system an exit status.
        result: if is_main && signature.result.is_void() { Type::INT } else { signature.result },
        result_address: None,
        is_main,
        frame_bytes: 0,
        has_refused: false,
    };
    let inlining = match data.attributes.inlining {
        Inlining::Allowed if data.is_inline => Inlining::Suggested,
        asked => asked,
    };
    lowerer.builder.function.attributes =
        ir::Attributes { inlining, calls_setjmp: body.calls_setjmp };
    lowerer.receive_arguments(body, signature.is_variadic, data.extent);
    lowerer.statement(body.body);
    lowerer.describe_function(global, body);
    lowerer.finish(data.extent, Extent::at(program[body.body].extent.last))
}

impl Lowerer<'_, '_> {
    /// Fills in the IR signature while it declares the parameters.
    fn receive_arguments(&mut self, body: &FunctionBody, is_variadic: bool, name: Extent) {
        let route = self.route(self.result, name);
        let mut registers = route.registers_for_arguments();
        self.builder.function.signature.results = route.result_types();
        if let Route::Memory { .. } = route {
            self.result_address = Some(self.hidden_parameter(ir::Type::Ptr, self.span(name)));
        }
        for &(local, arriving) in &body.parameters {
            let data = &self.program[local];
            let (text, span) = (&self.unit.tokens.names[data.name], self.span(data.extent));
            let kind =
                if text.is_empty() { VariableKind::Synthetic } else { VariableKind::Parameter };
            match self.argument_route(arriving, &mut registers, data.extent) {
                Route::Scalar(ty)
                    if self.is_variable(local)
                        && ty == self.ir_type(data.ty)
                        && arriving == data.ty.unqualified() =>
                {
                    self.builder.function.signature.parameters.push(ir::Parameter::Scalar(ty));
                    self.locals
                        .insert(local, Place::Variable(self.builder.parameter(text, kind, span)));
                }
                Route::Scalar(ty) => {
                    let argument = self.hidden_parameter(ty, span);
                    let argument = self.narrow(argument, arriving, span);
                    let value = self.convert(argument, arriving, data.ty, span);
                    let place = self.declare_local(local, kind);
                    self.store(place, value, data.ty, span);
                }
                Route::Registers(parts) => {
                    let values: Vec<Value> = parts
                        .iter()
                        .map(|&part| self.hidden_parameter(super::call::part_type(part), span))
                        .collect();
                    let place = self.declare_local(local, kind);
                    let address = self.address(place, span);
                    self.store_parts(address, &parts, &values, span);
                }
                Route::Memory(parameter) => {
                    self.builder.function.signature.parameters.push(parameter);
                    let address = self.builder.parameter(text, kind, span);
                    self.locals.insert(local, Place::Memory(Memory::at(address, data.ty)));
                }
            }
        }
        let signature = &mut self.builder.function.signature;
        signature.variadic_from = is_variadic.then_some(signature.parameters.len() as u32);
    }

    /// A register's worth of an argument, which is not yet the variable that the program names.
    fn hidden_parameter(&mut self, ty: ir::Type, span: Span) -> Value {
        self.builder.function.signature.parameters.push(ir::Parameter::Scalar(ty));
        self.builder.parameter("", VariableKind::Synthetic, span)
    }

    fn finish(mut self, name: Extent, closing_brace: Extent) -> ir::Function {
        if self.builder.is_open() {
            if !self.result.is_void() && !self.is_main {
                self.warn_if_end_is_reached(name, closing_brace);
            }
            self.return_nothing(self.span(closing_brace));
        }
        self.warn_about_unassigned_reads();
        if self.frame_bytes > MAX_FRAME_BYTES {
            let message = format!(
                "the variables of this function take more than the limit of {MAX_FRAME_BYTES} bytes"
            );
            let error = self.unit.tokens.error(name, message);
            self.unit
                .diagnostics
                .push(error.with_help("make large arrays `static`, or get them from `malloc`"));
        }
        self.builder.finish()
    }

    /// `main` gives 0. Any other caller that looks at the result gets whatever is there.
    pub(super) fn return_nothing(&mut self, span: Span) {
        let function = &mut self.builder.function;
        let types = function.signature.results.clone().into_iter();
        let nothing =
            |ty| if self.is_main { function.constant(ty, 0) } else { function.undefined(ty) };
        let results: Vec<Value> = self
            .result_address
            .map_or_else(|| types.map(nothing).collect(), |address| vec![address]);
        self.builder.ret(&results, span);
    }

    /// After `longjmp`, only memory can be trusted to hold what was last put into it.
    fn is_variable(&self, local: Local) -> bool {
        let data = &self.program[local];
        let is_plain = !data.is_address_taken
            && !data.ty.is_volatile()
            && !self.builder.function.attributes.calls_setjmp;
        is_plain && self.types.is_scalar(data.ty) && data.ty.unqualified() != Type::LONG_DOUBLE
    }

    pub(super) fn local(&mut self, local: Local) -> Place {
        self.locals
            .get(&local)
            .copied()
            .unwrap_or_else(|| self.declare_local(local, VariableKind::Local))
    }

    fn declare_local(&mut self, local: Local, kind: VariableKind) -> Place {
        let data = &self.program[local];
        let (name, span) = (&self.unit.tokens.names[data.name], self.span(data.extent));
        let kind = if data.name == Name::NONE { VariableKind::Synthetic } else { kind };
        let place = if self.is_variable(local) {
            Place::Variable(self.builder.variable(name, kind, self.ir_type(data.ty), span))
        } else {
            let align = self.unit.object_alignment(data.ty, data.alignment);
            Place::Memory(Memory::at(self.slot(name, kind, data.ty, align, span), data.ty))
        };
        self.locals.insert(local, place);
        place
    }

    /// Room for a struct that is no variable, such as the result of a call.
    pub(super) fn temporary(&mut self, ty: Type, span: Span) -> Value {
        self.slot("", VariableKind::Synthetic, ty, self.types.alignment(ty), span)
    }

    fn slot(&mut self, name: &str, kind: VariableKind, ty: Type, align: u32, span: Span) -> Value {
        let size = self.size(ty).max(1);
        self.frame_bytes += size + u64::from(align);
        self.builder.slot(name, kind, size as u32, align, span)
    }

    /// Once for each function is enough.
    pub(super) fn refuse_long_double(&mut self, extent: Extent) {
        if !std::mem::replace(&mut self.has_refused, true) {
            self.unit.refuse_long_double(extent);
        }
    }

    pub(super) fn span(&self, extent: Extent) -> Span {
        self.unit.tokens.span(extent)
    }

    pub(super) fn size(&self, ty: Type) -> u64 {
        self.types.size(ty).unwrap_or(1)
    }

    /// A struct or union is handled by its address, so it counts as a pointer here.
    pub(super) fn ir_type(&self, ty: Type) -> ir::Type {
        self.types.underlying(ty).in_ir()
    }
}
