//! How many of the variables that the source will still read can be shown, wherever the code
//! starts on a line. What is live is worked out here, from the code before any pass.

use std::collections::{BTreeSet, HashMap};

use toyc::driver::Language;
use toyc::ir::{Declaration, Function, Meaning, Module, Op};
use toyc::source::{Diagnostics, SourceMap, Span};
use toyc::x86::locations::Point;
use toyc::x86::{Line, Region};

use super::{Sample, fixtures, generator, options};
use crate::support::seeds;

#[test]
fn live_variables_are_all_there_at_og_and_most_at_o2() {
    let real = fixtures(&["bench", "examples", "passes", "toy", "c/cases", "c/optimizer"]);
    let random = seeds(20).map(|it| Sample::c(&format!("seed{it}.c"), &generator::generate(it)));
    let mut faults = Vec::new();
    for samples in [real, random.collect()] {
        let lives: Vec<_> =
            samples.iter().filter_map(|it| Some((it, live_variables(it)?))).collect();
        for (level, least) in [("-Og", 1.0), ("-O2", 0.9)] {
            let (mut total, mut missing) = (0, Vec::new());
            lives
                .iter()
                .for_each(|(sample, live)| total += count(sample, level, live, &mut missing));
            let share = 1.0 - missing.len() as f64 / total as f64;
            println!("{level}: {:.1}% of {total}", 100.0 * share);
            let examples: Vec<_> = missing.iter().step_by(missing.len() / 40 + 1).collect();
            if share < least || total < 1000 {
                faults.push(format!("{level}: {share} of {total}, without {examples:#?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

type Live = BTreeSet<Declaration>;

fn count(
    sample: &Sample,
    level: &str,
    live: &HashMap<Span, Live>,
    missing: &mut Vec<String>,
) -> usize {
    let Some(program) = sample.build(level) else { return 0 };
    let (sources, code) = &program.units[0];
    let mut total = 0;
    for function in &code.assembly.functions {
        let mut last = None;
        for (index, line) in function.lines.iter().enumerate() {
            let Line::Instruction(instruction) = line else { continue };
            let (origin, number) = (instruction.origin, sources.line(instruction.origin.span));
            // What is hoisted out of a loop runs before its statement has been reached.
            if instruction.region != Region::Body
                || origin.share.is_early
                || last.replace((number, origin.inlined)) == Some((number, origin.inlined))
            {
                continue;
            }
            for &variable in live.get(&origin.span).into_iter().flatten() {
                let parts = function.locations.of(variable, origin.inlined.expand());
                total += 1;
                if parts.iter().all(|part| part.at(Point::at(index)).is_none()) {
                    let name = &code.assembly.declarations.variables[variable].name;
                    missing.push(format!("{name} at {}:{number}", sample.name));
                }
            }
        }
    }
    total
}

/// For the text of each instruction, the scalar variables that have a value and will be read.
fn live_variables(sample: &Sample) -> Option<HashMap<Span, Live>> {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let file = sources.add(&sample.name, &sample.text).unwrap();
    let module: Module = match sample.language {
        Language::Toy => toyc::toy::compile(&sources, file, &mut diagnostics),
        _ => {
            let input = toyc::c::Input { file, sources: &mut sources, options: &options("").c };
            toyc::c::compile(input, &mut diagnostics)
        }
    }?;
    let mut by_span = HashMap::new();
    module.functions.iter().for_each(|function| add_function(function, &mut by_span));
    Some(by_span)
}

fn add_function(function: &Function, by_span: &mut HashMap<Span, Live>) {
    let declared = |value| match function.variables[function.variable_of(value)?].meaning {
        Meaning::Part { whole, .. } => Some(whole),
        _ => None,
    };
    let mut at_start: HashMap<_, Live> = HashMap::new();
    let mut before = HashMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in function.layout.iter().rev() {
            let successors = function[block].successors.iter().filter_map(|it| at_start.get(it));
            let mut live: Live = successors.flatten().copied().collect();
            for inst in function.insts_backwards(block) {
                function[inst].results().filter_map(declared).for_each(|it| _ = live.remove(&it));
                live.extend(function.operands(inst).filter_map(declared));
                before.insert(inst, live.clone());
            }
            changed |= at_start.insert(block, live.clone()) != Some(live);
        }
    }
    let parameters: Live = function.parameters.iter().copied().filter_map(declared).collect();
    let maybe_unset = &at_start[&function.entry()] - &parameters;
    for (inst, live) in before.into_iter().filter(|&(inst, _)| function[inst].op != Op::Jump) {
        let live = &live - &maybe_unset;
        by_span
            .entry(function[inst].origin.span)
            .and_modify(|it| *it = &*it & &live)
            .or_insert(live);
    }
}
