//! Finds and boots the JDK's class library, and supplies what it expects of a VM.
//!
//! Most native methods come with the JDK, as C libraries that reach the VM through `jni`. Those that would only ask the
//! VM for something are written in Rust instead, in the tables that `natives` lists. `launch` is the way in.

mod assertions;
mod boot;
mod boot_loader;
mod class_loading;
mod crash;
mod exports;
mod flags;
mod foreign;
mod image;
mod invoke;
mod jni;
mod launch;
mod libraries;
mod locate;
mod management;
mod modules;
mod natives;
mod null_message;
mod objects;
mod out_of_memory;
mod references;
pub mod reflection;
mod signals;
mod stack_walker;
mod system;
mod thread_states;
mod threads;
mod traces;
mod unsafe_memory;
mod unsafe_runtime;
mod unsafe_values;

pub use assertions::Assertions;
pub use launch::{Launch, LaunchError, Task, launch};
pub use locate::{NoJdk, RELEASE, locate};
