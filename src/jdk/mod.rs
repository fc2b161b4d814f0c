//! Finds and boots the JDK's class library, and supplies what it expects of a VM.

mod locate;
pub mod natives;
mod objects;

pub use locate::{NoJdk, locate};
