//! What the page asks about the stages of one function. Each answer comes from a compilation of its
//! own that follows just that function, and is kept for as long as the questions are about it.

use super::{Column, Compilation, Compiler, Document, Language, Options};
use crate::explain::allocation::{AllocationQuestion, AllocationView};
use crate::explain::passes::{Extras, Passes, PassesQuestion, PassesView};
use crate::opt::{PassId, PassSet};
use crate::source::{Lexeme, Outline};
use crate::trace::{History, Subject};

#[derive(Default)]
pub struct Stages {
    passes: Option<(Request, Passes)>,
    allocation: Option<(Request, Compilation<History>)>,
}

#[derive(Clone, PartialEq, Eq)]
struct Request {
    document: Document,
    column: Column,
    function: String,
}

/// Both give None if the document or the flags have errors, or if there is no function.
impl Stages {
    pub fn passes(
        &mut self,
        document: Document,
        column: &Column,
        question: &PassesQuestion,
    ) -> Option<PassesView> {
        let request = Request::new(document, column, &question.function);
        let options = request.options()?;
        let passes = kept(&mut self.passes, &request, || {
            let Compilation { sources, trace, product, .. } =
                request.record(&Options { record: true, ..options.clone() }, Subject::Passes);
            let has_syntax = matches!(request.document.language, Language::Toy | Language::C);
            let settings = (options.level, options.passes());
            Some(Passes::new(product?, trace.remarks, sources, settings, has_syntax))
        })?;
        Some(passes.view(question, &request))
    }

    pub fn allocation(
        &mut self,
        document: Document,
        column: &Column,
        question: &AllocationQuestion,
    ) -> Option<AllocationView> {
        let request = Request::new(document, column, &question.function);
        let options = request.options()?;
        let record = || Some(request.record(&options, Subject::Allocation));
        let Compilation { sources, product, .. } = kept(&mut self.allocation, &request, record)?;
        let is_on = options.passes().contains(PassId::Regalloc);
        Some(AllocationView::new(product.as_ref()?, sources, is_on, question))
    }
}

fn kept<'a, T>(
    last: &'a mut Option<(Request, T)>,
    request: &Request,
    make: impl FnOnce() -> Option<T>,
) -> Option<&'a T> {
    if last.as_ref().is_none_or(|(answered, _)| answered != request) {
        // The old one goes first, so that the two never take memory together.
        *last = None;
        *last = Some((request.clone(), make()?));
    }
    last.as_ref().map(|(_, answer)| answer)
}

impl Request {
    fn new(document: Document, column: &Column, function: &str) -> Request {
        Request { document, column: column.recipe(), function: function.to_owned() }
    }

    fn options(&self) -> Option<Options> {
        self.column.options().ok()
    }

    fn record(&self, options: &Options, subject: Subject) -> Compilation<History> {
        self.run(options, |compiler| {
            compiler.trace.follow(&self.function, subject);
            compiler.assembly()?;
            compiler.trace.history.take().map(|history| *history)
        })
    }

    fn run<T>(
        &self,
        options: &Options,
        make: impl FnOnce(&mut Compiler) -> Option<T>,
    ) -> Compilation<T> {
        self.document.with_source(|source| Compiler::run(source, options, make))
    }
}

impl Extras for Request {
    fn tokens(&self) -> Option<Vec<Lexeme>> {
        self.run(&self.options()?, |compiler| compiler.tokens()).product
    }

    fn tree(&self) -> Option<Outline> {
        self.run(&self.options()?, |compiler| compiler.tree()).product
    }

    fn unswitched(&self) -> Option<History> {
        let options = self.options().filter(|it| it.passes() != PassSet::of_level(it.level))?;
        self.record(&Options { switches: Vec::new(), ..options }, Subject::Passes).product
    }
}
