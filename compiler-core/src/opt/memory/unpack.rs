//! System V passes a small struct in 8-byte pieces, so two `float`s or `int`s share a register. Once
//! the call is inlined there is no need for that. Folding cancels a packing that is unpacked at
//! once; this pass deals with the pieces that are loaded, are stored, or go through a phi.

use smallvec::SmallVec;

use crate::analysis::{Bits, Users};
use crate::ir::Conversion::{Bitcast, Truncate, ZeroExtend};
use crate::ir::{BinaryOp, Flags, Function, Inst, Op, Type, Value};
use crate::opt::editor::Editor;

const MAX_PHI_OPERANDS: usize = 16;

pub fn run(editor: &mut Editor) {
    let (mut loads, mut others) = (Vec::new(), Vec::new());
    for inst in editor.all_code() {
        match editor[inst].op {
            Op::Convert(Truncate) => loads.extend(load_behind(editor, inst).map(|(load, _)| load)),
            Op::Store
                if is_piece(editor, inst)
                    && floats_in(editor, editor.operand(inst, 1)).is_some() =>
            {
                others.push(inst)
            }
            Op::Phi
                if editor.ty(editor.result(inst)) == Type::F64
                    && editor.operands(inst).len() <= MAX_PHI_OPERANDS
                    && editor.operands(inst).any(|it| floats_in(editor, it).is_some()) =>
            {
                others.push(inst)
            }
            _ => {}
        }
    }
    loads.sort_unstable();
    loads.dedup();
    if !loads.is_empty() {
        let users = Users::new(editor);
        loads.into_iter().for_each(|load| _ = split_load(editor, &users, load));
    }
    for inst in others {
        match editor[inst].op {
            Op::Store => split_store(editor, inst),
            _ => split_phi(editor, inst),
        }
    }
}

/// What the source itself loads or stores has a type.
fn is_piece(function: &Function, access: Inst) -> bool {
    function[access].flags == Flags::default()
}

fn before_bitcast(function: &Function, value: Value) -> Value {
    function.match_op(value, Op::Convert(Bitcast)).map_or(value, |[original]| original)
}

/// For a truncation that gives one half of a loaded piece: the load, and the half's offset.
fn load_behind(function: &Function, truncation: Inst) -> Option<(Inst, i64)> {
    let [source] = function.match_op(function[truncation].result()?, Op::Convert(Truncate))?;
    let (bits, offset) = match function.match_constant(source, BinaryOp::UShr) {
        Some((bits, 32)) => (bits, 4),
        _ => (source, 0),
    };
    let (Op::Load, load) = function.defined_by(before_bitcast(function, bits))? else {
        return None;
    };
    (function.ty(function.result(truncation)) == Type::I32 && is_piece(function, load))
        .then_some((load, offset))
}

/// Only if nothing needs the piece whole.
fn split_load(editor: &mut Editor, users: &Users, load: Inst) -> Option<()> {
    let mut halves: SmallVec<[(Inst, i64); 2]> = SmallVec::new();
    let mut pending = users.of(editor.result(load)).to_vec();
    while let Some(user) = pending.pop() {
        match editor[user].op {
            Op::Convert(Bitcast) | Op::Binary(BinaryOp::UShr) => {
                pending.extend(users.of(editor.result(user)))
            }
            _ => halves.push((user, load_behind(editor, user).filter(|it| it.0 == load)?.1)),
        }
    }
    for (truncation, offset) in halves {
        let is_float = |&user: &Inst| editor[user].op == Op::Convert(Bitcast);
        let ty = if users.of(editor.result(truncation)).iter().all(is_float) {
            Type::F32
        } else {
            Type::I32
        };
        let address = editor.operand(load, 0);
        let address = editor.insert_offset(load, address, offset);
        let mut half = editor.insert(load, Op::Load, ty, &[address]);
        if ty == Type::F32 {
            half = editor.insert(load, Op::Convert(Bitcast), Type::I32, &[half]);
        }
        editor.replace_with(truncation, half, |_| {
            "the two fields that were loaded together are only needed apart, so each is loaded by itself".to_owned()
        });
    }
    Some(())
}

/// The bits of the two halves of a piece, if it has just been packed, and at least one is a float.
fn floats_in(function: &Function, piece: Value) -> Option<[Bits; 2]> {
    let value = Some(before_bitcast(function, piece)).filter(|&it| function.ty(it) == Type::I64)?;
    let half = |position| Bits { value, position, width: 32 }.unpacked(function);
    let halves = [half(0)?, half(32)?];
    let is_float = |half: &Bits| function.ty(before_bitcast(function, half.value)) == Type::F32;
    halves.iter().any(is_float).then_some(halves)
}

/// Folding makes short work of this where the piece has just been packed.
fn unpack(editor: &mut Editor, place: Inst, mut piece: Value) -> [Value; 2] {
    if editor.ty(piece) != Type::I64 {
        piece = editor.insert(place, Op::Convert(Bitcast), Type::I64, &[piece]);
    }
    [0, 32].map(|position| {
        let shifted = editor.insert_with_constant(place, BinaryOp::UShr, piece, position);
        let bits = editor.insert(place, Op::Convert(Truncate), Type::I32, &[shifted]);
        editor.insert(place, Op::Convert(Bitcast), Type::F32, &[bits])
    })
}

fn split_store(editor: &mut Editor, store: Inst) {
    let [address, piece] = editor.operand_array(store);
    for (half, offset) in unpack(editor, store, piece).into_iter().zip([0, 4]) {
        let address = editor.insert_offset(store, address, offset);
        editor.insert_into(store, Op::Store, &[address, half], &[]);
    }
    editor.delete(store, |_| {
        "the two fields were packed only to be stored, so each is stored by itself".to_owned()
    });
}

fn split_phi(editor: &mut Editor, phi: Inst) {
    let block = editor.block_of(phi);
    let mut incoming = Vec::new();
    for (index, from) in editor[block].predecessors.clone().into_iter().enumerate() {
        let (end, piece) = (editor.terminator(from), editor.operand(phi, index));
        incoming.push(unpack(editor, end, piece));
    }
    let halves = [0, 1].map(|index| {
        let half = editor.new_temporary(Type::F32);
        editor.insert_phi(block, &incoming.iter().map(|it| it[index]).collect::<Vec<_>>(), half);
        half
    });
    let place = editor.after_phis(block);
    let [low, high] = halves.map(|half| {
        let bits = editor.insert(place, Op::Convert(Bitcast), Type::I32, &[half]);
        editor.insert(place, Op::Convert(ZeroExtend), Type::I64, &[bits])
    });
    let high = editor.insert_with_constant(place, BinaryOp::Shl, high, 32);
    let bits = editor.insert_binary(place, BinaryOp::Or, low, high);
    let piece = editor.insert(place, Op::Convert(Bitcast), Type::F64, &[bits]);
    editor.replace_with(phi, piece, |_| {
        "two fields share this phi only because a call passed them together, so each gets its own".to_owned()
    });
}
