//! Blocks as one HTML page, with no script and nothing to load.

use super::block::{Bar, Block, Item};
use super::pieces;

/// The playground has the same variables, and uses `report.css` too.
const BASE_STYLE: &str = "\
:root { color-scheme: light dark; --paper: light-dark(#fff, #15171c); --chrome: light-dark(#f6f7f9, #1b1e25);
  --rule: light-dark(#e1e4ea, #2d323d); --ink: light-dark(#1b1f29, #e4e7ee); --muted: light-dark(#525a6b, #a8b0c0);
  --accent: light-dark(#3449c4, #9db0ff); --mono: ui-monospace, monospace; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; }
";

pub fn page(blocks: &[Block]) -> String {
    let title = match blocks.first() {
        Some(Block::Heading { text, .. }) => escaped(&text.replace('`', "")),
        _ => String::new(),
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{BASE_STYLE}{}</style>\n\
         <main class=\"autopsy\">\n{}</main>\n</html>\n",
        include_str!("report.css"),
        all(blocks)
    )
}

fn all(blocks: &[Block]) -> String {
    blocks.iter().map(|it| block(it) + "\n").collect()
}

fn block(block: &Block) -> String {
    let code = |text| format!("<pre tabindex=\"0\">{}</pre>", escaped(text));
    match block {
        Block::Heading { depth, text } => format!("<h{depth}>{}</h{depth}>", prose(text)),
        Block::Paragraph { text } => format!("<p>{}</p>", prose(text)),
        Block::List { items } => list(items),
        Block::Table { head, rows } => {
            let head: String =
                head.iter().map(|cell| format!("<th>{}</th>", prose(cell))).collect();
            let cell = |(index, text): (usize, &String)| match index {
                0 => format!("<th scope=\"row\">{}</th>", prose(text)),
                _ => format!("<td>{}</td>", prose(text)),
            };
            let row = |cells: &Vec<String>| {
                format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
            };
            format!(
                "<div class=\"wide\" tabindex=\"0\"><table><thead><tr>{head}</tr></thead>\n\
                 <tbody>\n{}</tbody></table></div>",
                rows.iter().map(row).collect::<String>()
            )
        }
        Block::Chart { title, bars } => {
            let bar = |Bar { label, percent, value }: &Bar| {
                let label = escaped(label);
                format!(
                    "<span>{label}</span><div><i style=\"width: {percent}%\"></i></div><span>{value}</span>\n"
                )
            };
            let bars: String = bars.iter().map(bar).collect();
            format!("<figure><figcaption>{}</figcaption>\n{bars}</figure>", prose(title))
        }
        Block::Code { text } => code(text),
        Block::Commented { code: text, comments } => {
            format!("<div class=\"commented\">{}\n<div>\n{}</div></div>", code(text), all(comments))
        }
    }
}

fn list(items: &[Item]) -> String {
    let item = |Item { lead, text, aside, items }: &Item| {
        let lead: String = lead.iter().map(|lead| format!("<b>{}</b> ", prose(lead))).collect();
        let aside: String =
            aside.iter().map(|it| format!(" <small>{}</small>", prose(it))).collect();
        let inner = if items.is_empty() { String::new() } else { list(items) };
        format!("<li>{lead}{}{aside}{inner}</li>\n", prose(text))
    };
    format!("<ul>\n{}</ul>", items.iter().map(item).collect::<String>())
}

fn prose(text: &str) -> String {
    let piece = |(piece, is_code)| match is_code {
        true => format!("<code>{}</code>", escaped(piece)),
        false => escaped(piece),
    };
    pieces(text).map(piece).collect()
}

/// For text between tags. None of the user's goes into an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
