//! What the page is told about a function's passes and about its register allocation.

use std::collections::BTreeSet;

use toyc::driver::{self, Column, Document, Language, Source, Stages};
use toyc::explain::RowKind;
use toyc::explain::allocation::{
    AllocationQuestion, EdgeKind, Phase, RangeRowKind, Recorded, Replay, Standing,
};
use toyc::explain::passes::{Change, CodeRow, Effect, PassesQuestion, PassesView};
use toyc::opt::Level;
use toyc::x86::AssemblyPrinter;

use crate::support::programs_in;

const LOOP: &str = "fun mix(a, b, c, n) {
  sum = 0;
  i = 0;
  while (i < n) {
    term = a * b;
    sum = sum + term * i;
    i = i + 1;
  }
  return sum + c;
}
print(mix(1, 2, 3, input()));";

struct Asker {
    stages: Stages,
    document: Document,
    column: Column,
    function: String,
}

impl Asker {
    fn new(language: Language, text: &str, flags: &str) -> Asker {
        let document = Document { language, text: text.to_owned() };
        let column = Column::at(Level::O0).with_flags(flags);
        Asker { stages: Stages::default(), document, column, function: String::new() }
    }

    fn step_at_line(&mut self, step: &str, line: u32) -> PassesView {
        let question = PassesQuestion { function: self.function.clone(), step: step.into(), line };
        self.stages.passes(self.document.clone(), &self.column, &question).unwrap()
    }

    fn step(&mut self, step: &str) -> PassesView {
        self.step_at_line(step, 0)
    }

    fn allocation(&mut self, step: usize, fixed: bool) -> Recorded {
        let (function, step) = (self.function.clone(), step as u32);
        let question = AllocationQuestion { function, step, fixed, around: None };
        let view = self.stages.allocation(self.document.clone(), &self.column, &question);
        view.unwrap().outcome
    }

    /// Every step, or none if there is no replay.
    fn replay(&mut self, fixed: bool) -> Vec<Replay> {
        let mut steps: Vec<Replay> = Vec::new();
        while steps.last().is_none_or(|last| last.step + 1 < last.phases.len())
            && let Recorded::Replay(replay) = self.allocation(steps.len(), fixed)
        {
            steps.push(*replay);
        }
        steps
    }

    /// Compiled without any record.
    fn final_code(&self, position: usize) -> Vec<String> {
        let Document { language, ref text } = self.document;
        let source = Source { name: "main", text, language };
        let code = driver::compile(source, &self.column.options().unwrap()).product.unwrap();
        let mut printer = AssemblyPrinter::new(&code.assembly, self.column.switches.syntax());
        let function = &code.assembly.functions[position];
        function.instructions().map(|it| printer.instruction(it)).collect()
    }
}

fn for_each_example_function(flags: &[&str], mut check: impl FnMut(&mut Asker)) {
    for path in programs_in("examples") {
        let language = Language::from_extension(path.extension().unwrap().to_str().unwrap());
        let text = std::fs::read_to_string(&path).unwrap();
        let is_compiled = |it: &Language| matches!(it, Language::Toy | Language::C | Language::Ir);
        let Some(language) = language.filter(is_compiled) else { continue };
        for flags in flags {
            let mut asker = Asker::new(language, &text, flags);
            for function in asker.step("").functions.names {
                println!("{} {flags} {function}", path.display());
                asker.function = function;
                check(&mut asker);
            }
        }
    }
}

/// The instructions, but for those that were changed in this way.
fn without(rows: &[CodeRow], change: Change) -> Vec<String> {
    let kept =
        rows.iter().filter(|row| row.change != Some(change) && row.kind == RowKind::Instruction);
    kept.map(|row| row.text.clone()).collect()
}

#[test]
fn each_step_starts_from_the_last_and_the_steps_end_in_the_real_code() {
    let mut position = 0;
    for_each_example_function(&["-O0", "-O0 -fregalloc", "-O3 -mavx2", "-O2 --regs=3"], |asker| {
        let first = asker.step("tac");
        if first.functions.followed == first.functions.names[0] {
            position = 0;
        }
        let mut code = without(&first.detail.rows, Change::Removed);
        for entry in
            first.steps[first.current + 1..].iter().filter(|it| it.effect == Effect::Changed)
        {
            let detail = asker.step(&entry.key).detail;
            if entry.key == "assembly/1" {
                assert_eq!(without(&detail.rows, Change::Removed), asker.final_code(position));
                position += 1;
                continue;
            }
            assert_eq!(without(&detail.rows, Change::Added), code, "{}", entry.key);
            code = without(&detail.rows, Change::Removed);
            assert_eq!(entry.instructions, Some(code.len()));
            let Some(figure) = detail.figure else { continue };
            for node in &figure.nodes {
                let room = figure.shape.rooms.iter().find(|room| room.id == node.id);
                assert!(room.unwrap().rows >= node.rows.len(), "{}", entry.key);
            }
            assert!(figure.edges.iter().all(|edge| figure.shape.edges.contains(&edge.ends)));
        }
    });
}

