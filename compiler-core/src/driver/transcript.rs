//! A whole run on either engine, with all its input at hand.

use crate::runtime::{Engine, Status, Stream};

/// Instructions between looks at the output: a few milliseconds' worth.
pub const SLICE: u64 = 2_000_000;

pub struct Transcript {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Still [`Status::Running`] if it had to be stopped.
    pub status: Status,
}

impl Transcript {
    /// A program that has written more than this is stopped.
    pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

    /// Asks `may_go_on` before each [`SLICE`].
    pub fn record(
        engine: &mut dyn Engine,
        stdin: &[u8],
        mut may_go_on: impl FnMut() -> bool,
    ) -> Self {
        engine.input_mut().provide(stdin);
        engine.input_mut().close();
        let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), Status::Running);
        while status == Status::Running
            && stdout.len() + stderr.len() < Self::MAX_OUTPUT_BYTES
            && may_go_on()
        {
            status = engine.run(SLICE).clone();
            for output in engine.drain_output() {
                if output.stream == Stream::Stdout { &mut stdout } else { &mut stderr }
                    .extend(output.bytes);
            }
        }
        Transcript { stdout, stderr, status }
    }
}
