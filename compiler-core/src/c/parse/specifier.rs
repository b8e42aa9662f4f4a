//! Declaration specifiers: the `static const unsigned long` before a declarator.

use super::{Parsed, Parser};
use crate::c::check::{Specifiers, Storage};
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Attributes;
use crate::c::types::{self, Qualifiers, Type};

/// The keywords that make up a basic type, which may come in any order.
#[derive(Default)]
struct TypeWords {
    /// `int`, `char`, `double` and so on, or a struct, union, enum, typedef or `typeof`.
    base: Option<Type>,
    /// The base is not a keyword, so it takes no `long` or `unsigned`.
    is_named: bool,
    shorts: u8,
    longs: u8,
    sign: Option<TokenKind>,
    is_repeated: bool,
}

impl TypeWords {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.sign.is_none() && self.shorts == 0 && self.longs == 0
    }

    fn set_base(&mut self, ty: Type, is_named: bool) {
        self.is_repeated |= self.base.replace(ty).is_some();
        self.is_named = is_named;
    }

    /// `None` if the words do not go together.
    fn combine(&self) -> Option<Type> {
        let base = self.base.unwrap_or(Type::INT);
        let ty = match (base, self.shorts, self.longs, self.sign) {
            _ if self.is_repeated => return None,
            (_, 0, 0, None) => return Some(base),
            _ if self.is_named => return None,
            (Type::DOUBLE, 0, 1, None) => Type::LONG_DOUBLE,
            (Type::CHAR, 0, 0, _) => Type::SIGNED_CHAR,
            (Type::INT, 0, 0, _) => Type::INT,
            (Type::INT, 1, 0, _) => Type::SHORT,
            (Type::INT, 0, 1, _) => Type::LONG,
            (Type::INT, 0, 2, _) => Type::LONG_LONG,
            _ => return None,
        };
        Some(if self.sign == Some(TokenKind::Unsigned) { ty.to_unsigned() } else { ty })
    }
}

