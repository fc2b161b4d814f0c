//! Copying between objects without tearing a field that another thread may be reading.

use super::cards;
use super::object::{REFERENCE_SIZE, Ref};
use super::shape::{Kind, Shape};
use crate::platform::memory::{self, Vector};

/// Copies `bytes` as `memmove` does, with the write barrier. A field that is aligned to its size moves in one piece.
///
/// Panics unless references land on references and numbers on numbers.
#[inline]
#[track_caller]
pub fn copy(from: Ref, from_offset: usize, to: Ref, to_offset: usize, bytes: usize) {
    let (source, target) = (from.interior(from_offset, bytes), to.interior(to_offset, bytes));
    assert!(are_alike(from.shape(), from_offset, to.shape(), to_offset, bytes), "the ranges differ in layout");
    // SAFETY: both ranges lie within their objects, and have their references in the same places.
    unsafe { copy_unchecked(source, target, bytes, to.shape()) };
}

#[inline]
fn are_alike(from: &Shape, from_offset: usize, to: &Shape, to_offset: usize, bytes: usize) -> bool {
    let has_whole_references = (to_offset | bytes).is_multiple_of(REFERENCE_SIZE);
    let is_contents = from_offset >= from.contents_offset() && to_offset >= to.contents_offset();
    is_contents
        && match to.kind {
            Kind::LeafArray => true,
            Kind::Array => {
                let is_same_element = std::ptr::eq(from, to)
                    || from.kind == Kind::Array && from.layout == to.layout && from.references == to.references;
                is_same_element
                    && has_whole_references
                    && from_offset.abs_diff(to_offset).is_multiple_of(to.layout.bytes(1))
            }
            Kind::Leaf | Kind::Instance | Kind::Reference => {
                std::ptr::eq(from, to) && from_offset == to_offset && has_whole_references
            }
            Kind::Bindable => {
                std::ptr::eq(from, to)
                    && from_offset == to_offset
                    && (to_offset | bytes).is_multiple_of(size_of::<usize>())
            }
            // Each has references of its own number.
            Kind::Extensible => false,
        }
}

/// [`copy`] between addresses, for compiled code, which has checked the bounds itself.
///
/// # Safety
/// Both ranges must lie within objects, the target in one of `shape`.
#[inline(always)]
pub unsafe fn copy_unchecked(source: usize, target: usize, bytes: usize, shape: &Shape) {
    // SAFETY: the caller's promise.
    unsafe {
        match shape.layout.bytes(1) {
            1 => std::ptr::copy(source as *const u8, target as *mut u8, bytes),
            _ => copy_fields(source, target, bytes, shape),
        }
    }
}

/// # Safety
/// As for [`copy_unchecked`].
#[inline(never)]
unsafe fn copy_fields(source: usize, target: usize, bytes: usize, shape: &Shape) {
    // SAFETY: the caller's promise.
    unsafe {
        if target.wrapping_sub(source) >= bytes {
            Move::<true> { source, target, bytes }.run();
        } else {
            Move::<false> { source, target, bytes }.run();
        }
        if shape.has_references() && bytes != 0 {
            cards::dirty_range(target..target + bytes);
        }
    }
}

/// What remains of a copy that works from the front or from the back.
struct Move<const FORWARD: bool> {
    source: usize,
    target: usize,
    bytes: usize,
}

impl<const FORWARD: bool> Move<FORWARD> {
    /// Moves pieces that are aligned in the target, each as large as can be, so that none ends inside a field.
    ///
    /// # Safety
    /// The source must be readable and the target writable.
    #[inline]
    unsafe fn run(mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.align::<u8>();
            self.align::<u16>();
            self.align::<u32>();
            if self.bytes >= 4 * size_of::<Vector>() {
                memory::with_wide_vectors(
                    #[inline(always)]
                    || self.run_wide(),
                );
            }
            while self.step::<u64>() {}
            self.step::<u32>();
            self.step::<u16>();
            self.step::<u8>();
        }
    }

    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn run_wide(&mut self) {
        // A copy of the state stays in registers.
        let mut rest = Move::<FORWARD> { ..*self };
        // SAFETY: the caller's promise.
        unsafe {
            while !rest.edge().is_multiple_of(size_of::<Vector>()) && rest.step::<u64>() {}
            while rest.bytes >= 4 * size_of::<Vector>() {
                for _ in 0..4 {
                    rest.step::<Vector>();
                }
            }
            while rest.step::<Vector>() {}
        }
        *self = rest;
    }

    /// Where in the target the next piece starts or ends.
    #[inline(always)]
    fn edge(&self) -> usize {
        if FORWARD { self.target } else { self.target + self.bytes }
    }

    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn align<T: Copy>(&mut self) {
        if self.edge() & size_of::<T>() != 0 {
            // SAFETY: the caller's promise.
            unsafe { self.step::<T>() };
        }
    }

    /// Moves one `T` if that much remains.
    ///
    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn step<T: Copy>(&mut self) -> bool {
        #[repr(C, packed)]
        struct Unaligned<T>(T);

        let Some(remaining) = self.bytes.checked_sub(size_of::<T>()) else { return false };
        let offset = if FORWARD { 0 } else { remaining };
        // SAFETY: within both ranges. Volatile keeps the compiler from turning the pieces back into a `memmove`.
        unsafe {
            let piece = ((self.source + offset) as *const Unaligned<T>).read_volatile();
            ((self.target + offset) as *mut Unaligned<T>).write_volatile(piece);
        }
        if FORWARD {
            self.source += size_of::<T>();
            self.target += size_of::<T>();
        }
        self.bytes = remaining;
        true
    }
}
