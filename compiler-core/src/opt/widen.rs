//! C widens a `char` or `short` to `int` each time that it is read. Where such a variable gets only
//! values that are wide already, or that a load widens for free, it can stay wide where paths meet.
//! One extension on the way into a loop is worth paying for that.

use smallvec::SmallVec;

use super::editor::Editor;
use super::words::Words;
use crate::analysis::{Dominators, Users, deep_range_of};
use crate::ir::{Conversion, Function, Inst, Op, Type, Value};

const MAX_OPERANDS: usize = 16;

pub fn run(editor: &mut Editor) {
    let phis = editor.layout.iter().flat_map(|&block| editor.phis(block));
    let is_narrow = |&phi: &Inst| matches!(editor.ty(editor.result(phi)), Type::I8 | Type::I16);
    let narrow: Vec<Inst> = phis.filter(is_narrow).collect();
    if narrow.is_empty() {
        return;
    }
    let (users, dominators) = (Users::new(editor), Dominators::new(editor));
    // All are judged first: a range is known by the very extensions that are about to go.
    let chosen: Vec<Widening> = narrow
        .into_iter()
        .filter_map(|phi| Widening::of(editor, &users, &dominators, phi))
        .collect();
    chosen.into_iter().for_each(|widening| widening.apply(editor));
}

struct Widening {
    phi: Inst,
    extension: Conversion,
    /// The phi's users that extend it in this way.
    extensions: SmallVec<[Inst; 2]>,
    /// For each operand, the `i32` that it was cut from, if that equals its extension.
    originals: SmallVec<[Option<Value>; 2]>,
}

impl Widening {
    fn of(
        function: &Function,
        users: &Users,
        dominators: &Dominators,
        phi: Inst,
    ) -> Option<Widening> {
        let users = users.of(function.result(phi));
        let extension = users.iter().find_map(|&user| match function[user].op {
            Op::Convert(it @ (Conversion::SignExtend | Conversion::ZeroExtend)) => Some(it),
            _ => None,
        })?;
        let is_alike = |&user: &Inst| {
            function[user].op == Op::Convert(extension)
                && function.ty(function.result(user)).is_word()
        };
        let original = |operand| {
            let [wide] = function.match_op(operand, Op::Convert(Conversion::Truncate))?;
            let survives =
                || deep_range_of(function, wide).survives(extension, function.ty(operand));
            (function.ty(wide) == Type::I32 && survives()).then_some(wide)
        };
        let mut originals = SmallVec::new();
        let block = function.block_of(phi);
        let predecessors = &function[block].predecessors;
        let is_header = predecessors.iter().any(|&from| dominators.dominates(block, from));
        for (operand, &from) in function.operands(phi).zip(predecessors) {
            let is_free = is_header && !dominators.dominates(block, from)
                || function.as_constant(operand).is_some()
                || function.defined_by(operand).is_none_or(|(op, _)| op == Op::Load);
            let original = original(operand);
            if !is_free && original.is_none() || originals.len() == MAX_OPERANDS {
                return None;
            }
            originals.push(original);
        }
        let extensions = users.iter().copied().filter(is_alike).collect();
        Some(Widening { phi, extension, extensions, originals })
    }

    fn apply(self, editor: &mut Editor) {
        let Widening { phi, extension, extensions, originals } = self;
        let (block, narrow) = (editor.block_of(phi), editor.result(phi));
        let mut operands: SmallVec<[Value; 2]> = SmallVec::new();
        for (index, original) in originals.into_iter().enumerate() {
            let end = editor.terminator(editor[block].predecessors[index]);
            let operand = editor.operand(phi, index);
            operands.push(original.unwrap_or_else(|| {
                editor.insert(end, Op::Convert(extension), Type::I32, &[operand])
            }));
        }
        let wide = editor.new_value_named_like(narrow, Type::I32);
        editor.insert_phi(block, &operands, wide);
        let place = editor.after_phis(block);
        editor.move_before(place, phi);
        editor.change(
            phi,
            |words| {
                format!(
                    "every value that {} gets here can be had in 32 bits, so it is kept that wide",
                    words.result(phi)
                )
            },
            |function| function.rewrite(phi, Op::Convert(Conversion::Truncate), &[wide]),
        );
        for inst in extensions {
            let why = |words: Words| {
                format!("{} has been widened to 32 bits already", words.value(narrow))
            };
            match editor.ty(editor.result(inst)) {
                Type::I32 => editor.replace_with(inst, wide, why),
                _ => editor.change(inst, why, |function| function.set_operand(inst, 0, wide)),
            }
        }
    }
}
