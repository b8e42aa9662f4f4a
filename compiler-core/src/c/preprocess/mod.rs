//! The preprocessor (C17 6.10): source files in, one list of tokens out.
//!
//! Tokens are pulled through three layers. `next_from_file` reads the innermost open file and
//! obeys the directives that it meets. `next_unexpanded` first drains a stack of tokens that
//! macros have left to be read again. `next_expanded` replaces the macros among those.

mod condition;
mod define;
mod directive;
mod expand;
mod headers;
mod include;
mod pragma;
mod print;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::define::Macro;
use self::directive::Conditional;
pub use self::headers::BUNDLED_HEADERS;
use self::include::{Header, OpenFile};
pub use self::print::{list_tokens, print_source};

use super::name::Name;
use super::token::{Token, TokenKind, Tokens};
use super::{Input, MacroOption, Options};
use crate::source::limits::{MAX_TOKENS, too_many_tokens};
use crate::source::{Diagnostic, Diagnostics, SourceMap, Span, describe_stray_character};

pub struct Preprocessed {
    pub tokens: Tokens,
    /// The macros that are defined at the end, and where.
    pub macros: Vec<(Name, Span)>,
}

/// Gives `None` after an error that makes the rest of the text meaningless.
pub fn preprocess(input: &mut Input, diagnostics: &mut Diagnostics) -> Option<Preprocessed> {
    let &mut Input { file, ref mut sources, options } = input;
    let end = sources.file(file).span().after();
    let mut preprocessor = Preprocessor {
        sources,
        options,
        diagnostics,
        output: Tokens::default(),
        end,
        has_stopped: false,
        open_files: Vec::new(),
        headers: FxHashMap::default(),
        bytes_read: 0,
        tokens_read: 0,
        stray: None,
        conditionals: Vec::new(),
        macros: SecondaryMap::new(),
        pushed_macros: FxHashMap::default(),
        pushed_packing: Vec::new(),
        pending: Vec::new(),
        arguments: Vec::new(),
        argument_depth: 0,
        work: 0,
        work_before_use: 0,
        bytes_copied: 0,
        counter: 0,
    };
    preprocessor.define_computed_macros();
    preprocessor.open_main_file(file, &prelude(options));
    preprocessor.run();
    let Preprocessor { output, macros, has_stopped, .. } = preprocessor;
    let macros =
        macros.iter().filter_map(|(name, slot)| Some((name, slot.definition.as_ref()?.span)));
    (!has_stopped).then(|| Preprocessed { tokens: output, macros: macros.collect() })
}

/// The predefined macros, then those of the command line, as directives.
fn prelude(options: &Options) -> String {
    let mut text = include_str!("predefined.h").to_owned();
    for option in &options.macros {
        let line = match option {
            MacroOption::Define(definition) => {
                let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {body}")
            }
            MacroOption::Undefine(name) => format!("#undef {name}"),
        };
        // The blank line keeps a final backslash from joining two options.
        text += line.lines().next().unwrap_or_default();
        text += "\n\n";
    }
    text
}

struct Preprocessor<'a> {
    sources: &'a mut SourceMap,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    output: Tokens,
    /// The end of the main file.
    end: Span,
    has_stopped: bool,

    /// The chain of includes, innermost last.
    open_files: Vec<OpenFile>,
    /// By path: each header that was read, or `None` where there is no such file.
    headers: FxHashMap<Rc<str>, Option<Header>>,
    bytes_read: usize,
    tokens_read: usize,
    /// The first character in the directive being read that only looks like part of C.
    stray: Option<(char, Span)>,
    conditionals: Vec<Conditional>,

    macros: SecondaryMap<Name, MacroSlot>,
    pushed_macros: FxHashMap<Name, Vec<Option<Rc<Macro>>>>,
    pushed_packing: Vec<Option<u32>>,

    /// Tokens to read before the file, the next one last.
    pending: Vec<Token>,
    /// The arguments of the uses being expanded, as a stack.
    arguments: Vec<Token>,
    argument_depth: usize,
    /// Tokens copied for macros so far, and before the outermost use that is being expanded.
    work: usize,
    work_before_use: usize,
    bytes_copied: usize,
    /// The next value of `__COUNTER__`.
    counter: u32,
}

#[derive(Clone, Default)]
struct MacroSlot {
    definition: Option<Rc<Macro>>,
    /// Its replacement is being read, so it does not expand.
    is_active: bool,
}

impl Preprocessor<'_> {
    fn run(&mut self) {
        let pragma_operator = self.output.names.intern("_Pragma");
        loop {
            let mut token = self.next_expanded();
            match token.kind {
                TokenKind::End => return self.output.list.push(token),
                TokenKind::Identifier if token.text == pragma_operator => {
                    self.pragma_operator(token);
                    continue;
                }
                TokenKind::Identifier => token.kind = token.text.keyword().unwrap_or(token.kind),
                _ => {}
            }
            if self.output.list.len() + 1 < MAX_TOKENS {
                self.output.list.push(token);
            } else {
                self.stop(self.error_at(token, too_many_tokens()));
            }
        }
    }

    #[inline]
    fn next_from_file(&mut self) -> Token {
        while let Some(file) = self.open_files.last_mut() {
            let is_first = std::mem::replace(&mut file.is_unread, false);
            match file.lexer.next(&mut self.output.names) {
                Some(token) if token.kind == TokenKind::Hash && token.has(Token::STARTS_LINE) => {
                    self.directive(token.span, is_first);
                    self.stray = None;
                }
                Some(token) if self.may_read(token) => return token,
                Some(_) => {}
                None => self.close_file(),
            }
        }
        Token::new(TokenKind::End, Name::NONE, self.end)
    }

    /// Directives and the arguments of macros hold tokens too, which need not reach the output.
    #[inline]
    fn may_read(&mut self, token: Token) -> bool {
        self.tokens_read += 1;
        if self.tokens_read > MAX_TOKENS {
            self.stop(Diagnostic::error(token.span, too_many_tokens()));
        }
        !self.has_stopped
    }

    /// Reading through `&self` keeps the table from growing.
    #[inline]
    fn slot(&self, name: Name) -> &MacroSlot {
        &self.macros[name]
    }

    fn spelling(&self, token: Token) -> &str {
        token.spelling(&self.output.names)
    }

    fn error_at(&self, token: Token, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.output.visible_span(token), message)
    }

    /// Whatever goes wrong in a directive with a stray character, that character is the cause.
    fn report(&mut self, mut diagnostic: Diagnostic) {
        if let Some((character, span)) = self.stray.take() {
            let severity = diagnostic.severity;
            diagnostic = Diagnostic { severity, ..describe_stray_character(character, span) };
        }
        if !self.has_stopped {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports an error after which every layer reads only [`TokenKind::End`].
    fn stop(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.has_stopped = true;
        self.open_files.clear();
        self.pending.clear();
    }
}
