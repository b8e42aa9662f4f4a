//! Function definitions (C17 6.9.1), and what the checker keeps while it is inside one.

use rustc_hash::FxHashMap;

use super::Checker;
use super::declaration::{Declarator, Specifiers, Storage};
use super::derive::Parameters;
use super::scope::Meaning;
use super::statement::{Barrier, Enclosing, NamedLabel};
use crate::c::limits::MAX_PARAMETERS;
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{Definition, Expression, FunctionBody, Global, Label, Local, Statement};
use crate::c::types::{SignatureData, Type};

pub struct FunctionState {
    pub global: Global,
    pub result: Type,
    pub parameters: Vec<(Local, Type)>,
    pub calls_setjmp: bool,
    pub labels: FxHashMap<Name, NamedLabel>,
    /// Each `goto`, by the token of its label's name.
    pub gotos: Vec<(Label, u32)>,
    /// The loops and switches around the current statement, innermost last.
    pub enclosing: Vec<Enclosing>,
    pub barriers: Vec<Barrier>,
    /// Indices of the barriers whose scope is open, innermost last.
    pub open_barriers: Vec<usize>,
}

impl Checker<'_> {
    /// One of the declarations between the `)` and the `{` of a K&R definition.
    pub fn declare_old_style_parameter(
        &mut self,
        parameters: &mut Parameters,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) {
        let local = self.declare_parameter(specifiers, declarator);
        match parameters
            .locals
            .iter_mut()
            .take(MAX_PARAMETERS)
            .find(|listed| self.program[**listed].name == declarator.name)
        {
            Some(listed) => *listed = local,
            None => self.error(
                declarator.extent,
                format!("`{}` is not a parameter", self.text(declarator.name)),
            ),
        }
    }

    /// Declares the function, and opens the scope of its body with the parameters in it.
    pub fn open_function(
        &mut self,
        specifiers: &Specifiers,
        mut declarator: Declarator,
        parameters: Parameters,
    ) {
        let Declarator { name, ty, extent, .. } = declarator;
        // After a prototype, a K&R definition is checked against it parameter by parameter.
        if let Some(earlier) =
            self.linked[name].and_then(|earlier| self.types().signature(self.program[earlier].ty))
            && let Some(own) = self.types().signature(ty).filter(|own| !own.has_prototype)
        {
            let signature = SignatureData { result: own.result, ..earlier.clone() };
            declarator.ty = self.program.types.function(signature);
        }
        if !matches!(specifiers.storage, Storage::None | Storage::Static | Storage::Extern) {
            self.error(specifiers.extent, "a function can only be `static` or `extern`");
        }
        let global = self.declare_function(specifiers, &declarator);
        match self.program[global].definition {
            Definition::Elsewhere => self.define(global, extent),
            _ => self.report_redefinition(global, extent),
        }
        let mut result =
            self.types().signature(ty).map_or(Type::INVALID, |signature| signature.result);
        if !result.is_void() && !self.types().is_complete(result) {
            self.error(
                extent,
                format!("the result's type, {}, is declared but not defined", self.show(result)),
            );
            result = Type::INVALID;
        } else if self.text(name) == "main" && result != Type::INT && !result.is_invalid() {
            self.warn(extent, "`main` should return `int`");
        }

        self.open_scope();
        parameters.tags.iter().for_each(|tag| self.tags.bind(tag.name, tag.meaning, tag.extent));
        parameters
            .enumerators
            .iter()
            .for_each(|it| self.ordinary.bind(it.name, it.meaning, it.extent));
        for &local in &parameters.locals {
            let (name, ty, extent) =
                (self.program[local].name, self.program[local].ty, self.program[local].extent);
            if !self.require_complete(name, ty, extent) {
                self.program.locals[local].ty = Type::INVALID;
            }
            if name != Name::NONE {
                self.ordinary.bind(name, Meaning::Local(local), extent);
            }
        }
        self.function = Some(FunctionState {
            global,
            result,
            parameters: self.arriving_types(global, &parameters, extent),
            calls_setjmp: false,
            labels: FxHashMap::default(),
            gotos: Vec::new(),
            enclosing: Vec::new(),
            barriers: Vec::new(),
            open_barriers: Vec::new(),
        });
        self.pending_lengths = parameters.lengths;
    }

    /// The type in which each argument arrives: as the prototype says, or else promoted.
    fn arriving_types(
        &mut self,
        function: Global,
        parameters: &Parameters,
        extent: Extent,
    ) -> Vec<(Local, Type)> {
        let types = self.types();
        let prototype =
            types.signature(self.program[function].ty).filter(|signature| signature.has_prototype);
        let mut agrees =
            prototype.is_none_or(|prototype| prototype.parameters.len() == parameters.locals.len());
        let arriving = parameters.locals.iter().enumerate().map(|(index, &local)| {
            let own = self.program[local].ty.unqualified();
            let declared = prototype.and_then(|prototype| prototype.parameters.get(index));
            if declared.is_some_and(|&declared| types.are_compatible(declared, own)) {
                return (local, own);
            }
            let promoted = types.promoted_argument(own);
            agrees &= declared.is_none_or(|&declared| types.are_compatible(declared, promoted));
            (local, promoted)
        });
        let arriving = arriving.collect();
        if !agrees {
            self.error(
                extent,
                format!(
                    "these parameters do not match the earlier declaration, {}",
                    self.show(self.program[function].ty)
                ),
            );
        }
        arriving
    }

    pub fn close_function(&mut self, body: Statement) {
        self.close_scope(self.program[body].extent.last);
        let Some(state) = self.function.take() else { return };
        self.check_gotos(&state);
        let FunctionState { global, parameters, calls_setjmp, .. } = state;
        self.program.globals[global].definition =
            Definition::Function(Box::new(FunctionBody { parameters, body, calls_setjmp }));
    }

    pub fn is_in_function(&self) -> bool {
        self.function.is_some()
    }

    pub(super) fn is_in_variadic_function(&self) -> bool {
        let signature = self
            .function
            .as_ref()
            .and_then(|function| self.types().signature(self.program[function.global].ty));
        signature.is_some_and(|signature| signature.is_variadic)
    }

    /// `__func__`
    pub fn function_name(&mut self, extent: Extent) -> Expression {
        let name = self
            .function
            .as_ref()
            .map_or("", |function| self.text(self.program[function.global].name));
        self.string_of(name.into(), Type::CHAR, extent)
    }
}
