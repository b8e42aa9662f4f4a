//! A module's control-flow graphs in Graphviz's DOT language.

use super::{Module, Op, Printer};

pub fn to_dot(module: &Module) -> String {
    let mut dot = String::from("digraph program {\n  node [shape=box, fontname=monospace];\n");
    for (index, function) in module.functions.iter().enumerate() {
        let printer = Printer::new(&module.symbols, function);
        dot += &format!("  subgraph cluster_{index} {{\n    label=\"{}\";\n", printer.header());
        for &block in &function.layout {
            let code: String =
                function.code(block).map(|inst| format!("  {}\\l", printer.inst(inst))).collect();
            let label = printer.label(block);
            dot += &format!("    f{index}_{block:?} [label=\"{label}:\\l{code}\"];\n");
            let is_branch = function[function.terminator(block)].op == Op::Branch;
            for (position, successor) in function[block].successors.iter().enumerate() {
                let label = match (is_branch, position) {
                    (true, 0) => " [label=\"true\"]",
                    (true, _) => " [label=\"false\"]",
                    (false, _) => "",
                };
                dot += &format!("    f{index}_{block:?} -> f{index}_{successor:?}{label};\n");
            }
        }
        dot += "  }\n";
    }
    dot + "}\n"
}
