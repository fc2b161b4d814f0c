//! The table of functions that a `JNIEnv` points to. Its layout is that of the `jni-sys` crate,
//! and it is filled by name.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use jni_sys::JNINativeInterface__24 as Layout;

const WORD: usize = size_of::<usize>();

/// The address of each function. Ours take and return plain words, so that one serves a whole family.
#[repr(transparent)]
pub struct Table([AtomicUsize; size_of::<Layout>() / WORD]);

impl Table {
    /// The one table, which all threads share. It is filled before any of them starts.
    pub fn get() -> &'static Table {
        static TABLE: Table = Table([const { AtomicUsize::new(0) }; _]);
        &TABLE
    }

    /// For [`entries`].
    pub fn enter(&self, offsets: &[usize], function: usize) {
        for offset in offsets {
            let earlier = self.0[offset / WORD].swap(function, Relaxed);
            assert_eq!(earlier, 0, "a JNI function is entered twice");
        }
    }

    #[cfg(test)]
    pub fn addresses(&self) -> Vec<usize> {
        self.0.iter().map(|entry| entry.load(Relaxed)).collect()
    }
}

/// Fills a table from rows of `Name | OtherName => address,`.
macro_rules! entries {
    ($table:ident; $($($name:ident)|+ => $function:expr,)*) => {$(
        $table.enter(&[$(std::mem::offset_of!($crate::jdk::env::table::Layout, $name)),+], $function);
    )*};
}
pub(crate) use entries;
