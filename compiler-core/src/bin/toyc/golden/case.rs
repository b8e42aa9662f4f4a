//! What a program is given and what is expected of it.

use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::error::{Result, fail};
use crate::input::read_text;

pub struct Case {
    pub arguments: Vec<String>,
    pub stdin: Vec<u8>,
    stdout: Vec<u8>,
    /// Each of these must occur in stderr.
    stderr: Vec<String>,
    status: u8,
}

pub struct Outcome {
    pub stdout: Vec<u8>,
    /// The compiler's messages, then the program's.
    pub stderr: String,
    /// None if the program had to be stopped.
    pub status: Option<u8>,
}

impl Outcome {
    pub fn compile_error(messages: String) -> Outcome {
        Outcome { stdout: Vec::new(), stderr: messages, status: Some(1) }
    }
}

impl Case {
    /// None if nothing says what to expect.
    pub fn read(program: &Path) -> Result<Option<Case>> {
        let bytes = |extension| beside(program, extension).map(fs::read).transpose();
        let text = |extension| beside(program, extension).map(|path| read_text(&path)).transpose();
        // A benchmark takes its amount of work as an argument, and the least will do.
        let small = bytes("small.out")?;
        let arguments = if small.is_some() { Some("1".to_owned()) } else { text("args")? };
        let (stdout, stderr, status) = (small.or(bytes("out")?), text("err")?, text("status")?);
        if stdout.is_none() && stderr.is_none() && status.is_none() {
            return Ok(None);
        }
        let Ok(status) = status.map_or(Ok(0), |status| status.trim().parse()) else {
            return fail("its .status file must hold a number from 0 to 255");
        };
        Ok(Some(Case {
            arguments: arguments
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            stdin: bytes("in")?.unwrap_or_default(),
            stdout: stdout.unwrap_or_default(),
            stderr: stderr.unwrap_or_default().lines().map(|line| line.trim().to_owned()).collect(),
            status,
        }))
    }

    pub fn difference(&self, outcome: &Outcome) -> Option<String> {
        const MAX_LINES: usize = 40;
        let mut text = String::new();
        match outcome.status {
            None => return Some("stopped: it ran too long, or wrote too much".to_owned()),
            Some(status) if status != self.status => {
                text += &format!("exit status {status}, expected {}\n", self.status)
            }
            Some(_) => {}
        }
        for missing in self.stderr.iter().filter(|&wanted| !outcome.stderr.contains(wanted)) {
            text += &format!("stderr lacks: {missing}\n");
        }
        if !text.is_empty() {
            text.extend(outcome.stderr.lines().take(MAX_LINES).map(|line| format!("| {line}\n")));
        }
        let (expected, actual) =
            (encoding_rs::UTF_8.decode(&self.stdout).0, String::from_utf8_lossy(&outcome.stdout));
        // An editor may have saved the expected output with a byte order mark or CRLF.
        let as_meant = expected.replace("\r\n", "\n");
        if self.stdout != outcome.stdout && as_meant.as_bytes() != outcome.stdout {
            let expected = if actual.contains('\r') { &*expected } else { &as_meant };
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(expected, &*actual);
            let diff = diff.unified_diff().header("expected", "actual").to_string();
            text += if diff.is_empty() {
                "the output differs in bytes that are not UTF-8\n"
            } else {
                ""
            };
            text.extend(diff.lines().take(MAX_LINES).map(|line| format!("{line}\n")));
        }
        (!text.is_empty()).then_some(text)
    }
}

/// `prog.toy.out` if there is one, or else `prog.out`.
fn beside(program: &Path, extension: &str) -> Option<PathBuf> {
    [program.with_added_extension(extension), program.with_extension(extension)]
        .into_iter()
        .find(|it| it.is_file())
}
