//! Puts copies that are meant to happen at once into an order in which none overwrites what
//! another still has to read. A cycle, such as a swap, is broken with one spare.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Each copy is a destination and a source, and no destination comes twice.
pub fn sequence<T: Copy + Eq + Hash>(
    copies: &[(T, T)],
    mut spare_like: impl FnMut(T) -> T,
) -> Vec<(T, T)> {
    let copies = || copies.iter().copied().filter(|(to, from)| to != from);
    let mut pending: FxHashMap<T, T> = copies().collect();
    let mut readers: FxHashMap<T, u32> = FxHashMap::default();
    copies().for_each(|(_, from)| *readers.entry(from).or_default() += 1);
    let mut in_order = Vec::new();
    // A copy can go once nothing reads its destination, and that may free its source in turn.
    for (mut to, _) in copies() {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = pending.remove(&to)
        {
            in_order.push((to, from));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // Only cycles are left.
    for (first, _) in copies() {
        if pending.contains_key(&first) {
            let spare = spare_like(first);
            in_order.push((spare, first));
            let mut to = first;
            while let Some(from) = pending.remove(&to) {
                in_order.push((to, if from == first { spare } else { from }));
                to = from;
            }
        }
    }
    in_order
}

#[cfg(test)]
mod tests {
    use super::sequence;

    #[test]
    fn every_way_to_copy_among_five_places_comes_out_right() {
        const PLACES: usize = 5;
        for code in 0..PLACES.pow(PLACES as u32) {
            let source = |to: usize| code / PLACES.pow(to as u32) % PLACES;
            let copies: Vec<_> = (0..PLACES).map(|to| (to, source(to))).collect();
            let mut contents: Vec<_> = (0..=PLACES).collect();
            for (to, from) in sequence(&copies, |_| PLACES) {
                contents[to] = contents[from];
            }
            assert!(copies.iter().all(|&(to, from)| contents[to] == from), "{copies:?}");
        }
    }
}
