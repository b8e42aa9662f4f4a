//! Strength reduction on induction variables: a value that moves in step with the counter is
//! carried along by an addition in each round, and not worked out afresh.
//!
//! An address that x86 can form as `base + index * scale` gets its base computed before the loop,
//! and the counter as its index. A 32-bit counter is widened once for that, not in every round.

use super::prepare;
use crate::analysis::{Affine, Induction, Shape};
use crate::ir::{BinaryOp, Conversion, Inst, Op, Type, Value};
use crate::opt::Level;
use crate::opt::editor::Editor;

/// Each new variable takes a register and an addition.
const MAX_NEW_VARIABLES: usize = 5;

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    for shape in nest.shapes(editor) {
        Reducer { editor, shape, twins: Vec::new(), added: 0 }.run();
    }
}

/// A 32-bit counter, and the same in 64 bits.
#[derive(Clone, Copy)]
struct Twins {
    narrow: Induction,
    is_signed: bool,
    wide: Induction,
}

struct Reducer<'a, 'b> {
    editor: &'a mut Editor<'b>,
    shape: Shape<'a>,
    twins: Vec<Twins>,
    added: usize,
}

impl Reducer<'_, '_> {
    fn run(mut self) {
        let shape = self.shape;
        let own_blocks =
            shape.blocks().iter().filter(|&&it| shape.nest.loops.innermost(it) == Some(shape.id));
        let code: Vec<Inst> = own_blocks.flat_map(|&block| self.editor.code(block)).collect();
        if self.editor.settings.level != Level::Os {
            let mut addresses: Vec<Value> =
                code.iter().filter_map(|&inst| self.address_of(inst)).collect();
            addresses.sort_unstable();
            addresses.dedup();
            addresses.iter().for_each(|&address| _ = self.reduce_address(address));
            if addresses.is_empty() && shape.is_innermost() {
                code.iter().for_each(|&inst| _ = self.reduce_product(inst));
            }
        }
        code.iter().for_each(|&inst| _ = self.remove_extension(inst));
        std::mem::take(&mut self.twins).into_iter().for_each(|twins| _ = self.retire(twins));
    }

    /// Without its constant displacement.
    fn address_of(&self, inst: Inst) -> Option<Value> {
        let address = matches!(self.editor[inst].op, Op::Load | Op::Store)
            .then(|| self.editor.operand(inst, 0))?;
        let address = self.editor.match_offset(address).map_or(address, |(base, _)| base);
        self.editor.match_op::<2>(address, Op::Binary(BinaryOp::PtrAdd)).map(|_| address)
    }

    fn reduce_address(&mut self, address: Value) -> Option<()> {
        let affine = self
            .shape
            .affine(self.editor, address)
            .filter(|it| self.editor.ty(it.variable.phi) != Type::Ptr)?;
        let inst = self.editor.definition(address)?;
        let Affine { variable, factor, scale, is_signed, .. } = affine;
        let is_indexable = scale.is_none() && matches!(factor, 1 | 2 | 4 | 8);
        if is_indexable && self.is_plain_indexing(inst, variable) || self.added == MAX_NEW_VARIABLES
        {
            return None;
        }
        let ahead = self.editor.terminator(self.shape.entry);
        if is_indexable {
            let zero = self.editor.constant(Type::I64, 0);
            let base = self.rebuild(address, zero);
            let index = self.widened(variable, is_signed).phi;
            let offset = self.editor.insert_with_constant(inst, BinaryOp::Mul, index, factor);
            let simpler = self.editor.insert_binary(inst, BinaryOp::PtrAdd, base, offset);
            self.editor.finish_with(inst, simpler, |words| {
                format!(
                    "only {} moves in this address, so the rest is added up before the loop",
                    words.value(variable.phi)
                )
            });
        } else {
            let first = self.extend(ahead, variable.start, is_signed);
            let start = self.rebuild(address, first);
            let scale = scale.map(|scale| self.extend(ahead, scale, true));
            self.carry(inst, start, affine, scale);
        }
        Some(())
    }

    /// `base + i * size`
    fn is_plain_indexing(&self, address: Inst, variable: Induction) -> bool {
        let [base, offset] = self.editor.operand_array(address);
        let index =
            self.editor.match_constant(offset, BinaryOp::Mul).map_or(offset, |(index, _)| index);
        let index = self.narrow_source(index).unwrap_or(index);
        self.shape.is_invariant(self.editor, base)
            && (index == variable.phi || index == variable.next)
    }

    /// `i * k`, unless a shift or a `lea` does it.
    fn reduce_product(&mut self, inst: Inst) -> Option<()> {
        let product = self.editor[inst]
            .result()
            .filter(|_| self.editor[inst].op == Op::Binary(BinaryOp::Mul))?;
        let affine = self.shape.affine(self.editor, product)?;
        let is_cheap = affine.scale.is_none()
            && (affine.factor.count_ones() == 1 || matches!(affine.factor, 3 | 5 | 9));
        let other = match self.editor.operand_array(inst) {
            _ if is_cheap || self.added == MAX_NEW_VARIABLES => return None,
            [counter, other] | [other, counter] if counter == affine.variable.phi => other,
            _ => return None,
        };
        let ahead = self.editor.terminator(self.shape.entry);
        let start = self.editor.insert_binary(ahead, BinaryOp::Mul, other, affine.variable.start);
        self.carry(inst, start, affine, affine.scale);
        Some(())
    }

