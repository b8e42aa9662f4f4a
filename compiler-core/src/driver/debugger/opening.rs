//! From a document to a run that is about to start.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Debugger;
use super::subject::Subject;
use crate::abi::prototype::Prototype;
use crate::driver::{self, Call, Column, Document, Language, Options};
use crate::runtime::Launch;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct RunRequest {
    /// Its target chooses the engine.
    pub column: Column,
    /// As a shell would take them.
    pub arguments: String,
    /// Empty for `main`, or if there is none, for the first of the samples.
    pub call: String,
    /// In milliseconds since 1970.
    pub start_time: u64,
    /// As [`Debugger::give_input`] takes them.
    pub input: Vec<Option<String>>,
}

/// What a document offers to run.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub has_main: bool,
    /// A call of each of its other functions.
    pub samples: Vec<String>,
    /// The call that is made. Empty if `main` runs.
    pub call: String,
    /// Why there is no run.
    pub refusal: Option<String>,
}

/// The console keeps this many of the last bytes.
const OUTPUT_LIMIT: usize = 32 << 10;

impl Document {
    pub fn debug(&self, request: &RunRequest) -> (Opening, Option<Debugger>) {
        let mut opening = Opening { call: request.call.trim().to_owned(), ..Opening::default() };
        let debugger = self.open(request, &mut opening);
        opening.refusal = debugger.as_ref().err().cloned();
        (opening, debugger.ok())
    }

    fn open(&self, request: &RunRequest, opening: &mut Opening) -> Result<Debugger, String> {
        let mut options = request.column.options().map_err(|error| error.to_string())?;
        let prototypes = self.with_source(|source| driver::prototypes(source, &options));
        self.offer(&prototypes, &options, opening);
        let call = (!opening.call.is_empty()).then(|| Call::new(&opening.call, &prototypes));
        let call = call.transpose()?;
        options.called = call.as_ref().map(|call| call.function().to_owned());

        let words = shlex::split(&request.arguments).ok_or("the arguments lack a closing quote")?;
        let launch = Launch {
            arguments: ["main".to_owned()].into_iter().chain(words).map(Vec::from).collect(),
            start_time: Duration::from_millis(request.start_time),
            output_limit: Some(OUTPUT_LIMIT),
            invocation: call.as_ref().map(Call::invocation),
        };
        let subject = Subject::start(self, &request.column, options, &launch)?;
        let mut debugger = Debugger::new(subject, call);
        request.input.iter().try_for_each(|piece| debugger.give_input(piece.as_deref()))?;
        Ok(debugger)
    }

    fn offer(&self, prototypes: &[Prototype], options: &Options, opening: &mut Opening) {
        let functions: Vec<(String, Option<String>)> = match self.language {
            Language::Toy | Language::C => {
                prototypes.iter().map(|it| (it.symbol.clone(), Call::sample(it))).collect()
            }
            _ => {
                let code = self.compile(options).product.into_iter();
                let functions = code.flat_map(|code| code.assembly.functions);
                functions.map(|it| (it.name.clone(), Some(it.name + "()"))).collect()
            }
        };
        let (mains, others): (Vec<_>, _) = functions.into_iter().partition(|it| it.0 == "main");
        opening.has_main = self.language == Language::Toy || !mains.is_empty();
        opening.samples = others.into_iter().filter_map(|(_, sample)| sample).collect();
        if !opening.has_main && opening.call.is_empty() {
            opening.call = opening.samples.first().cloned().unwrap_or_default();
        }
    }
}
