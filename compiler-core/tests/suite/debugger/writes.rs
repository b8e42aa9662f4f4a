//! Who wrote this last, watchpoints, and overflows.

use toyc::driver::{Breakpoints, Column, Command, Debugger, Moment, RunState, Stride, Watchpoint};
use toyc::explain::run::{Cell, Place};
use toyc::opt::Level;

use super::{c, go, go_back, moments, obey, on_stack_machine, start};

const WRITES: &str = "#include <string.h>
int twice(int n) { return 2 * n; }
int main(void) {
    char text[8];
    long same = 5;
    strcpy(text, \"abcdef\");
    same = 5;
    text[1] = twice(40);
    return same;
}";

fn slot(moment: &Moment, name: &str) -> Place {
    let mut slots = moment.stack.iter().flat_map(|frame| &frame.slots);
    slots.find(|slot| slot.name == name).unwrap().value.as_ref().unwrap().place
}

fn last_write(debugger: &mut Debugger, from: u64, place: Place) -> Moment {
    obey(debugger, Command::GoTo { step: from });
    obey(debugger, Command::LastWrite { place, name: "it".into(), before: None })
}

fn run_to_line(debugger: &mut Debugger, line: u32) -> Moment {
    debugger.set_breakpoints(Breakpoints { lines: vec![line], ..Breakpoints::default() });
    go(debugger, Stride::Breakpoint)
}

#[test]
fn the_last_write_is_found_whoever_made_it_and_whatever_it_wrote() {
    for column in [Column::default(), on_stack_machine(Level::O0)] {
        let mut debugger = start(&c(WRITES), column);
        let end = run_to_line(&mut debugger, 9);
        let Place::Memory { address, .. } = slot(&end, "text") else { panic!("not in memory") };
        let byte = |index| Place::Memory { address: address + index, size: 1 };
        let mut line_of = |place| last_write(&mut debugger, end.executed, place).line;
        assert_eq!([byte(0), byte(1), slot(&end, "same")].map(&mut line_of), [6, 8, 7].map(Some));
        let unwritten = last_write(&mut debugger, end.executed, byte(7));
        assert_eq!(unwritten.executed, end.executed);
        assert!(unwritten.reason.unwrap().starts_with("Nothing has written"));
    }
}

#[test]
fn no_value_changes_after_its_last_write() {
    let cells = |moment: &Moment| -> Vec<Cell> {
        let registers = moment.processor.iter().flat_map(|it| &it.registers).map(|it| &it.value);
        let slots = moment.stack.iter().flat_map(|it| &it.slots).flat_map(|it| &it.value);
        registers.chain(slots).cloned().collect()
    };
    for column in [Column::default(), on_stack_machine(Level::O0)] {
        let mut debugger = start(&c(WRITES), column);
        let all = moments(&mut debugger);
        for now in &all[..all.len() - 1] {
            for cell in cells(now) {
                let found = last_write(&mut debugger, now.executed, cell.place);
                let since = if found.executed == now.executed { 0 } else { found.executed + 1 };
                // What a call on the stack machine returns appears only when it has.
                let is_result = |it: &Moment| {
                    matches!(cell.place, Place::Local { .. }) && it.stack.len() > now.stack.len()
                };
                for between in
                    all[since as usize..now.executed as usize].iter().filter(|it| !is_result(it))
                {
                    let same = cells(between).into_iter().find(|it| it.place == cell.place);
                    assert!(
                        same.is_none_or(|it| it.text == cell.text),
                        "{cell:?} at {}",
                        now.executed
                    );
                }
            }
        }
    }
}

#[test]
fn a_watchpoint_stops_after_each_write_in_both_directions() {
    for column in [Column::default(), on_stack_machine(Level::O0)] {
        let mut debugger = start(&c(WRITES), column);
        let Place::Memory { address, size } = slot(&run_to_line(&mut debugger, 6), "text") else {
            panic!("not in memory")
        };
        let watches = vec![Watchpoint { name: "text".into(), address, size }];
        debugger.set_breakpoints(Breakpoints { watches, ..Breakpoints::default() });
        let [first, second, end] = [(); 3].map(|()| go(&mut debugger, Stride::Breakpoint));
        assert_eq!(
            first.stack[0]
                .slots
                .iter()
                .filter(|it| it.value.as_ref().unwrap().note == "\"abcdef\"")
                .count(),
            1
        );
        assert_eq!(end.state, RunState::Exited { status: 5 });
        let back = [(); 3].map(|()| go_back(&mut debugger, Stride::Breakpoint).executed);
        assert_eq!(back, [second.executed, first.executed, 0]);
    }
}

const VICTIM: &str = "#include <stdio.h>
#include <stdlib.h>
void win(void) { *(volatile int *)0 = 1; }
void victim(void) {
    char name[8];
    fread(name, 1, 24, stdin);
}
int main(void) { victim(); }";

fn overflow(column: Column, return_address: u64) -> (Debugger, Moment) {
    let mut debugger = start(&c(VICTIM), column);
    let hex = format!("{}{:016x}", "41".repeat(16), return_address.swap_bytes());
    debugger.give_input(Some(&hex)).unwrap();
    let crash = go(&mut debugger, Stride::Breakpoint);
    (debugger, crash)
}

#[test]
fn a_crash_leads_back_to_the_write_that_changed_the_return_address() {
    const WIN: u64 = toyc::runtime::layout::IMAGE_START;
    for (target, line) in [(0x4242_4242_4242, 7), (WIN, 3)] {
        let (mut debugger, crash) = overflow(Column::default(), target);
        assert!(matches!(crash.state, RunState::Faulted { status: 139, .. }));
        assert_eq!(crash.line, Some(line));
        let clue = crash.clue.unwrap();
        let story =
            "The return address of `victim` was overwritten by the call of `fread` on line 6";
        assert!(clue.text.starts_with(story), "{}", clue.text);
        let write = obey(&mut debugger, clue.command);
        assert_eq!((write.inside.as_deref(), write.row), (Some("fread"), clue.row));
        assert!(write.clue.is_none());
        let after = go(&mut debugger, Stride::Instruction);
        assert!(after.stack[1].slots[0].is_overwritten && after.clue.is_some());
    }
}

#[test]
fn the_canary_catches_the_overflow_and_leads_back_to_it() {
    let (mut debugger, crash) = overflow(Column::default().with_flags("-fstack-protector"), 0);
    assert!(matches!(crash.state, RunState::Faulted { status: 134, .. }));
    let clue = crash.clue.unwrap();
    assert!(clue.text.starts_with("The canary of `victim` was overwritten by the call of `fread`"));
    assert_eq!(obey(&mut debugger, clue.command).line, Some(6));
}
