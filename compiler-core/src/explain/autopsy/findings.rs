//! The report's opening: what the measurements come to.

use std::collections::BTreeSet;

use super::{Ending, FunctionReport, Run, Version, quoted};
use crate::explain::words::{capitalized, count, grouped, list};
use crate::opt::Level;

/// A row of the table of measurements.
pub struct Measure {
    pub title: &'static str,
    /// What a greater value means.
    worse: &'static str,
    pub of: fn(&Version) -> Option<u64>,
}

const BYTES: Measure = Measure {
    title: "Bytes of code",
    worse: "has more bytes of code",
    of: |it| Some(it.size?.bytes),
};

pub const EXECUTED: Measure = Measure {
    title: "Instructions executed",
    worse: "executes more instructions",
    of: |it| Some(it.run.as_ref()?.counts.instructions),
};

pub const MEASURES: [Measure; 8] = [
    Measure { title: "Instructions in the code", worse: "", of: |it| Some(it.size?.instructions) },
    BYTES,
    EXECUTED,
    Measure {
        title: "Loads",
        worse: "loads more often",
        of: |it| Some(it.run.as_ref()?.counts.loads),
    },
    Measure {
        title: "Stores",
        worse: "stores more often",
        of: |it| Some(it.run.as_ref()?.counts.stores),
    },
    Measure {
        title: "Branches",
        worse: "branches more often",
        of: |it| Some(it.run.as_ref()?.counts.branches),
    },
    Measure {
        title: "Calls",
        worse: "makes more calls",
        of: |it| Some(it.run.as_ref()?.counts.calls),
    },
    Measure {
        title: "Peak stack, in bytes",
        worse: "takes more bytes of stack",
        of: |it| Some(it.run.as_ref()?.counts.peak_stack),
    },
];

pub fn findings(versions: &[Version], functions: &[FunctionReport]) -> Vec<String> {
    let own: Vec<&Version> = versions.iter().filter(|it| it.compiler.is_none()).collect();
    let mut findings: Vec<String> = agreement(versions).into_iter().chain(gain(&own)).collect();
    findings.extend(main_changes(functions));
    findings.extend(own.iter().enumerate().filter_map(|(index, it)| setback(it, &own[..index])));
    findings.extend(rivals(versions));
    findings
}

/// Only whole runs can be compared.
fn has_finished(version: &Version) -> bool {
    let ending = version.run.as_ref().map(|run| &run.ending);
    matches!(ending, Some(Ending::Exited { .. } | Ending::Returned { .. }))
}

fn agreement(versions: &[Version]) -> Vec<String> {
    let runs = versions.iter().filter_map(|it| Some((it.label.as_str(), it.run.as_ref()?)));
    let (stopped, ended): (Vec<_>, Vec<_>) =
        runs.partition(|(_, run)| run.ending == Ending::Stopped);
    let mut groups: Vec<(Vec<&str>, &Run)> = Vec::new();
    for (label, run) in ended {
        match groups.iter_mut().find(|(_, other)| behave_alike(run, other)) {
            Some((labels, _)) => labels.push(label),
            None => groups.push((vec![label], run)),
        }
    }
    let mut findings = Vec::new();
    match &groups[..] {
        [] => {}
        [(_, run)] if versions.len() == 1 => findings.push(capitalized(&behaviour(run)) + "."),
        [(labels, run)] if labels.len() == 1 => {
            findings.push(format!("At {} {}.", labels[0], behaviour(run)))
        }
        [(labels, run)] => {
            let who = match labels.len() {
                all if all < versions.len() => list(labels),
                2 => "Both versions".to_owned(),
                all => format!("All {all} versions"),
            };
            findings.push(format!("{who} give the same output and result: {}.", behaviour(run)));
        }
        _ => {
            let each = groups
                .iter()
                .map(|(labels, run)| format!("At {} {}.", list(labels), behaviour(run)));
            findings.push(format!(
                "The versions do not behave alike. {} That happens when a program has undefined or \
                 unspecified behaviour, or depends on the clock or on addresses; otherwise a \
                 compiler is at fault.",
                each.collect::<Vec<_>>().join(" ")
            ));
        }
    }
    if !stopped.is_empty() {
        let labels: Vec<&str> = stopped.iter().map(|&(label, _)| label).collect();
        findings.push(format!(
            "At {} the run had not ended at the limit, and was stopped. Those counts cover only a \
             part of it, and are not compared.",
            list(&labels)
        ));
    }
    findings
}

