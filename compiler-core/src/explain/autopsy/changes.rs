//! What one level did to a function that the level before it did not, from the passes' remarks.
//!
//! There are far too many remarks to read. So they are grouped by pass, the passes are ranked, and
//! each is shown by its few most telling remarks and a count of the rest.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::code::Body;
use super::remarks::{MAJOR, Weight, bare_reason, change, scope, topic, weight};
use super::{Brief, Point, Specimen, quoted};
use crate::explain::rows::source_line;
use crate::explain::words::list;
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
    /// Whether it left no mark of its own in the assembly.
    pub is_housekeeping: bool,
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
        let is_new = |it: &&Remark| !known.contains(&identity(it));
        let teller = Teller { sources: &build.sources, brief };
        let new: Vec<&Remark> = made.iter().copied().filter(is_new).collect();
        let refused: Vec<_> = refused.into_iter().filter(is_new).collect();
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
            own.sort_by_cached_key(|it| (weight(it, self.sources), scope(it).is_some()));
            let best = weight(own.first()?, self.sources);
            let mut seen = FxHashSet::default();
            let telling = own.iter().take_while(|it| weight(it, self.sources) == best);
            // The same words about the same variable are no news on another line.
            let mut examples: Vec<_> = telling
                .filter(|it| {
                    seen.insert((self.line(it).filter(|_| topic(it).is_none()), bare_reason(it)))
                })
                .take(if best == Weight::Major { MOST_EXAMPLES } else { 1 })
                .collect();
            // These two passes work from the end of a function.
            if matches!(id, PassId::Inline | PassId::Unroll) {
                examples.sort_by_key(|it| it.origin.span.start);
            }
            Some(Optimization {
                pass: id.pass().name,
                title: id.pass().title,
                is_major: best == Weight::Major,
                is_housekeeping: best == Weight::Housekeeping,
                rank,
                remarks: own.len(),
                examples: examples.into_iter().map(|remark| self.point(remark)).collect(),
            })
        };
        let ranked = MAJOR.iter().copied().chain(others).enumerate();
        let mut groups: Vec<_> = ranked.filter_map(group).collect();
        groups.sort_by_key(|group| (!group.is_major, group.is_housekeeping));
        groups
    }

    fn line(&self, remark: &Remark) -> Option<u32> {
        source_line(self.sources, remark.origin.span)
    }

    fn point(&self, remark: &Remark) -> Point {
        let place =
            self.line(remark).map_or("Throughout".to_owned(), |line| format!("Line {line}"));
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
                && (MAJOR.contains(&pass)
                    || pass == PassId::CopyProp
                    || remark.outcome == Outcome::Removed && pass == PassId::Ssa)
                && !remark.before.contains("phi(");
            if let Some(line) = self.line(remark).filter(|_| takes_away) {
                let is_consequence = pass == PassId::Dce || remark.outcome == Outcome::Removed;
                let rank = (weight(remark, self.sources) != Weight::Major, is_consequence);
                let entry = best.entry(line).or_insert((rank, remark));
                *entry = if rank <= entry.0 { (rank, remark) } else { *entry };
            }
        }
        let file = self.sources.files().next().map(|(_, file)| file);
        let point = |&line: &u32| {
            let (_, remark) = best.get(&line)?;
            let title = PassId::from_name(remark.pass)?.pass().title;
            let text =
                Some(file?.line_text(line)).filter(|it| it.contains(char::is_alphanumeric))?;
            let subject = format!("Line {line}, {}", quoted(text));
            Some(self.brief.point(subject, format!("{} ({title})", bare_reason(remark))))
        };
        lines.filter_map(point).collect()
    }
}
