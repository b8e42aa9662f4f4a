//! The difference between two lists of lines.

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Naming the algorithm keeps the library's others out of the WebAssembly build.
pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut capture = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut capture, old, 0..old.len(), new, 0..new.len());
    capture.into_inner().into_inner().into_ops()
}
