//! Text as Compiler Explorer shows it, and as people write it, runs and is listed.

use toyc::driver::Program;
use toyc::emulator::Machine;
use toyc::runtime::{Launch, Status, Stream};
use toyc::x86::{AssemblyPrinter, Syntax};

use super::{assemble, code_of};

pub const GCC: &str = include_str!("gcc_listing.txt");
pub const GCC_OUTPUT: &str = "49 3 2 #2.5;\n";

const CLANG: &str = r#"
"twice(int)":                            # @twice(int)
        lea     eax, [rdi + rdi]
        ret
unused():
        call    operator new(unsigned long)@PLT
main:                                   # @main
        push    rax
        mov     edi, 21
        call    "twice(int)"
        lea     rdi, [rip + .L.str]
        mov     esi, eax
        xor     eax, eax
        call    printf@PLT
        xor     eax, eax
        pop     rcx
        ret
.L.str:
        .base64 "JWQKAA=="
"#;

const BY_HAND: &str = r#"
text:   .ascii "stressed"
text_end:
main:   pushq %rbx              // for alignment too
        leaq text_end-1(%rip), %rsi
        movl $text_end - text, %ecx
        subq $16, %rsp
        movq %rsp, %rdi
again:  std; lodsb; cld; stosb
        loop again
        movb $0, (%rdi)
        movq %rsp, %rdi
        call puts
        addq $16, %rsp
        popq %rbx
        xorl %eax, %eax
        ret"#;

fn output_of(text: &str) -> String {
    let program = Program::link(vec![(assemble(text).sources, code_of(text))]).unwrap();
    let mut machine = Machine::new(program.image.clone(), &Launch::default()).unwrap();
    assert_eq!(*machine.run(10_000), Status::Exited(0));
    String::from_utf8(machine.console().bytes_of(Stream::Stdout)).unwrap()
}

fn function_names(text: &str) -> Vec<String> {
    code_of(text).assembly.functions.into_iter().map(|function| function.name).collect()
}

#[test]
fn listings_run() {
    assert_eq!(output_of(GCC), GCC_OUTPUT);
    assert_eq!(output_of(&format!("\u{feff}{}", GCC.replace('\n', "\r\n"))), GCC_OUTPUT);
    assert_eq!(output_of(CLANG), "42\n");
    assert_eq!(output_of(BY_HAND), "desserts\n");
}

#[test]
fn labels_for_jumps_start_no_function() {
    assert_eq!(
        function_names(GCC),
        ["square(int)", "Table<int, 4>::at(unsigned long) const", "main"]
    );
    assert_eq!(function_names(BY_HAND), ["main"]);
}

#[test]
fn a_listing_in_the_other_syntax_means_the_same() {
    for (text, other) in [(GCC, Syntax::Att), (CLANG, Syntax::Att), (BY_HAND, Syntax::Intel)] {
        let translated = AssemblyPrinter::new(&code_of(text).assembly, other).text(None);
        assert_eq!(
            translated.contains("%rax") || translated.contains("%eax"),
            other == Syntax::Att
        );
        assert_eq!(output_of(&translated), output_of(text), "{translated}");
    }
}
