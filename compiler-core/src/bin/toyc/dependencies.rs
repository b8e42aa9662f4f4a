//! `-MD` and its kin: a rule for make that lists the headers which a file was built from.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::Result;
use crate::files;

/// As with cc, each may be written with one dash.
#[derive(Args)]
#[command(next_help_heading = "Rules for make")]
pub struct Dependencies {
    /// Also write the rule, to a .d file beside the output
    #[arg(long = "MD", alias = "MMD")]
    beside_output: bool,
    /// Write only the rule
    #[arg(long = "MM", alias = "M")]
    pub only: bool,
    /// Write it to this file
    #[arg(long = "MF", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Give it this target
    #[arg(long = "MT", alias = "MQ", value_name = "TARGET")]
    targets: Vec<String>,
    /// Add an empty rule for each header, so that removing one does not stop make
    #[arg(long = "MP")]
    has_phony_rules: bool,
}

impl Dependencies {
    /// `-MD` as `--MD`, and `-MFname` as `--MF=name`.
    pub fn long_flag(flag: &str) -> String {
        match flag.split_at_checked(3) {
            Some((name @ ("-MF" | "-MT" | "-MQ"), value)) if !value.is_empty() => {
                format!("-{name}={value}")
            }
            _ => format!("-{flag}"),
        }
    }

    /// Writes the rule, if one was asked for.
    pub fn write(&self, source: &Path, headers: &[String], output: &Path) -> Result<()> {
        if !self.beside_output && !self.only {
            return Ok(());
        }
        let object = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        let product = if self.only || files::is_standard_stream(output) { &object } else { output };
        let targets = match self.targets.is_empty() {
            true => escape(&product.to_string_lossy()),
            false => self.targets.join(" "),
        };
        let inputs = [&[source.to_string_lossy().into_owned()], headers].concat();
        let escaped: Vec<String> = inputs.iter().map(|input| escape(input)).collect();
        let mut rule = format!("{targets}: {}\n", escaped.join(" "));
        if self.has_phony_rules {
            rule.extend(escaped[1..].iter().map(|header| format!("{header}:\n")));
        }
        let usual = if self.only { output.to_owned() } else { product.with_extension("d") };
        let path = self.file.as_ref().unwrap_or(&usual);
        files::refuse_to_overwrite(path, &inputs)?;
        files::write_output(path, rule.as_bytes())
    }
}

fn escape(path: &str) -> String {
    path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}
