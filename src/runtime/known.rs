//! Classes and fields of the library that the VM itself knows by name.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::loading::mirror;
use super::{Class, FromSlot, HasClass, Loader, Result, Slot, Thread, load_scalar, store_scalar};
use crate::heap::Ref;
use crate::layout::{Kind, Leaf, Scalar};

const PRIMITIVES: [Scalar; 8] = {
    use Scalar::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double]
};

/// The classes that are loaded before any other.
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

/// They must have been loaded.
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
    for class in known.primitives {
        class.make_mirror(thread)?;
    }
    Ok(())
}

impl Known {
    /// `None` is `void`.
    #[inline]
    pub fn primitive(&self, scalar: Option<Scalar>) -> &'static Class {
        self.primitives[scalar.unwrap_or(Scalar::Ref) as usize]
    }

    /// By its keyword, `void` included.
    pub fn primitive_named(&self, name: &str) -> Option<&'static Class> {
        self.primitives.into_iter().find(|class| class.name == name)
    }
}

/// An instance field of a boot class, found at its first use.
pub struct KnownField {
    class: &'static str,
    name: &'static str,
    /// Whether it may be one that the VM has injected, and on whose contents it relies.
    is_the_vms: bool,
    found: OnceLock<FoundField>,
}

#[derive(Clone, Copy)]
struct FoundField {
    holder: &'static Class,
    leaf: Leaf,
}

impl KnownField {
    /// A field that the class declares.
    pub const fn new(class: &'static str, name: &'static str) -> KnownField {
        KnownField { class, name, is_the_vms: false, found: OnceLock::new() }
    }

    /// A field that the VM injects.
    ///
    /// # Safety
    /// Nothing may be stored through it that the field's other users would misread.
    pub const unsafe fn injected(class: &'static str, name: &'static str) -> KnownField {
        KnownField { class, name, is_the_vms: true, found: OnceLock::new() }
    }

    #[inline]
    fn found(&self) -> FoundField {
        *self.found.get_or_init(|| {
            let mut fields = Loader::boot().loaded(self.class).into_iter().flat_map(|class| class.fields);
            let field = fields
                .find(|field| {
                    field.name == self.name && !field.is_static() && (self.is_the_vms || field.info.is_some())
                })
                .unwrap_or_else(|| panic!("the JDK has no field {}.{}", self.class, self.name));
            FoundField { holder: field.class(), leaf: field.variable().place[0] }
        })
    }

    /// Its class must be loaded.
    pub fn offset(&self) -> usize {
        self.found().leaf.offset as usize
    }

    /// Panics unless the object has this field, and the field this kind.
    #[inline]
    fn leaf_in(&self, object: Ref, kind: Kind) -> Leaf {
        let FoundField { holder, leaf } = self.found();
        assert!(object.class().is_subtype_of(holder), "{} is not a {holder}", object.class());
        assert!(leaf.scalar.kind() == kind, "{holder}.{} is not of the kind {kind:?}", self.name);
        leaf
    }

    /// Reads the field of an object.
    #[inline]
    pub fn get<T: FromSlot>(&self, object: impl Into<Ref>) -> T {
        let object = object.into();
        let leaf = self.leaf_in(object, T::KIND);
        // SAFETY: the object has this field, which holds a `T`.
        unsafe { T::from_slot(load_scalar(object.address() + leaf.offset as usize, leaf.scalar)) }
    }

    /// Writes the field of an object.
    #[inline]
    pub fn set<T: Slot>(&self, object: impl Into<Ref>, value: T) {
        let object = object.into();
        let leaf = self.leaf_in(object, T::KIND);
        // SAFETY: the object has this field, which holds a `T`.
        unsafe { store_scalar(object.address() + leaf.offset as usize, leaf.scalar, value.slot()) }
    }
}

/// A `long` field that ties an object of the library to one of the VM's own records.
pub struct RecordField<T> {
    field: KnownField,
    record: PhantomData<fn(T) -> T>,
}

impl<T> RecordField<T> {
    /// # Safety
    /// The field must never hold anything but 0 or the address of a `T` that outlives its use.
    pub const unsafe fn new(class: &'static str, name: &'static str) -> RecordField<T> {
        // SAFETY: only such addresses are stored through it.
        RecordField { field: unsafe { KnownField::injected(class, name) }, record: PhantomData }
    }

    /// The object's record, if it has one.
    #[inline]
    pub fn get(&self, object: impl Into<Ref>) -> Option<&'static T> {
        // SAFETY: the promise given to `new`.
        unsafe { (self.field.get::<u64>(object) as *const T).as_ref() }
    }

    /// Ties the object to a record, or to none.
    pub fn set(&self, object: impl Into<Ref>, record: Option<&'static T>) {
        self.field.set(object, record.map_or(0, |record| std::ptr::from_ref(record) as u64));
    }
}
