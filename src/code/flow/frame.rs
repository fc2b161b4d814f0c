//! What is known about the locals and the operand stack at one point of a method.

use std::fmt;

use super::subroutine::Context;
use crate::classfile::FieldType;
use crate::code::SlotSet;
use crate::code::error::{Result, reject};
use crate::layout::Kind;

/// The verification types of the JVM specification, and two more for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// Unusable, as is the local after a `long` or a `double`.
    Top,
    Int,
    Long,
    Float,
    Double,
    Null,
    /// Holds a class name or an array descriptor.
    Reference(&'a str),
    /// What the `new` at this offset made, before its constructor has run.
    Uninitialized(u16),
    UninitializedThis,
    ReturnAddress(Context),
    /// A value of this class, held as its fields.
    Flat(&'a str),
    /// `this` in the constructor of a value.
    UnfinishedValue,
}

impl<'a> Type<'a> {
    /// The type of a position that may be marked flat.
    pub fn marked(declared: FieldType<'a>, is_flat: bool) -> Self {
        match declared {
            FieldType::Object(name) if is_flat => Type::Flat(name),
            _ => declared.into(),
        }
    }

    /// The kind of a type that takes exactly one slot.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Type::Int => Some(Kind::Int),
            Type::Long => Some(Kind::Long),
            Type::Float => Some(Kind::Float),
            Type::Double => Some(Kind::Double),
            Type::Null | Type::Reference(_) | Type::Uninitialized(_) | Type::UninitializedThis => Some(Kind::Ref),
            Type::Top | Type::ReturnAddress(_) | Type::Flat(_) | Type::UnfinishedValue => None,
        }
    }

    /// Whether the instructions for this kind may move it. To bytecode, a value is a reference.
    pub fn moves_as(self, kind: Kind) -> bool {
        self.kind() == Some(kind) || (kind == Kind::Ref && matches!(self, Type::Flat(_) | Type::UnfinishedValue))
    }

    /// How many locals it takes, and how much of `max_stack`.
    pub fn words(self) -> usize {
        if matches!(self, Type::Long | Type::Double) { 2 } else { 1 }
    }

    /// Becomes `joined`, and says whether that is a change.
    #[inline]
    pub fn widen(&mut self, joined: Option<Self>) -> bool {
        let Some(joined) = joined else { return false };
        *self = joined;
        true
    }

    /// Whether this is a flat value of the declared class.
    pub fn is_flat(self, declared: FieldType) -> bool {
        matches!((self, declared), (Type::Flat(value), FieldType::Object(name)) if value == name)
    }
}

impl<'a> From<FieldType<'a>> for Type<'a> {
    fn from(declared: FieldType<'a>) -> Self {
        match declared {
            FieldType::Long => Type::Long,
            FieldType::Float => Type::Float,
            FieldType::Double => Type::Double,
            FieldType::Object(name) | FieldType::Array(name) => Type::Reference(name),
            _ => Type::Int,
        }
    }
}

/// Of a reference it says only that it may be null.
impl From<Kind> for Type<'_> {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Ref => Type::Null,
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Top => "nothing usable",
            Type::Int => "int",
            Type::Long => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::Null => "null",
            Type::Reference(name) => name,
            Type::Uninitialized(pc) => return write!(f, "the uninitialized object from offset {pc}"),
            Type::UninitializedThis => "uninitialized this",
            Type::ReturnAddress(_) => "a return address",
            Type::Flat(name) => return write!(f, "flat {name}"),
            Type::UnfinishedValue => "a value whose fields are not all assigned",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Frame<'a> {
    /// Those past the end are [`Type::Top`].
    pub locals: Vec<Type<'a>>,
    /// A `long` or a `double` is one entry.
    pub stack: Vec<Type<'a>>,
    /// Whether a constructor has yet to call `this(...)` or `super(...)`.
    pub awaits_super: bool,
    /// In the constructor of a value, the fields that may not be assigned yet, by their index in the class file.
    pub unassigned: SlotSet,
}

impl<'a> Frame<'a> {
    pub fn empty() -> Self {
        Frame { locals: Vec::new(), stack: Vec::new(), awaits_super: false, unassigned: SlotSet::empty(0) }
    }

    /// Like `clone_from`, and keeps the buffers.
    pub fn assign(&mut self, other: &Frame<'a>) {
        self.locals.clone_from(&other.locals);
        self.stack.clone_from(&other.stack);
        self.awaits_super = other.awaits_super;
        self.unassigned.clone_from(&other.unassigned);
    }

    pub fn local(&self, index: usize) -> Type<'a> {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    /// Also invalidates a `long` or a `double` of which it overwrites one half.
    pub fn set_local(&mut self, index: usize, new: Type<'a>) {
        let end = index + new.words();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if index > 0 && self.locals[index - 1].words() == 2 {
            self.locals[index - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Top;
        self.locals[index] = new;
    }

    #[inline]
    pub fn pop(&mut self) -> Result<Type<'a>> {
        let Some(top) = self.stack.pop() else { reject!("Operand stack underflow") };
        Ok(top)
    }

    pub fn replace(&mut self, old: Type<'a>, new: Type<'a>) {
        for entry in self.locals.iter_mut().chain(&mut self.stack) {
            if *entry == old {
                *entry = new;
            }
        }
    }

    /// How many entries make up `words` words of the stack, below its top `skipped` entries.
    pub fn entries_in(&self, words: usize, skipped: usize) -> Result<usize> {
        let mut entries = self.stack.iter().rev().skip(skipped);
        let mut taken = 0;
        let mut count = 0;
        while taken < words {
            match entries.next() {
                None => reject!("Operand stack underflow"),
                Some(&entry) if entry == Type::Top || taken + entry.words() > words => {
                    reject!("Bad type on operand stack: a stack operation splits or moves {entry}")
                }
                Some(entry) => taken += entry.words(),
            }
            count += 1;
        }
        Ok(count)
    }

    /// Its entries, which are what following it costs.
    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }
}
