//! Blocks as Markdown, with GitHub's tables.

use super::block::{Bar, Block, Item};
use super::pieces;

pub fn text(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading { depth, text } => {
            format!("{} {}\n", "#".repeat((*depth).into()), prose(text))
        }
        Block::Paragraph { text } => prose(text) + "\n",
        Block::List { items } => items.iter().map(|it| item(it, 0)).collect(),
        Block::Table { head, rows } => {
            let rule = format!("|{}\n", "---|".repeat(head.len()));
            [row(head), rule].into_iter().chain(rows.iter().map(|cells| row(cells))).collect()
        }
        Block::Chart { title, bars } => {
            let width = bars.iter().map(|bar| bar.label.len()).max().unwrap_or(0);
            let line = |Bar { label, percent, value }: &Bar| {
                let bar = "█".repeat(usize::from(*percent).div_ceil(3));
                format!("\n{label:width$}  {bar} {value}")
            };
            fenced(&bars.iter().map(line).fold(title.clone(), |text, line| text + &line))
        }
        Block::Code { text } => fenced(text),
        Block::Commented { code, comments } => format!("{}\n{}", fenced(code), text(comments)),
    }
}

fn item(Item { lead, text, aside, items }: &Item, depth: usize) -> String {
    let lead = lead.iter().map(|lead| format!("**{}**", prose(lead)));
    let aside = aside.iter().map(|aside| format!("Change: {}.", prose(aside)));
    let parts: Vec<String> = lead.chain([prose(text)]).chain(aside).collect();
    let line = format!("{}- {}\n", "  ".repeat(depth), parts.join(" ").trim_end());
    [line].into_iter().chain(items.iter().map(|it| item(it, depth + 1))).collect()
}

fn row(cells: &[String]) -> String {
    // A bar ends a cell even within code.
    cells.iter().map(|cell| format!("| {} ", prose(cell).replace('|', "\\|"))).collect::<String>()
        + "|\n"
}

/// The fence is longer than any run of backticks within it.
fn fenced(code: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{code}\n{fence}\n")
}

fn prose(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let escape = |it: char| match "\\*_[]<>&~$#".contains(it) {
        true => format!("\\{it}"),
        false => it.to_string(),
    };
    let piece = |(piece, is_code): (&str, bool)| match is_code {
        true => format!("`{piece}`"),
        false => piece.chars().map(escape).collect(),
    };
    pieces(&text).map(piece).collect()
}
