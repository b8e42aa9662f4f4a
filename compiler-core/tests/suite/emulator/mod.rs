//! Whole programs in the emulator: faults, streams, counts, linking and history.

mod faults;
mod history;
mod machine_code;
mod nonsense;
mod streams;

use toyc::driver::{self, Language, Options, Program, Source};
use toyc::emulator::Machine;
use toyc::runtime::{Launch, Stream};

fn build(language: Language, text: &str) -> Program {
    let name = format!("test.{}", language.extension());
    let compilation = driver::compile(Source { name: &name, text, language }, &Options::default());
    let code = compilation.product.unwrap_or_else(|| panic!("does not compile:\n{text}"));
    Program::link(vec![(compilation.sources, code)]).unwrap()
}

const HEADERS: [&str; 7] = ["assert", "signal", "stdio", "stdlib", "string", "time", "unistd"];
const HEADER_LINES: usize = HEADERS.len();

/// A C program whose `main` has this body, on the line after the headers.
fn main_with(body: &str) -> String {
    let includes = HEADERS.map(|name| format!("#include <{name}.h>\n")).concat();
    format!("{includes}int main(int argc, char **argv) {{ {body} }}")
}

fn build_main(body: &str) -> Program {
    build(Language::C, &main_with(body))
}

fn start(program: &Program) -> Machine {
    Machine::new(program.image.clone(), &Launch::default()).unwrap()
}

fn text_of(machine: &Machine, stream: Stream) -> String {
    String::from_utf8(machine.console().bytes_of(stream)).unwrap()
}
