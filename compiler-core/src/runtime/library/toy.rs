//! Toy's three built-ins. They behave as the C shim does in a native program.

use super::call::{Interrupt, Result};
use super::ctype::is_space;
use crate::runtime::{Input, Process, Stream};

pub fn print_int(process: &mut Process, value: i64) -> Result<i64> {
    process.console.write(Stream::Stdout, format!("{value}\n").as_bytes());
    Ok(0)
}

pub fn read_int(process: &mut Process) -> Result<i64> {
    let token = next_token(&mut process.input)?;
    let problem = match str::from_utf8(token).map(str::parse) {
        Ok(Ok(value)) => return Ok(value),
        _ if token.is_empty() => "error: input() reached the end of the input\n",
        _ => "error: input() expected an integer\n",
    };
    process.console.write(Stream::Stderr, problem.as_bytes());
    Err(Interrupt::Exit(1))
}

pub fn exit_program(_: &mut Process, status: i64) -> Result<i64> {
    Err(Interrupt::Exit(status as u8))
}

/// The next run of bytes that are not whitespace; empty at the end of the input.
fn next_token(input: &mut Input) -> Result<&[u8]> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    if input.position == 0 && input.unread().starts_with(BYTE_ORDER_MARK) {
        input.position = BYTE_ORDER_MARK.len();
    }
    while input.peek()?.is_some_and(is_space) {
        input.position += 1;
    }
    let start = input.position;
    while input.peek()?.is_some_and(|byte| !is_space(byte)) {
        input.position += 1;
    }
    Ok(&input.consumed()[start..])
}
