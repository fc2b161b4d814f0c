//! A loaded class, and what can be asked of it without running anything.

use std::fmt;
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::constants::Constants;
use super::dispatch::Lookup;
use super::shared::identity;
use super::{Arena, AtomicRef, Field, Loader, Method, Source, Variable};
use crate::classfile::{AccessFlags, ClassFile};
use crate::heap::{Ref, Shape};
use crate::layout::{ArrayLayout, ClassWord, Scalar, ValueLayout};

/// Superclasses nearer than this to `Object` are recognized by one load.
const DISPLAY_DEPTH: usize = 8;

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
    shape: Shape,
    /// The superclass at each depth, this class included.
    display: [u32; DISPLAY_DEPTH],
    /// The class word of an array's elements.
    element_word: u32,
    /// Whether this is an array of values, whose `Object[]` views box and unbox.
    holds_values: bool,
    /// See `notice`.
    pub(super) watched_events: u8,
    /// How many of its boxes deserialization has handed out too early. See `incomplete`.
    pub(super) incomplete_boxes: AtomicU32,
    /// See `initialize`.
    pub(super) state: AtomicU32,
    pub(super) mirror: AtomicUsize,
    pub(super) lookups: [AtomicRef<Lookup>; Lookup::BUCKETS],
    depth: usize,
    pub(super) vtable: &'static [&'static Method],
    pub(super) constants: Constants,
    /// The object that holds the static fields of value types. The others are in the mirror.
    pub(super) flat_statics: OnceLock<Ref>,
    /// What `NoClassDefFoundError` gives as its cause, once the initializer has failed.
    pub(super) initialization_error: OnceLock<Ref>,
    pub(super) array: OnceLock<&'static Class>,
    pub(super) nest_host: OnceLock<&'static Class>,
    /// Where a subclass's fields start.
    pub(super) fields_end: u32,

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

/// All that a [`Class`] is built from.
pub(super) struct Blueprint {
    pub name: &'static str,
    pub kind: ClassKind,
    pub flags: AccessFlags,
    pub loader: &'static Loader,
    pub is_hidden: bool,
    pub source: Source,
    pub shape: Shape,
    pub fields_end: u32,
    pub superclass: Option<&'static Class>,
    pub interfaces: Box<[&'static Class]>,
    pub fields: &'static [Field],
    pub methods: &'static [Method],
    pub value: Option<&'static ValueLayout>,
}

/// The memory of a class that is not built yet. Its members can already name it by its word.
pub(super) struct Site {
    pub word: ClassWord,
    arena: &'static Arena,
    vtable_length: usize,
}

impl Site {
    pub fn reserve(arena: &'static Arena, vtable_length: usize) -> Site {
        let address = arena.alloc_low(size_of::<Class>() + vtable_length * size_of::<&Method>());
        // SAFETY: a class's members, which alone get the word early, are not published before `build`.
        Site { word: unsafe { ClassWord::from_bits(address as u32) }, arena, vtable_length }
    }

    pub fn build(self, blueprint: Blueprint, vtable: &[&'static Method]) -> &'static Class {
        assert_eq!(vtable.len(), self.vtable_length);
        let watched_events = blueprint.watched_events();
        let Blueprint { name, kind, flags, loader, is_hidden, shape, fields_end, superclass, .. } = blueprint;
        let depth = superclass.map_or(0, |superclass| superclass.depth + 1);
        let mut display = superclass.map_or([0; DISPLAY_DEPTH], |superclass| superclass.display);
        if let Some(own) = display.get_mut(depth) {
            *own = self.word.bits();
        }
        let (element_word, holds_values, pool_length) = match &kind {
            ClassKind::Array { element, .. } => (element.word().bits(), element.value.is_some(), 0),
            ClassKind::Declared(file) => (0, false, file.pool.len()),
            _ => (0, false, 0),
        };
        let address = self.word.bits() as usize as *mut Class;
        // SAFETY: `reserve` made room in the arena for one class and this many table entries, and `self` is used up.
        unsafe {
            let entries = address.add(1).cast::<&'static Method>();
            entries.copy_from_nonoverlapping(vtable.as_ptr(), vtable.len());
            address.write(Class {
                shape: shape.owned_by(self.arena.owner().clone()),
                display,
                element_word,
                holds_values,
                watched_events,
                incomplete_boxes: AtomicU32::default(),
                state: AtomicU32::default(),
                mirror: AtomicUsize::default(),
                lookups: Default::default(),
                depth,
                vtable: std::slice::from_raw_parts(entries, vtable.len()),
                constants: Constants::new(pool_length),
                flat_statics: OnceLock::new(),
                initialization_error: OnceLock::new(),
                array: OnceLock::new(),
                nest_host: OnceLock::new(),
                fields_end,
                name,
                kind,
                flags,
                loader,
                arena: self.arena,
                is_hidden,
                source: blueprint.source,
                superclass,
                interfaces: blueprint.interfaces,
                fields: blueprint.fields,
                methods: blueprint.methods,
                value: blueprint.value,
            });
            self.arena.adopt_class(address)
        }
    }
}

/// Offsets for compiled code.
impl Class {
    pub const ELEMENT_WORD_OFFSET: usize = offset_of!(Class, element_word);
    pub const HOLDS_VALUES_OFFSET: usize = offset_of!(Class, holds_values);
    pub const WATCHED_EVENTS_OFFSET: usize = offset_of!(Class, watched_events);
    pub const INCOMPLETE_BOXES_OFFSET: usize = offset_of!(Class, incomplete_boxes);
    pub const STATE_OFFSET: usize = offset_of!(Class, state);
    pub const MIRROR_OFFSET: usize = offset_of!(Class, mirror);

    pub fn vtable_offset(slot: u32) -> usize {
        size_of::<Class>() + slot as usize * size_of::<&Method>()
    }

    /// Where every subclass of this class, and no other class, holds this class's word.
    pub fn display_offset(&self) -> Option<usize> {
        self.display_depth().map(|depth| offset_of!(Class, display) + depth * size_of::<u32>())
    }

    pub fn lookup_offset(bucket: usize) -> usize {
        offset_of!(Class, lookups) + bucket * size_of::<usize>()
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

    #[inline]
    fn display_depth(&self) -> Option<usize> {
        (self.depth < DISPLAY_DEPTH && !self.is_interface() && self.element_word == 0).then_some(self.depth)
    }

    /// Whether an instance of this class may be stored in a variable of type `other`.
    #[inline]
    pub fn is_subtype_of(&'static self, other: &'static Class) -> bool {
        self == other
            || match other.display_depth() {
                Some(depth) => self.display[depth] == other.word().bits(),
                None => self.is_remote_subtype_of(other),
            }
    }

    /// The answer from the lookup cache, for supertypes that the display does not hold.
    pub fn is_remote_subtype_of(&'static self, other: &'static Class) -> bool {
        let key = other.lookup_key();
        let answer = self.look_up(key).unwrap_or_else(|| {
            let is_subtype = match (self.element(), other.element()) {
                (Some(mine), Some(theirs)) => mine.is_subtype_of(theirs),
                _ if other.is_interface() => self.all_interfaces().contains(&other),
                _ => self.ancestry().any(|class| class == other),
            };
            self.remember(key, other, usize::from(is_subtype))
        });
        answer != 0
    }
}

pub(super) fn package_of(class_name: &str) -> &str {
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
