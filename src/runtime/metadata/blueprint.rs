//! Building a class in the memory that its word names.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::lookup::LookupCache;
use super::subtyping::Superclasses;
use crate::classfile::AccessFlags;
use crate::heap::Shape;
use crate::layout::{ClassWord, ValueLayout};
use crate::runtime::linking::constants::Constants;
use crate::runtime::loading::initialize::Initialization;
use crate::runtime::{Arena, Class, ClassKind, Field, Loader, Method, Source};

/// All that a [`Class`] is built from.
pub(in crate::runtime) struct Blueprint {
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
pub(in crate::runtime) struct Site {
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
                superclasses: Superclasses::of(self.word, superclass),
                element_word,
                holds_values,
                watched_events,
                incomplete_boxes: AtomicU32::default(),
                initialization: Initialization::default(),
                mirror: AtomicUsize::default(),
                lookups: LookupCache::default(),
                vtable: std::slice::from_raw_parts(entries, vtable.len()),
                constants: Constants::new(pool_length),
                flat_statics: OnceLock::new(),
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
