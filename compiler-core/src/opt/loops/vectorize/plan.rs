//! Works out the vector code for a loop, or finds what has none.
//!
//! Each value is computed in the narrowest lanes that give the bits that are wanted of it. So
//! `c[i] = a[i] + b[i]` on `char`s adds bytes, 16 at a time, although C widens them to `int`.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Obstacle;
use super::reduction::Reduction;
use crate::analysis::Users;
use crate::ir::BinaryOp::*;
use crate::ir::{Conversion, Inst, Op, Type, UnaryOp, Value, vector};
use crate::opt::editor::Editor;
use crate::opt::loops::ahead::SimpleLoop;

const MAX_INSTRUCTIONS: usize = 120;

pub struct Plan {
    /// In order, each with the type of its lanes.
    pub nodes: Vec<(Node, Type)>,
    /// Each with its nodes at the start and at the end of a round.
    pub reductions: Vec<(Reduction, usize, usize)>,
    pub lanes: u8,
}

pub enum Node {
    /// A scalar in every lane.
    Splat(Value),
    /// 0, step, 2 * step and so on.
    Series(i64),
    Accumulator,
    /// `scalar` is an address, or the count of a shift.
    Compute {
        op: Op,
        operands: SmallVec<[usize; 3]>,
        scalar: Option<Value>,
        like: Inst,
    },
}

impl Plan {
    pub fn new(editor: &Editor, users: &Users, old: SimpleLoop) -> Result<Plan, Obstacle> {
        let code = old.code(editor);
        if code.len() > MAX_INSTRUCTIONS {
            return Err(Obstacle::Because("its body is too long"));
        }
        let mut planner =
            Planner { editor, old, nodes: Vec::new(), known: FxHashMap::default(), inst: old.test };
        let mut reductions = Vec::new();
        let mut final_values = Vec::new();
        for phi in old.phis(editor) {
            if let Some(counter) = old.shape.induction(editor, phi) {
                final_values.extend([counter.phi, counter.next]);
                continue;
            }
            let reduction = Reduction::find(editor, old, phi)?;
            if reduction.is_product() && editor.ty(phi).is_word() && !editor.settings.avx2 {
                return Err(Obstacle::Because(
                    "SSE2 needs several instructions for each product of this width, which gains nothing",
                ));
            }
            let node = planner.push(Node::Accumulator, editor.ty(phi));
            planner.known.insert((phi, editor.ty(phi)), node);
            final_values.push(reduction.next);
            reductions.push((reduction, node));
        }
        code.iter().try_for_each(|&inst| planner.effect(inst))?;
        let end = |(reduction, first): (Reduction, usize)| {
            Ok((reduction, first, planner.node(reduction.next, editor.ty(reduction.next))?))
        };
        let reductions = reductions.into_iter().map(end).collect::<Result<_, Obstacle>>()?;

        let is_used_after = |&value: &Value| {
            users.of(value).iter().any(|&user| editor.block_of(user) != old.shape.header)
        };
        let results = editor.code(old.shape.header).filter_map(|inst| editor[inst].result());
        if let Some(value) =
            results.filter(|value| !final_values.contains(value)).find(is_used_after)
        {
            return Err(Obstacle::Carried(
                value,
                "is needed after the loop, from its last round alone",
            ));
        }
        let widest = planner.nodes.iter().map(|(_, lane)| lane.bytes()).max();
        let widest = widest.ok_or(Obstacle::Because("it has nothing to compute"))?;
        let lanes = (if editor.settings.avx2 { 32 } else { 16 } / widest) as u8;
        Ok(Plan { nodes: planner.nodes, reductions, lanes })
    }
}

struct Planner<'a> {
    editor: &'a Editor<'a>,
    old: SimpleLoop<'a>,
    nodes: Vec<(Node, Type)>,
    known: FxHashMap<(Value, Type), usize>,
    /// The instruction that new nodes are for.
    inst: Inst,
}

type Planned = Result<usize, Obstacle>;

