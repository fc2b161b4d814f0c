//! The life of a `java.lang.Thread`, from its start or adoption to its end.
//!
//! Each has an operating-system thread. So has each virtual thread, since the library falls back on that where the VM
//! has no continuations.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{LazyLock, OnceLock, mpsc};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::heap::{self, Handle, Local, Ref, Root};
use crate::jdk::env::Env;
use crate::jdk::natives::{Zero, constant, names, native, zero};
use crate::platform::clock::Clock;
use crate::runtime::{
    Fault, HasClass, JavaValue, KnownField, Method, Native, RecordField, Result, Status, Thread, monitor, strings, vm,
};
use crate::{arguments, platform};

const THREAD: &str = "java/lang/Thread";
const HOLDER_CLASS: &str = "java/lang/Thread$FieldHolder";
/// The runtime's record while the thread is alive, and otherwise 0.
// SAFETY: the library only reads the field, and the records of threads are never freed.
static RECORD: RecordField<Thread> = unsafe { RecordField::new(THREAD, "eetop") };
/// A thread's name.
pub static NAME: KnownField = KnownField::new(THREAD, "name");
/// The object in which a thread has its status and its settings.
pub static HOLDER: KnownField = KnownField::new(THREAD, "holder");
static IS_DAEMON: KnownField = KnownField::new(HOLDER_CLASS, "daemon");
static STACK_SIZE: KnownField = KnownField::new(HOLDER_CLASS, "stackSize");

/// The library draws ids from here. Those below are the main thread's and reserved.
static NEXT_ID: AtomicI64 = AtomicI64::new(4);
static MAIN_GROUP: OnceLock<Handle<'static>> = OnceLock::new();

/// What the management beans know of a live thread.
#[derive(Clone, Copy)]
pub struct Life {
    pub is_daemon: bool,
    pub clock: Clock,
    /// What earlier threads allocated with the same record.
    pub allocated_before: u64,
}

/// The threads that have a `java.lang.Thread`.
#[derive(Default)]
pub struct Census {
    pub live: FxHashMap<&'static Thread, Life>,
    pub peak: usize,
    pub started: usize,
    user_threads: usize,
}

/// It is never held across a safepoint.
pub static CENSUS: LazyLock<Mutex<Census>> = LazyLock::new(Mutex::default);
static LAST_USER_THREAD_ENDED: Condvar = Condvar::new();

/// The natives of `Thread` and `VirtualThread`.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        (THREAD, "currentThread" | "currentCarrierThread") => native!(|thread| Ok(thread.object.get())),
        (THREAD, "start0") => native!(|thread, this: Handle| start(thread, this)),
        (THREAD, "yield0") => native!(|thread| {
            thread.blocking(std::thread::yield_now);
            Ok(())
        }),
        (THREAD, "sleepNanos0") => native!(|thread, nanos: i64| {
            thread.wait_until(Status::Sleeping, Some(Duration::from_nanos(nanos as u64)), || thread.is_interrupted());
            thread.check_interrupt(Some("sleep interrupted"))
        }),
        (THREAD, "interrupt0") => native!(|_, this: Handle| {
            if let Some(target) = record_of(*this) {
                target.permit.store(true, Ordering::Release);
                target.wake();
            }
            Ok(())
        }),
        (THREAD, "holdsLock") => native!(|thread, object: Handle| Ok(monitor::is_held_by(thread, *object))),
        (THREAD, "getNextThreadIdOffset") => constant(NEXT_ID.as_ptr() as i64),
        (THREAD, "scopedValueCache") => native!(|thread| Ok(thread.scoped_value_cache.get())),
        (THREAD, "setScopedValueCache") => native!(|thread, cache: Option<Handle>| {
            thread.scoped_value_cache.set(cache.map(Ref::from));
            Ok(())
        }),
        // The library searches the stack only for bindings that the VM has dropped, which this one never does.
        (THREAD, "findScopedValueBindings") => zero(),
        (THREAD, "ensureMaterializedForStackWalk" | "setPriority0" | "setNativeName" | "clearInterruptEvent") => zero(),
        // No virtual thread is ever unmounted, so none is ever ready to go on.
        ("java/lang/VirtualThread", "takeVirtualThreadListToUnblock") => {
            native!(|thread| {
                thread.wait_until(Status::Waiting, None, || false);
                Ok(Zero)
            })
        }
        _ => return None,
    })
}

/// `None` unless the thread is alive.
pub fn record_of(object: Ref) -> Option<&'static Thread> {
    RECORD.get(object)
}

/// Whether a `java.lang.Thread` is a virtual one.
pub fn is_virtual(object: Ref) -> bool {
    object.class().superclass.is_some_and(|class| class.name == "java/lang/BaseVirtualThread")
}

/// Whether a `java.lang.Thread` is a daemon.
pub fn is_daemon(object: Ref) -> bool {
    IS_DAEMON.get(HOLDER.get::<Ref>(object))
}

