//! Each class's cache of what takes a search to find: its methods for interfaces, and its remote supertypes.

use std::mem::offset_of;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::runtime::{AtomicRef, Class, Method};

/// An answer that a class remembers: whether it is a subtype of another, or how it implements an interface method.
/// Entries hang in chains from the class, and compiled code probes the head of a chain inline.
#[derive(Default)]
#[repr(C)]
pub struct Lookup {
    /// 0 once the class that was asked about has been unloaded. The entry then waits for another question.
    key: AtomicUsize,
    answer: AtomicUsize,
    /// The class that is the key, or that declares it.
    subject: AtomicRef<Class>,
    next: Option<&'static Lookup>,
}

/// The address of a class or a method, and its bucket.
#[derive(Clone, Copy)]
pub struct LookupKey {
    pub address: usize,
    pub bucket: usize,
}

impl Lookup {
    /// How many chains a class has.
    pub const BUCKETS: usize = 16;
    /// Where compiled code finds the question.
    pub const KEY_OFFSET: usize = offset_of!(Lookup, key);
    /// Where it finds the answer.
    pub const ANSWER_OFFSET: usize = offset_of!(Lookup, answer);
    /// Where it finds the next entry of the chain.
    pub const NEXT_OFFSET: usize = offset_of!(Lookup, next);
}

impl LookupKey {
    /// The methods of one interface lie side by side, and so get different buckets.
    #[inline]
    fn of<T>(record: &T) -> LookupKey {
        let address = std::ptr::from_ref(record) as usize;
        LookupKey { address, bucket: address / size_of::<T>() % Lookup::BUCKETS }
    }
}

impl Method {
    /// The question how a class implements this method.
    #[inline]
    pub fn lookup_key(&self) -> LookupKey {
        LookupKey::of(self)
    }
}

impl Class {
    /// The question whether another class is a subtype of this one.
    #[inline]
    pub fn lookup_key(&self) -> LookupKey {
        LookupKey::of(self)
    }

    /// Where a bucket's first entry is, for compiled code.
    pub fn lookup_offset(bucket: usize) -> usize {
        offset_of!(Class, lookups) + bucket * size_of::<AtomicRef<Lookup>>()
    }

    /// Notes the answer to a question about `subject`, or about one of its methods.
    pub(in crate::runtime) fn remember(&self, key: LookupKey, subject: &'static Class, answer: usize) -> usize {
        static WRITING: Mutex<()> = Mutex::new(());

        let _alone = WRITING.lock();
        let entry =
            self.lookups.chain(key.bucket).find(|entry| entry.key.load(Ordering::Acquire) == 0).unwrap_or_else(|| {
                let bucket = &self.lookups.0[key.bucket];
                let blank = self.arena.alloc(Lookup { next: bucket.get(), ..Lookup::default() });
                bucket.set(Some(blank));
                blank
            });
        entry.subject.set(Some(subject));
        entry.answer.store(answer, Ordering::Relaxed);
        entry.key.store(key.address, Ordering::Release);
        answer
    }

    /// Another class may get the address of one that is unloaded, and must not get its answers.
    pub(super) fn forget_unloaded_lookups(&self) {
        for entry in (0..Lookup::BUCKETS).flat_map(|bucket| self.lookups.chain(bucket)) {
            if entry.key.load(Ordering::Acquire) != 0 && entry.subject.get().is_some_and(Class::is_unloaded) {
                entry.key.store(0, Ordering::Release);
            }
        }
    }
}

/// A class's answers, in buckets that are read without a lock.
#[derive(Default)]
#[repr(transparent)]
pub(in crate::runtime) struct LookupCache([AtomicRef<Lookup>; Lookup::BUCKETS]);

impl LookupCache {
    #[inline]
    fn chain(&self, bucket: usize) -> impl Iterator<Item = &'static Lookup> {
        std::iter::successors(self.0[bucket].get(), |entry| entry.next)
    }

    #[inline]
    pub fn answer(&self, key: LookupKey) -> Option<usize> {
        let entry = self.chain(key.bucket).find(|entry| entry.key.load(Ordering::Acquire) == key.address)?;
        Some(entry.answer.load(Ordering::Relaxed))
    }
}
