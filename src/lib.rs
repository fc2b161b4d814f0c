//! A Java virtual machine in which value classes code like a class and work like an int.

pub mod classfile;
pub mod cli;
pub mod code;
pub mod frontend;
pub mod heap;
pub mod interpreter;
pub mod jdk;
pub mod jit;
pub mod layout;
pub mod platform;
pub mod report;
pub mod runtime;