/// Makes the groups "system" and "main", and returns the second.
pub fn create_main_group(thread: &'static Thread) -> Result<Handle<'static>> {
    const GROUP: &str = "java/lang/ThreadGroup";
    let arguments = arguments![thread.construct(GROUP, "()V", arguments![])?, strings::new(thread, "main")?, 10, false];
    let group = thread.construct(GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V", arguments)?;
    heap::pin_forever(*group);
    // SAFETY: it has just been pinned for good.
    Ok(*MAIN_GROUP.get_or_init(|| unsafe { Handle::pinned(*group) }))
}

/// `None` early in start-up.
pub fn main_group() -> Option<Handle<'static>> {
    MAIN_GROUP.get().copied()
}

/// Gives a `java.lang.Thread` to a thread that Java did not start. It is current even while its constructor runs.
pub fn adopt(thread: &'static Thread, group: Handle, name: Option<&str>, is_daemon: bool) -> Result<()> {
    let class = thread.initialized_class(THREAD)?;
    let object = thread.allocate(class)?;
    let object = object.handle();
    thread.object.set(Some(*object));
    let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/String;ILjava/lang/Runnable;J)V";
    let constructed = name.map(|name| strings::new(thread, name)).transpose().and_then(|name| {
        let constructor = class.resolve_method(thread, "<init>", descriptor, false)?;
        thread.call(constructor, arguments![object, group, name, 0, JavaValue::NULL, 0_i64])
    });
    constructed.inspect_err(|_| thread.object.set(None))?;
    IS_DAEMON.set(HOLDER.get::<Ref>(object), is_daemon);
    enlist(thread, *object);
    Ok(())
}

fn enlist(thread: &'static Thread, object: Ref) {
    thread.object.set(Some(object));
    RECORD.set(object, Some(thread));
    thread.set_status(Status::Runnable);
    let allocated_before = thread.mutator().allocated_bytes();
    let mut census = CENSUS.lock();
    census.live.insert(thread, Life { is_daemon: is_daemon(object), clock: Clock::of_this_thread(), allocated_before });
    census.user_threads += usize::from(!is_daemon(object));
    census.started += 1;
    census.peak = census.peak.max(census.live.len());
}

/// Returns once the new thread is alive.
fn start(parent: &'static Thread, object: Handle) -> Result<()> {
    let requested = usize::try_from(STACK_SIZE.get::<i64>(HOLDER.get::<Ref>(object))).ok().filter(|&bytes| bytes > 0);
    let stack_bytes = Thread::machine_stack_bytes(requested.or(vm().options.stack_bytes));
    let name = strings::text(NAME.get(object));
    let (report, started) = mpsc::sync_channel(1);
    let root = Root::new(Some(*object));
    let spawn = || {
        platform::thread::spawn(&name, stack_bytes, move || {
            let thread = match Thread::attach() {
                Ok(thread) => thread,
                Err(error) => {
                    let _ = report.send(Err(error));
                    return;
                }
            };
            let object = thread.hold({ root }.get().expect("the root holds the thread's object"));
            enlist(thread, *object);
            let _ = report.send(Ok(()));
            retire(thread, thread.call_named("run", "()V", arguments![object]).map(drop));
            // SAFETY: this is the last use of the record.
            unsafe { thread.detach() };
        })?;
        started.recv().map_err(std::io::Error::other)?
    };
    let refuse = |error| parent.throw(Fault::OutOfMemory, format_args!("unable to create native thread: {error}"));
    parent.blocking(spawn).map_err(refuse)
}

/// Ends the thread's `java.lang.Thread`, with the outcome of its work.
pub fn retire(thread: &'static Thread, outcome: Result<()>) {
    let uncaught = outcome.err().map(|thrown| thread.catch(thrown));
    let Some(object) = thread.object.get().map(|object| thread.hold(object)) else { return };
    let object = object.handle();
    let call = |name, descriptor, arguments| {
        let called =
            thread.initialized_class(THREAD).and_then(|class| class.resolve_method(thread, name, descriptor, false));
        called.and_then(|method| thread.call(method, arguments)).err().map(|thrown| thread.catch(thrown))
    };
    let dispatch =
        |uncaught: Local| call("dispatchUncaughtException", "(Ljava/lang/Throwable;)V", arguments![object, uncaught]);
    if let Some(failure) = uncaught.and_then(dispatch) {
        let (failure, name) = (failure.class(), strings::text(NAME.get(object)));
        eprintln!("\nException: {failure} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
    call("exit", "()V", arguments![object]);
    Env::release_all(thread);

    monitor::enter(thread, object);
    thread.set_status(Status::Terminated);
    RECORD.set(object, None);
    let _ = monitor::notify(thread, *object, usize::MAX).and(monitor::exit(thread, *object));
    thread.object.set(None);

    let mut census = CENSUS.lock();
    census.user_threads -= usize::from(census.live.remove(thread).is_some_and(|life| !life.is_daemon));
    if census.user_threads == 0 {
        LAST_USER_THREAD_ENDED.notify_all();
    }
}

/// Returns when only daemons are left.
pub fn wait_for_user_threads(thread: &Thread) {
    thread.blocking(|| LAST_USER_THREAD_ENDED.wait_while(&mut CENSUS.lock(), |census| census.user_threads > 0));
}
