//! Random structs and unions, with bit-fields, packing and alignment, are laid out as gcc does it.

use super::random::{Generator, print};
use super::{Folder, TOYC, assert_same_lines};
use crate::support::seeds;

const PRELUDE: &str = r#"
#include <stdio.h>
#include <string.h>
static void dump(const char *label, const void *object, size_t size, size_t alignment) {
    printf("%s: size %zu, alignment %zu,", label, size, alignment);
    for (size_t i = 0; i < size; i++) printf(" %02x", ((const unsigned char *)object)[i]);
    puts("");
}
"#;

/// Shows the bytes of a static object of each type, and of a copy that is made member by member.
fn program(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    let mut body = String::new();
    for _ in 0..100 {
        let ty = generator.record(7);
        let (name, values) = (&ty.name, generator.initializer(&ty));
        body += &format!(
            "{{ static {name} fixed = {values}; {name} copy; memset(&copy, 0xa5, sizeof copy);\n"
        );
        body.extend(ty.leaves.iter().map(|leaf| format!("copy{leaf} = fixed{leaf};\n")));
        for object in ["fixed", "copy"] {
            body += &format!("dump(\"{name}\", &{object}, sizeof {object}, _Alignof({name}));\n");
        }
        body += &(print(name, "copy", &ty) + "}\n");
    }
    format!("{PRELUDE}{}int main(void) {{\n{body}}}\n", generator.definitions)
}

#[test]
fn random_records_match_gcc() {
    for seed in seeds(3) {
        let source = program(seed);
        let folder = Folder::with(&[("layout.c", &source)]);
        let expected = folder.build_and_run("gcc", "layout.c");
        for level in ["-O0", "-O2"] {
            let actual = folder.build_and_run(TOYC, &format!("{level} --verify layout.c"));
            assert_same_lines(&actual, &expected, &format!("seed {seed} at {level}:\n{source}"));
        }
    }
}
