//! Errors and warnings, as data. `render.rs` prints them.

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Where the fault is. Its message may be empty.
    pub primary: Label,
    /// Other places that explain it.
    pub related: Vec<Label>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            primary: Label { span, message: String::new() },
            related: Vec::new(),
            help: None,
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// Sets the words under the primary span.
    pub fn labelled(mut self, message: impl Into<String>) -> Self {
        self.primary.message = message.into();
        self
    }

    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push(Label { span, message: message.into() });
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// The diagnostics of one compilation. It keeps the first few of each severity, since a file of
/// the wrong kind would otherwise give one for every character.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    const KEPT_PER_SEVERITY: usize = 50;

    /// A message may quote a name or a list of any length.
    const LONGEST_MESSAGE: usize = 2000;

    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        let message = &mut diagnostic.message;
        if message.len() > Self::LONGEST_MESSAGE {
            message.replace_range(message.floor_char_boundary(Self::LONGEST_MESSAGE).., "...");
        }
        let count = match diagnostic.severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count <= Self::KEPT_PER_SEVERITY {
            self.list.push(diagnostic);
        }
    }

    pub fn drop_warnings(&mut self) {
        self.list.retain(|diagnostic| diagnostic.severity == Severity::Error);
        self.warnings = 0;
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped, so that looking for them is wasted work.
    pub fn is_full(&self) -> bool {
        self.errors > Self::KEPT_PER_SEVERITY
    }

    /// How many were reported but not kept.
    pub fn dropped(&self) -> usize {
        self.errors + self.warnings - self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter()
    }

    /// Puts them in the order of the text, for a front end that finds them in several passes.
    pub fn sort(&mut self) {
        self.list.sort_by_key(|diagnostic| diagnostic.primary.span.start);
    }
}
