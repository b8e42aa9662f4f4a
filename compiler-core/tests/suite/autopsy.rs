//! The autopsy report. The snapshots are those of the optimizer's examples.

use std::path::Path;

use serde_json::Value;

use crate::support::{fixtures, programs_in, succeed, toyc};

#[test]
fn the_reports_on_the_optimizers_examples() {
    let name_of = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let names = programs_in("examples").into_iter().map(|path| name_of(&path));
    let names: Vec<String> = names.filter(|name| ("30".."44").contains(&name.as_str())).collect();
    assert_eq!(names.len(), 14);
    for name in names {
        let report =
            succeed(toyc().current_dir(fixtures().join("examples")).args(["autopsy", &name]));
        insta::assert_snapshot!(name.trim_end_matches(".c"), report);
    }
}

/// Runs `toyc autopsy` in a folder that has the program and a file `input`.
fn autopsy(name: &str, text: &str, arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::write(folder.path().join("input"), "20 22").unwrap();
    succeed(toyc().current_dir(&folder).args(["autopsy", name]).args(arguments))
}

fn facts(text: &str, arguments: &[&str]) -> Value {
    serde_json::from_str(&autopsy("test.c", text, &[arguments, &["--format=json"]].concat()))
        .unwrap()
}

#[track_caller]
fn assert_says(report: &str, words: &str) {
    assert!(report.contains(words), "{words:?} is not in:\n{report}");
}

const SUM: &str = "static int sum(int *a, int n) { int s = 0; while (n--) s += a[n]; return s; }
int main(void) { int a[] = {1, 2, 3}; return sum(a, 3); }";

#[test]
fn the_counts_are_those_of_a_run() {
    let path = fixtures().join("examples/31-vectorization.c");
    let report = facts(&std::fs::read_to_string(&path).unwrap(), &["--levels=O1"]);
    let stats = toyc().args(["run", "-O1", "--stats"]).arg(path).output().unwrap().stderr;
    let counts = &report["versions"][0]["run"]["counts"];
    for line in String::from_utf8(stats).unwrap().lines().take(5) {
        let (name, count) = line.split_once(' ').unwrap();
        assert_eq!(counts[name].to_string(), count.trim());
    }
    // All but the call of `printf` ran in the program's two functions.
    let executed = |index: usize| {
        report["functions"][index]["versions"][0]["code"]["executed"].as_u64().unwrap()
    };
    assert_eq!(counts["instructions"], executed(0) + executed(1) + 1);
}

#[test]
fn a_call_is_run_in_place_of_main() {
    let report = autopsy("test.c", SUM, &["--call", "sum([4, 5], 2)"]);
    assert_says(&report, "the call prints nothing, returns `9` and leaves `a = [4, 5]`");
    assert_says(&autopsy("test.c", "int f(void) { return 1; }", &[]), "Nothing was run");
}

#[test]
fn a_run_may_go_on_for_ever_or_fault_or_read() {
    let endless = "int puts(const char *); int main(void) { for (;;) puts(\"again\"); }";
    let report = autopsy("test.c", endless, &["--limit=100000"]);
    assert_says(&report, "At -O0, -O2 and -O3 the run had not ended at the limit");
    assert!(!report.contains("executes"), "{report}");

    let report = autopsy("test.toy", "zero = 0;\nprint(1 / zero);", &[]);
    assert_says(&report, "faults on line 2 (division by zero)");

    let reader = "#include <stdio.h>\nint main(void) { int a = 0, b = 0; scanf(\"%d %d\", &a, &b); return a + b; }";
    assert_says(&autopsy("test.c", reader, &["--input=input"]), "exits with status 42");
    assert_says(&autopsy("test.c", reader, &[]), "and then found its end");
}

#[test]
fn levels_that_disagree_are_pointed_out() {
    let text = "int more(int x) { return x + 1 > x; } int top = 2147483647; int main(void) { return more(top); }";
    let report = autopsy("test.c", text, &[]);
    assert_says(
        &report,
        "do not behave alike. At -O0 the program prints nothing and exits with status 0",
    );
}

