//! Every kind of step, in both directions, against a list of all the moments of the run.

use toyc::driver::{Breakpoints, Column, Command, Debugger, Moment, Stride};
use toyc::opt::Level;

use super::{c, go, go_back, moments, obey, on_stack_machine, start};

const PROGRAM: &str = "int putchar(int);
int fib(int n) {
    if (n < 2) return n;
    return fib(n - 1) +
        fib(n - 2);
}
int down(int n) { return n ? down(n - 1) + 1 : 0; }
int main(void) {
    for (volatile int i = 0; i < 3; i++)
        putchar('a' + (i ? fib(i + 2) : down(2)));
    return 0;
}";

fn debuggers() -> [Debugger; 3] {
    [Column::default(), Column::at(Level::O1), on_stack_machine(Level::O0)]
        .map(|column| start(&c(PROGRAM), column))
}

/// The line and the depth, if the next instruction has a line.
fn visit(moment: &Moment) -> Option<(u32, usize)> {
    Some((moment.line.filter(|_| moment.inside.is_none())?, moment.stack.len()))
}

/// Where a step from `from` should end, by its definition.
fn expected(all: &[Moment], from: usize, stride: Stride, backwards: bool) -> usize {
    let depth = all[from].stack.len();
    let deepest = if stride == Stride::Line { usize::MAX } else { depth };
    let within = |at: usize, deepest| visit(&all[at]).filter(|it| it.1 <= deepest);
    let fits = |&at: &usize| match stride {
        Stride::OverInstruction => all[at].stack.len() <= depth,
        Stride::Out => all[at].stack.len() < depth,
        _ => within(at, deepest).is_some_and(|it| backwards || Some(it) != visit(&all[from])),
    };
    if !backwards {
        return (from + 1..all.len() - 1).find(fits).unwrap_or(all.len() - 1);
    }
    let Some(last) = (0..from).rfind(fits) else { return 0 };
    if !matches!(stride, Stride::Line | Stride::OverLine) {
        return last;
    }
    let deepest = if stride == Stride::Line { deepest } else { all[last].stack.len() };
    let considered = (0..=last).rev().filter(|&at| within(at, deepest).is_some());
    considered.take_while(|&at| visit(&all[at]) == visit(&all[last])).last().unwrap()
}

#[test]
fn steps_end_where_their_definitions_say() {
    for mut debugger in debuggers() {
        let all = moments(&mut debugger);
        for from in (0..all.len() - 1).step_by(3) {
            for stride in [Stride::OverInstruction, Stride::Out, Stride::Line, Stride::OverLine] {
                for backwards in [false, true] {
                    debugger.begin(Command::GoTo { step: from as u64 });
                    while debugger.advance(1000) {}
                    let reached = obey(&mut debugger, Command::Move { stride, backwards }).executed;
                    let wanted = expected(&all, from, stride, backwards) as u64;
                    assert_eq!(reached, wanted, "{stride:?} from {from}, backwards: {backwards}");
                }
            }
        }
    }
}

#[test]
fn a_breakpoint_on_a_line_stops_once_a_visit_in_both_directions() {
    for mut debugger in debuggers() {
        debugger.set_breakpoints(Breakpoints { lines: vec![1], ..Breakpoints::default() });
        let hits = |debugger: &mut Debugger, step: fn(&mut Debugger, Stride) -> Moment| {
            let stops = std::iter::repeat_with(|| step(debugger, Stride::Breakpoint));
            stops.take_while(|it| it.reason.is_some()).map(|it| it.executed).collect::<Vec<_>>()
        };
        assert!(super::finish(&mut debugger).idle_lines.contains(&1));
        debugger.set_breakpoints(Breakpoints { lines: vec![10], ..Breakpoints::default() });
        let mut forwards = hits(&mut debugger, go);
        assert_eq!(forwards.len(), 3);
        forwards.reverse();
        assert_eq!(hits(&mut debugger, go_back), forwards);
    }
}

#[test]
fn a_breakpoint_stops_as_often_as_its_instruction_is_counted() {
    for mut debugger in debuggers() {
        let addresses = debugger.listing(Default::default()).addresses;
        for (row, times) in go(&mut debugger, Stride::Breakpoint).row_counts {
            let addresses = vec![addresses[row].unwrap()];
            debugger.set_breakpoints(Breakpoints { addresses, ..Breakpoints::default() });
            let mut hits =
                u64::from(obey(&mut debugger, Command::GoTo { step: 0 }).row == Some(row));
            while go(&mut debugger, Stride::Breakpoint).row == Some(row) {
                hits += 1;
            }
            assert_eq!(hits, times, "row {row}");
        }
    }
}

#[test]
fn a_distant_search_reports_its_progress() {
    let document = c("int main(void) {\nvolatile int i = 0;\nfor (;;) i++; }");
    let mut debugger = start(&document, Column::default());
    debugger.begin(Command::GoTo { step: 9_000_000 });
    while debugger.advance(1 << 20) {}
    debugger.set_breakpoints(Breakpoints { lines: vec![2], ..Breakpoints::default() });
    debugger.begin(Command::Move { stride: Stride::Breakpoint, backwards: true });
    let mut shares = Vec::new();
    while debugger.advance(500_000) {
        shares.push(debugger.progress().unwrap());
    }
    shares.pop();
    assert!(shares.is_sorted() && shares.last() > Some(&0.8), "{shares:?}");
    assert_eq!(super::finish(&mut debugger).line, Some(2));
}

#[test]
fn over_and_out_treat_an_inlined_call_as_a_call() {
    let document = c("volatile int v;
        static inline void both(int n) {
            v = n;
            v = n + 1; }
        int main(void) {
            both(v);
            v = 7; }");
    let mut debugger = start(&document, Column::at(Level::O2));
    assert_eq!(super::finish(&mut debugger).line, Some(6));
    assert_eq!(go(&mut debugger, Stride::OverLine).line, Some(7));
    assert_eq!(go_back(&mut debugger, Stride::OverLine).executed, 0);
    assert_eq!(go(&mut debugger, Stride::Line).line, Some(3));
    assert_eq!(go(&mut debugger, Stride::Out).line, Some(7));
}
