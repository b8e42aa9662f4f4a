//! The console as a terminal would have shown it: output, with what the user typed in between.

use serde::Serialize;

use crate::runtime::{Engine, Stream};

/// Remembers when each piece of input was typed, so that going back takes it off the screen too.
#[derive(Default)]
pub struct Transcript {
    typed: Vec<Typed>,
}

struct Typed {
    /// How many instructions had been executed, and how many bytes written.
    executed: u64,
    written: u64,
    passage: Passage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Passage {
    pub voice: Voice,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Voice {
    Stdin,
    Stdout,
    Stderr,
    /// The page itself.
    Note,
}

impl Transcript {
    /// Notes what the user has given the waiting machine: bytes, or else the end of the input.
    pub fn record(&mut self, machine: &dyn Engine, bytes: Option<&[u8]>) {
        let console = &machine.process().console;
        let kept: usize = console.output().iter().map(|output| output.bytes.len()).sum();
        let passage = match bytes {
            Some(bytes) if is_plain_text(bytes) => Passage::new(Voice::Stdin, bytes),
            Some(bytes) => {
                Passage { voice: Voice::Stdin, text: format!("{}\n", bytes.escape_ascii()) }
            }
            None => Passage::new(Voice::Note, b"(end of input)\n"),
        };
        let (executed, written) = (machine.executed(), console.dropped() + kept as u64);
        self.typed.push(Typed { executed, written, passage });
    }

    pub fn passages(&self, machine: &dyn Engine) -> Vec<Passage> {
        let mut written = machine.process().console.dropped();
        let mut passages = Vec::new();
        if written > 0 {
            let note = format!("(the first {written} bytes are not kept)\n");
            passages.push(Passage::new(Voice::Note, note.as_bytes()));
        }
        let first_kept = written;
        let is_shown = |it: &&Typed| it.executed <= machine.executed() && it.written >= first_kept;
        let mut typed = self.typed.iter().filter(is_shown).peekable();
        for output in machine.process().console.output() {
            let voice = if output.stream == Stream::Stdout { Voice::Stdout } else { Voice::Stderr };
            let (mut rest, end) = (output.bytes.as_slice(), written + output.bytes.len() as u64);
            while let Some(input) = typed.next_if(|input| input.written < end) {
                let (before, after) = rest.split_at((input.written - written) as usize);
                passages.extend([Passage::new(voice, before), input.passage.clone()]);
                (rest, written) = (after, input.written);
            }
            passages.push(Passage::new(voice, rest));
            written = end;
        }
        passages.extend(typed.map(|input| input.passage.clone()));
        passages.retain(|passage| !passage.text.is_empty());
        passages
    }
}

fn is_plain_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes)
        .is_ok_and(|text| text.chars().all(|it| !it.is_control() || it.is_whitespace()))
}

impl Passage {
    fn new(voice: Voice, bytes: &[u8]) -> Passage {
        Passage { voice, text: String::from_utf8_lossy(bytes).into_owned() }
    }
}
