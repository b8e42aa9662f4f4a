//! `toyc share`: a link that opens a file in the page.

use std::path::PathBuf;

use serde_json::{json, value::to_raw_value};
use toyc::driver::{Column, Language, Link, MAX_LINK_BYTES};
use toyc::opt::Level;

use crate::arguments::{language, level};
use crate::console;
use crate::error::{Result, fail};
use crate::input::{SourceFile, read_bytes};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  toyc share prog.c --levels O1,O3        Two columns to compare
  toyc share prog.toy --view run --embed  For an iframe, ready to step")]
pub struct Share {
    /// The source, or - for stdin
    file: PathBuf,
    /// The columns of Compare. Run takes the first, Passes and Allocation the last
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "O0,O2")]
    #[arg(value_parser = level, allow_hyphen_values = true)]
    levels: Vec<Level>,
    /// Flags for every column, such as '-mavx2 -fno-licm'
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    flags: String,
    /// The view that it opens in
    #[arg(long, default_value = "compare", value_parser = VIEWS)]
    view: String,
    /// The line of the cursor
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    line: u32,
    /// Run this call in place of `main`, such as 'sum([1, 2, 3], 3)'
    #[arg(long, default_value = "", hide_default_value = true)]
    call: String,
    /// A file that holds all of the run's input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Open the run after this many instructions
    #[arg(long, value_name = "N", default_value_t = 0)]
    step: u32,
    /// Where the page is served
    #[arg(long, value_name = "URL", default_value = "http://localhost:4173/")]
    base: String,
    /// Link to the embed mode, for an iframe
    #[arg(long)]
    embed: bool,
    /// The language of the source, whatever its name
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = language)]
    language: Option<Language>,
}

const VIEWS: [&str; 5] = ["compare", "passes", "allocation", "run", "report"];
const MOST_COLUMNS: usize = 4;

pub fn share(share: &Share) -> Result<()> {
    if share.levels.len() > MOST_COLUMNS {
        return fail(format!("the page shows at most {MOST_COLUMNS} levels"));
    }
    let mut columns = Vec::new();
    for &level in &share.levels {
        let column = Column::at(level).with_flags(&share.flags);
        column.options()?;
        let switches = json!({ "intel": column.switches.intel });
        columns.push(json!({ "level": column.level, "flags": column.flags, "switches": switches }));
    }
    let input = share.input.as_deref().map(|path| read_bytes(path, MAX_LINK_BYTES)).transpose()?;
    let pieces = input.as_ref().map_or(json!([]), |bytes| json!([hex(bytes), null]));
    let plan = json!({ "call": share.call, "input": pieces, "step": share.step });
    let input = String::from_utf8_lossy(input.as_deref().unwrap_or_default());
    let views = json!({
        "compare": { "columns": columns },
        "run": { "column": columns[0], "plan": plan },
        "report": { "levels": share.levels, "call": share.call, "input": input },
    });
    let file = SourceFile::read(&share.file, share.language)?;
    let link = Link {
        language: file.language,
        text: file.source().text.to_owned(),
        line: share.line,
        view: share.view.clone(),
        views: to_raw_value(&views)?,
    };
    let query = if share.embed { "?embed" } else { "" };
    let page = share.base.split(['?', '#']).next().unwrap_or_default();
    console::write_stdout(format!("{page}{query}#{}\n", link.to_fragment()?))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
