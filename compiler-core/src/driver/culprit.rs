//! Finds the pass that miscompiles a program, by running the IR on the stack machine after each.

use super::{Compiler, Options, Source, StackProgram, Transcript};
use crate::bytecode::{self, Machine};
use crate::ir::Module;
use crate::opt::{self, PassId};
use crate::runtime::Launch;
use crate::source::SourceMap;

/// The first pass after which the program prints something else or ends otherwise. None also if
/// the program does not compile, or if `may_go_on` calls the search off.
pub fn first_pass_to_change(
    source: Source,
    options: &Options,
    launch: &Launch,
    stdin: &[u8],
    may_go_on: &dyn Fn() -> bool,
) -> Option<PassId> {
    let search = |compiler: &mut Compiler| {
        let mut module = compiler.front_end()?;
        let mut watcher = Watcher::new(&module, Trial { launch, stdin, may_go_on })?;
        let settings = compiler.optimizer();
        let Compiler { sources, trace, .. } = compiler;
        let observer = &mut |pass, module: &Module| watcher.observe(pass, module);
        opt::optimize_observed(&mut module, settings, sources, trace, observer);
        watcher.culprit
    };
    Compiler::run(source, options, search).product
}

struct Trial<'a> {
    launch: &'a Launch,
    stdin: &'a [u8],
    may_go_on: &'a dyn Fn() -> bool,
}

/// The output, and the exit status unless the program had to be stopped.
type Behaviour = (Vec<u8>, Vec<u8>, Option<u8>);

impl Trial<'_> {
    /// Also counts the slices that it took, up to `limit`.
    fn run(&self, module: &Module, limit: u64) -> Option<(Behaviour, u64)> {
        let program = StackProgram::link(vec![(SourceMap::default(), bytecode::generate(module))]);
        let mut machine = Machine::new(program.ok()?.code, self.launch).ok()?;
        let mut slices = 0;
        let Transcript { stdout, stderr, status } =
            Transcript::record(&mut machine, self.stdin, || {
                slices += 1;
                slices <= limit && (self.may_go_on)()
            });
        (self.may_go_on)().then_some(((stdout, stderr, status.exit_status()), slices))
    }
}

struct Watcher<'a> {
    trial: Trial<'a>,
    original: Behaviour,
    /// A version that takes more slices than this is taken never to end.
    patience: u64,
    culprit: Option<PassId>,
}

impl<'a> Watcher<'a> {
    fn new(module: &Module, trial: Trial<'a>) -> Option<Self> {
        let (original, slices) = trial.run(module, u64::MAX)?;
        Some(Watcher { trial, original, patience: 10 * slices, culprit: None })
    }

    fn observe(&mut self, pass: PassId, module: &Module) {
        if self.culprit.is_none()
            && (self.trial.may_go_on)()
            && self.trial.run(module, self.patience).is_some_and(|(now, _)| now != self.original)
        {
            self.culprit = Some(pass);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::Language;
    use crate::ir::{BinaryOp, Op};
    use crate::opt::Level;

    const SOURCE: Source = Source {
        name: "test.toy",
        text: "n = input(); while (n > 2 * 3) { print(n / 7); n = n - 20; }",
        language: Language::Toy,
    };

    /// The pass that is blamed if `broken` also turns every `from` into `to`.
    fn blamed(broken: PassId, from: BinaryOp, to: BinaryOp) -> Option<PassId> {
        let options = Options::at(Level::O2);
        let search = |compiler: &mut Compiler| {
            let mut module = compiler.front_end()?;
            let trial = Trial { launch: &Launch::default(), stdin: b"100", may_go_on: &|| true };
            let (mut watcher, mut has_run) = (Watcher::new(&module, trial)?, false);
            let observer = &mut |pass, module: &Module| {
                has_run |= pass == broken;
                let mut module = module.clone();
                let main = &mut module.functions[0];
                let victims =
                    main.all_code().filter(|&it| has_run && main[it].op == Op::Binary(from));
                for inst in victims.collect::<Vec<_>>() {
                    main.rewrite(inst, Op::Binary(to), &main.operand_array::<2>(inst));
                }
                watcher.observe(pass, &module);
            };
            let settings = compiler.optimizer();
            let Compiler { sources, trace, .. } = compiler;
            opt::optimize_observed(&mut module, settings, sources, trace, observer);
            watcher.culprit
        };
        Compiler::run(SOURCE, &options, search).product
    }

    #[test]
    fn a_broken_pass_is_named() {
        assert_eq!(
            blamed(PassId::Strength, BinaryOp::MulHigh, BinaryOp::Mul),
            Some(PassId::Strength)
        );
        assert_eq!(blamed(PassId::Fold, BinaryOp::Div, BinaryOp::Rem), Some(PassId::Fold));
    }

    #[test]
    fn so_is_one_that_makes_a_loop_endless() {
        assert_eq!(blamed(PassId::Ssa, BinaryOp::Sub, BinaryOp::Add), Some(PassId::Ssa));
    }

    #[test]
    fn sound_passes_are_not() {
        let (options, launch) = (Options::at(Level::O3), Launch::default());
        assert_eq!(first_pass_to_change(SOURCE, &options, &launch, b"100", &|| true), None);
    }
}