fn behave_alike(one: &Run, other: &Run) -> bool {
    let endings_match = match (&one.ending, &other.ending) {
        (Ending::Faulted { status, .. }, Ending::Faulted { status: other, .. }) => status == other,
        (one, other) => one == other,
    };
    endings_match && (one.output_bytes, one.output_hash) == (other.output_bytes, other.output_hash)
}

fn behaviour(run: &Run) -> String {
    let is_whole = run.output.len() as u64 == run.output_bytes;
    let text = run.output.trim_end_matches('\n').replace('\n', "\\n");
    let is_legible =
        !text.trim().is_empty() && text.len() <= 60 && !text.contains(char::is_control);
    let output = match run.output_bytes {
        0 => "prints nothing".to_owned(),
        _ if is_whole && is_legible => format!("prints {}", quoted(&text)),
        1 => "prints 1 byte".to_owned(),
        bytes => format!("prints {} bytes", grouped(bytes)),
    };
    match &run.ending {
        Ending::Exited { status } => format!("the program {output} and exits with status {status}"),
        Ending::Returned { outcome } => {
            let mut parts = vec![output];
            parts.extend(outcome.iter().map(|line| match line.strip_prefix("returned ") {
                Some(result) => format!("returns {}", quoted(result)),
                None => format!("leaves {}", quoted(line)),
            }));
            format!("the call {}", list(&parts))
        }
        Ending::Faulted { line, message, .. } => {
            let place = line.map_or(String::new(), |line| format!(" on line {line}"));
            format!("the program {output} and then faults{place} ({message})")
        }
        Ending::Stopped => format!("the program {output}"),
    }
}

/// The best level against the first.
fn gain(own: &[&Version]) -> Option<String> {
    let (first, later) = own.split_first()?;
    let finished: Vec<&Version> = later.iter().copied().filter(|it| has_finished(it)).collect();
    let (measure, later, [singular, plural]) = match has_finished(first) && !finished.is_empty() {
        true => (EXECUTED.of, &finished[..], ["executes", "execute"]),
        false => (MEASURES[0].of, later, ["has", "have"]),
    };
    let (from, to) = (measure(first)?, later.iter().filter_map(|it| measure(it)).min()?);
    let best = later.iter().filter(|it| measure(it) == Some(to));
    let best: Vec<&str> = best.map(|it| it.label.as_str()).collect();
    let ratio = match (from * 10 + to / 2) / to.max(1) {
        _ if from * 100 <= to * 101 => return None,
        tenths @ 20.. => format!("{}.{} times as many", tenths / 10, tenths % 10),
        _ => format!("{}% more", ((from - to) * 100 + to / 2) / to.max(1)),
    };
    let verb = if best.len() == 1 { singular } else { plural };
    let (best, first, to, from) = (list(&best), &first.label, grouped(to), grouped(from));
    Some(format!(
        "{best} {verb} the fewest instructions, {to}. {first} {singular} {from}, which is {ratio}."
    ))
}

/// For the few functions that do the most work, the weightiest passes.
fn main_changes(functions: &[FunctionReport]) -> Vec<String> {
    const MOST_FUNCTIONS: usize = 4;
    let summary = |function: &FunctionReport| {
        let changes = function.versions.iter().filter_map(|it| it.changes.as_ref());
        let passes = changes.flat_map(|it| &it.optimizations).filter(|it| it.is_major);
        let ranked: BTreeSet<_> = passes.map(|pass| (pass.rank, pass.title)).collect();
        let titles: Vec<&str> = ranked.into_iter().take(4).map(|(_, title)| title).collect();
        let first = function.versions.first()?.code.as_ref().filter(|it| it.executed != Some(0))?;
        let text =
            format!("The main optimizations in {}: {}.", quoted(&function.name), list(&titles));
        (!titles.is_empty()).then_some((first.executed.unwrap_or(first.instructions), text))
    };
    let mut summaries: Vec<(u64, String)> = functions.iter().filter_map(summary).collect();
    summaries.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
    summaries.into_iter().take(MOST_FUNCTIONS).map(|(_, text)| text).collect()
}

