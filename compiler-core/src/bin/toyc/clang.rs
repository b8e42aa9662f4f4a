//! Compiling LLVM IR, which is clang's job.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Result, fail};

/// Fails with the reason why no LLVM IR can be compiled here.
pub fn check_available() -> Result<()> {
    find().map(drop)
}

/// Makes an object beside the file. It is not optimized, so a program that has undefined
/// behaviour still does what toyc's own code does.
pub fn compile(path: &Path) -> Result<PathBuf> {
    let object = path.with_extension("o");
    let mut clang = Command::new(find()?);
    let result =
        clang.args(["-c", "-fverify-intermediate-code", "-o"]).args([&object, path]).output()?;
    match result.status.success() {
        true => Ok(object),
        false => {
            fail(format!("clang rejects the LLVM IR:\n{}", String::from_utf8_lossy(&result.stderr)))
        }
    }
}

pub fn find() -> Result<PathBuf> {
    let folders: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let places = |name| folders.iter().map(move |folder| folder.join(name));
    let found = ["clang-19", "clang"].into_iter().flat_map(places).find(|path| path.is_file());
    found.map_or_else(|| fail("building LLVM IR needs clang 19, which is not on the PATH"), Ok)
}
