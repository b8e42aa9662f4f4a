//! What an instruction does, in words and as a formula, both with the blanks of `subject`.

use super::subject::Subject;
use super::{control, integer, vector};

pub struct Meaning {
    pub title: &'static str,
    pub summary: String,
    /// Assignments such as `$0 ← $0 + $1`, with `; ` between them. On the right, a blank has its
    /// value from before the instruction.
    formula: String,
    /// How the values on the right are to be read, and how those on the left are.
    pub readings: (Reading, Reading),
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// All of an operand's bytes.
    Whole(Number),
    /// Its lowest lane, of this many bytes.
    Low(Number, usize),
    Lanes(Number, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Signed,
    Unsigned,
    Bits,
    Float,
}

pub fn of(subject: &Subject) -> Option<Meaning> {
    let meaning = control::meaning(subject)
        .or_else(|| integer::meaning(subject))
        .or_else(|| vector::meaning(subject))?;
    Some(integer::with_register_notes(meaning, subject))
}

impl Meaning {
    /// The sentence lacks its full stop.
    pub fn new(title: &'static str, sentence: &str, formula: &str) -> Meaning {
        let (summary, formula) = (format!("{sentence}."), formula.to_owned());
        let readings = (Reading::Whole(Number::Signed), Reading::Whole(Number::Signed));
        Meaning { title, summary, formula, readings, notes: Vec::new() }
    }

    pub fn effects(&self) -> impl Iterator<Item = &str> {
        self.formula.split("; ").filter(|effect| !effect.is_empty())
    }

    pub fn on(self, number: Number) -> Meaning {
        self.reading(Reading::Whole(number), Reading::Whole(number))
    }

    pub fn reading(self, sources: Reading, results: Reading) -> Meaning {
        Meaning { readings: (sources, results), ..self }
    }

    pub fn note(self, note: &str) -> Meaning {
        self.note_if(true, note)
    }

    pub fn note_if(mut self, applies: bool, note: &str) -> Meaning {
        if applies {
            self.notes.push(note.to_owned());
        }
        self
    }
}

impl Subject<'_> {
    /// The wording that has the operands in this syntax's order.
    pub fn either<'text>(&self, source_first: &'text str, target_first: &'text str) -> &'text str {
        if self.is_att() { source_first } else { target_first }
    }
}