#[test]
fn a_loop_has_its_dominators_and_the_reasons_for_its_phis() {
    let view = Asker::new(Language::Toy, LOOP, "-O1").step("ssa");
    let ssa = view.detail.ssa.unwrap();
    let mut blocks: Vec<_> =
        ssa.blocks.iter().map(|it| (&*it.label, it.depth, it.frontier.join(" "))).collect();
    blocks.sort();
    let expected = [("L0", 0, ""), ("L1", 1, "L1"), ("L2", 2, "L1"), ("L3", 2, "")];
    assert_eq!(blocks, expected.map(|(label, depth, frontier)| (label, depth, frontier.into())));
    let phis: Vec<_> = ssa.phis.iter().map(|it| (&*it.title, it.line)).collect();
    let expected = [
        ("L1: sum.2 = phi(sum.1, sum.3)", Some(6)),
        ("L1: i.2 = phi(i.1, i.3)", Some(7)),
        ("L1: no phi for term", Some(5)),
    ];
    assert_eq!(phis, expected);
    assert!(ssa.phis[1].reason.contains("`L1` is in the dominance frontier of `L2`"));
}

#[test]
fn a_graph_keeps_its_shape_while_no_block_is_added() {
    let mut asker = Asker::new(Language::Toy, LOOP, "-O1");
    let [tac, ssa, fold] = ["tac", "ssa", "fold"].map(|it| asker.step(it).detail.figure.unwrap());
    assert_eq!((&tac.shape, &ssa.shape), (&fold.shape, &fold.shape));
}

#[test]
fn machine_code_is_recorded_in_the_columns_syntax() {
    let text =
        "long r8, r9x; double f(int *p, long i, double x) { return p[i * 2 + 1] * x + r8 + r9x; }";
    let mut asker = Asker::new(Language::C, text, "-O1 -masm=intel");
    let rows = asker.step("assembly").detail.rows;
    assert_eq!(without(&rows, Change::Removed), asker.final_code(0));
    let replay = asker.replay(false).remove(0);
    let code: Vec<&str> = replay.rows.iter().map(|row| &*row.text).collect();
    let code = code.join("\n");
    for wanted in ["[p", "[rip+.L.r8]", "[rip+r9x]"] {
        assert!(code.replace(" + ", "+").contains(wanted), "{code}");
    }
    assert!(!code.contains('%') && !code.contains("r8d") && !code.contains("xmm8"), "{code}");
}

#[test]
fn a_pass_is_found_by_its_remark_and_can_be_switched_off() {
    let mut asker = Asker::new(Language::Toy, LOOP, "-O1");
    let view = asker.step_at_line("licm", 5);
    assert_eq!(view.detail.remarks[0].line, Some(5));
    let view = asker.step("omit-frame-pointer");
    assert_eq!((&*view.steps[view.current].key, view.detail.remarks.len()), ("frame/1", 1));

    let mut asker = Asker::new(Language::Toy, LOOP, "-O1 -fno-licm");
    let view = asker.step("licm/2");
    assert_eq!(view.steps[view.current].effect, Effect::Off);
    let rows = asker.step("assembly").detail.rows;
    assert_eq!(without(&rows, Change::Removed), asker.final_code(0));
    assert_eq!(without(&rows, Change::Added), Asker::new(Language::Toy, LOOP, "-O1").final_code(0));
}

#[test]
fn tokens_and_the_tree_know_their_lines() {
    let text = "#include <stdio.h>\nint one(void) { return 1; }\nlong two(char c) {\nreturn c; }";
    let mut asker = Asker::new(Language::C, text, "");
    asker.function = "two".into();
    let lines = asker.step("tokens").detail.tokens.unwrap();
    assert_eq!((lines[0].line, &lines[0].tokens[1]), (Some(2), &("name", "one".into())));
    let rows = asker.step("tree").detail.rows;
    assert!(rows[0].text.starts_with("function two"));
    assert!(rows.iter().any(|row| (row.text.trim(), row.line) == ("convert : long", Some(4))));
}

/// The sentences have the allocator's own numbers, and the picture is drawn from its first graph.
#[test]
fn every_step_of_a_replay_is_one_that_the_algorithm_allows() {
    let mut seen = Vec::new();
    for_each_example_function(&["-O1", "-O1 --regs=3"], |asker| {
        let steps = asker.replay(true);
        for pair in steps.windows(2) {
            check_step(&pair[0], &pair[1]);
            seen.push(pair[1].phases[pair[1].step]);
        }
    });
    use Phase::*;
    assert!([Build, Simplify, Coalesce, Spill, Select, Rewrite].iter().all(|it| seen.contains(it)));
}

