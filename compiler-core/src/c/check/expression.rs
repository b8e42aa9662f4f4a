//! Primary and postfix expressions, and the operators on addresses and sizes (C17 6.5.1 to 6.5.3).

use super::Checker;
use super::scope::Meaning;
use crate::c::constant::Constant;
use crate::c::literal::{self, Number};
use crate::c::name::Name;
use crate::c::operator::BinaryOperator;
use crate::c::token::Extent;
use crate::c::tree::{Definition, Expression, ExpressionKind as Kind, Global, Linkage, Local};
use crate::c::types::{Length, Member, Record, Type, TypeKind};
use crate::source::closest_name;

impl Checker<'_> {
    pub fn identifier(&mut self, name: Name, extent: Extent) -> Expression {
        match self.ordinary.find(name).map(|binding| binding.meaning) {
            Some(Meaning::Local(local)) => self.local_reference(local, extent),
            Some(Meaning::Global(global)) => self.global_reference(global, extent),
            Some(Meaning::Constant(value, ty)) => self.integer(value, ty, extent),
            Some(Meaning::Typedef(ty)) if !ty.is_invalid() => self.reject(
                extent,
                format!("`{}` is a type, where a value is expected", self.text(name)),
            ),
            Some(_) => self.invalid(extent),
            None => match self.linked[name].filter(|&global| self.program[global].is_implicit) {
                Some(function) => self.global_reference(function, extent),
                None => self.undeclared_identifier(name, extent),
            },
        }
    }

    pub(super) fn local_reference(&mut self, local: Local, extent: Extent) -> Expression {
        self.lvalue(Kind::Local(local), self.program[local].ty, extent, None)
    }

    pub(super) fn global_reference(&mut self, global: Global, extent: Extent) -> Expression {
        self.lvalue(
            Kind::Global(global),
            self.program[global].ty,
            extent,
            Some(Constant::Address(global, 0)),
        )
    }

    pub fn number(&mut self, extent: Extent) -> Expression {
        match literal::number(self.tokens.spelling(extent.first)) {
            Ok(Number::Integer(value, ty)) => self.integer(value as i64, ty, extent),
            Ok(Number::Float(value, ty)) => self.float(value, ty, extent),
            Err(message) => self.reject(extent, message),
        }
    }

    pub(super) fn float(&mut self, value: f64, ty: Type, extent: Extent) -> Expression {
        self.node(
            Kind::Literal,
            ty,
            extent,
            (ty != Type::LONG_DOUBLE).then_some(Constant::Float(value)),
        )
    }

    pub fn character(&mut self, extent: Extent) -> Expression {
        let mut warnings = Vec::new();
        let outcome = literal::character(self.tokens.spelling(extent.first), &mut warnings);
        warnings.into_iter().for_each(|warning| self.warn(extent, warning));
        match outcome {
            Ok((value, ty)) => self.integer(value, ty, extent),
            Err(message) => self.reject(extent, message),
        }
    }

    /// Adjacent string literals, as one.
    pub fn string(&mut self, extent: Extent) -> Expression {
        let tokens = self.tokens;
        let parts =
            (extent.first..=extent.last).map(|at| (at, literal::split_quoted(tokens.spelling(at))));
        let mut wide =
            parts.clone().map(|(_, (element, _))| element).filter(|&element| element != Type::CHAR);
        let element = wide.next().unwrap_or(Type::CHAR);
        if wide.any(|other| other != element) {
            return self.reject(extent, "strings with different prefixes cannot be joined");
        }
        let (mut bytes, mut warnings) = (Vec::new(), Vec::new());
        for (at, (_, body)) in parts {
            if let Err(message) = literal::decode(body, element, &mut bytes, &mut warnings) {
                return self.reject(Extent::at(at), message);
            }
            warnings.drain(..).for_each(|warning| self.warn(Extent::at(at), warning));
        }
        self.string_of(bytes, element, extent)
    }

    pub(super) fn string_of(
        &mut self,
        mut bytes: Vec<u8>,
        element: Type,
        extent: Extent,
    ) -> Expression {
        let unit = literal::unit_bytes(element);
        bytes.resize(bytes.len() + unit, 0);
        let ty = self.program.types.array_of(element, Length::Fixed((bytes.len() / unit) as u64));
        let global = self.new_global(Name::NONE, ty, Linkage::None, extent);
        self.program.globals[global].definition = Definition::String(bytes.into());
        self.global_reference(global, extent)
    }

    pub fn parenthesize(&mut self, expression: Expression, extent: Extent) -> Expression {
        let data = &mut self.program.expressions[expression];
        (data.extent, data.is_parenthesized) = (extent, true);
        expression
    }

    /// `_Generic`. An association with no type is the default.
    pub fn select_generic(
        &mut self,
        control: Expression,
        associations: &[(Option<Type>, Extent, Expression)],
    ) -> Expression {
        let (ty, extent) = (self.ty(control), self.extent(control));
        let types = self.types();
        let mut matching = associations
            .iter()
            .filter(|(own, ..)| own.is_some_and(|own| types.are_compatible(own, ty)));
        let mut defaults = associations.iter().filter(|(own, ..)| own.is_none());
        let chosen = matching.next().or(defaults.next());
        match (chosen, matching.next().or(defaults.next())) {
            _ if ty.is_invalid() => self.invalid(extent),
            (_, Some(&(_, repeated, _))) => {
                self.reject(repeated, "this `_Generic` has this choice twice")
            }
            (Some(&(_, _, chosen)), None) => chosen,
            (None, None) => {
                self.reject(extent, format!("this `_Generic` has no choice for {}", self.show(ty)))
            }
        }
    }

    pub fn index(&mut self, base: Expression, index: Expression, extent: Extent) -> Expression {
        let (base, index) = (self.value(base), self.value(index));
        let (pointer, number) =
            if self.types().is_pointer(self.ty(index)) && self.types().is_integer(self.ty(base)) {
                (index, base)
            } else {
                (base, index)
            };
        if self.is_invalid(base) || self.is_invalid(index) {
            self.invalid(extent)
        } else if !self.types().is_pointer(self.ty(pointer)) {
            let message = format!(
                "only an array or a pointer can be indexed, not {}",
                self.show(self.ty(base))
            );
            self.reject(self.extent(base), message)
        } else if !self.types().is_integer(self.ty(number)) {
            self.reject(
                self.extent(index),
                format!("an index must be an integer, not {}", self.show(self.ty(index))),
            )
        } else {
            let address = self.move_pointer(BinaryOperator::Add, pointer, number, extent);
            self.dereference(address, extent)
        }
    }

    pub fn dereference(&mut self, operand: Expression, extent: Extent) -> Expression {
        let pointer = self.value(operand);
        match self.types().kind(self.ty(pointer)) {
            TypeKind::Pointer(target) => {
                self.lvalue(Kind::Dereference(pointer), target, extent, self.constant(pointer))
            }
            TypeKind::Invalid => self.invalid(extent),
            _ => self.reject(
                extent,
                format!("`*` needs a pointer, not {}", self.show(self.ty(pointer))),
            ),
        }
    }

    pub fn address_of(&mut self, operand: Expression, extent: Extent) -> Expression {
        let data = self.program[operand];
        match data.kind {
            _ if data.ty.is_invalid() => self.invalid(extent),
            _ if !data.is_lvalue => {
                self.reject(extent, "this is a value and not an object, so it has no address")
            }
            Kind::Member(..) if self.bit_field(operand).is_some() => {
                self.reject(extent, "a bit-field has no address")
            }
            Kind::Local(local) if self.program[local].is_register => {
                self.reject(extent, "a `register` variable has no address")
            }
            _ => self.take_address(operand, data.ty, extent),
        }
    }

    /// The address of an object, as a pointer to `target`.
    pub(super) fn take_address(
        &mut self,
        object: Expression,
        target: Type,
        extent: Extent,
    ) -> Expression {
        if let Some(local) = self.enclosing_local(object) {
            self.program.locals[local].is_address_taken = true;
        }
        let ty = self.program.types.pointer_to(target);
        let ty = self.limit_complexity(ty, extent);
        self.node(Kind::AddressOf(object), ty, extent, self.constant(object))
    }

    /// The variable that an object is, or is a member of.
    pub(super) fn enclosing_local(&self, mut object: Expression) -> Option<Local> {
        while let Kind::Member(base, _) = self.program[object].kind {
            object = base;
        }
        match self.program[object].kind {
            Kind::Local(local) | Kind::CompoundLiteral(local, _) => Some(local),
            _ => None,
        }
    }

    /// `base.name` or `base->name`, where the name is the token at `at`.
    pub fn member(&mut self, mut base: Expression, is_arrow: bool, at: u32) -> Expression {
        let extent = self.extent(base).to(Extent::at(at));
        let is_record = self.types().is_record(self.ty(base));
        if !is_record {
            base = self.value(base);
        }
        let ty = self.ty(base);
        let points_to_record = self
            .types()
            .pointee(ty)
            .is_some_and(|ty| self.types().is_record(ty) || ty.is_invalid());
        if ty.is_invalid() {
            return self.invalid(extent);
        } else if !is_record && !points_to_record {
            return self.reject(
                self.extent(base),
                format!("{} is not a struct or union, so it has no members", self.show(ty)),
            );
        } else if is_arrow == is_record {
            let (what, right) =
                if is_arrow { ("is not a pointer", ".") } else { ("is a pointer", "->") };
            let error = self.tokens.error(Extent::at(at - 1), format!("{} {what}", self.show(ty)));
            self.report(error.with_help(format!("use `{right}` to reach its members")));
        }
        if points_to_record {
            base = self.dereference(base, self.extent(base));
        }
        loop {
            let Some(member) = self.find_member(self.ty(base), at) else {
                return self.invalid(extent);
            };
            let (outer, inner) = (self.program[base], self.types().members[member]);
            let ty = self.program.types.qualify(inner.ty, outer.ty.qualifiers());
            let address = outer.constant.and_then(|address| address.displaced(inner.offset as i64));
            base = self.node(Kind::Member(base, member), ty, extent, address);
            self.program.expressions[base].is_lvalue = outer.is_lvalue;
            if inner.name != Name::NONE {
                return base;
            }
        }
    }

    /// The member that the token at `at` names, or the anonymous member on the way to it.
    pub(super) fn find_member(&mut self, ty: Type, at: u32) -> Option<Member> {
        let record = self.types().record(ty)?;
        let member = self.types().find_member(record, self.tokens[at].text);
        if member.is_none() {
            self.report_missing_member(ty.unqualified(), record, at);
        }
        member
    }

    #[cold]
    fn report_missing_member(&mut self, ty: Type, record: Record, at: u32) {
        let (name, shown) = (self.tokens.spelling(at), self.show(ty));
        if !self.types().is_complete(ty) {
            return self.error(
                Extent::at(at),
                format!("{shown} is declared but not defined, so it has no members"),
            );
        }
        let mut error =
            self.tokens.error(Extent::at(at), format!("{shown} has no member `{name}`"));
        let names = self.types().records[record]
            .members()
            .map(|member| self.text(self.types().members[member].name));
        error.help = closest_name(name, names).map(|similar| format!("did you mean `{similar}`?"));
        self.report(error);
    }

    pub fn size_of_expression(&mut self, operand: Expression, extent: Extent) -> Expression {
        let data = self.program[operand];
        match data.kind {
            Kind::Member(..) if self.bit_field(operand).is_some() => {
                return self.reject(extent, "a bit-field has no size in bytes");
            }
            Kind::Local(local) if self.program[local].is_array_parameter => {
                let name = self.text(self.program[local].name);
                let warning = self
                    .tokens
                    .warning(extent, format!("`sizeof {name}` is the size of a pointer"));
                let declared = self.tokens.span(self.program[local].extent);
                self.report(
                    warning.with_related(declared, "a parameter written as an array is a pointer"),
                );
            }
            _ => {}
        }
        let size = self.size_of(data.ty, extent);
        if self.types().is_variable_array(data.ty) { self.comma(operand, size) } else { size }
    }

    pub fn size_of(&mut self, ty: Type, extent: Extent) -> Expression {
        if ty.is_invalid() {
            self.invalid(extent)
        } else if self.types().is_variable_array(ty) {
            self.node(Kind::SizeOf(ty), Type::UNSIGNED_LONG, extent, None)
        } else if let Some(size) = self.stride(ty) {
            self.integer(size as i64, Type::UNSIGNED_LONG, extent)
        } else {
            self.reject(extent, format!("the size of {} is not known here", self.show(ty)))
        }
    }

    /// A constant size. As in gcc, `void` and functions count as one byte.
    pub(super) fn stride(&self, ty: Type) -> Option<u64> {
        if ty.is_void() || self.types().is_function(ty) { Some(1) } else { self.types().size(ty) }
    }

    pub fn alignment_of(&mut self, ty: Type, extent: Extent) -> Expression {
        if self.stride(self.types().innermost_element(ty)).is_none() {
            return self
                .reject(extent, format!("the alignment of {} is not known here", self.show(ty)));
        }
        self.integer(self.types().alignment(ty).into(), Type::UNSIGNED_LONG, extent)
    }

    /// A variable may have asked for more than its type has, and a packed member has less.
    pub fn alignment_of_expression(&mut self, operand: Expression, extent: Extent) -> Expression {
        let declared = match self.program[operand].kind {
            Kind::Local(local) => self.program[local].alignment,
            Kind::Global(global) => self.program[global].attributes.alignment,
            Kind::Member(_, member) => Some(self.types().members[member].alignment),
            _ => None,
        };
        match declared {
            Some(alignment) => self.integer(alignment.into(), Type::UNSIGNED_LONG, extent),
            None => self.alignment_of(self.ty(operand), extent),
        }
    }

    /// An object of this type at address 0, so that the address of a part of it is an offset.
    pub fn object_at_zero(&mut self, ty: Type, extent: Extent) -> Expression {
        let pointer = self.program.types.pointer_to(ty);
        let null = self.integer(0, pointer, extent);
        self.dereference(null, extent)
    }

    /// Runs the assignments to array lengths that were met since `mark`, then the expression.
    pub fn after_lengths(&mut self, mark: usize, expression: Expression) -> Expression {
        let lengths = self.pending_lengths.split_off(mark.min(self.pending_lengths.len()));
        match lengths.into_iter().reduce(|earlier, length| self.comma(earlier, length)) {
            Some(lengths) => self.comma(lengths, expression),
            None => expression,
        }
    }
}
