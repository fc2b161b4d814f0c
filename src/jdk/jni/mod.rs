//! The Java Native Interface: calling native methods that are written in C, and the functions by which C calls back.
//!
//! C code runs as a blocked thread, so it never holds up a collection, and each function takes the heap back while it
//! needs it. C sees only boxes: a flat field, element or argument is converted on the way.

mod binding;
mod calls;
mod convert;
mod data;
mod env;
mod functions;
mod java_vm;
mod table;

pub use binding::{Binding, CLibrary, bind};
pub use env::{Env, fatal};
pub use java_vm::{attach_for_life, is_supported_version};