fn check_step(before: &Replay, after: &Replay) {
    let (phase, sentence) = (after.phases[after.step], &after.sentence);
    let value = |id| before.values.iter().find(|it| it.id == id).unwrap();
    match phase {
        Phase::Simplify | Phase::Freeze => {
            let (degree, colours) =
                (value(after.subjects[0]).degree.unwrap(), value(after.subjects[0]).colours);
            assert!(degree < colours, "{sentence}");
            let told =
                if degree == 0 { " no neighbour".into() } else { format!(" {degree} neighbour") };
            assert!(sentence.contains(&told), "{degree}: {sentence}");
        }
        Phase::Spill => {
            assert!(
                before.values.iter().all(|it| it.degree.is_none_or(|degree| degree >= it.colours))
            );
        }
        Phase::Select => assert_eq!(before.stack.last(), after.subjects.first()),
        Phase::Done => {
            assert!(before.values.iter().all(|it| it.standing == Standing::Coloured));
            for edge in after.graph.edges.iter().filter(|it| it.kind == EdgeKind::Interference) {
                assert_ne!(value(edge.ends[0]).register, value(edge.ends[1]).register);
            }
        }
        _ => {}
    }
}

#[test]
fn live_sets_solve_the_equations_and_edges_name_their_cause() {
    for_each_example_function(&["-O1 --regs=3"], |asker| {
        let Recorded::Replay(replay) = asker.allocation(0, false) else { return };
        for pair in replay.rows.windows(2).filter(|it| it[0].kind != RangeRowKind::End) {
            let kept = pair[1].live.iter().filter(|it| !pair[0].writes.contains(it));
            let expected: BTreeSet<_> = kept.chain(&pair[0].reads).collect();
            assert_eq!(pair[0].live.iter().collect::<BTreeSet<_>>(), expected, "{}", pair[0].text);
        }
        for edge in replay.graph.edges.iter().filter(|it| it.kind == EdgeKind::Interference) {
            assert!(replay.rows[edge.row].writes.contains(&edge.ends[0]), "{}", edge.cause);
            assert!(replay.rows[edge.row + 1].live.contains(&edge.ends[1]), "{}", edge.cause);
        }
    });
}

#[test]
fn the_replay_ends_in_the_code_that_allocation_made() {
    let mut asker = Asker::new(Language::Toy, LOOP, "-Og --regs=3");
    let steps = asker.replay(false);
    let last = steps.last().unwrap();
    assert!(last.round > 1 && last.values.iter().all(|it| !it.is_fixed));
    let with_registers = |text: &str| {
        let pieces = text.split_inclusive([' ', ',', '(', ')']).map(|piece| {
            let word = piece.trim_end_matches([' ', ',', '(', ')']);
            let value = last.values.iter().find(|it| it.name == word);
            let register = value.map(|it| format!("%{}", it.register.as_ref().unwrap()));
            register.map_or(piece.to_owned(), |register| piece.replace(word, &register))
        });
        pieces.collect::<String>()
    };
    let rows = last.rows.iter().filter(|it| it.kind == RangeRowKind::Instruction && !it.vanishes);
    let replayed: Vec<String> = rows.map(|row| with_registers(&row.text)).collect();
    assert_eq!(replayed, without(&asker.step("regalloc").detail.rows, Change::Removed));
}

#[test]
fn what_is_too_large_or_not_there_says_so() {
    let branches = "if (x > y) { x = x - y; } else { y = y + input(); }\n".repeat(200);
    let mut asker =
        Asker::new(Language::Toy, &format!("x = input(); y = 1;\n{branches}print(x);"), "-Og");
    let detail = asker.step("ssa").detail;
    assert!(detail.figure.is_none() && detail.figure_limit.unwrap().contains("up to 80 blocks"));
    assert!(
        matches!(asker.allocation(0, false), Recorded::Nothing { reason } if reason.contains("1000"))
    );
    assert!(matches!(Asker::new(Language::Toy, LOOP, "-O0").allocation(0, false), Recorded::Off));

    let reads: String = (0..110).map(|it| format!("v{it} = input();")).collect();
    let prints: String = (0..110).map(|it| format!("print(v{it});")).collect();
    let Recorded::Replay(replay) =
        Asker::new(Language::Toy, &(reads + &prints), "-Og").allocation(0, false)
    else {
        panic!("there is no replay")
    };
    assert!(replay.sentence.starts_with("More than 96 values"), "{}", replay.sentence);
    assert!(replay.graph.nodes.len() <= 40 && replay.graph.limit.is_some());
}
