//! A report arranged for reading, as blocks that any format can draw.

use super::block::{Bar, Block, Item, bullets, heading, paragraph, plain_item};
use super::changes::{Changes, Optimization};
use super::code::{Body, ListingLine};
use super::findings::{EXECUTED, MEASURES, milliseconds};
use super::frame::FrameNotes;
use super::{Ending, FunctionReport, Point, Report, Version, quoted};
use crate::explain::words::{capitalized, count, grouped, list};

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
            if let Some(Body { executed: Some(0), inlined_into: hosts, .. }) = &own.code
                && !hosts.is_empty()
                && !is_unchanged
            {
                let hosts = list(&hosts.iter().map(|name| quoted(name)).collect::<Vec<_>>());
                blocks.push(paragraph(format!(
                    "It is inlined into {hosts}, and the run never reaches this copy."
                )));
            }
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
        let row = |title: &str, cell: fn(&Body) -> Option<String>| {
            let cells = function.versions.iter().map(|it| cell(it.code.as_ref()?));
            (title.to_owned(), cells.collect())
        };
        self.table(vec![
            row("Where variables live", |body| {
                let homes = [
                    ("registers", &body.off_stack.registers),
                    ("the stack", &body.stack.as_ref()?.variables),
                    ("optimized away", &body.off_stack.optimized_away),
                ];
                let used = homes.into_iter().filter(|(_, names)| !names.is_empty());
                let each: Vec<_> =
                    used.map(|(home, names)| format!("{home}: {}", names_text(names))).collect();
                (!each.is_empty()).then(|| each.join("; "))
            }),
            row("Stack, in bytes", |body| {
                let stack = body.stack.as_ref()?;
                Some(match stack.red_zone_bytes {
                    0 => grouped(stack.bytes.into()),
                    red => format!("{} ({red} in the red zone)", stack.bytes),
                })
            }),
            row("Calls in the code", |body| Some(calls_text(&body.calls))),
            row("Inlined into", |body| {
                Some(names_text(&body.inlined_into)).filter(|it| !it.is_empty())
            }),
            row("Instructions", |body| Some(grouped(body.instructions))),
            row("Bytes", |body| Some(grouped(body.bytes))),
            row("Instructions executed", |body| body.executed.map(grouped)),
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

fn names_text(names: &[String]) -> String {
    abridged(names.iter().map(|name| quoted(name)).collect())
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
        groups
            .iter()
            .filter(|it| it.is_major == is_major && !it.is_housekeeping)
            .map(optimization_item)
            .collect()
    };
    let title = changes
        .since
        .as_ref()
        .map_or("What was done".to_owned(), |it| format!("What is new since {it}"));
    section(title, passes(&changes.optimizations, true));
    section(
        "Lines that no longer have code of their own".to_owned(),
        changes.vanished.iter().map(point_item).collect(),
    );
    section("Considered, and not done".to_owned(), passes(&changes.refusals, true));
    section("Smaller changes".to_owned(), passes(&changes.optimizations, false));
    let chores = changes.optimizations.iter().filter(|it| it.is_housekeeping);
    let chores: Vec<_> = chores.map(|it| format!("{} ({})", it.title, it.remarks)).collect();
    if !chores.is_empty() {
        blocks.push(paragraph(format!(
            "Routine steps in between, with their counts: {}.",
            list(&chores)
        )));
    }
    blocks
}

fn optimization_item(optimization: &Optimization) -> Item {
    let Optimization { title, is_major, remarks, examples, .. } = optimization;
    let lead = Some(format!("{}.", capitalized(title)));
    let tally = format!("{}, such as", capitalized(&count(*remarks, "remark")));
    match &examples[..] {
        [only] => {
            let Item { text, aside, .. } = point_item(only);
            let more =
                if *remarks > 1 { format!(" (1 of {remarks} remarks)") } else { String::new() };
            Item { lead, text: text + &more, aside: aside.filter(|_| *is_major), items: Vec::new() }
        }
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
