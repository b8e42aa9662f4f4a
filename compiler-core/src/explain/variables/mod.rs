//! A stopped program in the terms of its source: calls, variables and heap blocks.
//!
//! This file unwinds the stack and finds the variables, by the compiler's records. `object` reads
//! their bytes and parts, `text` writes types and values, and `watch` makes the page's rows.

mod object;
mod pointers;
mod text;
mod watch;

use std::ops::Range;

use rustc_hash::FxHashMap;

pub use object::{Object, Unavailable};
pub use watch::{VariablesView, Watch};

use super::bytes::little_endian;
use super::source_line;
use crate::abi::object::SectionKind;
use crate::emulator::{Machine, RBP, REGISTER_NAMES, RSP, Registers};
use crate::ir::{Declaration, InlinedCall, Meaning, Origin, Symbol, Type, VariableKind};
use crate::runtime::Location as ImageLocation;
use crate::source::{SourceMap, Span};
use crate::x86::locations::{Location, Place, Point, Tracked};
use crate::x86::{Assembly, Encoded, FunctionCode, Line};
use object::Storage;

/// One compiled file of the program.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub sources: &'a SourceMap,
    pub assembly: &'a Assembly,
    pub encoded: &'a Encoded,
}

pub struct Inspector<'a> {
    machine: &'a Machine,
    /// In the order of the image's objects.
    units: Vec<Unit<'a>>,
    registers: Registers,
    /// Innermost first, without the middle of a deep recursion.
    calls: Vec<Call<'a>>,
    /// Memory that lags behind the source, with what it should hold if that is known.
    outdated: Vec<(Range<u64>, Option<i64>)>,
}

/// A call that has a frame on the stack.
struct Call<'a> {
    /// How many lie outside it.
    depth: usize,
    address: u64,
    site: Option<Site<'a>>,
    /// The canonical frame address.
    top: u64,
    /// Its general registers, as far as its callees have kept them.
    general: [Option<u64>; 16],
}

#[derive(Clone, Copy)]
struct Site<'a> {
    unit: usize,
    function: &'a FunctionCode,
    point: Point,
    origin: Origin,
}

/// A call as the source has it, which may have been inlined.
pub struct SourceCall<'a> {
    pub function: &'a str,
    /// What it has reached, unless it is the library's.
    pub span: Option<Span>,
    pub line: Option<u32>,
    /// How many frames on the stack lie outside its own.
    pub depth: usize,
    pub is_inlined: bool,
    /// Those in scope, parameters first.
    pub variables: Vec<Named<'a>>,
}

pub struct Named<'a> {
    pub name: &'a str,
    pub is_parameter: bool,
    pub object: Object<'a>,
}

/// Of a deep recursion, this many of the innermost and of the outermost calls are kept.
const INNER_CALLS: usize = 30;
const OUTER_CALLS: usize = 2;

impl<'a> Inspector<'a> {
    pub fn new(machine: &'a Machine, units: Vec<Unit<'a>>) -> Self {
        let (registers, calls, outdated) = (machine.registers(), Vec::new(), Vec::new());
        let mut inspector = Inspector { machine, units, registers, calls, outdated };
        inspector.unwind();
        inspector
    }

    /// The emulator knows where each frame is, even if its return address has been overwritten.
    fn unwind(&mut self) {
        let frames = self.machine.frames();
        let (mut address, mut general) = (self.registers.rip, self.registers.general.map(Some));
        for (depth, frame) in frames.iter().enumerate().rev() {
            let is_running = depth + 1 == frames.len();
            let (site, recorded_top) = (self.site(address, is_running), frame.slot + 8);
            let [rsp, rbp] = [RSP, RBP].map(|number| self.registers.general[number]);
            let own = site.filter(|site| is_running && self.declares(*site));
            let top =
                own.map_or(recorded_top, |it| it.function.frame_address(it.point.line(), rsp, rbp));
            let call = Call { depth, address, site, top, general };
            self.note_outdated(&call);
            general = self.registers_of_caller(&call);
            address = frame.return_address.wrapping_sub(1);
            if self.calls.len() < INNER_CALLS || depth < OUTER_CALLS {
                self.calls.push(call);
            }
            // A damaged stack has led here, so there is no telling who the callers are.
            if top != recorded_top {
                break;
            }
        }
    }

