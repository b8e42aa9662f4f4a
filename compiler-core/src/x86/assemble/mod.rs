//! The assembler: GNU as's language in either syntax, and listings copied from Compiler Explorer.
//!
//! | File | Job |
//! |---|---|
//! | `statements`, `cursor` | Cuts the text into statements, and reads their words |
//! | `parse`, `directive`, `operand` | Statements to the pieces of each section |
//! | `listing` | Supplies the sections that a listing leaves out |
//! | `symbols`, `expression` | Names, and what they are worth once labels have places |
//! | `forms`, `instruction` | From a mnemonic and its operands to bytes |
//! | `layout` | Gives each piece a size and an offset, and relaxes jumps |
//! | `object` | Fills the holes, or leaves relocations for them |
//! | `functions` | Describes the result as the back end describes its own |
//!
//! So the rest of toyc lists, links and steps through assembled code just as it does compiled code.

mod cursor;
mod directive;
mod expression;
mod forms;
mod functions;
mod instruction;
mod layout;
mod listing;
mod object;
mod operand;
mod parse;
mod statements;
mod symbols;

use self::statements::MAX_STATEMENTS;
use super::{Assembly, Encoded, Syntax, TextLine};
use crate::source::{Diagnostic, Diagnostics, SourceFile, Span};

/// With `compiled_from`, each instruction's origin is the line of that file which `.loc` names.
pub fn assemble(
    file: &SourceFile,
    compiled_from: Option<&SourceFile>,
    diagnostics: &mut Diagnostics,
) -> Option<(Assembly, Encoded)> {
    let text = statements::without_comments(file, diagnostics);
    let statements = statements::split(&text, file.span().start);
    if let Some(beyond) = statements.get(MAX_STATEMENTS) {
        let message =
            format!("the program is longer than the limit of {MAX_STATEMENTS} statements");
        diagnostics.push(Diagnostic::error(beyond.whole.span(), message));
        return None;
    }
    let mut unit = parse::parse(file, &statements, diagnostics);
    let layout = layout::lay_out(&mut unit, diagnostics);
    let built = layout.and_then(|layout| {
        let mut object = object::build(&unit, &layout, diagnostics)?;
        let (assembly, lines) = functions::describe(&unit, &layout, &mut object, compiled_from);
        Some((assembly, Encoded { object: object.finish(), lines }))
    });
    diagnostics.sort();
    built
}

/// Whether the text names no section and exports nothing, as when Compiler Explorer has hidden the
/// directives. GNU as would make nothing of use from it.
pub fn is_listing(file: &SourceFile) -> bool {
    let text = statements::without_comments(file, &mut Diagnostics::default());
    listing::is_listing(&statements::split(&text, 0))
}

/// The text of an [`Assembly`] that was assembled, not compiled.
#[derive(Clone, Debug)]
pub struct Written {
    /// Section by section, code first.
    pub lines: Vec<TextLine>,
    /// None if it has instructions in both.
    pub syntax: Option<Syntax>,
}

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, message).into())
}

/// An error about a name, with the known name that it may be a slip for.
fn unknown(
    span: Span,
    what: &str,
    name: &str,
    known: &mut dyn Iterator<Item = &str>,
) -> Box<Diagnostic> {
    let error = Diagnostic::error(span, format!("unknown {what} `{name}`"));
    Box::new(match crate::source::closest_name(name, known) {
        Some(similar) => error.with_help(format!("did you mean `{similar}`?")),
        None => error,
    })
}
