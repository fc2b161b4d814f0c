//! All that is specific to Linux or to x86-64.

pub mod allocator;
pub mod callgrind;
pub mod calls;
pub mod clock;
mod control_group;
pub mod executable;
pub mod foreign;
pub mod memory;
pub mod process;
pub mod resources;
pub mod signals;
pub mod stack;
pub mod symbols;
pub mod thread;
