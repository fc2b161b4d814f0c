//! What the library asks about the VM and the machine: time, memory, properties, and which features there are.

use std::sync::LazyLock;

use crate::arguments;
use crate::heap::{self, Handle};
use crate::jdk::host::exit::exit;
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{Unused, constant, names, native, string_array, zero};
use crate::platform::clock::Clock;
use crate::platform::resources;
use crate::runtime::{JavaValue, Method, Native, Result, vm};

/// Within the limits of the process's control group.
pub static PROCESSORS: LazyLock<i32> = LazyLock::new(|| resources::processors() as i32);

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// The natives of `System`, `Runtime`, `Shutdown` and their internal kin.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        // Given 0, the library orders its immutable sets by the clock, and a stressed run would not repeat.
        ("jdk/internal/misc/CDS", "getRandomSeedForDumping") if vm().options.is_stressed() => constant(1i64),
        ("java/lang/System", "currentTimeMillis") => native!(|_| Ok(Clock::WALL.nanos() / 1_000_000)),
        ("java/lang/System", "nanoTime") | ("jdk/internal/perf/Perf", "highResCounter") => {
            native!(|_| Ok(Clock::MONOTONIC.nanos()))
        }
        ("jdk/internal/misc/VM", "getNanoTimeAdjustment") => native!(|_, seconds: i64| {
            let nanos = seconds.checked_mul(NANOS_PER_SECOND).and_then(|then| Clock::WALL.nanos().checked_sub(then));
            Ok(nanos.unwrap_or(-1))
        }),

        ("java/lang/Runtime", "availableProcessors") => constant(*PROCESSORS),
        ("java/lang/Runtime", "maxMemory") => constant(heap::statistics().max_bytes as i64),
        ("java/lang/Runtime", "totalMemory") => native!(|_| Ok(heap::statistics().committed_bytes as i64)),
        ("java/lang/Runtime", "freeMemory") => native!(|_| {
            let heap = heap::statistics();
            Ok((heap.committed_bytes - heap.used_bytes) as i64)
        }),
        ("java/lang/Runtime", "gc") if jdk().launch.flags.ignores_explicit_collections => zero(),
        ("java/lang/Runtime", "gc") => native!(|thread| {
            thread.mutator().collect();
            Ok(())
        }),
        ("java/lang/Shutdown", "beforeHalt") => zero(),
        ("java/lang/Shutdown", "halt0") => native!(|_, status: i32| halt(status)),

        ("jdk/internal/util/SystemProps$Raw", "vmProperties") => {
            native!(|thread| string_array(thread, jdk().properties()))
        }
        ("jdk/internal/misc/VM", "getRuntimeArguments") | ("sun/management/VMManagementImpl", "getVmArguments0") => {
            native!(|thread| string_array(thread, &jdk().launch.vm_arguments))
        }
        ("jdk/internal/misc/VM", "initialize") => zero(),
        ("jdk/internal/misc/PreviewFeatures", "isPreviewEnabled") => constant(jdk().launch.vm.allows_preview),
        ("jdk/internal/vm/ContinuationSupport", _) => constant(false),
        ("jdk/internal/vm/vector/VectorSupport", "getMaxLaneCount") => constant(-1),
        ("jdk/internal/vm/vector/VectorSupport", "getCPUFeatures") => native!(|_| Ok("")),
        ("jdk/internal/vm/VMSupport", "getVMTemporaryDirectory") => native!(|_| Ok("/tmp")),
        // There is no archive of shared classes, and to each question about one, zero says so.
        ("jdk/internal/misc/CDS", name) if !name.starts_with("dump") => zero(),

        // No other process reads the library's counters, so they may live in the heap.
        ("jdk/internal/perf/Perf", "createLong") => native!(|thread| {
            thread
                .call_static("java/nio/ByteBuffer", "allocate", "(I)Ljava/nio/ByteBuffer;", arguments![8])
                .map(JavaValue::into_object)
        }),
        ("jdk/internal/perf/Perf", "createByteArray") => {
            native!(|thread, _: Unused, _: Unused, _: i32, _: i32, bytes: Handle| {
                thread
                    .call_static("java/nio/ByteBuffer", "wrap", "([B)Ljava/nio/ByteBuffer;", arguments![bytes])
                    .map(JavaValue::into_object)
            })
        }
        ("jdk/internal/perf/Perf", "highResFrequency") => constant(NANOS_PER_SECOND),
        _ => return None,
    })
}

fn halt(status: i32) -> Result<()> {
    exit(status)
}
