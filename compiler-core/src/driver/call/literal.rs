//! The text of a call.
//!
//! ```text
//! call    = name "(" [ literal { "," literal } ] ")"
//! literal = number | character | string | "true" | "false" | "NULL"
//!         | "[" [ literal { "," literal } ] [ ";" number ] "]"
//! ```

use crate::abi::prototype::Kind;

pub enum Literal {
    Integer(i128),
    Float(f64),
    Text(Vec<u8>),
    List { items: Vec<Literal>, times: u32 },
}

const DEEPEST_NESTING: usize = 8;

impl Literal {
    /// What it stands for where no prototype says.
    pub fn natural_kind(&self) -> Kind {
        match self {
            Literal::Integer(_) => Kind::LONG,
            Literal::Float(_) => Kind::Double,
            Literal::Text(_) => Kind::Pointer(Kind::Character.into()),
            Literal::List { items, .. } => {
                let fits_int = |it: &&Literal| matches!(it, Literal::Integer(number) if i32::try_from(*number).is_ok());
                let widest = items.iter().filter(|it| !fits_int(it)).map(Literal::natural_kind);
                let widest = widest.min_by_key(|kind| *kind == Kind::LONG);
                Kind::Pointer(widest.unwrap_or(Kind::INT).into())
            }
        }
    }
}

pub fn parse_call(text: &str) -> Result<(&str, Vec<Literal>), String> {
    let mut parser = Parser { rest: text };
    let name = parser.word();
    if name.is_empty() {
        return Err(parser.expected("the name of a function"));
    }
    parser.require('(')?;
    let arguments = parser.items(0)?;
    parser.require(')')?;
    parser.accept(';');
    match parser.rest.trim() {
        "" => Ok((name, arguments)),
        _ => Err(parser.expected("nothing more")),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn items(&mut self, depth: usize) -> Result<Vec<Literal>, String> {
        let mut items = Vec::new();
        while !self.rest.trim_start().starts_with([')', ']', ';']) {
            items.push(self.literal(depth)?);
            if !self.accept(',') {
                break;
            }
        }
        Ok(items)
    }

    fn literal(&mut self, depth: usize) -> Result<Literal, String> {
        if self.accept('"') {
            return self.quoted('"').map(Literal::Text);
        }
        if self.accept('\'') {
            let [byte] = self.quoted('\'')?[..] else {
                return Err("a character in a call is one byte".into());
            };
            return Ok(Literal::Integer(byte.into()));
        }
        if !self.accept('[') {
            return self.number();
        }
        if depth == DEEPEST_NESTING {
            return Err(format!("arrays in a call can nest {DEEPEST_NESTING} deep"));
        }
        let items = self.items(depth + 1)?;
        let times = match !items.is_empty() && self.accept(';') {
            true => self.word().parse().map_err(|_| "after `;` comes the number of copies")?,
            false => 1,
        };
        self.require(']')?;
        Ok(Literal::List { items, times })
    }

    fn number(&mut self) -> Result<Literal, String> {
        let expected = self.expected("a number, a string or an array");
        let word = self.word();
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let magnitude = match digits.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16),
            Some(("0b", digits)) => u64::from_str_radix(digits, 2),
            Some((start, _)) if start.starts_with('0') => u64::from_str_radix(digits, 8),
            _ => digits.parse(),
        };
        Ok(match word {
            "true" => Literal::Integer(1),
            "false" | "NULL" => Literal::Integer(0),
            _ if let Ok(magnitude) = magnitude => Literal::Integer(sign * i128::from(magnitude)),
            _ if let Ok(number) = word.parse() => Literal::Float(number),
            _ => return Err(expected),
        })
    }

    /// Up to the closing quote, with C's common escapes.
    fn quoted(&mut self, quote: char) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        loop {
            let end = self.rest.find([quote, '\\']).ok_or(format!("the call lacks a {quote}"))?;
            bytes.extend(self.rest[..end].bytes());
            self.rest = &self.rest[end..];
            if self.accept(quote) {
                return Ok(bytes);
            }
            let hex = self.rest.get(2..4).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            let (byte, length) = match self.rest.as_bytes().get(1) {
                Some(b'n') => (b'\n', 2),
                Some(b't') => (b'\t', 2),
                Some(b'r') => (b'\r', 2),
                Some(b'0') => (0, 2),
                Some(&byte @ (b'\\' | b'\'' | b'"')) => (byte, 2),
                Some(b'x') if let Some(byte) = hex => (byte, 4),
                _ => return Err(self.expected(r#"one of \n \t \r \0 \\ \' \" \xHH"#)),
            };
            bytes.push(byte);
            self.rest = &self.rest[length..];
        }
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let end = rest.find(|it: char| it.is_whitespace() || "()[],;'\"".contains(it));
        let word;
        (word, self.rest) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn accept(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, mark: char) -> Result<(), String> {
        if self.accept(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim_start().chars().take(12).collect::<String>().as_str() {
            "" => format!("expected {what} at the end of the call"),
            found => format!("expected {what} in the call, at `{found}`"),
        }
    }
}
