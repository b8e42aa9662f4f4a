//! Functions, inlined calls and blocks, each with its variables. An instruction belongs to the
//! scopes that its origin lies in, and a scope with no instruction is left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use gimli::write::{self, AttributeValue, Expression, RangeList, UnitEntryId};
use rustc_hash::FxHashMap;

use super::places::Places;
use super::types::Lengths;
use super::{Writer, address};
use crate::ir::{Declaration, InlinedCall, Linkage, Origin, Symbol, VariableKind};
use crate::source::Span;
use crate::x86::assembly::{FunctionCode, Line};

const DECLARED_AT: [gimli::DwAt; 2] = [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line];

/// The scopes of one function in the machine code.
struct Scopes<'a> {
    places: Places<'a>,
    all: Vec<Scope>,
    calls: FxHashMap<PackedOption<InlinedCall>, Call>,
}

struct Scope {
    entry: UnitEntryId,
    parent: Option<usize>,
    code: Vec<Range<u32>>,
}

/// The function itself, or a call that is inlined into it.
struct Call {
    scope: usize,
    /// By their starts, each before those within it.
    blocks: Vec<Block>,
    lengths: Vec<(Declaration, UnitEntryId)>,
}

struct Block {
    span: Span,
    parent: Option<usize>,
    variables: Vec<Declaration>,
    scope: Option<usize>,
}

impl<'a> Writer<'a> {
    pub(super) fn functions_and_globals(&mut self) {
        let (assembly, root) = (self.assembly, self.dwarf.unit.root());
        let mut bodies = BTreeMap::new();
        for (function, ranges) in assembly.functions.iter().zip(&self.encoded.lines) {
            let body = assembly.declarations.functions[function.symbol].body;
            bodies.insert(body.start, (body, self.function(function, ranges)));
        }
        for &(symbol, declaration) in &assembly.declarations.statics {
            let scope = assembly.declarations.variables[declaration].scope;
            let around = bodies.range(..=scope.start).next_back().map(|(_, &it)| it);
            let around =
                around.filter(|(body, _)| scope != Span::default() && scope.end <= body.end);
            let entry = self.variable(around.map_or(root, |(_, entry)| entry), declaration, &[]);
            let mut location = Expression::new();
            location.op_addr(address(symbol, 0));
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
            self.set_linkage(entry, symbol);
        }
    }

