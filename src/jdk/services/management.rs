//! The natives behind `java.lang.management`. The heap is one pool with one collector.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::system::PROCESSORS;
use crate::arguments;
use crate::heap::{self, Handle, Local, Ref};
use crate::jdk::host::installation::jdk;
use crate::jdk::host::static_field::StaticField;
use crate::jdk::natives::{Unused, constant, names, native, string_array, zero};
use crate::jdk::threads::lifecycle::{self, CENSUS};
use crate::jdk::threads::thread_states::{self, State, thread_array};
use crate::layout::Scalar;
use crate::platform::clock::Clock;
use crate::runtime::{JavaValue, Loader, Method, Native, Result, Thread, known, strings};

const NANOS_PER_MILLI: i64 = 1_000_000;

/// The natives of `sun.management` and `com.sun.management.internal`.
pub fn natives(method: &'static Method) -> Option<Native> {
    let (class, name) = names(method);
    match class.strip_prefix("sun/management/").or_else(|| class.strip_prefix("com/sun/management/internal/"))? {
        "VMManagementImpl" => runtime(method),
        "ThreadImpl" => threads(name).or_else(|| runtime(method)),
        // Tools ask for HotSpot's flags by name, and cope with there being none.
        "Flag" => match name {
            "initialize" | "getInternalFlagCount" | "getFlags" => Some(zero()),
            "getAllFlagNames" => Some(native!(|thread| string_array(thread, [""; 0]))),
            _ => None,
        },
        class => memory(class, name),
    }
}

fn runtime(method: &'static Method) -> Option<Native> {
    static MEASURES_TIME: AtomicBool = AtomicBool::new(true);
    static MEASURES_ALLOCATION: AtomicBool = AtomicBool::new(true);
    let switch = if method.name.contains("CpuTime") { &MEASURES_TIME } else { &MEASURES_ALLOCATION };
    let uptime = || (Clock::MONOTONIC.nanos() - jdk().started_at) / NANOS_PER_MILLI;
    Some(match method.name {
        "getVersion0" => native!(|_| Ok("4.0")),
        "initOptionalSupportFields" => native!(|thread| {
            let supported = [
                "currentThreadCpuTimeSupport",
                "otherThreadCpuTimeSupport",
                "threadAllocatedMemorySupport",
                "objectMonitorUsageSupport",
                "synchronizerUsageSupport",
            ];
            for name in supported {
                StaticField::find(thread, method.class().name, name)?.set(thread, true)?;
            }
            Ok(())
        }),
        "isThreadCpuTimeEnabled" | "isThreadAllocatedMemoryEnabled" => native!(|_| Ok(switch.load(Relaxed))),
        "setThreadCpuTimeEnabled0" | "setThreadAllocatedMemoryEnabled0" => native!(|_, is_on: bool| {
            switch.store(is_on, Relaxed);
            Ok(())
        }),
        "isThreadContentionMonitoringEnabled" | "getVerboseClass" | "getVerboseGC" => constant(false),
        "getTotalClassCount" => native!(|_| Ok(Loader::defined_count() as i64)),
        "getUnloadedClassCount" => native!(|_| Ok(Loader::unloaded_count() as i64)),
        "getProcessId" => constant(std::process::id() as i32),
        "getStartupTime" => constant(Clock::WALL.nanos() / NANOS_PER_MILLI - uptime()),
        "getUptime0" => native!(|_| Ok(uptime())),
        "getAvailableProcessors" => constant(*PROCESSORS),
        "getTotalThreadCount" => native!(|_| Ok(CENSUS.lock().started as i64)),
        "getLiveThreadCount" => native!(|_| Ok(CENSUS.lock().live.len() as i32)),
        "getPeakThreadCount" => native!(|_| Ok(CENSUS.lock().peak as i32)),
        "getDaemonThreadCount" => {
            native!(|_| Ok(CENSUS.lock().live.values().filter(|life| life.is_daemon).count() as i32))
        }
        _ => return None,
    })
}

