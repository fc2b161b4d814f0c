//! C code other than JNI methods: its libraries, what it imports from the VM, and foreign calls.

pub mod exports;
pub mod foreign;
pub mod libraries;
