//! Expressions: parsed into postfix form, and evaluated once labels have places.
//!
//! A value is a number, plus at most one address and minus at most one. That is all that a
//! relocation can express, and the difference of two labels in one section is a number again.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::cursor::{Cursor, is_in_word};
use super::parse::Parser;
use super::symbols::{Meaning, Symbols};
use super::{Result, fail, unknown};
use crate::abi::object::RelocationKind;
use crate::ir::Symbol;
use crate::source::limits::{MAX_OPERATOR_NESTING, too_deep};
use crate::source::{Diagnostic, MAX_NESTING, Span};

#[derive(Clone)]
pub struct Expression {
    terms: SmallVec<[Term; 1]>,
    pub span: Span,
}

#[derive(Clone, Copy)]
enum Term {
    Number(i64),
    Symbol(Symbol, Option<RelocationKind>),
    Apply(Operator),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Or,
    And,
    Xor,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

/// With their precedence, which is GNU as's and not C's.
const OPERATORS: [(&str, Operator, u8); 10] = [
    ("+", Operator::Add, SUM),
    ("-", Operator::Subtract, SUM),
    ("|", Operator::Or, TERM),
    ("&", Operator::And, TERM),
    ("^", Operator::Xor, TERM),
    ("*", Operator::Multiply, PRODUCT),
    ("/", Operator::Divide, PRODUCT),
    ("%", Operator::Remainder, PRODUCT),
    ("<<", Operator::ShiftLeft, PRODUCT),
    (">>", Operator::ShiftRight, PRODUCT),
];
const SUM: u8 = 0;
pub const TERM: u8 = 1;
const PRODUCT: u8 = 2;
pub const FACTOR: u8 = 3;

impl Expression {
    pub fn number(value: i64, span: Span) -> Expression {
        Expression { terms: smallvec![Term::Number(value)], span }
    }

    pub fn symbol(symbol: Symbol, through: Option<RelocationKind>, span: Span) -> Expression {
        Expression { terms: smallvec![Term::Symbol(symbol, through)], span }
    }

    pub fn apply(&mut self, operator: Operator, right: Expression) {
        self.terms.extend(right.terms);
        self.terms.push(Term::Apply(operator));
        self.span = self.span.to(right.span);
    }
}

impl<'a> Parser<'a> {
    pub fn expression(&mut self, cursor: &mut Cursor<'a>) -> Result<Expression> {
        self.binary(cursor, SUM, 0)
    }

    /// binary := factor (operator factor)*, with no operator below `weakest`
    pub fn binary(
        &mut self,
        cursor: &mut Cursor<'a>,
        weakest: u8,
        depth: usize,
    ) -> Result<Expression> {
        let mut left = self.factor(cursor, depth)?;
        while let Some(&(text, operator, precedence)) =
            OPERATORS.iter().find(|(text, ..)| cursor.text().starts_with(text))
            && precedence >= weakest
        {
            // Before a letter, `%` starts a register.
            if text == "%" && cursor.text()[1..].starts_with(char::is_alphabetic) {
                break;
            }
            cursor.advance(text.len());
            left.apply(operator, self.binary(cursor, precedence + 1, depth + 1)?);
        }
        Ok(left)
    }

