//! gcc's and clang's assembly for the C fixtures runs in the emulator with the expected output.
//!
//! Each program is tried in one of the ways, chosen by a seed. `TOYC_ALL_WAYS=1` tries them all.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{programs_in, seeds, succeed, toyc};

const LEVELS: [&str; 4] = ["-O0", "-O2", "-O3", "-Os"];
const COMPILERS: [&str; 3] = ["gcc", "gcc -masm=intel", "clang-19"];

/// As other distributions and Compiler Explorer set them up.
const OTHER_WAYS: [&str; 3] = [
    "gcc -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-all -fcf-protection -fno-plt",
    "gcc -O3 -masm=intel -fno-pie",
    "clang-19 -O2 -g -masm=intel -fno-pie",
];

#[test]
fn their_output_runs() {
    let levels = COMPILERS.iter().flat_map(|compiler| LEVELS.map(|it| format!("{compiler} {it}")));
    let ways: Vec<String> = levels.chain(OTHER_WAYS.map(str::to_owned)).collect();
    let mut random = fastrand::Rng::with_seed(seeds(1).start);
    let folder = tempfile::tempdir().unwrap();
    let (mut passed, mut failures) = (0, Vec::new());
    for program in programs_in("").iter().filter(|it| it.extension().is_some_and(|it| it == "c")) {
        // The twins of the Toy benchmarks have no small size.
        let is_long = program.to_string_lossy().ends_with(".toy.c");
        if is_long || !program.with_extension("out").exists() {
            continue;
        }
        let sample = std::slice::from_ref(random.choice(&ways).unwrap());
        for way in if std::env::var_os("TOYC_ALL_WAYS").is_some() { &ways } else { sample } {
            match try_way(program, way, &folder.path().join("program.s")) {
                Some(Ok(())) => passed += 1,
                Some(Err(why)) => failures.push(format!("{way} {}: {why}", program.display())),
                None => {}
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed > 60);
}

/// None if the compiler refuses the program, or writes what cannot be read.
fn try_way(program: &Path, way: &str, assembly: &Path) -> Option<Result<(), String>> {
    // Their Intel syntax does not tell a variable called `rax` from the register.
    if way.contains("intel") && program.ends_with("intel_reserved_names.c") {
        return None;
    }
    let compiler = || {
        let mut words = way.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).arg("-w");
        command
    };
    let compiled = compiler().args(["-S", "-o"]).args([assembly, program]).output().unwrap();
    compiled.status.success().then_some(())?;

    let beside = |extension| Some(program.with_extension(extension)).filter(|it| it.exists());
    let small = beside("small.out");
    let run = |command: &mut Command| {
        let stdin = beside("in").map_or(Stdio::null(), |input| File::open(input).unwrap().into());
        let command = command.args(small.as_ref().map(|_| "1")).stdin(stdin);
        command.current_dir(assembly.parent().unwrap()).output().unwrap()
    };
    let emulated = run(toyc().arg("run").arg(assembly).arg("--"));
    let expected = fs::read(small.clone().or(beside("out")).unwrap()).unwrap();
    // Where C leaves a choice, the recorded output is gcc's, and clang's code may do otherwise.
    let agrees_with_native = || {
        let executable = assembly.with_extension("");
        succeed(compiler().args(["-no-pie", "-o"]).args([&executable, assembly]).arg("-lm"));
        let native = run(&mut Command::new(executable));
        match native.status.signal() {
            Some(signal) => emulated.status.code() == Some(128 + signal),
            None => (native.status, &native.stdout) == (emulated.status, &emulated.stdout),
        }
    };
    let is_right = emulated.status.success() && emulated.stdout == expected || agrees_with_native();
    let why = || format!("{}\n{}", emulated.status, String::from_utf8_lossy(&emulated.stderr));
    Some(is_right.then_some(()).ok_or_else(why))
}
