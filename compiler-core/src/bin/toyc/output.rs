//! Writing results. None is written until all are ready, and none over an input. Each file is
//! renamed into place, so it is never seen in part, whatever goes wrong.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::error::{Error, Result, fail};
use crate::input::is_standard_stream;
use crate::{console, scratch};

/// What one command has read, and what it is to write.
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    outputs: Vec<Output>,
}

struct Output {
    path: PathBuf,
    kind: Kind,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Object,
    Program,
}

impl Outputs {
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.inputs.extend(inputs.into_iter().map(Into::into));
    }

    pub fn add(&mut self, path: &Path, kind: Kind, bytes: impl Into<Vec<u8>>) {
        self.outputs.push(Output { path: path.into(), kind, bytes: bytes.into() });
    }

    /// Fails if `path` is one of the inputs so far, under any name.
    pub fn check(&self, path: &Path) -> Result<()> {
        // Opening anything but a regular file could block.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let Some(output) = handle(path).filter(|_| !is_standard_stream(path)) else {
            return Ok(());
        };
        let mut inputs = self.inputs.iter().filter_map(|input| match is_standard_stream(input) {
            true => Handle::stdin().ok(),
            false => handle(input),
        });
        if inputs.any(|input| input == output) {
            return fail(format!("{} is an input; choose another output", path.display()));
        }
        Ok(())
    }

    pub fn write(self) -> Result<()> {
        let (mut files, mut streams) = (Vec::<&Output>::new(), Vec::new());
        for output in &self.outputs {
            self.check(&output.path)?;
            output.spare_sources()?;
            if output.is_stream() {
                streams.push(output);
            } else if files.iter().any(|earlier| earlier.path == output.path) {
                return fail(format!("{} would be written twice", output.path.display()));
            } else {
                files.push(output);
            }
        }
        scratch::without_interruption(|| -> Result<()> {
            let drafts = files.iter().map(|file| file.draft().map_err(|it| file.failure(&it)));
            for (file, draft) in files.iter().zip(drafts.collect::<Result<Vec<_>>>()?) {
                draft.persist(file.destination()).map_err(|it| file.failure(&it.error))?;
            }
            Ok(())
        })?;
        streams.into_iter().try_for_each(Output::pour)
    }
}

impl Output {
    /// `toyc -o main.c util.c` is a slip, although `main.c` is no input.
    fn spare_sources(&self) -> Result<()> {
        let extension = self.path.extension().unwrap_or_default();
        let is_source = ["c", "h", "toy"].iter().any(|&it| extension == it) && self.path.is_file();
        if is_source && self.kind != Kind::Text {
            return fail(format!("{} is a source; choose another output", self.path.display()));
        }
        Ok(())
    }

    /// Such as a pipe or `/dev/null`, which must be written to and not replaced.
    fn is_stream(&self) -> bool {
        let Output { path, .. } = self;
        let names_a_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
        is_standard_stream(path)
            || path.exists() && !path.is_file()
            || names_a_descriptor.iter().any(|it| path.starts_with(it))
    }

    fn pour(&self) -> Result<()> {
        match is_standard_stream(&self.path) {
            true => console::write_stdout(&self.bytes),
            false => fs::write(&self.path, &self.bytes).map_err(|it| self.failure(&it)),
        }
    }

    /// A symbolic link stays, and the file that it leads to is replaced.
    fn destination(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| Path::new(".").join(&self.path))
    }

    /// It lies beside the destination, since renaming works only within a file system.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let mut options = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if self.kind == Kind::Program { 0o777 } else { 0o666 },
        );
        let destination = self.destination();
        let mut draft = tempfile::Builder::new()
            .prefix(".toyc")
            .make_in(destination.parent().unwrap_or(&destination), |path| {
                options.write(true).create_new(true).open(path)
            })?;
        draft.as_file_mut().write_all(&self.bytes)?;
        Ok(draft)
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::cannot_write(self.path.display(), error)
    }
}
