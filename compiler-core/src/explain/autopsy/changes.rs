//! What one level did to a function that the level before it did not, from the passes' remarks.
//!
//! There are far too many remarks to read. So they are grouped by pass, the passes are ranked, and
//! each is shown by its few most telling remarks and a count of the rest.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::code::Body;
use super::{Brief, Point, Specimen, quoted};
use crate::explain::rows::source_line;
use crate::explain::words::{count, list};
use crate::ir::Share;
use crate::opt::{PASSES, PassId};
use crate::source::SourceMap;
use crate::trace::{Outcome, Remark};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// The label of the level before.
    pub since: Option<String>,
    /// If the instructions are the same as there.
    pub unchanged: Option<Point>,
    /// The weightiest first.
    pub optimizations: Vec<Optimization>,
    pub refusals: Vec<Optimization>,
    pub vanished: Vec<Point>,
    /// The titles of the passes that changed it at the level before, and are off at this one.
    pub left_out: Vec<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Optimization {
    /// As in `-fno-NAME`.
    pub pass: &'static str,
    pub title: &'static str,
    /// Whether it is more than tidying up.
    pub is_major: bool,
    /// Lower is weightier.
    #[serde(skip)]
    pub rank: usize,
    pub remarks: usize,
    pub examples: Vec<Point>,
}

/// A function in one specimen.
pub struct Stage<'a> {
    pub specimen: &'a Specimen,
    pub body: Option<&'a Body>,
    pub remarks: &'a [&'a Remark],
}

/// The passes that a reader should hear of first, in that order. The others follow as in the table.
#[rustfmt::skip]
const MAJOR: &[PassId] = {
    use PassId::*;
    &[
        Vectorize, Accumulator, TailRecursion, Indvars, StateMachines, InlineRecursion, Inline,
        BaseCases, Unroll, PureCalls, Sccp, Licm, Promote, Sroa, Loads, Cse, DeadStores,
        PartialUnroll, IfConvert, TailCalls, Thread, RangeTests, Fold, Regalloc, Strength, Dce,
    ]
};

const MOST_EXAMPLES: usize = 3;

pub fn by_function(specimen: &Specimen) -> FxHashMap<&str, Vec<&Remark>> {
    let mut groups: FxHashMap<&str, Vec<&Remark>> = FxHashMap::default();
    let records = specimen.build.iter().filter_map(|build| build.records.as_ref());
    for remark in records.flat_map(|records| &records.remarks) {
        groups.entry(&remark.function).or_default().push(remark);
    }
    groups
}

impl Changes {
    /// None where there are no records, or there is nothing to tell.
    pub fn of(stage: &Stage, before: Option<Stage>, brief: &Brief) -> Option<Changes> {
        let build = stage.specimen.build.as_ref().filter(|build| build.records.is_some())?;
        if before.is_none() && stage.remarks.is_empty() {
            return None;
        }
        let identity = |it: &Remark| (it.pass, it.origin.span, it.outcome == Outcome::Refused);
        let known: FxHashSet<_> =
            before.iter().flat_map(|it| it.remarks).map(|it| identity(it)).collect();
        let (refused, made): (Vec<&Remark>, Vec<&Remark>) =
            stage.remarks.iter().partition(|it| it.outcome == Outcome::Refused);
        // A pass that runs again may do what it could not at first.
        let done: FxHashSet<_> =
            made.iter().map(|it| (it.pass, it.origin.span, it.origin.inlined)).collect();
        let still_stands =
            |it: &&Remark| !done.contains(&(it.pass, it.origin.span, it.origin.inlined));
        let is_new = |it: &&Remark| !known.contains(&identity(it));
        let teller = Teller { sources: &build.sources, brief };
        let new: Vec<&Remark> = made.iter().copied().filter(is_new).collect();
        let refused: Vec<&Remark> =
            refused.into_iter().filter(still_stands).filter(is_new).collect();
        let mut changes = Changes {
            since: before.as_ref().map(|it| it.specimen.version.label.clone()),
            optimizations: teller.by_pass(&new),
            refusals: teller.by_pass(&refused),
            left_out: before.iter().flat_map(|it| it.passes_missing_from(stage)).collect(),
            ..Changes::default()
        };
        if let Some((before, old)) = before.as_ref().and_then(|it| Some((it, it.body?)))
            && let Some(body) = stage.body
        {
            if body.is_same_as(old) {
                let label = &before.specimen.version.label;
                let why = changes.why_unchanged(stage, before);
                changes.unchanged =
                    Some(brief.point(format!("The instructions are the same as at {label}"), why));
                changes.optimizations.clear();
            } else {
                changes.vanished = teller.vanished(old.lines.difference(&body.lines), &made);
            }
        }
        Some(changes)
    }

