//! C projects of several files, built from the command line.

use super::{Folder, TOYC};

const MAKEFILE: &str = "\
CPPFLAGS = -Iinclude -DSIDES=3 -USIDES -D SIDES=4 -MMD -MP
CFLAGS = -std=c11 -O2 -g -Wall -Wextra -pedantic -fPIC -fno-strict-aliasing
app: main.o libshape.a
\t$(CC) $(CFLAGS) -o $@ main.o -L. -lshape -lm
libshape.a: shape.o
\t$(AR) rcs $@ $^
-include main.d shape.d
";

fn project() -> Folder {
    Folder::with(&[
        ("Makefile", MAKEFILE),
        (
            "include/shape.h",
            "#include \"../unit.h\"\nextern int calls;\nUnit perimeter(Unit area);\n",
        ),
        ("unit.h", "typedef double Unit;\n"),
        (
            "shape.c",
            "#include <math.h>\n#include <shape.h>\nint calls;\n\
             static int own(void) { return SIDES; }\n\
             Unit perimeter(Unit area) { calls++; return own() * sqrt(area); }\n",
        ),
        (
            "main.c",
            "#include <stdio.h>\n#include \"shape.h\"\nstatic int own(void) { return calls; }\n\
             int main(void) { printf(\"%g\", perimeter(9)); printf(\" %d\\n\", own()); }\n",
        ),
    ])
}

#[test]
fn make_builds_a_project_and_rebuilds_after_a_header_changes() {
    let folder = project();
    folder.run("make", &format!("CC={TOYC}"));
    assert_eq!(folder.run("env", "./app"), "12 1\n");
    assert!(!folder.run("make", "--dry-run").contains("shape.c"));
    assert!(folder.run("make", "--dry-run --what-if=unit.h").contains("shape.c"));
}

#[test]
fn several_files_run_natively_and_in_the_emulator() {
    let (folder, arguments) = (project(), "-I include -DSIDES=5 main.c shape.c");
    assert_eq!(folder.build_and_run(TOYC, arguments), "15 1\n");
    assert_eq!(folder.run(TOYC, &format!("run {arguments}")), "15 1\n");
}

#[test]
fn a_rule_for_make_lists_only_the_projects_headers() {
    assert_eq!(
        project().run(TOYC, "-MM -Iinclude main.c"),
        "main.o: main.c include/shape.h unit.h\n"
    );
}

#[test]
fn void_main_exits_with_zero() {
    let folder = Folder::with(&[("old.c", "void main() { puts(\"hi\"); }")]);
    assert_eq!(folder.build_and_run(TOYC, "old.c"), "hi\n");
}
