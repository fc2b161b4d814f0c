//! The types that a leaf can have, in memory and in a register.

use crate::classfile::FieldType;

/// What a slot or a register holds. A slot is 64 bits: an `Int` is sign-extended, a `Float` is its bits zero-extended,
/// and a `Ref` is an address, or 0 for null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Kind {
    pub fn is_floating(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }

    /// Makes a slot of bits whose upper half may be anything, as in a machine register.
    #[inline]
    pub fn slot(self, bits: u64) -> u64 {
        match self {
            Kind::Int => bits as i32 as u64,
            Kind::Float => u64::from(bits as u32),
            Kind::Long | Kind::Double | Kind::Ref => bits,
        }
    }
}

/// What a field or an array element holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Scalar {
    /// Bytes in memory, which is also the alignment.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Scalar::Boolean | Scalar::Byte => 1,
            Scalar::Char | Scalar::Short => 2,
            Scalar::Int | Scalar::Float | Scalar::Ref => 4,
            Scalar::Long | Scalar::Double => 8,
        }
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Scalar::Boolean | Scalar::Byte | Scalar::Char | Scalar::Short | Scalar::Int => Kind::Int,
            Scalar::Long => Kind::Long,
            Scalar::Float => Kind::Float,
            Scalar::Double => Kind::Double,
            Scalar::Ref => Kind::Ref,
        }
    }

    /// The slot that results from storing `slot` in a place of this type and loading it again.
    #[inline]
    pub fn narrow(self, slot: u64) -> u64 {
        match self {
            Scalar::Boolean => slot & 1,
            Scalar::Byte => slot as i8 as u64,
            Scalar::Char => u64::from(slot as u16),
            Scalar::Short => slot as i16 as u64,
            _ => self.kind().slot(slot),
        }
    }

    /// The Java keyword, or "reference".
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Boolean => "boolean",
            Scalar::Byte => "byte",
            Scalar::Char => "char",
            Scalar::Short => "short",
            Scalar::Int => "int",
            Scalar::Long => "long",
            Scalar::Float => "float",
            Scalar::Double => "double",
            Scalar::Ref => "reference",
        }
    }
}

impl From<FieldType<'_>> for Scalar {
    fn from(field_type: FieldType<'_>) -> Scalar {
        match field_type {
            FieldType::Boolean => Scalar::Boolean,
            FieldType::Byte => Scalar::Byte,
            FieldType::Char => Scalar::Char,
            FieldType::Short => Scalar::Short,
            FieldType::Int => Scalar::Int,
            FieldType::Long => Scalar::Long,
            FieldType::Float => Scalar::Float,
            FieldType::Double => Scalar::Double,
            FieldType::Object(_) | FieldType::Array(_) => Scalar::Ref,
        }
    }
}
