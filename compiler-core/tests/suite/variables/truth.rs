//! What optimized code shows of a variable must be what `-O0` shows: exactly so at each call that
//! prints, and between two such calls, a value that it has at some time between them.

use std::collections::{HashMap, HashSet};
use std::process::Command;

use iced_x86::OpKind;
use toyc::driver::{Language, Program};
use toyc::emulator::Machine;
use toyc::explain::variables::{Inspector, Named, Object};
use toyc::runtime::{Engine, Launch, Status, layout};
use toyc::source::Span;

use super::{Sample, fixtures, generator};
use crate::support::{seeds, succeed};

const LEVELS: [&str; 7] = ["-Og", "-O1", "-O2", "-O3", "-Os", "-O2 --regs=3", "-O0 -fregalloc"];

#[test]
fn random_c_shows_true_values() {
    let samples = seeds(12).map(|it| Sample::c(&format!("seed{it}.c"), &generator::generate(it)));
    check_all(samples, &LEVELS, 3000);
}

#[test]
fn random_toy_shows_true_values() {
    let samples = seeds(8).map(|seed| Sample {
        name: format!("seed{seed}.toy"),
        text: crate::random_toy::generator::generate(seed).toy,
        language: Language::Toy,
    });
    check_all(samples, &LEVELS, 2000);
}

#[test]
fn fixtures_show_true_values() {
    let folders = ["examples", "passes", "toy", "c/cases", "c/optimizer", "c/language"];
    check_all(fixtures(&folders).into_iter(), &["-Og", "-O2"], 300);
}

#[test]
fn csmith_programs_show_true_values() {
    let folder = tempfile::tempdir().unwrap();
    let samples = seeds(2).map(|seed| {
        let arguments = format!("--seed {seed} --max-funcs 4 --no-unions --no-argc");
        let text = succeed(Command::new("csmith").args(arguments.split(' ')).current_dir(&folder));
        let text = text.replace("{ /* block id", "{ putchar(46); /* block id");
        Sample::c(
            &format!("csmith{seed}.c"),
            &text.replace("\"csmith.h\"", "\"/usr/include/csmith/csmith.h\""),
        )
    });
    check_all(samples, &["-Og", "-O2", "-O3"], 500);
}

/// Every instruction is looked at up to `close_steps`, and after that only the calls.
fn check_all(samples: impl Iterator<Item = Sample>, levels: &[&str], close_steps: u64) {
    let (mut compared, mut faults) = (0, Vec::new());
    for sample in samples {
        let Some(expected) = sample.build("-O0").and_then(|it| reference(&it, close_steps)) else {
            continue;
        };
        for level in levels {
            match check(&sample.build(level).unwrap(), &expected) {
                Ok(count) => compared += count,
                Err(fault) => {
                    let kept = std::env::temp_dir().join(sample.name.replace('/', "_"));
                    std::fs::write(&kept, &sample.text).unwrap();
                    faults.push(format!("{} at {level}: {fault}", kept.display()));
                }
            }
        }
    }
    println!("{compared} values compared");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compared > 100);
}

/// Each scalar by its name, with None where it is not available.
type Values = Vec<(String, Option<i64>)>;

struct Picture {
    /// Innermost first, each with what it has reached.
    calls: Vec<(Span, Values)>,
    globals: Values,
}

/// From one call that prints up to the next.
struct Stretch {
    /// The values that each scalar has had, unless the stretch was not watched closely.
    seen: Option<HashMap<String, HashSet<Option<i64>>>>,
    end: Picture,
}

const MAX_STEPS: u64 = 30_000;
const MAX_STRETCHES: usize = 60;

/// Two runs with other rubbish on the stack, and the stack elsewhere. What differs between them is
/// uninitialized or an address, and is marked as not available.
fn reference(program: &Program, close_steps: u64) -> Option<Vec<Stretch>> {
    let mut runs = [(start(program, 1)?, 0x00), (start(program, 5000)?, 0xff)];
    let (mut stretches, mut seen) = (Vec::new(), Some(HashMap::<_, HashSet<_>>::new()));
    let mut before_store: Values = Vec::new();
    while runs[0].0.executed() < MAX_STEPS && stretches.len() < MAX_STRETCHES {
        let [(one, _), (other, _)] = &runs;
        if *one.status() != Status::Running || one.registers().rip != other.registers().rip {
            break;
        }
        seen = seen.filter(|_| one.executed() < close_steps);
        if seen.is_some() || is_printing(one) {
            let (mut end, twin) = (picture(program, one), picture(program, other));
            let all = end.calls.iter_mut().map(|it| &mut it.1).chain([&mut end.globals]);
            for (values, twins) in all.zip(twin.calls.iter().map(|it| &it.1).chain([&twin.globals]))
            {
                for (index, value) in values.iter_mut().enumerate() {
                    value.1 = value.1.filter(|_| twins.get(index) == Some(value));
                    if let Some(seen) = &mut seen {
                        seen.entry(value.0.clone()).or_default().insert(value.1);
                    }
                }
            }
            // What the last instruction of a block stores is never seen, since its scope ends there.
            let innermost = end.calls.first().map_or(Vec::new(), |it| it.1.clone());
            for (name, _) in before_store.iter().skip(innermost.len()) {
                seen.iter_mut().for_each(|it| _ = it.entry(name.clone()).or_default().insert(None));
            }
            let stores = one.instruction_at(one.registers().rip).op0_kind() == OpKind::Memory;
            before_store = if stores { innermost } else { Vec::new() };
            if is_printing(one) {
                let values = end.calls.iter().flat_map(|it| &it.1).chain(&end.globals);
                let next = values.map(|(name, value)| (name.clone(), HashSet::from([*value])));
                stretches.push(Stretch { seen: seen.replace(next.collect()), end });
            }
        }
        runs.iter_mut().for_each(|(machine, rubbish)| step_over_rubbish(machine, *rubbish));
    }
    Some(stretches)
}

