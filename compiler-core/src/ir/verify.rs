//! Checks what every pass may rely on:
//!
//! 1. A block is phis, then other instructions, then one terminator with the right number of
//!    successors.
//! 2. The lists of predecessors and successors mirror each other and repeat no block. Nothing
//!    jumps to the entry.
//! 3. Operands and results have the number and the types that their operation asks for.
//! 4. A value that is not read and written by name has one definition, and every use has one. In
//!    SSA form that is all values.
//! 5. Flags stand only on operations that they say something about.
//! 6. What crosses a call fits the ABI: nothing narrower than `i32`, and at most two results.
//!
//! That definitions dominate their uses is checked where the dominators are, in `analysis`.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{BinaryOp, Block, Conversion, Function, Inst, Op, Signature, Type};

#[derive(Debug)]
pub struct Violation {
    /// The instruction at fault, if it is one.
    pub inst: Option<Inst>,
    pub message: String,
}

pub fn verify(function: &Function) -> Result<(), Violation> {
    verify_edges(function).map_err(|message| Violation { inst: None, message })?;
    verify_signature(&function.signature)
        .map_err(|message| Violation { inst: None, message: message.to_owned() })?;
    for &block in &function.layout {
        for inst in function.insts(block) {
            let check = verify_place(function, block, inst)
                .and_then(|()| verify_values(function, inst))
                .and_then(|()| verify_promises(function, inst))
                .map_err(str::to_owned)
                .and_then(|()| verify_types(function, inst));
            check.map_err(|message| Violation { inst: Some(inst), message })?;
        }
    }
    Ok(())
}

fn require(holds: bool, message: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(message) }
}

fn verify_edges(function: &Function) -> Result<(), String> {
    let mut placed = EntitySet::new();
    let mut edges = FxHashSet::default();
    for &block in &function.layout {
        if !placed.insert(block) || function.insts(block).next().is_none() {
            return Err(format!("{block:?} is empty, or in the layout twice"));
        }
        if let Some(to) = function[block].successors.iter().find(|&&to| !edges.insert((block, to)))
        {
            return Err(format!("the edge from {block:?} to {to:?} is there twice"));
        }
    }
    for &block in &function.layout {
        let predecessors = &function[block].predecessors;
        if let Some(from) = predecessors.iter().find(|&&from| !edges.remove(&(from, block))) {
            return Err(format!("{block:?} lists {from:?}, which does not lead to it"));
        }
    }
    if let Some((from, to)) = edges.iter().min() {
        return Err(format!("{from:?} leads to {to:?}, which does not exist or does not list it"));
    }
    if !function[function.entry()].predecessors.is_empty() {
        return Err("something jumps to the entry block".to_owned());
    }
    Ok(())
}

fn verify_place(function: &Function, block: Block, inst: Inst) -> Result<(), &'static str> {
    let op = function[inst].op;
    require(op.is_terminator() == function.next(inst).is_none(), "one terminator ends a block")?;
    let successors = function[block].successors.len();
    let fits = match op {
        Op::Phi => {
            let after_phi = function.previous(inst).is_none_or(|last| function[last].op == Op::Phi);
            require(function.in_ssa && after_phi, "phis start a block, and need SSA form")?;
            let count = function[block].predecessors.len();
            return require(
                function.operands(inst).len() == count,
                "a phi has one operand for each block that leads to its own",
            );
        }
        Op::Jump => successors == 1,
        Op::Branch => successors == 2,
        Op::Switch(table) => {
            let cases = &function.switches[table].cases;
            require(cases.is_sorted_by(|a, b| a.0 < b.0), "the cases must differ")?;
            successors > 0 && cases.iter().all(|&(_, index)| (index as usize) < successors)
        }
        Op::Return | Op::Unreachable => successors == 0,
        _ => true,
    };
    require(fits, "the terminator does not fit the block's successors")
}

fn verify_values(function: &Function, inst: Inst) -> Result<(), &'static str> {
    let by_name = |value| !function.in_ssa && function.is_assignable(value);
    for result in function[inst].results() {
        require(function.resolve(result) == result, "its result has been replaced")?;
        let defined_here = function.definition(result) == Some(inst);
        require(by_name(result) || defined_here, "its result is assigned more than once")?;
    }
    for operand in function.operands(inst) {
        let defined = function.is_literal(operand)
            || by_name(operand)
            || function.definition(operand).is_some()
            || function.parameters.contains(&operand);
        require(defined, "an operand is never defined")?;
    }
    Ok(())
}

pub(super) fn verify_signature(signature: &Signature) -> Result<(), &'static str> {
    let parameters = signature.parameters.iter().map(|parameter| parameter.value_type());
    let mut types = parameters.chain(signature.results.iter().copied());
    require(signature.results.len() <= 2, "a function has at most two results")?;
    let fits = types.all(|ty| ty.is_word() || matches!(ty, Type::Ptr | Type::F32 | Type::F64));
    require(fits, "only i32, i64, ptr, f32 and f64 can cross a call")
}

