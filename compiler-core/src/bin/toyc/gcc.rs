//! Linking, which is gcc's job.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;
use toyc::driver::TOY_RUNTIME;

use crate::error::{Result, fail};

const WITHOUT_LINKING: &str = "`toyc run` runs the program in the emulator, and -S and -c work too";

/// Owns a folder for intermediate files, which goes when it does.
pub struct Linker {
    folder: TempDir,
    files: AtomicU32,
    /// Compiled when first needed.
    toy_runtime: Mutex<Option<PathBuf>>,
}

impl Linker {
    pub fn new() -> Result<Linker> {
        let folder = tempfile::Builder::new().prefix("toyc").tempdir()?;
        Ok(Linker { folder, files: AtomicU32::new(0), toy_runtime: Mutex::new(None) })
    }

    /// Fails with the reason why nothing can be linked here.
    pub fn check_available() -> Result<()> {
        run(Command::new("gcc").arg("--version")).map(drop)
    }

    /// A new path that ends in `name`, which is what the linker's messages will show.
    pub fn new_path(&self, name: impl AsRef<OsStr>) -> Result<PathBuf> {
        let folder =
            self.folder.path().join(self.files.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&folder)?;
        Ok(folder.join(name.as_ref()))
    }

    pub fn add_file(&self, name: impl AsRef<OsStr>, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.new_path(name)?;
        fs::write(&path, bytes)?;
        Ok(path)
    }

    /// The inputs' paths are absolute, so that gcc takes none for an option.
    pub fn link(
        &self,
        inputs: &[PathBuf],
        with_toy_runtime: bool,
        flags: &[String],
        output: &Path,
    ) -> Result<Output> {
        let mut gcc = Command::new("gcc");
        gcc.args(inputs);
        if with_toy_runtime {
            gcc.arg(self.toy_runtime()?);
        }
        // gcc folds `sqrt(2)` and inlines `fabs`, so programs that it links without -lm may need it.
        gcc.args(flags).args(["-Wl,--as-needed", "-lm"]);
        run(gcc.arg("-o").arg(std::path::absolute(output)?))
    }

    /// The object that GNU as makes, if it accepts the file, and its messages.
    pub fn assemble(
        &self,
        path: &Path,
        include_folders: &[String],
    ) -> Result<(Option<Vec<u8>>, Vec<u8>)> {
        let object = self.new_path("assembled.o")?;
        let mut gcc = Command::new("gcc");
        gcc.args(include_folders.iter().map(|folder| format!("-I{folder}")));
        let result = run(gcc.args(["-c", "-x", "assembler"]).arg(path).arg("-o").arg(&object))?;
        Ok((result.status.success().then(|| fs::read(&object)).transpose()?, result.stderr))
    }

    fn toy_runtime(&self) -> Result<PathBuf> {
        let mut known = self.toy_runtime.lock()?;
        if let Some(object) = &*known {
            return Ok(object.clone());
        }
        let source = self.add_file("runtime.c", TOY_RUNTIME.as_bytes())?;
        let object = source.with_extension("o");
        let result = run(Command::new("gcc").arg("-c").arg(&source).arg("-o").arg(&object))?;
        if !result.status.success() {
            return fail(format!(
                "gcc cannot compile Toy's runtime:\n{}",
                String::from_utf8_lossy(&result.stderr)
            ));
        }
        Ok(known.insert(object).clone())
    }
}

fn run(gcc: &mut Command) -> Result<Output> {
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
