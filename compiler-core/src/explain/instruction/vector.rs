//! The meanings of the SSE and AVX instructions, found from the way their names are built: `v` for
//! the VEX form, `p` for packed integers, a stem, and a suffix for the type of a lane.
//!
//! Here `$L` and `$R` stand for the two sources. In a legacy form, `$L` is the destination too.

use iced_x86::{EncodingKind, OpKind};

use super::meaning::Meaning;
use super::meaning::Number::{self, Bits, Float, Signed, Unsigned};
use super::meaning::Reading::{self, Lanes, Low, Whole};
use super::subject::Subject;

pub fn meaning(subject: &Subject) -> Option<Meaning> {
    let code = &subject.code;
    let mnemonic = subject.mnemonic();
    let is_vex = code.encoding() == EncodingKind::VEX;
    let name = if is_vex { mnemonic.strip_prefix('v')? } else { &mnemonic };
    let is_shift = name.starts_with("psl") || name.starts_with("psr");
    let operands = code.op_kinds().filter(|&kind| is_shift || kind != OpKind::Immediate8).count();
    let [left, right] = [2, 1].map(|back| operands.saturating_sub(back) as u32);
    let form = Form { subject, name, left, right };
    let meaning = (form.copy().or_else(|| form.conversion()))
        .or_else(|| form.comparison())
        .or_else(|| form.arithmetic())
        .or_else(|| form.rearrangement())?;
    let is_whole_vector =
        code.op_kinds().any(|kind| kind == OpKind::Memory) && code.memory_size().size() >= 16;
    let is_aligned = name.starts_with("mova") || name.starts_with("movnt") || name == "movdqa";
    let must_align = is_aligned || !is_vex && !name.starts_with("mov");
    let size = code.memory_size().size();
    Some(meaning.note_if(
        is_whole_vector && must_align,
        &format!("It faults unless the address is a multiple of {size}."),
    ))
}

struct Form<'a> {
    subject: &'a Subject<'a>,
    name: &'a str,
    left: u32,
    right: u32,
}

/// A stem, its title, its result in words with `$R` first and with `$L` first, and as a formula.
#[rustfmt::skip]
const OPERATIONS: [[&str; 5]; 27] = [
    ["add", "Add", "$R plus $L", "$L plus $R", "$L + $R"],
    ["sub", "Subtract", "the result of taking $R from $L", "$L minus $R", "$L − $R"],
    ["mul", "Multiply", "$R times $L", "$L times $R", "$L × $R"],
    ["mull", "Multiply", "the low half of $R times $L", "the low half of $L times $R", "$L × $R"],
    ["mulh", "Multiply, high half", "the high half of $R times $L", "the high half of $L times $R", "high($L × $R)"],
    ["div", "Divide", "the quotient with $R as divisor and $L as dividend", "$L divided by $R", "$L ÷ $R"],
    ["sqrt", "Square root", "the square root of $R", "the square root of $R", "√$R"],
    ["rcp", "Reciprocal", "roughly 1 over $R", "roughly 1 over $R", "1 ÷ $R"],
    ["rsqrt", "Reciprocal square root", "roughly 1 over the root of $R", "roughly 1 over the root of $R", "1 ÷ √$R"],
    ["abs", "Absolute value", "the magnitude of $R", "the magnitude of $R", "abs($R)"],
    ["min", "Minimum", "the lesser of $R and $L", "the lesser of $L and $R", "min($L, $R)"],
    ["mins", "Minimum", "the lesser of $R and $L", "the lesser of $L and $R", "min($L, $R)"],
    ["max", "Maximum", "the greater of $R and $L", "the greater of $L and $R", "max($L, $R)"],
    ["maxs", "Maximum", "the greater of $R and $L", "the greater of $L and $R", "max($L, $R)"],
    ["avg", "Average", "the mean of $R and $L, rounded up,", "the mean of $L and $R, rounded up", "mean($L, $R)"],
    ["adds", "Add with saturation", "$R plus $L, held within range,", "$L plus $R, held within range", "clamp($L + $R)"],
    ["subs", "Subtract with saturation", "the result of taking $R from $L, held within range,", "$L minus $R, held within range", "clamp($L − $R)"],
    ["cmpeq", "Compare for equal", "all ones where $R equals $L, and zeros elsewhere,", "all ones where $L equals $R, and zeros elsewhere", "mask($L = $R)"],
    ["cmpgt", "Compare for greater", "all ones where $R is less than $L, and zeros elsewhere,", "all ones where $L is greater than $R, and zeros elsewhere", "mask($L > $R)"],
    ["sll", "Shift left", "the result of a left shift by $R of $L", "$L shifted left by $R", "$L << $R"],
    ["srl", "Logical shift right", "the result of a right shift by $R of $L", "$L shifted right by $R", "$L >> $R"],
    ["sra", "Arithmetic shift right", "the result of a right shift by $R of $L", "$L shifted right by $R", "$L >> $R"],
    ["and", "And", "the bits that are set in both $R and $L", "the bits that are set in both $L and $R", "$L & $R"],
    ["andn", "And not", "the bits that are set in $R but not in $L", "the bits that are clear in $L but set in $R", "~$L & $R"],
    ["or", "Or", "the bits that are set in $R or in $L", "the bits that are set in $L or in $R", "$L | $R"],
    ["xor", "Exclusive or", "the bits in which $R and $L differ", "the bits in which $L and $R differ", "$L ^ $R"],
    ["hadd", "Horizontal add", "the sums of neighbouring lanes of $R and $L", "the sums of neighbouring lanes of $L and $R", "pairs($L, $R)"],
];

