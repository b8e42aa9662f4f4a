//! SSA construction after Cytron and others. A variable needs a phi wherever the dominance of one
//! of its assignments ends, if it is live there. A walk down the dominator tree then renames each
//! use to the nearest assignment above it, and notes each new value with a binding.
//!
//! A pass that has copied code uses the same steps to get back into SSA form: a value and its
//! copies are then the assignments of one variable.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::editor::Editor;
use super::{Level, bindings, unreachable};
use crate::analysis::Dominators;
use crate::ir::{Block, Function, Inst, Meaning, Op, Origin, Value};
use crate::trace::{Dominance, PhiDecision, SsaRecord};

/// For each value that has been copied, and for each of its copies, the original. Code goes on
/// using the original until [`repair`] gives it whichever reaches it.
pub type Originals = SecondaryMap<Value, PackedOption<Value>>;

pub fn run(editor: &mut Editor) {
    if editor.in_ssa {
        return;
    }
    unreachable::remove_blocks(editor, &[]);
    if editor.settings.level == Level::Og {
        bindings::keep_what_is_read(editor);
    }
    editor.in_ssa = true;
    editor.note_change();
    let mut record = editor.history().map(|_| SsaRecord::default());
    let phis = construct(editor, Originals::new(), record.as_mut());
    if let Some(history) = editor.history() {
        history.ssa = record;
    }
    for phi in phis {
        editor.report_added(phi, |words| {
            let function = words.function;
            let assignments =
                function.operands(phi).filter_map(|operand| function.defined_by(operand));
            let lines =
                assignments.filter(|&(op, _)| op != Op::Phi).map(|(_, inst)| words.line(inst));
            let mut lines: Vec<String> = lines.take(4).map(|line| format!("line {line}")).collect();
            let count = lines.len();
            lines.dedup();
            let among = match &lines[..] {
                [] => String::new(),
                [only] if count == 2 && function.operands(phi).len() == 2 => {
                    format!(", both on {only}")
                }
                _ => format!(", such as from {}", lines.join(" and ")),
            };
            format!(
                "paths meet here that bring different assignments to {}{among}",
                words.result(phi)
            )
        });
    }
}

/// Puts into SSA form the values that have copies, and the variables that are assigned by name.
/// All blocks must be reachable. Gives the phis that it has added.
pub fn repair(function: &mut Function, originals: Originals) -> Vec<Inst> {
    construct(function, originals, None)
}

fn construct(
    function: &mut Function,
    originals: Originals,
    record: Option<&mut SsaRecord>,
) -> Vec<Inst> {
    let dominators = Dominators::new(function);
    let mut feeds = Feeds::new();
    let mut builder = Construction {
        function,
        dominators: &dominators,
        originals,
        versions: SecondaryMap::new(),
        merged: SecondaryMap::new(),
        record,
    };
    builder.find_feeds(&mut feeds);
    let phis = builder.place_phis(&feeds);
    builder.find_feeds(&mut feeds);
    builder.rename_parameters();
    for &block in &dominators.preorder {
        builder.rename_block(block);
        for &(join, index) in &feeds[block] {
            for phi in builder.function.phis(join).collect::<SmallVec<[Inst; 8]>>() {
                builder.rename_operand(phi, index, block);
            }
        }
    }
    phis
}

/// For each block, its outgoing edges that end at phis, and which operand they feed.
type Feeds = SecondaryMap<Block, SmallVec<[(Block, usize); 1]>>;

/// The blocks that assign a variable, and those that read it before any assignment of their own.
#[derive(Clone, Default)]
struct Mentions {
    assigning: SmallVec<[Block; 4]>,
    reading: SmallVec<[Block; 4]>,
}

/// A stack of a variable's versions, with the blocks that made them.
type Versions = SmallVec<[(Block, Value); 2]>;

struct Construction<'a> {
    function: &'a mut Function,
    dominators: &'a Dominators,
    originals: Originals,
    versions: SecondaryMap<Value, Versions>,
    /// For each block, the values that bindings name and of which several copies meet there.
    merged: SecondaryMap<Block, Vec<Value>>,
    record: Option<&'a mut SsaRecord>,
}

