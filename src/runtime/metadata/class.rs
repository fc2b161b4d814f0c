//! A loaded class, and what can be asked of it without running anything.
//!
//! What changes about a class belongs to the file whose job it is, and most such parts are types that only that file reads.

use std::fmt;
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::lookup::LookupCache;
use super::subtyping::Superclasses;
use crate::classfile::{AccessFlags, ClassFile};
use crate::heap::{Ref, Shape};
use crate::layout::{ArrayLayout, ClassWord, Scalar, ValueLayout};
use crate::runtime::linking::constants::Constants;
use crate::runtime::loading::initialize::Initialization;
use crate::runtime::shared::identity;
use crate::runtime::{Arena, Field, Loader, Method, Source, Variable};

pub enum ClassKind {
    /// A class or an interface.
    Declared(&'static ClassFile<'static>),
    Array {
        element: &'static Class,
        variable: Variable,
        layout: ArrayLayout,
    },
    /// `None` is `void`.
    Primitive(Option<Scalar>),
    /// The class of the object that holds another class's static fields of value types.
    Statics,
}

/// An object's class word is the address of this, and the virtual table follows it in memory.
#[repr(C)]
pub struct Class {
    pub(in crate::runtime) shape: Shape,
    pub(super) superclasses: Superclasses,
    /// The class word of an array's elements.
    pub(super) element_word: u32,
    /// Whether this is an array of values, whose `Object[]` views box and unbox.
    pub(in crate::runtime) holds_values: bool,
    /// See `notice`.
    pub(in crate::runtime) watched_events: u8,
    /// How many of its boxes deserialization has handed out too early. See `incomplete`.
    pub(in crate::runtime) incomplete_boxes: AtomicU32,
    pub(in crate::runtime) initialization: Initialization,
    pub(in crate::runtime) mirror: AtomicUsize,
    pub(in crate::runtime) lookups: LookupCache,
    pub(in crate::runtime) vtable: &'static [&'static Method],
    pub(in crate::runtime) constants: Constants,
    /// The object that holds the static fields of value types. The others are in the mirror.
    pub(in crate::runtime) flat_statics: OnceLock<Ref>,
    pub(in crate::runtime) array: OnceLock<&'static Class>,
    pub(in crate::runtime) nest_host: OnceLock<&'static Class>,
    /// Where a subclass's fields start.
    pub(in crate::runtime) fields_end: u32,

    /// In internal form: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x` and its address.
    pub name: &'static str,
    pub kind: ClassKind,
    pub flags: AccessFlags,
    pub loader: &'static Loader,
    /// Where it is, with its members: in its loader's, unless it is hidden and can be unloaded alone.
    pub arena: &'static Arena,
    pub is_hidden: bool,
    pub source: Source,
    pub superclass: Option<&'static Class>,
    /// Those that it names itself.
    pub interfaces: Box<[&'static Class]>,
    /// Those that it declares, in order, and then any that the VM injects.
    pub fields: &'static [Field],
    pub methods: &'static [Method],
    /// Present for a value class.
    pub value: Option<&'static ValueLayout>,
}

identity!(Class);

/// Offsets for compiled code.
impl Class {
    pub const ELEMENT_WORD_OFFSET: usize = offset_of!(Class, element_word);
    pub const HOLDS_VALUES_OFFSET: usize = offset_of!(Class, holds_values);
    pub const WATCHED_EVENTS_OFFSET: usize = offset_of!(Class, watched_events);
    pub const INCOMPLETE_BOXES_OFFSET: usize = offset_of!(Class, incomplete_boxes);
    pub const MIRROR_OFFSET: usize = offset_of!(Class, mirror);

    pub fn vtable_offset(slot: u32) -> usize {
        size_of::<Class>() + slot as usize * size_of::<&Method>()
    }
}