    fn site(&self, address: u64, is_running: bool) -> Option<Site<'a>> {
        let location = self.machine.image().location_of(address)?;
        let unit =
            self.units.get(location.object).filter(|_| location.section == SectionKind::Text)?;
        let (function, line) = unit.encoded.line_at(location.offset)?;
        let function = unit.assembly.functions.get(function)?;
        // Padding goes with the instruction after it.
        let origin = function.lines.get(line..)?.iter().find_map(|line| match line {
            Line::Instruction(instruction) => Some(instruction.origin),
            _ => None,
        })?;
        let point = if is_running { Point::at(line) } else { Point::during(line) };
        Some(Site { unit: location.object, function, point, origin })
    }

    /// False for code that was assembled, of which there are no records.
    fn declares(&self, site: Site) -> bool {
        !self.units[site.unit].assembly.declarations.functions[site.function.symbol].name.is_empty()
    }

    fn registers_of_caller(&self, call: &Call) -> [Option<u64>; 16] {
        let mut general = call.general;
        match call.site {
            Some(site) if self.declares(site) => {
                for (number, offset) in site.function.saved_registers(site.point.line()) {
                    let address = call.top.wrapping_add_signed(offset.into());
                    general[number] = self.machine.memory().load_u64(address).ok();
                }
            }
            None if self.machine.image().library_function_at(call.address).is_some() => {}
            _ => general.fill(None),
        }
        general
    }

    fn note_outdated(&mut self, call: &Call) {
        let Some(site) = call.site else { return };
        let locations = &site.function.locations;
        for marker in locations.markers() {
            let Meaning::Outdated { size, current } = marker.meaning else { continue };
            if marker.at(site.point).is_some() {
                let start = self.bits(call, marker).map(|(bits, _)| bits as u64);
                let range = start.map_or(0..u64::MAX, |it| it..it.saturating_add(size.into()));
                let current = current.and_then(|it| self.bits(call, locations.find(it)?));
                self.outdated.push((range, current.filter(|_| start.is_some()).map(|it| it.0)));
            }
        }
    }

    fn bits(&self, call: &Call, tracked: &Tracked) -> Option<(i64, Type)> {
        let site = call.site?;
        let location = tracked.at(site.point)?;
        let formula = site.function.locations.formulas.get(location.formula as usize)?;
        let input = |index, ty| self.read_place(call, *location.places.get(index)?, ty);
        Some((formula.evaluate(&input, &|address, ty| self.load(address, ty))?, formula.ty))
    }

    fn read_place(&self, call: &Call, place: Place, ty: Type) -> Option<i64> {
        let bits = match place {
            Place::Constant(bits) => return Some(bits),
            Place::FrameAddress(offset) => call.top.wrapping_add_signed(offset.into()),
            Place::SymbolAddress(symbol, offset) => {
                self.symbol_address(call.site?.unit, symbol)?.wrapping_add_signed(offset.into())
            }
            Place::Register(number @ 16..) => {
                self.registers.vector[usize::from(number) - 16] as u64
            }
            Place::Register(number) => call.general[usize::from(number)]?,
            Place::Slot(offset) => {
                return self.load(call.top.wrapping_add_signed(offset.into()), ty);
            }
        };
        Some(bits as i64)
    }

    fn load(&self, address: u64, ty: Type) -> Option<i64> {
        let bytes = self.machine.memory().read(address, ty.bytes().into()).ok()?;
        Some(little_endian(bytes) as i64)
    }

    fn symbol_address(&self, unit: usize, symbol: Symbol) -> Option<u64> {
        let Unit { assembly, encoded, .. } = self.units[unit];
        let name = &assembly.symbols[symbol].name;
        let at = encoded.object.symbols.iter().find(|it| it.name == *name)?.definition?;
        let location = ImageLocation { object: unit, section: at.section, offset: at.offset };
        Some(self.machine.image().address_of(location))
    }

    /// Innermost first.
    pub fn call_stack(&self) -> Vec<SourceCall<'a>> {
        let mut stack = Vec::new();
        for call in &self.calls {
            let Some(site) = call.site else {
                let library = self.machine.image().library_function_at(call.address);
                stack.push(SourceCall {
                    function: library.map_or("(unknown)", |function| function.name),
                    span: None,
                    line: None,
                    depth: call.depth,
                    is_inlined: false,
                    variables: Vec::new(),
                });
                continue;
            };
            let sources = self.units[site.unit].sources;
            for (origin, _, function) in site.function.source_calls(site.origin) {
                let declared = self.in_scope(site, origin);
                stack.push(SourceCall {
                    function,
                    span: Some(origin.span),
                    line: source_line(sources, origin.span).filter(|_| site.unit == 0),
                    depth: call.depth,
                    is_inlined: origin.inlined.is_some(),
                    variables: declared.map(|it| self.variable(call, site, origin, it)).collect(),
                });
            }
        }
        stack
    }

    /// The library's own C is compiled without tracking, so its variables are left out.
    fn in_scope(&self, site: Site, origin: Origin) -> impl Iterator<Item = Declaration> + use<'a> {
        let Unit { assembly, .. } = self.units[site.unit];
        let (_, symbol, _) = site.function.source_calls(origin).next().expect("there is one");
        let all = assembly.declarations.functions[symbol].variables.iter().copied();
        all.filter(move |&declaration| {
            let data = &assembly.declarations.variables[declaration];
            assembly.tracks_variables
                && (data.kind == VariableKind::Parameter || data.covers(origin.span))
        })
    }

    fn variable(&self, call: &Call, site: Site, origin: Origin, id: Declaration) -> Named<'a> {
        let declarations = &self.units[site.unit].assembly.declarations;
        let data = &declarations.variables[id];
        let inlined = origin.inlined.expand();
        let lengths = declarations.types.lengths_in(data.ty).filter_map(|length| {
            let storage = self.storage(call, site, inlined, length, true);
            Some((length, self.read(&storage, 0, 8).ok()?))
        });
        // A slot of the function's own is filled only by the code that stands before its scope.
        let is_filled = data.covers(origin.span)
            && !(site.origin.share.is_early
                && (inlined.is_some() || data.kind == VariableKind::Local));
        let storage = self.storage(call, site, inlined, id, is_filled);
        let object = Object::new(&declarations.types, data.ty, storage, lengths.collect());
        Named { name: &data.name, is_parameter: data.kind == VariableKind::Parameter, object }
    }

    fn storage(
        &self,
        call: &Call,
        site: Site,
        inlined: Option<InlinedCall>,
        declaration: Declaration,
        is_filled: bool,
    ) -> Storage {
        let mut pieces = Vec::new();
        for tracked in site.function.locations.of(declaration, inlined) {
            let home = tracked.home.filter(|home| is_filled || home.offset >= 0).map(|home| {
                let address = call.top.wrapping_add_signed(home.offset.into());
                address & u64::from(home.align.unwrap_or(1)).wrapping_neg()
            });
            let bits = self.bits(call, tracked);
            match (tracked.meaning, home) {
                (Meaning::AddressOf(_), _) => {
                    let stored = home.and_then(|home| self.machine.memory().load_u64(home).ok());
                    if let Some(address) = stored.or(bits.map(|(bits, _)| bits as u64)) {
                        return Storage::Memory(address);
                    }
                }
                (_, Some(address)) => return Storage::Memory(address),
                (Meaning::Part { offset, .. }, None) => {
                    if let Some(((bits, ty), location)) = bits.zip(tracked.at(site.point)) {
                        let range = offset.into()..u64::from(offset + ty.bytes());
                        pieces.push(object::Piece {
                            range,
                            bits,
                            place: place_name(site, location),
                        });
                    } else if tracked.home.is_some() {
                        return Storage::NotYet;
                    }
                }
                _ => {}
            }
        }
        Storage::Pieces(pieces.into())
    }

    /// The variables that live as long as the program.
    pub fn globals(&self) -> Vec<Named<'a>> {
        let mut globals = Vec::new();
        for (number, unit) in self.units.iter().enumerate() {
            let declarations = &unit.assembly.declarations;
            let defined = unit.encoded.object.symbols.iter();
            let defined: FxHashMap<_, _> =
                defined.filter_map(|it| Some((&*it.name, it.definition?))).collect();
            for &(symbol, declaration) in &declarations.statics {
                let at = defined.get(&*unit.assembly.symbols[symbol].name);
                let Some(at) = at.filter(|_| unit.assembly.tracks_variables) else { continue };
                let at = ImageLocation { object: number, section: at.section, offset: at.offset };
                let storage = Storage::Memory(self.machine.image().address_of(at));
                let data = &declarations.variables[declaration];
                let object = Object::new(&declarations.types, data.ty, storage, Default::default());
                globals.push(Named { name: &data.name, is_parameter: false, object });
            }
        }
        globals
    }

    /// The variables that are in a register now. The SSE registers are numbered from 16.
    pub fn register_names(&self, number: usize) -> Vec<String> {
        // A library function runs in one step, so until then the registers are its caller's.
        let call = self.calls.iter().take(2).find(|call| call.site.is_some());
        call.map_or(Vec::new(), |call| self.names_in(call, Place::Register(number as u8)))
    }

    /// The variables that are now in the spill slot or stack argument at this address.
    pub fn slot_names(&self, address: u64) -> Vec<String> {
        let names = self.calls.iter().filter_map(|call| {
            let offset = i32::try_from(address.wrapping_sub(call.top) as i64).ok()?;
            Some(self.names_in(call, Place::Slot(offset)))
        });
        names.flatten().collect()
    }

    fn names_in(&self, call: &Call, place: Place) -> Vec<String> {
        let Some(site) = call.site else { return Vec::new() };
        let declarations = &self.units[site.unit].assembly.declarations;
        let locations = &site.function.locations;
        let mut names = Vec::new();
        for (origin, ..) in site.function.source_calls(site.origin) {
            for declaration in self.in_scope(site, origin) {
                for tracked in locations.of(declaration, origin.inlined.expand()) {
                    let Some(location) = tracked.at(site.point) else { continue };
                    let (data, formula) =
                        (&declarations.variables[declaration], locations.formula(location));
                    if let Meaning::Part { offset, .. } = tracked.meaning
                        && formula.is_plain()
                        && location.places.contains(&place)
                    {
                        let path = declarations.types.path_to(
                            data.ty,
                            offset.into(),
                            formula.ty.bytes().into(),
                        );
                        names.push(match path {
                            Some(path) => format!("{}{path}", data.name),
                            None => format!("part of {}", data.name),
                        });
                    }
                }
            }
        }
        names.dedup();
        names
    }
}

fn place_name(site: Site, location: &Location) -> String {
    match location.places[0] {
        _ if !site.function.locations.formula(location).is_plain() => "computed".to_owned(),
        Place::Register(number @ 16..) => format!("xmm{}", number - 16),
        Place::Register(number) => REGISTER_NAMES[usize::from(number)].to_owned(),
        Place::Slot(_) => "stack".to_owned(),
        _ => "constant".to_owned(),
    }
}
