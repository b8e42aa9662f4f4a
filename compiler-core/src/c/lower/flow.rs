//! The warnings that need the control-flow graph: a missing `return`, and a variable that is read
//! before it has a value.
//!
//! The second is given only when it is certain. A suspect is a read that comes, in the text, before
//! every assignment. It is cleared if some path runs an assignment before it first gets to the
//! read.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::function::Lowerer;
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind, Local};
use crate::ir::{Block, Function};

/// Each costs two walks over the function.
const MOST_SUSPECTS: usize = 32;

#[derive(Default)]
pub struct Flow {
    /// The variables that have been declared, and neither read nor assigned yet.
    untouched: FxHashSet<Local>,
    suspects: Vec<Suspect>,
    /// The default edges of switches that have a case for every value of their enum.
    impossible_edges: FxHashSet<(Block, Block)>,
}

struct Suspect {
    local: Local,
    read: Extent,
    block: Block,
    /// The blocks that assign the variable, or take its address.
    writes: Vec<Block>,
}

impl Flow {
    pub fn watch(&mut self, local: Local) {
        self.untouched.insert(local);
    }

    pub fn unwatch(&mut self, local: Local) -> bool {
        self.untouched.remove(&local)
    }

    /// The blocks that can be reached from `starts` without going through `barrier`.
    fn reach(
        &self,
        function: &Function,
        mut starts: Vec<Block>,
        barrier: Option<Block>,
    ) -> EntitySet<Block> {
        let mut reached = EntitySet::with_capacity(function.block_capacity());
        while let Some(block) = starts.pop() {
            if reached.insert(block) && Some(block) != barrier {
                starts.extend(
                    function[block]
                        .successors
                        .iter()
                        .filter(|&&next| !self.impossible_edges.contains(&(block, next))),
                );
            }
        }
        reached
    }
}

impl Lowerer<'_, '_> {
    /// The block that was started last.
    fn current_block(&self) -> Block {
        *self.builder.function.layout.last().expect("there is an entry block")
    }

    pub(super) fn note_read(&mut self, object: Expression) {
        let data = &self.program[object];
        if let Kind::Local(local) = data.kind
            && self.flow.unwatch(local)
            && self.types.is_scalar(data.ty)
            && !data.ty.is_volatile()
            && self.builder.is_open()
            && self.flow.suspects.len() < MOST_SUSPECTS
        {
            self.flow.suspects.push(Suspect {
                local,
                read: data.extent,
                block: self.current_block(),
                writes: Vec::new(),
            });
        }
    }

    pub(super) fn note_write(&mut self, object: Expression) {
        if let Kind::Local(local) = self.program[object].kind
            && !self.flow.unwatch(local)
        {
            let block = self.current_block();
            self.flow
                .suspects
                .iter_mut()
                .filter(|suspect| suspect.local == local)
                .for_each(|suspect| suspect.writes.push(block));
        }
    }

    /// For the edge from the block that has just ended.
    pub(super) fn note_impossible_edge(&mut self, target: Block) {
        self.flow.impossible_edges.insert((self.current_block(), target));
    }

    pub(super) fn warn_about_unassigned_reads(&mut self) {
        let (function, tokens) = (&self.builder.function, self.unit.tokens);
        // `longjmp` adds edges that the graph does not have.
        for suspect in self.flow.suspects.iter().filter(|_| !function.attributes.calls_setjmp) {
            let before = self.flow.reach(function, vec![function.entry()], Some(suspect.block));
            let early_writes = suspect
                .writes
                .iter()
                .copied()
                .filter(|&block| block != suspect.block && before.contains(block));
            if before.contains(suspect.block)
                && !self.flow.reach(function, early_writes.collect(), None).contains(suspect.block)
            {
                let local = &self.program[suspect.local];
                let warning = tokens.warning(
                    suspect.read,
                    format!("`{}` is used before it is given a value", &tokens.names[local.name]),
                );
                self.unit
                    .diagnostics
                    .push(warning.with_related(tokens.span(local.extent), "declared here"));
            }
        }
    }

    pub(super) fn warn_if_end_is_reached(&mut self, name: Extent, closing_brace: Extent) {
        let (function, tokens) = (&self.builder.function, self.unit.tokens);
        if self.flow.reach(function, vec![function.entry()], None).contains(self.current_block()) {
            let warning = tokens.warning(
                closing_brace,
                format!("`{}` can reach its end without returning a value", function.name),
            );
            let result = self.types.display(self.result, &tokens.names);
            self.unit
                .diagnostics
                .push(warning.with_related(tokens.span(name), format!("it returns `{result}`")));
        }
    }
}
