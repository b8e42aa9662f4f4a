//! Cuts text into preprocessing tokens (C17 5.1.1.2, phases 2 and 3).
//!
//! Lines that end in a backslash are joined first, in a copy of the text, so that the scanner
//! never has to think of them. A short table maps positions in the copy back to the file.

use std::sync::Arc;

use memchr::{memchr, memchr_iter};

use super::name::{Name, Names};
use super::token::{Token, TokenKind};
use crate::source::{SourceFile, Span};

#[derive(Clone)]
pub struct Lexer {
    text: Arc<str>,
    at: usize,
    /// The position of the file in the source map.
    base: u32,
    /// For each joined line: where the joint is in `text`, and the bytes removed up to there.
    joints: Arc<[(u32, u32)]>,
    joints_passed: usize,
    /// What the next token's flags are, so far.
    flags: u8,
    /// Where a comment opens that is never closed.
    pub open_comment: Option<Span>,
}

impl Lexer {
    pub fn new(file: &SourceFile) -> Self {
        let (text, joints) = join_lines(&file.text);
        Lexer {
            at: file.first_byte(),
            text,
            base: file.span().start,
            joints: joints.into(),
            joints_passed: 0,
            flags: Token::STARTS_LINE,
            open_comment: None,
        }
    }

    pub fn size(&self) -> usize {
        self.text.len()
    }

    /// The next token, or `None` at the end of the file.
    #[inline]
    pub fn next(&mut self, names: &mut Names) -> Option<Token> {
        self.skip_blank_lines().then(|| self.token(names))
    }

    /// The next token of a directive, or `None` at the end of its line.
    pub fn next_in_line(&mut self, names: &mut Names) -> Option<Token> {
        self.skip_blanks().is_some_and(|byte| byte != b'\n').then(|| self.token(names))
    }

    /// Reads `<stdio.h>`, which is one token only where a header's name is expected.
    pub fn angled_name(&mut self) -> Option<(String, Span)> {
        self.skip_blanks().filter(|&byte| byte == b'<')?;
        let rest = &self.text[self.at..];
        let length = rest.find(['>', '\n']).filter(|&end| rest[end..].starts_with('>'))?;
        let name = rest[1..length].to_owned();
        Some((name, self.take(self.at + length + 1)))
    }

    /// Passes over the rest of the line without making tokens, and gives its text.
    pub fn skip_line(&mut self) -> &str {
        let start = self.at;
        while let Some(byte) = self.skip_blanks().filter(|&byte| byte != b'\n') {
            let bytes = self.text.as_bytes();
            self.at = match byte {
                b'"' | b'\'' => scan_literal(bytes, self.at).1,
                _ => skip_while(bytes, self.at + 1, |byte| !b"\n/\"'".contains(&byte)),
            };
        }
        &self.text[start..self.at]
    }

    /// Passes over lines until one starts with `#`, and takes that.
    pub fn skip_to_directive(&mut self) -> Option<Span> {
        loop {
            self.skip_line();
            if !self.skip_blank_lines() {
                return None;
            }
            if matches!(self.text.as_bytes()[self.at], b'#' | b'%')
                && let (TokenKind::Hash, end) = scan(&self.text, self.at)
            {
                return Some(self.take(end));
            }
        }
    }

    /// Moves to the next token, and tells whether there is one.
    #[inline]
    pub fn skip_blank_lines(&mut self) -> bool {
        while let Some(byte) = self.skip_blanks() {
            if byte != b'\n' {
                return true;
            }
            self.at += 1;
            self.flags = Token::STARTS_LINE | Token::AFTER_SPACE;
        }
        false
    }