    fn function(&mut self, function: &'a FunctionCode, ranges: &'a [Range<u32>]) -> UnitEntryId {
        let entry = self.subprogram(function.symbol);
        let size =
            ranges.last().zip(ranges.first()).map_or(0, |(last, first)| last.end - first.start);
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address(function.symbol, 0)));
        self.set_number(entry, gimli::DW_AT_high_pc, size.into());
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));

        let all = vec![Scope { entry, parent: None, code: Vec::new() }];
        let mut scopes =
            Scopes { places: Places { function, ranges }, all, calls: Default::default() };
        self.open_call(&mut scopes, None, function.symbol, 0);
        self.lagging_globals(&scopes.places, entry);
        for (line, range) in function.lines.iter().zip(ranges) {
            let Line::Instruction(instruction) = line else { continue };
            let mut next = Some(self.scope_of(&mut scopes, instruction.origin));
            while let Some(scope) = next.map(|index| &mut scopes.all[index]) {
                match scope.code.last_mut() {
                    Some(last) if last.end == range.start => last.end = range.end,
                    _ => scope.code.push(range.clone()),
                }
                next = scope.parent;
            }
        }
        for Scope { entry, code, .. } in scopes.all.into_iter().skip(1) {
            let pair = |it: Range<u32>| write::Range::OffsetPair {
                begin: it.start.into(),
                end: it.end.into(),
            };
            let list = self.dwarf.unit.ranges.add(RangeList(code.into_iter().map(pair).collect()));
            self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
        entry
    }

    fn subprogram(&mut self, symbol: Symbol) -> UnitEntryId {
        let declared = &self.assembly.declarations.functions[symbol];
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, &declared.name);
        self.set_position(entry, DECLARED_AT, declared.span);
        self.set(entry, gimli::DW_AT_prototyped, AttributeValue::Flag(true));
        declared.result.into_iter().for_each(|result| self.set_type(entry, result, &[]));
        self.set_linkage(entry, symbol);
        entry
    }

    fn set_linkage(&mut self, entry: UnitEntryId, symbol: Symbol) {
        if self.assembly.symbols[symbol].linkage == Linkage::Exported {
            self.set(entry, gimli::DW_AT_external, AttributeValue::Flag(true));
        }
    }

    /// The innermost one, which is opened now if it has to be.
    fn scope_of(&mut self, scopes: &mut Scopes, origin: Origin) -> usize {
        let chain: Vec<_> = scopes.places.function.source_calls(origin).collect();
        let (mut scope, mut call_span) = (0, Span::default());
        for (origin, symbol, _) in chain.into_iter().rev() {
            if !scopes.calls.contains_key(&origin.inlined) {
                let entry = self.inlined_call(scopes.all[scope].entry, symbol, call_span);
                scopes.all.push(Scope { entry, parent: Some(scope), code: Vec::new() });
                self.open_call(scopes, origin.inlined.expand(), symbol, scopes.all.len() - 1);
            }
            let blocks = &scopes.calls[&origin.inlined].blocks;
            let last =
                blocks.partition_point(|it| it.span.start <= origin.span.start).checked_sub(1);
            let mut outwards = std::iter::successors(last, |&index| blocks[index].parent);
            let block = outwards.find(|&index| origin.span.start < blocks[index].span.end);
            (scope, call_span) = (self.open_block(scopes, origin.inlined, block), origin.span);
        }
        scope
    }

    fn inlined_call(&mut self, parent: UnitEntryId, callee: Symbol, span: Span) -> UnitEntryId {
        let model = self.abstract_functions[callee].unwrap_or_else(|| self.subprogram(callee));
        self.abstract_functions[callee] = Some(model);
        self.set(model, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine, "");
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(model));
        self.set_position(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line], span);
        entry
    }

    /// The variables of one block share the end of their scope, and are taken to start together.
    fn open_call(
        &mut self,
        scopes: &mut Scopes,
        inlined: Option<InlinedCall>,
        symbol: Symbol,
        scope: usize,
    ) {
        let declarations = &self.assembly.declarations;
        let declared = &declarations.functions[symbol];
        let (mut own, mut lengths, mut by_end) = (Vec::new(), Vec::new(), BTreeMap::new());
        let entry = scopes.all[scope].entry;
        for &id in &declared.variables {
            let (kind, span) = (declarations.variables[id].kind, declarations.variables[id].scope);
            if kind == VariableKind::Synthetic {
                lengths.push((id, self.local(&scopes.places, entry, id, inlined, &[])));
            } else if span.end >= declared.body.end {
                own.push(id);
            } else {
                let empty = Block { span, parent: None, variables: Vec::new(), scope: None };
                by_end.entry(span.end).or_insert(empty).variables.push(id);
            }
        }
        own.into_iter().for_each(|id| _ = self.local(&scopes.places, entry, id, inlined, &lengths));
        let mut blocks: Vec<Block> = by_end.into_values().collect();
        blocks.sort_by_key(|block| (block.span.start, Reverse(block.span.end)));
        for index in 1..blocks.len() {
            let mut outwards = std::iter::successors(Some(index - 1), |&it| blocks[it].parent);
            blocks[index].parent =
                outwards.find(|&it| blocks[it].span.end >= blocks[index].span.end);
        }
        scopes.calls.insert(inlined.into(), Call { scope, blocks, lengths });
    }

    fn open_block(
        &mut self,
        scopes: &mut Scopes,
        inlined: PackedOption<InlinedCall>,
        block: Option<usize>,
    ) -> usize {
        let call = &scopes.calls[&inlined];
        let Some(index) = block else { return call.scope };
        if let Some(scope) = call.blocks[index].scope {
            return scope;
        }
        let parent = self.open_block(scopes, inlined, call.blocks[index].parent);
        let entry = self.add(scopes.all[parent].entry, gimli::DW_TAG_lexical_block, "");
        let call = scopes.calls.get_mut(&inlined).expect("the call is open");
        for &id in &call.blocks[index].variables {
            self.local(&scopes.places, entry, id, inlined.expand(), &call.lengths);
        }
        scopes.all.push(Scope { entry, parent: Some(parent), code: Vec::new() });
        *call.blocks[index].scope.insert(scopes.all.len() - 1)
    }

    fn local(
        &mut self,
        places: &Places,
        parent: UnitEntryId,
        declaration: Declaration,
        inlined: Option<InlinedCall>,
        lengths: &Lengths,
    ) -> UnitEntryId {
        let entry = self.variable(parent, declaration, lengths);
        self.locate_local(places, entry, declaration, inlined);
        entry
    }

    pub(super) fn variable(
        &mut self,
        parent: UnitEntryId,
        declaration: Declaration,
        lengths: &Lengths,
    ) -> UnitEntryId {
        let data = &self.assembly.declarations.variables[declaration];
        let is_parameter = data.kind == VariableKind::Parameter;
        let tag =
            if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.add(parent, tag, &data.name);
        self.set_position(entry, DECLARED_AT, data.span);
        self.set_type(entry, data.ty, lengths);
        entry
    }
}
