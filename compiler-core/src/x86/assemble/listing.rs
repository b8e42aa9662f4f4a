//! What Compiler Explorer's listings leave out: the syntax, the sections and the alignment.
//!
//! A label goes to the section that suits what follows it. Nothing says how its data was aligned,
//! so it gets the most that a vector instruction can need.

use super::directive::{Data, Directive};
use super::statements::{Kind, Statement};
use crate::abi::object::SectionKind;
use crate::x86::Syntax;

/// Where a statement, and those after it, are to go.
#[derive(Clone, Copy)]
pub struct Placement {
    pub section: SectionKind,
    pub alignment: i64,
}

pub fn is_listing(statements: &[Statement]) -> bool {
    !statements.iter().filter_map(directive).any(|directive| {
        directive.changes_section()
            || matches!(directive, Directive::Global | Directive::Weak | Directive::Unsupported)
    })
}

/// The syntax until a directive names one: Intel, unless an operand can only be AT&T's.
pub fn first_syntax(statements: &[Statement]) -> Syntax {
    let before_directive =
        statements.iter().take_while(|it| !matches!(directive(it), Some(Directive::Syntax(_))));
    let mut operands = before_directive.filter(|it| it.kind == Kind::Instruction).peekable();
    let is_att = |statement: &Statement| {
        let text = statement.rest.text();
        let is_register =
            |after: &str| after.starts_with(|first: char| first.is_ascii_alphabetic());
        text.starts_with(['$', '*']) || text.split('%').skip(1).any(is_register)
    };
    if operands.peek().is_none() || operands.any(is_att) { Syntax::Att } else { Syntax::Intel }
}

pub fn placements(statements: &[Statement]) -> Vec<Option<Placement>> {
    let has_wide_vectors =
        statements.iter().any(|it| !it.is_label() && it.rest.text().contains("ymm"));
    let data_alignment = if has_wide_vectors { 32 } else { 16 };
    let mut placements = vec![None; statements.len()];
    // Going backwards: what the nearest contents are, and whether a label has claimed them.
    let (mut follows, mut is_labelled) = (None, true);
    for (index, statement) in statements.iter().enumerate().rev() {
        let section = match (statement.kind, data(statement)) {
            (Kind::Instruction, _) => SectionKind::Text,
            (_, Some(Data::Zeros))
                if !statement.rest.text().contains(',')
                    && (is_labelled || follows != Some(SectionKind::Data)) =>
            {
                SectionKind::Zeroed
            }
            (_, Some(_)) => SectionKind::Data,
            _ if statement.is_label() && !marks_an_end(statements, index) => {
                is_labelled = true;
                placements[index] = follows.map(|section| match section {
                    SectionKind::Text => Placement { section, alignment: 1 },
                    _ if statement.name.starts_with(".L") => {
                        Placement { section: SectionKind::ReadOnly, alignment: data_alignment }
                    }
                    _ => Placement { section, alignment: data_alignment },
                });
                continue;
            }
            _ => continue,
        };
        (follows, is_labelled) = (Some(section), false);
        if section == SectionKind::Text {
            placements[index] = Some(Placement { section, alignment: 1 });
        }
    }
    placements
}

/// A label such as `table_end:`, between data and the next label, stays with the data.
fn marks_an_end(statements: &[Statement], index: usize) -> bool {
    let is_own_label = |it: &Statement| it.is_label() && !it.name.starts_with(".L");
    index > 0
        && data(&statements[index - 1]).is_some()
        && statements[index].name != "main"
        && statements.get(index..index + 2).is_some_and(|pair| pair.iter().all(is_own_label))
}

fn directive(statement: &Statement) -> Option<Directive> {
    (statement.kind == Kind::Directive).then(|| Directive::named(statement.name))?
}

fn data(statement: &Statement) -> Option<Data> {
    if let Directive::Data(data) = directive(statement)? { Some(data) } else { None }
}
