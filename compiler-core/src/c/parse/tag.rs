//! The specifiers of structs, unions and enums.

use super::declarator::Naming;
use super::{Nesting, Parsed, Parser};
use crate::c::check::{Declarator, EnumBuilder, Specifiers, TagKind};
use crate::c::name::Name;
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Attributes;
use crate::c::types::{MemberDeclaration, Qualifiers, RecordOptions, Type};

impl Parser<'_> {
    /// `tagged-type = ( "struct" | "union" | "enum" ) attributes
    ///                ( tag | [ tag ] "{" body "}" attributes )`
    pub(super) fn tagged_type(&mut self) -> Parsed<Type> {
        let kind = match self.peek() {
            TokenKind::Struct => TagKind::Struct,
            TokenKind::Union => TagKind::Union,
            _ => TagKind::Enum,
        };
        let first = self.advance();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = if self.eat(TokenKind::Identifier) {
            self.tokens[self.at - 1].text
        } else {
            Name::NONE
        };
        let extent = self.since(first);
        if self.peek() != TokenKind::LeftBrace {
            if tag == Name::NONE {
                return Err(self.expected("a tag or `{`"));
            }
            return Ok(self.check.tagged_type(
                kind,
                tag,
                extent,
                self.peek() == TokenKind::Semicolon,
            ));
        }

        let opening = self.advance();
        let ty = self.check.open_definition(kind, tag, extent);
        let (mut enumerators, mut members) = (EnumBuilder::default(), Vec::new());
        let outcome = self.nested(Nesting::Brackets, |parser| {
            match kind {
                TagKind::Enum => parser.enumerators(&mut enumerators)?,
                _ => parser.members(&mut members),
            }
            parser.close(TokenKind::RightBrace, opening)?;
            parser.attributes(&mut attributes)
        });
        let Attributes { is_packed, alignment, .. } = attributes;
        let ty = if kind == TagKind::Enum {
            self.check.close_enum(ty, enumerators, is_packed, extent);
            ty
        } else {
            let packing = self.tokens.packing_at(self.at.saturating_sub(1));
            self.check.close_record(
                ty,
                &members,
                RecordOptions { is_packed, alignment, packing },
                extent,
            )
        };
        outcome.map(|()| ty)
    }

    /// `enumerators = enumerator { "," enumerator } [ "," ]`
    ///
    /// `enumerator = name attributes [ "=" constant ]`
    fn enumerators(&mut self, builder: &mut EnumBuilder) -> Parsed<()> {
        loop {
            let name = self.identifier("the name of an enumerator")?;
            self.attributes(&mut Attributes::default())?;
            let value = if self.eat(TokenKind::Equal) { Some(self.conditional()?) } else { None };
            self.check.enumerator(builder, name, value);
            if !self.eat(TokenKind::Comma) || self.peek() == TokenKind::RightBrace {
                return Ok(());
            }
        }
    }

    /// `members = { member-declaration | static-assertion | ";" }`
    fn members(&mut self, members: &mut Vec<MemberDeclaration>) {
        while self.peek() != TokenKind::RightBrace && !self.is_at_end() {
            self.recovering(|parser| match parser.peek() {
                TokenKind::StaticAssert => parser.static_assertion(),
                TokenKind::Semicolon => parser.semicolon(),
                _ => parser.member_declaration(members),
            });
        }
    }

    /// `member-declaration = specifiers [ member { "," member } ] ";"`
    ///
    /// `member = declarator | [ declarator ] ":" constant attributes`
    fn member_declaration(&mut self, members: &mut Vec<MemberDeclaration>) -> Parsed<()> {
        let specifiers = self.specifiers_of_part("a member")?;
        let base = self.base_type(&specifiers);
        if self.eat(TokenKind::Semicolon) {
            let record =
                self.check.types().record(base).map(|record| &self.check.types().records[record]);
            if record.is_some_and(|record| (record.tag, record.alias) == (Name::NONE, Name::NONE)) {
                members.push(
                    self.check.declare_member(&unnamed(base, &specifiers, specifiers.extent), None),
                );
            }
            return Ok(());
        }
        loop {
            let mut declarator = match self.peek() {
                TokenKind::Colon => unnamed(base, &specifiers, Extent::at(self.at)),
                _ => self.declarator(base, specifiers.attributes, Naming::Required)?,
            };
            let width = if self.eat(TokenKind::Colon) { Some(self.conditional()?) } else { None };
            self.attributes(&mut declarator.attributes)?;
            members.push(self.check.declare_member(&declarator, width));
            match self.peek() {
                TokenKind::Comma => _ = self.advance(),
                TokenKind::Equal => {
                    return Err(self.fail("a member cannot have an initializer in C"));
                }
                TokenKind::RightBrace => {
                    self.check.warn(Extent::at(self.at - 1), "the last member has no `;` after it");
                    return Ok(());
                }
                _ => return self.semicolon(),
            }
        }
    }
}

fn unnamed(ty: Type, specifiers: &Specifiers, extent: Extent) -> Declarator {
    let attributes = specifiers.attributes;
    Declarator {
        name: Name::NONE,
        ty,
        extent,
        attributes,
        parameters: None,
        array_qualifiers: Qualifiers::NONE,
    }
}
