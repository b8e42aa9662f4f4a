//! Every line that toyc can write explains itself, and some do so in exactly these words.

use std::collections::BTreeSet;
use std::fmt::Write;

use toyc::driver::{self, Column, Document, Language, Options, Program, Session, Source, Target};
use toyc::emulator::Machine;
use toyc::explain::{Explanation, RowKind, Switches, Written, work_out};
use toyc::opt::Level;
use toyc::runtime::Launch;
use toyc::x86::{AssemblyPrinter, Syntax, TextLine};

use crate::support::programs_in;

#[test]
fn every_line_of_the_fixtures_is_explained() {
    let mut seen = BTreeSet::new();
    let paths = ["examples", "passes", "bench", "ir"].into_iter().flat_map(programs_in);
    for path in paths {
        let language = Language::from_extension(path.extension().unwrap().to_str().unwrap());
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let source = Source { name: "test", text: &text, language: language.unwrap() };
        let wide = Options { avx2: true, ..Options::at(Level::O3) };
        for options in Level::ALL.map(Options::at).into_iter().chain([wide]) {
            let Some(code) = driver::compile(source, &options).product else { continue };
            for line in AssemblyPrinter::new(&code.assembly, Syntax::Att).lines() {
                match line {
                    TextLine::Instruction { text, function, line } => {
                        let offset = code.encoded.lines[function][line].start;
                        let mnemonic = text.split(' ').next().unwrap().to_owned();
                        if seen.insert((mnemonic, text.contains('('), text.contains('$'))) {
                            let explanation = code.explain_instruction(offset, Syntax::Att);
                            assert!(explanation.is_some(), "{text}");
                        }
                    }
                    TextLine::Directive(text) | TextLine::Data(text) => {
                        assert!(Explanation::of_directive(&text).is_some(), "{text}");
                    }
                    TextLine::Label(_) => {}
                }
            }
        }
    }
    assert!(seen.len() > 200, "{}", seen.len());
}

#[test]
fn stack_code_and_llvm_ir_are_explained() {
    for path in programs_in("examples").into_iter().chain(programs_in("passes")) {
        let language = Language::from_extension(path.extension().unwrap().to_str().unwrap());
        let text = std::fs::read_to_string(&path).unwrap();
        let document = Document { language: language.unwrap(), text };
        for (target, level) in [Target::Bytecode, Target::Llvm]
            .into_iter()
            .flat_map(|it| [(it, Level::O0), (it, Level::O2)])
        {
            let column = Column { level, target, ..Column::default() };
            let output = Session::default().compare(&document, &[column]).output.unwrap();
            for row in output.listings[0].rows.iter().filter(|it| it.kind == RowKind::Instruction) {
                let explain = if target == Target::Llvm {
                    Explanation::of_llvm
                } else {
                    Explanation::of_bytecode
                };
                assert!(explain(&row.text).is_some(), "{}", row.text);
            }
        }
    }
}

const SAMPLE: &str = r#"
int puts(const char *);
double half(double x) { return x / 2; }
int pick(int *values, long index, int divisor) {
    int value = values[index + 2] / divisor;
    return value < 10 ? value * 5 + 1 : value >> 3;
}
int main(void) {
    int values[4] = {1, 2, 3, 40};
    puts("hello");
    return pick(values, 1, 7) + pick(values, 0, 0);
}
"#;

#[test]
fn the_wording_in_both_syntaxes() {
    let document = Document { language: Language::C, text: SAMPLE.to_owned() };
    let (mut session, mut page) = (Session::default(), String::new());
    for intel in [false, true] {
        let switches = Switches { intel, directives: !intel, ..Switches::default() };
        let column = Column { level: Level::O1, switches, ..Column::default() };
        let output = session.compare(&document, std::slice::from_ref(&column)).output.unwrap();
        for (index, row) in output.listings[0].rows.iter().enumerate() {
            let explanation = session.explain_row(&document, &column, index).unwrap();
            let Explanation { summary, effects, notes, encoding, .. } = explanation;
            writeln!(page, "{} {}", row.text, row.operands.as_deref().unwrap_or("")).unwrap();
            writeln!(page, "    {summary}").unwrap();
            if intel || row.kind != RowKind::Instruction {
                continue;
            }
            effects.iter().chain(&notes).for_each(|line| writeln!(page, "    {line}").unwrap());
            for field in encoding {
                let parts = field.parts.iter().filter(|part| !part.meaning.is_empty());
                let parts: String =
                    parts.map(|it| format!(" | {} {}: {}", it.name, it.bits, it.meaning)).collect();
                writeln!(page, "      {} {}: {}{parts}", field.bytes, field.name, field.meaning)
                    .unwrap();
            }
        }
    }
    insta::assert_snapshot!(page);
}

#[test]
fn a_run_is_worked_out_up_to_its_fault() {
    let source = Source { name: "test.c", text: SAMPLE, language: Language::C };
    let compilation = driver::compile(source, &Options::default());
    let program = Program::link(vec![(compilation.sources, compilation.product.unwrap())]).unwrap();
    let mut machine = Machine::new(program.image.clone(), &Launch::default()).unwrap();
    let mut page = String::new();
    while machine.status().exit_status().is_none() {
        if let Some((_, instruction)) = program.instruction_at(machine.registers().rip) {
            let written = Written::of(&program.units[0].1.assembly, instruction, Syntax::Att);
            let worked_out = work_out(&mut machine, &written).unwrap();
            writeln!(page, "{}\n    {}", worked_out.summary, worked_out.steps.join("\n    "))
                .unwrap();
        }
        machine.run(1);
    }
    insta::assert_snapshot!(page);
}