fn memory(class: &str, name: &str) -> Option<Native> {
    /// The most that any look at the heap has found in use.
    static PEAK: AtomicUsize = AtomicUsize::new(0);
    let used = || {
        let used = heap::statistics().used_bytes;
        PEAK.fetch_max(used, Relaxed);
        used
    };
    Some(match (class, name) {
        (_, "getMemoryPools0") => native!(|thread| bean(thread, Bean::Pool)),
        (_, "getMemoryManagers0") => native!(|thread| bean(thread, Bean::Collector)),
        ("MemoryImpl", "getMemoryUsage0") => native!(|thread, _: Unused, is_heap: bool| match is_heap {
            true => heap_usage(thread, used()),
            false => usage(thread, [-1, 0, 0, -1]),
        }),
        ("MemoryPoolImpl", "getUsage0") => native!(|thread| heap_usage(thread, used())),
        ("MemoryPoolImpl", "getPeakUsage0") => native!(|thread| heap_usage(thread, used().max(PEAK.load(Relaxed)))),
        ("MemoryPoolImpl", "resetPeakUsage0") => native!(|_| {
            PEAK.store(0, Relaxed);
            Ok(())
        }),
        // Null is the specified answer of a VM that does not keep these.
        ("MemoryPoolImpl", "getCollectionUsage0") | ("GcInfoBuilder", "getLastGcInfo0") => zero(),
        ("GcInfoBuilder", "getNumGcExtAttributes" | "fillGcAttributeInfo") => zero(),
        ("GarbageCollectorImpl", "getCollectionCount") => native!(|_| Ok(heap::statistics().collections as i64)),
        ("GarbageCollectorImpl", "getCollectionTime") => {
            native!(|_| Ok(heap::statistics().collection_time.as_millis() as i64))
        }
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Bean {
    Pool,
    Collector,
}

/// An array of the one bean of a kind.
fn bean(thread: &'static Thread, kind: Bean) -> Result<Local> {
    static BEANS: [OnceLock<Ref>; 2] = [const { OnceLock::new() }; 2];
    let (interface, class, descriptor) = match kind {
        Bean::Pool => ("MemoryPoolMXBean", "MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V"),
        Bean::Collector => ("MemoryManagerMXBean", "GarbageCollectorImpl", "(Ljava/lang/String;)V"),
    };
    let interface = Loader::boot().load(thread, &format!("java/lang/management/{interface}"))?;
    if BEANS[kind as usize].get().is_none() {
        let class = format!("sun/management/{class}");
        let bean = match kind {
            Bean::Pool => thread.construct(
                &class,
                descriptor,
                arguments![strings::new(thread, "byval heap")?, true, -1_i64, -1_i64],
            ),
            Bean::Collector => {
                thread.construct(&class, descriptor, arguments![strings::new(thread, "byval collector")?])
            }
        }?;
        heap::pin_forever(*bean);
        BEANS[kind as usize].get_or_init(|| *bean);
    }
    thread.collect_array(interface, BEANS[kind as usize].get().into_iter(), |&bean| Ok(thread.hold(bean)))
}

fn heap_usage(thread: &'static Thread, used: usize) -> Result<Local> {
    let heap = heap::statistics();
    usage(thread, [heap.initial_bytes, used, heap.committed_bytes.max(used), heap.max_bytes].map(|bytes| bytes as i64))
}

/// Initial, used, committed and most bytes.
fn usage(thread: &'static Thread, bytes: [i64; 4]) -> Result<Local> {
    thread.construct("java/lang/management/MemoryUsage", "(JJJJ)V", bytes.map(JavaValue::from).into())
}

fn threads(name: &'static str) -> Option<Native> {
    let measure = move |thread: &'static Thread, id: i64| {
        let target = if id == 0 { Some(thread) } else { record_with_id(thread, id) };
        let life = target.and_then(|target| Some((target, *CENSUS.lock().live.get(target)?)));
        life.map_or(-1, |(target, life)| match name {
            _ if name.contains("Allocated") => (target.mutator().allocated_bytes() - life.allocated_before) as i64,
            _ if name.contains("User") => life.clock.user_part().nanos(),
            _ => life.clock.nanos(),
        })
    };
    Some(match name {
        "getThreadTotalCpuTime0" | "getThreadUserCpuTime0" | "getThreadAllocatedMemory0" => {
            native!(|thread, id: i64| Ok(measure(thread, id)))
        }
        "getThreadTotalCpuTime1" | "getThreadUserCpuTime1" | "getThreadAllocatedMemory1" => {
            native!(|thread, ids: Handle, results: Handle| {
                for (index, id) in (0..).zip(ids.elements::<i64>().to_vec()) {
                    thread.set_element(results, index, measure(thread, id).into())?;
                }
                Ok(())
            })
        }
        "getTotalThreadAllocatedMemory" => native!(|_| Ok(heap::statistics().allocated_bytes as i64)),
        "resetPeakThreadCount0" => native!(|_| {
            let mut census = CENSUS.lock();
            census.peak = census.live.len();
            Ok(())
        }),
        "getThreadInfo1" => native!(|thread, ids: Handle, depth: i32, results: Handle| {
            let infos = infos(thread, Some(ids), depth, HeldLocks::default())?;
            crate::runtime::copy_array(thread, (Some(infos.handle()), 0), (Some(results), 0), infos.length() as i32)
        }),
        "dumpThreads0" => native!(|thread, ids: Option<Handle>, monitors: bool, synchronizers: bool, depth: i32| {
            infos(thread, ids, depth, HeldLocks { monitors, synchronizers })
        }),
        "findDeadlockedThreads0" => native!(|thread| deadlocked(thread, |_| true)),
        "findMonitorDeadlockedThreads0" => native!(|thread| deadlocked(thread, State::is_blocked)),
        _ => return None,
    })
}

fn record_with_id(thread: &'static Thread, id: i64) -> Option<&'static Thread> {
    lifecycle::record_of(*State::of_all(thread, |object| thread_states::id(object) == id).pop()?.object)
}

/// Which of a thread's locks to list.
#[derive(Clone, Copy, Default)]
struct HeldLocks {
    monitors: bool,
    synchronizers: bool,
}

/// A `ThreadInfo[]` for some threads, or for all. A negative depth is no limit.
fn infos(thread: &'static Thread, ids: Option<Handle>, depth: i32, listed: HeldLocks) -> Result<Local> {
    const INFO: &str = "java/lang/management/ThreadInfo";
    let states = thread.mutator().stop_the_world(|| {
        let mut states = State::of_platform_threads(thread);
        if listed.monitors || listed.synchronizers {
            State::find_held_locks(thread, &mut states);
        }
        states
    });
    let with_id = |id: i64| states.iter().find(|state| thread_states::id(*state.object) == id);
    let wanted: Vec<Option<&State>> = match ids {
        Some(ids) => ids.elements().iter().map(with_id).collect(),
        None => states.iter().map(Some).collect(),
    };
    let info = |state: &State| {
        let State { object, status, lock, lock_owner, .. } = state;
        let trace = state.elements(thread, depth as usize)?;
        let array = |locks: &[Local], is_listed: bool| {
            let locks = if is_listed { locks } else { &[] };
            thread.collect_array(known().object, locks.iter(), |lock| Ok(thread.hold(**lock)))
        };
        let monitors = array(&state.monitors, listed.monitors)?;
        let synchronizers = array(&state.synchronizers, listed.synchronizers)?;
        let unknown_depths = thread.new_primitive_array(Scalar::Int, monitors.length() as i32)?;
        unknown_depths.elements::<i32>().fill(-1);
        let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                          [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        thread.construct(
            INFO,
            descriptor,
            arguments![
                object,
                *status,
                lock.as_ref(),
                lock_owner.as_ref(),
                state.times_blocked,
                -1_i64,
                state.times_waited,
                -1_i64,
                trace,
                monitors,
                unknown_depths,
                synchronizers
            ],
        )
    };
    thread.collect_array(thread.initialized_class(INFO)?, wanted.into_iter(), |state| state.map(info).transpose())
}

/// The threads that wait, through others, for themselves.
fn deadlocked(thread: &'static Thread, counts: fn(&State) -> bool) -> Result<Option<Local>> {
    let mut states = State::of_platform_threads(thread);
    let position = |object: &Local| states.iter().position(|state| *state.object == **object);
    let awaited = |&waiter: &usize| position(states[waiter].lock_owner.as_ref().filter(|_| counts(&states[waiter]))?);
    let waits_for_itself =
        |start| std::iter::successors(awaited(&start), awaited).take(states.len()).any(|other| other == start);
    let mut verdicts = Vec::from_iter((0..states.len()).map(waits_for_itself)).into_iter();
    states.retain(|_| verdicts.next() == Some(true));
    (!states.is_empty()).then(|| thread_array(thread, &states)).transpose()
}
