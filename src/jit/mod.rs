//! The just-in-time compiler.
//!
//! ```text
//! register code + profiles --build--> SSA graph --passes--> SSA graph --backend--> machine code
//!        ^                                                                             |
//!        '------------------------------------- deoptimize ----------------------------'
//! ```
//!
//! This file holds the JIT's state, and is what the rest of the VM calls.

mod backend;
mod build;
mod compiled;
mod deoptimize;
mod helpers;
mod ir;
mod lifecycle;
mod listing;
mod options;
mod passes;
mod pipeline;
mod request;
mod routines;
mod schedule;
mod services;
mod site;
mod stack;
mod stress;
mod unload;

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use self::compiled::Compiled;
use self::lifecycle::Flaw;
pub use self::listing::{Home, Listing, keep_listings, take_listings};
use self::options::Options;
use self::pipeline::Pipeline;
use self::request::{Refusal, Request, Speculation};
pub use self::schedule::recovers_from_panic;
use self::stack::CompiledFrame;
use crate::code::LoopId;
use crate::heap::{Owner, Ref};
use crate::platform::calls;
use crate::platform::calls::ReturnSlot;
use crate::runtime::{Body, Compiler, Execution, JavaFrame, Method, Thread, vm};

#[derive(Default)]
struct History {
    /// How often its code has been thrown away, and how often that was the fault of its own bets.
    discards: u32,
    failures: u32,
    /// It is in the queue, being compiled, compiled, or refused.
    is_settled: bool,
    /// What new calls enter.
    code: Option<Arc<Compiled>>,
}

#[derive(Default)]
struct Work {
    queue: Vec<Request>,
    histories: FxHashMap<Request, History>,
    has_worker: bool,
    /// Code that no call enters any more, though a thread may still be in it.
    retired: Vec<Arc<Compiled>>,
    /// The number of collections at the last sweep.
    swept_after: u64,
    /// What has found the code cache full.
    starved: Vec<Request>,
}

impl Work {
    /// Code has been freed, so what found no room may ask again.
    fn retry_starved(&mut self) {
        for request in std::mem::take(&mut self.starved) {
            self.histories.entry(request).or_default().is_settled = false;
        }
    }

    /// Takes what the interpreter has spent most on.
    fn take_hottest(&mut self) -> Option<Request> {
        let hottest = (0..self.queue.len()).max_by_key(|&index| self.queue[index].counter().visits())?;
        Some(self.queue.swap_remove(hottest))
    }
}

struct Jit {
    options: Options,
    work: Mutex<Work>,
    has_work: Condvar,
    /// Made at the first compilation, which a short program never reaches.
    pipeline: Mutex<Option<Pipeline>>,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn jit() -> &'static Jit {
    JIT.get().expect("the JIT is installed")
}

/// Tells what is wrong with one of the JIT's switches, before there is a VM.
pub fn check_switch(switch: String) -> Result<String, String> {
    Options::parse(std::slice::from_ref(&switch)).map(|_| switch)
}

/// Lets the running VM compile from now on, unless it is to interpret only.
pub fn install() {
    let mut options = Options::parse(&vm().options.jit).unwrap_or_default();
    if vm().options.is_stressed() {
        (options.check, options.wait) = (true, true);
    }
    if vm().options.execution == Execution::Interpreted {
        return;
    } else if !backend::is_supported() {
        return eprintln!("byval: this processor lacks AVX2, which the JIT needs, so the program is interpreted");
    }
    calls::connect(calls::Runtime { interpret: services::interpret, serve: services::serve });
    let (work, has_work, pipeline) = Default::default();
    vm().set_compiler(JIT.get_or_init(|| Jit { options, work, has_work, pipeline }));
}

impl Compiler for Jit {
    fn request(&self, thread: &'static Thread, body: &'static Body, at_loop: Option<LoopId>) {
        self.consider(thread, Request { body, at_loop });
    }

    fn splits(&self, method: &Method) -> bool {
        self.options.split.iter().any(|pattern| method.to_string().contains(pattern))
    }

    unsafe fn walk(&self, stub: ReturnSlot, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
        // SAFETY: the caller's promise.
        let run = unsafe { CompiledFrame::run_from(stub) };
        run.flat_map(|frame| frame.site.frames.java_frames()).try_for_each(visit)
    }

    unsafe fn visit_roots(&self, stub: ReturnSlot, visit: &mut dyn FnMut(Ref)) {
        // SAFETY: the caller's promise.
        for frame in unsafe { CompiledFrame::run_from(stub) } {
            frame.code.note_use();
            for object in frame.roots() {
                visit(object);
            }
        }
    }

    unsafe fn visit_owners(&self, stub: ReturnSlot, visit: &mut dyn FnMut(&Owner)) {
        // SAFETY: the caller's promise.
        for frame in unsafe { CompiledFrame::run_from(stub) } {
            visit(&frame.code.owner);
        }
    }

    unsafe fn method_at(&self, instruction: usize) -> Option<&'static Method> {
        // SAFETY: the caller's promise.
        unsafe { Compiled::holding(instruction) }.map(|compiled| compiled.request.body.method)
    }

    fn check_assumptions(&self, thread: &'static Thread) {
        self.invalidate_wrong_code(thread);
    }

    fn collected(&self) {
        self.sweep();
    }

    fn forget_unloaded(&self) {
        self.forget_dead();
    }
}
