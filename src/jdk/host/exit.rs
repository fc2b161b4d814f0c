//! The end of the process.

use std::sync::atomic::Ordering::Relaxed;
use std::{fs, process};

use super::installation::jdk;
use crate::heap;
use crate::runtime::{Thread, vm};

pub fn exit(status: i32) -> ! {
    let has_failed = jdk().launch.at_exit.as_ref().is_some_and(|at_exit| !at_exit());
    let status = if has_failed && status == 0 { 1 } else { status };
    if let Some(path) = &jdk().launch.stats {
        let heap = heap::statistics();
        let stats = serde_json::json!({
            "allocated_bytes": heap.allocated_bytes,
            "gc_count": heap.collections,
            "gc_milliseconds": heap.collection_time.as_millis() as u64,
            "compiled_methods": vm().compiled_methods.load(Relaxed),
            "deoptimizations": vm().deoptimizations.load(Relaxed),
        });
        if let Err(error) = fs::write(path, format!("{stats:#}\n")) {
            eprintln!("error: cannot write {}: {error}", path.display());
            end_process(status.max(1));
        }
    }
    end_process(status)
}

/// The exit handlers of C libraries take apart what Java threads may still be calling, so those stop first.
fn end_process(status: i32) -> ! {
    match Thread::current().map(Thread::mutator) {
        Some(mutator) => mutator.running(|| mutator.stop_the_world(|| process::exit(status))),
        None => process::exit(status),
    }
}