    /// Skips spaces and comments within a line, and gives the byte after them.
    #[inline]
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            let bytes = self.text.as_bytes();
            match *bytes.get(self.at)? {
                b' ' | b'\t' | b'\r' | 0x0B | 0x0C => {
                    self.at = skip_while(bytes, self.at + 1, |byte| byte == b' ');
                }
                b'/' if matches!(bytes.get(self.at + 1), Some(b'/' | b'*')) => self.skip_comment(),
                byte => return Some(byte),
            }
            self.flags |= Token::AFTER_SPACE;
        }
    }

    fn skip_comment(&mut self) {
        let (opening, rest) = self.text.as_bytes()[self.at..].split_at(2);
        let length = if opening == b"//" {
            Some(memchr(b'\n', rest).unwrap_or(rest.len()))
        } else {
            memchr_iter(b'/', rest).find(|&at| rest[..at].ends_with(b"*")).map(|at| at + 1)
        };
        if let Some(length) = length {
            self.at += 2 + length;
        } else {
            self.open_comment = Some(self.take(self.at + 2));
            self.at = self.text.len();
        }
    }

    #[inline]
    fn token(&mut self, names: &mut Names) -> Token {
        let (kind, end) = scan(&self.text, self.at);
        let text = intern(kind, &self.text[self.at..end], names);
        Token { flags: std::mem::take(&mut self.flags), ..Token::new(kind, text, self.take(end)) }
    }

    /// Moves on to `end`, and gives the span in the file of the text that it passed.
    #[inline]
    fn take(&mut self, end: usize) -> Span {
        let start = std::mem::replace(&mut self.at, end);
        Span { start: self.position(start), end: self.position(end - 1) + 1 }
    }

    #[inline]
    fn position(&mut self, at: usize) -> u32 {
        let at = at as u32;
        while self.joints.get(self.joints_passed).is_some_and(|&(joint, _)| joint <= at) {
            self.joints_passed += 1;
        }
        let last_joint = self.joints.get(self.joints_passed.wrapping_sub(1));
        self.base + at + last_joint.map_or(0, |&(_, removed)| removed)
    }
}

fn join_lines(text: &Arc<str>) -> (Arc<str>, Vec<(u32, u32)>) {
    let mut joined = String::new();
    let mut joints = Vec::new();
    let mut copied = 0;
    for backslash in memchr_iter(b'\\', text.as_bytes()) {
        // As in gcc, spaces after the backslash do no harm: a reader cannot see them.
        let end = skip_while(text.as_bytes(), backslash + 1, |byte| b" \t\r".contains(&byte));
        if text.as_bytes().get(end) == Some(&b'\n') {
            joined += &text[copied..backslash];
            copied = end + 1;
            joints.push((joined.len() as u32, (copied - joined.len()) as u32));
        }
    }
    if joints.is_empty() {
        return (text.clone(), joints);
    }
    joined += &text[copied..];
    (joined.into(), joints)
}

/// The `text` of a token that is spelled like this.
#[inline]
pub fn intern(kind: TokenKind, spelling: &str, names: &mut Names) -> Name {
    if kind == TokenKind::Identifier && spelling.bytes().any(|byte| byte == b'\\') {
        names.intern(&decode_universal_names(spelling))
    } else if kind.spelling().len() == spelling.len() {
        Name::NONE
    } else {
        names.intern(spelling)
    }
}

/// The kind and the end of the token that starts at `start`.
#[inline]
pub fn scan(text: &str, start: usize) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    match bytes[start..] {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (TokenKind::Number, scan_number(bytes, start))
        }
        [b'"' | b'\'', ..] => scan_literal(bytes, start),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => scan_literal(bytes, start + 1),
        [b'u', b'8', b'"', ..] => scan_literal(bytes, start + 2),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'\\' | 0x80.., ..] => scan_word(text, start),
        _ => {
            let (kind, length) = scan_punctuator(&bytes[start..]);
            (kind, start + length)
        }
    }
}

#[inline]
fn scan_word(text: &str, start: usize) -> (TokenKind, usize) {
    let mut end = start;
    loop {
        end = skip_while(text.as_bytes(), end, is_word_byte);
        if !matches!(text.as_bytes().get(end), Some(b'\\' | 0x80..)) {
            return (TokenKind::Identifier, end);
        }
        let (character, length) = first_character(&text[end..]);
        if !character.is_ascii() && unicode_ident::is_xid_continue(character) {
            end += length;
        } else if end == start {
            return (TokenKind::Stray, start + length);
        } else {
            return (TokenKind::Identifier, end);
        }
    }
}

