//! stdout and stderr: results, messages and progress.

use std::io::{self, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use toyc::driver::Compilation;
use toyc::explain::remarks_text;

use crate::error::{Error, Result};

/// Shows the diagnostics and any remarks, and fails if there were errors.
pub fn report<T>(compilation: &mut Compilation<T>) -> Result<T> {
    let colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    write_stderr(compilation.diagnostics.render(&compilation.sources, colour));
    write_stderr(remarks_text(&compilation.trace.remarks, &compilation.sources));
    compilation.product.take().ok_or(Error::Reported)
}

pub fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush());
    written.map_err(|error| Error::cannot_write("to stdout", &error))
}

/// If this fails there is nowhere left to say so.
pub fn write_stderr(bytes: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(bytes.as_ref());
}

/// A line on stderr, if that is a terminal, which goes when it is dropped. It has a bar if the
/// number of `steps` is known.
pub fn progress(steps: Option<usize>) -> ProgressBar {
    let (line, template) = match steps {
        Some(steps) => {
            (ProgressBar::new(steps as u64), "{bar:24} {pos}/{len} {elapsed} {wide_msg}")
        }
        None => (ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}"),
    };
    line.set_style(ProgressStyle::with_template(template).expect("the template is well formed"));
    line.enable_steady_tick(Duration::from_millis(200));
    line.with_finish(ProgressFinish::AndClear)
}
