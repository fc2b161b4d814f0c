//! Looking at other threads: their stacks, and whom they wait for.

use std::fmt::Write;
use std::ops::ControlFlow;

use super::lifecycle::{self, HOLDER, NAME};
use crate::arguments;
use crate::heap::{Handle, Local, Ref};
use crate::jdk::natives::{names, native};
use crate::jdk::stacks::traces::{self, Location};
use crate::runtime::{HasClass, KnownField, Loader, Method, Native, Result, Status, Thread, monitor, strings};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
static ID: KnownField = KnownField::new("java/lang/Thread", "tid");
static PARK_BLOCKER: KnownField = KnownField::new("java/lang/Thread", "parkBlocker");
static STATUS: KnownField = KnownField::new("java/lang/Thread$FieldHolder", "threadStatus");
static EXCLUSIVE_OWNER: KnownField = KnownField::new(SYNCHRONIZER, "exclusiveOwnerThread");

/// A thread at one moment.
pub struct State {
    pub object: Local,
    pub status: i32,
    pub trace: Vec<Location>,
    /// They keep the methods of the trace loaded.
    _mirrors: Vec<Local>,
    /// What it is blocked on, waits on or is parked for.
    pub lock: Option<Local>,
    pub lock_owner: Option<Local>,
    pub times_blocked: i64,
    pub times_waited: i64,
    /// What it has locked, once [`State::find_held_locks`] has looked.
    pub monitors: Vec<Local>,
    pub synchronizers: Vec<Local>,
}

/// The id of a `java.lang.Thread`.
pub fn id(object: Ref) -> i64 {
    ID.get(object)
}

impl State {
    /// The live threads that pass a test.
    pub fn of_all(observer: &'static Thread, test: impl Fn(Ref) -> bool) -> Vec<State> {
        observer.mutator().stop_the_world(|| {
            let all = Thread::all();
            let object_of =
                |thread: &Thread| thread.object.get().filter(|&object| lifecycle::record_of(object).is_some());
            let owner_of_monitor = |lock| object_of(all.iter().find(|thread| monitor::is_held_by(thread, lock))?);
            let owner_of_synchronizer = |lock: Ref| {
                lock.class().ancestry().any(|class| class.name == SYNCHRONIZER).then(|| EXCLUSIVE_OWNER.get(lock))?
            };
            let state = |thread: &&Thread| {
                let object = object_of(thread).filter(|&object| test(object))?;
                let (lock, lock_owner) = match (thread.awaited_monitor.get(), PARK_BLOCKER.get(object)) {
                    (Some(lock), _) => (Some(lock), owner_of_monitor(lock)),
                    (None, blocker) => (blocker, Option::and_then(blocker, owner_of_synchronizer)),
                };
                let [lock, lock_owner] = [lock, lock_owner].map(|object| object.map(|object| observer.hold(object)));
                let trace = traces::visible(thread, |_| false).into_vec();
                let mirrors = traces::mortal_mirrors(&trace).into_iter().map(|mirror| observer.hold(mirror)).collect();
                Some(State {
                    object: observer.hold(object),
                    status: STATUS.get(HOLDER.get::<Ref>(object)),
                    trace,
                    _mirrors: mirrors,
                    lock,
                    lock_owner,
                    times_blocked: thread.times_blocked.get(),
                    times_waited: thread.times_waited.get(),
                    monitors: Vec::new(),
                    synchronizers: Vec::new(),
                })
            };
            let mut states: Vec<State> = all.iter().filter_map(state).collect();
            states.sort_by_key(|state| id(*state.object));
            states
        })
    }

    /// All live threads that are not virtual.
    pub fn of_platform_threads(observer: &'static Thread) -> Vec<State> {
        State::of_all(observer, |object| !lifecycle::is_virtual(object))
    }

    /// Nothing lists the locks that a thread holds, so this searches the heap. The world must have been stopped since
    /// the states were taken.
    pub fn find_held_locks(observer: &'static Thread, states: &mut [State]) {
        let synchronizer = Loader::boot().loaded(SYNCHRONIZER);
        observer.mutator().visit_objects(|object| {
            if let Some(id) = monitor::owner_id(object) {
                let is_owner = |state: &&mut State| lifecycle::record_of(*state.object).is_some_and(|it| it.id() == id);
                if let Some(owner) = states.iter_mut().find(is_owner) {
                    owner.monitors.push(observer.hold(object));
                }
            }
            if synchronizer.is_some_and(|class| object.class().is_subtype_of(class))
                && let Some(thread) = EXCLUSIVE_OWNER.get::<Option<Ref>>(object)
                && let Some(owner) = states.iter_mut().find(|state| *state.object == thread)
            {
                owner.synchronizers.push(observer.hold(object));
            }
        });
    }

