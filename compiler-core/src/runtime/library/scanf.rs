//! The `scanf` family.
//!
//! A scan only collects its assignments, which are made once it has finished. So a scan that runs
//! out of input halfway can wait, and start again. Like glibc it looks one byte ahead and no more:
//! what it took of a field that turns out to be malformed stays taken.

use super::call::{Arguments, Interrupt, Result, Variadic};
use super::conversion::{Format, Length};
use super::ctype::is_space;
use super::errno::Errno;
use super::files::{Handle, STDIN};
use super::heap;
use super::locale::{Encoding, widen};
use super::numbers::{Parsed, parse_float, parse_integer};
use super::reader::Reader;
use super::stdio::EOF;
use crate::runtime::Process;

pub fn scanf<List: Variadic, const C23: bool>(
    process: &mut Process,
    format: u64,
    list: List,
) -> Result<i32> {
    fscanf::<List, C23>(process, process.standard(STDIN)?, format, list)
}

pub fn fscanf<List: Variadic, const C23: bool>(
    process: &mut Process,
    stream: Handle,
    format: u64,
    list: List,
) -> Result<i32> {
    let findings =
        process.read_from(stream, |process, reader| scan(process, reader, format, C23))?;
    findings.assign(process, list.arguments())
}

pub fn sscanf<List: Variadic, const C23: bool>(
    process: &mut Process,
    text: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    let findings = scan(process, &mut Reader::of(process.string(text)?), format, C23)?;
    findings.assign(process, list.arguments())
}

#[derive(Default)]
struct Findings {
    assignments: Vec<Assignment>,
    result: i32,
    error: Option<Errno>,
}

struct Assignment {
    /// The argument that an `n$` names; else it is the next one.
    position: Option<u32>,
    bytes: Vec<u8>,
    /// `%m`: the bytes go in a new block, and its address to the argument.
    allocates: bool,
}

impl Findings {
    fn assign(self, process: &mut Process, all: Arguments) -> Result<i32> {
        let mut remaining = all.clone();
        for Assignment { position, bytes, allocates } in self.assignments {
            if let Some(position) = position {
                remaining = all.clone();
                (0..position).try_for_each(|_| remaining.integer(&process.memory).map(drop))?;
            }
            let mut target = remaining.integer(&process.memory)?;
            if allocates {
                let block = heap::malloc(process, bytes.len() as u64)?;
                process.memory.store_u64(target, block)?;
                target = block;
            }
            process.write(target, &bytes)?;
        }
        process.charge(64);
        self.error.map_or(Ok(self.result), |error| process.fail(error, self.result))
    }
}

/// Why a scan stops early.
enum Failure {
    EndOfInput,
    Mismatch,
    Interrupted(Interrupt),
}

impl From<Interrupt> for Failure {
    fn from(interrupt: Interrupt) -> Self {
        Self::Interrupted(interrupt)
    }
}

type Scanned<Value> = std::result::Result<Value, Failure>;

fn scan(process: &Process, reader: &mut Reader, format: u64, is_c23: bool) -> Result<Findings> {
    let (format, encoding) = (Format(process.string(format)?), process.library.encoding);
    let mut scanner = Scanner {
        reader,
        format,
        encoding,
        is_c23,
        room: 0,
        field: Vec::new(),
        findings: Findings::default(),
    };
    match scanner.directives() {
        Err(Failure::Interrupted(interrupt)) => return Err(interrupt),
        Err(Failure::EndOfInput) if scanner.findings.result == 0 => scanner.findings.result = EOF,
        _ => {}
    }
    Ok(scanner.findings)
}

struct Scanner<'scan, 'bytes> {
    reader: &'scan mut Reader<'bytes>,
    format: Format<'scan>,
    encoding: Encoding,
    /// C23 reads binary numbers too.
    is_c23: bool,
    /// What the present field has taken, and how much more its width allows.
    field: Vec<u8>,
    room: u32,
    findings: Findings,
}

