//! Partial escape analysis. An object stays a list of SSA values until some path lets it escape, and is made there. On
//! paths where it never escapes it costs nothing, and neither do its locks.
//!
//! The pass must preserve:
//!
//! - *Identity.* An object is made at most once for each time that the program allocates it.
//! - *Contents.* Each load, and each state that deoptimization rebuilds, sees the last store on its path.
//! - *Handlers.* An allocation can fail, so it moves neither out of a `try` nor into one.
//! - *Reachability.* A fence on a removed object keeps alive all that the object holds.
//!
//! One walk in dominator order rewrites the graph, hoping for the best: that a loop leaves its objects as it found
//! them, and that nothing needs to be made in a `try`. Where that proves false it notes a [`Lessons`] entry, and the walk
//! starts again on a fresh copy. So only a walk that has checked all its hopes is ever kept.

mod candidates;
mod merge;
mod objects;
mod walk;

use rustc_hash::FxHashSet;

use self::candidates::Candidates;
use self::walk::Walk;
use crate::jit::ir::{Access, Block, Cfg, Graph, Value};

/// Most graphs take one or two. One lesson can uncover the next, and this keeps a long chain of them cheap.
const MAX_WALKS: usize = 12;

/// What earlier walks have found out. An object is named by the allocation that the program has.
#[derive(Default)]
struct Lessons {
    /// Allocations that must stay where they are.
    staying: FxHashSet<Value>,
    /// Objects that must exist before the loop with this header.
    made_before: Vec<(Block, Value)>,
    varying: Vec<VaryingField>,
}

/// A field of a removed object that a loop assigns, and that therefore needs a phi.
#[derive(Clone, Copy)]
struct VaryingField {
    header: Block,
    name: Value,
    access: Access,
}

impl Lessons {
    fn count(&self) -> usize {
        self.staying.len() + self.made_before.len() + self.varying.len()
    }
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let mut lessons = Lessons::default();
    for _ in 0..MAX_WALKS {
        let Some(candidates) = Candidates::of(graph, &cfg, &lessons.staying) else { break };
        let known = lessons.count();
        let mut rewritten = graph.clone();
        Walk::new(&mut rewritten, &candidates, &mut lessons).run(&cfg);
        if lessons.count() == known {
            *graph = rewritten;
            return true;
        }
    }
    false
}