impl Form<'_> {
    /// Gives the destination a value, which is in words with `$R` first and with `$L` first.
    fn result(&self, title: &'static str, value: [&str; 2], how: &str, formula: &str) -> Meaning {
        let sentence = match self.subject.is_att() {
            true if value[0].contains("$L") && !value[0].starts_with("a ") => {
                format!("Works out {}, and puts that in $0{how}", value[0].trim_end_matches(','))
            }
            true => format!("Puts {} in $0{how}", value[0]),
            false => format!("Sets $0 to {}{how}", value[1].trim_end_matches(',')),
        };
        Meaning::new(title, &self.number(&sentence), &self.number(&format!("$0 ← {formula}")))
    }

    /// The same for words that name one source only.
    fn unary(&self, title: &'static str, value: &str, how: &str, formula: &str) -> Meaning {
        self.result(title, [value; 2], how, formula)
    }

    /// The same for a rule that is too long to turn round. It follows the sources' names.
    fn mixture(&self, title: &'static str, rule: &str, function: &str) -> Meaning {
        let value = ["a mix of $R and $L", "a mix of $L and $R"];
        self.result(title, value, &format!(": {rule}"), &format!("{function}($L, $R)"))
    }

    fn number(&self, template: &str) -> String {
        template
            .replace("$L", &format!("${}", self.left))
            .replace("$R", &format!("${}", self.right))
    }

    /// How the operation goes over the destination.
    fn extent(&self, reading: Reading) -> String {
        match reading {
            Lanes(Bits, _) | Whole(_) => String::new(),
            Low(number, size) => format!(". It works on one {}", lane_type(number, size)),
            Lanes(number, size) => {
                let lanes = self.subject.size(0) / size;
                format!(". It works on {lanes} lanes of {}s at once", lane_type(number, size))
            }
        }
    }

    fn copy(&self) -> Option<Meaning> {
        let (subject, code) = (self.subject, &self.subject.code);
        let copy = |title, what: &str, how: &str, reading| {
            self.unary(title, what, how, "$R").reading(reading, reading)
        };
        let clears = if code.op0_register().is_xmm() { ", and clears the rest of it" } else { "" };
        let from_memory = code.op_kind(self.right) == OpKind::Memory;
        let half = |title, what, how| {
            self.unary(title, what, how, "half($R)").reading(Lanes(Bits, 8), Lanes(Bits, 8))
        };
        Some(match self.name {
            "movaps" | "movapd" | "movdqa" | "movups" | "movupd" | "movdqu" | "movntps"
            | "movntpd" | "movntdq" | "lddqu" => {
                let what = format!("all {} bytes of $R", subject.size(0));
                copy("Move a vector", &what, "", Lanes(Bits, 4)).note_if(
                    code.op_kinds().all(|kind| kind == OpKind::Register),
                    "The type in the name does not matter: it serves for one number too.",
                )
            }
            "movd" => copy("Move 32 bits", "32 bits of $R, unconverted,", clears, Low(Bits, 4)),
            "movq" => copy("Move 64 bits", "64 bits of $R, unconverted,", clears, Low(Bits, 8)),
            "movss" | "movsd" => {
                let size = if self.name == "movss" { 4 } else { 8 };
                let what = format!("the {} from $R", lane_type(Float, size));
                let how = if from_memory { clears } else { "" };
                copy("Move a floating-point number", &what, how, Low(Float, size))
            }
            "movlps" | "movlpd" if from_memory => {
                half("Move low half", "$R", ", in its low half only")
            }
            "movhps" | "movhpd" if from_memory => {
                half("Move high half", "$R", ", in its high half only")
            }
            "movlps" | "movlpd" => half("Move low half", "the low 8 bytes of $R", ""),
            "movhps" | "movhpd" => half("Move high half", "the high 8 bytes of $R", ""),
            "movlhps" => half("Move low to high", "the low half of $R", ", in its high half only"),
            "movhlps" => half("Move high to low", "the high half of $R", ", in its low half only"),
            "zeroupper" => Meaning::new(
                "Zero the upper halves",
                "Clears the upper 128 bits of every `ymm` register",
                "",
            )
            .note("Otherwise the SSE instructions that follow could run slowly."),
            "ldmxcsr" => {
                Meaning::new("Load SSE control", "Loads the rounding mode and the like from $0", "")
            }
            "stmxcsr" => {
                Meaning::new("Store SSE control", "Stores the rounding mode and the like in $0", "")
            }
            _ => return None,
        })
    }

    fn conversion(&self) -> Option<Meaning> {
        if let Some(rest) = self.name.strip_prefix("pmov")
            && let [sign @ (b's' | b'z'), b'x', from, to] = *rest.as_bytes()
        {
            let number = if sign == b's' { Signed } else { Unsigned };
            let (from, to) = (lane_size(from)?, lane_size(to)?);
            let lanes = self.subject.size(0) / to;
            let what = format!("the low {lanes} {}s of $R", lane_type(number, from));
            let how = format!(", each widened to {} bits", to * 8);
            let meaning = self.unary("Widen lanes", &what, &how, "widen($R)");
            return Some(meaning.reading(Lanes(number, from), Lanes(number, to)));
        }
        let types = self.name.strip_prefix("cvt")?;
        let (from, to) = types.trim_start_matches('t').split_once('2')?;
        let reading = |suffix| match suffix {
            "si" => Some(Whole(Signed)),
            "dq" => Some(Lanes(Signed, 4)),
            _ => float_reading(suffix),
        };
        let (from, to) = (reading(from)?, reading(to)?);
        let noun = |reading, article: &str| match reading {
            Whole(_) => format!("{article}signed integer"),
            Low(number, size) => format!("{article}{}", lane_type(number, size)),
            Lanes(number, size) => format!("{}s", lane_type(number, size)),
        };
        let rounding = match to {
            Whole(_) | Lanes(Signed, _) if types.starts_with('t') => ", rounding towards zero",
            Whole(_) | Lanes(Signed, _) => ", rounding to the nearest",
            _ => "",
        };
        let how = format!(", converting from {} to {}{rounding}", noun(from, "a "), noun(to, "a "));
        Some(self.unary("Convert", "the value of $R", &how, "convert($R)").reading(from, to))
    }

    fn comparison(&self) -> Option<Meaning> {
        const PREDICATES: [&str; 16] = [
            "=",
            "<",
            "≤",
            "unordered with",
            "≠",
            "not <",
            "not ≤",
            "ordered with",
            "= or unordered with",
            "not ≥",
            "not >",
            "never",
            "< or >",
            "≥",
            ">",
            "always",
        ];
        let (stem, suffix) = self.name.split_at_checked(self.name.len().checked_sub(2)?)?;
        let reading = float_reading(suffix)?;
        let meaning = match stem {
            "ucomi" | "comi" => {
                let compares = self.subject.either(
                    "Sets the flags as if it took $1 from $0, and so compares $0 with $1",
                    "Compares $0 with $1, and sets the flags",
                );
                let sentence = format!("{compares}{}", self.extent(reading));
                Meaning::new("Compare", &sentence, "$flags ← compare($0, $1)").note(
                    "The flags are those of an unsigned comparison. A NaN sets ZF, PF and CF.",
                )
            }
            "cmp" => {
                let known = if self.left == 0 { 8 } else { 16 };
                let predicate = PREDICATES[usize::from(self.subject.code.immediate8()) % known];
                let value = ["a mask from $R and $L", "a mask from $L and $R"];
                let how = format!(": all ones where $L {predicate} $R, and zeros elsewhere");
                let formula = format!("mask($L {predicate} $R)");
                self.result("Compare to a mask", value, &(how + &self.extent(reading)), &formula)
            }
            _ => return None,
        };
        Some(meaning.reading(reading, with_number(reading, Bits)))
    }

    fn arithmetic(&self) -> Option<Meaning> {
        let (stem, reading) = self.stem_and_reading()?;
        let [_, title, source_first, target_first, formula] =
            OPERATIONS.into_iter().find(|row| row[0] == stem)?;
        let is_on_itself = self.subject.repeats_register();
        let meaning = match stem {
            "xor" if is_on_itself => Meaning::new(title, "Sets $0 to 0", "$0 ← 0")
                .note("Anything xor itself is 0, and no instruction takes a vector as a constant."),
            _ => self.result(title, [source_first, target_first], &self.extent(reading), formula),
        };
        let is_float = matches!(reading, Low(Float, _) | Lanes(Float, _));
        let takes_mask =
            self.subject.code.is_ip_rel_memory_operand() && !self.name.starts_with('p');
        Some(
            meaning
                .reading(reading, reading)
                .note_if(stem == "cmpeq" && is_on_itself, "All lanes are equal, so all become -1.")
                .note_if(stem == "xor" && takes_mask, "With a mask of sign bits, this negates.")
                .note_if(
                    stem == "and" && takes_mask,
                    "With a mask of all but the sign bits, this takes the absolute value.",
                )
                .note_if(
                    is_float && matches!(stem, "min" | "max"),
                    &self.number("If either is a NaN, the result is $R."),
                ),
        )
    }

    fn stem_and_reading(&self) -> Option<(&str, Reading)> {
        let is_bitwise = |stem| matches!(stem, "and" | "andn" | "or" | "xor");
        let Some(packed) = self.name.strip_prefix('p') else {
            let (stem, suffix) = self.name.split_at_checked(self.name.len().checked_sub(2)?)?;
            let reading = float_reading(suffix)?;
            return Some((
                stem,
                if is_bitwise(stem) { with_number(reading, Bits) } else { reading },
            ));
        };
        if is_bitwise(packed) {
            return Some((packed, Lanes(Bits, 4)));
        }
        let (stem, suffix) = packed.split_at_checked(packed.len().checked_sub(1)?)?;
        let (stem, number) = match stem {
            "minu" | "maxu" | "mulhu" => (stem.trim_end_matches('u'), Unsigned),
            "addus" => ("adds", Unsigned),
            "subus" => ("subs", Unsigned),
            "avg" | "srl" => (stem, Unsigned),
            _ => (stem, Signed),
        };
        Some((stem, Lanes(number, lane_size(suffix.as_bytes()[0])?)))
    }

    fn rearrangement(&self) -> Option<Meaning> {
        let (name, code) = (self.name, &self.subject.code);
        let immediate = usize::from(code.immediate8());
        let picks = |range: std::ops::Range<usize>, first: usize| {
            let lanes = range.map(|lane| (first + (immediate >> (2 * lane) & 3)).to_string());
            lanes.collect::<Vec<_>>().join(", ")
        };
        let halves = if self.subject.size(0) == 32 { ", in each half of 128 bits" } else { "" };
        let on = |meaning: Meaning, number, from, to| {
            meaning.reading(Lanes(number, from), Lanes(number, to))
        };
        let shuffle = |first, size, how: &str| {
            let what = format!("the {}-bit lanes {} of $R", size * 8, picks(0..4, first));
            let meaning = self.unary("Shuffle", &what, how, "shuffle($R)");
            on(meaning, Signed, size, size).note("Each 2 bits of the constant choose a lane.")
        };
        // The size of a lane, going by the end of the name.
        let size = match name.rsplit_once('p').map(|(_, suffix)| suffix) {
            Some("s") => 4,
            Some("d") => 8,
            _ if name.ends_with("ss") => 4,
            _ if name.ends_with("sd") => 8,
            _ => name.bytes().last().and_then(lane_size).unwrap_or(16),
        };
        Some(match name {
            "pshufd" => shuffle(0, 4, &format!(", in that order{halves}")),
            "pshuflw" => shuffle(0, 2, &format!(", followed by lanes 4 to 7{halves}")),
            "pshufhw" => shuffle(4, 2, &format!(", after lanes 0 to 3{halves}")),
            "permq" | "permpd" => shuffle(0, 8, ", in that order"),
            "shufps" => {
                let (low, high) = (picks(0..2, 0), picks(2..4, 0));
                let rule = format!("lanes {low} of $L, then lanes {high} of $R{halves}");
                on(self.mixture("Shuffle", &rule, "shuffle"), Float, 4, 4)
            }
            "shufpd" => {
                let (low, high) = (immediate & 1, immediate >> 1 & 1);
                let rest = if halves.is_empty() { "" } else { ", and so on by the next two bits" };
                let rule = format!("lane {low} of $L, then lane {high} of $R{rest}");
                on(self.mixture("Shuffle", &rule, "shuffle"), Float, 8, 8)
            }
            _ if let Some((_, rest)) = name.split_once("unpck") => {
                let half = if rest.starts_with('l') { "low" } else { "high" };
                let size = lane_size(*rest.as_bytes().get(1)?).unwrap_or(size);
                let rule = format!(
                    "the {}-bit lanes of their {half} 64 bits in turn, starting with $L{halves}",
                    size * 8
                );
                let number = if name.starts_with('p') { Signed } else { Float };
                on(self.mixture("Interleave", &rule, "interleave"), number, size, size)
            }
            "packsswb" | "packuswb" | "packssdw" | "packusdw" => {
                let number = if name.contains("us") { Unsigned } else { Signed };
                let rule = format!(
                    "the lanes of $L and then those of $R, each held within the range of {}s{halves}",
                    lane_type(number, size)
                );
                self.mixture("Pack", &rule, "pack")
                    .reading(Lanes(Signed, 2 * size), Lanes(number, size))
            }
            "pmuludq" | "pmuldq" => {
                let rule = "the 64-bit products of their even 32-bit lanes";
                let number = if name == "pmuldq" { Signed } else { Unsigned };
                on(self.mixture("Multiply even lanes", rule, "products"), number, 4, 8)
            }
            "pmaddwd" => {
                let rule = "the products of their 16-bit lanes, added in pairs";
                on(self.mixture("Multiply and add", rule, "products"), Signed, 2, 4)
            }
            "psadbw" => {
                let rule = "the distances between their bytes, added in groups of 8";
                on(self.mixture("Sum of differences", rule, "distances"), Unsigned, 1, 8)
            }
            "pslldq" | "psrldq" => {
                let way = if name == "pslldq" { "up" } else { "down" };
                let what = format!("$L, moved {way} by {immediate} bytes{halves},");
                on(self.unary("Shift bytes", &what, "", "shift($L)"), Signed, 4, 4)
            }
            _ if name.contains("broadcast") => {
                let what = format!("copies of the low {} bits of $R", size * 8);
                let number = if name.starts_with('p') { Signed } else { Float };
                let meaning = self.unary("Broadcast", &what, ", in every lane", "repeat($R)");
                meaning.reading(Low(number, size), Lanes(number, size))
            }
            "extracti128" | "extractf128" => {
                let what = format!("the {} half of $R", ["low", "high"][immediate % 2]);
                on(self.unary("Extract a half", &what, "", "half($R)"), Bits, 4, 4)
            }
            "inserti128" | "insertf128" => {
                let rule = format!("$L, with $R as its {} half", ["low", "high"][immediate % 2]);
                on(self.mixture("Insert a half", &rule, "insert"), Bits, 4, 4)
            }
            "pextrb" | "pextrw" | "pextrd" | "pextrq" => {
                let what = format!("the {}-bit lane {} of $R", size * 8, immediate % (16 / size));
                let meaning = self.unary("Extract a lane", &what, "", "lane($R)");
                meaning.reading(Lanes(Unsigned, size), Whole(Unsigned))
            }
            "pinsrb" | "pinsrw" | "pinsrd" | "pinsrq" => {
                let lane = immediate % (16 / size);
                let rule = format!("$L, with the low {} bits of $R as lane {lane}", size * 8);
                on(self.mixture("Insert a lane", &rule, "insert"), Unsigned, size, size)
            }
            "pmovmskb" | "movmskps" | "movmskpd" => {
                let what = format!("the top bit of each {}-bit lane of $R", size * 8);
                let meaning = self.unary("Gather sign bits", &what, "", "signs($R)");
                meaning.reading(Lanes(Signed, size), Whole(Bits))
            }
            _ => return None,
        })
    }
}

fn float_reading(suffix: &str) -> Option<Reading> {
    Some(match suffix {
        "ss" => Low(Float, 4),
        "sd" => Low(Float, 8),
        "ps" => Lanes(Float, 4),
        "pd" => Lanes(Float, 8),
        _ => return None,
    })
}

fn with_number(reading: Reading, number: Number) -> Reading {
    match reading {
        Whole(_) => Whole(number),
        Low(_, size) => Low(number, size),
        Lanes(_, size) => Lanes(number, size),
    }
}

/// Byte, word, doubleword and quadword.
fn lane_size(letter: u8) -> Option<usize> {
    b"bwdq".iter().position(|&it| it == letter).map(|exponent| 1 << exponent)
}

fn lane_type(number: Number, size: usize) -> String {
    match (number, size) {
        (Float, 4) => "float".to_owned(),
        (Float, _) => "double".to_owned(),
        (Unsigned, _) => format!("unsigned {}-bit integer", size * 8),
        _ => format!("{}-bit integer", size * 8),
    }
}
