//! SSA construction after Cytron and others. A variable needs a phi wherever the dominance of one
//! of its assignments ends, if it is live there. A walk down the dominator tree then renames each
//! use to the nearest assignment above it, and notes each new value with a binding.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::editor::Editor;
use super::unreachable;
use crate::analysis::Dominators;
use crate::ir::{Block, Function, Inst, Op, Origin, Value};

pub fn run(editor: &mut Editor) {
    if editor.in_ssa {
        return;
    }
    unreachable::remove_blocks(editor, &[]);
    let dominators = Dominators::new(editor);
    let phis = place_phis(editor, &dominators);
    rename(editor, &dominators);
    editor.in_ssa = true;
    for phi in phis {
        editor.report_added(phi, |words| {
            let function = words.function;
            let origins = function.operands(phi).filter_map(|operand| function.origin_of(operand));
            let mut lines: Vec<u32> = origins.map(|it| words.sources.line(it.span)).collect();
            lines.sort_unstable();
            lines.dedup();
            let lines: Vec<String> = lines.iter().take(6).map(|it| format!("line {it}")).collect();
            format!(
                "paths meet here that bring different versions of {} (among them from {})",
                words.result(phi),
                lines.join(", ")
            )
        });
    }
}

/// The blocks that assign a variable, and those that read it before any assignment of their own.
#[derive(Clone, Default)]
struct Mentions {
    assigning: SmallVec<[Block; 4]>,
    reading: SmallVec<[Block; 4]>,
}

fn find_mentions(function: &Function) -> SecondaryMap<Value, Mentions> {
    let mut all: SecondaryMap<Value, Mentions> = SecondaryMap::new();
    for &block in &function.layout {
        for inst in function.code(block) {
            for operand in function.operands(inst).filter(|&it| function.is_assignable(it)) {
                let Mentions { assigning, reading } = &mut all[operand];
                if assigning.last() != Some(&block) && reading.last() != Some(&block) {
                    reading.push(block);
                }
            }
            for result in function[inst].results().filter(|&it| function.is_assignable(it)) {
                if all[result].assigning.last() != Some(&block) {
                    all[result].assigning.push(block);
                }
            }
        }
    }
    all
}

/// Adds `x = phi(x, x)` wherever one is needed.
fn place_phis(function: &mut Function, dominators: &Dominators) -> Vec<Inst> {
    let frontiers = dominators.frontiers(function);
    // Each mark holds the variable that it is about, so none needs clearing in between.
    let mut assigns: SecondaryMap<Block, PackedOption<Value>> = SecondaryMap::new();
    let (mut is_live, mut has_phi) = (assigns.clone(), assigns.clone());
    let mut phis = Vec::new();
    // Each phi goes in front of the others, which leaves them in the order of declaration.
    for (variable, mentions) in find_mentions(function).iter().rev() {
        if mentions.reading.is_empty()
            || mentions.assigning.iter().all(|&it| frontiers[it].is_empty())
        {
            continue;
        }
        let mark = PackedOption::from(variable);
        mentions.assigning.iter().for_each(|&block| assigns[block] = mark);

        let mut pending = mentions.reading.to_vec();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_live[block], mark) != mark {
                pending
                    .extend(function[block].predecessors.iter().filter(|&&it| assigns[it] != mark));
            }
        }

        pending.extend(&mentions.assigning);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if is_live[join] == mark && std::mem::replace(&mut has_phi[join], mark) != mark {
                    let operands = vec![variable; function[join].predecessors.len()];
                    let first = function.insts(join).next().expect("a block is never empty");
                    let phi =
                        function.new_inst(Op::Phi, &operands, &[variable], function[first].origin);
                    function.prepend(join, phi);
                    phis.push(phi);
                    pending.push(join);
                }
            }
        }
    }
    phis.reverse();
    phis
}

fn rename(function: &mut Function, dominators: &Dominators) {
    // For each block, its outgoing edges that end at phis, and which operand they feed.
    let mut feeds: SecondaryMap<Block, SmallVec<[(Block, usize); 1]>> = SecondaryMap::new();
    for &join in function.layout.iter().filter(|&&it| function.phis(it).next().is_some()) {
        for (index, &from) in function[join].predecessors.iter().enumerate() {
            feeds[from].push((join, index));
        }
    }
    let mut renamer = Renamer { function, versions: SecondaryMap::new(), dominators };
    renamer.parameters();
    for &block in &dominators.preorder {
        renamer.block(block);
        for &(join, index) in &feeds[block] {
            for phi in renamer.function.phis(join).collect::<SmallVec<[Inst; 8]>>() {
                renamer.operand(phi, index, block);
            }
        }
    }
}

struct Renamer<'a> {
    function: &'a mut Function,
    dominators: &'a Dominators,
    /// For each variable, a stack of its versions with the blocks that made them.
    versions: SecondaryMap<Value, SmallVec<[(Block, Value); 2]>>,
}

impl Renamer<'_> {
    fn parameters(&mut self) {
        let entry = self.function.entry();
        let first = self.function.after_phis(entry);
        let origin = self.function.span.into();
        for index in 0..self.function.parameters.len() {
            let parameter = self.function.parameters[index];
            if self.function.is_assignable(parameter) {
                self.function.parameters[index] = self.define(parameter, entry, first, origin);
            }
        }
    }

    fn block(&mut self, block: Block) {
        let after_phis = self.function.after_phis(block);
        for inst in self.function.snapshot(block) {
            let is_phi = self.function[inst].op == Op::Phi;
            if !is_phi {
                let count = self.function.operands(inst).len();
                (0..count).for_each(|it| self.operand(inst, it, block));
            }
            for (index, result) in self.function[inst].results().enumerate() {
                if self.function.is_assignable(result) {
                    let next = self.function.next(inst).expect("a terminator has no result");
                    let place = if is_phi { after_phis } else { next };
                    let version = self.define(result, block, place, self.function[inst].origin);
                    self.function.set_result(inst, index, version);
                }
            }
        }
    }

    /// Makes the variable's next version, with a binding before `place`.
    fn define(&mut self, name: Value, block: Block, place: Inst, origin: Origin) -> Value {
        let version = self.function.new_value_like(name);
        self.versions[name].push((block, version));
        if let Some(variable) = self.function.variable_of(name)
            && self.function.source_name(name).is_some()
        {
            let binding = self.function.new_inst(Op::Bind(variable, version), &[], &[], origin);
            self.function.insert_before(place, binding);
        }
        version
    }

    fn operand(&mut self, inst: Inst, index: usize, block: Block) {
        let name = self.function.operand(inst, index);
        if !self.function.is_assignable(name) {
            return;
        }
        // The walk never returns to a subtree that it has left, so its versions can go.
        let stack = &mut self.versions[name];
        while stack.last().is_some_and(|&(home, _)| !self.dominators.dominates(home, block)) {
            stack.pop();
        }
        let version = match stack.last() {
            Some(&(_, version)) => version,
            None => self.function.undefined(self.function.ty(name)),
        };
        self.function.set_operand(inst, index, version);
    }
}
