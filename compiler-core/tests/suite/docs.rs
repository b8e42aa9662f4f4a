//! Runs the commands that the README, the manual and `--help` show. Each page has a scratch folder
//! with a copy of `docs/examples`.
//!
//! | Shown as | Check |
//! |---|---|
//! | A `sh` block | It succeeds. One that is fenced `sh not-run` costs too much |
//! | A `console` block | Each `$ command` prints what follows it; `...` is any lines, `[..]` any text |
//! | Inline `toyc …` that names an example | It succeeds |
//! | `make …`, anywhere | `make -n` knows how |

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use tempfile::TempDir;

use crate::support::{fixtures, succeed, toyc};

#[test]
fn the_commands_of_each_page_work() {
    let mut commands = 0;
    for page in pages() {
        println!("{}", page.display());
        let shell = Shell::new();
        for (label, text) in code_in(&fs::read_to_string(&page).unwrap()) {
            match label.as_str() {
                "sh" => shell.run(&text),
                "console" => shell.replay(&text),
                INLINE if text.starts_with("make ") || names_an_example(&text) => shell.run(&text),
                _ => {
                    assert!(!text.starts_with("$ "), "this needs the label `console`:\n{text}");
                    continue;
                }
            }
            commands += 1;
        }
    }
    assert!(commands > 20, "{commands}");
}

#[test]
fn the_examples_of_the_help_work() {
    let shell = Shell::new();
    for command in ["", "run", "opt", "autopsy", "test", "share", "completions"] {
        let help = succeed(toyc().args(command.split_whitespace()).arg("--help"));
        let (_, examples) = help.split_once("Examples:\n").expect(command);
        examples.lines().for_each(|line| shell.run(line.trim().split("  ").next().unwrap()));
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let mut listed = Vec::new();
    for page in pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let file = dest_url.split('#').next().unwrap();
            if !file.is_empty() && !file.contains("://") {
                let target = page.with_file_name(file);
                assert!(target.exists(), "{} links to {dest_url}", page.display());
                listed.extend(page.ends_with("README.md").then_some(target));
            }
        }
    }
    for page in pages().iter().filter(|page| page.starts_with(root().join("docs"))) {
        assert!(listed.contains(page), "the README does not list {}", page.display());
    }
}

fn root() -> PathBuf {
    fixtures().join("..")
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> Vec<PathBuf> {
    let files = files_in("").chain(files_in("docs"));
    files.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

const INLINE: &str = "inline";

/// Each piece of code, after the label of its fence.
fn code_in(page: &str) -> Vec<(String, String)> {
    let (mut pieces, mut block) = (Vec::new(), None);
    for event in Parser::new(page) {
        match event {
            Event::Code(text) => pieces.push((INLINE.to_owned(), text.to_string())),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                block = Some((label.to_string(), String::new()))
            }
            Event::Text(text) if let Some((_, code)) = &mut block => code.push_str(&text),
            Event::End(TagEnd::CodeBlock) => pieces.extend(block.take()),
            _ => {}
        }
    }
    pieces
}

fn names_an_example(command: &str) -> bool {
    let is_example = |word: &str| root().join("docs/examples").join(word).is_file();
    command.starts_with("toyc ") && command.split(' ').any(is_example)
}

struct Shell(TempDir);

impl Shell {
    fn new() -> Shell {
        let folder = tempfile::tempdir().unwrap();
        for example in files_in("docs/examples") {
            fs::copy(&example, folder.path().join(example.file_name().unwrap())).unwrap();
        }
        std::os::unix::fs::symlink(fixtures(), folder.path().join("fixtures")).unwrap();
        Shell(folder)
    }

    fn run(&self, script: &str) {
        succeed(&mut self.command(script));
    }

    fn replay(&self, session: &str) {
        for exchange in format!("\n{session}").split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            println!("$ {command}");
            let printed = self.command(command).output().unwrap().stdout;
            let printed = String::from_utf8(printed).unwrap().replace('\t', "    ");
            let lines = |text: &str| {
                text.trim_end()
                    .lines()
                    .map(|it| it.trim_end().to_owned() + "\n")
                    .collect::<String>()
            };
            snapbox::Assert::new().normalize_paths(false).eq(lines(&printed), lines(shown));
        }
    }

    fn command(&self, script: &str) -> Command {
        let prelude = "exec 2>&1; make() { MAKEFLAGS= command make -n -C \"$ROOT\" \"$@\"; }";
        let programs = Path::new(env!("CARGO_BIN_EXE_toyc")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", &format!("{prelude}\n{script}")])
            .current_dir(&self.0)
            .env("ROOT", root());
        shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        shell
    }
}
