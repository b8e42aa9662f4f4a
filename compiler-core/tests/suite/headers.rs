//! The bundled headers agree with glibc's, so that one compilation serves both the emulator and a
//! native link. gcc compiles the same probes against each set.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include");

/// The name and text of each header that declares something.
pub fn headers() -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for folder in ["", "sys/"] {
        for entry in Path::new(DIRECTORY).join(folder).read_dir().unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                let name = format!("{folder}{}", entry.file_name().display());
                headers.push((name, std::fs::read_to_string(entry.path()).unwrap()));
            }
        }
    }
    headers.retain(|(name, text)| !text.starts_with("#error") && name != "tgmath.h");
    headers.sort();
    headers
}

/// The lines of `text` that declare a function, each with the function's name.
pub fn prototypes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_prototype = |line: &&str| {
        line.ends_with(");") && !line.starts_with(['#', ' ']) && !line.starts_with("typedef")
    };
    text.lines().filter(is_prototype).map(|line| {
        let before_parameters = line.split('(').next().unwrap();
        (before_parameters.rsplit([' ', '*']).next().unwrap(), line)
    })
}

/// What `body` prints after including every header, ours or the system's.
fn probe(declarations: &str, body: &str, bundled: bool) -> String {
    let includes: String =
        headers().iter().map(|(name, _)| format!("#include <{name}>\n")).collect();
    let directory = tempfile::tempdir().unwrap();
    let [source, program] = ["probe.c", "probe"].map(|name| directory.path().join(name));
    std::fs::write(&source, format!("{includes}{declarations}\nint main(void) {{\n{body}}}\n"))
        .unwrap();
    let mut gcc = Command::new("gcc");
    gcc.args(["-w", "-D_GNU_SOURCE"]).arg(&source).arg("-o").arg(&program);
    if bundled {
        gcc.args(["-nostdinc", "-I", DIRECTORY]);
    }
    let compilation = gcc.output().unwrap();
    assert!(compilation.status.success(), "{}", String::from_utf8_lossy(&compilation.stderr));
    String::from_utf8(Command::new(&program).output().unwrap().stdout).unwrap()
}

fn assert_same_output(declarations: &str, body: &str) {
    let [ours, theirs] = [true, false].map(|bundled| probe(declarations, body, bundled));
    assert_eq!(ours.lines().count(), body.lines().count());
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

const TYPE_NAME: &str = r#"
#define TYPE(x) _Generic((x), int: "int", unsigned: "unsigned", long: "long", \
    unsigned long: "unsigned long", long long: "long long", float: "float", double: "double", \
    unsigned long long: "unsigned long long", long double: "long double", default: "other")
"#;

#[test]
fn constants_have_glibc_s_values_and_types() {
    let mut body = String::new();
    for (_, text) in headers() {
        let definitions =
            text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        let is_constant = |name: &str| name.starts_with(char::is_uppercase) && !name.contains('(');
        for (name, value) in definitions.filter(|(name, _)| is_constant(name)) {
            let (format, arguments) = match value {
                _ if value.starts_with('"') => ("%s", name.to_owned()),
                _ if value.contains('*') || value.contains("handler") => ("%p", name.to_owned()),
                _ => ("%s %La", format!("TYPE({name}), (long double){name}")),
            };
            writeln!(body, r#"printf("{name} {format}\n", {arguments});"#).unwrap();
        }
    }
    assert_same_output(TYPE_NAME, &body);
}

#[test]
fn types_have_glibc_s_layouts() {
    let types = "jmp_buf, va_list, max_align_t, fpos_t, mbstate_t, fenv_t, fexcept_t, div_t, ldiv_t, \
        lldiv_t, imaxdiv_t, struct tm, struct timespec, struct timeval, struct lconv, wchar_t, \
        wint_t, sig_atomic_t, int_fast8_t, int_fast16_t, uint_fast32_t, int_least16_t, mode_t";
    let members = "struct tm, tm_isdst; struct tm, tm_gmtoff; struct tm, tm_zone; div_t, rem; \
        struct lconv, negative_sign; struct lconv, n_sign_posn; struct lconv, int_n_sign_posn";
    let sizes = types
        .split(", ")
        .map(|name| format!("printf(\"{name} %zu %zu\\n\", sizeof({name}), _Alignof({name}));\n"));
    let offsets =
        members.split("; ").map(|name| format!("printf(\"{name} %zu\\n\", offsetof({name}));\n"));
    assert_same_output("", &sizes.chain(offsets).collect::<String>());
}

/// gcc refuses a second declaration that does not match the first.
#[test]
fn prototypes_are_compatible_with_glibc_s() {
    let mut declarations = String::new();
    for (_, text) in headers() {
        for (name, line) in prototypes(&text) {
            writeln!(declarations, "#undef {name}\n{line}").unwrap();
        }
    }
    assert_same_output(&declarations, "puts(\"compatible\");\n");
}
