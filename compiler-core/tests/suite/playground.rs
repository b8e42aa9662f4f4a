//! What the page is told about a program and about a run of it.

use std::time::Duration;

use toyc::driver::{Column, Debugger, Document, Language, Moment, RunState, Session, Target};
use toyc::explain::Voice;
use toyc::opt::Level;

fn toy(text: &str) -> Document {
    Document { language: Language::Toy, text: text.to_owned() }
}

fn c(text: &str) -> Document {
    Document { language: Language::C, text: text.to_owned() }
}

fn columns(levels: &[Level]) -> Vec<Column> {
    levels.iter().map(|&level| Column { level, ..Column::default() }).collect()
}

fn start(document: &Document, level: Level) -> Debugger {
    document.debug(level, Duration::ZERO).unwrap()
}

/// Every moment of a short run, each a step after the last.
fn moments(document: &Document, level: Level) -> Vec<Moment> {
    let mut debugger = start(document, level);
    let mut moments = vec![debugger.moment()];
    while moments.last().unwrap().state == RunState::Ready {
        debugger.mark();
        debugger.advance(1);
        moments.push(debugger.moment());
    }
    moments
}

fn innermost_slots(moment: &Moment) -> Vec<&str> {
    moment.stack.last().unwrap().slots.iter().map(|slot| slot.name.as_str()).collect()
}

#[test]
fn problems_are_placed_in_utf16_units() {
    let text = "// 🎉 한\nprint(/* 🎉 */ nope);";
    let comparison = Session::default().compare(&toy(text), &columns(&[Level::O0]));
    let place = &comparison.problems[0].place;
    let units: Vec<u16> = text.encode_utf16().collect();
    assert_eq!(String::from_utf16(&units[place.from..place.to]).unwrap(), "nope");
    assert_eq!(place.line, 2);
    assert!(comparison.output.is_none());
}

#[test]
fn a_line_that_vanishes_is_marked_and_says_why() {
    let document = toy("big = 0;\nif (big) {\nprint(500);\n}\n// a comment\nprint(2);\n");
    let (mut session, columns) = (Session::default(), columns(&[Level::O0, Level::O2]));
    let output = session.compare(&document, &columns).output.unwrap();
    let gone_at = |line| output.lines.iter().find(|mark| mark.line == line).unwrap().gone_in;
    assert_eq!((gone_at(3), gone_at(6)), (Some(1), None));

    let reports = session.report_line(&document, &columns, 3);
    assert!(reports[0].instructions > 0 && reports[0].decisions.is_empty());
    assert_eq!(reports[1].instructions, 0);
    assert!(reports[1].decisions[0].reason.contains("never runs"));
    let comment = session.report_line(&document, &columns, 5);
    assert!(comment[1].note.as_ref().unwrap().contains("even without optimization"));
}

#[test]
fn every_target_ties_its_instructions_to_lines() {
    let document = toy("fun product(a, b) {\nreturn a * b;\n}\nprint(product(6, 7));");
    for (target, mnemonic) in
        [(Target::X86, "imulq"), (Target::Bytecode, "mul"), (Target::Llvm, "mul")]
    {
        let (mut session, columns) = (Session::default(), [Column { target, ..Column::default() }]);
        let listing = &session.compare(&document, &columns).output.unwrap().listings[0];
        let on_line: Vec<_> = listing.rows.iter().filter(|row| row.line == Some(2)).collect();
        assert!(on_line.iter().any(|row| row.text == mnemonic), "{on_line:?}");
        assert_eq!(session.report_line(&document, &columns, 2)[0].instructions, on_line.len());
    }
}

#[test]
fn slots_come_with_the_prologue_and_go_with_the_epilogue() {
    let document = c("int one(void) { return 1; }\nint main(void) { long x = one(); return x; }");
    let mut seen: Vec<String> = moments(&document, Level::O0)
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
fn frames_tile_the_stack_down_to_rsp_at_every_step() {
    let document = c("
        #include <stdlib.h>
        __attribute__((noinline)) long eight(long a, long b, long c, long d, long e, long f, long g, long h) {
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
        let moments = moments(&document, level);
        assert_eq!(moments.last().unwrap().state, RunState::Exited { status: 32 });
        for moment in moments.iter().filter(|moment| !moment.stack.is_empty()) {
            let slots: Vec<_> = moment.stack.iter().flat_map(|frame| &frame.slots).collect();
            assert!(slots.is_sorted_by(|upper, lower| upper.address > lower.address));
            assert_eq!(slots.iter().filter(|slot| slot.pointers.contains(&"rsp")).count(), 1);
            assert!(slots.iter().all(|slot| slot.name != "unknown"), "{level:?}: {slots:#?}");
            for slot in slots.iter().filter(|slot| slot.name == "argument h") {
                assert_eq!(slot.value.as_ref().unwrap().reading, "8");
            }
        }
    }
}

#[test]
fn a_smashed_return_address_is_blamed_on_the_ret_with_its_frame_intact() {
    let document = c("void smash(long *at) { at[2] = 0x414243444546; }\n\
                      void victim(void) { long cell;\nsmash(&cell);\n}\n\
                      int main(void) { victim(); }");
    let last = moments(&document, Level::O0).pop().unwrap();
    assert!(matches!(last.state, RunState::Faulted { status: 139, .. }));
    assert_eq!(last.line, Some(4));
    let frame = last.stack.last().unwrap();
    assert_eq!(frame.function, "victim");
    assert_eq!(frame.slots[0].value.as_ref().unwrap().reading, "\"FEDCBA\"");
}

#[test]
fn deep_recursion_shows_main_and_the_innermost_frames() {
    let mut debugger = start(&toy("fun down(n) { return down(n + 1) + 1; }\ndown(0);"), Level::O0);
    while debugger.advance(1 << 20) {}
    let moment = debugger.moment();
    assert!(matches!(moment.state, RunState::Faulted { status: 139, .. }));
    assert_eq!(moment.stack[0].function, "main");
    let skipped: usize = moment.stack.iter().map(|frame| frame.skipped).sum();
    assert_eq!(skipped + moment.stack.len(), moment.stack.last().unwrap().depth + 1);
    assert!(moment.stack.len() < 50);
}

#[test]
fn the_console_shows_input_where_it_was_typed_and_unwinds() {
    let mut debugger = start(&toy("print(1); print(input() * 2);"), Level::O0);
    let console = |debugger: &mut Debugger| -> Vec<(Voice, String)> {
        debugger.moment().console.into_iter().map(|it| (it.voice, it.text)).collect()
    };
    debugger.advance(1000);
    assert_eq!(debugger.moment().state, RunState::Waiting);
    debugger.give_input(Some("21\n"));
    debugger.advance(1000);
    let whole = [(Voice::Stdout, "1\n"), (Voice::Stdin, "21\n"), (Voice::Stdout, "42\n")]
        .map(|(voice, text)| (voice, text.to_owned()));
    assert_eq!(console(&mut debugger), whole);
    while debugger.moment().executed > 0 {
        debugger.step_back();
    }
    assert_eq!(console(&mut debugger), []);
    debugger.advance(1000);
    assert_eq!(console(&mut debugger), whole);
}
