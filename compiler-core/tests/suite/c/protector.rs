//! `-fstack-protector`: it guards the functions that gcc guards, and catches an overrun.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::{Folder, TOYC};

const SHAPES: &str = "
void use(void *);
struct named { int id; char name[12]; };
int plain(int x) { return x + 1; }
void buffer(void) { char text[8]; use(text); }
void tiny(void) { char text[7]; use(text); }
void numbers(void) { int all[8]; use(all); }
void inside(void) { struct named it; use(&it); }
void pointed(void) { int x; use(&x); }
void sized(int n) { int all[n]; use(all); }
";

#[test]
fn guards_what_gcc_guards() {
    let folder = Folder::with(&[("shapes.c", SHAPES)]);
    for flag in ["-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"] {
        for level in ["-O0", "-O2"] {
            let [ours, theirs] = [TOYC, "gcc"].map(|compiler| {
                let text = folder.run(compiler, &format!("{level} {flag} -S -o - shapes.c"));
                text.split(".cfi_endproc").map(|it| it.contains("%fs:40")).collect::<Vec<_>>()
            });
            assert_eq!(ours, theirs, "{level} {flag}");
        }
    }
}

const OVERRUN: &str = r#"
#include <stdio.h>
#include <string.h>
__attribute__((noinline)) void keep(int *flag) { *flag = 7; }
__attribute__((noinline)) int copy(const char *text) {
    int flag;
    char buffer[16];
    keep(&flag);
    strcpy(buffer, text);
    fprintf(stderr, "flag %d\n", flag);
    return buffer[0] == 'x' ? 1 : 0;
}
int main(int count, char **arguments) { return copy(arguments[count - 1]); }
"#;

#[test]
fn an_overrun_spares_the_scalars_and_aborts() {
    let folder = Folder::with(&[("overrun.c", OVERRUN)]);
    for level in ["-O0", "-O2"] {
        folder.run(TOYC, &format!("{level} -fstack-protector overrun.c -o direct"));
        folder.run(TOYC, &format!("{level} -fstack-protector -masm=intel -S overrun.c"));
        folder.run("gcc", "overrun.s -o assembled");
        let emulated = [TOYC, "run", level, "-fstack-protector", "overrun.c", "--"];
        for way in [&["./direct"][..], &["./assembled"], &emulated] {
            for (length, expected) in [(15, 0), (40, 134)] {
                let mut command = Command::new(way[0]);
                command.args(&way[1..]).arg("a".repeat(length)).current_dir(&folder.0);
                let output = command.output().unwrap();
                let status = output.status.code().or(output.status.signal().map(|it| 128 + it));
                let errors = String::from_utf8_lossy(&output.stderr);
                assert_eq!(status, Some(expected), "{way:?}: {errors}");
                assert!(errors.starts_with("flag 7"), "{way:?}: {errors}");
                assert_eq!(errors.contains("stack smashing detected"), expected != 0);
            }
        }
    }
}
