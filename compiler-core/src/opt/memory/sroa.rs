//! Scalar replacement of aggregates. A variable in memory that is only ever accessed at fixed
//! offsets is cut wherever an access starts or ends, and each part becomes a variable of its own,
//! which can then have a register.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::ir::{
    Base, BinaryOp, Conversion, Function, Inst, Meaning, Op, Slot, Type, Value, ValueKind,
    Variable, VariableKind,
};
use crate::opt::editor::Editor;
use crate::opt::refusals::Survivor;
use crate::opt::ssa::{self, Originals};
use crate::opt::words::Words;

/// A larger object is better copied whole than held in pieces.
const MAX_BYTES: u32 = 128;

/// An offset into a slot, and the type that is kept there.
type Cuts = BTreeMap<u32, Type>;

pub fn run(editor: &mut Editor) {
    if editor.slots.is_empty() || editor.attributes.calls_setjmp {
        return;
    }
    let accesses = find_accesses(editor);
    let is_split = |slot| accesses[slot].as_ref().is_ok_and(|list| !list.is_empty());
    let mut block_operations = Vec::new();
    for slot in editor.slots.keys() {
        match &accesses[slot] {
            Ok(list) => {
                block_operations.extend(list.iter().filter(|it| it.ty.is_none()).map(|it| it.inst))
            }
            Err(Some(inst)) => refuse(editor, slot, *inst),
            Err(None) => {}
        }
    }
    if !editor.slots.keys().any(is_split) {
        return;
    }
    block_operations.sort_unstable();
    block_operations.dedup();
    block_operations.into_iter().for_each(|inst| expand(editor, inst, &accesses));

    let accesses = find_accesses(editor);
    for slot in editor.slots.keys() {
        if let Ok(list) = &accesses[slot] {
            split(editor, slot, list);
        }
    }
    ssa::repair(editor, Originals::new());
}

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    offset: u32,
    size: u32,
    /// None for a copy or a clearing.
    ty: Option<Type>,
}

/// For each slot its accesses, or else the instruction that keeps it in memory.
type Accesses = SecondaryMap<Slot, Result<Vec<Access>, Option<Inst>>>;

fn slot_of(function: &Function, address: Value) -> Option<(Slot, i32)> {
    match function.kind(address) {
        ValueKind::Address { base: Base::Slot(slot), offset } => Some((slot, offset)),
        _ => None,
    }
}

fn find_accesses(function: &Function) -> Accesses {
    let mut all: Accesses = SecondaryMap::with_default(Ok(Vec::new()));
    function
        .slots
        .iter()
        .filter(|(_, it)| it.size > MAX_BYTES)
        .for_each(|(slot, _)| all[slot] = Err(None));
    for inst in function.all_code() {
        for (index, operand) in function.operands(inst).enumerate() {
            let Some((slot, offset)) = slot_of(function, operand) else { continue };
            let Ok(list) = &mut all[slot] else { continue };
            match access(function, inst, index, offset)
                .filter(|it| it.offset + it.size <= function.slots[slot].size)
            {
                Some(access) => list.push(access),
                None => all[slot] = Err(Some(inst)),
            }
        }
    }
    all
}

fn access(function: &Function, inst: Inst, operand: usize, offset: i32) -> Option<Access> {
    let last = function.operands(inst).next_back()?;
    let ty = match (function[inst].op, operand) {
        _ if function[inst].flags.volatile => return None,
        (Op::Load, 0) => Some(function.ty(function.result(inst))),
        (Op::Store, 0) => Some(function.ty(last)),
        (Op::CopyMemory | Op::ZeroMemory, _) => None,
        _ => return None,
    };
    let size = match ty {
        Some(ty) => Some(ty.bytes()).filter(|_| !ty.is_vector())?,
        None => u16::try_from(function.as_constant(last)?).ok()?.into(),
    };
    Some(Access { inst, offset: offset.try_into().ok()?, size, ty })
}

fn refuse(editor: &mut Editor, slot: Slot, inst: Inst) {
    if editor.variables[editor.slots[slot].variable].kind == VariableKind::Synthetic {
        return;
    }
    editor.refuse_while(Some(Survivor::Memory(slot)), inst, |words| {
        let obstacle = match words.function[inst].op {
            _ if words.function[inst].flags.volatile => "it is volatile",
            Op::Binary(BinaryOp::PtrAdd) => {
                "it is indexed here by something that is not a constant"
            }
            Op::Call(_) => "its address goes to this call",
            _ => "its address is used here",
        };
        format!("{} stays in memory: {obstacle}", words.object(Base::Slot(slot)))
    });
}

/// Covers `0..size` with parts that none of the given ranges starts or ends inside.
fn cut(size: u32, ranges: impl Iterator<Item = (i64, Type)> + Clone) -> Cuts {
    let edges = ranges.clone().flat_map(|(start, ty)| [start, start + i64::from(ty.bytes())]);
    let mut is_edge = vec![false; size as usize + 1];
    edges
        .filter_map(|edge| usize::try_from(edge).ok())
        .for_each(|edge| is_edge[edge.min(size as usize)] = true);
    let mut cuts = Cuts::new();
    let mut offset = 0;
    while offset < size {
        let room = (1..8)
            .find(|more| offset + more == size || is_edge[(offset + more) as usize])
            .unwrap_or(8);
        let ty = Type::integer(1 << room.ilog2());
        cuts.insert(offset, ty);
        offset += ty.bytes();
    }
    // A part that is used as a float or a pointer is best kept as one.
    for (start, ty) in ranges.filter(|(_, ty)| !ty.is_integer()) {
        if let Some(part) = u32::try_from(start)
            .ok()
            .and_then(|it| cuts.get_mut(&it))
            .filter(|it| it.bytes() == ty.bytes())
        {
            *part = ty;
        }
    }
    cuts
}

