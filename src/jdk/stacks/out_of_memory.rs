//! What the user wants done when the heap first runs out, before the program is told.

use std::io::{self, Write};
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::crash;
use crate::jdk::host::exit::exit;
use crate::jdk::host::flags::OutOfMemoryResponse;
use crate::runtime::Thread;

/// The status with which HotSpot exits.
const EXIT_STATUS: i32 = 3;
const CAUSE: &str = "java.lang.OutOfMemoryError: Java heap space";

impl OutOfMemoryResponse {
    /// Does nothing after its first call. It runs no Java code, for which there would be no room.
    pub(in crate::jdk) fn carry_out(&self, thread: &'static Thread) {
        static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

        if !HAS_BEGUN.swap(true, Relaxed) {
            for command in self.commands.iter().filter(|command| !command.trim().is_empty()) {
                thread.blocking(|| run(command));
            }
            if self.crashes {
                say(&format!("Aborting due to {CAUSE}"));
                crash::print_java_stack();
                process::abort();
            }
            if self.exits {
                say(&format!("Terminating due to {CAUSE}"));
                exit(EXIT_STATUS);
            }
        }
        // Another thread is ending the process, and this one must not catch the error and go on meanwhile.
        if self.crashes || self.exits {
            loop {
                thread.blocking(std::thread::park);
            }
        }
    }
}

fn run(command: &str) {
    let id = process::id().to_string();
    let parts: Vec<String> = command.trim().split("%%").map(|part| part.replace("%p", &id)).collect();
    let command = parts.join("%");
    say(&format!("Running `{command}` due to {CAUSE}"));
    if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
        say(&format!("error: cannot run /bin/sh: {error}"));
    }
}

fn say(line: &str) {
    let _nobody_reads = writeln!(io::stderr(), "{line}");
}