    /// factor := ("-" | "~" | "+") factor | "(" binary ")" | number | character | symbol
    fn factor(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<Expression> {
        let start = *cursor;
        if depth > MAX_OPERATOR_NESTING {
            return fail(start.span(), too_deep(MAX_OPERATOR_NESTING));
        }
        let prefixes =
            [("-", 0, Operator::Subtract), ("~", -1, Operator::Xor), ("+", 0, Operator::Add)];
        let mut expression;
        if let Some((_, left, operator)) = prefixes.into_iter().find(|(text, ..)| cursor.eat(text))
        {
            expression = Expression::number(left, start.span());
            expression.apply(operator, self.factor(cursor, depth + 1)?);
        } else if let Some(name) = self.demangled_name(cursor) {
            expression = self.mention(name, start, cursor)?;
        } else if cursor.eat("(") {
            expression = self.binary(cursor, SUM, depth + 1)?;
            cursor.expect(")")?;
        } else if let Some(byte) = cursor.character() {
            expression = Expression::number(byte.into(), start.span());
        } else if cursor.text().starts_with(|first: char| first.is_ascii_digit()) {
            let word = cursor.word().unwrap_or_default();
            expression = self.number(word, start.until(*cursor).span())?;
        } else if self.is_at_register(*cursor) {
            cursor.eat("%");
            cursor.word();
            return fail(start.until(*cursor).span(), "a register cannot stand here");
        } else {
            let name = cursor.name().ok_or_else(|| cursor.expected("a number or a symbol"))?;
            expression = self.mention(name, start, cursor)?;
        }
        expression.span = start.until(*cursor).span();
        Ok(expression)
    }

    fn number(&mut self, word: &'a str, span: Span) -> Result<Expression> {
        let is_decimal = |digits: &&str| digits.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(label) = word.strip_suffix(['b', 'f']).filter(is_decimal) {
            let symbol = self.unit.symbols.numbered(label, word.ends_with('f'), span)?;
            self.unit.symbols.entries[symbol].is_used = true;
            return Ok(Expression::symbol(symbol, None, span));
        }
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            _ => (word, 10),
        };
        match u64::from_str_radix(digits, radix) {
            Ok(value) => Ok(Expression::number(value as i64, span)),
            Err(_) => fail(span, format!("`{word}` is not a whole number of at most 64 bits")),
        }
    }

    /// A symbol that has just been read, with any `@PLT` or `@GOTPCREL` after it.
    pub fn mention(
        &mut self,
        name: &'a str,
        start: Cursor,
        cursor: &mut Cursor,
    ) -> Result<Expression> {
        let span = start.until(*cursor).span();
        let symbol = match name {
            "." => self.unit.symbols.here(self.unit.end_of(self.section), span),
            _ => self.unit.symbols.named(name, span),
        };
        self.unit.symbols.entries[symbol].is_used = true;
        let at_sign = *cursor;
        let through = match cursor.eat("@") {
            false => None,
            true if cursor.eat_word("plt") => Some(RelocationKind::Plt32),
            true if cursor.eat_word("gotpcrel") => Some(RelocationKind::Got32),
            true => {
                let word = cursor.word().unwrap_or_default().to_ascii_lowercase();
                let what = match word.contains("tpoff") || word.starts_with("tls") {
                    true => "thread-local storage is not supported",
                    false => "only `@PLT` and `@GOTPCREL` are supported",
                };
                return fail(at_sign.until(*cursor).span(), what);
            }
        };
        Ok(Expression::symbol(symbol, through, span))
    }

    /// The longest of the file's demangled labels that the text starts with.
    pub fn demangled_name(&self, cursor: &mut Cursor<'a>) -> Option<&'a str> {
        const MOST_OVERLOADS_TRIED: usize = 8;
        let text = cursor.text();
        let fits = |name: &&&str| {
            text.strip_prefix(**name).is_some_and(|after| !after.starts_with(is_in_word))
        };
        let before = self.demangled.range(..=text).rev();
        Some(cursor.advance(before.take(MOST_OVERLOADS_TRIED).find(fits)?.len()))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Value {
    pub number: i64,
    pub plus: Option<Symbol>,
    pub minus: Option<Symbol>,
    /// What `@` asked for.
    pub through: Option<RelocationKind>,
}

impl Value {
    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }
}

pub struct Evaluator<'a> {
    symbols: &'a Symbols<'a>,
    /// For each section, the offsets of as many of its pieces as are settled.
    offsets: &'a [Vec<u64>],
    known: &'a mut KnownValues,
}

/// The values of assigned symbols. One that could not be had may be once more is laid out.
pub type KnownValues = FxHashMap<Symbol, Result<Value>>;

impl<'a> Evaluator<'a> {
    pub fn new(symbols: &'a Symbols, offsets: &'a [Vec<u64>], known: &'a mut KnownValues) -> Self {
        Evaluator { symbols, offsets, known }
    }

    pub fn value(&mut self, expression: &Expression) -> Result<Value> {
        self.evaluate(expression, 0)
    }

    pub fn number(&mut self, expression: &Expression) -> Result<i64> {
        let value = self.value(expression)?;
        value.as_number().ok_or_else(|| self.not_a_number(value, expression.span))
    }

