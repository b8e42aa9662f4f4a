//! Edits of whole words and lines. Unlike libFuzzer's edits of bytes they often leave a program
//! that parses, and so reach the checker, the optimizer and the back end.

use fastrand::Rng;

const NUMBERS: &str = "0 1 -1 2 3 7 8 31 32 63 64 127 128 255 256 4096 65536 2147483647 2147483648 \
    4294967295 4294967296 9223372036854775807 9223372036854775808 18446744073709551615 0.0 1e308";

const OPERATORS: &str = "+ - * / % & | ^ << >> < > <= >= == != && || = += , ! ~ ++ . ->";

/// The types and keywords that small seeds seldom have.
const WORDS: &str = "char short long unsigned float double void _Bool struct union enum typedef \
    static extern const volatile sizeof _Alignof typeof goto break continue default \
    i8 i16 i32 i64 f32 f64 ptr true false";

/// None for an empty text.
pub fn edit(text: &str, random: &mut Rng) -> Option<String> {
    if random.u8(..3) == 0 {
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        shuffle(&mut lines, random)?;
        return Some(lines.concat());
    }
    let mut tokens = tokens(text);
    let places = (0..tokens.len()).filter(|&place| !tokens[place].trim().is_empty());
    let place = random.choice(places.collect::<Vec<_>>())?;
    let class = Class::of(tokens[place]);
    let stock = match class {
        Class::Number => NUMBERS,
        Class::Word => WORDS,
        _ => OPERATORS,
    };
    let alike: Vec<&str> = match random.u8(..8) {
        0 => return shuffle(&mut tokens, random).map(|()| tokens.concat()),
        1..=2 => stock.split(' ').collect(),
        3 => NUMBERS.split(' ').collect(),
        _ => tokens.iter().copied().filter(|token| Class::of(token) == class).collect(),
    };
    tokens[place] = random.choice(alike)?;
    Some(tokens.concat())
}

/// Deletes, copies or moves a few neighbouring pieces.
fn shuffle(pieces: &mut Vec<&str>, random: &mut Rng) -> Option<()> {
    let start = random.choice(0..pieces.len())?;
    let range = start..pieces.len().min(start + random.usize(1..4));
    let taken = match random.bool() {
        true => pieces.drain(range).collect(),
        false => pieces[range].to_vec(),
    };
    if random.u8(..3) > 0 {
        let place = random.usize(..=pieces.len());
        pieces.splice(place..place, taken);
    }
    Some(())
}

#[derive(PartialEq)]
enum Class {
    Number,
    Word,
    Operator,
    Other,
}

impl Class {
    fn of(token: &str) -> Class {
        match token.chars().next() {
            Some('0'..='9') => Class::Number,
            Some(first) if is_in_word(first) => Class::Word,
            Some(first) if OPERATORS.contains(first) && first != ' ' => Class::Operator,
            _ => Class::Other,
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, and every other character by itself.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word_length = text.find(|next| !is_in_word(next)).unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(word_length.max(first.len_utf8()));
        tokens.push(token);
    }
    tokens
}
