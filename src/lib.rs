//! A Java virtual machine in which value classes code like a class and work like an int.
//!
//! The interface is the `byval` command. Modules other than `cli` are public only for the tests that drive them.

pub mod classfile;
pub mod cli;
pub mod code;
mod frontend;
pub mod heap;
mod interpreter;
pub mod jdk;
mod jit;
pub mod layout;
pub mod platform;
mod report;
mod runtime;
