//! Hands the references that the collector has cleared to the library's Reference Handler thread.

use parking_lot::{Condvar, Mutex};

use crate::heap::{self, Handle, Ref};
use crate::jdk::natives::{constant, names, native, zero};
use crate::runtime::{KnownField, Method, Native, vm};

static REFERENT: KnownField = KnownField::new("java/lang/ref/Reference", "referent");
static NEXT_PENDING: KnownField = KnownField::new("java/lang/ref/Reference", "discovered");

static WAITING: Mutex<()> = Mutex::new(());
static CLEARED: Condvar = Condvar::new();

/// The natives of `java.lang.ref`.
pub fn natives(method: &'static Method) -> Option<Native> {
    let (class, name) = names(method);
    Some(match (class.strip_prefix("java/lang/ref/")?, name) {
        (_, "refersTo0") => {
            native!(|_, this: Handle, object: Option<Handle>| Ok(object.map(Ref::from) == REFERENT.get(this)))
        }
        (_, "clear0") => native!(|_, this: Handle| {
            REFERENT.set(this, None::<Ref>);
            Ok(())
        }),
        ("Reference", "hasReferencePendingList") => native!(|_| Ok(heap::has_cleared_references())),
        ("Reference", "waitForReferencePendingList") => native!(|thread| {
            thread.blocking(|| CLEARED.wait_while(&mut WAITING.lock(), |()| !heap::has_cleared_references()));
            Ok(())
        }),
        ("Reference", "getAndClearReferencePendingList") => native!(|_| {
            let cleared = heap::take_cleared_references().into_iter().filter_map(|root| root.get());
            Ok(cleared.reduce(|rest, first| {
                NEXT_PENDING.set(first, rest);
                first
            }))
        }),
        ("Finalizer", "isFinalizationEnabled") => constant(!vm().options.skips_finalizers),
        ("Finalizer", "reportComplete") => zero(),
        _ => return None,
    })
}

/// Wakes the Reference Handler if it has work.
pub fn wake_handler() {
    if heap::has_cleared_references() {
        let _not_between_test_and_wait = WAITING.lock();
        CLEARED.notify_all();
    }
}
