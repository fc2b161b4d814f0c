//! Threads as the library knows them.

pub mod lifecycle;
pub mod signals;
pub mod thread_states;