    fn why_unchanged(&self, stage: &Stage, before: &Stage) -> String {
        let titles =
            |groups: &[Optimization]| list(&groups.iter().map(|it| it.title).collect::<Vec<_>>());
        let added = PASSES.iter().filter(|pass| stage.has(pass.id) && !before.has(pass.id));
        let added: Vec<&str> = added.map(|pass| pass.title).collect();
        let label = &stage.specimen.version.label;
        match added.len() {
            _ if !self.optimizations.is_empty() => {
                format!(
                    "{label} adds rewrites by {}, but they lead to the same code",
                    titles(&self.optimizations)
                )
            }
            _ if !self.refusals.is_empty() => {
                format!(
                    "{label} makes no further rewrite. It considered {}, as told below",
                    titles(&self.refusals)
                )
            }
            0 => format!("{label} adds no pass, and its other limits make no difference here"),
            1..=3 => format!("{label} adds {}, which found nothing to change here", list(&added)),
            many => {
                format!("none of the {many} passes that {label} adds found anything to change here")
            }
        }
    }
}

impl Stage<'_> {
    fn has(&self, pass: PassId) -> bool {
        let records = self.specimen.build.as_ref().and_then(|build| build.records.as_ref());
        records.is_some_and(|records| records.passes.contains(pass))
    }

    fn passes_missing_from(&self, other: &Stage) -> Vec<&'static str> {
        let has_fired =
            |name| self.remarks.iter().any(|it| it.pass == name && it.outcome != Outcome::Refused);
        let missing = PASSES.iter().filter(|pass| !other.has(pass.id) && has_fired(pass.name));
        missing.map(|pass| pass.title).collect()
    }
}

struct Teller<'a> {
    sources: &'a SourceMap,
    brief: &'a Brief,
}

impl Teller<'_> {
    fn by_pass(&self, remarks: &[&Remark]) -> Vec<Optimization> {
        let others = PASSES.iter().map(|pass| pass.id).filter(|id| !MAJOR.contains(id));
        let group = |(rank, id): (usize, PassId)| {
            let mut own: Vec<&Remark> =
                remarks.iter().copied().filter(|it| it.pass == id.pass().name).collect();
            own.sort_by_cached_key(|remark| (self.is_routine(remark), scope(remark).is_some()));
            let is_refusal = own.first()?.outcome == Outcome::Refused;
            let is_major = is_refusal || MAJOR.contains(&id) && !self.is_routine(own[0]);
            let mut seen = FxHashSet::default();
            let telling = own.iter().filter(|it| !is_major || !self.is_routine(it));
            let examples = telling.filter(|it| seen.insert((self.line(it), bare_reason(it))));
            let examples = examples.take(if is_major { MOST_EXAMPLES } else { 1 });
            Some(Optimization {
                pass: id.pass().name,
                title: id.pass().title,
                is_major,
                rank,
                remarks: own.len(),
                examples: examples.map(|remark| self.point(remark)).collect(),
            })
        };
        let ranked = MAJOR.iter().copied().chain(others).enumerate();
        let mut groups: Vec<_> = ranked.filter_map(group).collect();
        groups.sort_by_key(|group| !group.is_major);
        groups
    }

    /// Some passes mostly sweep up behind the others. What they do is news only if it is about an
    /// expression that the user wrote, in all its runs, and does more than pass a value on.
    fn is_routine(&self, remark: &Remark) -> bool {
        let value = remark.before.split_once(" = ").map_or("", |(_, value)| value);
        let is_copy = !value.is_empty() && !value.contains([' ', '('])
            || ["phi(", "trunc "].iter().any(|start| value.starts_with(start));
        let is_about_a_part = remark.origin.share != Share::default();
        match PassId::from_name(remark.pass) {
            _ if remark.outcome == Outcome::Refused => false,
            _ if !is_about_a_part && remark.reason.contains("undefined behaviour") => false,
            Some(PassId::Fold | PassId::Dce | PassId::Sccp | PassId::Cse | PassId::CopyProp) => {
                is_copy || is_about_a_part || !bare_reason(remark).contains('`')
            }
            // The scaling of an index is not written anywhere.
            Some(PassId::Strength) => {
                !self.sources.text(remark.origin.span).contains(['*', '/', '%'])
            }
            _ => false,
        }
    }

    fn line(&self, remark: &Remark) -> Option<u32> {
        source_line(self.sources, remark.origin.span)
    }

    fn point(&self, remark: &Remark) -> Point {
        let place = self.line(remark).map_or("Here".to_owned(), |line| format!("Line {line}"));
        let subject = match scope(remark) {
            Some(scope) => format!("{place} ({scope})"),
            None => place,
        };
        Point { change: change(remark), ..self.brief.point(subject, bare_reason(remark)) }
    }

    /// The lines that had instructions and have none now, each with the last remark that tells why.
    fn vanished<'a>(&self, lines: impl Iterator<Item = &'a u32>, made: &[&Remark]) -> Vec<Point> {
        let mut best: FxHashMap<u32, (_, &Remark)> = FxHashMap::default();
        for &remark in made.iter().filter(|it| it.origin.inlined.is_none()) {
            let Some(pass) = PassId::from_name(remark.pass) else { continue };
            let takes_away = !matches!(remark.outcome, Outcome::Added(_))
                && (MAJOR.contains(&pass) || pass == PassId::CopyProp)
                && !remark.before.contains("phi(");
            if let Some(line) = self.line(remark).filter(|_| takes_away) {
                let is_consequence = pass == PassId::Dce || remark.outcome == Outcome::Removed;
                let rank = (self.is_routine(remark), is_consequence);
                let entry = best.entry(line).or_insert((rank, remark));
                *entry = if rank <= entry.0 { (rank, remark) } else { *entry };
            }
        }
        let file = self.sources.files().next().map(|(_, file)| file);
        let point = |&line: &u32| {
            let (_, remark) = best.get(&line)?;
            let title = PassId::from_name(remark.pass)?.pass().title;
            let subject = format!("Line {line}, {}", quoted(file?.line_text(line)));
            Some(self.brief.point(subject, format!("{} ({title})", bare_reason(remark))))
        };
        lines.filter_map(point).collect()
    }
}

