//! The optimizer: one list of passes, each of which can be dumped, timed and switched off by its name.
#![forbid(unsafe_code)]

mod counted;
mod dead;
mod divide;
mod escape;
mod hoist;
mod main_loop;
mod memory;
mod order;
mod pack;
mod polls;
mod prune;
mod ranges;
mod reassociate;
mod select;
mod simplify;
mod thread;
mod unroll;
mod unsigned;
mod validity;
mod vectorize;

use super::ir::Graph;

/// One step of the [`PIPELINE`].
pub struct Pass {
    pub name: &'static str,
    /// Tells whether it has changed anything.
    run: fn(&mut Graph) -> bool,
    /// Whether it only clears up after others, and so is skipped while they change nothing.
    pub is_clean_up: bool,
}

const fn pass(name: &'static str, run: fn(&mut Graph) -> bool) -> Pass {
    Pass { name, run, is_clean_up: false }
}

const SIMPLIFY: Pass = Pass { is_clean_up: true, ..pass("simplify", simplify::run) };
const DEAD: Pass = Pass { is_clean_up: true, ..pass("dead", dead::run) };

#[rustfmt::skip]
pub const PIPELINE: &[Pass] = &[
    SIMPLIFY, DEAD,
    pass("thread", thread::run),
    pass("escape", escape::run), SIMPLIFY,
    pass("select", select::run),
    pass("hoist", hoist::run), SIMPLIFY,
    pass("escape", escape::run),
    pass("ranges", ranges::run),
    pass("polls", polls::run),
    pass("validity", validity::run),
    pass("divide", divide::run), SIMPLIFY, DEAD,
    pass("reassociate", reassociate::run),
    pass("hoist", hoist::run), DEAD,
    pass("vectorize", vectorize::run), DEAD,
    pass("pack", pack::run),
    pass("hoist", hoist::run), SIMPLIFY, DEAD,
    pass("unroll", unroll::run), SIMPLIFY,
    pass("finish", dead::run_last),
    pass("validity", validity::run), DEAD,
    pass("unsigned", unsigned::run),
    pass("order", order::run),
];

impl Pass {
    /// Tells whether there may be something to clear up.
    pub fn run(&self, graph: &mut Graph) -> bool {
        let has_changed = (self.run)(graph);
        if has_changed {
            tidy(graph);
        }
        has_changed
    }
}

/// Restores what every pass, and the builder, may leave undone.
pub fn tidy(graph: &mut Graph) {
    prune::run(graph);
    graph.finish_replacements();
}
