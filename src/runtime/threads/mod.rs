//! Running Java code: threads, their stacks, calls, exceptions and monitors.

pub mod call;
pub mod exception;
pub mod frames;
pub mod java_value;
pub mod monitor;
pub mod raw_access;
pub mod slot;
pub mod thread;
