//! The just-in-time compiler.
//!
//! ```text
//! register code + profiles --build--> SSA graph --passes--> SSA graph --backend--> machine code
//!        ^                                                                             |
//!        '------------------------------------- deoptimize ----------------------------'
//! ```
//!
//! This file decides when to compile and how boldly. Compilation runs on a thread of its own, which loads no classes.

mod backend;
mod build;
mod compiled;
mod deoptimize;
mod helpers;
mod ir;
mod listing;
mod options;
mod passes;
mod pipeline;
mod routines;
mod services;
mod site;
mod stack;
mod stress;
mod unload;

use std::cell::Cell;
use std::fmt;
use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use self::compiled::Compiled;
pub use self::listing::{Home, Listing, keep_listings, take_listings};
use self::options::Options;
use self::pipeline::Pipeline;
use self::site::ExitPoint;
use self::stack::CompiledFrame;
use self::unload::Job;
use crate::code::{Instr, LoopId};
use crate::heap::{self, Owner, Ref};
use crate::platform::calls::ReturnSlot;
use crate::platform::{self, callgrind, calls};
use crate::runtime::{Body, Compiler, Execution, JavaFrame, Method, Profile, Thread, vm};

/// Calls after which a method is compiled.
const CALL_THRESHOLD: u32 = 1500;
/// A loop asks for its method after this many times as many trips, and for an entry at its header after the second.
const LOOP_FACTORS: (u32, u32) = (10, 20);
/// Visits between two looks for code that has been asked for.
const PATIENCE: u32 = 300;
/// Deoptimizations after which a method keeps its cold branches, and after which it assumes nothing at all.
const PRUNING_FAILURES: u32 = 8;
const GUARD_FAILURES: u32 = 30;
/// The builder recurses as deeply as it inlines.
const COMPILER_STACK_BYTES: usize = 8 << 20;

/// A method, to be entered at its start or at one of its loops.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request {
    body: &'static Body,
    at_loop: Option<LoopId>,
}

/// Why a method stays in the interpreter.
#[derive(Debug, PartialEq)]
struct Refusal(&'static str);

impl Refusal {
    const CACHE_IS_FULL: Refusal = Refusal("the code cache is full");
}

/// How far compiled code relies on profiles. Each failure teaches the profile something, and this bounds them all the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Speculation {
    Full,
    /// Branches that were never taken are compiled too.
    Checks,
    None,
}

impl Speculation {
    fn prunes(self) -> bool {
        self == Speculation::Full
    }

    fn guards(self) -> bool {
        self != Speculation::None
    }
}

impl Request {
    fn counter(self) -> &'static Profile {
        let is_header = |instr: &Instr| self.at_loop.is_some_and(|index| *instr == Instr::LoopHeader { index });
        let header = self.at_loop.and_then(|_| self.body.code.instrs.iter().position(is_header));
        header.map_or(&self.body.entries, |pc| &self.body.profiles[pc])
    }

    fn entry(self) -> Option<usize> {
        match self.at_loop {
            Some(index) => {
                Some(self.body.loop_entries[index.index()].load(Ordering::Acquire)).filter(|&entry| entry != 0)
            }
            None => self.body.compiled_entry(),
        }
    }

    fn set_entry(self, entry: Option<usize>) {
        match self.at_loop {
            Some(index) => self.body.loop_entries[index.index()].store(entry.unwrap_or(0), Ordering::Release),
            None => self.body.set_compiled_entry(entry),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.body.entrance)?;
        self.at_loop.map_or(Ok(()), |index| write!(f, " at loop {index}"))
    }
}

/// Why code is thrown away.
#[derive(Clone, Copy)]
enum Flaw<'a> {
    TooBold(&'a ExitPoint),
    /// It does at run time what has since been settled for good.
    TooCautious,
    /// One of its assumptions no longer holds.
    Outdated,
}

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

thread_local! {
    static RECOVERS: Cell<bool> = const { Cell::new(false) };
}

/// A fault in the compiler need not end the program, since the interpreter can run any method.
pub fn recovers_from_panic() -> bool {
    RECOVERS.get()
}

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
        let (request, method) = (Request { body, at_loop }, Request { body, at_loop: None });
        let (counter, calls) = (request.counter(), self.threshold(method));
        let thresholds = if at_loop.is_some() { [calls * LOOP_FACTORS.0, calls * LOOP_FACTORS.1] } else { [calls; 2] };
        let visits = counter.visits();
        counter.ask_again_after(thresholds.iter().find(|&&next| visits < next).map_or(PATIENCE, |next| next - visits));
        // A method that has been called only once may never be called again.
        if visits >= thresholds[1] || visits >= thresholds[0] && body.entries.visits() == 1 {
            self.submit(thread, request);
        }
        if visits >= thresholds[0] && body.entries.visits() > 1 {
            self.submit(thread, method);
        }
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
            frame.roots().for_each(&mut *visit);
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
        if self.wrong_code().is_empty() {
            return;
        }
        thread.mutator().stop_the_world(|| {
            for compiled in self.wrong_code() {
                // SAFETY: the world is stopped.
                unsafe { compiled.invalidate() };
                self.discard(&compiled, Flaw::Outdated);
            }
        });
    }

    /// Frees the retired code that the collection has met on no stack.
    fn collected(&self) {
        let (collections, mut work) = (heap::statistics().collections, self.work.lock());
        if std::mem::replace(&mut work.swept_after, collections) == collections {
            return;
        }
        let before = work.retired.len();
        work.retired.retain(|code| code.is_in_use.swap(false, Ordering::Relaxed));
        if work.retired.len() < before {
            work.retry_starved();
        }
    }

    fn forget_unloaded(&self) {
        self.forget_dead();
    }
}

