//! From a name to a class that is ready for use.

pub mod constraints;
pub mod define;
pub mod initialize;
pub mod loader;
pub mod mirror;
pub mod statics;
pub mod verify;
