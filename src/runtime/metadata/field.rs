//! A field of a loaded class.

use std::fmt;
use std::sync::OnceLock;

use crate::classfile::{AccessFlags, FieldInfo, FieldType};
use crate::layout::{ClassWord, Scalar};
use crate::runtime::shared::identity;
use crate::runtime::{Class, Variable};

pub struct Field {
    class: ClassWord,
    pub name: &'static str,
    pub descriptor: &'static str,
    pub flags: AccessFlags,
    /// `None` for a field that the VM injects, which reflection does not show.
    pub info: Option<&'static FieldInfo<'static>>,
    variable: OnceLock<Variable>,
}

identity!(Field);

/// The field by which an object keeps an arena alive. It comes last in its class.
const BINDING: &str = "byval$arena";

/// Fields in which the VM ties the library's objects to its own records: class, name and descriptor.
const INJECTED: &[(&str, &str, &str)] = &[
    ("java/lang/Class", "byval$class", "I"),
    ("java/lang/Class", BINDING, "J"),
    ("java/lang/ClassLoader", "byval$loader", "J"),
    ("java/lang/ClassLoader", BINDING, "J"),
    ("java/lang/StackFrameInfo", "byval$location", "J"),
    ("java/lang/invoke/CallSite", "byval$stage", "I"),
    ("java/lang/invoke/MemberName", "byval$member", "J"),
    ("java/lang/invoke/MemberName", BINDING, "J"),
];

impl Field {
    pub(in crate::runtime) fn declared(class: ClassWord, info: &'static FieldInfo<'static>) -> Field {
        let FieldInfo { name, descriptor, flags, .. } = *info;
        Field { class, name, descriptor, flags, info: Some(info), variable: OnceLock::new() }
    }

    pub(in crate::runtime) fn injected(class: ClassWord, class_name: &str) -> impl Iterator<Item = Field> {
        INJECTED.iter().filter(move |(holder, ..)| *holder == class_name).map(move |&(_, name, descriptor)| Field {
            class,
            name,
            descriptor,
            flags: AccessFlags::PRIVATE | AccessFlags::SYNTHETIC,
            info: None,
            variable: OnceLock::new(),
        })
    }

    pub(in crate::runtime) fn is_binding(&self) -> bool {
        self.info.is_none() && self.name == BINDING
    }

    /// The class that declares it.
    pub fn class(&self) -> &'static Class {
        Class::from_word(self.class)
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }

    pub fn is_final(&self) -> bool {
        self.flags.contains(AccessFlags::FINAL)
    }

    pub fn is_volatile(&self) -> bool {
        self.flags.contains(AccessFlags::VOLATILE)
    }

    pub fn scalar(&self) -> Scalar {
        FieldType::parse(self.descriptor).map_or(Scalar::Ref, Scalar::from)
    }

    /// The class that the field is marked as holding flat.
    pub(in crate::runtime) fn value_class_name(&self) -> Option<&'static str> {
        self.info.filter(|info| info.flat).and_then(|_| self.descriptor.strip_prefix('L')?.strip_suffix(';'))
    }

    /// Where it is in its object, or in its class's statics. A static field's class must be linked.
    #[inline]
    pub fn variable(&self) -> &Variable {
        self.variable.get().expect("the field is laid out")
    }

    pub(in crate::runtime) fn place(&self, variable: Variable) {
        self.variable.get_or_init(|| variable);
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class(), self.name)
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
