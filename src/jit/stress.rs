//! The JIT's part of `--stress`: seeded choices that drive a program down the paths that it would rarely take.
//!
//! - `gc` collects at the safepoints of compiled code too.
//! - `deopt` fails guards that hold, and adds guards between instructions, so that any state may be taken.
//! - `jit` varies thresholds and inlining, and leaves passes out.
//!
//! Each compilation seeds its thread's dice anew from the method's name, without its package, so a fault that depends
//! on the choices for one method survives the reduction of the program around it.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::helpers;
use super::ir::{Cursor, Effect, Graph, Op, State, StateId};
use super::{Request, jit};
use crate::layout::Kind;
use crate::runtime::{Observed, Thread, vm};

/// Low enough that a short test runs compiled code, and high enough that profiles are trusted.
const THRESHOLD: u32 = 60;
/// A compilation takes one of these. Each of its guards then fails once in so many runs.
const GUARD_ODDS: [i32; 3] = [30, 400, 6000];

/// The seed of each mode that is on.
#[derive(Default)]
pub struct Stress {
    pub deopt: Option<u64>,
    pub jit: Option<u64>,
}

/// The choices that hold throughout one compilation.
#[derive(Clone, Copy, Default)]
struct Temper {
    guard_odds: i32,
    /// Added guards would keep some optimizations from ever being tried, so not every compilation has them.
    adds_guards: bool,
}

thread_local! {
    static DICE: Cell<u64> = const { Cell::new(0) };
    static TEMPER: Cell<Temper> = Cell::default();
    static SAFEPOINTS: Cell<u64> = const { Cell::new(0) };
}

fn below(count: u64) -> u64 {
    DICE.set(DICE.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    (DICE.get() >> 33) % count
}

fn one_in(count: u64) -> bool {
    below(count) == 0
}

pub fn collects() -> bool {
    vm().options.heap.stress.is_some()
}

impl Stress {
    fn hash(&self, request: Request, salt: u32) -> u64 {
        let method = request.body.method;
        let name = (method.class().name.rsplit('/').next(), method.name, request.at_loop);
        FxBuildHasher.hash_one((self.deopt, self.jit, vm().options.heap.stress, name, salt))
    }

    /// The calls after which to compile, if a mode has a say.
    pub fn threshold(&self, request: Request) -> Option<u32> {
        let varied = self.jit.map(|_| 2 << (self.hash(request, 0) % 9));
        varied.or_else(|| vm().options.is_stressed().then_some(THRESHOLD))
    }

    pub fn begin_compilation(&self, request: Request) {
        if vm().options.is_stressed() {
            DICE.set(self.hash(request, request.counter().visits()));
            let guard_odds = GUARD_ODDS[below(GUARD_ODDS.len() as u64) as usize];
            TEMPER.set(Temper { guard_odds, adds_guards: self.deopt.is_some() && one_in(2) });
        }
    }

    pub fn skips_pass(&self) -> bool {
        self.jit.is_some() && one_in(10)
    }

    /// Has some of the finished graph's guards fail now and then.
    pub fn weaken_guards(&self, graph: &mut Graph) {
        for block in graph.blocks.keys().filter(|_| self.deopt.is_some()) {
            for node in std::mem::take(&mut graph[block].nodes) {
                if let (Op::Guard { .. }, Some(state)) = (graph[node].op, graph[node].state)
                    && !graph[state].blame.contains(Observed::FAULT)
                    && one_in(3)
                {
                    let state = graph.states.push(State { blame: Observed::STRESS, ..graph[state].clone() });
                    fail_at_random(graph.at(block, graph[node].position), state);
                }
                graph[block].nodes.push(node);
            }
        }
    }
}

/// The size that a method is taken to have, when deciding whether to inline it.
pub fn apparent_size(size: usize) -> usize {
    jit().options.stress.jit.map_or(size, |_| [0, size / 4, size, size, 1000][below(5) as usize])
}

/// Whether the builder should put a guard before the next instruction.
pub fn adds_guard() -> bool {
    TEMPER.get().adds_guards && one_in(12)
}

pub fn fail_at_random(mut cursor: Cursor<'_>, state: StateId) {
    extern "C" fn holds(odds: u32) -> u32 {
        (!one_in(odds.into())).into()
    }
    let odds = cursor.int(TEMPER.get().guard_odds);
    let holds =
        cursor.append(helpers::leaf("holds", holds as extern "C" fn(_) -> _, Effect::Stays), Kind::Int, &[odds]);
    cursor.guard(holds.into(), state);
}

/// Collections get rarer as a thread runs on, so that a long loop still ends.
pub fn at_safepoint(thread: &Thread) {
    if collects() && one_in(200 + 8 * SAFEPOINTS.replace(SAFEPOINTS.get() + 1).isqrt()) {
        thread.mutator().collect_young();
    }
}
