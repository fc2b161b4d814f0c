//! The choices that `java` leaves to `-XX:` flags, and that a program can observe.

/// Each with HotSpot's default.
#[derive(Debug)]
pub struct Flags {
    /// What happens when the heap first runs out.
    pub out_of_memory: OutOfMemoryResponse,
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
            out_of_memory: OutOfMemoryResponse::default(),
            ignores_explicit_collections: false,
            raises_file_limit: true,
            leaves_signals_alone: false,
            explains_nulls: true,
            records_traces: true,
            max_trace_depth: 1024,
        }
    }
}

/// What the user wants done when the heap first runs out. The steps are taken in the order of these fields.
#[derive(Debug, Default)]
pub struct OutOfMemoryResponse {
    /// For the shell. `%p` stands for the id of the process, and `%%` for `%`.
    pub commands: Vec<String>,
    /// Whether the process aborts, so that it can leave a core dump.
    pub crashes: bool,
    /// Whether the process exits, without its shutdown hooks.
    pub exits: bool,
}
