//! Classes and fields of the library that the VM itself knows by name.

use std::sync::OnceLock;

use super::{Class, HasClass, Loader, Result, Slot, Thread, load_scalar, mirror, store_scalar};
use crate::heap::Ref;
use crate::layout::{Leaf, Scalar};

const PRIMITIVES: [Scalar; 8] = {
    use Scalar::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double]
};

pub struct Known {
    pub object: &'static Class,
    pub class: &'static Class,
    pub string: &'static Class,
    pub cloneable: &'static Class,
    pub serializable: &'static Class,
    /// By `Scalar`, with `void` in the place of `Ref`.
    primitives: [&'static Class; 9],
}

static KNOWN: OnceLock<Known> = OnceLock::new();

#[inline]
pub fn known() -> &'static Known {
    try_known().expect("the core classes are loaded")
}

#[inline]
pub(super) fn try_known() -> Option<&'static Known> {
    KNOWN.get()
}

pub(super) fn load(thread: &'static Thread) -> Result<()> {
    let load = |name| Loader::boot().load(thread, name);
    let loaded = Known {
        object: load("java/lang/Object")?,
        class: load("java/lang/Class")?,
        string: load("java/lang/String")?,
        cloneable: load("java/lang/Cloneable")?,
        serializable: load("java/io/Serializable")?,
        primitives: std::array::from_fn(|index| Class::primitive(PRIMITIVES.get(index).copied())),
    };
    let known = KNOWN.get_or_init(|| loaded);
    mirror::make_early_mirrors(thread)?;
    known.primitives.iter().try_for_each(|class| class.make_mirror(thread))
}

impl Known {
    /// `None` is `void`.
    #[inline]
    pub fn primitive(&self, scalar: Option<Scalar>) -> &'static Class {
        self.primitives[scalar.unwrap_or(Scalar::Ref) as usize]
    }

    pub fn primitive_named(&self, name: &str) -> Option<&'static Class> {
        self.primitives.into_iter().find(|class| class.name == name)
    }
}

/// An instance field of a boot class, found at its first use.
pub struct KnownField {
    class: &'static str,
    name: &'static str,
    found: OnceLock<(&'static Class, Leaf)>,
}

impl KnownField {
    pub const fn new(class: &'static str, name: &'static str) -> KnownField {
        KnownField { class, name, found: OnceLock::new() }
    }

    #[inline]
    fn found(&self) -> (&'static Class, Leaf) {
        *self.found.get_or_init(|| {
            let class = Loader::boot().loaded(self.class);
            let field = class.and_then(|class| class.fields.iter().find(|field| field.name == self.name));
            let field = field.unwrap_or_else(|| panic!("the JDK has no field {}.{}", self.class, self.name));
            (field.class(), field.variable().place[0])
        })
    }

    /// Its class must be loaded.
    pub fn offset(&self) -> usize {
        self.found().1.offset as usize
    }

    #[inline]
    fn locate(&self, object: Ref) -> (usize, Scalar) {
        let (class, leaf) = self.found();
        assert!(object.class().is_subtype_of(class), "{} is not a {class}", object.class());
        (object.address() + leaf.offset as usize, leaf.scalar)
    }

    #[inline]
    pub fn get<T: Slot>(&self, object: Ref) -> T {
        let (address, scalar) = self.locate(object);
        // SAFETY: `locate` checked that the object has this field.
        T::from_slot(unsafe { load_scalar(address, scalar) })
    }

    #[inline]
    pub fn set<T: Slot>(&self, object: Ref, value: T) {
        let (address, scalar) = self.locate(object);
        // SAFETY: `locate` checked that the object has this field.
        unsafe { store_scalar(address, scalar, value.slot()) }
    }

    /// The VM's own record that [`KnownField::set_record`] left in a `long` field.
    pub fn record<T>(&self, object: Ref) -> Option<&'static T> {
        // SAFETY: Java code never writes such a field, and each is used with one type of record.
        unsafe { (self.get::<u64>(object) as *const T).as_ref() }
    }

    pub fn set_record<T>(&self, object: Ref, record: &'static T) {
        self.set(object, std::ptr::from_ref(record) as u64);
    }
}
