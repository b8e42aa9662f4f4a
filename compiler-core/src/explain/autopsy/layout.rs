//! A report arranged for reading, as blocks that any format can draw.

use serde::Serialize;

use super::changes::{Changes, Optimization};
use super::code::{Body, ListingLine};
use super::findings::{EXECUTED, MEASURES, milliseconds};
use super::frame::FrameNotes;
use super::{Ending, FunctionReport, FunctionVersion, Point, Report, Version, quoted};
use crate::explain::words::{capitalized, count, grouped, list};

/// All text is prose, in which backticks mark code, except that of `Code`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportBlock"))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Block {
    /// Its depth is from 1 to 4.
    Heading {
        depth: u8,
        text: String,
    },
    Paragraph {
        text: String,
    },
    List {
        items: Vec<Item>,
    },
    /// The first cell of each row is its title.
    Table {
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Chart {
        title: String,
        bars: Vec<Bar>,
    },
    Code {
        text: String,
    },
    /// Code, with what there is to say about it at its side if there is room.
    Commented {
        code: String,
        comments: Vec<Block>,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportItem"))]
pub struct Item {
    /// In bold, before the text.
    pub lead: Option<String>,
    pub text: String,
    /// In small print, after it.
    pub aside: Option<String>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportBar"))]
pub struct Bar {
    pub label: String,
    /// Of the longest bar.
    pub percent: u8,
    pub value: String,
}

/// What a worksheet has in place of an answer.
const BLANK: &str = "…………………………………………";
const UNKNOWN: &str = "–";

impl Report {
    pub fn blocks(&self) -> Vec<Block> {
        let kind = if self.is_worksheet { "Worksheet on" } else { "Autopsy of" };
        let mut blocks = vec![heading(1, format!("{kind} {}", quoted(&self.file)))];
        if self.is_worksheet {
            blocks.push(paragraph(
                "Fill in each blank with the reason, or with what the slot holds.",
            ));
        }
        blocks.extend(bullets(self.findings.iter().map(plain_item)));
        blocks.push(heading(2, "The whole program"));
        blocks.extend(
            self.call.iter().map(|call| paragraph(format!("Each run is of {}.", quoted(call)))),
        );
        blocks.push(self.measurements());
        blocks.extend(self.chart());
        blocks.extend(self.notes.iter().map(paragraph));
        blocks.extend(self.functions.iter().flat_map(|function| self.function(function)));
        blocks
    }

    /// A table with a column for each version. Rows with nothing in them are left out.
    fn table(&self, rows: Vec<(String, Vec<Option<String>>)>) -> Block {
        let labels = self.versions.iter().map(|version| version.label.clone());
        let rows = rows.into_iter().filter(|(_, cells)| cells.iter().any(Option::is_some));
        let rows = rows.map(|(title, cells)| {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or(UNKNOWN.to_owned()));
            [title].into_iter().chain(cells).collect()
        });
        Block::Table {
            head: ["Version".to_owned()].into_iter().chain(labels).collect(),
            rows: rows.collect(),
        }
    }

    fn measurements(&self) -> Block {
        let row = |title: &str, cell: &dyn Fn(&Version) -> Option<String>| {
            (title.to_owned(), self.versions.iter().map(cell).collect())
        };
        let mut rows: Vec<_> = MEASURES
            .iter()
            .map(|it| row(it.title, &|version| (it.of)(version).map(grouped)))
            .collect();
        rows.push(row("The run", &|version| {
            Some(match version.run.as_ref()?.ending {
                Ending::Exited { status } => format!("exits with {status}"),
                Ending::Returned { .. } => "returns".to_owned(),
                Ending::Faulted { .. } => "faults".to_owned(),
                Ending::Stopped => "is stopped".to_owned(),
            })
        }));
        rows.push(row("Native time, in ms", &|it| {
            Some(milliseconds(it.timing.as_ref()?.fastest_microseconds))
        }));
        let timing = self.versions.iter().find_map(|version| version.timing.as_ref());
        for (name, _) in timing.iter().flat_map(|timing| &timing.counters) {
            rows.push(row(&format!("Native {name}"), &|version| {
                let mut counters = version.timing.as_ref()?.counters.iter();
                counters.find(|counter| counter.0 == *name).map(|counter| grouped(counter.1))
            }));
        }
        self.table(rows)
    }

    fn chart(&self) -> Option<Block> {
        let has_ended =
            |it: &&Version| it.run.as_ref().is_some_and(|run| run.ending != Ending::Stopped);
        let counts =
            self.versions.iter().filter(has_ended).filter_map(|it| Some((it, (EXECUTED.of)(it)?)));
        let most = counts.clone().map(|(_, executed)| executed).max()?.max(1);
        let bar = |(version, executed): (&Version, u64)| Bar {
            label: version.label.clone(),
            percent: (executed * 100).div_ceil(most) as u8,
            value: grouped(executed),
        };
        let bars: Vec<Bar> = counts.map(bar).collect();
        (bars.len() > 1).then(|| Block::Chart { title: EXECUTED.title.to_owned(), bars })
    }

    fn function(&self, function: &FunctionReport) -> Vec<Block> {
        let mut blocks = vec![heading(2, format!("Function {}", quoted(&function.name)))];
        let has_records = function
            .versions
            .iter()
            .any(|it| it.code.as_ref().is_some_and(|code| code.stack.is_some()));
        if has_records && !function.source.is_empty() {
            let lines = function.source.iter().map(|(number, text)| format!("{number:>3}  {text}"));
            blocks.push(Block::Code { text: join_lines(lines) });
        }
        blocks.push(self.summary(function));
        for (version, own) in self.versions.iter().zip(&function.versions) {
            if version.size.is_none() {
                continue;
            }
            blocks.push(heading(3, format!("{}, {}", quoted(&function.name), version.label)));
            let mut comments: Vec<Block> = own.frame.iter().flat_map(frame_blocks).collect();
            comments.extend(own.changes.iter().flat_map(change_blocks));
            let is_unchanged = own.changes.as_ref().is_some_and(|it| it.unchanged.is_some());
            match own.code.as_ref().map(|body| listing_text(&body.listing)) {
                None => blocks
                    .extend([paragraph("It has no code of its own.")].into_iter().chain(comments)),
                Some(_) if is_unchanged => blocks.extend(comments),
                Some(text) if comments.is_empty() => blocks.push(Block::Code { text }),
                Some(code) => blocks.push(Block::Commented { code, comments }),
            }
        }
        blocks
    }

    fn summary(&self, function: &FunctionReport) -> Block {
        let row = |title: &str, cell: fn(&FunctionVersion, &Body) -> Option<String>| {
            let cells = function.versions.iter().map(|it| cell(it, it.code.as_ref()?));
            (title.to_owned(), cells.collect())
        };
        self.table(vec![
            row("Where variables live", |version, body| {
                let names =
                    abridged(body.stack.as_ref()?.variables.iter().map(|it| quoted(it)).collect());
                Some(match (names.is_empty(), version.frame.is_some()) {
                    (true, true) => return None,
                    (true, false) => "registers".to_owned(),
                    (false, true) => format!("the stack: {names}"),
                    (false, false) => format!("registers; the stack: {names}"),
                })
            }),
            row("Stack, in bytes", |_, body| {
                let stack = body.stack.as_ref()?;
                Some(match stack.red_zone_bytes {
                    0 => grouped(stack.bytes.into()),
                    red => format!("{} ({red} in the red zone)", stack.bytes),
                })
            }),
            row("Calls in the code", |_, body| Some(calls_text(&body.calls))),
            row("Instructions", |_, body| Some(grouped(body.instructions))),
            row("Bytes", |_, body| Some(grouped(body.bytes))),
            row("Instructions executed", |_, body| body.executed.map(grouped)),
        ])
    }
}

fn calls_text(calls: &[String]) -> String {
    let mut sorted: Vec<&String> = calls.iter().collect();
    sorted.sort();
    let each = sorted.chunk_by(|one, other| one == other).map(|same| match same.len() {
        1 => same[0].clone(),
        times => format!("{} × {times}", same[0]),
    });
    if calls.is_empty() { "none".to_owned() } else { abridged(each.collect()) }
}

/// As many as a table's cell has room for.
fn abridged(mut names: Vec<String>) -> String {
    const MOST: usize = 8;
    let rest = names.split_off(names.len().min(MOST));
    names.extend((!rest.is_empty()).then(|| format!("and {} more", rest.len())));
    names.join(", ")
}

fn frame_blocks(frame: &FrameNotes) -> Vec<Block> {
    let rows = frame.slots.iter().map(|slot| {
        let holds = slot.holds.clone().unwrap_or(BLANK.to_owned());
        vec![quoted(&slot.address), grouped(slot.bytes.into()), holds]
    });
    let head = ["Slot", "Bytes", "Holds"].map(str::to_owned).to_vec();
    let table = Block::Table { head, rows: rows.collect() };
    [table].into_iter().chain(bullets(frame.observations.iter().map(point_item))).collect()
}

fn change_blocks(changes: &Changes) -> Vec<Block> {
    let mut blocks: Vec<Block> =
        changes.unchanged.iter().map(|it| paragraph(point_item(it).text)).collect();
    if !changes.left_out.is_empty() {
        blocks.push(paragraph(format!("This level goes without {}.", list(&changes.left_out))));
    }
    if let Some(since) = changes.since.as_ref().filter(|_| blocks.is_empty())
        && changes.optimizations.is_empty()
    {
        blocks.push(paragraph(format!(
            "No pass rewrote a place here that it left alone at {since}."
        )));
    }
    let mut section = |title: String, items: Vec<Item>| {
        blocks.extend(bullets(items).into_iter().flat_map(|items| [heading(4, &title), items]));
    };
    let passes = |groups: &[Optimization], is_major| {
        groups.iter().filter(|it| it.is_major == is_major).map(optimization_item).collect()
    };
    let title = changes
        .since
        .as_ref()
        .map_or("What was done".to_owned(), |it| format!("What is new since {it}"));
    section(title, passes(&changes.optimizations, true));
    section(
        "Lines that have no code any more".to_owned(),
        changes.vanished.iter().map(point_item).collect(),
    );
    section("Considered, and not done".to_owned(), passes(&changes.refusals, true));
    section("Smaller changes".to_owned(), passes(&changes.optimizations, false));
    blocks
}

fn optimization_item(optimization: &Optimization) -> Item {
    let Optimization { title, is_major, remarks, examples, .. } = optimization;
    let lead = Some(format!("{}.", capitalized(title)));
    let tally = format!("{}, such as", capitalized(&count(*remarks, "remark")));
    match &examples[..] {
        [only] if !is_major => {
            let more = if *remarks > 1 { format!(" (1 of {remarks})") } else { String::new() };
            Item { lead, text: point_item(only).text + &more, ..Item::default() }
        }
        [only] if *remarks == 1 => Item { lead, ..point_item(only) },
        _ => {
            let text = if *remarks > examples.len() { tally + ":" } else { String::new() };
            Item { lead, text, aside: None, items: examples.iter().map(point_item).collect() }
        }
    }
}

fn point_item(Point { subject, why, change }: &Point) -> Item {
    let text =
        format!("{subject}: {}", why.as_ref().map_or(BLANK.to_owned(), |why| format!("{why}.")));
    Item { text, aside: change.clone(), ..Item::default() }
}

/// The source line stands at the left wherever it changes, and the variables at the right.
fn listing_text(listing: &[ListingLine]) -> String {
    let has_lines = listing.iter().any(|it| it.line.is_some());
    let mut last = None;
    join_lines(listing.iter().map(|ListingLine { text, is_label, line, variables }| {
        let number = line.filter(|&line| last.replace(line) != Some(line));
        let number = number.map_or(String::new(), |line| line.to_string());
        let margin = if has_lines { format!("{number:>3}  ") } else { String::new() };
        match variables {
            _ if *is_label => format!("{margin}{text}:"),
            Some(names) => format!("{margin}  {text:<30} # {names}"),
            None => format!("{margin}  {text}"),
        }
    }))
}

fn join_lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn heading(depth: u8, text: impl Into<String>) -> Block {
    Block::Heading { depth, text: text.into() }
}

fn paragraph(text: impl Into<String>) -> Block {
    Block::Paragraph { text: text.into() }
}

fn plain_item(text: impl Into<String>) -> Item {
    Item { text: text.into(), ..Item::default() }
}

fn bullets(items: impl IntoIterator<Item = Item>) -> Option<Block> {
    let items: Vec<Item> = items.into_iter().collect();
    (!items.is_empty()).then_some(Block::List { items })
}