fn verify_promises(function: &Function, inst: Inst) -> Result<(), &'static str> {
    let (op, flags) = (function[inst].op, function[inst].flags);
    let is_access = matches!(op, Op::Load | Op::Store | Op::CopyMemory | Op::ZeroMemory);
    let is_plain = !flags.volatile && !flags.typed || function.kept_by(inst).is_some();
    require(is_access || is_plain, "this flag belongs on a memory access")?;
    require(op.is_expression() || !flags.unchecked, "`unchecked` belongs on arithmetic")?;
    require(op.is_call() || !flags.tail, "`tail` belongs on a call")?;
    match op {
        Op::Call(signature) => verify_signature(&function.signatures[signature]),
        Op::CopyMemory | Op::ZeroMemory => {
            let size = function.operands(inst).next_back().and_then(|it| function.as_constant(it));
            require(matches!(size, Some(0..)), "the size must be a constant, and not negative")
        }
        Op::VaStart => {
            require(function.signature.variadic_from.is_some(), "the function has no `...`")
        }
        _ => Ok(()),
    }
}

fn verify_types(function: &Function, inst: Inst) -> Result<(), String> {
    use Type::{I64, Ptr};
    let operands: SmallVec<[Type; 4]> = function.operands(inst).map(|v| function.ty(v)).collect();
    let results: SmallVec<[Type; 2]> = function[inst].results().map(|v| function.ty(v)).collect();
    let arithmetic = |float: bool, ty: Type| if float { ty.is_float() } else { ty.is_word() };
    let well_typed = match (function[inst].op, &operands[..], &results[..]) {
        (op, ..) if operands.iter().chain(&results).any(|ty| ty.is_vector()) => {
            let last = function.operands(inst).next_back().and_then(|it| function.as_constant(it));
            super::vector::is_well_typed(op, &operands, &results, last)
        }
        (Op::Copy, &[from], &[to]) => from == to,
        (Op::Phi, all, &[to]) => all.iter().all(|&from| from == to),
        (Op::Unary(op), &[from], &[to]) => from == to && arithmetic(op.is_float(), to),
        (Op::Binary(BinaryOp::PtrAdd), operands, results) => {
            operands == [Ptr, I64] && results == [Ptr]
        }
        (Op::Binary(op), &[left, right], &[to]) => {
            left == to && right == to && arithmetic(op.is_float(), to)
        }
        (Op::Compare(condition), &[left, right], &[to]) => {
            left == right && left.is_float() == condition.is_float() && to.is_integer()
        }
        (Op::Convert(conversion), &[from], &[to]) => converts(conversion, from, to),
        (Op::Select, &[condition, first, second], &[to]) => {
            !condition.is_float() && first == to && second == to
        }
        (Op::Call(signature), [Ptr, arguments @ ..], results) => {
            let signature = &function.signatures[signature];
            signature.parameters.iter().map(|p| p.value_type()).eq(arguments.iter().copied())
                && signature.results[..] == *results
        }
        (Op::Branch, [condition], []) => !condition.is_float(),
        (Op::Switch(_), [selector], []) => selector.is_word(),
        (Op::Return, results, []) => function.signature.results[..] == *results,
        (Op::Load, [Ptr], [_])
        | (Op::Store, [Ptr, _], [])
        | (Op::Allocate, [I64], [Ptr])
        | (Op::SaveStack, [], [Ptr])
        | (Op::CopyMemory, [Ptr, Ptr, I64], [])
        | (Op::ZeroMemory, [Ptr, I64], [])
        | (Op::RestoreStack | Op::VaStart, [Ptr], [])
        | (Op::Bind(..) | Op::Jump | Op::Unreachable, [], []) => true,
        _ => false,
    };
    if well_typed {
        return Ok(());
    }
    let list = |types: &[Type]| match types {
        [] => "nothing".to_owned(),
        _ => types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(" and "),
    };
    let operands = list(&operands);
    Err(match function[inst].op {
        Op::Return => {
            format!("the function returns {}, not {operands}", list(&function.signature.results))
        }
        _ if results.is_empty() => format!("this operation cannot take {operands}"),
        _ => format!("this operation cannot take {operands} and give {}", list(&results)),
    })
}

fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    let integers = from.is_integer() && to.is_integer();
    match conversion {
        Conversion::Truncate => integers && from.bytes() > to.bytes(),
        Conversion::SignExtend | Conversion::ZeroExtend => integers && from.bytes() < to.bytes(),
        Conversion::IntToFloat => from.is_word() && to.is_float(),
        Conversion::FloatToInt => from.is_float() && to.is_word(),
        Conversion::FloatToFloat => from.is_float() && to.is_float() && from != to,
        Conversion::Bitcast => from.bytes() == to.bytes() && from != to,
    }
}
