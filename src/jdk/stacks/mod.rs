//! What is told about a Java stack: traces, walks, and the reports of a crash or a full heap.

pub mod crash;
pub mod null_message;
pub mod out_of_memory;
pub mod stack_walker;
pub mod traces;
