//! Declarators: the `*name[3]` of a declaration. They read from the name outwards, while the type
//! is built from the specifiers inwards, so the steps are collected first and applied afterwards.

use smallvec::SmallVec;

use super::{Nesting, Parsed, Parser};
use crate::c::check::{ArraySuffix, Declarator, Derivation, Parameters};
use crate::c::name::Name;
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Attributes;
use crate::c::types::{Qualifiers, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    /// In a parameter.
    Optional,
    /// In a type name.
    Forbidden,
}

#[derive(Default)]
struct Parts {
    name: Option<u32>,
    /// From the name outwards: `*name[3]` is an array, of pointers.
    derivations: SmallVec<[Derivation; 3]>,
    attributes: Attributes,
}

impl Parser<'_> {
    pub(super) fn declarator(
        &mut self,
        base: Type,
        attributes: Attributes,
        naming: Naming,
    ) -> Parsed<Declarator> {
        let first = self.at;
        let mut parts = Parts { attributes, ..Parts::default() };
        self.declarator_parts(&mut parts, naming)?;
        let extent = parts.name.map_or_else(|| self.since(first.saturating_sub(1)), Extent::at);
        if self.peek() == TokenKind::Asm {
            return Err(self.unsupported());
        }
        self.attributes(&mut parts.attributes)?;

        let ty = parts
            .derivations
            .iter()
            .rev()
            .fold(base, |ty, step| self.check.derive(ty, step, extent));
        let (parameters, array_qualifiers) = match parts.derivations.into_iter().next() {
            Some(Derivation::Function(parameters)) => (Some(parameters), Qualifiers::NONE),
            Some(Derivation::Array(suffix)) => (None, suffix.qualifiers),
            _ => (None, Qualifiers::NONE),
        };
        let name = parts.name.map_or(Name::NONE, |at| self.tokens[at].text);
        Ok(Declarator {
            name,
            ty,
            extent,
            attributes: parts.attributes,
            parameters,
            array_qualifiers,
        })
    }

    /// `declarator = { "*" qualifiers } [ name | "(" declarator ")" ]
    ///               { array-suffix | parameters }`
    fn declarator_parts(&mut self, parts: &mut Parts, naming: Naming) -> Parsed<()> {
        let mut pointers = SmallVec::<[Qualifiers; 4]>::new();
        self.attributes(&mut parts.attributes)?;
        while self.eat(TokenKind::Star) {
            pointers.push(self.qualifiers(&mut parts.attributes)?);
        }
        match self.peek() {
            TokenKind::Identifier if naming != Naming::Forbidden => {
                parts.name = Some(self.advance())
            }
            TokenKind::LeftParen if naming == Naming::Required || self.is_grouping() => {
                self.in_parentheses(|parser| parser.declarator_parts(parts, naming))?;
            }
            _ if naming == Naming::Required => return Err(self.expected("a name")),
            _ => {}
        }
        loop {
            parts.derivations.push(match self.peek() {
                TokenKind::LeftBracket if !self.starts_attributes() => {
                    Derivation::Array(self.nested(Nesting::Brackets, Self::array_suffix)?)
                }
                TokenKind::LeftParen => {
                    Derivation::Function(self.in_parentheses(Self::parameters)?)
                }
                _ => break,
            });
        }
        parts.derivations.extend(pointers.into_iter().rev().map(Derivation::Pointer));
        Ok(())
    }

    /// Where the name may be left out: whether a `(` groups a declarator, or starts parameters.
    fn is_grouping(&self) -> bool {
        let mut at = self.at + 1;
        while self.tokens[at].kind == TokenKind::Attribute {
            at = self.after_parentheses(at + 1);
        }
        match self.tokens[at].kind {
            TokenKind::Star | TokenKind::LeftParen | TokenKind::LeftBracket => true,
            TokenKind::Identifier => self.check.typedef(self.tokens[at].text).is_none(),
            _ => false,
        }
    }

    /// `array-suffix = "[" [ "static" ] qualifiers [ "static" ] [ "*" | assignment ] "]"`
    fn array_suffix(&mut self) -> Parsed<ArraySuffix> {
        let opening = self.advance();
        self.eat(TokenKind::Static);
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        self.eat(TokenKind::Static);
        let is_star = self.ahead(1).kind == TokenKind::RightBracket && self.eat(TokenKind::Star);
        let length =
            if self.peek() == TokenKind::RightBracket { None } else { Some(self.assignment()?) };
        self.close(TokenKind::RightBracket, opening)?;
        Ok(ArraySuffix { length, is_star, qualifiers, extent: self.since(opening) })
    }

    /// `parameters = "(" [ "void" | name { "," name } ] ")"
    ///             | "(" parameter { "," parameter } [ "," "..." ] ")"`
    fn parameters(&mut self) -> Parsed<Box<Parameters>> {
        let mut parameters = Box::<Parameters>::default();
        let (first, second) = (self.ahead(0), self.ahead(1).kind);
        let typedef = self.check.typedef(first.text);
        match (first.kind, second) {
            (TokenKind::RightParen, _) => {}
            (_, TokenKind::RightParen)
                if first.kind == TokenKind::Void || typedef == Some(Type::VOID) =>
            {
                self.advance();
                parameters.has_prototype = true;
            }
            (TokenKind::Identifier, TokenKind::Comma | TokenKind::RightParen)
                if typedef.is_none() =>
            {
                loop {
                    let at = self.identifier("the name of a parameter")?;
                    parameters.locals.push(self.check.new_local(
                        self.tokens[at].text,
                        Type::INT,
                        Extent::at(at),
                    ));
                    if !self.eat(TokenKind::Comma) {
                        break;
                    }
                }
            }
            _ => {
                parameters.has_prototype = true;
                self.in_parameter_scope(&mut parameters, Self::parameter_list)?;
            }
        }
        Ok(parameters)
    }

    pub(super) fn in_parameter_scope(
        &mut self,
        parameters: &mut Parameters,
        parse: fn(&mut Self, &mut Parameters) -> Parsed<()>,
    ) -> Parsed<()> {
        let mark = self.check.open_parameters();
        let outcome = parse(self, parameters);
        self.check.close_parameters(parameters, mark, self.at);
        outcome
    }

    /// `parameter = specifiers [ declarator ]`
    fn parameter_list(&mut self, parameters: &mut Parameters) -> Parsed<()> {
        loop {
            let first = self.at;
            let specifiers = self.specifiers()?;
            if self.at == first {
                return Err(self.expected("the type of a parameter"));
            }
            let base = self.base_type(&specifiers);
            let declarator = self.declarator(base, specifiers.attributes, Naming::Optional)?;
            parameters.locals.push(self.check.declare_parameter(&specifiers, &declarator));
            if !self.eat(TokenKind::Comma) {
                return Ok(());
            }
            if self.eat(TokenKind::Ellipsis) {
                parameters.is_variadic = true;
                return Ok(());
            }
        }
    }
}
