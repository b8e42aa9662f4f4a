//! Diagnostics as a terminal shows them: `file:line:column` and an excerpt of the source.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Diagnostics, FileId, Label, Severity, SourceMap};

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
    Group::with_title(level.primary_title(&diagnostic.message))
        .elements(by_file.iter().map(|(file, labels)| snippet(sources, *file, labels)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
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
