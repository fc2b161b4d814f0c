//! When to compile, and how boldly. Compilation runs on a thread of its own, which loads no classes.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;

use super::pipeline::Pipeline;
use super::unload::Job;
use super::{Jit, Refusal, Request, Speculation, jit};
use crate::platform::{self, callgrind};
use crate::runtime::{Execution, Thread, vm};

/// Calls after which a method is compiled.
const CALL_THRESHOLD: u32 = 1500;
/// A loop asks for its method after this many times as many trips, and for an entry at its header after the second.
const LOOP_FACTORS: [u32; 2] = [10, 20];
/// Visits between two looks for code that has been asked for.
const PATIENCE: u32 = 300;
/// Deoptimizations after which a method keeps its cold branches, and after which it assumes nothing at all.
const PRUNING_FAILURES: u32 = 8;
const GUARD_FAILURES: u32 = 30;
/// The builder recurses as deeply as it inlines.
const COMPILER_STACK_BYTES: usize = 8 << 20;

thread_local! {
    static RECOVERS: Cell<bool> = const { Cell::new(false) };
}

/// A fault in the compiler need not end the program, since the interpreter can run any method.
pub fn recovers_from_panic() -> bool {
    RECOVERS.get()
}

impl Jit {
    /// The interpreter has been at a method's start, or at one of its loops, as often as it was told to wait.
    pub(super) fn consider(&self, thread: &'static Thread, request: Request) {
        let Request { body, at_loop } = request;
        let method = Request { body, at_loop: None };
        let (counter, calls) = (request.counter(), self.threshold(method));
        let thresholds = if at_loop.is_some() { LOOP_FACTORS.map(|factor| calls * factor) } else { [calls; 2] };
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

    fn compiles_at_once(&self) -> bool {
        vm().options.execution == Execution::Compiled
    }

    pub(super) fn threshold(&self, request: Request) -> u32 {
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
}