    /// Whether it waits to enter a monitor.
    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }

    /// A `StackTraceElement[]` of the innermost frames, ready to be printed.
    pub fn elements(&self, thread: &'static Thread, depth: usize) -> Result<Local> {
        let elements = traces::elements(thread, &self.trace[..depth.min(self.trace.len())])?;
        let descriptor = "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;";
        thread.non_null(
            thread.call_static("java/lang/StackTraceElement", "of", descriptor, arguments![elements])?.into_object(),
        )
    }
}

/// The natives that look at other threads.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/Thread" | "sun/management/ThreadImpl", "getThreads") => {
            native!(|thread| thread_array(thread, &State::of_platform_threads(thread)))
        }
        ("java/lang/Thread", "getStackTrace0") => native!(|thread, this: Handle| {
            let state = State::of_all(thread, |object| object == *this).pop();
            state.map(|state| traces::elements(thread, &state.trace)).transpose()
        }),
        ("java/lang/Thread", "dumpThreads") => native!(|thread, objects: Handle| {
            let states = State::of_platform_threads(thread);
            let row = thread.initialized_class("java/lang/StackTraceElement")?.array_class(thread)?;
            thread.collect_array(row, 0..objects.length() as i32, |index| {
                let object = thread.get_element(objects, index)?.get::<Option<Ref>>();
                let state = states.iter().find(|state| Some(*state.object) == object);
                state.map(|state| state.elements(thread, usize::MAX)).transpose()
            })
        }),
        ("jdk/internal/misc/ScopedMemoryAccess", "closeScope0") => native!(|thread| {
            wait_out_scoped_accesses(thread);
            Ok(())
        }),
        _ => return None,
    })
}

/// A `Thread[]` of these threads.
pub fn thread_array(thread: &'static Thread, states: &[State]) -> Result<Local> {
    thread.collect_array(thread.initialized_class("java/lang/Thread")?, states.iter(), |state| Ok(&state.object))
}

/// A shared arena has been marked closed. Its memory may go once each thread has been seen outside all accesses.
fn wait_out_scoped_accesses(thread: &'static Thread) {
    let is_accessing = |other: &&Thread| {
        let mut found = false;
        other.walk(|frame| {
            found |= frame.method().has_vm_annotation("Ljdk/internal/misc/ScopedMemoryAccess$Scoped;");
            ControlFlow::Continue(())
        });
        found
    };
    let mut unseen = Thread::all();
    while !unseen.is_empty() {
        thread.mutator().stop_the_world(|| unseen.retain(|other| other.object.get().is_some() && is_accessing(other)));
        thread.blocking(std::thread::yield_now);
    }
}

/// What SIGQUIT prints.
pub fn dump(observer: &'static Thread) -> String {
    let name = |object| strings::text(NAME.get(object));
    let mut text = String::from("Full thread dump byval:\n");
    for state in State::of_all(observer, |_| true) {
        let daemon = if lifecycle::is_daemon(*state.object) { " daemon" } else { "" };
        let activity = match state.status {
            _ if state.is_blocked() => "BLOCKED",
            status if status == Status::Runnable as i32 => "RUNNABLE",
            status if status == Status::Waiting as i32 || status == Status::Parked as i32 => "WAITING",
            _ => "TIMED_WAITING",
        };
        let _ = write!(
            text,
            "\n\"{}\" #{}{daemon}\n   java.lang.Thread.State: {activity}",
            name(*state.object),
            id(*state.object)
        );
        text.extend(state.lock.as_ref().map(|lock| format!(" on a {}", lock.class())));
        text.extend(state.lock_owner.as_deref().map(|&owner| format!(" owned by \"{}\"", name(owner))));
        text.extend(state.trace.iter().map(|location| format!("\n\tat {location}")));
        text.push('\n');
    }
    text
}
