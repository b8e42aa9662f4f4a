//! What the branches on the way to a block say about values there.

use super::Dominators;
use crate::ir::{Block, Condition, Function, Inst, Op, Type, Value, eval};

/// `left condition right`, where a right side that is missing is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub condition: Condition,
    pub left: Value,
    pub right: Option<Value>,
}

/// Where a branch or switch goes, if what it tests is known.
pub fn taken_successor(
    function: &Function,
    block: Block,
    known: impl Fn(Value) -> Option<i64>,
) -> Option<Block> {
    let terminator = function.terminator(block);
    let tested = || known(function.operand(terminator, 0));
    let index = match function[terminator].op {
        Op::Branch => usize::from(tested()? == 0),
        Op::Switch(table) => function.switches[table].successor_for(tested()?),
        _ => return None,
    };
    Some(function[block].successors[index])
}

impl Comparison {
    /// The comparison whose result this value is.
    pub fn giving(function: &Function, truth: Value) -> Option<Comparison> {
        let (Op::Compare(condition), inst) = function.defined_by(truth)? else { return None };
        let [left, right] = function.operand_array(inst);
        Some(Comparison { condition, left, right: Some(right) })
    }

    /// For `a < b ? a : b` on floats and its kin, `FLt` if the first choice is taken where it is less
    /// than the second, and `FGt` if where it is greater.
    pub fn between_floats(
        function: &Function,
        truth: Value,
        choices: [Value; 2],
    ) -> Option<Condition> {
        let test = Comparison::giving(function, truth)?;
        let test = if test.left == choices[0] { test } else { test.swapped()? };
        let is_strict = matches!(test.condition, Condition::FLt | Condition::FGt);
        (is_strict && [Some(test.left), test.right] == choices.map(Some)).then_some(test.condition)
    }

    /// What holds on the edge from a branch to one of its successors.
    pub fn on_edge(function: &Function, from: Block, to: Block) -> Option<Comparison> {
        let branch = Some(function.terminator(from)).filter(|&it| function[it].op == Op::Branch)?;
        let tested = function.operand(branch, 0);
        let is_not_zero = Comparison { condition: Condition::Ne, left: tested, right: None };
        let when_true = Comparison::giving(function, tested).unwrap_or(is_not_zero);
        match function[from].successors[0] == to {
            _ if when_true.condition.is_float() => None,
            true => Some(when_true),
            false => Some(Comparison { condition: when_true.condition.negated()?, ..when_true }),
        }
    }

    pub fn swapped(self) -> Option<Comparison> {
        Some(Comparison {
            condition: self.condition.swapped(),
            left: self.right?,
            right: Some(self.left),
        })
    }

    pub fn constant(self, function: &Function) -> Option<i64> {
        self.right.map_or(Some(0), |right| function.as_constant(right))
    }

    /// Whether this holds in `block`, if an earlier branch settles it, and which branch that is.
    pub fn decided_in(
        self,
        function: &Function,
        dominators: &Dominators,
        block: Block,
    ) -> Option<(bool, Inst)> {
        const MAX_CLIMB: usize = 8;
        let asked = match function.as_constant(self.left) {
            Some(_) => self.swapped().unwrap_or(self),
            None => self,
        };
        let opposite = Comparison { condition: asked.condition.negated()?, ..asked };
        let above = std::iter::successors(Some(block), |&block| dominators.parent(block));
        above.take(MAX_CLIMB).find_map(|to| {
            let [from] = function[to].predecessors[..] else { return None };
            let known = Comparison::on_edge(function, from, to)?;
            let known = if known.left == asked.left { known } else { known.swapped()? };
            let holds = [true, false]
                .into_iter()
                .find(|&it| known.implies(function, if it { asked } else { opposite }))?;
            Some((holds, function.terminator(from)))
        })
    }

    fn implies(self, function: &Function, other: Comparison) -> bool {
        use Condition::*;
        let ty = function.ty(self.left);
        let holds = |condition, left, right| eval::compare(condition, Type::I64, left, right);
        match (self.constant(function), other.constant(function)) {
            _ if self.left != other.left => false,
            // Both change their answers only next to their constants, or where the sign does.
            (Some(mine), Some(theirs)) => [mine, theirs, 0, ty.least()]
                .into_iter()
                .flat_map(|edge| [-1, 0, 1].map(|step| ty.wrap(edge.wrapping_add(step))))
                .all(|sample| {
                    !holds(self.condition, sample, mine) || holds(other.condition, sample, theirs)
                }),
            _ if self.right != other.right => false,
            _ => match self.condition {
                same if same == other.condition => true,
                Eq => matches!(other.condition, Le | Ge | ULe | UGe),
                Lt => matches!(other.condition, Le | Ne),
                Gt => matches!(other.condition, Ge | Ne),
                ULt => matches!(other.condition, ULe | Ne),
                UGt => matches!(other.condition, UGe | Ne),
                _ => false,
            },
        }
    }
}
