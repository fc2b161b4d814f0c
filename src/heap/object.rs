//! References to objects, and access to what the objects hold.
//!
//! ```text
//!             0            4           8
//!   instance  | class word | mark word | fields ...
//!   array     | class word | mark word | length and elements, where its `ArrayLayout` says
//! ```
//!
//! In the heap a reference takes 32 bits: the address divided by 8.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::cards;
use super::shape::{Extension, Kind, Shape};
use crate::layout::{self, ArrayLayout};

/// Where the address of the object's [`Shape`] is, as a `u32`.
pub const CLASS_WORD_OFFSET: usize = 0;
/// Where the `u32` is that the runtime uses for the hash code and the lock.
pub const MARK_WORD_OFFSET: usize = 4;
/// Where an instance's fields start.
pub const HEADER_SIZE: usize = layout::HEADER_SIZE as usize;
/// A reference in the heap is an address shifted right by this much.
pub const REFERENCE_SHIFT: u32 = layout::OBJECT_ALIGNMENT.ilog2();

pub(super) const ALIGNMENT: usize = 1 << REFERENCE_SHIFT;
pub(super) const REFERENCE_SIZE: usize = size_of::<u32>();

/// A type that fields and elements can have.
///
/// # Safety
/// Every bit pattern must be a valid value, and the alignment at most 8.
pub unsafe trait Primitive: Copy + 'static {}

macro_rules! primitives {
    ($($number:ty)*) => {$(
        // SAFETY: a plain number.
        unsafe impl Primitive for $number {}
    )*};
}
primitives!(u8 i8 u16 i16 u32 i32 u64 i64 usize f32 f64);

/// The address of an object. It is good until the next safepoint of the thread that has it, which any allocation, any
/// call of Java code and any wait may be. See [`Local`](super::Local) for longer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ref(NonZeroUsize);

impl fmt::Debug for Ref {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Ref({:#x})", self.0)
    }
}

impl Ref {
    /// # Safety
    /// `address` must be zero or the start of a live object.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Option<Ref> {
        NonZeroUsize::new(address).map(Ref)
    }

