//! A run as the page drives it.

mod frames;
mod moving;
mod writes;

use toyc::driver::{
    Column, Command, Debugger, Document, Focus, Moment, RunRequest, RunState, Stride, Target,
};
use toyc::explain::run::Voice;
use toyc::opt::Level;

use crate::support::{c, toy};

fn on_stack_machine(level: Level) -> Column {
    Column { target: Target::Bytecode, ..Column::at(level) }
}

#[track_caller]
fn open(document: &Document, request: &RunRequest) -> Debugger {
    let (opening, debugger) = document.debug(request);
    debugger.unwrap_or_else(|| panic!("{opening:?}"))
}

#[track_caller]
fn start(document: &Document, column: Column) -> Debugger {
    open(document, &RunRequest { column, ..RunRequest::default() })
}

/// In slices so short that every phase of a search is interrupted.
fn finish(debugger: &mut Debugger) -> Moment {
    while debugger.advance(300) {}
    debugger.moment(&Focus::default(), false)
}

fn obey(debugger: &mut Debugger, command: Command) -> Moment {
    debugger.begin(command);
    finish(debugger)
}

fn go(debugger: &mut Debugger, stride: Stride) -> Moment {
    obey(debugger, Command::Move { stride, backwards: false })
}

fn go_back(debugger: &mut Debugger, stride: Stride) -> Moment {
    obey(debugger, Command::Move { stride, backwards: true })
}

/// Every moment of a short run, each a step after the last.
fn moments(debugger: &mut Debugger) -> Vec<Moment> {
    let mut moments = vec![obey(debugger, Command::GoTo { step: 0 })];
    while moments.last().unwrap().state == RunState::Ready {
        moments.push(go(debugger, Stride::Instruction));
    }
    moments
}

fn console(moment: &Moment) -> Vec<(Voice, &str)> {
    moment.console.iter().map(|passage| (passage.voice, passage.text.as_str())).collect()
}

#[test]
fn the_console_shows_input_where_it_was_typed_and_unwinds() {
    let document = toy("print(1); print(input() * 2);");
    let whole = [(Voice::Stdout, "1\n"), (Voice::Stdin, "21\n"), (Voice::Stdout, "42\n")];
    for column in [Column::default(), on_stack_machine(Level::O0)] {
        let mut debugger = start(&document, column.clone());
        assert_eq!(go(&mut debugger, Stride::Breakpoint).state, RunState::Waiting);
        assert!(debugger.give_input(Some("32 3")).unwrap_err().contains("`3`"));
        debugger.give_input(Some("0x32 \\x310a")).unwrap();
        assert_eq!(console(&finish(&mut debugger)), whole);
        assert_eq!(console(&go_back(&mut debugger, Stride::Breakpoint)), []);
        let end = go(&mut debugger, Stride::Breakpoint);
        assert_eq!(console(&end), whole);

        let input = vec![Some("32310a".to_owned())];
        let mut reopened = open(&document, &RunRequest { column, input, ..RunRequest::default() });
        let again = obey(&mut reopened, Command::GoTo { step: end.executed });
        assert_eq!((console(&again), &again.state), (whole.to_vec(), &end.state));
    }
}

#[test]
fn arguments_are_split_as_by_a_shell() {
    let document =
        c("int puts(const char *); int main(int n, char **words) { puts(words[2]); return n; }");
    let request = RunRequest { arguments: "a 'b c' d".into(), ..RunRequest::default() };
    let end = go(&mut open(&document, &request), Stride::Breakpoint);
    assert_eq!(console(&end), [(Voice::Stdout, "b c\n")]);
    assert_eq!(end.state, RunState::Exited { status: 4 });
}

#[test]
fn code_without_main_starts_on_a_call_of_its_first_function() {
    let (opening, debugger) =
        c("int second(int *a) { return a[1]; }").debug(&RunRequest::default());
    assert_eq!((opening.has_main, opening.call.as_str()), (false, "second([3, 1, 2])"));
    let RunState::Returned { outcome } = go(&mut debugger.unwrap(), Stride::Breakpoint).state
    else {
        panic!("it did not return")
    };
    assert_eq!(outcome.result.unwrap(), "1");
}