impl Planner<'_> {
    /// Loads and stores keep their order. All else is planned when something asks for it.
    fn effect(&mut self, inst: Inst) -> Result<(), Obstacle> {
        let (editor, op) = (self.editor, self.editor[inst].op);
        if op.is_expression() && editor.effect(inst).removable_if_unused() {
            return Ok(());
        }
        let value = match op {
            _ if editor[inst].flags.volatile => return Err(Obstacle::At(inst, "is volatile")),
            Op::Load => editor.result(inst),
            Op::Store => editor.operand(inst, 1),
            _ => return Err(Obstacle::At(inst, "has no vector form")),
        };
        let (address, lane) = (editor.operand(inst, 0), editor.ty(value));
        let stride = self.old.shape.affine(editor, address).and_then(|affine| affine.stride());
        if self.old.shape.is_invariant(editor, address) {
            return Err(Obstacle::At(
                inst,
                "is of the same place in every round, and could not be moved out",
            ));
        } else if stride.is_none() && self.old.shape.affine(editor, address).is_none() {
            return Err(Obstacle::At(
                inst,
                "is not seen to move by a fixed step: its index may wrap round, or does not follow the counter",
            ));
        } else if stride == Some(-i64::from(lane.bytes())) {
            return Err(Obstacle::At(inst, "goes backwards through memory"));
        } else if stride != Some(lane.bytes().into()) {
            return Err(Obstacle::At(
                inst,
                "is not sure to move on by just one element in each round",
            ));
        } else if lane == Type::Ptr || lane.is_vector() {
            return Err(Obstacle::At(inst, "is not of a number"));
        }
        let operands =
            if op == Op::Store { smallvec![self.node(value, lane)?] } else { smallvec![] };
        let node =
            self.push(Node::Compute { op, operands, scalar: Some(address), like: inst }, lane);
        self.known
            .insert((value, lane), if op == Op::Store { self.known[&(value, lane)] } else { node });
        Ok(())
    }

    /// The value in each lane or, if `lane` is a narrower integer, its low bits.
    fn node(&mut self, value: Value, lane: Type) -> Planned {
        if let Some(&node) = self.known.get(&(value, lane)) {
            return Ok(node);
        }
        let definition = self
            .editor
            .definition(value)
            .filter(|_| !self.old.shape.is_invariant(self.editor, value));
        let node = match definition {
            _ if lane == Type::Ptr => return Err(Obstacle::At(self.inst, "works on pointers")),
            None => self.push(Node::Splat(value), lane),
            Some(inst) => {
                let outer = std::mem::replace(&mut self.inst, inst);
                let node = self.computed(inst, value, lane)?;
                let node = self.resize(node, lane, Conversion::SignExtend)?;
                self.inst = outer;
                node
            }
        };
        self.known.insert((value, lane), node);
        Ok(node)
    }

    /// In these lanes or wider ones.
    fn computed(&mut self, inst: Inst, value: Value, lane: Type) -> Planned {
        let (editor, op, own) = (self.editor, self.editor[inst].op, self.editor.ty(value));
        let operand = |index| editor.operand(inst, index);
        match op {
            Op::Load | Op::Phi if let Some(&whole) = self.known.get(&(value, own)) => Ok(whole),
            Op::Phi => {
                let counter =
                    self.old.shape.induction(editor, value).expect("the other phis are reductions");
                let parts = [
                    self.push(Node::Splat(value), lane),
                    self.push(Node::Series(counter.step), lane),
                ];
                self.compute(Op::Binary(Add), lane, &parts)
            }
            Op::Convert(Conversion::Truncate | Conversion::SignExtend | Conversion::ZeroExtend)
                if lane.bytes() <= editor.ty(operand(0)).bytes() =>
            {
                self.node(operand(0), lane)
            }
            Op::Convert(extension @ (Conversion::SignExtend | Conversion::ZeroExtend)) => {
                let narrow = self.node(operand(0), editor.ty(operand(0)))?;
                self.resize(narrow, lane, extension)
            }
            Op::Convert(_) => self.lane_wise(inst, editor.ty(operand(0)), own),
            Op::Binary(Add | Sub | And | Or | Xor) | Op::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                self.lane_wise(inst, lane, lane)
            }
            // x86 cannot multiply or shift bytes.
            Op::Binary(Mul) => self.lane_wise(inst, lane.max(Type::I16), lane.max(Type::I16)),
            Op::Binary(shift) if shift.is_shift() => {
                let count = editor
                    .as_constant(operand(1))
                    .filter(|count| (0..own.bits().into()).contains(count));
                let count = count.ok_or(Obstacle::At(inst, "is not by a constant"))?;
                let lane = Some(lane.max(Type::I16))
                    .filter(|it| shift == Shl && count < it.bits().into())
                    .unwrap_or(own);
                let operands = smallvec![self.node(operand(0), lane)?];
                self.checked(
                    Node::Compute { op, operands, scalar: Some(operand(1)), like: inst },
                    lane,
                )
            }
            Op::Compare(_) => {
                let mask = self.mask(value, lane)?;
                self.compute(Op::Unary(UnaryOp::Neg), lane, &[mask])
            }
            Op::Select => {
                let operands = [
                    self.mask(operand(0), Type::integer(lane.bytes()))?,
                    self.node(operand(1), lane)?,
                    self.node(operand(2), lane)?,
                ];
                self.compute(op, lane, &operands)
            }
            _ => self.lane_wise(inst, own, own),
        }
    }

    fn lane_wise(&mut self, inst: Inst, from: Type, to: Type) -> Planned {
        let operands: Result<SmallVec<[usize; 3]>, _> =
            self.editor.operands(inst).map(|it| self.node(it, from)).collect();
        self.compute(self.editor[inst].op, to, &operands?)
    }

    /// All ones in the lanes where a comparison holds.
    fn mask(&mut self, condition: Value, lane: Type) -> Planned {
        let Some((Op::Compare(_), comparison)) = self.editor.defined_by(condition) else {
            return Err(Obstacle::At(self.inst, "depends on something other than a comparison"));
        };
        let compared = self.editor.ty(self.editor.operand(comparison, 0));
        let outer = std::mem::replace(&mut self.inst, comparison);
        let mask = self.lane_wise(comparison, compared, Type::integer(compared.bytes()))?;
        self.inst = outer;
        self.resize(mask, lane, Conversion::SignExtend)
    }

    /// Doubles or halves the lanes until they are of this type.
    fn resize(&mut self, mut node: usize, lane: Type, extension: Conversion) -> Planned {
        while self.nodes[node].1 != lane {
            node = match self.nodes[node].1.bytes() {
                bytes if bytes < lane.bytes() => {
                    self.compute(Op::Convert(extension), Type::integer(bytes * 2), &[node])?
                }
                bytes => self.compute(
                    Op::Convert(Conversion::Truncate),
                    Type::integer(bytes / 2),
                    &[node],
                )?,
            };
        }
        Ok(node)
    }

    fn compute(&mut self, op: Op, lane: Type, operands: &[usize]) -> Planned {
        self.checked(
            Node::Compute { op, operands: operands.into(), scalar: None, like: self.inst },
            lane,
        )
    }

    fn checked(&mut self, node: Node, lane: Type) -> Planned {
        if let Node::Compute { op, operands, .. } = &node
            && !vector::is_supported(
                *op,
                self.nodes[operands[0]].1,
                lane,
                self.editor.settings.avx2,
            )
        {
            let set = if self.editor.settings.avx2 {
                "has no form in AVX2 for this type"
            } else {
                "has no form in SSE2 for this type"
            };
            return Err(Obstacle::At(self.inst, set));
        }
        Ok(self.push(node, lane))
    }

    fn push(&mut self, node: Node, lane: Type) -> usize {
        self.nodes.push((node, lane));
        self.nodes.len() - 1
    }
}
