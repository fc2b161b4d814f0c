//! The table of functions that a `JNIEnv` points to. Its layout is that of the `jni-sys` crate,
//! and it is filled by name.

use std::sync::LazyLock;

pub(super) use jni_sys::JNINativeInterface__24 as Layout;

use super::{calls, data, functions};

const WORD: usize = size_of::<usize>();

/// The address of each function. Ours take and return plain words, so that one serves a whole family.
#[repr(transparent)]
pub struct Table([usize; size_of::<Layout>() / WORD]);

impl Table {
    /// The one table, which all threads share.
    pub fn get() -> &'static Table {
        static TABLE: LazyLock<Table> = LazyLock::new(|| {
            let mut table = Table([0; _]);
            functions::fill(&mut table);
            calls::fill(&mut table);
            data::fill(&mut table);
            table
        });
        &TABLE
    }

    /// For [`entries`].
    pub(super) fn enter(&mut self, offsets: &[usize], function: usize) {
        for offset in offsets {
            let earlier = std::mem::replace(&mut self.0[offset / WORD], function);
            assert_eq!(earlier, 0, "a JNI function is entered twice");
        }
    }
}

/// Fills a table from rows of `Name | OtherName => address,`.
macro_rules! entries {
    ($table:ident; $($($name:ident)|+ => $function:expr,)*) => {$(
        $table.enter(&[$(std::mem::offset_of!($crate::jdk::jni::table::Layout, $name)),+], $function);
    )*};
}
pub(super) use entries;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_but_the_reserved_ones_is_filled() {
        let (reserved, functions) = Table::get().0.split_at(std::mem::offset_of!(Layout, GetVersion) / WORD);
        assert_eq!(reserved, [0; 4]);
        assert_eq!(functions.iter().position(|&function| function == 0), None);
    }
}
