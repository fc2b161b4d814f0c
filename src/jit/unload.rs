//! How compiled code lives and dies with the classes and objects that it points at.
//!
//! Each compilation has a weak [`Owner`]. That depends on the method's class and on each class that the builder takes from
//! a profile or a handle, and holds each object that the builder reads. All else that the compiler can find is kept
//! alive by one of those. While the code is being compiled, or is on a stack, the owner keeps them all alive. At other
//! times it dies with any of them, and the code is freed at once.

use super::{Jit, Request, Work};
use crate::heap::{Keep, Owner};

/// A request that is being served. Nothing that the compiler has looked at is freed while this exists.
pub(super) struct Job {
    pub request: Request,
    keep: Keep,
}

impl Job {
    /// For a running thread, since a collection may otherwise be unloading the method.
    pub fn new(request: Request) -> Job {
        let keep = Owner::weak();
        keep.owner().depend_on(request.body.class().arena.owner());
        Job { request, keep }
    }

    /// The owner of the code that it makes.
    pub fn owner(&self) -> &Owner {
        self.keep.owner()
    }
}

impl Jit {
    /// Forgets unloaded methods, and frees the code whose owners have died. The world is stopped.
    pub(super) fn forget_dead(&self) {
        let is_loaded = |request: &Request| !request.body.class().is_unloaded();
        let work = &mut *self.work.lock();
        let Work { queue, histories, retired, starved, .. } = work;
        queue.retain(is_loaded);
        starved.retain(is_loaded);
        histories.retain(|request, _| is_loaded(request));
        retired.retain(|code| !code.owner.is_dead());
        for (&request, history) in histories {
            if history.code.take_if(|code| code.owner.is_dead()).is_some() {
                // This is no fault of the code's, and happens at most once in a full collection.
                request.set_entry(None);
                history.is_settled = false;
                request.counter().ask_again_after(self.threshold(request) / 8);
                if self.options.log {
                    eprintln!("jit: unloaded {request}");
                }
            }
        }
        work.retry_starved();
    }
}
