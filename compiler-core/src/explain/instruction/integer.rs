//! The meanings of the instructions that move and compute integers, with their idioms.

use iced_x86::{InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::meaning::Number::{Bits, Signed, Unsigned};
use super::meaning::{Meaning, Reading};
use super::subject::Subject;
use crate::abi::CANARY_OFFSET;

pub fn meaning(subject: &Subject) -> Option<Meaning> {
    if subject.code.is_string_instruction() {
        return string(subject);
    }
    moves(subject)
        .or_else(|| arithmetic(subject))
        .or_else(|| logic(subject))
        .or_else(|| shift(subject))
}

/// What happens to the rest of a register when a part of it is written.
pub fn with_register_notes(meaning: Meaning, subject: &Subject) -> Meaning {
    let code = &subject.code;
    let target = code.op0_register();
    let is_written = matches!(
        InstructionInfoFactory::new().info(code).op0_access(),
        OpAccess::Write | OpAccess::ReadWrite
    );
    let whole = subject.blank(target.full_register());
    let is_canary =
        code.segment_prefix() == Register::FS && code.memory_displacement64() == CANARY_OFFSET;
    meaning
        .note_if(
            is_written && target.is_gpr32(),
            &format!("Writing $0 also clears the upper 32 bits of {whole}."),
        )
        .note_if(
            is_written && (target.is_gpr8() || target.is_gpr16()),
            &format!("Writing $0 leaves the rest of {whole} as it was."),
        )
        .note_if(is_canary, "That place in the thread block holds the stack protector's canary.")
}

fn moves(subject: &Subject) -> Option<Meaning> {
    use Mnemonic::*;
    let code = &subject.code;
    let copies = subject.either("Copies $1 to $0", "Sets $0 to $1");
    let widen = |from: &str, to: &str| {
        let sentence = format!("Widens ${from} to ${to}, keeping its sign");
        Meaning::new("Extend the sign", &sentence, &format!("${to} ← ${from}"))
    };
    Some(match code.mnemonic() {
        Mov | Movnti => Meaning::new("Move", copies, "$0 ← $1")
            .note_if(
                [code.op0_register(), code.op1_register()] == [Register::RBP, Register::RSP],
                "This sets up the frame pointer: $rbp stays put while $rsp moves.",
            )
            .note_if(
                subject.repeats_register() && subject.size(0) == 4,
                "It is not idle: this is how an unsigned 32-bit number is widened to 64 bits.",
            ),
        Movzx => Meaning::new(
            "Move with zero extension",
            &format!("{copies}, filling the upper bits with zeros"),
            "$0 ← $1",
        )
        .on(Unsigned),
        Movsx | Movsxd => Meaning::new(
            "Move with sign extension",
            &format!("{copies}, filling the upper bits with copies of the sign bit"),
            "$0 ← $1",
        ),
        Cbw => widen("al", "ax"),
        Cwde => widen("ax", "eax"),
        Cdqe => widen("eax", "rax"),
        Cwd => spread_sign("ax", "dx", 15),
        Cdq => spread_sign("eax", "edx", 31),
        Cqo => spread_sign("rax", "rdx", 63),
        Lea => load_address(subject),
        Xchg => Meaning::new(
            "Exchange",
            subject.either("Swaps $1 and $0", "Swaps $0 and $1"),
            "$0 ← $1; $1 ← $0",
        ),
        Xadd => Meaning::new(
            "Exchange and add",
            subject.either(
                "Adds $1 to $0, and leaves the old $0 in $1",
                "Sets $0 to $0 plus $1, and $1 to the old $0",
            ),
            "$0 ← $0 + $1; $1 ← $0",
        ),
        Cmpxchg => {
            let (low, _) = accumulator(subject);
            let replaces = subject.either("Copies $1 to $0", "Sets $0 to $1");
            let sentence = format!("{replaces} if $0 equals ${low}, and else loads ${low} from $0");
            Meaning::new("Compare and exchange", &sentence, "")
        }
        Clc => Meaning::new("Clear carry", "Sets the carry flag to 0", ""),
        Stc => Meaning::new("Set carry", "Sets the carry flag to 1", ""),
        Cmc => Meaning::new("Complement carry", "Flips the carry flag", ""),
        Cld => Meaning::new("Clear direction", "Makes string instructions go upwards", ""),
        Std => Meaning::new("Set direction", "Makes string instructions go downwards", ""),
        Lahf => Meaning::new("Load flags", "Copies the low byte of the flags to $ah", ""),
        Sahf => Meaning::new("Store flags", "Sets SF, ZF, AF, PF and CF from $ah", ""),
        Pushfq => Meaning::new("Push flags", "Pushes the flags", "$rsp ← $rsp − 8"),
        Popfq => Meaning::new("Pop flags", "Pops the flags", "$rsp ← $rsp + 8"),
        _ => return None,
    })
}

fn spread_sign(low: &str, high: &str, sign_bit: u32) -> Meaning {
    let sentence = format!("Fills ${high} with copies of the sign bit of ${low}");
    Meaning::new("Extend the sign", &sentence, &format!("${high} ← ${low} >> {sign_bit}")).note(
        &format!(
            "`idiv` divides ${high}:{low}, a number twice as wide. This makes it from ${low}."
        ),
    )
}

fn load_address(subject: &Subject) -> Meaning {
    const TITLE: &str = "Load effective address";
    // The upper halves of the terms cannot reach a 32-bit result.
    let narrow = |it: Register| if subject.size(0) == 4 { it.full_register32() } else { it };
    let Some(sum) = subject.address_with(narrow) else {
        let sentence =
            subject.either("Puts the address of $1 in $0", "Sets $0 to the address of $1");
        return Meaning::new(TITLE, sentence, "$0 ← $address").note(
            "The address is counted from the next instruction, so the code works wherever it is \
             loaded.",
        );
    };
    let sentence = subject.either(
        "Works out the address $1 and puts it in $0, without reading memory",
        "Sets $0 to the address $1 itself, without reading memory",
    );
    Meaning::new(TITLE, sentence, &format!("$0 ← {sum}")).note_if(
        !matches!(subject.code.memory_base(), Register::RSP | Register::RBP),
        "It need not be an address at all: compilers use `lea` to add and to multiply by small \
         constants in one step, without overwriting an operand.",
    )
}

fn arithmetic(subject: &Subject) -> Option<Meaning> {
    use Mnemonic::*;
    let code = &subject.code;
    let new = |title, source_first, target_first, formula| {
        Meaning::new(title, subject.either(source_first, target_first), formula)
    };
    let moves_stack = code.op0_register() == Register::RSP && constant(subject) > Some(0);
    Some(match code.mnemonic() {
        Add => new("Add", "Adds $1 to $0", "Sets $0 to $0 plus $1", "$0 ← $0 + $1")
            .note_if(moves_stack, "The stack grows down, so this frees room on it.")
            .note_if(subject.repeats_register(), "That doubles it."),
        Sub => new("Subtract", "Subtracts $1 from $0", "Sets $0 to $0 minus $1", "$0 ← $0 − $1")
            .note_if(
                moves_stack,
                "The stack grows down, so this makes room on it: for variables, or so that $rsp \
                 is a multiple of 16 at a call.",
            ),
        Adc => new(
            "Add with carry",
            "Adds $1 and the carry flag to $0",
            "Sets $0 to $0 plus $1 plus the carry flag",
            "$0 ← $0 + $1 + $carry",
        ),
        Sbb => new(
            "Subtract with borrow",
            "Subtracts $1 and the carry flag from $0",
            "Sets $0 to $0 minus $1 minus the carry flag",
            "$0 ← $0 − $1 − $carry",
        )
        .note_if(subject.repeats_register(), "That gives -1 if CF is set, and else 0."),
        Cmp => new(
            "Compare",
            "Subtracts $1 from $0 only to set the flags, and so compares $0 with $1",
            "Compares $0 with $1, by subtracting only to set the flags",
            "$flags ← $0 − $1",
        )
        .note("A conditional jump, move or set that follows reads the answer from the flags."),
        Inc => Meaning::new("Increment", "Adds 1 to $0", "$0 ← $0 + 1"),
        Dec => Meaning::new("Decrement", "Subtracts 1 from $0", "$0 ← $0 − 1"),
        Neg => Meaning::new("Negate", "Changes the sign of $0", "$0 ← 0 − $0"),
        Imul | Mul if code.op_count() == 1 => wide_product(subject),
        Imul => if code.op_count() == 2 {
            new(
                "Multiply",
                "Takes $1, and multiplies $0 by it",
                "Sets $0 to $0 times $1",
                "$0 ← $0 × $1",
            )
        } else {
            new("Multiply", "Puts $2 times $1 in $0", "Sets $0 to $1 times $2", "$0 ← $1 × $2")
        }
        .note("Only the low half of the product is kept, which suits unsigned numbers too."),
        Idiv | Div => division(subject),
        _ => return None,
    })
}

/// The low and the high half of what `mul` makes and `div` takes.
fn accumulator(subject: &Subject) -> (&'static str, &'static str) {
    match subject.size(0) {
        1 => ("al", "ah"),
        2 => ("ax", "dx"),
        4 => ("eax", "edx"),
        _ => ("rax", "rdx"),
    }
}

fn wide_product(subject: &Subject) -> Meaning {
    let (low, high) = accumulator(subject);
    let (title, number) = match subject.code.mnemonic() {
        Mnemonic::Imul => ("Signed multiply, in full", Signed),
        _ => ("Unsigned multiply, in full", Unsigned),
    };
    let sentence = format!(
        "Multiplies ${low} by $0. The low half of the product goes to ${low}, and the high half \
         to ${high}"
    );
    Meaning::new(title, &sentence, &format!("${high}:{low} ← ${low} × $0")).on(number).note(
        "Compilers divide by a constant this way: they multiply by its scaled reciprocal, and \
         keep the high half.",
    )
}

fn division(subject: &Subject) -> Meaning {
    let (low, high) = accumulator(subject);
    let (title, number, preparation) = match subject.code.mnemonic() {
        Mnemonic::Idiv => ("Signed divide", Signed, format!("filled with the sign of ${low}")),
        _ => ("Unsigned divide", Unsigned, "cleared".to_owned()),
    };
    let pair = format!("${high}:{low}");
    let sentence = format!(
        "Divides {pair} by $0. The quotient, rounded towards zero, goes to ${low}, and the \
         remainder to ${high}"
    );
    Meaning::new(title, &sentence, &format!("${low} ← {pair} ÷ $0; ${high} ← {pair} rem $0"))
        .on(number)
        .note(&format!("To divide ${low} alone, ${high} must first be {preparation}."))
        .note("It faults if the divisor is 0, or if the quotient does not fit.")
}

fn logic(subject: &Subject) -> Option<Meaning> {
    use Mnemonic::*;
    let new = |title, source_first, target_first, formula| {
        Meaning::new(title, subject.either(source_first, target_first), formula).on(Bits)
    };
    let find = |title, what: &str, formula: &str| {
        let sentences = [format!("Puts {what} in $0"), format!("Sets $0 to {what}")];
        Meaning::new(title, subject.either(&sentences[0], &sentences[1]), formula)
            .reading(Reading::Whole(Bits), Reading::Whole(Signed))
    };
    let test_bit = |title, then: &str| {
        let copies = subject.either(
            "Copies bit number $1 of $0 to the carry flag",
            "Copies from $0 the bit numbered $1 to the carry flag",
        );
        Meaning::new(title, &format!("{copies}{then}"), "")
    };
    Some(match subject.code.mnemonic() {
        Xor if subject.repeats_register() => Meaning::new("Exclusive or", "Sets $0 to 0", "$0 ← 0")
            .note("Anything xor itself is 0, and this is shorter than a `mov` of 0."),
        Test if subject.repeats_register() => {
            Meaning::new("Test", "Sets the flags by whether $0 is zero or negative", "$flags ← $0")
                .note("Anything and itself is itself, so this is a short way to compare with 0.")
        }
        And => new(
            "And",
            "Keeps only the bits that are set in both $1 and $0, in $0",
            "Keeps in $0 only the bits that are set in $1 too",
            "$0 ← $0 & $1",
        ),
        Or => new(
            "Or",
            "Takes the bits that are set in $1, and sets them in $0",
            "Sets in $0 the bits that are set in $1",
            "$0 ← $0 | $1",
        ),
        Xor => new(
            "Exclusive or",
            "Takes the bits that are set in $1, and flips them in $0",
            "Flips in $0 the bits that are set in $1",
            "$0 ← $0 ^ $1",
        ),
        Test => new(
            "Test",
            "Ands $1 with $0 only to set the flags: ZF is 1 if they have no set bit in common",
            "Ands $0 with $1 only to set the flags: ZF is 1 if they have no set bit in common",
            "$flags ← $0 & $1",
        ),
        Not => Meaning::new("Not", "Flips every bit of $0", "$0 ← ~$0").on(Bits),
        Bswap => {
            Meaning::new("Byte swap", "Reverses the order of the bytes of $0", "$0 ← reverse($0)")
                .on(Bits)
        }
        Bsf => {
            find("Bit scan forward", "the number of the lowest set bit of $1", "$0 ← lowest($1)")
                .note("If $1 is 0 there is none, and ZF says so.")
        }
        Bsr => {
            find("Bit scan reverse", "the number of the highest set bit of $1", "$0 ← highest($1)")
                .note("If $1 is 0 there is none, and ZF says so.")
        }
        Tzcnt => find("Count trailing zeros", "the count of low zero bits of $1", "$0 ← zeros($1)"),
        Lzcnt => find("Count leading zeros", "the count of high zero bits of $1", "$0 ← zeros($1)"),
        Popcnt => find("Population count", "the count of set bits of $1", "$0 ← ones($1)"),
        Bt => test_bit("Bit test", ""),
        Bts => test_bit("Bit test and set", ", and then sets that bit"),
        Btr => test_bit("Bit test and reset", ", and then clears that bit"),
        Btc => test_bit("Bit test and complement", ", and then flips that bit"),
        _ => return None,
    })
}

fn shift(subject: &Subject) -> Option<Meaning> {
    use Mnemonic::*;
    let mnemonic = subject.code.mnemonic();
    let (title, way, fill, operator, number) = match mnemonic {
        Shl | Sal => ("Shift left", "left", "Zeros come in", "<<", Signed),
        Shr => ("Logical shift right", "right", "Zeros come in", ">>", Unsigned),
        Sar => ("Arithmetic shift right", "right", "Copies of the sign bit come in", ">>", Signed),
        Rol => ("Rotate left", "left", "What falls out comes back in", "rol", Bits),
        Ror => ("Rotate right", "right", "What falls out comes back in", "ror", Bits),
        Rcl => ("Rotate left through carry", "left", "They pass through CF", "rcl", Bits),
        Rcr => ("Rotate right through carry", "right", "They pass through CF", "rcr", Bits),
        Shld => ("Double shift left", "left", "The high bits of $1 come in", "shld", Bits),
        Shrd => ("Double shift right", "right", "The low bits of $1 come in", "shrd", Bits),
        _ => return None,
    };
    let (bits, last) = (subject.size(0) as i64 * 8, subject.code.op_count() - 1);
    let modulus = bits.max(32);
    let known = constant(subject).filter(|places| (0..modulus).contains(places));
    let places =
        if known.is_some() { format!("${last}") } else { format!("(${last} mod {modulus})") };
    let sentence = match (subject.is_att(), last) {
        (true, 2) => format!("By $2 places, shifts bits from $1 into $0, which moves {way}"),
        (true, _) => format!("By a count of $1, moves the bits of $0 {way}. {fill}"),
        (false, 2) => format!("Moves the bits of $0 {way}, taking in bits from $1, by $2 places"),
        (false, _) => format!("Moves the bits of $0 {way}, by a count of $1. {fill}"),
    };
    let meaning =
        Meaning::new(title, &sentence, &format!("$0 ← $0 {operator} {places}")).on(number);
    let power = |places: i64| 1u64 << places;
    Some(match (mnemonic, known) {
        (_, None) => meaning.note(&format!(
            "The count is taken modulo {modulus}. If that is 0, the flags stay as they were."
        )),
        (Sar, Some(places)) if places == bits - 1 => {
            meaning.note("That leaves only the sign: -1 for a negative number, and else 0.")
        }
        (Shr, Some(places)) if places == bits - 1 => {
            meaning.note("That leaves only the sign bit: 1 for a negative number, and else 0.")
        }
        (Shl | Sal, Some(it @ 1..=16)) => {
            meaning.note(&format!("That multiplies by {}.", power(it)))
        }
        (Shr, Some(it @ 1..=16)) => {
            meaning.note(&format!("That divides an unsigned number by {}.", power(it)))
        }
        (Sar, Some(it @ 1..=16)) => meaning.note(&format!(
            "That divides by {}, but rounds down, where C's `/` rounds towards zero.",
            power(it)
        )),
        _ => meaning,
    })
}

/// The last operand, if it is a constant.
fn constant(subject: &Subject) -> Option<i64> {
    let last = subject.code.op_count().checked_sub(1)?;
    subject.code.try_immediate(last).ok().map(|value| value as i64)
}

fn string(subject: &Subject) -> Option<Meaning> {
    let code = &subject.code;
    let (title, action, pointers) = match (code.op0_kind(), code.op1_kind()) {
        (OpKind::MemoryESRDI, OpKind::MemorySegRSI) => {
            ("Move string", subject.either("Copies $1 to $0", "Sets $0 to $1"), "$rsi and $rdi")
        }
        (OpKind::MemoryESRDI, _) => {
            ("Store string", subject.either("Copies $1 to $0", "Sets $0 to $1"), "$rdi")
        }
        (OpKind::Register, OpKind::MemorySegRSI) => {
            ("Load string", subject.either("Copies $1 to $0", "Sets $0 to $1"), "$rsi")
        }
        (first, OpKind::MemoryESRDI) => (
            "Compare string",
            subject.either("Sets the flags by taking $1 from $0", "Compares $0 with $1"),
            if first == OpKind::Register { "$rdi" } else { "$rsi and $rdi" },
        ),
        _ => return None,
    };
    let repetition = match (code.has_rep_prefix(), code.has_repne_prefix()) {
        (false, false) => "",
        _ if code.rflags_written() == 0 => ". It repeats, counting $rcx down to 0",
        (true, _) => ". It repeats while they are equal, at most $rcx times",
        (_, true) => ". It repeats while they differ, at most $rcx times",
    };
    let size = code.memory_size().size();
    let sentence = format!("{action}, and steps {pointers} by {size}{repetition}");
    Some(Meaning::new(title, &sentence, ""))
}
