//! gdb reads what `-g` writes, in objects and in assembly.

use std::process::Command;

use crate::support::{succeed, toyc};

const PROGRAM: &str = r#"#include <stdio.h>
typedef struct { long x, y; } Point;
enum mode { SLOW, FAST };
struct flags { int low : 3; unsigned high : 9; } flags = {-1, 300};
volatile int seed = 20;
static int report(Point at, double scale) {
    int sum = at.x + at.y;
    printf("%d\n", sum);
    return sum + at.x * at.y * scale;
}
__attribute__((noinline)) int middle(int n, enum mode mode) {
    static int calls;
    Point corner = {n, n + 1};
    char word[8] = "toyc";
    int twice = 2 * n;
    calls++;
    puts(word);
    return report(corner, 0.5) + n + mode + twice;
}
int main(void) {
    int kept = seed * 2, total = 0, length = seed / 10;
    int sized[length];
    for (int i = 0; i < length; i++) {
        sized[i] = kept;
        total += middle(seed + i, FAST);
    }
    return total + kept + sized[seed - 20] == 0;
}
"#;

/// What gdb prints for some commands, for each way of building a program.
fn debug(name: &str, text: &str, commands: &[&str], check: impl Fn(&str, &str)) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    let build = |flags: &str| succeed(toyc().args(flags.split(' ')).current_dir(&folder));
    for flags in ["-O0", "-Og", "-O2", "-O2 -masm=intel -S"] {
        if flags.ends_with("-S") {
            build(&format!("-g {flags} {name} -o program.s"));
            build("program.s -o program");
        } else {
            build(&format!("-g {flags} {name} -o program"));
        }
        let mut gdb = Command::new("timeout");
        gdb.args(["60", "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "program"]);
        gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
        check(flags, &succeed(gdb.current_dir(&folder)));
    }
}

#[track_caller]
fn assert_in_order(flags: &str, output: &str, expected: &[&str]) {
    let mut rest = output;
    for part in expected {
        let found = rest.find(part).unwrap_or_else(|| panic!("{flags}: no `{part}` in\n{output}"));
        rest = &rest[found + part.len()..];
    }
}

#[test]
fn gdb_breaks_on_a_line_of_c_and_prints_its_variables() {
    let commands = [
        "break program.c:8",
        "run",
        "continue",
        "backtrace",
        "print sum",
        "print at",
        "up",
        "print corner",
        "whatis corner",
        "print word",
        "print twice",
        "print mode",
        "print calls",
        "up",
        "print kept",
        "print i",
        "print sized[1]",
        "print flags",
    ];
    debug("program.c", PROGRAM, &commands, |flags, output| {
        assert_in_order(
            flags,
            output,
            &[
                "#0  ",
                "report (at=..., scale=0.5) at program.c:8",
                "#1  ",
                "middle (n=21, mode=FAST) at program.c:18",
                "#2  ",
                "main () at program.c:25",
                "= 43\n",
                "= {x = 21, y = 22}\n",
                "= {x = 21, y = 22}\n",
                "type = Point",
                "= \"toyc",
                "= 42\n",
                "= FAST\n",
                "= 2\n",
                "= 40\n",
                "= 1\n",
                "= 40\n",
                "= {low = -1, high = 300}\n",
            ],
        );
    });
}

#[test]
fn gdb_debugs_toy_too() {
    let text = "fun count(n) {
        let small = n < 2;
        if (small) { print(n); return 0; }
        let rest = 0;
        rest = count(n - 1);
        print(rest);
        return rest + n;
    }
    print(count(3) + 1);";
    let commands =
        ["break program.toy:6", "run", "backtrace", "print rest", "print n", "whatis small"];
    debug("program.toy", text, &commands, |flags, output| {
        let calls = ["count (n=2) at program.toy:6", "count (n=3) at program.toy:5", "main ()"];
        assert_in_order(flags, output, &calls);
        assert_in_order(flags, output, &["= 0\n", "= 2\n", "type = bool"]);
    });
}
