//! The elements of a primitive array. Any thread may write to an array at any time, so Rust gets copies of its
//! elements and never a reference to one.

use std::marker::PhantomData;
use std::{ptr, slice};

use super::object::{Primitive, Ref};
use super::shape::Kind;

/// A run of elements in an array.
#[derive(Clone, Copy)]
pub struct Elements<'a, T> {
    first: *mut T,
    count: usize,
    array: PhantomData<&'a Ref>,
}

impl Ref {
    /// The elements of a primitive array. Panics unless each has the size of a `T`.
    #[inline]
    #[track_caller]
    pub fn elements<T: Primitive>(&self) -> Elements<'_, T> {
        let shape = self.shape();
        let is_aligned = shape.element_offset(0).is_multiple_of(align_of::<T>());
        assert!(
            shape.kind == Kind::LeafArray && shape.layout.bytes(1) == size_of::<T>() && is_aligned,
            "wrong element type"
        );
        let first = (self.address() + shape.element_offset(0)) as *mut T;
        Elements { first, count: self.length() as usize, array: PhantomData }
    }

    /// The bytes of the elements of a primitive array, whatever their type.
    #[inline]
    #[track_caller]
    pub fn element_bytes(&self) -> Elements<'_, u8> {
        assert!(self.shape().kind == Kind::LeafArray, "not a primitive array");
        let first = (self.address() + self.element_offset(0)) as *mut u8;
        Elements { first, count: self.shape().layout.bytes(self.length()), array: PhantomData }
    }
}

impl<'a, T: Primitive> Elements<'a, T> {
    /// How many there are.
    #[inline]
    pub fn count(self) -> usize {
        self.count
    }

    /// The `count` elements from `start` on, if there are that many.
    #[inline]
    pub fn part(self, start: usize, count: usize) -> Option<Elements<'a, T>> {
        let fits = start.checked_add(count)? <= self.count;
        fits.then(|| Elements { first: self.first.wrapping_add(start), count, ..self })
    }

    /// Reads each in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + use<'a, T> {
        // SAFETY: within the array, and any bits make a `T`.
        (0..self.count).map(move |index| unsafe { self.first.add(index).read() })
    }

    /// Copies them all.
    #[inline]
    pub fn to_vec(self) -> Vec<T> {
        let mut copy = Vec::with_capacity(self.count);
        // SAFETY: the array has this many, and the vector has room for them.
        unsafe {
            ptr::copy_nonoverlapping(self.first, copy.as_mut_ptr(), self.count);
            copy.set_len(self.count);
        }
        copy
    }

    /// Overwrites them from the first on, until they or the items run out.
    #[inline]
    pub fn write(self, items: impl IntoIterator<Item = T>) {
        for (index, item) in (0..self.count).zip(items) {
            // SAFETY: within the array.
            unsafe { self.first.add(index).write(item) };
        }
    }

    /// Overwrites them all with one item.
    #[inline]
    pub fn fill(self, item: T) {
        self.write(std::iter::repeat_n(item, self.count));
    }

    /// Where the first one is, for C code.
    #[inline]
    pub fn as_ptr(self) -> *mut T {
        self.first
    }

    /// # Safety
    /// The slice must be gone by the next safepoint, and what reads it must be safe even if its contents change.
    #[inline]
    pub unsafe fn as_slice(self) -> &'a [T] {
        // SAFETY: the array has this many; the rest is the caller's promise.
        unsafe { slice::from_raw_parts(self.first, self.count) }
    }
}
