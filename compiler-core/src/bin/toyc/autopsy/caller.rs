//! Makes a native program of a call, by linking it with the `main` of `caller.c`.

use std::path::PathBuf;

use toyc::abi::object::Object;
use toyc::driver::{self, Call, Language, Options, Source};
use toyc::runtime::{Argument, Block, Invocation};

use crate::error::Result;
use crate::{console, scratch};

pub struct Caller {
    function: String,
    pub object: PathBuf,
    /// The file to give the program as its argument.
    pub blocks: PathBuf,
}

impl Caller {
    pub fn new(call: &Call) -> Result<Caller> {
        let Invocation { function, arguments, blocks } = call.invocation();
        let arguments: Vec<String> = arguments.iter().map(expression).collect();
        let text =
            format!("#define ARGUMENTS {}\n{}", arguments.join(", "), include_str!("caller.c"));
        let source = Source { name: "caller.c", text: &text, language: Language::C };
        let options = Options { no_warnings: true, ..Options::default() };
        let code = console::report(&mut driver::compile(source, &options))?;
        Ok(Caller {
            function,
            object: scratch::add_file("caller.o", code.elf())?,
            blocks: scratch::add_file("blocks", encoded(&blocks))?,
        })
    }

    /// Lets the caller reach the function, which may be local, and hides the program's own `main`.
    pub fn expose(&self, object: &mut Object) {
        for symbol in object.symbols.iter_mut().filter(|it| it.definition.is_some()) {
            if symbol.name == self.function {
                (symbol.name, symbol.global) = ("toyc_callee".to_owned(), true);
            } else if symbol.name == "main" {
                symbol.global = false;
            }
        }
    }
}

fn expression(argument: &Argument) -> String {
    match argument {
        Argument::Integer(bits) => format!("{bits}UL"),
        Argument::Float(bits) => format!("floating({bits}UL)"),
        Argument::Block(index) => format!("blocks[{index}]"),
    }
}

fn encoded(blocks: &[Block]) -> Vec<u8> {
    let number = |number: usize| (number as u64).to_le_bytes();
    let mut file = number(blocks.len()).to_vec();
    for Block { bytes, pointers } in blocks {
        file.extend(number(bytes.len()).iter().chain(bytes).chain(&number(pointers.len())));
        file.extend(
            pointers.iter().flat_map(|&(offset, target)| [offset, target]).flat_map(number),
        );
    }
    file
}
