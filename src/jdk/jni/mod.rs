//! The Java Native Interface: calling native methods that are written in C, and the functions by which C calls back.
//!
//! C code runs as a blocked thread, so it never holds up a collection, and each function takes the heap back while it
//! needs it. C sees only boxes: a flat field, element or argument is converted on the way.

mod binding;
mod calls;
mod convert;
mod data;
mod functions;
mod java_vm;

pub use binding::bind;
pub use java_vm::{attach_for_life, is_supported_version};

use super::env::table::Table;

/// Must come before any C code is given a `JNIEnv`.
pub fn fill_table() {
    let table = Table::get();
    functions::fill(table);
    calls::fill(table);
    data::fill(table);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jdk::env::table::Layout;

    #[test]
    fn every_entry_but_the_reserved_ones_is_filled() {
        fill_table();
        let addresses = Table::get().addresses();
        let (reserved, functions) = addresses.split_at(std::mem::offset_of!(Layout, GetVersion) / size_of::<usize>());
        assert_eq!(reserved, [0; 4]);
        assert_eq!(functions.iter().position(|&function| function == 0), None);
    }
}