    fn not_a_number(&self, value: Value, span: Span) -> Box<Diagnostic> {
        let entries = &self.symbols.entries;
        let mut mentioned = [value.plus, value.minus].into_iter().flatten().map(|it| &entries[it]);
        match mentioned.find(|entry| matches!(entry.meaning, Meaning::Undefined)) {
            Some(entry) => {
                // Choosing an instruction asks this too, and drops the error, so it must be cheap.
                const MOST_COMPARED: usize = 200;
                let assigned = entries
                    .values()
                    .take(MOST_COMPARED)
                    .filter(|it| matches!(it.meaning, Meaning::Value(_)));
                unknown(span, "symbol", entry.name, &mut assigned.map(|it| it.name))
            }
            None => {
                let message = "this needs a number, and an address is not known until later";
                Diagnostic::error(span, message).into()
            }
        }
    }

    fn evaluate(&mut self, expression: &Expression, depth: usize) -> Result<Value> {
        let mut stack: SmallVec<[Value; 4]> = SmallVec::new();
        for &term in &expression.terms {
            let value = match term {
                Term::Number(number) => Value { number, ..Value::default() },
                Term::Symbol(symbol, through) => {
                    let value = self.symbol(symbol, depth)?;
                    Value { through: through.or(value.through), ..value }
                }
                Term::Apply(operator) => {
                    let (right, left) = (stack.pop(), stack.pop());
                    let (left, right) = left.zip(right).expect("an operator follows two operands");
                    self.apply(operator, left, right, expression.span)?
                }
            };
            stack.push(self.fold(value));
        }
        Ok(stack[0])
    }

    pub fn symbol(&mut self, symbol: Symbol, depth: usize) -> Result<Value> {
        let entry = &self.symbols.entries[symbol];
        let Meaning::Value(expression) = &entry.meaning else {
            return Ok(Value { plus: Some(symbol), ..Value::default() });
        };
        if let Some(known) = self.known.get(&symbol) {
            return known.clone();
        }
        if depth > MAX_NESTING {
            let message = format!("by itself, or through more than {MAX_NESTING} other symbols");
            return fail(entry.span, format!("`{}` is defined {message}", entry.name));
        }
        let value = self.evaluate(expression, depth + 1);
        self.known.insert(symbol, value.clone());
        value
    }

    fn apply(&self, operator: Operator, left: Value, right: Value, span: Span) -> Result<Value> {
        if let Operator::Add | Operator::Subtract = operator {
            let (plus, minus, number) = match operator {
                Operator::Add => (right.plus, right.minus, right.number),
                _ => (right.minus, right.plus, right.number.wrapping_neg()),
            };
            if left.plus.and(plus).or(left.minus.and(minus)).is_some() {
                return fail(span, "two addresses cannot be added");
            }
            return Ok(Value {
                number: left.number.wrapping_add(number),
                plus: left.plus.or(plus),
                minus: left.minus.or(minus),
                through: left.through.or(right.through),
            });
        }
        let number = |value: Value| value.as_number().ok_or_else(|| self.not_a_number(value, span));
        let (left, right) = (number(left)?, number(right)?);
        let count = u32::try_from(right).unwrap_or(u32::MAX);
        let number = match operator {
            Operator::Or => left | right,
            Operator::And => left & right,
            Operator::Xor => left ^ right,
            Operator::Multiply => left.wrapping_mul(right),
            Operator::ShiftLeft => left.unbounded_shl(count),
            Operator::ShiftRight => (left as u64).unbounded_shr(count) as i64,
            _ if right == 0 => return fail(span, "division by zero"),
            Operator::Divide => left.wrapping_div(right),
            _ => left.wrapping_rem(right),
        };
        Ok(Value { number, ..Value::default() })
    }

    /// Makes a number of the distance between two labels of one section.
    fn fold(&self, value: Value) -> Value {
        let locate = |symbol: Option<Symbol>| {
            let place = self.symbols.entries[symbol?].place()?;
            Some((place.section, *self.offsets[place.section].get(place.piece)? as i64))
        };
        match (locate(value.plus), locate(value.minus)) {
            (Some((section, end)), Some((other, start))) if section == other => {
                Value { number: value.number.wrapping_add(end - start), ..Value::default() }
            }
            _ => value,
        }
    }
}
