//! Makes `docs/passes.md` from the pass table and the programs in `fixtures/passes`, and checks
//! that the file is up to date. `TOYC_UPDATE=1` rewrites it, below its opening lines.

use std::fs;

use similar::TextDiff;
use toyc::driver::{self, Language, Options, Source, Stage};
use toyc::opt::{Level, PASSES, Pass, PassId};
use toyc::trace::{Outcome, Remark};

use crate::support::fixtures;

const FIRST_HEADING: &str = "## Levels\n";

/// What runs ahead of a pass, as far as it comes earlier in the table.
const CLEAN_UP: [PassId; 6] =
    [PassId::Ssa, PassId::CopyProp, PassId::Fold, PassId::Sccp, PassId::Dce, PassId::Cfg];

#[test]
fn the_page_is_up_to_date() {
    let path = fixtures().join("../docs/passes.md");
    let old = fs::read_to_string(&path).unwrap();
    let (opening, _) = old.split_once(FIRST_HEADING).unwrap();
    let sections: String = PASSES.iter().map(section).collect();
    let new = format!("{opening}{FIRST_HEADING}\n{}{sections}", level_table());
    if std::env::var_os("TOYC_UPDATE").is_some() {
        return fs::write(path, new).unwrap();
    }
    let diff = TextDiff::from_lines(&old, &new);
    assert!(old == new, "{}\nto accept: TOYC_UPDATE=1 cargo test passes_page", diff.unified_diff());
}

fn level_table() -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let with_levels = |first: String, cell: &dyn Fn(Level) -> String| {
        row([first].into_iter().chain(Level::ALL.map(cell)).collect())
    };
    let mut table = with_levels("Pass".into(), &|level| format!("`-{}`", level.name()));
    table += &with_levels("---".into(), &|_| ":-:".into());
    for Pass { name, levels, .. } in PASSES {
        let mark = |level| if levels.contains(&level) { "on" } else { "" }.to_owned();
        table += &with_levels(format!("[`{name}`](#{name})"), &mark);
    }
    table
}

fn section(pass: &Pass) -> String {
    let Pass { name, summary, levels, elsewhere: [gcc, llvm], .. } = pass;
    let text = fs::read_to_string(fixtures().join(format!("passes/{name}.c")))
        .unwrap_or_else(|error| panic!("`{name}` needs a program in fixtures/passes: {error}"));
    // A first line such as `// After: rotate` names the passes that this one builds on.
    let (needed, text) = match text.strip_prefix("// After: ").and_then(|it| it.split_once('\n')) {
        Some((needed, rest)) => {
            (needed.split(", ").map(|it| PassId::from_name(it).unwrap()).collect(), rest)
        }
        None => (Vec::new(), &*text),
    };
    let [(before, _), (after, remarks)] = [false, true].map(|on| compile(text, pass, &needed, on));
    assert_ne!(before, after, "`{name}` leaves its example as it is");
    let changes: String = TextDiff::from_lines(&before, &after)
        .iter_all_changes()
        .map(|change| format!("{}{change}", change.tag()).trim_end().to_owned() + "\n")
        .collect();
    assert!(!remarks.is_empty(), "`{name}` makes no remark on its example");
    let remarks = remarks.concat();
    let levels: Vec<_> = levels.iter().map(|level| format!("`-{}`", level.name())).collect();
    let levels = levels.join(" ");
    format!(
        "\n## {name}\n\n{summary}.\n\nOn at {levels}. In gcc: {gcc}. In LLVM: {llvm}.\n\n\
         ```c\n{text}```\n\n```diff\n{changes}```\n\n{remarks}"
    )
}

/// The code with or without the pass, and the pass's remarks as the items of a list.
fn compile(text: &str, pass: &Pass, needed: &[PassId], on: bool) -> (String, Vec<String>) {
    let mut options = Options { record: true, verify: true, ..Options::at(Level::O2) };
    let stage = if pass.id.works_on_ir() {
        let earlier = || CLEAN_UP.into_iter().filter(|&it| (it as usize) < pass.id as usize);
        let tidied = needed.iter().flat_map(|&it| [it].into_iter().chain(earlier()));
        let passes: Vec<_> = earlier().chain(tidied).chain(on.then_some(pass.id)).collect();
        let stage = if passes.is_empty() { Stage::Tac } else { Stage::Ssa };
        options.only_passes = Some(passes);
        stage
    } else {
        options.level = Level::Og;
        options.switches.push((pass.id, on));
        Stage::Asm
    };
    let source = Source { name: "example.c", text, language: Language::C };
    let compilation = driver::emit(source, stage, &options);
    let is_code = |line: &&str| !line.starts_with("\t.") && !line.starts_with(" .");
    let code = compilation.product.unwrap();
    let code: Vec<_> = code.lines().filter(is_code).map(|it| it.replace('\t', "    ")).collect();
    let item = |remark: &Remark| {
        format!("- Line {}: {}\n", compilation.sources.line(remark.origin.span), remark.reason)
    };
    let is_own = |it: &&Remark| it.pass == pass.name && it.outcome != Outcome::Refused;
    let mut items: Vec<_> = compilation.trace.remarks.iter().filter(is_own).map(item).collect();
    items.dedup();
    (code.join("\n").trim().to_owned() + "\n", items)
}
