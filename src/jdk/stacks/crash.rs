//! When the VM itself or a native library crashes: says what Java code was running, and ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, process};

use super::traces;
use crate::platform::signals::{self, FaultHandlers};
use crate::runtime::{Thread, vm};

const SHOWN_FRAMES: usize = 40;

pub fn report_crashes() {
    let report = |name: &str, address| {
        eprintln!("\nbyval crashed: SIG{name} at instruction {address:#x}");
        let compiler = Thread::current().and_then(|_| vm().compiler());
        // SAFETY: this is the handler of the signal.
        if let Some(method) = compiler.and_then(|compiler| unsafe { compiler.method_at(address) }) {
            eprintln!("\tin the compiled code of {method}");
        }
        print_java_stack();
    };
    let skips_bus_error = |address| Thread::current().is_some_and(|thread| thread.takes_fault_at(address));
    signals::on_fault(FaultHandlers { skips_bus_error, report });
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if crate::jit::recovers_from_panic() {
            return;
        }
        usual(panic);
        // A thread that just died would leave the others waiting for it.
        if Thread::current().is_some() || std::thread::current().name() == Some("main") {
            eprintln!("byval crashed");
            print_java_stack();
            process::abort();
        }
    }));
}

pub fn print_java_stack() {
    static IS_PRINTING: AtomicBool = AtomicBool::new(false);
    if let Some(thread) = Thread::current().filter(|_| !IS_PRINTING.swap(true, Ordering::Relaxed)) {
        for location in traces::visible(thread, |_| false).iter().take(SHOWN_FRAMES) {
            eprintln!("\tat {location}");
        }
    }
}
