//! Running a linked program that may never end.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::error::Result;

const POLL: Duration = Duration::from_millis(100);

/// None if it had to be stopped: after `timeout`, or once `may_go_on` said no.
pub fn run(
    command: &mut Command,
    timeout: Duration,
    may_go_on: impl Fn() -> bool,
) -> Result<Option<ExitStatus>> {
    let (start, mut child) = (Instant::now(), command.spawn()?);
    loop {
        if let Some(status) = child.wait_timeout(POLL)? {
            return Ok(Some(status));
        }
        if start.elapsed() > timeout || !may_go_on() {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
    }
}
