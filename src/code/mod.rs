//! Verifies bytecode and translates it to register code, in which a value is a run of slots.
//!
//! The interpreter and the JIT both start from that code, so flattening is written once, here.
#![forbid(unsafe_code)]

mod arithmetic;
mod error;
mod flow;
mod instruction;
mod listing;
mod liveness;
mod references;
mod translate;
mod verify;

pub use arithmetic::{BinaryOp, Condition, UnaryOp};
pub use error::VerifyError;
pub use flow::{Hierarchy, Marker};
pub use instruction::*;
pub use liveness::{Liveness, SlotSet};
pub use references::References;
pub use translate::{LocalRead, local_reads, translate};
pub use verify::verify;

use crate::layout::ValueLayout;

/// What translation asks of the runtime, on behalf of the class that declares the method.
pub trait Resolver {
    /// Loads a class that the code marks as a value class, without initializing it.
    fn value_layout(&mut self, class_name: &'static str) -> Result<&'static ValueLayout, Failure>;

    /// Resolves a reference to an instance field of a flat value, with its access checks. It is asked when a field is
    /// picked from slots, since no instruction is left to do so later.
    fn check_value_field(&mut self, field: PoolIndex) -> Result<(), Failure>;
}
