//! Function calls (C17 6.5.2.2).

use cranelift_entity::EntityList;

use super::Checker;
use super::conversion::Purpose;
use crate::abi::arguments::STACK_ALIGN;
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind, Global, Linkage};
use crate::c::types::{SignatureData, Type};
use crate::source::Diagnostic;
use crate::source::count;

impl Checker<'_> {
    /// A call of a name that is not in scope: a builtin, or a function to declare implicitly.
    pub fn call_undeclared(
        &mut self,
        name: Name,
        arguments: &mut [Expression],
        extent: Extent,
    ) -> Expression {
        let text = self.text(name);
        if let Some(builtin) =
            text.strip_prefix("__builtin_").or((text == "alloca").then_some(text))
        {
            return self.builtin(builtin, arguments, extent);
        }
        let function = self.declare_implicitly(name, Extent::at(extent.first));
        let callee = self.global_reference(function, Extent::at(extent.first));
        self.call(callee, arguments, extent)
    }

    pub fn call(
        &mut self,
        callee: Expression,
        arguments: &mut [Expression],
        extent: Extent,
    ) -> Expression {
        let callee = self.value(callee);
        let function = self.types().pointee(self.ty(callee));
        let Some(signature) = function.and_then(|ty| self.types().signature(ty)).cloned() else {
            if self.is_invalid(callee) {
                return self.invalid(extent);
            }
            let message =
                format!("{} is not a function, so it cannot be called", self.show(self.ty(callee)));
            return self.reject(self.extent(callee), message);
        };
        let named = self.program.direct_callee(callee);
        let expected = signature.parameters.len();
        if signature.has_prototype
            && (arguments.len() < expected || arguments.len() > expected && !signature.is_variadic)
        {
            self.report_argument_count(&signature, named, arguments, extent);
            return self.invalid(extent);
        }
        if !signature.result.is_void() && !self.types().is_complete(signature.result) {
            return self.reject(
                extent,
                format!(
                    "the result's type, {}, is declared but not defined",
                    self.show(signature.result)
                ),
            );
        }

        if let Some(named) = named.filter(|&named| self.program[named].linkage == Linkage::External)
        {
            let name = self.text(self.program[named].name);
            if signature.is_variadic {
                self.check_format(name, expected, arguments);
            }
            if let Some(function) = &mut self.function {
                function.calls_setjmp |=
                    matches!(name.trim_start_matches('_'), "setjmp" | "sigsetjmp");
            }
        }
        self.warn_if_unordered(arguments);
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match signature.parameters.get(index) {
                Some(&ty) => self.convert_for(Purpose::Argument(index + 1, named), *argument, ty),
                None => self.promote_argument(*argument),
            };
        }
        self.last_call = extent.last;
        let arguments = EntityList::from_slice(arguments, &mut self.program.expression_lists);
        self.node(Kind::Call(callee, arguments), signature.result, extent, None)
    }

    fn promote_argument(&mut self, argument: Expression) -> Expression {
        let value = self.value(argument);
        match self.ty(value) {
            Type::VOID => {
                self.reject(self.extent(value), "this argument has no value: its type is `void`")
            }
            // `va_arg` would look for it at an address that the stack does not provide.
            ty if self.types().alignment(ty) > STACK_ALIGN => {
                let message = format!(
                    "passing a type aligned to more than {STACK_ALIGN} bytes to `...` \
                     is not supported"
                );
                self.reject(self.extent(value), message)
            }
            Type::FLOAT => self.convert(value, Type::DOUBLE),
            _ => self.promote(value),
        }
    }

    #[cold]
    fn report_argument_count(
        &mut self,
        signature: &SignatureData,
        named: Option<Global>,
        arguments: &[Expression],
        call: Extent,
    ) {
        let expected = signature.parameters.len();
        let function = named.map_or("this function".to_owned(), |named| {
            format!("`{}`", self.text(self.program[named].name))
        });
        let at_least = if signature.is_variadic { "at least " } else { "" };
        let message = format!(
            "{function} takes {at_least}{}, but is given {}",
            count(expected, "argument"),
            arguments.len()
        );
        let extra =
            arguments.get(expected).map(|&first| self.extent(first).to(Extent::at(call.last - 1)));
        let mut error = self.tokens.error(extra.unwrap_or(call), message);
        if let Some(named) = named {
            error = self.with_declaration(error, named);
        }
        self.report(error);
    }

    pub(super) fn with_declaration(&self, diagnostic: Diagnostic, global: Global) -> Diagnostic {
        match &self.program[global] {
            data if data.is_implicit => diagnostic,
            data => diagnostic.with_related(self.tokens.span(data.extent), "declared here"),
        }
    }
}