/// Turns a copy or a clearing into loads and stores, cut as the slots on both sides are used.
fn expand(editor: &mut Editor, inst: Inst, accesses: &Accesses) {
    let operands: Vec<Value> = editor.operands(inst).collect();
    let (&size, addresses) = operands.split_last().expect("both have a size");
    let sides: Vec<_> = addresses.iter().filter_map(|&address| slot_of(editor, address)).collect();
    let ranges = sides.iter().flat_map(|&(slot, start)| {
        let list = accesses[slot].iter().flatten();
        list.filter_map(move |it| Some((i64::from(it.offset) - i64::from(start), it.ty?)))
    });
    for (offset, ty) in cut(editor.as_constant(size).unwrap_or_default() as u32, ranges) {
        let value = match addresses.get(1) {
            Some(&source) => {
                let source = editor.insert_offset(inst, source, offset.into());
                editor.insert(inst, Op::Load, ty, &[source])
            }
            None => editor.constant(ty, 0),
        };
        let destination = editor.insert_offset(inst, addresses[0], offset.into());
        editor.insert_into(inst, Op::Store, &[destination, value], &[]);
    }
    editor.delete(inst, |_| "a small object is better handled field by field, so that its fields can be in registers".to_owned());
}

fn split(editor: &mut Editor, slot: Slot, accesses: &[Access]) {
    if accesses.is_empty() {
        return;
    }
    let (size, variable) = (editor.slots[slot].size, editor.slots[slot].variable);
    let cuts = cut(size, accesses.iter().filter_map(|it| Some((it.offset.into(), it.ty?))));
    let mut parts: BTreeMap<u32, Value> = BTreeMap::new();
    for &Access { inst, offset, size, .. } in accesses {
        let mut touched = Vec::new();
        for (&start, &ty) in cuts.range(offset..offset + size) {
            let part = *parts.entry(start).or_insert_with(|| match cuts.len() {
                1 => editor.new_value(ty, ValueKind::Variable { variable, version: 0 }),
                _ => new_part(editor, variable, start, ty),
            });
            touched.push((i64::from(start - offset) * 8, part));
        }
        let why = |words: Words| {
            let name = words.object(Base::Slot(slot));
            format!(
                "{name} is only accessed at fixed places, and no pointer to it is kept, so it need not be in memory"
            )
        };
        if editor[inst].op == Op::Load {
            let value = join(editor, inst, &touched);
            editor.change(inst, why, |function| function.rewrite(inst, Op::Copy, &[value]));
        } else {
            scatter(editor, inst, &touched);
            editor.delete(inst, why);
        }
    }
}

/// A part that is just one field or element is named as the source would name it: `p.x`, `a[2]`.
fn new_part(editor: &mut Editor, object: Variable, offset: u32, ty: Type) -> Value {
    let data = editor.variables[object].clone();
    let Some(whole) = data.meaning.declaration() else {
        return editor.new_assignable(ty, data.span);
    };
    let declarations = &editor.module.declarations;
    let declared = &declarations.variables[whole];
    let path = declarations.types.path_to(declared.ty, offset.into(), ty.bytes().into());
    let kind = if path.is_some() { VariableKind::Local } else { VariableKind::Synthetic };
    let name = format!("{}{}", declared.name, path.unwrap_or_default());
    let variable = editor.new_variable(&name, kind, data.span);
    editor.variables[variable].inlined = data.inlined;
    editor.variables[variable].meaning = Meaning::Part { whole, offset };
    editor.new_value(ty, ValueKind::Variable { variable, version: 0 })
}

/// The loaded value, from parts that each come with their position in bits.
fn join(editor: &mut Editor, load: Inst, parts: &[(i64, Value)]) -> Value {
    let ty = editor.ty(editor.result(load));
    if let [(_, only)] = *parts {
        return convert(editor, load, only, ty);
    }
    let wide = Type::integer(ty.bytes().max(4));
    let mut whole = editor.constant(wide, 0);
    for &(position, part) in parts {
        let bits = convert(editor, load, part, wide);
        let placed = editor.insert_with_constant(load, BinaryOp::Shl, bits, position);
        whole = editor.insert_binary(load, BinaryOp::Or, whole, placed);
    }
    convert(editor, load, whole, ty)
}

fn scatter(editor: &mut Editor, store: Inst, parts: &[(i64, Value)]) {
    let whole = editor.operand(store, 1);
    let mut values = Vec::new();
    for &(position, part) in parts {
        let mut value = whole;
        if position > 0 {
            value = convert(editor, store, whole, Type::integer(editor.ty(whole).bytes().max(4)));
            value = editor.insert_with_constant(store, BinaryOp::UShr, value, position);
        }
        values.push((convert(editor, store, value, editor.ty(part)), part));
    }
    // All at once, so that a debugger never sees half of the store.
    for (value, part) in values {
        editor.insert_into(store, Op::Copy, &[value], &[part]);
    }
}

/// The low bits of a value as another type, with zeros above if that is wider.
fn convert(editor: &mut Editor, place: Inst, mut value: Value, to: Type) -> Value {
    let from = editor.ty(value);
    let resize =
        if from.bytes() < to.bytes() { Conversion::ZeroExtend } else { Conversion::Truncate };
    let steps = [
        (Conversion::Bitcast, Type::integer(from.bytes())),
        (resize, Type::integer(to.bytes())),
        (Conversion::Bitcast, to),
    ];
    for (conversion, ty) in steps {
        if from != to && editor.ty(value) != ty {
            value = editor.insert(place, Op::Convert(conversion), ty, &[value]);
        }
    }
    value
}
