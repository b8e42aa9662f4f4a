//! What a call came to: its result, and its strings and arrays as it left them.

use std::fmt;

use serde::Serialize;

use super::Call;
use crate::abi::prototype::Kind;
use crate::runtime::{Argument, Process, Returned};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct CallOutcome {
    /// None if the function returns nothing.
    pub result: Option<String>,
    /// The name and the contents of each argument that is a string or an array.
    pub arrays: Vec<(String, String)>,
}

/// A line for the result, and one for each array.
impl fmt::Display for CallOutcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.result.iter().try_for_each(|result| writeln!(out, "returned {result}"))?;
        self.arrays.iter().try_for_each(|(name, contents)| writeln!(out, "{name} = {contents}"))
    }
}

impl Call {
    /// None unless the function has returned.
    pub fn outcome(&self, process: &Process) -> Option<CallOutcome> {
        let returned = process.returned?;
        let reader = Reader { call: self, process };
        let result = match &self.result {
            Some(Kind::Void) => None,
            Some(kind) if kind.is_floating() => Some(reader.value(kind, returned.float)),
            Some(kind) => Some(
                reader
                    .place(returned.integer, kind)
                    .unwrap_or_else(|| reader.value(kind, returned.integer)),
            ),
            None => Some(reader.registers(returned)),
        };
        let arrays = reader.arrays().map(|(name, kind, block)| {
            (name.to_owned(), reader.value(kind, process.blocks[block]))
        });
        Some(CallOutcome { result, arrays: arrays.collect() })
    }
}

struct Reader<'a> {
    call: &'a Call,
    process: &'a Process,
}

impl Reader<'_> {
    /// The parameters that were given a block, each with its index.
    fn arrays(&self) -> impl Iterator<Item = (&str, &Kind, usize)> {
        let arguments = self.call.parameters.iter().zip(&self.call.invocation.arguments);
        arguments.filter_map(|((name, kind), argument)| match *argument {
            Argument::Block(block) => Some((name.as_str(), kind, block)),
            _ => None,
        })
    }

    fn size_of(&self, block: usize) -> u64 {
        self.call.invocation.blocks[block].bytes.len() as u64
    }

    /// A pointer into one of the arguments, as `name + index`.
    fn place(&self, address: u64, kind: &Kind) -> Option<String> {
        self.arrays().find_map(|(name, own_kind, block)| {
            let (Kind::Pointer(_), Kind::Pointer(element)) = (kind, own_kind) else { return None };
            let offset = address.checked_sub(self.process.blocks[block])?;
            (offset <= self.size_of(block) && offset % element.size() == 0).then(|| match offset {
                0 => name.to_owned(),
                _ => format!("{name} + {}", offset / element.size()),
            })
        })
    }

    /// With no prototype, nothing says which register holds the result, or how much of it.
    fn registers(&self, Returned { integer, float }: Returned) -> String {
        let mut text = match u32::try_from(integer) {
            Ok(low) => format!("{} in %eax", low as i32),
            Err(_) => format!("{} in %rax", integer as i64),
        };
        let has_floats = |(_, kind): &(String, Kind)| match kind {
            Kind::Pointer(element) => element.is_floating(),
            _ => kind.is_floating(),
        };
        if self.call.parameters.iter().any(has_floats) {
            text += &format!(", {} in %xmm0", self.value(&Kind::Double, float));
        }
        text
    }

    fn value(&self, kind: &Kind, bits: u64) -> String {
        match kind {
            Kind::Bool => (bits as u8 != 0).to_string(),
            Kind::Character => format!("'{}'", [bits as u8].escape_ascii()),
            Kind::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Kind::Double => format!("{:?}", f64::from_bits(bits)),
            Kind::Pointer(_) if bits == 0 => "NULL".into(),
            Kind::Pointer(element) => {
                self.target(element, bits).unwrap_or_else(|| format!("{bits:#x}"))
            }
            _ => integer_value(kind, bits).to_string(),
        }
    }

    /// What a pointer leads to, if it is known where that ends.
    fn target(&self, element: &Kind, address: u64) -> Option<String> {
        let memory = &self.process.memory;
        let bytes = match self.process.blocks.binary_search(&address) {
            Ok(block) => memory.read(address, self.size_of(block)).ok()?,
            Err(_) if *element == Kind::Character => {
                let mapped = memory.mapped_from(address)?;
                &mapped[..=memchr::memchr(0, mapped)?]
            }
            Err(_) => return None,
        };
        (element.size() > 0).then(|| self.list(element, bytes))
    }

    fn list(&self, element: &Kind, bytes: &[u8]) -> String {
        if *element == Kind::Character
            && let Some(end) = memchr::memchr(0, bytes)
        {
            return format!("\"{}\"", bytes[..end].escape_ascii());
        }
        let items = bytes.chunks_exact(element.size() as usize).map(|item| match element {
            Kind::Array(inner, _) => self.list(inner, item),
            _ => self.value(element, item.iter().rfold(0, |bits, &it| bits << 8 | u64::from(it))),
        });
        format!("[{}]", items.collect::<Vec<_>>().join(", "))
    }
}

/// The number that the low bits stand for.
pub(super) fn integer_value(kind: &Kind, bits: u64) -> i128 {
    let unused = 64 - 8 * kind.size() as u32;
    match kind {
        Kind::Integer { is_signed: false, .. } => (bits << unused >> unused).into(),
        _ => ((bits << unused) as i64 >> unused).into(),
    }
}
