//! A Java virtual machine in which value classes code like a class and work like an int.

pub mod classfile;
