//! The natives of `Object`, `System`, references and management.

pub mod management;
pub mod objects;
pub mod references;
pub mod system;