    /// Replaces an instruction with a new induction variable.
    fn carry(&mut self, inst: Inst, start: Value, affine: Affine, scale: Option<Value>) {
        let ahead = self.editor.terminator(self.shape.entry);
        let (ty, constant) =
            (self.editor.ty(start), affine.factor.wrapping_mul(affine.variable.step));
        let (op, step_type) =
            if ty == Type::Ptr { (BinaryOp::PtrAdd, Type::I64) } else { (BinaryOp::Add, ty) };
        let step = match scale {
            Some(scale) => self.editor.insert_with_constant(ahead, BinaryOp::Mul, scale, constant),
            None => self.editor.constant(step_type, constant),
        };
        let phi = self.editor.new_temporary(ty);
        let end = self.editor.terminator(self.shape.latch);
        let next = self.editor.insert_binary(end, op, phi, step);
        self.add_phi(phi, start, next);
        self.added += 1;
        self.editor.replace_with(inst, phi, |words| {
            let name = if ty == Type::Ptr { "this address".to_owned() } else { words.result(inst) };
            format!("{name} moves by a fixed amount each time that {} does, so an addition keeps it up to date", words.value(affine.variable.phi))
        });
    }

    fn add_phi(&mut self, result: Value, start: Value, next: Value) {
        let Shape { header, entry, .. } = self.shape;
        let operands = if self.editor[header].predecessors[0] == entry {
            [start, next]
        } else {
            [next, start]
        };
        self.editor.insert_phi(header, &operands, result);
    }

    /// Computes an affine value before the loop, at 64 bits, for this value of its variable.
    fn rebuild(&mut self, value: Value, variable: Value) -> Value {
        let ahead = self.editor.terminator(self.shape.entry);
        if self.shape.is_invariant(self.editor, value) {
            return self.extend(ahead, value, true);
        }
        match self.editor.defined_by(value).expect("it is not invariant") {
            (Op::Phi, _) => variable,
            (Op::Binary(op), inst) => {
                let [left, right] =
                    self.editor.operand_array(inst).map(|operand| self.rebuild(operand, variable));
                self.editor.insert_binary(ahead, op, left, right)
            }
            (_, extension) => self.rebuild(self.editor.operand(extension, 0), variable),
        }
    }

    fn extend(&mut self, place: Inst, value: Value, is_signed: bool) -> Value {
        let conversion = if is_signed { Conversion::SignExtend } else { Conversion::ZeroExtend };
        match self.editor.ty(value) {
            Type::I32 => self.editor.insert(place, Op::Convert(conversion), Type::I64, &[value]),
            _ => value,
        }
    }

    /// The 32-bit value that this one extends to 64 bits.
    fn narrow_source(&self, value: Value) -> Option<Value> {
        let (Op::Convert(_), inst) = self.editor.defined_by(value)? else { return None };
        Some(self.editor.operand(inst, 0))
            .filter(|&it| self.editor.ty(it) == Type::I32 && self.editor.ty(value) == Type::I64)
    }

    fn remove_extension(&mut self, inst: Inst) -> Option<()> {
        let extended = self.editor[inst].result()?;
        let narrow = self.narrow_source(extended)?;
        let Affine { variable, is_signed, .. } = self.shape.affine(self.editor, extended)?;
        let is_phi =
            Some(narrow == variable.phi).filter(|&is_phi| is_phi || narrow == variable.next)?;
        let wide = self.widened(variable, is_signed);
        self.editor.replace_with(inst, if is_phi { wide.phi } else { wide.next }, |words| {
            let proof = if is_signed { "overflow is undefined behaviour in C" } else { "the loop's test stops it first" };
            format!("{} cannot wrap round, since {proof}, so it can be counted in 64 bits from the start", words.value(variable.phi))
        });
        Some(())
    }

    fn widened(&mut self, narrow: Induction, is_signed: bool) -> Induction {
        if self.editor.ty(narrow.phi) != Type::I32 {
            return narrow;
        }
        if let Some(twins) =
            self.twins.iter().find(|it| it.narrow.phi == narrow.phi && it.is_signed == is_signed)
        {
            return twins.wide;
        }
        let start = self.extend(self.editor.terminator(self.shape.entry), narrow.start, is_signed);
        let phi = self.editor.new_value_named_like(narrow.phi, Type::I64);
        let stepping = self.editor.definition(narrow.next).expect("it is an addition");
        let next = self.editor.insert_offset(stepping, phi, narrow.step);
        self.add_phi(phi, start, next);
        let wide = Induction { phi, start, next, ..narrow };
        self.twins.push(Twins { narrow, is_signed, wide });
        wide
    }

    /// The narrow counter is the low half of the wide one, which costs nothing.
    fn retire(&mut self, Twins { narrow, wide, .. }: Twins) -> Option<()> {
        let phi = self.editor.definition(narrow.phi).filter(|&it| self.editor[it].op == Op::Phi)?;
        let (stepping, place) =
            (self.editor.definition(narrow.next)?, self.editor.after_phis(self.shape.header));
        self.editor.move_before(place, phi);
        for (inst, whole) in [(phi, wide.phi), (stepping, wide.next)] {
            self.editor.change(
                inst,
                |words| {
                    format!(
                        "{} is counted in 64 bits now, and the low half of that serves here",
                        words.value(narrow.phi)
                    )
                },
                |function| function.rewrite(inst, Op::Convert(Conversion::Truncate), &[whole]),
            );
        }
        Some(())
    }
}
