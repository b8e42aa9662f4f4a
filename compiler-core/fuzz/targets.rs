//! What is done with each input. No input may cause a panic, a hang or a failed verification.

use std::hint::black_box;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use toyc::abi::object::{Definition, Object, ObjectSymbol, SectionKind};
use toyc::driver::{self, Language, Link, Options, Program, Source, Stage};
use toyc::emulator::Machine;
use toyc::explain;
use toyc::opt::Level;
use toyc::runtime::{self, Launch, Status, Stream};

/// Instructions that a guest may run.
const STEPS: u64 = 5000;

/// Compiles, links and runs a text. Its length picks the level, and one more stage to print.
pub fn source(language: Language, bytes: &[u8]) {
    const STAGES: [Stage; 7] = {
        use Stage::*;
        [Tokens, Ast, Ssa, Asm, Listing, Bytecode, Llvm]
    };
    let text = String::from_utf8_lossy(bytes);
    let source = Source { name: "input", text: &text, language };
    let level = Level::ALL[bytes.len() % Level::ALL.len()];
    let options = Options { record: true, verify: true, debug_info: true, ..Options::at(level) };
    let program = build(source, &options);
    black_box(driver::emit(source, STAGES[bytes.len() % STAGES.len()], &options));

    let outcome = program.and_then(run);
    // Toy has no undefined behaviour, so a program that ends does the same at every level.
    if language == Language::Toy
        && let Some(outcome) = outcome
        && let Some(unoptimized) = build(source, &Options::default()).and_then(run)
    {
        assert_eq!(outcome, unoptimized, "at {level:?}");
    }
}

fn build(source: Source, options: &Options) -> Option<Program> {
    let compilation = driver::compile(source, options);
    black_box(compilation.diagnostics.render(&compilation.sources, false));
    black_box(explain::problems(&compilation.diagnostics, &compilation.sources));
    let code = compilation.product?;
    black_box(code.elf_for_debugger(&compilation.sources, "."));
    Program::link(vec![(compilation.sources, code)]).ok()
}

/// The exit status and the output, if the program ends soon.
fn run(program: Program) -> Option<(u8, Vec<u8>)> {
    let mut machine = Machine::new(program.image.clone(), &Launch::default()).ok()?;
    machine.input_mut().provide(b"5 3 -2 7 100 1\n");
    machine.input_mut().close();
    if let Status::Faulted(fault) = machine.run(STEPS) {
        black_box(program.describe_fault(fault));
    }
    Some((machine.status().exit_status()?, machine.console().bytes_of(Stream::Stdout)))
}

/// Takes the bytes as a fragment, as what it encodes, and as what that inflates to.
pub fn link(bytes: &[u8]) {
    let encoded = |bytes: &[u8]| format!("v1.{}", URL_SAFE_NO_PAD.encode(bytes));
    let fragment = String::from_utf8_lossy(bytes).into_owned();
    for fragment in [fragment, encoded(bytes), encoded(&compress_to_vec_zlib(bytes, 0))] {
        if let Ok(link) = Link::from_fragment(&fragment)
            && let Ok(written) = link.to_fragment()
        {
            let again = Link::from_fragment(&written).expect("a link that we wrote opens");
            assert_eq!((again.text, again.views.get()), (link.text, link.views.get()));
        }
    }
}

/// Runs the bytes as `main`, at once and in single steps, which take different paths.
pub fn machine_code(bytes: &[u8]) {
    const STEPS: u64 = 300;
    let mut object = Object::default();
    let size = bytes.len() as u64;
    object[SectionKind::Text].bytes = bytes.to_vec();
    object[SectionKind::Text].size = size;
    let definition = Some(Definition { section: SectionKind::Text, offset: 0, size });
    object.symbols.push(ObjectSymbol { name: "main".to_owned(), global: true, definition });
    let image = Arc::new(runtime::link(&[object]).expect("one function links"));
    let start = || Machine::new(image.clone(), &Launch::default()).ok();
    let (Some(mut stepped), Some(mut whole)) = (start(), start()) else { return };
    (1..=STEPS).for_each(|count| _ = stepped.run_to(count));
    assert_eq!(stepped.status(), whole.run_to(STEPS));
    assert_eq!((stepped.registers(), stepped.counts()), (whole.registers(), whole.counts()));
    if let Status::Faulted(fault) = whole.status() {
        black_box(fault.to_string());
    }
}
