//! Every function of the library, by the name that a program links against.

use super::call::{Function, Signature};
use super::toy;
use crate::abi::toy_runtime;

macro_rules! functions {
    ($($name:expr => $body:expr,)*) => {
        &[$(Function { name: $name, run: |process, arguments| $body.apply(process, arguments) },)*]
    };
}

pub static FUNCTIONS: &[Function] = functions! {
    toy_runtime::PRINT_INT => toy::print_int,
    toy_runtime::READ_INT => toy::read_int,
    toy_runtime::EXIT_PROGRAM => toy::exit_program,
};
