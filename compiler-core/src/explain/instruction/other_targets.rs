//! A sentence for each instruction of the stack machine and of LLVM IR. The two share most of
//! their operators.

use super::Explanation;

/// The names that an operator has in either, and what it gives for its operands `a` and `b`.
const OPERATORS: &[(&str, &str)] = &[
    ("add fadd", "a + b"),
    ("sub fsub", "a − b"),
    ("mul fmul", "a × b"),
    ("div sdiv fdiv", "a ÷ b"),
    ("udiv", "a ÷ b, as unsigned numbers"),
    ("rem srem", "the remainder of a ÷ b"),
    ("urem", "the remainder of a ÷ b, as unsigned numbers"),
    ("and", "the bits that are set in both a and b"),
    ("or", "the bits that are set in a or in b"),
    ("xor", "the bits in which a and b differ"),
    ("shl", "a shifted left by b"),
    ("shr ashr", "a shifted right by b, keeping its sign"),
    ("ushr lshr", "a shifted right by b, with zeros coming in"),
    ("rotl", "a rotated left by b"),
    ("mulh", "the high half of a × b"),
    ("umulh", "the high half of a × b, as unsigned numbers"),
    ("eq", "1 if a = b, and else 0"),
    ("ne", "1 if a ≠ b, and else 0"),
    ("lt", "1 if a < b, and else 0"),
    ("le", "1 if a ≤ b, and else 0"),
    ("gt", "1 if a > b, and else 0"),
    ("ge", "1 if a ≥ b, and else 0"),
    ("ult", "1 if a < b as unsigned numbers, and else 0"),
    ("ule", "1 if a ≤ b as unsigned numbers, and else 0"),
    ("ugt", "1 if a > b as unsigned numbers, and else 0"),
    ("uge", "1 if a ≥ b as unsigned numbers, and else 0"),
    ("neg fneg", "a with its sign changed"),
    ("not", "a with every bit flipped"),
    ("bswap", "a with its bytes reversed"),
    ("clz", "the count of leading zero bits of a"),
    ("ctz", "the count of trailing zero bits of a"),
    ("abs", "the magnitude of a"),
    ("sqrt", "the square root of a"),
    ("sext", "a widened, keeping its sign"),
    ("zext", "a widened with zeros"),
    ("trunc", "the low bits of a"),
    ("itof sitofp", "the integer a as a floating-point number"),
    ("ftoi fptosi", "a as an integer, rounded towards zero"),
    ("fconv fpext fptrunc", "a in another floating-point type"),
    ("bitcast inttoptr ptrtoint", "the bits of a, as another type"),
];

const BYTECODE: &[(&str, &str)] = &[
    ("push", "Pushes this constant, or this address, on the operand stack."),
    ("load", "Pushes the value of this local."),
    ("store", "Pops a value into this local."),
    ("pop", "Drops the value on top of the operand stack."),
    ("select", "Pops b, a and a condition, and pushes a unless the condition is 0, and else b."),
    ("read", "Pops an address, and pushes what memory holds there."),
    ("write", "Pops a value and an address, and writes the value there."),
    ("copy.memory", "Pops a size, a source and a destination, and copies that many bytes."),
    ("zero.memory", "Pops a size and an address, and clears that many bytes."),
    ("allocate", "Pops a size, and pushes the address of that many new bytes on the call stack."),
    ("save.stack restore.stack", "Marks the call stack, or frees what was allocated since."),
    ("start.varargs", "Pops the address of a `va_list`, and fills it in."),
    ("call", "Pops this many arguments, which become the callee's first locals, and calls it."),
    ("call.indirect", "Pops the address of a function and then this many arguments, and calls it."),
    ("jump.true jump.false", "Pops a condition, and jumps if it is as named: 0 is false."),
    ("jump", "Goes on at the label."),
    ("switch", "Pops a value, and jumps to the label that is listed for it."),
    ("return", "Ends the call. Its results are left on the caller's operand stack."),
    ("trap", "Ends the program with `SIGILL`."),
];

const LLVM: &[(&str, &str)] = &[
    ("alloca", "Makes room in the function's frame, and gives its address."),
    ("load", "Gives the value of this type that memory holds at the pointer."),
    ("store", "Writes the value to memory at the pointer."),
    ("getelementptr", "Gives the pointer moved by so many elements. It does not read memory."),
    ("icmp", "Compares two integers. In the test's name, `s` is signed and `u` unsigned."),
    (
        "fcmp",
        "Compares two floating-point numbers. A NaN makes an `o` test false, a `u` test true.",
    ),
    ("select", "Gives the second operand if the first is true, and else the third."),
    ("phi", "Gives the value that is listed with the block that control came from."),
    ("br", "Goes to a label. Of two, it takes the first if the condition is true."),
    ("switch", "Goes to the label that is listed for the value, or else to the first."),
    ("i8 i16 i32 i64 ]", "Belongs to the `switch` above, which lists a label for each value."),
    ("call tail", "Calls a function. Those named `llvm.…` are operations that LLVM knows itself."),
    ("ret", "Returns from the function."),
    ("unreachable", "Promises that control never gets here."),
    ("extractelement extractvalue", "Gives one part of a vector or of a struct."),
    ("insertelement insertvalue", "Gives a vector or a struct with one part replaced."),
    (
        "shufflevector",
        "Gives the listed lanes of two vectors, which are numbered straight through.",
    ),
];

impl Explanation {
    pub fn of_bytecode(mnemonic: &str) -> Option<Explanation> {
        let stem = mnemonic.split('.').next()?;
        let fixed = find(BYTECODE, mnemonic).or_else(|| find(BYTECODE, stem));
        let summary = fixed.map(str::to_owned).or_else(|| {
            let value = find(OPERATORS, stem)?;
            let operands = if is_binary(value) { "b and then a" } else { "a" };
            Some(format!("Pops {operands}, and pushes {value}."))
        })?;
        Some(Explanation::plain("Stack machine", summary))
    }

    pub fn of_llvm(mnemonic: &str) -> Option<Explanation> {
        let summary = find(LLVM, mnemonic).map(str::to_owned).or_else(|| {
            let value = find(OPERATORS, mnemonic)?;
            let operands = if is_binary(value) { "operands a and b" } else { "operand a" };
            Some(format!("For its {operands}, gives {value}."))
        })?;
        Some(Explanation::plain("LLVM IR", summary))
    }
}

fn find(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|it| it == name)).map(|row| row.1)
}

fn is_binary(value: &str) -> bool {
    value.split([' ', ',']).any(|word| word == "b")
}
