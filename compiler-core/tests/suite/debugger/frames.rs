//! Frames and registers.

use toyc::driver::{
    self, Column, Focus, Language, Moment, Options, Program, RunState, Source, Stride,
};
use toyc::emulator::Machine;
use toyc::explain::run::{Baseline, Painter, Role, StackReader};
use toyc::ir::Lane;
use toyc::opt::Level;
use toyc::runtime::{Launch, Status};

use super::{c, go, moments, on_stack_machine, start, toy};

fn innermost_slots(moment: &Moment) -> Vec<&str> {
    moment.stack.last().unwrap().slots.iter().map(|slot| slot.name.as_str()).collect()
}

#[test]
fn slots_come_with_the_prologue_and_go_with_the_epilogue() {
    let document = c("int one(void) { return 1; }\nint main(void) { long x = one(); return x; }");
    let mut seen: Vec<String> = moments(&mut start(&document, Column::default()))
        .iter()
        .filter(|moment| moment.stack.len() == 1)
        .map(|moment| innermost_slots(moment).join(", "))
        .collect();
    seen.dedup();
    let expected = [
        "return address",
        "return address, saved rbp",
        "return address, saved rbp, x, padding",
        "return address",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn frames_tile_the_stack_down_to_rsp_and_their_rows_stay_put() {
    let document = c("
        #include <stdlib.h>
        __attribute__((noinline)) long eight(long a, long b, long c, long d, long e, long f, int g, long h) {
            volatile char small[3] = {a, b, c};
            return small[1] + d + e + f + g + h;
        }
        int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int main(int count, char **words) {
            int sized[count + 2];
            sized[0] = 3, sized[1] = 1, sized[2] = 2;
            qsort(sized, 3, sizeof(int), order);
            return eight(sized[0], 2, 3, 4, 5, 6, count + 6, count + 7);
        }");
    for level in Level::ALL {
        let moments = moments(&mut start(&document, Column::at(level)));
        assert_eq!(moments.last().unwrap().state, RunState::Exited { status: 32 });
        let mut rows_before = Vec::new();
        for moment in moments.iter().filter(|moment| !moment.stack.is_empty()) {
            let slots: Vec<_> = moment.stack.iter().flat_map(|frame| &frame.slots).collect();
            let rows: Vec<_> = slots.iter().map(|slot| slot.address).collect();
            assert!(rows.is_sorted_by(|upper, lower| upper > lower));
            let has_moved = |(row, address)| {
                rows_before.iter().position(|it| it == address).is_some_and(|it| it != row)
            };
            // An array of variable length takes the place of the room for arguments.
            assert!(
                moment.line == Some(9) || !rows.iter().enumerate().any(has_moved),
                "{level:?}: {slots:#?}"
            );
            rows_before = rows;
            assert_eq!(slots.iter().filter(|slot| slot.pointers.contains(&"rsp")).count(), 1);
            assert!(slots.iter().all(|slot| slot.name != "unnamed"), "{level:?}: {slots:#?}");
            for slot in slots.iter().filter(|slot| slot.name == "argument h") {
                assert_eq!(slot.value.as_ref().unwrap().text, "8");
            }
        }
    }
}

#[test]
fn deep_recursion_shows_main_and_the_innermost_frames() {
    let document = toy("fun down(n) { return down(n + 1) + 1; }\ndown(0);");
    for column in [Column::default(), on_stack_machine(Level::O0)] {
        let moment = go(&mut start(&document, column), Stride::Breakpoint);
        assert!(matches!(moment.state, RunState::Faulted { status: 139, .. }));
        assert_eq!(moment.stack[0].function, "main");
        let skipped: usize = moment.stack.iter().map(|frame| frame.skipped).sum();
        assert_eq!(skipped + moment.stack.len(), moment.stack.last().unwrap().depth + 1);
        assert!(moment.stack.len() < 50);
    }
}

#[test]
fn the_stack_machine_shows_its_operands() {
    let moments = moments(&mut start(&toy("a = 6; print(a * 7);"), on_stack_machine(Level::O0)));
    let operands = |moment: &Moment| {
        let slots =
            moment.stack.iter().flat_map(|it| &it.slots).filter(|it| it.role == Role::Operand);
        slots.map(|it| it.value.as_ref().unwrap().text.as_str()).collect::<Vec<_>>().join(" ")
    };
    let seen: Vec<String> = moments.iter().map(operands).collect();
    assert_eq!(seen[..6], ["", "6", "", "6", "6 7", "42"]);
}

#[test]
fn vector_registers_show_the_lanes_that_the_code_computes_with() {
    let document = c("short a[64] = {1, -2, 3, 4, 5, 6, 7, 8};
        __attribute__((noinline)) void twice(void) { for (int i = 0; i < 64; i++) a[i] += a[i]; }
        int main(void) { twice(); }");
    let mut debugger = start(&document, Column::at(Level::O2));
    let lanes = |moment: &Moment| -> Vec<String> {
        let vectors = moment.processor.iter().flat_map(|it| &it.vectors);
        vectors.map(|it| it.lanes.iter().map(|(text, _)| text.clone() + " ").collect()).collect()
    };
    let all = moments(&mut debugger);
    let doubled = all.iter().find(|it| lanes(it).contains(&"2 -4 6 8 10 12 14 16 ".to_owned()));
    super::obey(&mut debugger, toyc::driver::Command::GoTo { step: doubled.unwrap().executed });
    let wider = debugger.moment(&Focus { lane: Some(Lane::I32), ..Focus::default() }, false);
    assert!(lanes(&wider).iter().any(|it| it.starts_with("-262142 524294 ")));
}

/// The frames of compiled code, read as if it were assembly, at each of its moments.
fn without_records(
    text: &str,
    flags: &[&str],
    mut check: impl FnMut(&Machine, &[toyc::explain::run::StackFrame]),
) {
    let source = Source { name: "test.c", text, language: Language::C };
    let code = driver::compile(source, &Options::from_flags(flags.iter().copied()).unwrap());
    let program = Program::link(vec![(code.sources, code.product.unwrap())]).unwrap();
    let mut machine = Machine::new(program.image, &Launch::default()).unwrap();
    while *machine.run(1) == Status::Running {
        let (process, baseline) = (machine.process(), &Baseline::default());
        let painter = &Painter { process, baseline, format: Default::default() };
        let reader =
            StackReader { machine: &machine, painter, site_at: &|_| None, spilled_at: None };
        check(&machine, &reader.frames());
    }
}

#[test]
fn frames_without_records_are_named_from_the_machine_code() {
    let text = "int leaf(int n) { return n; }
        int main(void) { char buffer[16]; buffer[leaf(3)] = 1; return buffer[3]; }";
    let mut deepest = Vec::new();
    without_records(text, &["-fstack-protector"], |_, frames| {
        let names: Vec<String> =
            frames.iter().flat_map(|it| &it.slots).map(|it| it.name.clone()).collect();
        if names.len() > deepest.len() {
            deepest = names;
        }
    });
    let (main, leaf) = deepest.split_at(deepest.len() - 4);
    assert_eq!(main[..3], ["return address", "saved rbp", "canary"], "{deepest:?}");
    assert!(
        leaf.ends_with(&["return address", "saved rbp", "[rbp-4]"].map(String::from)),
        "{deepest:?}"
    );
}

#[test]
fn a_saved_register_holds_what_its_caller_had_in_it() {
    let text =
        "__attribute__((noinline)) long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        int main(void) { volatile long n = 5; return fib(n); }";
    let (mut at_entry, mut seen) = (Vec::new(), 0);
    without_records(text, &["-O1"], |machine, frames| {
        at_entry.resize(frames.len(), machine.registers().general);
        for (frame, slot) in
            frames.iter().flat_map(|it| it.slots.iter().map(move |slot| (it, slot)))
        {
            let Some(name) = slot.name.strip_prefix("saved ") else { continue };
            let number = toyc::emulator::REGISTER_NAMES.iter().position(|&it| it == name).unwrap();
            let saved = machine.memory().load_u64(slot.address.unwrap());
            assert_eq!(saved, Ok(at_entry[frame.depth][number]));
            seen += 1;
        }
    });
    assert!(seen > 100);
}