    /// # Safety
    /// `address` must be the start of an object.
    #[inline(always)]
    pub(super) unsafe fn at(address: usize) -> Ref {
        // SAFETY: no object is at zero.
        Ref(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    /// Writes the header that turns memory into an object.
    ///
    /// # Safety
    /// The memory at `address` must be zeroed, the caller's own, and as large as the object.
    #[inline(always)]
    pub(super) unsafe fn initialize(address: usize, shape: &'static Shape, length: Option<u32>) -> Ref {
        let class_word = u32::try_from(std::ptr::from_ref(shape) as usize).expect("shapes live in low memory");
        // SAFETY: the caller's promise.
        unsafe {
            *((address + CLASS_WORD_OFFSET) as *mut u32) = class_word;
            if let Some(length) = length {
                *((address + ArrayLayout::LENGTH_OFFSET) as *mut u32) = length;
            }
            Ref::at(address)
        }
    }

    /// Where the object is now.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// The address of its shape.
    #[inline(always)]
    pub fn class_word(self) -> u32 {
        // SAFETY: every object has a header.
        unsafe { *((self.address() + CLASS_WORD_OFFSET) as *const u32) }
    }

    /// Its layout.
    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        // SAFETY: the class word was made from a `&'static Shape`.
        unsafe { &*(self.class_word() as usize as *const Shape) }
    }

    /// The class word, with the mark word above it.
    #[inline(always)]
    pub(super) fn header<'a>(self) -> &'a AtomicU64 {
        // SAFETY: every object has a header, and is aligned to 8.
        unsafe { AtomicU64::from_ptr(self.address() as *mut u64) }
    }

    /// The word for its hash code and its lock.
    #[inline(always)]
    pub fn mark_word(&self) -> &AtomicU32 {
        // SAFETY: every object has a header.
        unsafe { slot(self.address() + MARK_WORD_OFFSET) }
    }

    /// The number of elements in an array. For an instance the result means nothing.
    #[inline(always)]
    pub fn length(self) -> u32 {
        // SAFETY: the word after a header is always mapped, since the heap's last line holds no object.
        unsafe { slot(self.address() + ArrayLayout::LENGTH_OFFSET) }.load(Relaxed)
    }

    /// The bytes that the object takes.
    #[inline(always)]
    pub fn size(self) -> usize {
        // The elements of an instance have no bytes, so this needs no branch.
        self.shape().array_size(self.length())
    }

    #[inline(always)]
    pub(super) fn end(self) -> usize {
        self.address() + self.size()
    }

    /// The offsets of the references in an instance's extension.
    pub(super) fn extension_references(self) -> impl Iterator<Item = usize> {
        let count = self.get::<u32>(Extension::REFERENCES_OFFSET) as usize;
        (self.shape().instance_size()..).step_by(REFERENCE_SIZE).take(count)
    }

    /// Where the element at `index` starts, or for the array's length, where the last one ends.
    #[inline]
    pub fn element_offset(self, index: u32) -> usize {
        self.shape().element_offset(index)
    }

    /// The address of `bytes` at `offset`, which must lie within the object.
    #[inline(always)]
    #[track_caller]
    pub(super) fn interior(self, offset: usize, bytes: usize) -> usize {
        assert!(offset.saturating_add(bytes) <= self.size(), "access outside an object");
        self.address() + offset
    }

    /// Whether a reference starts at this offset.
    #[inline]
    pub fn has_reference_at(self, offset: usize) -> bool {
        let shape = self.shape();
        let is_listed = |offset: usize| shape.references.iter().any(|&listed| listed as usize == offset);
        match shape.kind {
            Kind::Leaf | Kind::LeafArray => false,
            Kind::Instance | Kind::Bindable => is_listed(offset),
            Kind::Reference => is_listed(offset) || offset == shape.referent_offset as usize,
            Kind::Extensible => is_listed(offset) || self.extension_references().any(|other| other == offset),
            Kind::Array => {
                let elements = shape.layout.extent(self.length());
                elements.contains(&offset) && is_listed(shape.layout.offset_in_element(offset))
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn reference_slot(self, offset: usize) -> usize {
        assert!(self.has_reference_at(offset), "no reference is there");
        self.address() + offset
    }

    /// Reads any bytes of the object.
    #[inline]
    #[track_caller]
    pub fn get<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: within the object, and any bits make a `T`.
        unsafe { (self.interior(offset, size_of::<T>()) as *const T).read_unaligned() }
    }

    /// Writes a number. Panics if that would touch a reference, or anything else that the collector trusts.
    #[inline]
    #[track_caller]
    pub fn set<T: Primitive>(self, offset: usize, value: T) {
        let shape = self.shape();
        let mut words = (offset - offset % REFERENCE_SIZE..offset + size_of::<T>()).step_by(REFERENCE_SIZE);
        let is_trusted =
            |word: usize| word < shape.contents_offset() || shape.binds_at(word) || self.has_reference_at(word);
        assert!(!words.any(is_trusted), "no number is there");
        self.set_bits(offset, value);
    }

    /// For the heap itself, which knows what the bytes mean.
    #[inline]
    #[track_caller]
    pub(super) fn set_bits<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: within the object.
        unsafe { (self.interior(offset, size_of::<T>()) as *mut T).write_unaligned(value) }
    }

    /// Reads a reference. Panics unless one is at this offset.
    #[inline]
    #[track_caller]
    pub fn get_ref(self, offset: usize) -> Option<Ref> {
        // SAFETY: a reference slot of the object.
        unsafe { load_ref(self.reference_slot(offset)) }
    }

    /// As [`Ref::get_ref`], for the heap itself, which has the offset from the object's shape.
    #[inline]
    pub(super) fn listed_ref(self, offset: usize) -> Option<Ref> {
        debug_assert!(self.has_reference_at(offset));
        // SAFETY: the shape has a reference there.
        unsafe { load_ref(self.address() + offset) }
    }

    /// Writes a reference, with the write barrier. Panics unless one is at this offset.
    #[inline]
    #[track_caller]
    pub fn set_ref(self, offset: usize, value: Option<Ref>) {
        // SAFETY: a reference slot of the object.
        unsafe { store_ref(self.reference_slot(offset), value) }
    }

    /// Stores `new` if the slot holds `expected`. Either way the result carries what it held.
    #[inline]
    #[track_caller]
    pub fn compare_exchange_ref(
        self,
        offset: usize,
        expected: Option<Ref>,
        new: Option<Ref>,
    ) -> Result<Option<Ref>, Option<Ref>> {
        let address = self.reference_slot(offset);
        // SAFETY: an aligned slot within the object, which holds a reference.
        unsafe {
            let outcome = slot(address).compare_exchange(compress(expected), compress(new), SeqCst, SeqCst);
            cards::dirty(address);
            outcome.map(|_| expected).map_err(|found| decompress(found))
        }
    }
}

#[inline(always)]
pub(super) fn compress(object: Option<Ref>) -> u32 {
    (object.map_or(0, Ref::address) >> REFERENCE_SHIFT) as u32
}

/// # Safety
/// `bits` must come from [`compress`], for an object that has not been freed since.
#[inline(always)]
pub(super) unsafe fn decompress(bits: u32) -> Option<Ref> {
    // SAFETY: the caller's promise.
    unsafe { Ref::from_address((bits as usize) << REFERENCE_SHIFT) }
}

/// # Safety
/// `address` must be a 4-aligned address in the heap.
#[inline(always)]
pub(super) unsafe fn slot<'a>(address: usize) -> &'a AtomicU32 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }
}

/// Reads a reference.
///
/// # Safety
/// `address` must be a reference slot of a live object.
#[inline(always)]
pub unsafe fn load_ref(address: usize) -> Option<Ref> {
    // SAFETY: the caller's promise.
    unsafe { decompress(slot(address).load(Relaxed)) }
}

/// Writes a reference, with the write barrier.
///
/// # Safety
/// `address` must be a reference slot of a live object.
#[inline(always)]
pub unsafe fn store_ref(address: usize, value: Option<Ref>) {
    // SAFETY: the caller's promise.
    unsafe {
        // Whoever sees the reference must also see the header that it points at.
        slot(address).store(compress(value), Release);
        cards::dirty(address);
    }
}
