//! Where pointers lead: into which variable or heap block, and so what type a block has.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Inspector, Named, Object};
use crate::ir::source_type::TypeForm;

/// Bounds the work on a large heap.
const MAX_BLOCKS: usize = 100_000;
const MAX_VISITS: usize = 20_000;

pub struct Targets<'a, 'b> {
    inspector: &'b Inspector<'a>,
    variables: Vec<&'b Named<'a>>,
    blocks: OnceCell<Vec<Range<u64>>>,
}

impl<'a, 'b> Targets<'a, 'b> {
    pub fn new(inspector: &'b Inspector<'a>, variables: Vec<&'b Named<'a>>) -> Self {
        Targets { inspector, variables, blocks: OnceCell::new() }
    }

    /// The live ones, in the order of their addresses.
    pub fn blocks(&self) -> &[Range<u64>] {
        self.blocks.get_or_init(|| {
            self.inspector.machine.process().heap_blocks().take(MAX_BLOCKS).collect()
        })
    }

    pub fn has_all_blocks(&self) -> bool {
        self.blocks().len() < MAX_BLOCKS
    }

    fn block_at(&self, address: u64) -> Option<&Range<u64>> {
        let blocks = self.blocks();
        let block = blocks.get(blocks.partition_point(|block| block.end <= address));
        block.filter(|block| block.start <= address)
    }

    /// What a pointer leads to. At the start of a heap block, that is as many objects as fit.
    pub fn follow(&self, pointer: &Object<'a>) -> Option<Object<'a>> {
        let (&TypeForm::Pointer(ty), None) = (pointer.form(), pointer.count) else { return None };
        let address = self.inspector.scalar(pointer).ok()? as u64;
        let mut target = pointer.at(address, ty);
        let size = target.size().filter(|&size| size > 0)?;
        self.inspector.machine.memory().read(address, 1).ok()?;
        let block = self.block_at(address).filter(|block| block.start == address);
        let ends_openly = matches!(target.form(), TypeForm::Record { members, .. } if members.last().is_some_and(|it| target.types[it.ty].size.is_none()));
        target.count =
            block.map(|it| (it.end - it.start) / size).filter(|&it| it > 1 && !ends_openly);
        Some(target)
    }

    /// The name of what a pointer points at, such as `a[2]`.
    pub fn name(&self, pointer: &Object) -> Option<String> {
        let address = self.inspector.scalar(pointer).ok()? as u64;
        let wanted = match *pointer.form() {
            TypeForm::Pointer(ty) => pointer.at(address, ty).size(),
            _ => None,
        };
        let within = self.variables.iter().find_map(|&Named { name, object, .. }| {
            let offset =
                address.checked_sub(object.address()?).filter(|&it| Some(it) < object.size())?;
            let path = wanted.and_then(|size| object.types.path_to(object.ty, offset, size));
            Some(match path {
                Some(path) => format!("{name}{path}"),
                None if offset == 0 => (*name).to_owned(),
                None => format!("{name}+{offset}"),
            })
        });
        within.or_else(|| {
            let image = self.inspector.machine.image();
            let code = image.symbol_at(address).filter(|it| it.address == address);
            let code = code.filter(|_| image.code().contains(&address)).map(|it| &*it.name);
            code.or(image.library_function_at(address).map(|it| it.name)).map(str::to_owned)
        })
    }

    /// Each block that pointers lead to from the variables, as the first of those sees it.
    pub fn typed_blocks(&self) -> FxHashMap<u64, Object<'a>> {
        let mut typed = FxHashMap::default();
        let mut pending: VecDeque<Object> =
            self.variables.iter().map(|it| it.object.clone()).collect();
        let mut allowance = MAX_VISITS;
        while let Some(object) = pending.pop_front() {
            let is_plain = |(element, _)| matches!(object.types.form(element), TypeForm::Basic(..));
            if !object.elements().is_some_and(is_plain) {
                let before = pending.len();
                pending.extend(object.parts().take(allowance.min(MAX_VISITS / 20)).map(|it| it.1));
                allowance -= pending.len() - before;
            }
            if let Some(target) = self.follow(&object)
                && let Some(address) = target.address()
                && self.block_at(address).is_some_and(|block| block.start == address)
                && !typed.contains_key(&address)
            {
                typed.insert(address, target.clone());
                pending.push_back(target);
            }
        }
        typed
    }
}
