//! A Java virtual machine in which value classes code like a class and work like an int.

pub mod classfile;
pub mod code;
pub mod layout;

pub mod heap;
pub mod platform;
pub mod frontend;
