//! A format, parsed whole before any argument is fetched: with `%2$d` the arguments are used out
//! of order, and where each one is depends on the kinds of those before it.

use smallvec::SmallVec;

use crate::runtime::library::call::Result;
use crate::runtime::library::conversion::{Format, Length};

pub struct Template<'format> {
    pub pieces: SmallVec<[Piece<'format>; 4]>,
    /// By argument.
    pub is_float: SmallVec<[bool; 16]>,
}

impl<'format> Template<'format> {
    pub fn parse(format: &'format [u8]) -> Result<Self> {
        let mut parser =
            Parser { format: Format(format), is_float: SmallVec::new(), next_argument: 0 };
        let pieces = std::iter::from_fn(|| parser.piece().transpose()).collect::<Result<_>>()?;
        Ok(Template { pieces, is_float: parser.is_float })
    }
}

/// The highest `n` in `%n$`.
const POSITION_LIMIT: u32 = 4096;

/// Plain text, and the conversion after it.
pub struct Piece<'format> {
    pub literal: &'format [u8],
    pub conversion: Option<Conversion<'format>>,
}

/// `%[n$][flags][width][.precision][length]letter`
#[derive(Clone, Copy)]
pub struct Conversion<'format> {
    pub flags: &'format [u8],
    pub width: Option<Amount>,
    pub precision: Option<Amount>,
    pub length: Length,
    /// Zero if the format ends first.
    pub letter: u8,
    pub argument: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Amount {
    Given(u32),
    Argument(usize),
}

struct Parser<'format> {
    format: Format<'format>,
    is_float: SmallVec<[bool; 16]>,
    next_argument: usize,
}

impl<'format> Parser<'format> {
    fn piece(&mut self) -> Result<Option<Piece<'format>>> {
        if self.format.0.is_empty() {
            return Ok(None);
        }
        let literal = self.format.take_while(|byte| byte != b'%');
        let conversion = self.format.accept(b'%').then(|| self.conversion()).transpose()?;
        Ok(Some(Piece { literal, conversion }))
    }

    fn conversion(&mut self) -> Result<Conversion<'format>> {
        let position = self.format.position();
        let flags = self.format.take_while(|byte| b"-+ #0'".contains(&byte));
        let width = self.amount();
        let precision = self.format.accept(b'.').then(|| self.amount().unwrap_or(Amount::Given(0)));
        let (length, letter) = match (self.format.length(), self.format.next().unwrap_or(0)) {
            (_, letter @ (b'C' | b'S')) => (Length::Long, letter.to_ascii_lowercase()),
            other => other,
        };
        let is_float = b"aAeEfFgG".contains(&letter);
        if is_float {
            length.refuse_long_double()?;
        }
        let takes_argument = is_float || b"diuoxXbBcspn".contains(&letter);
        let argument = takes_argument.then(|| self.argument(position, is_float));
        Ok(Conversion { flags, width, precision, length, letter, argument })
    }

    fn amount(&mut self) -> Option<Amount> {
        if !self.format.accept(b'*') {
            return self.format.number().map(Amount::Given);
        }
        let position = self.format.position();
        Some(Amount::Argument(self.argument(position, false)))
    }

    fn argument(&mut self, position: Option<u32>, is_float: bool) -> usize {
        let index = position.map_or(self.next_argument, |index| index.min(POSITION_LIMIT) as usize);
        self.next_argument += usize::from(position.is_none());
        self.is_float.resize(self.is_float.len().max(index + 1), false);
        self.is_float[index] = is_float;
        index
    }
}
