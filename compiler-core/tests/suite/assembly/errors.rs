//! Bad assembly gets a clear error at its line, soon, and never a panic.

use super::assemble;
use crate::support::seeds;

/// Each error is on the text's last line.
const CASES: &[(&str, &str)] = &[
    ("nop\nmvol %eax, %ebx", "unknown instruction `mvol` did you mean `movl`?"),
    ("nop\npusj rbp", "unknown instruction `pusj` did you mean `push`?"),
    ("nop\n.glbol main", "unknown directive `.glbol` did you mean `.globl`?"),
    ("movl %exa, %ebx", "unknown register `exa` did you mean `eax`?"),
    (".Lloop: nop\njmp .Llop", "unknown label `.Llop` did you mean `.Lloop`?"),
    ("fldt 16(%rbp)", "x87 instructions are not supported"),
    ("fld TBYTE PTR [rbp+16]", "x87 instructions are not supported"),
    ("movl %fs:x@tpoff, %eax", "thread-local storage"),
    (".section .init_array,\"aw\"", "before or after `main`"),
    (".macro twice", "`.macro` is not supported"),
    ("vpaddd %zmm0, %zmm1, %zmm2", "AVX-512"),
    ("movl %rax, %ebx", "no form of `movl` takes a 64-bit register, then a 32-bit register"),
    ("movl (%rax), (%rbx)", "only one operand can be memory"),
    ("addl %eax, $1", "the destination comes last"),
    ("add 1, eax", "the destination comes first"),
    ("movb $256, %al", "the number 256"),
    ("addq $0x80000000, %rax", "the number 2147483648"),
    ("inc (%rax)", "add a suffix"),
    ("mov [rax], 1", "write `byte ptr`"),
    ("mov dword [rax], 1", "write `dword ptr [`"),
    ("mov eax, [rbx - rcx]", "a register cannot stand here"),
    ("mov eax, rbx + 4", "inside `[` and `]`"),
    ("mov eax, [rbx*2 + rcx*2]", "only one has a scale"),
    ("movl (%rax,%rcx,3), %eax", "1, 2, 4 or 8"),
    ("movl (%ax), %eax", "registers of 64 or 32 bits"),
    ("movb %ah, (%r8)", "no encoding"),
    ("movl 0x100000000(%rax), %eax", "no encoding"),
    ("a: nop\na: nop", "`a` is already defined"),
    ("jmp 1b", "no label `1:` before"),
    ("jmp 1f", "no label `1:` after"),
    ("jmp 100", "needs a label"),
    (".text; 1: .skip 200; loop 1b", "too far away"),
    ("rep", "needs an instruction"),
    (".byte 256", "256 does not fit in 8 bits"),
    (".quad 18446744073709551616", "at most 64 bits"),
    (".long 1 / 0", "division by zero"),
    ("a: b: .quad a + b", "two addresses cannot be added"),
    ("a: .quad a * 2", "needs a number"),
    ("SIZE = 4\n.zero SIZF", "unknown symbol `SIZF` did you mean `SIZE`?"),
    (".string \"open", "no closing quote"),
    ("mov eax, 1 ; the result", "a comment starts with `#`"),
    ("\"a\0b\": ret", "null byte"),
    ("call f(\0int)", "null byte"),
    ("section .text", "looks like NASM"),
    ("ret /* open", "never closed"),
    ("lea rdx, [eax+rsi*4]", "must have the same size"),
    ("movl (%r12,%eax), %eax", "must have the same size"),
    (".bss\n.long 1", "only zeros"),
    ("movl\u{a0}$1, %eax", "no-break space"),
    (".align 3", "power of two"),
    ("a = a + 1", "defined by itself"),
    (".zero -1", "negative"),
    (".data\n.zero 1<<40", "limit of 256 MiB"),
    (".bss\n.fill 1<<62, 8", "limit of 1024 MiB"),
    (".text\n.skip 1<<25", "limit of 4 MiB"),
    (".p2align 60", "at most 16"),
];

fn first_error(text: &str) -> Option<(u32, String)> {
    let compilation = assemble(text);
    let error = compilation.diagnostics.iter().next()?;
    let words = format!("{} {}", error.message, error.help.as_deref().unwrap_or_default());
    Some((compilation.sources.line(error.primary.span), words))
}

#[test]
fn each_fault_is_named_at_its_line() {
    let is_right = |text: &str, expected: &str| {
        let last_line = text.lines().count() as u32;
        first_error(text).is_some_and(|(line, words)| line == last_line && words.contains(expected))
    };
    let wrong = CASES.iter().filter(|(text, expected)| !is_right(text, expected));
    assert_eq!(wrong.map(|(text, _)| (*text, first_error(text))).collect::<Vec<_>>(), []);
}

#[test]
fn nesting_is_limited_and_chains_are_not() {
    const MANY: usize = 50_000;
    for opening in ["(", "-", "~("] {
        let (_, words) = first_error(&format!(".quad {}1", opening.repeat(MANY))).unwrap();
        assert!(words.contains("nested more than"), "{words}");
    }
    let lines = |line: fn(usize) -> String| (0..MANY).map(line).collect::<String>();
    let forwards = lines(|number| format!("a{number} = a{} + 1\n", number + 1));
    assert!(first_error(&forwards).unwrap().1.contains("through more than"));
    let chains = [
        format!(".quad 1{}", "+1".repeat(MANY)),
        format!("mov eax, {}rax{}", "[".repeat(MANY), "]".repeat(MANY)),
        "a0 = 1\n".to_owned()
            + &lines(|number| format!("a{} = a{number} + a{number}\n", number + 1)),
        // Each jump reaches until the next one grows.
        lines(|number| format!("jmp l{number}; .skip 61; l{}: .skip 3\n", number.wrapping_sub(1)))
            + &format!(".skip 200; l{}:", MANY - 1),
    ];
    for text in chains {
        assert_eq!(first_error(&text), None);
    }
}

#[test]
fn damaged_text_never_panics() {
    let original = [include_str!("forms.s"), include_str!("gcc_listing.txt")].concat();
    let lines: Vec<&str> = original.split(['\n', ';']).collect();
    let words: Vec<&str> = original.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
    let mut accepted = 0;
    for seed in seeds(20_000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text =
            (0..3).map(|_| format!("{}\n", random.choice(&lines).unwrap())).collect::<String>();
        for _ in 0..random.usize(..3) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, random.choice(&words).unwrap());
        }
        let compilation = assemble(&text);
        let messages = compilation.diagnostics.render(&compilation.sources, false);
        assert_eq!(messages.contains("error: "), compilation.product.is_none(), "{text}");
        if let Some(code) = compilation.product {
            code.elf();
            for syntax in [toyc::x86::Syntax::Att, toyc::x86::Syntax::Intel] {
                toyc::explain::listing_text(&code.assembly, &code.encoded, syntax);
            }
            accepted += 1;
        }
    }
    assert!(accepted > 1000);
}
