//! Constant folding and the rules of algebra. Instructions are visited before their users, so a
//! constant travels down a whole chain in one run.
//!
//! A rule looks at one instruction and what defines its operands. It gives an equal value, which
//! it may compute with new instructions, and the law that it used.

mod address;
mod arithmetic;
mod compare;
mod convert;
mod range_test;

pub use range_test::RangeTest;

use smallvec::SmallVec;

use super::editor::Editor;
use crate::analysis::{Range, range_if_wrapping, range_of};
use crate::ir::{BinaryOp, Condition, Effect, Flags, Inst, Op, Type, UnaryOp, Value};

pub fn run(editor: &mut Editor) {
    for block in editor.reverse_postorder() {
        for inst in editor.snapshot(block) {
            // Each rule makes progress towards a normal form, so this ends.
            while editor.is_placed(inst) && simplify(editor, inst) {}
        }
    }
}

fn simplify(editor: &mut Editor, inst: Inst) -> bool {
    let op = editor[inst].op;
    if op == Op::Copy && editor.as_constant(editor.operand(inst, 0)).is_some() {
        let constant = editor.operand(inst, 0);
        editor.replace_with(inst, constant, |words| {
            let number = words.value(constant);
            match words.name(words.function.result(inst)) {
                Some(name) => format!(
                    "{name} is set to {number} here, so whatever reads that gets the number itself"
                ),
                None => format!(
                    "this side of the expression gives {number}, so the number itself is passed on"
                ),
            }
        });
        return true;
    }
    if matches!(op, Op::Branch | Op::Select) && simplify_condition(editor, inst) {
        return true;
    }
    if !op.is_expression() {
        return false;
    }
    let ty = editor.ty(editor.result(inst));
    let operands: SmallVec<[Value; 3]> = editor.operands(inst).collect();
    if ty.is_vector() || editor.ty(operands[0]).is_vector() {
        return false;
    }
    if operands.iter().all(|&operand| editor.as_constant(operand).is_some()) {
        return evaluate(editor, inst, ty, &operands);
    }
    let mut rules = Rules { editor, inst, ty };
    let found = match (op, &operands[..]) {
        (Op::Unary(op), &[operand]) => rules.unary(op, operand),
        (Op::Binary(BinaryOp::PtrAdd), &[base, offset]) => rules.address(base, offset),
        (Op::Binary(BinaryOp::And), &[left, right])
            if let Some(found) = rules.range_test(left, right) =>
        {
            Some(found)
        }
        (Op::Binary(op), &[left, right]) => rules.binary(op, left, right),
        (Op::Compare(condition), &[left, right]) => rules.comparison(condition, left, right),
        (Op::Convert(conversion), &[operand]) => rules.conversion(conversion, operand),
        (Op::Select, &[condition, first, second]) => rules.selection(condition, first, second),
        _ => None,
    };
    let Some((value, law)) = found else { return false };
    editor.finish_with(inst, value, |words| words.given_operands(inst, "and", law));
    true
}

/// Only whether a condition is 0 matters.
fn simplify_condition(editor: &mut Editor, inst: Inst) -> bool {
    let condition = editor.operand(inst, 0);
    let mut rules = Rules { ty: editor.ty(condition), editor, inst };
    let widened = rules.extension_of(condition).filter(|_| !rules.ty.is_vector());
    let found =
        widened.map(|(_, narrow)| (narrow, "widening a value does not change whether it is 0"));
    let Some((simpler, law)) = found.or_else(|| rules.low_bits_of_dividend(condition)) else {
        return false;
    };
    editor.change(inst, |_| law.to_owned(), |function| function.set_operand(inst, 0, simpler));
    true
}

fn evaluate(editor: &mut Editor, inst: Inst, ty: Type, operands: &[Value]) -> bool {
    let Some(bits) = editor.evaluate(editor[inst].op, ty, operands) else {
        if editor.effect(inst) == Effect::MayFault {
            let verdict = "this division always faults; it stays, so that the program stops here";
            editor.refuse(inst, |words| words.given_operands(inst, "so", verdict));
        }
        return false;
    };
    let constant = editor.constant(ty, bits);
    editor.replace_with(inst, constant, |words| words.evaluation(inst, constant));
    true
}

/// An equal value, and the law that makes it so.
type Found = Option<(Value, &'static str)>;

/// What rules build their results with. A rule inserts nothing unless it is going to apply.
struct Rules<'a, 'b> {
    editor: &'a mut Editor<'b>,
    inst: Inst,
    /// The type of the result.
    ty: Type,
}

impl Rules<'_, '_> {
    fn constant(&mut self, bits: i64) -> Value {
        self.editor.constant(self.ty, bits)
    }

    fn make(&mut self, op: Op, operands: &[Value]) -> Value {
        self.editor.insert(self.inst, op, self.ty, operands)
    }

    fn make_unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.make(Op::Unary(op), &[operand])
    }

    fn make_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.editor.insert(self.inst, Op::Binary(op), self.editor.ty(left), &[left, right])
    }

    fn make_with(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let ty = if op == BinaryOp::PtrAdd { Type::I64 } else { self.editor.ty(left) };
        let constant = self.editor.constant(ty, constant);
        self.make_binary(op, left, constant)
    }

    fn make_compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.make(Op::Compare(condition), &[left, right])
    }

    fn make_compare_with(&mut self, condition: Condition, left: Value, constant: i64) -> Value {
        let ty = self.editor.ty(left);
        let right = self.editor.constant(ty, constant);
        self.make_compare(condition, left, right)
    }

    /// Carries the promise of no overflow over to a value that was just made.
    fn unchecked_if(&mut self, promised: bool, value: Value) -> Value {
        if let Some(inst) = self.editor.definition(value) {
            self.editor.set_flags(inst, Flags { unchecked: promised, ..Flags::default() });
        }
        value
    }

    /// Whether a fact holds of a value's range, and if so which of two laws to give: the second is
    /// for a fact that an overflow would break.
    fn by_range(
        &self,
        value: Value,
        holds: impl Fn(Range) -> bool,
        [plain, short_of_overflow]: [&'static str; 2],
    ) -> Option<&'static str> {
        holds(range_of(self.editor, value)).then(|| {
            if holds(range_if_wrapping(self.editor, value)) { plain } else { short_of_overflow }
        })
    }

    fn is_unchecked(&self) -> bool {
        self.editor[self.inst].flags.unchecked
    }
}

const CONSTANT_GOES_RIGHT: &str = "a constant goes on the right, where x86 has room for one";
