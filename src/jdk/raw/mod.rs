//! The natives that see offsets and addresses: those of `Unsafe` and of `java.lang.invoke`.

pub mod invoke;
pub mod unsafe_memory;
pub mod unsafe_runtime;
pub mod unsafe_values;
