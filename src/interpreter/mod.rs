//! Runs register code, and gathers the profiles from which the JIT speculates.
//!
//! `control` moves between instructions and frames, `data` does what each other instruction says, and `transitions`
//! crosses to native and compiled code. Calls between interpreted methods do not recurse in Rust.

mod control;
mod data;
mod registers;
mod transitions;

pub use control::{execute, resume};
pub use data::step_alone;
pub use transitions::{ARGUMENT_REGISTERS, RESULT_REGISTERS, enter_from_compiled};
