//! Tokens, and the list of them that the preprocessor hands to the parser.

use std::ops::Index;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};

use super::name::{Name, Names};
use crate::source::{Diagnostic, Span};

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: u8,
    /// In the body of a macro, which parameter this token names.
    pub parameter: u16,
    /// The spelling, unless the kind tells it.
    pub text: Name,
    /// Where it is written, which may be in the definition of a macro.
    pub span: Span,
    /// The use of a macro whose body it was copied from.
    pub expansion: PackedOption<Expansion>,
}

impl Token {
    pub const AFTER_SPACE: u8 = 1;
    pub const STARTS_LINE: u8 = 2;
    /// It names a macro but was met inside that macro's own expansion, so it is never replaced.
    pub const NEVER_EXPANDS: u8 = 4;
    /// In the body of a macro, it is the left operand of `##`.
    pub const PASTES_NEXT: u8 = 8;

    pub fn new(kind: TokenKind, text: Name, span: Span) -> Self {
        Token { kind, flags: 0, parameter: 0, text, span, expansion: None.into() }
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn spelling(self, names: &Names) -> &str {
        if self.text == Name::NONE { self.kind.spelling() } else { &names[self.text] }
    }
}

/// A preprocessed translation unit. Its last token is [`TokenKind::End`].
#[derive(Default)]
pub struct Tokens {
    pub list: Vec<Token>,
    pub names: Names,
    pub expansions: PrimaryMap<Expansion, MacroUse>,
    /// The text of each `#pragma pack`, by the index of the token after it.
    pub pragmas: Vec<(u32, String)>,
    /// The limit on the alignment of members, from the token with this index on.
    pub packing: Vec<(u32, Option<u32>)>,
}

/// A run of tokens, both ends included. Trees hold these in place of spans, since a token knows
/// the macros that it came through.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    pub first: u32,
    pub last: u32,
}

impl Extent {
    pub fn at(index: u32) -> Extent {
        Extent { first: index, last: index }
    }

