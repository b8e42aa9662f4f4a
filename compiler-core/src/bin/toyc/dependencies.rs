//! `-MD` and its kin: a rule for make that lists the headers which a file was built from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::input::is_standard_stream;
use crate::output::{Kind, Outputs};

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

/// What one output was made from.
pub struct Rule {
    pub output: PathBuf,
    pub source: PathBuf,
    pub included: Vec<String>,
}

impl Dependencies {
    /// Adds the rules, if they were asked for. Several can share a file.
    pub fn add(&self, rules: &[Rule], outputs: &mut Outputs) {
        let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
        for rule @ Rule { output, source, .. } in
            rules.iter().filter(|_| self.beside_output || self.only)
        {
            let object = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
            let product = if self.only || is_standard_stream(output) { &object } else { output };
            let usual = if self.only { output.clone() } else { product.with_extension("d") };
            let path = self.file.clone().unwrap_or(usual);
            files.entry(path).or_default().push_str(&self.text(rule, product));
        }
        files.into_iter().for_each(|(path, text)| outputs.add(&path, Kind::Text, text));
    }

    fn text(&self, rule: &Rule, product: &Path) -> String {
        let targets = match self.targets.is_empty() {
            true => escape(&product.to_string_lossy()),
            false => self.targets.join(" "),
        };
        let headers = || rule.included.iter().map(|header| escape(header));
        let inputs: Vec<String> =
            [escape(&rule.source.to_string_lossy())].into_iter().chain(headers()).collect();
        let mut text = format!("{targets}: {}\n", inputs.join(" "));
        text.extend(headers().filter(|_| self.has_phony_rules).map(|header| header + ":\n"));
        text
    }
}

fn escape(path: &str) -> String {
    path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}
