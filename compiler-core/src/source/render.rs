//! Diagnostics as a terminal shows them: `file:line:column` and an excerpt of the source.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Diagnostics, FileId, Label, Location, Severity, SourceMap};

impl Diagnostics {
    pub fn render(&self, sources: &SourceMap, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut text = String::new();
        for diagnostic in self.iter() {
            text += &renderer.render(&[group(diagnostic, sources)]);
            text += "\n\n";
        }
        if self.dropped() > 0 {
            text += "more errors or warnings follow, and are not shown\n";
        }
        text
    }
}

fn group<'a>(diagnostic: &'a Diagnostic, sources: &'a SourceMap) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let related = diagnostic.related.iter().map(|label| (AnnotationKind::Context, label));
    let mut by_file: Vec<(FileId, Vec<(AnnotationKind, &Label)>)> = Vec::new();
    for (kind, label) in [(AnnotationKind::Primary, &diagnostic.primary)].into_iter().chain(related)
    {
        let file = sources.file_at(label.span.start);
        match by_file.iter_mut().find(|(other, _)| *other == file) {
            Some((_, labels)) => labels.push((kind, label)),
            None => by_file.push((file, vec![(kind, label)])),
        }
    }
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    for (file, labels) in &by_file {
        group = match labels.iter().any(|(_, label)| is_on_huge_line(sources, label)) {
            true => group.element(origin(sources, labels[0].1)),
            false => group.element(snippet(sources, *file, labels)),
        };
    }
    group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
}

/// An excerpt takes time for the whole of its line, however little of that is shown.
fn is_on_huge_line(sources: &SourceMap, label: &Label) -> bool {
    const LONGEST_EXCERPTED_LINE: usize = 100_000;
    let file = sources.file(sources.file_at(label.span.start));
    let lines = [label.span.start, label.span.end].map(|it| file.line_range(file.line_at(it)));
    lines.iter().any(|line| line.len() > LONGEST_EXCERPTED_LINE)
}

fn origin<'a>(sources: &'a SourceMap, label: &Label) -> Origin<'a> {
    let Location { file, line, column } = sources.locate(label.span.start);
    Origin::path(&sources.file(file).name).line(line as usize).char_column(column as usize)
}

/// Hands over only the lines from the first label to the last, so a long file costs nothing.
fn snippet<'a>(
    sources: &'a SourceMap,
    file: FileId,
    labels: &[(AnnotationKind, &'a Label)],
) -> Snippet<'a, Annotation<'a>> {
    let file = sources.file(file);
    let all = labels.iter().fold(labels[0].1.span, |all, (_, label)| all.to(label.span));
    let first_line = file.line_at(all.start);
    let start = file.line_range(first_line).start;
    let end = file.line_range(file.line_at(all.end)).end;
    let annotations = labels.iter().map(|(kind, label)| {
        let range = file.range(label.span);
        let message = Some(label.message.as_str()).filter(|message| !message.is_empty());
        kind.span(range.start - start..range.end - start).label(message)
    });
    Snippet::source(&file.text[start..end])
        .path(&file.name)
        .line_start(first_line as usize)
        .annotations(annotations)
}