impl Parser<'_> {
    /// `specifiers = { storage-class | type-specifier | qualifier | "inline" | "_Noreturn"
    ///               | "_Alignas" "(" ( type-name | constant ) ")" | attributes }`
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        use TokenKind::*;
        let first = self.at;
        let mut words = TypeWords::default();
        let mut specifiers = Specifiers {
            ty: None,
            qualifiers: Qualifiers::NONE,
            storage: Storage::None,
            is_inline: false,
            is_inferred: false,
            attributes: Attributes::default(),
            extent: Extent::at(first),
        };
        loop {
            match self.peek() {
                Void => words.set_base(Type::VOID, false),
                Bool => words.set_base(Type::BOOL, false),
                Char => words.set_base(Type::CHAR, false),
                Int => words.set_base(Type::INT, false),
                Float => words.set_base(Type::FLOAT, false),
                Double => words.set_base(Type::DOUBLE, false),
                Short => words.shorts = words.shorts.saturating_add(1),
                Long => words.longs = words.longs.saturating_add(1),
                sign @ (Signed | Unsigned) => {
                    words.is_repeated |= words.sign.replace(sign).is_some()
                }
                Identifier if words.is_empty() && !specifiers.is_inferred => {
                    match self.named_type() {
                        Some(ty) => {
                            words.set_base(ty, true);
                            specifiers.attributes.typedef =
                                Some(types::Typedef { name: self.ahead(0).text, ty });
                        }
                        None => break,
                    }
                }
                Typedef => self.storage_class(&mut specifiers, Storage::Typedef),
                Static => self.storage_class(&mut specifiers, Storage::Static),
                Extern => self.storage_class(&mut specifiers, Storage::Extern),
                Auto => self.storage_class(&mut specifiers, Storage::Auto),
                Register => self.storage_class(&mut specifiers, Storage::Register),
                Inline => specifiers.is_inline = true,
                Noreturn => specifiers.attributes.is_noreturn = true,
                AutoType => specifiers.is_inferred = true,
                Extension => {}
                Atomic | Complex | Int128 | ThreadLocal => {
                    self.unsupported();
                    words.base = words.base.or((self.peek() == Int128).then_some(Type::INT));
                }
                _ if self.longer_specifier(&mut specifiers, &mut words)? => continue,
                _ => break,
            }
            self.advance();
        }
        specifiers.extent = self.since(first);
        if !words.is_empty() {
            specifiers.ty = Some(words.combine().unwrap_or_else(|| {
                self.check.error(specifiers.extent, "these words do not make a type");
                Type::INVALID
            }));
        }
        Ok(specifiers)
    }

    /// Reads a specifier that may have several tokens, if one is next.
    fn longer_specifier(
        &mut self,
        specifiers: &mut Specifiers,
        words: &mut TypeWords,
    ) -> Parsed<bool> {
        use TokenKind::*;
        match self.peek() {
            kind if matches!(kind, Const | Volatile | Restrict) || self.starts_attributes() => {
                specifiers.qualifiers =
                    specifiers.qualifiers.and(self.qualifiers(&mut specifiers.attributes)?);
            }
            Struct | Union | Enum => {
                words.set_base(self.tagged_type()?, true);
                // A type cannot follow a definition, so the `;` after it is what is missing.
                let is_definition = self.tokens[self.at - 1].kind == RightBrace;
                if is_definition
                    && matches!(
                        self.peek(),
                        Void | Char
                            | Short
                            | Int
                            | Long
                            | Float
                            | Double
                            | Unsigned
                            | Struct
                            | Union
                            | Enum
                    )
                {
                    self.missing(Semicolon, None);
                    *words = TypeWords::default();
                }
            }
            Typeof => {
                self.advance();
                words.set_base(self.in_parentheses(Self::type_or_expression_type)?, true);
            }
            Alignas => {
                let first = self.advance();
                let operand = self.in_parentheses(|parser| match parser.starts_type_name(0) {
                    true => parser
                        .type_name()
                        .map(|ty| parser.check.alignment_of(ty, parser.since(first))),
                    false => parser.conditional(),
                })?;
                specifiers.attributes.alignment =
                    specifiers.attributes.alignment.max(self.check.alignment(operand));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn storage_class(&mut self, specifiers: &mut Specifiers, storage: Storage) {
        if std::mem::replace(&mut specifiers.storage, storage) != Storage::None {
            let message = "a declaration takes only one of `typedef`, `static`, `extern`, \
                           `auto` and `register`";
            self.check.error(Extent::at(self.at), message);
        }
    }

    /// `qualifiers = { "const" | "volatile" | "restrict" | attributes }`
    pub(super) fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::NONE;
        loop {
            self.attributes(attributes)?;
            qualifiers = qualifiers.and(match self.peek() {
                TokenKind::Const => Qualifiers::CONST,
                TokenKind::Volatile => Qualifiers::VOLATILE,
                TokenKind::Restrict => Qualifiers::RESTRICT,
                TokenKind::Atomic => return Err(self.unsupported()),
                _ => return Ok(qualifiers),
            });
            self.advance();
        }
    }

    fn type_or_expression_type(&mut self) -> Parsed<Type> {
        if self.starts_type_name(0) {
            self.type_name()
        } else {
            self.expression().map(|operand| self.check.ty(operand))
        }
    }

    /// The type that the next identifier names, or can only have been meant to name.
    fn named_type(&mut self) -> Option<Type> {
        let name = self.ahead(0).text;
        let must_be_type = matches!(self.ahead(1).kind, TokenKind::Identifier | TokenKind::Star);
        self.check.typedef(name).or_else(|| {
            must_be_type.then(|| self.check.unknown_type_name(name, Extent::at(self.at)))
        })
    }

    /// The type that the specifiers give to each declarator.
    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> Type {
        let ty = specifiers.ty.unwrap_or_else(|| {
            if !specifiers.is_inferred {
                self.check.warn(Extent::at(self.at), "no type is given, so `int` is assumed");
            }
            Type::INT
        });
        self.check.program.types.qualify(ty, specifiers.qualifiers)
    }

    /// Whether the token `distance` places ahead can start a type name.
    pub(super) fn starts_type_name(&self, distance: u32) -> bool {
        use TokenKind::*;
        let token = self.ahead(distance);
        match token.kind {
            Void | Bool | Char | Short | Int | Long | Float | Double | Signed | Unsigned
            | Struct | Union | Enum | Typeof | Const | Volatile | Restrict | Attribute | Atomic
            | Complex | Int128 => true,
            Identifier => {
                self.check.typedef(token.text).is_some() || self.is_unknown_pointer_type(distance)
            }
            _ => false,
        }
    }

    /// `(Node *)` is no expression, so an undeclared `Node` was meant as a type.
    fn is_unknown_pointer_type(&self, distance: u32) -> bool {
        self.ahead(distance + 1).kind == TokenKind::Star
            && self.ahead(distance + 2).kind == TokenKind::RightParen
            && !self.check.is_declared(self.ahead(distance).text)
    }

    pub(super) fn starts_declaration(&self) -> bool {
        use TokenKind::*;
        let skipped =
            (0..).take_while(|&distance| self.ahead(distance).kind == Extension).count() as u32;
        match self.ahead(skipped).kind {
            Typedef | Static | Extern | Auto | Register | Inline | Noreturn | Alignas
            | ThreadLocal | AutoType | StaticAssert => true,
            // An undeclared name before another name, or before `*name =`, was meant as a type.
            Identifier if !self.check.is_declared(self.ahead(skipped).text) => {
                let stars =
                    (1..).take_while(|&distance| self.ahead(distance).kind == Star).count() as u32;
                self.ahead(stars + 1).kind == Identifier
                    && (stars == 0
                        || matches!(self.ahead(stars + 2).kind, Equal | Semicolon | Comma))
            }
            _ => self.starts_type_name(skipped) || self.starts_attributes(),
        }
    }

    /// `type-name = specifiers abstract-declarator`
    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        if !self.starts_type_name(0) && self.peek() != TokenKind::Identifier {
            return Err(self.expected("a type"));
        }
        let specifiers = self.specifiers_of_part("a type")?;
        let base = self.base_type(&specifiers);
        self.declarator(base, specifiers.attributes, super::declarator::Naming::Forbidden)
            .map(|declarator| declarator.ty)
    }

    /// The specifiers of a member or a type name, which cannot be left out and have no storage
    /// class.
    pub(super) fn specifiers_of_part(&mut self, what: &str) -> Parsed<Specifiers> {
        let first = self.at;
        let specifiers = self.specifiers()?;
        if self.at == first {
            return Err(self.expected(what));
        }
        if specifiers.storage != Storage::None {
            self.check.error(
                specifiers.extent,
                format!("{what} cannot have a storage class such as `static`"),
            );
        }
        Ok(specifiers)
    }
}