impl Construction<'_> {
    /// The variable that an instruction assigns by giving this result.
    fn variable_of(&self, result: Value) -> Option<Value> {
        if self.function.is_assignable(result) {
            Some(result)
        } else {
            self.originals[result].expand()
        }
    }

    fn is_variable(&self, value: Value) -> bool {
        self.variable_of(value) == Some(value)
    }

    fn find_feeds(&self, feeds: &mut Feeds) {
        feeds.clear();
        for &join in
            self.function.layout.iter().filter(|&&it| self.function.phis(it).next().is_some())
        {
            for (index, &from) in self.function[join].predecessors.iter().enumerate() {
                feeds[from].push((join, index));
            }
        }
    }

    fn find_mentions(&self, feeds: &Feeds) -> SecondaryMap<Value, Mentions> {
        let function = &*self.function;
        let mut all: SecondaryMap<Value, Mentions> = SecondaryMap::new();
        for &block in &function.layout {
            let read = |all: &mut SecondaryMap<Value, Mentions>, operand| {
                if self.is_variable(operand) {
                    let Mentions { assigning, reading } = &mut all[operand];
                    if assigning.last() != Some(&block) && reading.last() != Some(&block) {
                        reading.push(block);
                    }
                }
            };
            for inst in function.code(block) {
                if function[inst].op != Op::Phi {
                    function.operands(inst).for_each(|operand| read(&mut all, operand));
                }
                for variable in
                    function[inst].results().filter_map(|result| self.variable_of(result))
                {
                    if all[variable].assigning.last() != Some(&block) {
                        all[variable].assigning.push(block);
                    }
                }
            }
            // A phi reads its operand at the end of the block that it comes from.
            for &(join, index) in &feeds[block] {
                function.phis(join).for_each(|phi| read(&mut all, function.operand(phi, index)));
            }
        }
        all
    }

    /// Adds `x = phi(x, x)` wherever one is needed.
    fn place_phis(&mut self, feeds: &Feeds) -> Vec<Inst> {
        let frontiers = self.dominators.frontiers(self.function);
        if let Some(record) = &mut self.record {
            record.blocks.extend(self.dominators.preorder.iter().map(|&block| Dominance {
                block,
                parent: self.dominators.parent(block),
                frontier: frontiers[block].to_vec(),
            }));
        }
        // Each mark holds the variable that it is about, so none needs clearing in between.
        let mut assigns: SecondaryMap<Block, PackedOption<Value>> = SecondaryMap::new();
        let (mut is_live, mut is_decided) = (assigns.clone(), assigns.clone());
        let mut phis = Vec::new();
        let mentions = self.find_mentions(feeds);
        self.find_merged(&mentions, &frontiers);
        // Each phi goes in front of the others, which leaves them in the order of declaration.
        for (variable, Mentions { assigning, reading }) in mentions.iter().rev() {
            // A variable that is live in no block needs no phi, which only a record has to say.
            let is_local = reading.is_empty() && self.record.is_none();
            if is_local || assigning.iter().all(|&block| frontiers[block].is_empty()) {
                continue;
            }
            let mark = PackedOption::from(variable);
            assigning.iter().for_each(|&block| assigns[block] = mark);

            let mut pending = reading.to_vec();
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut is_live[block], mark) != mark {
                    pending.extend(
                        self.function[block].predecessors.iter().filter(|&&it| assigns[it] != mark),
                    );
                }
            }

            pending.extend(assigning);
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if std::mem::replace(&mut is_decided[join], mark) != mark {
                        let phi = (is_live[join] == mark).then(|| self.add_phi(variable, join));
                        self.note_decision(variable, block, join, phi);
                        phis.extend(phi);
                        pending.extend(phi.map(|_| join));
                    }
                }
            }
        }
        phis.reverse();
        phis
    }

    /// No phi is placed for the sake of a binding, so where one is missing, the value is unknown.
    fn find_merged(
        &mut self,
        mentions: &SecondaryMap<Value, Mentions>,
        frontiers: &SecondaryMap<Block, SmallVec<[Block; 2]>>,
    ) {
        let function = &*self.function;
        let mut bound = Vec::new();
        let has_copies = self.has_copies();
        for &block in function.layout.iter().filter(|_| has_copies) {
            for inst in function.insts(block) {
                if let Op::Bind(_, value) = function[inst].op {
                    bound.push(function.resolve(value));
                }
            }
        }
        let mut seen = EntitySet::new();
        while let Some(value) = bound.pop() {
            if !self.is_variable(value) {
                let removed = function.removed_expression(value).filter(|_| seen.insert(value));
                bound.extend(removed.into_iter().flat_map(|inst| function.operands(inst)));
            } else if seen.insert(value) {
                let mut pending = mentions[value].assigning.to_vec();
                while let Some(block) = pending.pop() {
                    for &join in &frontiers[block] {
                        if self.merged[join].last() != Some(&value) {
                            self.merged[join].push(value);
                            pending.push(join);
                        }
                    }
                }
            }
        }
    }

    fn has_copies(&self) -> bool {
        !self.originals.is_empty()
    }

    fn note_decision(&mut self, name: Value, from: Block, join: Block, phi: Option<Inst>) {
        let function = &*self.function;
        if let Some(record) = &mut self.record
            && let Some(variable) = function.variable_of(name)
        {
            let mut code = function.insts_backwards(from).map(|inst| &function[inst]);
            let last = code.find(|inst| inst.op != Op::Phi && inst.results().any(|it| it == name));
            let assignment = last.map(|inst| inst.origin);
            record.phis.push(PhiDecision { variable, join, from, assignment, phi });
        }
    }

    fn add_phi(&mut self, variable: Value, join: Block) -> Inst {
        let function = &mut *self.function;
        let mut result = variable;
        if !function.is_assignable(variable) {
            result = function.new_value_like(variable);
            self.originals[result] = variable.into();
        }
        let operands = vec![variable; function[join].predecessors.len()];
        let first = function.insts(join).next().expect("a block ends in a terminator");
        let origin = function[first].origin;
        let phi = function.new_inst(Op::Phi, &operands, &[result], origin);
        function.prepend(join, phi);
        phi
    }

    fn rename_parameters(&mut self) {
        let entry = self.function.entry();
        let (first, origin) = (self.function.after_phis(entry), self.function.span.into());
        for index in 0..self.function.parameters.len() {
            let parameter = self.function.parameters[index];
            if self.function.is_assignable(parameter) {
                self.function.parameters[index] = self.new_version(parameter, entry, first, origin);
            }
        }
    }

    fn rename_block(&mut self, block: Block) {
        for name in std::mem::take(&mut self.merged[block]) {
            self.versions[name].push((block, bindings::unknown(self.function, name)));
        }
        let after_phis = self.function.after_phis(block);
        for inst in self.function.insts(block).collect::<SmallVec<[Inst; 32]>>() {
            let op = self.function[inst].op;
            match op {
                Op::Phi => {}
                Op::Bind(..) => self.rename_binding(inst, block),
                _ => {
                    let count = self.function.operands(inst).len();
                    (0..count).for_each(|index| self.rename_operand(inst, index, block));
                }
            }
            for (index, result) in self.function[inst].results().enumerate() {
                if self.function.is_assignable(result) {
                    let next = self.function.next(inst).expect("a terminator has no result");
                    let place = if op == Op::Phi { after_phis } else { next };
                    let version =
                        self.new_version(result, block, place, self.function[inst].origin);
                    self.function.set_result(inst, index, version);
                } else if let Some(original) = self.originals[result].expand() {
                    self.versions[original].push((block, result));
                }
            }
        }
    }

    /// Makes the variable's next version, with a binding before `place`.
    fn new_version(&mut self, name: Value, block: Block, place: Inst, origin: Origin) -> Value {
        let version = self.function.new_value_like(name);
        self.versions[name].push((block, version));
        if let Some(variable) = self.function.variable_of(name)
            && self.function.variables[variable].meaning != Meaning::Nothing
        {
            self.function.bind_before(place, variable, version, origin);
        }
        version
    }

    fn rename_operand(&mut self, inst: Inst, index: usize, block: Block) {
        let name = self.function.operand(inst, index);
        if self.is_variable(name) {
            let ty = self.function.ty(name);
            match reaching(&mut self.versions[name], self.dominators, block) {
                // Left as it is, the operand keeps the name that the user wrote.
                Some(version) if version == name => {}
                Some(version) => self.function.set_operand(inst, index, version),
                None => {
                    let undefined = self.function.undefined(ty);
                    self.function.set_operand(inst, index, undefined);
                }
            }
        }
    }

    fn rename_binding(&mut self, binding: Inst, block: Block) {
        let Op::Bind(variable, old) = self.function[binding].op else { return };
        if !self.has_copies() && !self.function.is_assignable(old) {
            return;
        }
        let Construction { function, dominators, originals, versions, .. } = self;
        let new = bindings::translated(function, old, &mut |function, name| {
            (function.is_assignable(name) || originals[name] == name.into()).then(|| {
                let version = reaching(&mut versions[name], dominators, block);
                version.unwrap_or_else(|| bindings::unknown(function, name))
            })
        });
        let flags = function[binding].flags;
        function.rewrite(binding, Op::Bind(variable, new), &[]);
        function.set_flags(binding, flags);
    }
}

fn reaching(stack: &mut Versions, dominators: &Dominators, block: Block) -> Option<Value> {
    // The walk never returns to a subtree that it has left, so its versions can go.
    while stack.last().is_some_and(|&(home, _)| !dominators.dominates(home, block)) {
        stack.pop();
    }
    stack.last().map(|&(_, version)| version)
}
