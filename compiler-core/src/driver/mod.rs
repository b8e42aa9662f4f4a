//! The one way in, for the command line and the page alike.
//!
//! | Files | Job |
//! |---|---|
//! | `source`, `options`, `compiler`, `code` | From a text and flags, through the stages, to machine code |
//! | `program`, `stack_program`, `call`, `transcript` | Linking for either engine, and running |
//! | `tracer`, `culprit`, `autopsy` | `--trace`, the search for a pass at fault, and the report |
//! | `document`, `column`, `authors`, `link` | What the page has open |
//! | `session`, `explain_row`, `stages`, `debugger`, `batch` | What it and the npm package ask |

mod authors;
mod autopsy;
mod batch;
mod call;
mod code;
mod column;
mod compiler;
mod culprit;
mod debugger;
mod document;
mod explain_row;
mod link;
mod options;
mod program;
mod session;
mod source;
mod stack_program;
mod stages;
mod tracer;
mod transcript;

pub use authors::Author;
pub use autopsy::{Autopsy, Request};
pub use batch::{Job, JobResult};
pub use call::{Call, CallOutcome};
pub use code::Code;
pub use column::{Column, Target};
pub use culprit::first_pass_to_change;
pub use debugger::{
    Breakpoints, Command, Debugger, Focus, Moment, Opening, RunListing, RunRequest, RunState,
    Stride, Watchpoint,
};
pub use document::Document;
pub use link::{Link, LinkError, MAX_LINK_BYTES};
pub use options::{FlagError, Options};
pub use program::Program;
pub use session::{CATALOG, Session};
pub use source::{Language, Source};
pub use stack_program::StackProgram;
pub use stages::Stages;
pub use tracer::Tracer;
pub use transcript::{SLICE, Transcript};

use crate::abi::prototype::Prototype;
use crate::ir::Listing;
use crate::source::{Diagnostics, SourceMap};
use crate::trace::Trace;
use crate::{bytecode, c, llvm};
use compiler::Compiler;

pub fn compile(source: Source, options: &Options) -> Compilation<Code> {
    Compiler::run(source, options, Compiler::code)
}

pub fn compile_bytecode(source: Source, options: &Options) -> Compilation<bytecode::Unit> {
    Compiler::run(source, options, Compiler::bytecode)
}

/// [`Stage::Bytecode`], with the origin of each line.
pub fn bytecode_listing(source: Source, options: &Options) -> Compilation<Listing> {
    Compiler::run(source, options, |compiler| Some(bytecode::listing(&compiler.bytecode()?)))
}

/// [`Stage::Llvm`], with the origin of each line.
pub fn llvm_listing(source: Source, options: &Options) -> Compilation<Listing> {
    Compiler::run(source, options, |compiler| Some(llvm::listing(&compiler.optimized()?)))
}

/// Those of the functions that a file defines. There are none if it has errors, or does not say.
pub fn prototypes(source: Source, options: &Options) -> Vec<Prototype> {
    Compiler::run(source, options, Compiler::prototypes).product.unwrap_or_default()
}

pub fn emit(source: Source, stage: Stage, options: &Options) -> Compilation<String> {
    Compiler::run(source, options, |compiler| compiler.text(stage))
}

/// The C shim that a native Toy program is linked with.
pub const TOY_RUNTIME: &str = include_str!("../toy/runtime.c");

/// A stage of compilation that can be had as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Stage {
    /// C after the preprocessor, as -E writes it
    Preprocessed,
    /// One to a line
    Tokens,
    /// The syntax tree, with types
    Ast,
    /// Three-address code, before any pass
    Tac,
    /// The IR in SSA form, after the passes
    Ssa,
    /// The control-flow graph after the passes, for Graphviz
    Cfg,
    /// Assembly, as -S writes it
    Asm,
    /// Assembly with addresses, bytes and relocations
    Listing,
    /// Code for the stack machine
    Bytecode,
    /// LLVM IR, for clang
    Llvm,
}

/// What came of compiling one file.
pub struct Compilation<T> {
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    pub trace: Trace,
    /// None if there were errors.
    pub product: Option<T>,
}

impl<T> Compilation<T> {
    /// The paths of the files that the source includes, without the bundled headers.
    pub fn headers(&self) -> Vec<String> {
        let names = self.sources.files().skip(1).map(|(_, file)| &file.name);
        names.filter(|name| !c::is_bundled(name)).cloned().collect()
    }
}
