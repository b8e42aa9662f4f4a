//! The functions that the views of passes and of allocation let the reader choose from.

use serde::Serialize;

use super::rows::source_line;
use crate::source::SourceMap;
use crate::trace::{Candidate, History};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Functions {
    pub names: Vec<String>,
    pub followed: String,
    /// For each source line from 0, the function that has code there, as an index of `names`.
    pub owners: Vec<Option<usize>>,
}

impl Functions {
    pub fn new(history: &History, sources: &SourceMap) -> Functions {
        let mut owners = Vec::new();
        for (index, candidate) in history.candidates.iter().enumerate() {
            for line in candidate.origins.iter().filter_map(|it| source_line(sources, it.span)) {
                owners.resize(owners.len().max(line as usize + 1), None);
                owners[line as usize].get_or_insert(index);
            }
        }
        Functions {
            names: history.candidates.iter().map(|it| it.name.clone()).collect(),
            followed: followed(history).name.clone(),
            owners,
        }
    }
}

pub(super) fn followed(history: &History) -> &Candidate {
    let found = history.candidates.iter().find(|it| it.symbol == history.function);
    found.expect("the function was chosen from these")
}