impl Jit {
    fn compiles_at_once(&self) -> bool {
        vm().options.execution == Execution::Compiled
    }

    fn threshold(&self, request: Request) -> u32 {
        let given = self.options.threshold.or(self.compiles_at_once().then_some(0));
        given.or_else(|| self.options.stress.threshold(request)).unwrap_or(CALL_THRESHOLD)
    }

    fn submit(&self, thread: &'static Thread, request: Request) {
        let mut work = self.work.lock();
        if std::mem::replace(&mut work.histories.entry(request).or_default().is_settled, true) {
            return;
        } else if self.options.wait || self.compiles_at_once() {
            drop(work);
            let job = Job::new(request);
            return thread.blocking(|| self.compile(thread, &job));
        }
        work.queue.push(request);
        self.has_work.notify_one();
        if !std::mem::replace(&mut work.has_worker, true) {
            // Without a worker the program is only slower, and the next request tries again.
            let serve = || drop(Thread::attach().map(|thread| thread.blocking(|| jit().serve(thread))));
            work.has_worker = platform::thread::spawn("byval-jit", COMPILER_STACK_BYTES, serve).is_ok();
        }
    }

    fn serve(&self, thread: &'static Thread) {
        loop {
            self.has_work.wait_while(&mut self.work.lock(), |work| work.queue.is_empty());
            // The queue is purged while the world is stopped, so it must not be locked by one who waits for that to end.
            if let Some(job) = thread.mutator().running(|| self.work.lock().take_hottest().map(Job::new)) {
                self.compile(thread, &job);
            }
        }
    }

    fn compile(&self, thread: &'static Thread, job: &Job) {
        let request = job.request;
        let has_profile = request.counter().visits() > 1 && !self.compiles_at_once();
        let speculation = match self.work.lock().histories[&request].failures {
            0..PRUNING_FAILURES if has_profile => Speculation::Full,
            0..GUARD_FAILURES if has_profile => Speculation::Checks,
            _ => Speculation::None,
        };
        let mut idle = self.pipeline.lock();
        let mut pipeline = match idle.take().map_or_else(|| Pipeline::new(&jit().options), Ok) {
            Ok(pipeline) => pipeline,
            Err(why) => return eprintln!("byval: {request} is not compiled: {why}"),
        };
        RECOVERS.set(!self.options.check);
        let attempt = AssertUnwindSafe(|| callgrind::uncounted(|| pipeline.compile(thread, job, speculation)));
        let outcome = std::panic::catch_unwind(attempt);
        RECOVERS.set(false);
        *idle = outcome.is_ok().then_some(pipeline);
        match outcome.unwrap_or(Err(Refusal("the compiler failed; --jit=check shows where"))) {
            Ok(compiled) => thread.mutator().running(|| self.publish(compiled)),
            Err(refusal) => {
                if self.options.log {
                    eprintln!("jit: {request} is not compiled: {}", refusal.0);
                }
                if refusal == Refusal::CACHE_IS_FULL {
                    self.work.lock().starved.push(request);
                }
            }
        }
    }

    /// Lets calls enter new code, unless the world has changed while it was compiled.
    fn publish(&self, compiled: Arc<Compiled>) {
        let (request, mut work) = (compiled.request, self.work.lock());
        let history = work.histories.entry(request).or_default();
        compiled.rely_on_assumptions();
        if compiled.is_wrong() {
            return self.start_over(request, history);
        }
        request.set_entry(Some(compiled.entry()));
        request.counter().ask_again_after(0);
        history.code = Some(compiled);
        vm().compiled_methods.fetch_add(1, Ordering::Relaxed);
    }

    fn wrong_code(&self) -> Vec<Arc<Compiled>> {
        let work = self.work.lock();
        let current = work.histories.values().filter_map(|history| history.code.as_ref());
        current.chain(&work.retired).filter(|compiled| compiled.is_wrong()).cloned().collect()
    }

    /// Stops new calls from entering code.
    fn discard(&self, compiled: &Compiled, flaw: Flaw) {
        let (request, mut work) = (compiled.request, self.work.lock());
        if request.entry() != Some(compiled.entry()) {
            return;
        }
        request.set_entry(None);
        let history = work.histories.entry(request).or_default();
        history.failures += u32::from(!matches!(flaw, Flaw::Outdated));
        self.start_over(request, history);
        let code = history.code.take();
        // A thread may have entered it since the last collection looked.
        compiled.note_use();
        work.retired.extend(code);
        match flaw {
            Flaw::TooBold(exit) if self.options.log => {
                let frame = exit.frames.innermost();
                let blame = if exit.blame.is_empty() { String::new() } else { format!(": {:?}", exit.blame) };
                eprintln!("jit: deoptimized {request} in {} at {}{blame}", frame.method(), frame.pc.0);
            }
            Flaw::Outdated if self.options.log => eprintln!("jit: invalidated {request}"),
            _ => {}
        }
    }

    /// The interpreter gets time to see what else has changed, and more of it each time.
    fn start_over(&self, request: Request, history: &mut History) {
        history.discards += 1;
        history.is_settled = false;
        let patience = (self.threshold(request) / 8).saturating_mul(1 << (history.discards / 2).min(16));
        request.counter().ask_again_after(patience);
    }
}
