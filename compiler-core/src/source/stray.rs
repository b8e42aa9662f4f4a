//! Characters that start no token. Slides, word processors and input methods put in look-alikes
//! that a reader cannot tell from the real thing, so those are named.

use super::{Diagnostic, Span};

pub fn describe_stray_character(character: char, span: Span) -> Diagnostic {
    const FULL_WIDTH_OFFSET: u32 = 0xFEE0;
    let code = format!("U+{:04X}", character as u32);
    let instead = |text: &str| format!("type `{text}` instead");
    let (name, help) = match character {
        _ if let Some(straight) = straightened(character) => {
            ("curly quote", format!("type a straight `{straight}` instead"))
        }
        '\u{A0}' | '\u{2007}' | '\u{202F}' => {
            ("no-break space", "type an ordinary space instead".into())
        }
        '\u{200B}' | '\u{2060}' | '\u{FEFF}' => ("zero-width space", "delete it".into()),
        '\u{AD}' | '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2061}'..='\u{2069}' => {
            ("invisible character", "delete it".into())
        }
        '\u{2013}' => ("en dash", "type `-` or `--` instead".into()),
        '\u{2014}' => ("em dash", "type `-` or `--` instead".into()),
        '\u{2010}'..='\u{2015}' => ("typographic dash", instead("-")),
        '\u{2212}' => ("typographic minus sign", instead("-")),
        '\u{D7}' | '\u{2217}' => ("multiplication sign", instead("*")),
        '\u{F7}' | '\u{2215}' => ("division sign", instead("/")),
        '\u{2260}' => ("inequality sign", instead("!=")),
        '\u{2264}' => ("inequality sign", instead("<=")),
        '\u{2265}' => ("inequality sign", instead(">=")),
        '\u{2192}' => ("arrow", instead("->")),
        '\u{2026}' => ("ellipsis", instead("...")),
        '\u{2C6}' => ("circumflex accent", instead("^")),
        '\u{37E}' => ("Greek question mark", instead(";")),
        '\u{FF01}'..='\u{FF5E}' => {
            let plain = char::from((character as u32 - FULL_WIDTH_OFFSET) as u8);
            ("full-width character", instead(&plain.to_string()))
        }
        '\0' => ("null byte", "if this is UTF-16, save the file as UTF-8".into()),
        '\u{FFFD}' => {
            return Diagnostic::error(span, "this is not valid UTF-8")
                .with_help("save the file as UTF-8");
        }
        _ if character.is_whitespace() => {
            ("special space", "type an ordinary space instead".into())
        }
        _ if character.is_control() => ("control character", "delete it".into()),
        _ if character.is_ascii() => {
            return Diagnostic::error(span, format!("unexpected character `{character}`"));
        }
        _ => {
            return Diagnostic::error(span, format!("unexpected character `{character}` ({code})"));
        }
    };
    Diagnostic::error(span, format!("unexpected {name} ({code})")).with_help(help)
}

/// For a string or a character that runs to the end of its line. A curly quote in it was most
/// likely meant to close it.
pub fn describe_unclosed_literal(text: &str, span: Span) -> Diagnostic {
    let opening = text.chars().find(|&quote| quote == '"' || quote == '\'');
    match text.chars().find(|&curly| opening.is_some() && straightened(curly) == opening) {
        Some(curly) => describe_stray_character(curly, span).labelled("it does not close this"),
        None => Diagnostic::error(span, "this literal has no closing quote on its line"),
    }
}

fn straightened(quote: char) -> Option<char> {
    match quote {
        '\u{201C}'..='\u{201F}' | '\u{2033}' | '\u{AB}' | '\u{BB}' => Some('"'),
        '\u{2018}'..='\u{201B}' | '\u{2032}' | '\u{B4}' => Some('\''),
        _ => None,
    }
}
