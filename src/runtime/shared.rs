//! Data that threads share without locks.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, Ordering};

/// For the few records that belong to no class.
pub(super) fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// An `Option<&'static T>` that can be replaced while others read it.
#[repr(transparent)]
pub struct AtomicRef<T: Sync + 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T: Sync> AtomicRef<T> {
    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only null and `&'static T` are ever stored.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(value.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut(), Ordering::Release);
    }
}

impl<T: Sync> Default for AtomicRef<T> {
    fn default() -> Self {
        AtomicRef(AtomicPtr::default(), PhantomData)
    }
}

/// Makes metadata equal only to itself.
macro_rules! identity {
    ($type:ty) => {
        impl PartialEq for $type {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }
    };
}

pub(super) use identity;
