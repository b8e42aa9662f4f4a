//! toyc's code and gcc's call each other.

use std::fs;

use super::random::{Generator, Type, print};
use super::{Folder, TOYC, assert_same_lines, fixture};
use crate::support::seeds;

/// Builds a program in halves, with each half from gcc in turn, and then wholly with toyc.
fn check_halves(source: &str, expected: Option<&str>, context: &str) {
    let folder = Folder::with(&[("both.c", source)]);
    for half in ["CALLER_ONLY", "CALLEE_ONLY"] {
        folder.run("gcc", &format!("-w -O1 -D{half} -c both.c -o {half}.o"));
    }
    let from_gcc = folder.build_and_run("gcc", "CALLER_ONLY.o CALLEE_ONLY.o");
    for level in ["-O0", "-O2"] {
        for halves in ["-DCALLER_ONLY CALLEE_ONLY.o", "-DCALLEE_ONLY CALLER_ONLY.o", ""] {
            let actual = folder.build_and_run(TOYC, &format!("{level} --verify both.c {halves}"));
            assert_same_lines(
                &actual,
                expected.unwrap_or(&from_gcc),
                &format!("{level} {halves}: {context}"),
            );
        }
    }
}

#[test]
fn split_cases_work_with_either_half_from_gcc() {
    for name in ["struct_arg_last_regs", "variadic_al_indirect"] {
        let read =
            |extension| fs::read_to_string(fixture(&format!("cases/{name}.{extension}"))).unwrap();
        check_halves(&read("c"), Some(&read("out")), name);
    }
}

#[test]
fn random_signatures_work_in_both_directions() {
    for seed in seeds(3) {
        let source = program(seed);
        check_halves(&source, None, &format!("seed {seed}:\n{source}"));
    }
}

/// Each function prints its arguments, and its caller prints its result.
fn program(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    // What is aligned beyond the stack cannot be passed to `...`.
    generator.alignments = &[2, 4, 8, 16];
    let ordinary: Vec<Type> = (0..35).map(|_| generator.record(3)).collect();
    generator.alignments = &[32, 64];
    let all = [ordinary.clone(), (0..10).map(|_| generator.record(3)).collect()].concat();
    let [mut prototypes, mut definitions, mut calls] = [const { String::new() }; 3];
    for number in 0..40 {
        let name = format!("f{number}");
        let count = 1 + generator.below(14);
        let fixed = if generator.one_in(3) { 1 + generator.below(count) } else { count };
        let records = if fixed < count { &ordinary } else { &all };
        let mut any_type =
            || if generator.one_in(2) { generator.pick(records) } else { generator.scalar() };
        let (result, types): (Type, Vec<Type>) =
            (any_type(), (0..count).map(|_| any_type()).collect());

        let parameters =
            types[..fixed].iter().enumerate().map(|(index, ty)| format!("{} a{index}", ty.name));
        let parameters: Vec<String> =
            parameters.chain((fixed < count).then(|| "...".to_owned())).collect();
        let heading = format!("{} {name}({})", result.name, parameters.join(", "));
        prototypes += &format!("{heading};\n");
        definitions += &format!("{heading} {{\n");
        for (index, ty) in types.iter().enumerate() {
            if index == fixed {
                definitions += &format!("va_list list; va_start(list, a{});\n", fixed - 1);
            }
            if index >= fixed {
                definitions +=
                    &format!("{} a{index} = va_arg(list, {});\n", ty.name, promoted(&ty.name));
            }
            definitions += &print(&name, &format!("a{index}"), ty);
        }

        let mut literal = |ty: &Type| format!("({}){}", ty.name, generator.initializer(ty));
        definitions += &format!("return {};\n}}\n", literal(&result));
        let arguments: Vec<String> = types.iter().map(literal).collect();
        calls += &format!("{{ {} result = {name}({});\n", result.name, arguments.join(", "));
        calls += &(print(&name, "result", &result) + "}\n");
    }
    format!(
        "#include <stdarg.h>\n#include <stdio.h>\n{}{prototypes}\
         #ifndef CALLER_ONLY\n{definitions}#endif\n\
         #ifndef CALLEE_ONLY\nint main(void) {{\n{calls}}}\n#endif\n",
        generator.definitions
    )
}

fn promoted(name: &str) -> &str {
    match name.trim_start_matches("unsigned ") {
        "_Bool" | "signed char" | "char" | "short" => "int",
        "float" => "double",
        _ => name,
    }
}
