//! Runs register code, and gathers the profiles from which the JIT speculates.
//!
//! `control` moves between instructions and frames, `data` does what each other instruction says, and `transitions`
//! crosses to native and compiled code. An instruction that has run gets a `quick` form, whose common case `fast` runs
//! from then on. Calls between interpreted methods do not recurse in Rust.

mod alone;
mod control;
mod data;
mod fast;
mod quick;
mod registers;
mod transitions;

pub use alone::{step_alone, step_results};
pub use control::{execute, resume};
pub use transitions::{ARGUMENT_REGISTERS, RESULT_REGISTERS, enter_from_compiled, result_registers};