/// Which copy of the source it is about, such as "inlined into `main` on line 9".
fn scope(remark: &Remark) -> Option<&str> {
    Some(remark.reason.strip_prefix('(')?.split_once(") ")?.0)
}

fn bare_reason(remark: &Remark) -> &str {
    &remark.reason[scope(remark).map_or(0, |scope| scope.len() + "() ".len())..]
}

fn change(remark: &Remark) -> Option<String> {
    let code = |text: &str| match text.lines().collect::<Vec<_>>()[..] {
        ref lines @ ([] | [_] | [_, _]) => {
            lines.iter().map(|line| quoted(&without_types(line))).collect::<Vec<_>>().join(", ")
        }
        ref lines => count(lines.len(), "operation"),
    };
    let before = code(&remark.before);
    Some(match &remark.outcome {
        // Its list of registers is from before the peephole pass.
        _ if remark.pass == PassId::Regalloc.pass().name => return None,
        _ if remark.pass == PassId::OmitFramePointer.pass().name => return None,
        Outcome::Refused => return None,
        Outcome::Removed => format!("removes {before}"),
        Outcome::Added(after) if after.is_empty() => return None,
        Outcome::Added(after) => format!("adds {}", code(after)),
        Outcome::Rewritten(after) if after.starts_with("the ") => format!("{before} → {after}"),
        Outcome::Rewritten(after) => {
            format!("{before} → {}", code(after.split(" in place of ").next().unwrap_or(after)))
        }
    })
}

/// A line of IR, less what only the verifier cares for.
fn without_types(line: &str) -> String {
    let is_type = |name: &str| {
        let name = name.trim_end_matches([',', ')']);
        name == "ptr" || name.starts_with(['i', 'f']) && name[1..].starts_with(char::is_numeric)
    };
    let line =
        ["[unchecked]", "[typed]"].iter().fold(line.to_owned(), |line, it| line.replace(it, ""));
    let line = match line.split_once(" = ") {
        Some((result, value))
            if let Some((name, kind)) = result.rsplit_once(": ")
                && is_type(kind) =>
        {
            format!("{name} = {value}")
        }
        _ => line,
    };
    let words = line.split_whitespace().map(|word| match word.rsplit_once(':') {
        Some((value, kind)) if is_type(kind) => {
            value.to_owned() + kind.trim_start_matches(char::is_alphanumeric)
        }
        _ => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