/// Where a level does worse than the one below it. -Os is above -O2 only in its care for size.
fn setback(version: &Version, earlier: &[&Version]) -> Option<String> {
    let lower = earlier.last()?;
    let is_for_size = version.level == Level::Os && lower.level >= Level::O2;
    let are_comparable = has_finished(version) && has_finished(lower) && !is_for_size;
    let counted = MEASURES[2..].iter().filter(|_| are_comparable).chain([&BYTES]);
    let worse = counted.filter_map(|Measure { worse, of, .. }| {
        let (now, then) = (of(version)?, of(lower)?);
        (now > then).then(|| format!("{worse} ({} against {})", grouped(now), grouped(then)))
    });
    let mut worse: Vec<String> = worse.collect();
    // Times differ from run to run, so all of one's have to be above all of the other's.
    if let (Some(now), Some(then)) = (&version.timing, &lower.timing)
        && now.fastest_microseconds > then.slowest_microseconds.max(SHORTEST_TIME)
        && !is_for_size
    {
        let [now, then] = [now, then].map(|it| milliseconds(it.fastest_microseconds));
        worse.insert(0, format!("takes longer ({now} ms against {then})"));
    }
    let (label, lower) = (&version.label, &lower.label);
    (!worse.is_empty())
        .then(|| format!("{label} does worse than {lower} in that it {}.", list(&worse)))
}

/// In microseconds. Below it, starting the process is much of the time.
const SHORTEST_TIME: u64 = 10_000;

pub fn milliseconds(microseconds: u64) -> String {
    format!("{}.{}", grouped(microseconds / 1000), microseconds % 1000 / 100)
}

/// The other compilers at the highest level that there is for speed.
fn rivals(versions: &[Version]) -> Option<String> {
    let own = versions.iter().filter(|it| it.compiler.is_none());
    let own = own.max_by_key(|it| (it.level != Level::Os, it.level))?;
    let (measure, which) =
        if has_finished(own) { (EXECUTED.of, "executed") } else { (MEASURES[0].of, "in the code") };
    let is_comparable =
        |it: &&Version| it.level == own.level && (has_finished(it) || !has_finished(own));
    let figure =
        |it: &Version| Some(format!("{}'s {}", it.compiler.as_ref()?, grouped(measure(it)?)));
    let others: Vec<String> = versions.iter().filter(is_comparable).filter_map(figure).collect();
    let ours = grouped(measure(own)?);
    (!others.is_empty()).then(|| {
        format!("Instructions {which} at {}: toyc's {ours}, against {}.", own.label, list(&others))
    })
}

pub fn notes(versions: &[Version]) -> impl Iterator<Item = String> {
    let mut runs = versions.iter().filter_map(|it| it.run.as_ref());
    let mut timings = versions.iter().filter_map(|it| it.timing.as_ref()).peekable();
    let mut notes = Vec::new();
    if runs.clone().next().is_some() {
        notes.push(
            "The counts come from the emulator, where a function of the C library is mostly one \
             instruction. Pushes and calls count as stores, pops and returns as loads, and the peak \
             stack leaves out the red zone. Counts are not time: a load that misses the cache can \
             cost as much as hundreds of additions."
                .to_owned(),
        );
    }
    if runs.any(|run| run.ran_out_of_input) {
        notes.push(
            "The program read all the input that it was given, and then found its end.".to_owned(),
        );
    }
    if let Some(fewest) = timings.clone().map(|timing| timing.runs).min() {
        let or_more = if timings.clone().all(|it| it.runs == fewest) { "" } else { " or more" };
        let runs = count(fewest, "run") + or_more;
        notes.push(format!("A time is the fastest of {runs} on this machine, start-up included."));
        if timings.all(|timing| timing.fastest_microseconds < SHORTEST_TIME) {
            notes.push(
                "These runs are too short for their times to tell the versions apart.".to_owned(),
            );
        }
    }
    let problems =
        versions.iter().filter_map(|it| Some(format!("{}: {}.", it.label, it.problem.as_ref()?)));
    notes.into_iter().chain(problems)
}
