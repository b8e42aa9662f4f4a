//! The order in which to take functions, so that what a callee does is known in its callers.

use petgraph::graph::{DiGraph, NodeIndex};

/// The functions `0..count` in groups that call each other, each group after all that it calls.
pub fn callees_first(count: usize, calls: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, 0);
    for _ in 0..count {
        graph.add_node(());
    }
    graph.extend_with_edges(calls.map(|(caller, callee)| (caller as u32, callee as u32)));
    // Unlike petgraph's Tarjan, its Kosaraju does not recurse.
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter().map(|mut group| {
        group.sort_unstable();
        group.into_iter().map(NodeIndex::index).collect()
    });
    groups.collect()
}
