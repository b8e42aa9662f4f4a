//! Linking and assembling, which are gcc's jobs. Its output goes to the scratch folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use toyc::driver::TOY_RUNTIME;

use crate::error::{Result, fail};
use crate::scratch;

const WITHOUT_LINKING: &str = "`toyc run` runs the program in the emulator, and -S and -c work too";

/// What came of running gcc.
pub struct Attempt {
    /// None if it failed.
    pub product: Option<PathBuf>,
    pub messages: String,
}

/// Fails with the reason why nothing can be linked here.
pub fn check_available() -> Result<()> {
    run(Command::new("gcc").arg("--version")).map(drop)
}

/// The inputs' paths are absolute, so that gcc takes none for an option.
pub fn link(inputs: &[PathBuf], with_toy_runtime: bool, flags: &[String]) -> Result<Attempt> {
    let mut gcc = Command::new("gcc");
    gcc.args(inputs).args(with_toy_runtime.then(toy_runtime).transpose()?);
    // gcc folds `sqrt(2)` and inlines `fabs`, so programs that it links without -lm may need it.
    let mut attempt = make("program", gcc.args(flags).args(["-Wl,--as-needed", "-lm"]))?;
    for folder in inputs.iter().filter_map(|it| it.parent()).filter(|it| scratch::holds(it)) {
        let prefix = format!("{}{MAIN_SEPARATOR}", folder.display());
        attempt.messages = attempt.messages.replace(&prefix, "");
    }
    Ok(attempt)
}

/// Runs GNU as. Also gives the files that it read, such as those of `.include`.
pub fn assemble(path: &Path, include_folders: &[String]) -> Result<(Attempt, Vec<String>)> {
    let rule = scratch::new_path("assembled.d")?;
    let mut gcc = Command::new("gcc");
    gcc.args(include_folders.iter().map(|folder| format!("-I{folder}")));
    gcc.args(["-Xassembler", "--MD", "-Xassembler"]).arg(&rule);
    let attempt = make("assembled.o", gcc.args(["-c", "-x", "assembler"]).arg(path))?;
    // A rule for make escapes spaces and line ends as a shell does.
    let words = shlex::split(&fs::read_to_string(rule).unwrap_or_default()).unwrap_or_default();
    let is_included = |word: &String| path != word && Path::new(word).is_file();
    Ok((attempt, words.into_iter().filter(is_included).collect()))
}

/// It is compiled when it is first needed.
fn toy_runtime() -> Result<PathBuf> {
    static OBJECT: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut known = OBJECT.lock()?;
    if let Some(object) = &*known {
        return Ok(object.clone());
    }
    let source = scratch::add_file("runtime.c", TOY_RUNTIME)?;
    let Attempt { product, messages } =
        make("runtime.o", Command::new("gcc").arg("-c").arg(source))?;
    match product {
        Some(object) => Ok(known.insert(object).clone()),
        None => fail(format!("gcc cannot compile Toy's runtime:\n{messages}")),
    }
}

fn make(name: &str, gcc: &mut Command) -> Result<Attempt> {
    let product = scratch::new_path(name)?;
    let output = run(gcc.arg("-o").arg(&product))?;
    Ok(Attempt {
        product: output.status.success().then_some(product),
        messages: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    })
}

fn run(gcc: &mut Command) -> Result<std::process::Output> {
    if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        return fail(format!("linking works only on x86-64 Linux; here, {WITHOUT_LINKING}"));
    }
    gcc.output().or_else(|error| match error.kind() {
        ErrorKind::NotFound => fail(format!(
            "linking needs gcc, which is not on the PATH; without it, {WITHOUT_LINKING}"
        )),
        _ => fail(format!("cannot run gcc: {error}")),
    })
}