    pub fn to(self, other: Extent) -> Extent {
        Extent { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Expansion(u32);
entity_impl!(Expansion);

pub struct MacroUse {
    pub name: Name,
    /// Where that name is written, and the expansion in which it stands.
    pub written: Span,
    pub parent: PackedOption<Expansion>,
    /// The outermost use, with its arguments: the text that a reader sees.
    pub visible: Span,
}

impl Tokens {
    /// Where a reader sees the token: for one from a macro's body, at the use of the macro.
    pub fn visible_span(&self, token: Token) -> Span {
        token.expansion.expand().map_or(token.span, |id| self.expansions[id].visible)
    }

    pub fn span(&self, extent: Extent) -> Span {
        self.visible_span(self[extent.first]).to(self.visible_span(self[extent.last]))
    }

    pub fn is_from_macro(&self, extent: Extent) -> bool {
        self[extent.first].expansion.is_some() || self[extent.last].expansion.is_some()
    }

    pub fn spelling(&self, index: u32) -> &str {
        self[index].spelling(&self.names)
    }

    pub fn error(&self, extent: Extent, message: impl Into<String>) -> Diagnostic {
        self.with_expansions(extent, Diagnostic::error(self.span(extent), message))
    }

    pub fn warning(&self, extent: Extent, message: impl Into<String>) -> Diagnostic {
        self.with_expansions(extent, Diagnostic::warning(self.span(extent), message))
    }

    /// Points into the body of each macro that the extent came through, innermost first.
    fn with_expansions(&self, extent: Extent, mut diagnostic: Diagnostic) -> Diagnostic {
        const MOST_SHOWN: usize = 4;
        let (first, last) = (self[extent.first], self[extent.last]);
        let same_body = first.expansion == last.expansion;
        let mut written = if same_body { first.span.to(last.span) } else { first.span };
        let mut expansion = first.expansion;
        while let Some(id) = expansion.expand()
            && diagnostic.related.len() < MOST_SHOWN
        {
            let used = &self.expansions[id];
            let note = format!("expanded from the macro `{}`", &self.names[used.name]);
            diagnostic = diagnostic.with_related(written, note);
            (written, expansion) = (used.written, used.parent);
        }
        diagnostic
    }

    /// The limit that `#pragma pack` sets at a token.
    pub fn packing_at(&self, index: u32) -> Option<u32> {
        let changes = self.packing.partition_point(|&(from, _)| from <= index);
        self.packing[..changes].last()?.1
    }
}

impl Index<u32> for Tokens {
    type Output = Token;

    fn index(&self, index: u32) -> &Token {
        &self.list[index as usize]
    }
}

macro_rules! token_kinds {
    (
        varied { $($(#[$about:meta])* $varied:ident)* }
        punctuators { $($punctuator:ident $symbol:literal)* }
        keywords { $($keyword:ident $word:literal $(| $alias:literal)*)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            $($(#[$about])* $varied,)*
            $($punctuator,)*
            $($keyword,)*
        }

        pub const KEYWORDS: &[(&str, TokenKind)] =
            &[$(($word, TokenKind::$keyword), $(($alias, TokenKind::$keyword),)*)*];

        impl TokenKind {
            /// Empty for the kinds whose tokens are not all spelled alike.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(TokenKind::$punctuator => $symbol,)*
                    $(TokenKind::$keyword => $word,)*
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    varied {
        /// To the preprocessor, keywords are identifiers too.
        Identifier
        Number
        Character
        String
        /// A literal with no closing quote. It is an error only if it reaches the parser.
        Unterminated
        /// A character that starts no token. Likewise.
        Stray
        /// The end of the input, or of a list of tokens that is expanded on its own.
        End
        /// Behind the replacement of the macro in `text`, which may expand again after it.
        EndOfMacro
        /// In the body of a macro: a parameter, and one after `#`.
        Parameter
        QuotedParameter
        /// In the body of a macro: `__VA_OPT__(`, and its `)`.
        OptionalStart
        OptionalEnd
    }
    punctuators {
        LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
        Dot "." Arrow "->" Ellipsis "..." Comma "," Colon ":" Semicolon ";" Question "?"
        Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
        Ampersand "&" Bar "|" Caret "^" Tilde "~" Bang "!" ShiftLeft "<<" ShiftRight ">>"
        Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
        AndAnd "&&" OrOr "||" Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*="
        SlashEqual "/=" PercentEqual "%=" AmpersandEqual "&=" BarEqual "|=" CaretEqual "^="
        ShiftLeftEqual "<<=" ShiftRightEqual ">>=" Hash "#" HashHash "##"
    }
    keywords {
        Auto "auto" Break "break" Case "case" Char "char" Continue "continue" Default "default"
        Do "do" Double "double" Else "else" Enum "enum" Extern "extern" Float "float" For "for"
        Goto "goto" If "if" Int "int" Long "long" Register "register" Return "return"
        Short "short" Sizeof "sizeof" Static "static" Struct "struct" Switch "switch"
        Typedef "typedef" Union "union" Unsigned "unsigned" Void "void" While "while"
        Alignas "_Alignas" Bool "_Bool" Generic "_Generic" Noreturn "_Noreturn"
        StaticAssert "_Static_assert"
        Alignof "_Alignof" | "__alignof__" | "__alignof"
        Const "const" | "__const" | "__const__"
        Inline "inline" | "__inline" | "__inline__"
        Restrict "restrict" | "__restrict" | "__restrict__"
        Signed "signed" | "__signed" | "__signed__"
        Volatile "volatile" | "__volatile" | "__volatile__"
        Typeof "typeof" | "__typeof" | "__typeof__"
        Attribute "__attribute__" | "__attribute"
        Extension "__extension__"
        AutoType "__auto_type"
        FunctionName "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__"
        VaArg "__builtin_va_arg" Offsetof "__builtin_offsetof"
        ChooseExpression "__builtin_choose_expr"
        TypesCompatible "__builtin_types_compatible_p"
        Asm "asm" | "__asm" | "__asm__"
        Atomic "_Atomic"
        Complex "_Complex" | "__complex__" | "_Imaginary"
        Int128 "__int128" | "__int128_t" | "__uint128_t"
        ThreadLocal "_Thread_local" | "__thread"
    }
}