impl Class {
    #[inline(always)]
    pub fn from_word(word: ClassWord) -> &'static Class {
        // SAFETY: a class word comes from `Site::reserve`, and is not published before its class is built.
        unsafe { &*(word.bits() as usize as *const Class) }
    }

    #[inline(always)]
    pub fn word(&self) -> ClassWord {
        // SAFETY: a class's word is its address.
        unsafe { ClassWord::from_bits(std::ptr::from_ref(self) as u32) }
    }

    /// Whether its arena is about to be freed.
    pub fn is_unloaded(&self) -> bool {
        self.arena.is_dead()
    }

    #[inline]
    pub fn shape(&'static self) -> &'static Shape {
        &self.shape
    }

    #[inline]
    pub fn file(&self) -> Option<&'static ClassFile<'static>> {
        if let ClassKind::Declared(file) = self.kind { Some(file) } else { None }
    }

    #[inline]
    pub fn element(&self) -> Option<&'static Class> {
        if let ClassKind::Array { element, .. } = self.kind { Some(element) } else { None }
    }

    /// For an array, the class at the bottom of all its dimensions; otherwise this class.
    pub fn innermost(&'static self) -> &'static Class {
        self.element().map_or(self, Class::innermost)
    }

    #[inline]
    pub fn holds_values(&self) -> bool {
        self.holds_values
    }

    pub fn is_array(&self) -> bool {
        self.element().is_some()
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.kind, ClassKind::Primitive(_))
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.contains(AccessFlags::INTERFACE)
    }

    /// Whether `new` can make an instance.
    #[inline]
    pub fn is_concrete(&self) -> bool {
        !self.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE)
    }

    /// Whether every instance of this type has exactly this class.
    pub fn has_no_subtypes(&'static self) -> bool {
        self.innermost().flags.contains(AccessFlags::FINAL)
    }

    /// What a variable of this type holds when it is not flat.
    pub fn scalar(&self) -> Scalar {
        if let ClassKind::Primitive(Some(scalar)) = self.kind { scalar } else { Scalar::Ref }
    }

    pub fn descriptor(&self) -> String {
        match self.kind {
            ClassKind::Array { .. } => self.name.to_owned(),
            ClassKind::Primitive(Some(Scalar::Boolean)) => "Z".to_owned(),
            ClassKind::Primitive(Some(Scalar::Long)) => "J".to_owned(),
            ClassKind::Primitive(_) => self.name[..1].to_uppercase(),
            _ => format!("L{};", self.name),
        }
    }

    pub fn package(&'static self) -> &'static str {
        package_of(self.innermost().name)
    }

    pub fn in_package_of(&'static self, other: &'static Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// The method in each slot of the virtual table.
    pub fn virtual_table(&self) -> &'static [&'static Method] {
        self.vtable
    }

    /// This class and its superclasses.
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// Every interface that this class or interface inherits, each once.
    pub fn all_interfaces(&'static self) -> Vec<&'static Class> {
        let mut found: Vec<&'static Class> = Vec::new();
        let mut pending: Vec<_> = self.ancestry().flat_map(|class| class.interfaces.iter().copied()).collect();
        pending.reverse();
        while let Some(interface) = pending.pop() {
            if !found.contains(&interface) {
                found.push(interface);
                pending.extend(interface.interfaces.iter().rev());
            }
        }
        found
    }

    pub fn declared_method(&self, name: &str, descriptor: &str) -> Option<&'static Method> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)
    }
}

pub(in crate::runtime) fn package_of(class_name: &str) -> &str {
    class_name.rsplit_once('/').map_or("", |(package, _)| package)
}

/// The name that `Class.getName` gives.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dotted = self.name.replace('/', ".");
        match dotted.rsplit_once('+').filter(|_| self.is_hidden) {
            Some((name, address)) => write!(f, "{name}/{address}"),
            None => f.write_str(&dotted),
        }
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The heap knows only an object's shape; this finds the rest of its class.
pub trait HasClass {
    fn class(self) -> &'static Class;
}

impl HasClass for Ref {
    #[inline(always)]
    fn class(self) -> &'static Class {
        // SAFETY: every shape of a running VM is the first field of a class.
        Class::from_word(unsafe { ClassWord::from_bits(self.class_word()) })
    }
}