fn step_over_rubbish(machine: &mut Machine, rubbish: u8) {
    const RSP: usize = 4;
    const RED_ZONE: u64 = 256;
    let (depth, before) = (machine.frames().len(), machine.registers().general[RSP]);
    let is_first = machine.executed() == 0;
    machine.run(1);
    let after = machine.registers().general[RSP];
    let fresh = match before.saturating_sub(after) {
        taken @ 9.. => after..after + taken,
        _ if is_first || machine.frames().len() > depth => after - RED_ZONE..after,
        _ => return,
    };
    if let Ok(bytes) = machine.process_mut().memory.bytes_mut(fresh.start, fresh.end - fresh.start)
    {
        bytes.fill(rubbish);
    }
}

/// Gives the number of values that it has compared.
fn check(program: &Program, expected: &[Stretch]) -> Result<usize, String> {
    let mut machine = start(program, 1).unwrap();
    let mut compared = 0;
    for Stretch { seen, end } in expected {
        while !is_printing(&machine) {
            if *machine.status() != Status::Running || machine.executed() > 10 * MAX_STEPS {
                return Ok(compared);
            }
            let now = seen.as_ref().map(|_| picture(program, &machine));
            let innermost = now
                .iter()
                .flat_map(|it| it.calls.iter().take(1).flat_map(|it| &it.1).chain(&it.globals));
            for (name, value) in innermost.filter(|it| it.1.is_some()) {
                let Some(all) = seen.as_ref().and_then(|seen| seen.get(name)) else { continue };
                if !all.contains(value) && !all.contains(&None) {
                    return Err(format!(
                        "{name} is {value:?} {}, not one of {all:?}",
                        place(program, &machine)
                    ));
                }
                compared += 1;
            }
            machine.run(1);
        }
        let now = picture(program, &machine);
        // Tail calls take frames away, and then only the innermost is sure to be the same.
        let spans = |it: &Picture| it.calls.iter().map(|call| call.0).collect::<Vec<_>>();
        let depth = if spans(&now) == spans(end) { usize::MAX } else { 1 };
        let calls =
            now.calls.iter().zip(&end.calls).take(depth).filter(|(one, other)| one.0 == other.0);
        for (actual, expected) in
            calls.map(|(one, other)| (&one.1, &other.1)).chain([(&now.globals, &end.globals)])
        {
            for (actual, expected) in actual.iter().zip(expected) {
                if actual.0 == expected.0 && actual.1.is_some() && expected.1.is_some() {
                    if actual != expected {
                        return Err(format!(
                            "{actual:?}, not {expected:?}, {}",
                            place(program, &machine)
                        ));
                    }
                    compared += 1;
                }
            }
        }
        machine.run(1);
    }
    Ok(compared)
}

fn start(program: &Program, name_length: usize) -> Option<Machine> {
    let launch = Launch { arguments: vec![vec![b'a'; name_length]], ..Launch::default() };
    let mut machine = Machine::new(program.image.clone(), &launch).ok()?;
    machine.input_mut().provide("3 14 -5 9 2 6 5 3 5 8\n".repeat(9).as_bytes());
    machine.input_mut().close();
    Some(machine)
}

fn is_printing(machine: &Machine) -> bool {
    let function = machine.image().library_function_at(machine.registers().rip);
    function.is_some_and(|it| ["printf", "puts", "putchar", "print_int"].contains(&it.name))
}

fn place(program: &Program, machine: &Machine) -> String {
    let lines: Vec<_> =
        program.inspect(machine).call_stack().iter().filter_map(|it| it.line).collect();
    format!("at {:#x}, lines {lines:?}", machine.registers().rip - layout::IMAGE_START)
}

fn picture(program: &Program, machine: &Machine) -> Picture {
    let inspector = program.inspect(machine);
    let values = |owner: &str, variables: &[Named]| {
        let mut values = Vec::new();
        for variable in variables {
            let limit = values.len() + 32;
            flatten(
                &inspector,
                format!("{owner}:{}", variable.name),
                &variable.object,
                limit,
                &mut values,
            );
        }
        values
    };
    let calls = inspector.call_stack().into_iter().take(8);
    Picture {
        calls: calls
            .filter_map(|it| Some((it.span?, values(it.function, &it.variables))))
            .collect(),
        globals: values("", &inspector.globals()),
    }
}

fn flatten(
    inspector: &Inspector,
    name: String,
    object: &Object,
    limit: usize,
    values: &mut Values,
) {
    if object.is_scalar() {
        // Code and static data lie elsewhere at each level.
        let moves =
            |&bits: &i64| (layout::IMAGE_START..2 * layout::IMAGE_START).contains(&(bits as u64));
        return values.push((name, inspector.scalar(object).ok().filter(|bits| !moves(bits))));
    }
    for (part, object) in object.parts().take(limit.saturating_sub(values.len())) {
        flatten(inspector, format!("{name}.{part}"), &object, limit, values);
    }
}
