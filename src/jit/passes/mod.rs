//! The optimizer: one list of passes, each of which can be dumped, timed and switched off by its name.
#![forbid(unsafe_code)]

mod counted;
mod dead;
mod divide;
mod escape;
mod hoist;
mod main_loop;
mod memory;
mod pack;
mod prune;
mod ranges;
mod reassociate;
mod select;
mod simplify;
mod thread;
mod unroll;
mod vectorize;

use super::ir::Graph;

pub struct Pass {
    pub name: &'static str,
    run: fn(&mut Graph),
}

const fn pass(name: &'static str, run: fn(&mut Graph)) -> Pass {
    Pass { name, run }
}

pub const PIPELINE: &[Pass] = &[
    pass("simplify", simplify::run),
    pass("dead", dead::run),
    pass("thread", thread::run),
    pass("escape", escape::run),
    pass("simplify", simplify::run),
    pass("select", select::run),
    pass("hoist", hoist::run),
    pass("simplify", simplify::run),
    pass("escape", escape::run),
    pass("ranges", ranges::run),
    pass("divide", divide::run),
    pass("simplify", simplify::run),
    pass("dead", dead::run),
    pass("reassociate", reassociate::run),
    pass("hoist", hoist::run),
    pass("dead", dead::run),
    pass("vectorize", vectorize::run),
    pass("dead", dead::run),
    pass("pack", pack::run),
    pass("hoist", hoist::run),
    pass("simplify", simplify::run),
    pass("dead", dead::run),
    pass("unroll", unroll::run),
    pass("simplify", simplify::run),
    pass("dead", dead::run_last),
];

impl Pass {
    pub fn run(&self, graph: &mut Graph) {
        (self.run)(graph);
        tidy(graph);
    }
}

/// Restores what every pass, and the builder, may leave undone.
pub fn tidy(graph: &mut Graph) {
    prune::run(graph);
    graph.finish_replacements();
}
