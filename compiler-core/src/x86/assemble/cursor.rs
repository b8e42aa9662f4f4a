//! Reads the words of one statement. A cursor always stands at a word, never at white space.

use super::Result;
use crate::source::{Diagnostic, Span, describe_stray_character, describe_unclosed_literal};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    position: u32,
    /// Where the last word that was read ends.
    reached: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, position: u32) -> Self {
        let mut cursor = Cursor { text: text.trim_ascii_end(), position, reached: position };
        cursor.advance(0);
        cursor
    }

    /// All that is left.
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn span(&self) -> Span {
        Span { start: self.position, end: self.position + self.text.len() as u32 }
    }

    /// What has been read between this cursor and a later copy of it.
    pub fn until(self, later: Cursor) -> Self {
        Cursor { text: &self.text[..later.reached.saturating_sub(self.position) as usize], ..self }
    }

    pub fn is_at_end(&self) -> bool {
        self.text.is_empty()
    }

    pub fn is_after_space(&self) -> bool {
        self.reached < self.position
    }

    pub fn advance(&mut self, length: usize) -> &'a str {
        let (taken, after) = self.text.split_at(length);
        let next = after.trim_ascii_start();
        self.reached = self.position + length as u32;
        self.position += (self.text.len() - next.len()) as u32;
        self.text = next;
        taken
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.text.starts_with(expected) && !self.advance(expected.len()).is_empty()
    }

    pub fn expect(&mut self, expected: &str) -> Result<()> {
        if self.eat(expected) { Ok(()) } else { Err(self.expected(&format!("`{expected}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("`,` or the end of the line")) }
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let mut after = *self;
        let first = self.text.chars().next();
        if after.word().is_none() {
            after.advance(first.map_or(0, char::len_utf8));
        }
        let found = self.until(after);
        Box::new(match first {
            None => {
                let end = Span { start: self.reached, end: self.reached };
                Diagnostic::error(end, format!("expected {what}"))
            }
            Some(stray) if !stray.is_ascii_graphic() && !is_in_word(stray) => {
                describe_stray_character(stray, found.span())
            }
            _ => {
                Diagnostic::error(found.span(), format!("expected {what}, found `{}`", found.text))
            }
        })
    }

    /// A name or a number.
    pub fn word(&mut self) -> Option<&'a str> {
        let length = self.text.find(|next| !is_in_word(next)).unwrap_or(self.text.len());
        (length > 0).then(|| self.advance(length))
    }

    /// In any case of letters.
    pub fn eat_word(&mut self, expected: &str) -> bool {
        let mut after = *self;
        let is_there = after.word().is_some_and(|word| word.eq_ignore_ascii_case(expected));
        if is_there {
            *self = after;
        }
        is_there
    }

    /// A word, or anything in quotes.
    pub fn name(&mut self) -> Option<&'a str> {
        let Some(quoted) = self.text.strip_prefix('"') else { return self.word() };
        let name = &quoted[..quoted.find('"').filter(|&length| length > 0)?];
        self.advance(name.len() + 2);
        Some(name)
    }

    /// Everything up to the next comma.
    pub fn field(&mut self) -> Cursor<'a> {
        let position = self.position;
        Cursor::new(self.advance(self.text.find(',').unwrap_or(self.text.len())), position)
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut rest =
            self.text.strip_prefix('"').ok_or_else(|| self.expected("a string"))?.as_bytes();
        let mut bytes = Vec::new();
        while !rest.starts_with(b"\"") {
            let Some(byte) = next_byte(&mut rest) else {
                return Err(describe_unclosed_literal(self.text, self.span()).into());
            };
            bytes.push(byte);
        }
        self.advance(self.text.len() - rest.len() + 1);
        Ok(bytes)
    }

    /// `'a'`, or `'a` as GNU as also writes it.
    pub fn character(&mut self) -> Option<u8> {
        let mut rest = self.text.strip_prefix('\'')?.as_bytes();
        let byte = next_byte(&mut rest)?;
        let length = self.text.len() - rest.strip_prefix(b"'").unwrap_or(rest).len();
        self.text.is_char_boundary(length).then(|| self.advance(length)).map(|_| byte)
    }
}

pub fn is_in_word(character: char) -> bool {
    matches!(character, '.' | '$') || unicode_ident::is_xid_continue(character)
}

/// Takes one byte of a literal, or the escape that stands for one.
fn next_byte(rest: &mut &[u8]) -> Option<u8> {
    let first = *rest.split_off_first()?;
    if first != b'\\' {
        return Some(first);
    }
    let (radix, most_digits) = match rest.first()? {
        b'0'..=b'7' => (8, 3),
        _ => match *rest.split_off_first()? {
            b'x' | b'X' => (16, usize::MAX),
            b'b' => return Some(8),
            b'f' => return Some(12),
            b'n' => return Some(b'\n'),
            b'r' => return Some(b'\r'),
            b't' => return Some(b'\t'),
            b'v' => return Some(11),
            other => return Some(other),
        },
    };
    let mut value = 0u8;
    for digit in rest.iter().take(most_digits).map_while(|&it| char::from(it).to_digit(radix)) {
        value = value.wrapping_mul(radix as u8).wrapping_add(digit as u8);
        *rest = &rest[1..];
    }
    Some(value)
}
