//! What gcc and clang make of the same program.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use indicatif::ProgressBar;
use toyc::c::MacroOption;
use toyc::driver::{Autopsy, Call, Options};
use toyc::explain::autopsy::quoted;
use toyc::opt::Level;

use crate::clang;
use crate::input::SourceFile;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Compiler {
    Gcc,
    Clang,
}

pub fn add(
    autopsy: &mut Autopsy,
    compilers: &[Compiler],
    file: &SourceFile,
    options: &Options,
    progress: &ProgressBar,
) {
    let levels: Vec<Level> = autopsy.specimens.iter().map(|it| it.version.level).collect();
    let mut text = file.source().text.to_owned();
    // Otherwise a static function could be dropped, or get a calling convention of its own.
    text.extend(
        autopsy
            .call()
            .map(Call::function)
            .map(|name| format!("\n\nvoid *toyc_called = (void *){name};\n")),
    );
    let all = [
        (Compiler::Gcc, "gcc", Some(PathBuf::from("gcc"))),
        (Compiler::Clang, "clang", clang::find().ok()),
    ];
    for (_, name, program) in all.into_iter().filter(|it| compilers.contains(&it.0)) {
        let Some((program, version)) =
            program.and_then(|it| version_of(&it).map(|version| (it, version)))
        else {
            autopsy.brief.notes.push(format!("{name} is not installed, so it is left out."));
            continue;
        };
        autopsy.brief.notes.push(format!(
            "{name} is {}. toyc has no record of its reasons, so none are given.",
            quoted(&version)
        ));
        for &level in &levels {
            progress.set_message(format!("{name} -{}", level.name()));
            let mut command = Command::new(&program);
            command.args(flags(options, file)).arg(format!("-{}", level.name()));
            let assembly = compile(command, &text).unwrap_or_else(|error| Err(error.to_string()));
            autopsy.add_other(name, level, assembly.as_deref().map_err(String::clone));
        }
    }
}

fn version_of(program: &Path) -> Option<String> {
    let output = Command::new(program).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
}

/// Those of the user's that mean the same to every compiler.
fn flags(options: &Options, file: &SourceFile) -> Vec<String> {
    let folder =
        Path::new(".").join(file.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")));
    let mut flags = vec![format!("-iquote{}", folder.display())];
    flags.extend(options.c.include_folders.iter().map(|folder| format!("-I{folder}")));
    flags.extend(options.c.macros.iter().map(|option| match option {
        MacroOption::Define(text) => format!("-D{text}"),
        MacroOption::Undefine(name) => format!("-U{name}"),
    }));
    let switches = [
        (options.c.wraps, "-fwrapv"),
        (options.c.no_strict_aliasing, "-fno-strict-aliasing"),
        (options.no_red_zone, "-mno-red-zone"),
        (options.avx2, "-mavx2"),
    ];
    flags.extend(switches.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    flags
}

/// The assembly, or the compiler's first complaint.
fn compile(mut command: Command, text: &str) -> std::io::Result<Result<String, String>> {
    let mut source = tempfile::tempfile()?;
    source.write_all(text.as_bytes())?;
    source.rewind()?;
    let output = command.args(["-w", "-S", "-o", "-", "-x", "c", "-"]).stdin(source).output()?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    let complaint = complaints.lines().find(|line| line.contains("error")).unwrap_or("no message");
    Ok(match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("it rejects the program: {}", quoted(complaint))),
    })
}