impl Scanner<'_, '_> {
    fn directives(&mut self) -> Scanned<()> {
        while let Some(directive) = self.format.next() {
            match directive {
                b'%' => self.conversion()?,
                _ if is_space(directive) => self.reader.skip_spaces()?,
                _ => self.literal(directive)?,
            }
        }
        Ok(())
    }

    fn literal(&mut self, wanted: u8) -> Scanned<()> {
        self.reader.peek()?.ok_or(Failure::EndOfInput)?;
        self.reader.next_if(|byte| byte == wanted)?.map(drop).ok_or(Failure::Mismatch)
    }

    /// `%[n$][*][width][m][length]letter`
    fn conversion(&mut self) -> Scanned<()> {
        let position = self.format.position();
        let is_suppressed =
            self.format.take_while(|byte| matches!(byte, b'*' | b'\'')).contains(&b'*');
        let width = self.format.number().filter(|&width| width > 0);
        let allocates = self.format.accept(b'm');
        let length = self.format.length();
        let letter = self.format.next().ok_or(Failure::Mismatch)?;
        if !b"c[n".contains(&letter) {
            self.reader.skip_spaces()?;
        }
        if b"bdiuoxXpaAeEfFgGcs[".contains(&letter) {
            self.reader.peek()?.ok_or(Failure::EndOfInput)?;
        }
        self.field.clear();
        self.room = width.unwrap_or(if letter == b'c' { 1 } else { u32::MAX });
        let bytes = match letter {
            b'%' => return self.literal(b'%'),
            b'n' => length.integer_bytes(self.reader.taken as u64),
            b'd' => length.integer_bytes(self.integer(10, true)?),
            b'i' => length.integer_bytes(self.integer(0, true)?),
            b'u' => length.integer_bytes(self.integer(10, false)?),
            b'b' if self.is_c23 => length.integer_bytes(self.integer(2, false)?),
            b'o' => length.integer_bytes(self.integer(8, false)?),
            b'x' | b'X' => length.integer_bytes(self.integer(16, false)?),
            b'p' => Length::Long.integer_bytes(self.pointer()?),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => self.float(length)?,
            b'c' => self.characters(length, |_| true, "")?,
            b's' => self.characters(length, |byte| !is_space(byte), "\0")?,
            b'[' => {
                let set = self.scan_set()?;
                self.characters(length, |byte| set[usize::from(byte)], "\0")?
            }
            _ => return Err(Failure::Mismatch),
        };
        if !is_suppressed {
            self.findings.assignments.push(Assignment { position, bytes, allocates });
            self.findings.result += i32::from(letter != b'n');
        }
        Ok(())
    }

    /// Adds the next byte to the field, if there is room and it is acceptable.
    fn accept(&mut self, accepts: impl FnOnce(u8) -> bool) -> Scanned<bool> {
        let byte = if self.room > 0 { self.reader.next_if(accepts)? } else { None };
        self.field.extend(byte);
        self.room -= u32::from(byte.is_some());
        Ok(byte.is_some())
    }

    /// The same for any of `choices`, in either case.
    fn accept_any(&mut self, choices: &[u8]) -> Scanned<bool> {
        self.accept(|byte| choices.contains(&byte.to_ascii_lowercase()))
    }

    /// Returns whether there was any.
    fn accept_digits(&mut self, base: u32) -> Scanned<bool> {
        let before = self.field.len();
        while self.accept(|byte| char::from(byte).is_digit(base))? {}
        Ok(self.field.len() > before)
    }

    /// Takes as many bytes as `word` has, up to and with the first that differs.
    fn expect_word(&mut self, word: &[u8]) -> Scanned<()> {
        for letter in word {
            if !self.accept(|_| true)?
                || !self.field.last().is_some_and(|last| last.eq_ignore_ascii_case(letter))
            {
                return Err(Failure::Mismatch);
            }
        }
        Ok(())
    }

    fn finish_number(&mut self, parsed: Parsed<u64>) -> Scanned<u64> {
        if parsed.out_of_range {
            self.findings.error = Some(Errno::Range);
        }
        if parsed.length == 0 { Err(Failure::Mismatch) } else { Ok(parsed.value) }
    }