/// The first character of a text that is not empty, and its length. `\u00e9` counts as one.
fn first_character(text: &str) -> (char, usize) {
    let universal = |length: usize| {
        let digits = text.get(2..length).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, length))
    };
    let first = text.chars().next().unwrap_or_default();
    match text.as_bytes() {
        [b'\\', b'u', ..] => universal(6),
        [b'\\', b'U', ..] => universal(10),
        _ => None,
    }
    .unwrap_or((first, first.len_utf8()))
}

fn decode_universal_names(mut spelling: &str) -> String {
    let mut decoded = String::new();
    while !spelling.is_empty() {
        let (character, length) = first_character(spelling);
        decoded.push(character);
        spelling = &spelling[length..];
    }
    decoded
}

/// A preprocessing number is anything that looks a little like one. The parser is stricter.
fn scan_number(bytes: &[u8], start: usize) -> usize {
    let mut end = start;
    loop {
        end = skip_while(bytes, end + 1, |byte| is_word_byte(byte) || byte == b'.');
        if !matches!(bytes[end - 1..], [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..]) {
            return end;
        }
    }
}

fn scan_literal(bytes: &[u8], opening: usize) -> (TokenKind, usize) {
    let quote = bytes[opening];
    let mut at = opening + 1;
    loop {
        match bytes[at..] {
            [] | [b'\n', ..] => return (TokenKind::Unterminated, at),
            [b'\\', escaped, ..] if escaped != b'\n' => at += 2,
            [b'"', ..] if quote == b'"' => return (TokenKind::String, at + 1),
            [b'\'', ..] if quote == b'\'' => return (TokenKind::Character, at + 1),
            _ => at += 1,
        }
    }
}

#[inline]
fn scan_punctuator(bytes: &[u8]) -> (TokenKind, usize) {
    use TokenKind::*;
    // The operator alone, or with `=` after it.
    let or_assigning = |length: usize, alone: TokenKind, assigning: TokenKind| {
        if bytes.get(length) == Some(&b'=') { (assigning, length + 1) } else { (alone, length) }
    };
    match bytes {
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'<', b':', ..] => (LeftBracket, 2),
        [b':', b'>', ..] => (RightBracket, 2),
        [b'<', b'%', ..] => (LeftBrace, 2),
        [b'%', b'>', ..] => (RightBrace, 2),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b':', ..] => (Colon, 1),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'&', b'&', ..] => (AndAnd, 2),
        [b'|', b'|', ..] => (OrOr, 2),
        [b'<', b'<', ..] => or_assigning(2, ShiftLeft, ShiftLeftEqual),
        [b'>', b'>', ..] => or_assigning(2, ShiftRight, ShiftRightEqual),
        [b'<', ..] => or_assigning(1, Less, LessEqual),
        [b'>', ..] => or_assigning(1, Greater, GreaterEqual),
        [b'+', ..] => or_assigning(1, Plus, PlusEqual),
        [b'-', ..] => or_assigning(1, Minus, MinusEqual),
        [b'*', ..] => or_assigning(1, Star, StarEqual),
        [b'/', ..] => or_assigning(1, Slash, SlashEqual),
        [b'%', ..] => or_assigning(1, Percent, PercentEqual),
        [b'&', ..] => or_assigning(1, Ampersand, AmpersandEqual),
        [b'|', ..] => or_assigning(1, Bar, BarEqual),
        [b'^', ..] => or_assigning(1, Caret, CaretEqual),
        [b'=', ..] => or_assigning(1, Equal, EqualEqual),
        [b'!', ..] => or_assigning(1, Bang, BangEqual),
        _ => (Stray, 1),
    }
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

#[inline]
fn skip_while(bytes: &[u8], mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
    while bytes.get(at).is_some_and(|&byte| skips(byte)) {
        at += 1;
    }
    at
}
