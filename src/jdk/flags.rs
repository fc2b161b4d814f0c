//! The choices that `java` leaves to `-XX:` flags, and that a program can observe.

use super::out_of_memory::Response;

/// Each with HotSpot's default.
#[derive(Debug)]
pub struct Flags {
    /// What happens when the heap first runs out.
    pub out_of_memory: Response,
    /// Whether `System.gc` does nothing.
    pub ignores_explicit_collections: bool,
    /// Whether the soft limit on open files is raised to the hard one.
    pub raises_file_limit: bool,
    /// Whether SIGHUP, SIGINT, SIGTERM and SIGQUIT keep the actions that the process started with.
    pub leaves_signals_alone: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explains_nulls: bool,
    /// Whether an exception has a stack trace.
    pub records_traces: bool,
    /// How many of the innermost frames a trace has.
    pub max_trace_depth: usize,
}

impl Default for Flags {
    fn default() -> Flags {
        Flags {
            out_of_memory: Response::default(),
            ignores_explicit_collections: false,
            raises_file_limit: true,
            leaves_signals_alone: false,
            explains_nulls: true,
            records_traces: true,
            max_trace_depth: 1024,
        }
    }
}
