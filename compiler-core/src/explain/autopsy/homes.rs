//! Where a function keeps its variables, from the records that a debugger would use.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::ir::{Meaning, VariableKind};
use crate::x86::locations::Place;
use crate::x86::{Assembly, FrameItemKind, FunctionCode};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    /// With the return address and what lies in the red zone.
    pub bytes: u32,
    pub red_zone_bytes: u32,
    /// With those of inlined functions.
    pub variables: Vec<String>,
}

/// A function's own variables. One can be both here and on the stack, at different times.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OffStack {
    pub registers: Vec<String>,
    pub optimized_away: Vec<String>,
}

pub fn of(function: &FunctionCode, assembly: &Assembly) -> (Stack, OffStack) {
    let FunctionCode { frame, locations, .. } = function;
    let declarations = &assembly.declarations;
    let statics: FxHashSet<_> = declarations.statics.iter().map(|&(_, it)| it).collect();
    let (mut on_stack, mut off_stack) = (Vec::new(), OffStack::default());
    for &declaration in &declarations.functions[function.symbol].variables {
        let (variable, parts) =
            (&declarations.variables[declaration], locations.of(declaration, None));
        if variable.kind == VariableKind::Synthetic || statics.contains(&declaration) {
            continue;
        }
        let name = || variable.name.to_string();
        let plain =
            parts.iter().flat_map(|it| &it.ranges).filter(|it| locations.formula(&it.1).is_plain());
        let places = || plain.clone().filter_map(|(_, location)| location.places.first());
        if parts.iter().any(|it| it.home.is_some() || matches!(it.meaning, Meaning::AddressOf(_))) {
            on_stack.push(name());
            continue;
        }
        let has_slot = places().any(|place| matches!(place, Place::Slot(_)));
        let has_register = places().any(|place| matches!(place, Place::Register(_)));
        on_stack.extend(has_slot.then(name));
        off_stack.registers.extend(has_register.then(name));
        off_stack.optimized_away.extend((!has_slot && !has_register).then(name));
    }
    let items = frame.items.iter().filter(|item| item.kind != FrameItemKind::SavedRegister);
    on_stack.extend(items.filter_map(|item| item.name.as_deref()).map(str::to_owned));
    for names in [&mut on_stack, &mut off_stack.registers, &mut off_stack.optimized_away] {
        let mut seen = FxHashSet::default();
        names.retain(|name| seen.insert(name.clone()));
    }
    let lowest = frame.items.iter().map(|item| -item.offset).max().unwrap_or(0);
    let bytes = frame.depth.max(lowest.unsigned_abs());
    (Stack { bytes, red_zone_bytes: bytes - frame.depth, variables: on_stack }, off_stack)
}
