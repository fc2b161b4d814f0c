//! Finds and boots the JDK's class library, and supplies what it expects of a VM.
//!
//! Most native methods come with the JDK, as C libraries that reach the VM through `jni`. Those that would only ask the
//! VM for something are written in Rust instead, in the tables that `tables` lists. `launch` is the way in.

mod boot;
mod c;
mod classes;
mod env;
mod host;
mod jni;
mod launch;
mod natives;
mod raw;
pub mod reflection;
mod services;
mod stacks;
mod tables;
mod threads;

pub use host::assertion_scopes::Assertions;
pub use host::locate::{NoJdk, RELEASE, locate};
pub use host::request::{Launch, Task};
pub use launch::{LaunchError, launch};