#[test]
fn a_worksheet_gives_no_reasons() {
    fn reasons(value: &Value) -> usize {
        let own = ["why", "holds"].iter().filter(|&&key| value[key].is_string()).count();
        let items = value.as_array().into_iter().flatten();
        own + items
            .chain(value.as_object().into_iter().flat_map(|it| it.values()))
            .map(reasons)
            .sum::<usize>()
    }
    assert!(reasons(&facts(SUM, &[])) > 10);
    assert_eq!(reasons(&facts(SUM, &["--worksheet"])), 0);
    assert_says(&autopsy("test.c", SUM, &["--worksheet"]), "**Inlining.**");
}

#[test]
fn markup_stays_text() {
    let text = "#include <stdio.h>\nint main(void) {\nint no = 0;\nif (no)\nputs(\"`<b>|\");\n/*\n```\n</pre><script>\n*/\nprintf(\"`<img src=x>\");\n}";
    let html = autopsy("<i>`<u>.c", text, &["--format=html"]);
    for tag in ["<i>ˋ", "<u>", "<script", "<img", "<b>|"] {
        assert!(!html.contains(tag), "{tag}");
    }
    let markdown = autopsy("<i>`<u>.c", text, &[]);
    assert_says(&markdown, "# Autopsy of `<i>ˋ<u>.c`");
    assert_says(&markdown, "prints `ˋ<img src=x>`");
    assert_says(&markdown, "````\n  2  int main");
}

#[test]
fn gcc_and_clang_are_on_the_same_table() {
    let report = facts(SUM, &["--levels=O0,O2", "--with=gcc,clang", "--call=sum([4, 5], 2)"]);
    let versions = report["versions"].as_array().unwrap();
    let labels: Vec<&str> = versions.iter().map(|it| it["label"].as_str().unwrap()).collect();
    assert_eq!(labels, ["-O0", "-O2", "gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]);
    for (index, version) in versions.iter().enumerate() {
        assert_eq!(version["run"]["ending"]["outcome"][0], "returned 9", "{version}");
        let function = &report["functions"][0]["versions"][index];
        assert_eq!(function["code"]["executed"], version["run"]["counts"]["instructions"]);
        assert!(index < 2 || function["changes"].is_null());
    }
}

#[test]
fn a_missing_compiler_is_left_out() {
    let mut command = toyc();
    command
        .env("PATH", "")
        .args(["autopsy", "--with=gcc"])
        .arg(fixtures().join("examples/30-dead-branch.c"));
    assert_says(&succeed(&mut command), "gcc is not installed");
}

#[test]
fn native_runs_are_timed() {
    let report = facts(SUM, &["--levels=O1", "--with=gcc", "--native"]);
    for version in report["versions"].as_array().unwrap() {
        assert!(version["timing"]["fastestMicroseconds"].as_u64().unwrap() > 0, "{version}");
    }
}

#[test]
fn a_call_is_timed_with_its_own_arguments() {
    let text = "#include <stdlib.h>
        static void check(char **words, float half, long *many, double big) {
            if (words[1][0] != 'b' || half != 0.5f || many[99] != -7 || big != 1e100) abort();
        }
        int main(void) { abort(); }";
    let call = r#"--call=check(["a", "b"], 0.5, [-7; 100], 1e100)"#;
    let report = facts(text, &["--levels=O1", "--with=gcc", "--native", call]);
    for version in report["versions"].as_array().unwrap() {
        assert!(version["timing"].is_object(), "{}", report["notes"]);
    }
}

#[test]
fn a_refusal_that_was_overturned_is_left_out() {
    let text = "void set(int *place) { *place = 1; }\nint main(void) {\nint flag;\nset(&flag);\nreturn flag; }";
    assert!(!autopsy("test.c", text, &[]).contains("stays in memory"));
    assert_says(&autopsy("test.c", text, &["-fno-inline"]), "`flag` stays in memory");
}

#[test]
fn assembly_has_one_column() {
    let report = autopsy("test.s", ".globl main\nmain:\nmovl $3, %eax\nret\n", &[]);
    assert_says(&report, "| Instructions executed | 2 |\n");
}
