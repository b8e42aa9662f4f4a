//! The folder for intermediate files. It goes when the command ends, also by an interrupt.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::error::Result;

struct Scratch {
    /// Made when it is first needed.
    folder: Option<TempDir>,
    files: u32,
}

static SCRATCH: Mutex<Scratch> = Mutex::new(Scratch { folder: None, files: 0 });

/// A path that ends in `name`, in a new folder of its own.
pub fn new_path(name: impl AsRef<OsStr>) -> Result<PathBuf> {
    catch_interrupts();
    let Scratch { folder, files } = &mut *lock();
    let all = match folder {
        Some(folder) => folder,
        None => folder.insert(tempfile::Builder::new().prefix("toyc").tempdir()?),
    };
    *files += 1;
    let own = all.path().join(files.to_string());
    fs::create_dir(&own)?;
    Ok(own.join(name.as_ref()))
}

pub fn add_file(name: impl AsRef<OsStr>, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
    let path = new_path(name)?;
    fs::write(&path, bytes)?;
    Ok(path)
}

pub fn holds(path: &Path) -> bool {
    lock().folder.as_ref().is_some_and(|folder| path.starts_with(folder))
}

/// An interrupt waits until the work is done.
pub fn without_interruption<T>(work: impl FnOnce() -> T) -> T {
    catch_interrupts();
    let _held = lock();
    work()
}

pub fn remove() {
    lock().folder = None;
}

fn lock() -> MutexGuard<'static, Scratch> {
    SCRATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

fn catch_interrupts() {
    #[cfg(unix)]
    static ONCE: std::sync::Once = std::sync::Once::new();
    #[cfg(unix)]
    ONCE.call_once(|| {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else {
            return;
        };
        std::thread::spawn(move || {
            for signal in &mut signals {
                let mut scratch = lock();
                scratch.folder = None;
                // Dying of the signal, and not just exiting, tells make and the shell to stop too.
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}
