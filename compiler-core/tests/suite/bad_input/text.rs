//! Files as editors save them, and code as slides show it, in every language.

use std::fs;
use std::process::Command;

use toyc::driver::{self, Language, Options, Source};

use crate::support::{succeed, toyc};

/// Each prints 2.
const PROGRAMS: [(Language, &str); 4] = [
    (Language::Toy, "//é\nx = 3 - 1;\n\tprint(x);\n"),
    (
        Language::C,
        "//é\n#include <stdio.h>\n#include \"stdlib.h\"\n#define THREE \\\n3\n#if THREE - 1\n\
         int main(void) {\n\tprintf(\"%d%c\", THREE - 1, '\\n');\n}\n#endif\n",
    ),
    (
        Language::Ir,
        "//é\nconstant form, size 4 {0: \"%d\\n\"}\nfunction main() {\n\
         \tx = 3 - 1\n\tcall printf(@form, ..., x)\n}\n",
    ),
    (
        Language::Assembly,
        "#é\n.globl main\nmain:\n\tpush %rax\n\tlea two(%rip), %rdi\n\tcall puts\n\tpop %rax\n\
         \tmov $3 - 3, %eax\n\tret\n.data\ntwo: .string \"2\"\n.section .note.GNU-stack\n",
    ),
];

fn as_editors_save(text: &str) -> [Vec<u8>; 7] {
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.chars().map(|latin_1| latin_1 as u8).collect(),
        text.trim_end().into(),
    ]
}

#[test]
fn every_way_of_saving_a_file_compiles_as_a_clean_one() {
    let folder = tempfile::Builder::new().prefix("café noir").tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (language, text) in PROGRAMS {
        let file = path(&format!("déjà vu.{}", language.extension()));
        fs::write(path("outer.c"), "#include \"déjà vu.c\"").unwrap();
        for bytes in as_editors_save(text) {
            fs::write(&file, bytes).unwrap();
            assert_eq!(succeed(toyc().arg("run").arg(&file)), "2\n");
            let from_stdin = ["run", "-x", language.extension(), "-"];
            let stdin = fs::File::open(&file).unwrap();
            assert_eq!(succeed(toyc().args(from_stdin).stdin(stdin)), "2\n");
            if language == Language::Assembly {
                let built = toyc().arg(&file).arg("-o").arg(path("program")).output().unwrap();
                assert_eq!(String::from_utf8_lossy(&built.stderr), "");
                assert_eq!(succeed(&mut Command::new(path("program"))), "2\n");
            } else if language == Language::C {
                assert_eq!(succeed(toyc().arg("run").arg(path("outer.c"))), "2\n");
            }
        }
    }
}

#[test]
fn look_alikes_are_named_wherever_they_stand() {
    let swaps = [
        (' ', "\u{A0}", "no-break space"),
        (' ', " \u{200B}", "zero-width space"),
        (' ', " \u{AD}", "invisible character"),
        ('"', "\u{201D}", "curly quote"),
        ('\'', "\u{2019}", "curly quote"),
        ('-', "\u{2013}", "en dash"),
        ('(', "\u{FF08}", "full-width character"),
        (';', "\u{37E}", "Greek question mark"),
    ];
    for (language, clean) in PROGRAMS {
        for (plain, pasted, name) in swaps {
            for (at, _) in clean.match_indices(plain) {
                let text = &[&clean[..at], pasted, &clean[at + 1..]].concat();
                let source = Source { name: "pasted", text, language };
                let compilation = driver::compile(source, &Options::default());
                let first = compilation.diagnostics.iter().next().map(|it| &it.message);
                assert!(first.is_some_and(|it| it.contains(name)), "{first:?} for:\n{text}");
            }
        }
    }
}

#[test]
fn a_native_build_of_assembly_names_them_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.s"), ".data\n.string \u{201C}hi\u{201D}\n").unwrap();
    let built = toyc().args(["-c", "a.s"]).current_dir(&folder).output().unwrap();
    assert!(String::from_utf8_lossy(&built.stderr).contains("curly quote"));
}
