//! Whether one class is a subtype of another.

use std::mem::offset_of;

use crate::layout::ClassWord;
use crate::runtime::Class;

/// Superclasses nearer than this to `Object` are recognized by one load.
const DISPLAY_DEPTH: usize = 8;

/// A class's place in the tree of classes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(in crate::runtime) struct Superclasses {
    /// The word of the superclass at each depth, the class itself included.
    display: [u32; DISPLAY_DEPTH],
    depth: u32,
}

impl Superclasses {
    pub fn of(class: ClassWord, superclass: Option<&Class>) -> Superclasses {
        let mut own = Superclasses::default();
        if let Some(superclass) = superclass {
            own = superclass.superclasses;
            own.depth += 1;
        }
        if let Some(word) = own.display.get_mut(own.depth as usize) {
            *word = class.bits();
        }
        own
    }
}

impl Class {
    /// Where every subclass of this class, and no other class, holds this class's word.
    pub fn display_offset(&self) -> Option<usize> {
        self.display_depth().map(|depth| offset_of!(Class, superclasses.display) + depth * size_of::<u32>())
    }

    #[inline]
    fn display_depth(&self) -> Option<usize> {
        let depth = self.superclasses.depth as usize;
        (depth < DISPLAY_DEPTH && !self.is_interface() && self.element_word == 0).then_some(depth)
    }

    /// Whether an instance of this class may be stored in a variable of type `other`.
    #[inline]
    pub fn is_subtype_of(&'static self, other: &'static Class) -> bool {
        self == other
            || match other.display_depth() {
                Some(depth) => self.superclasses.display[depth] == other.word().bits(),
                None => self.is_remote_subtype_of(other),
            }
    }

    /// The answer from the lookup cache, for supertypes that the display does not hold.
    pub fn is_remote_subtype_of(&'static self, other: &'static Class) -> bool {
        let key = other.lookup_key();
        let answer = self.lookups.answer(key).unwrap_or_else(|| {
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