    fn integer(&mut self, mut base: u32, is_signed: bool) -> Scanned<u64> {
        self.accept_any(b"+-")?;
        if matches!(base, 0 | 2 | 16) && self.accept_any(b"0")? {
            base = match base {
                0 | 16 if self.accept_any(b"x")? => 16,
                0 | 2 if self.is_c23 && self.accept_any(b"b")? => 2,
                0 => 8,
                _ => base,
            };
        }
        base = if base == 0 { 10 } else { base };
        self.accept_digits(base)?; // glibc looks past an integer even when the width is used up. That shows only in `feof`,
        // and is not worth waiting for.
        _ = self.reader.peek();
        self.finish_number(parse_integer(&self.field, base, is_signed, self.is_c23))
    }

    fn pointer(&mut self) -> Scanned<u64> {
        if self.room >= 5 && self.accept_any(b"(")? {
            for &letter in b"nil)" {
                self.accept_any(&[letter])?.then_some(()).ok_or(Failure::Mismatch)?;
            }
            return Ok(0);
        }
        self.integer(16, false)
    }

    fn float(&mut self, length: Length) -> Scanned<Vec<u8>> {
        length.refuse_long_double()?;
        self.accept_any(b"+-")?;
        if self.accept_any(b"n")? {
            self.expect_word(b"an")?;
        } else if self.accept_any(b"i")? {
            self.expect_word(b"nf")?;
            if self.accept_any(b"i")? {
                self.expect_word(b"nity")?;
            }
        } else {
            self.finite_float()?;
        }
        Ok(match length {
            Length::Long => {
                self.finish_number(parse_float::<f64>(&self.field))?.to_le_bytes().into()
            }
            _ => {
                Length::Default.integer_bytes(self.finish_number(parse_float::<f32>(&self.field))?)
            }
        })
    }

    fn finite_float(&mut self) -> Scanned<()> {
        let has_zero = self.accept_any(b"0")?;
        let is_hex = has_zero && self.room > 1 && self.accept_any(b"x")?;
        let (base, marker) = if is_hex { (16, b"p") } else { (10, b"e") };
        let has_whole = self.accept_digits(base)? || has_zero && !is_hex;
        let has_point = self.accept_any(b".")?;
        let has_digits = has_point && self.accept_digits(base)? || has_whole;
        if has_digits && self.accept_any(marker)? {
            self.accept_any(b"+-")?;
            self.accept_digits(10)?;
        }
        if has_digits || has_point { Ok(()) } else { Err(Failure::Mismatch) }
    }

    fn characters(
        &mut self,
        length: Length,
        accepts: impl Fn(u8) -> bool,
        terminator: &str,
    ) -> Scanned<Vec<u8>> {
        while self.accept(&accepts)? {
            // A width counts characters, and the first byte of one in UTF-8 gives its length.
            let lead = self.field.last().filter(|_| length.is_wide());
            for _ in 1..lead.map_or(0, |lead| lead.leading_ones()) {
                self.field.extend(self.reader.next()?);
            }
        }
        if self.field.is_empty() {
            return Err(Failure::Mismatch);
        }
        self.field.extend(terminator.bytes());
        if !length.is_wide() {
            return Ok(self.field.clone());
        }
        self.encoding.decode(&self.field).map(|text| widen(text.chars())).map_err(|error| {
            self.findings.error = Some(error);
            Failure::Mismatch
        })
    }

    /// The bytes that a `%[...]` accepts. A `]` at the start and a `-` at either end are plain.
    fn scan_set(&mut self) -> Scanned<[bool; 256]> {
        let is_negated = self.format.accept(b'^');
        let mut set = [is_negated; 256];
        let mut previous = None;
        loop {
            let byte = self.format.next().ok_or(Failure::Mismatch)?;
            let members = match (previous, byte, self.format.0.first().copied()) {
                (Some(_), b']', _) => return Ok(set),
                (Some(first), b'-', Some(last)) if last != b']' && first <= last => first..=last,
                _ => byte..=byte,
            };
            members.for_each(|member| set[usize::from(member)] = !is_negated);
            previous = Some(byte);
        }
    }
}
