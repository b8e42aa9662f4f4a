//! Dividing 64 bits takes longer than dividing 32, on older processors several times as long. Most
//! numbers are small, so a division in a loop tests for that, and takes the short way if it can.

use super::editor::Editor;
use crate::analysis::Nest;
use crate::ir::{BinaryOp, Block, Condition, Conversion, Function, Inst, Op, Type};

pub fn run(editor: &mut Editor) {
    let mut divisions: Vec<Inst> =
        editor.all_code().filter(|&inst| is_candidate(editor, inst)).collect();
    if divisions.is_empty() {
        return;
    }
    let nest = Nest::new(editor);
    divisions.retain(|&inst| nest.loops.depth(editor.block_of(inst)) > 0);
    // Last first, so that each moves only the code up to the next one.
    let added: Vec<_> =
        divisions.into_iter().rev().map(|inst| add_short_way(editor, inst)).collect();
    editor.place_blocks(&added.into_iter().rev().flatten().collect::<Vec<_>>());
}

/// A product that is divided, as in modular arithmetic, is seldom small.
fn is_candidate(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].op, Op::Binary(op) if op.is_division())
        && function.ty(function.result(inst)) == Type::I64
        && !function.operands(inst).any(|operand| function.is_literal(operand))
        && function.match_op::<2>(function.operand(inst, 0), Op::Binary(BinaryOp::Mul)).is_none()
}

/// Gives the new blocks, each with the block that it is to be laid out after.
fn add_short_way(editor: &mut Editor, division: Inst) -> [(Block, Block); 3] {
    let (head, origin, flags) =
        (editor.block_of(division), editor[division].origin, editor[division].flags);
    let (op, operands, result) =
        (editor[division].op, editor.operand_array::<2>(division), editor.result(division));
    let either = editor.insert_binary(division, BinaryOp::Or, operands[0], operands[1]);
    let upper_half = editor.insert_with_constant(division, BinaryOp::UShr, either, 32);
    let zero = editor.constant(Type::I64, 0);
    let is_small =
        editor.insert(division, Op::Compare(Condition::Eq), Type::I32, &[upper_half, zero]);
    editor.insert_into(division, Op::Branch, &[is_small], &[]);

    let [short, long, join] = [(); 3].map(|()| editor.new_block());
    editor.move_tail(division, join);
    let [short_end, long_end] = [short, long].map(|way| {
        editor.add_edge(head, way, &[]);
        editor.append_jump(way, join, &[], origin);
        editor.terminator(way)
    });
    let halves = operands
        .map(|it| editor.insert(short_end, Op::Convert(Conversion::Truncate), Type::I32, &[it]));
    let is_quotient = matches!(op, Op::Binary(BinaryOp::Div | BinaryOp::UDiv));
    let short_op = Op::Binary(if is_quotient { BinaryOp::UDiv } else { BinaryOp::URem });
    let narrow = editor.new_temporary(Type::I32);
    let short_division = editor.insert_into(short_end, short_op, &halves, &[narrow]);
    editor.set_flags(short_division, flags);
    let widened =
        editor.insert(short_end, Op::Convert(Conversion::ZeroExtend), editor.ty(result), &[narrow]);
    let long_division = editor.insert_copy(long_end, division, &operands);
    let answers = [widened, editor.result(long_division)];
    editor.change(
        division,
        |_| "a 32-bit division is faster, and gives the same answer where a test finds that both numbers fit".to_owned(),
        |function| function.rewrite(division, Op::Phi, &answers),
    );
    [short, long, join].map(|block| (block, head))
}
