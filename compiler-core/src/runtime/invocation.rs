//! Starting a program at a function other than `main`, with arguments from the host.

use super::process::{Entry, Process, StartError};
use crate::abi::arguments::{Place, Places, STACK_ALIGN};
use crate::ir::{Parameter, Type};

#[derive(Clone, Debug)]
pub struct Invocation {
    pub function: String,
    pub arguments: Vec<Argument>,
    /// Each points only to those before it.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Integer(u64),
    /// The bits of a float or a double.
    Float(u64),
    /// The address of the block with this index.
    Block(usize),
}

/// A string or an array. It comes from `malloc`, so the function may free or resize it.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    /// An offset into the bytes, and the index of the block whose address goes there.
    pub pointers: Vec<(usize, usize)>,
}

/// What the function left in the two places where a result can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Returned {
    pub integer: u64,
    pub float: u64,
}

impl Process {
    /// Puts the arguments where System V wants them, those for the stack below `stack_pointer`.
    pub(super) fn prepare(
        &mut self,
        invocation: &Invocation,
        stack_pointer: u64,
    ) -> Result<Entry, StartError> {
        let symbol = self.image.symbol(&invocation.function).map(|symbol| symbol.address);
        let address = symbol
            .filter(|address| self.image.code().contains(address))
            .ok_or_else(|| StartError::NoFunction(invocation.function.clone()))?;
        for block in &invocation.blocks {
            let mut bytes = block.bytes.clone();
            for &(offset, target) in &block.pointers {
                bytes[offset..][..8].copy_from_slice(&self.blocks[target].to_le_bytes());
            }
            let address = self.allocate(&bytes).ok_or(StartError::ArgumentsTooLong)?;
            self.blocks.push(address);
        }
        let (mut integers, mut floats, mut stack) = (Vec::new(), Vec::new(), Vec::new());
        let mut places = Places::default();
        for argument in &invocation.arguments {
            let (ty, bits) = match *argument {
                Argument::Integer(bits) => (Type::I64, bits),
                Argument::Float(bits) => (Type::F64, bits),
                Argument::Block(index) => (Type::Ptr, self.blocks[index]),
            };
            match places.next(Parameter::Scalar(ty)) {
                Place::General(_) => integers.push(bits),
                Place::Sse(_) => floats.push(bits),
                Place::Stack(_) => stack.extend(bits.to_le_bytes()),
            }
        }
        let stack_pointer =
            stack_pointer - u64::from(places.stack_bytes.next_multiple_of(STACK_ALIGN));
        self.memory.write(stack_pointer, &stack).map_err(|_| StartError::ArgumentsTooLong)?;
        Ok(Entry { address, integers, floats, stack_pointer })
    }
}
