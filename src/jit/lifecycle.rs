//! What becomes of finished code: it is published, retired when it proves wrong, and freed when no thread is in it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::compiled::Compiled;
use super::site::ExitPoint;
use super::{History, Jit, Request};
use crate::heap;
use crate::runtime::{Thread, vm};

/// Why code is thrown away.
#[derive(Clone, Copy)]
pub enum Flaw<'a> {
    TooBold(&'a ExitPoint),
    /// It does at run time what has since been settled for good.
    TooCautious,
    /// One of its assumptions no longer holds.
    Outdated,
}

impl Jit {
    /// Lets calls enter new code, unless the world has changed while it was compiled.
    pub(super) fn publish(&self, compiled: Arc<Compiled>) {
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

    /// Throws away the code whose assumptions no longer hold, even where it is running.
    pub(super) fn invalidate_wrong_code(&self, thread: &'static Thread) {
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

    fn wrong_code(&self) -> Vec<Arc<Compiled>> {
        let work = self.work.lock();
        let current = work.histories.values().filter_map(|history| history.code.as_ref());
        current.chain(&work.retired).filter(|compiled| compiled.is_wrong()).cloned().collect()
    }

    /// Stops new calls from entering code.
    pub(super) fn discard(&self, compiled: &Compiled, flaw: Flaw) {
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

    /// Frees the retired code that the last collection has met on no stack.
    pub(super) fn sweep(&self) {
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
}
