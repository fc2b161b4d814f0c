//! The class-file format: a parser that borrows from the bytes, descriptors, the opcode table and the value attributes.
//!
//! Hundreds of classes are parsed at every start, so [`ClassFile::parse`] only finds where things are. Constants and
//! attributes are decoded when somebody asks for them.
#![forbid(unsafe_code)]

mod attributes;
mod check;
mod decode;
mod descriptor;
mod error;
mod flags;
mod names;
mod opcode;
mod pool;
mod reader;
#[cfg(test)]
mod tests;
mod values;
mod writer;

pub use attributes::{
    Attributes, BootstrapMethod, EnclosingMethod, InnerClass, LocalVariable, MethodParameter, RecordComponent,
};
pub use decode::{Bytecode, Operand, Switch};
pub use descriptor::{FieldType, MethodDescriptor};
pub use error::FormatError;
pub use flags::AccessFlags;
pub use opcode::Opcode;
pub use pool::{Constant, DynamicRef, HandleKind, MemberRef, NameStore, Pool, decode_modified_utf8};
pub use values::{FlatMarks, REWRITING_ADVICE, ValueFlags};
pub use writer::{ClassWriter, CodeWriter, Label, PoolWriter};

pub(crate) use reader::Reader;
use std::ops::RangeInclusive;

const MAGIC: u32 = 0xCAFE_BABE;

/// The major versions of Java 1.0 to Java 25.
pub const MAJOR_VERSIONS: RangeInclusive<u16> = 45..=69;

/// The minor version of a class that uses the preview features of its release.
pub const PREVIEW_MINOR: u16 = 0xFFFF;

/// The name of the root of the class hierarchy.
pub const OBJECT: &str = "java/lang/Object";

/// The name of every constructor.
pub const CONSTRUCTOR: &str = "<init>";

/// The name of a class's static initializer.
pub const INITIALIZER: &str = "<clinit>";

/// A parsed class. Class names are in internal form, as in `java/lang/Object`.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub major: u16,
    pub minor: u16,
    pub pool: Pool<'a>,
    pub flags: AccessFlags,
    /// The pool entry that names this class.
    pub class_index: u16,
    pub name: &'a str,
    pub super_name: Option<&'a str>,
    pub interfaces: Vec<&'a str>,
    pub fields: Vec<FieldInfo<'a>>,
    pub methods: Vec<MethodInfo<'a>>,
    pub attributes: Attributes<'a>,
    /// Whether the class was compiled with knowledge of value classes.
    pub knows_values: bool,
    /// Present on a value class.
    pub value: Option<ValueFlags>,
}

/// A declared field.
#[derive(Clone, Debug)]
pub struct FieldInfo<'a> {
    pub flags: AccessFlags,
    pub name: &'a str,
    pub descriptor: &'a str,
    /// Whether the field holds a value rather than a reference.
    pub flat: bool,
    pub attributes: Attributes<'a>,
}

/// A declared method.
#[derive(Clone, Debug)]
pub struct MethodInfo<'a> {
    pub flags: AccessFlags,
    pub name: &'a str,
    pub descriptor: &'a str,
    /// The flat parameters and result. The receiver is never marked here: that follows from the class.
    pub flat: FlatMarks,
    pub code: Option<Code<'a>>,
    pub attributes: Attributes<'a>,
}

/// The body of a method.
#[derive(Clone, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub handlers: Vec<Handler>,
    pub attributes: Attributes<'a>,
}

/// A row of the exception table: what is thrown in `start..end` continues at `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// The pool index of the class that is caught, or 0 for all.
    pub catch_type: u16,
}

impl Handler {
    /// Whether the instruction at `pc` is in the range.
    #[inline]
    pub fn covers(&self, pc: u32) -> bool {
        (self.start.into()..self.end.into()).contains(&pc)
    }
}

impl<'a> ClassFile<'a> {
    /// The same class under another name, except in descriptors.
    pub fn renamed(&self, name: &'a str) -> ClassFile<'a> {
        let mut renamed = ClassFile { name, ..self.clone() };
        renamed.pool.alias = Some((self.name, name));
        renamed
    }

    /// Whether it depends on the preview features of its release.
    pub fn uses_preview(&self) -> bool {
        self.minor == PREVIEW_MINOR && self.major == *MAJOR_VERSIONS.end()
    }

    /// Finds the parts of a class file and checks that they fit together.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        ClassFile::parse_with(bytes, &pool::LastingNames)
    }

    /// As [`ClassFile::parse`], with a store for the names that are made up on the class's behalf.
    pub fn parse_with(bytes: &'a [u8], names: &'a dyn NameStore) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        let magic = reader.u32()?;
        if magic != MAGIC {
            return Err(FormatError::malformed(format_args!("Incompatible magic value {magic}")));
        }
        let minor = reader.u16()?;
        let major = reader.u16()?;
        // Since Java 12 the minor version only says whether preview features are used, which ties it to one release.
        let minor_fits = major < 56 || minor == 0 || (minor == PREVIEW_MINOR && major == *MAJOR_VERSIONS.end());
        if !MAJOR_VERSIONS.contains(&major) || !minor_fits {
            return Err(FormatError::UnsupportedVersion { major, minor });
        }
        let pool = Pool::parse(&mut reader, names)?;
        let flags = AccessFlags::from_bits_retain(reader.u16()?);
        let class_index = reader.u16()?;
        let mut class = ClassFile {
            major,
            minor,
            flags,
            class_index,
            name: pool.class_name(class_index)?,
            super_name: reader.optional_index(|index| pool.class_name(index))?,
            interfaces: reader.list(|reader| pool.class_name(reader.u16()?))?,
            fields: reader.list(|reader| FieldInfo::parse(reader, &pool))?,
            methods: reader.list(|reader| MethodInfo::parse(reader, &pool, major))?,
            attributes: Attributes::parse(&mut reader)?,
            pool,
            knows_values: false,
            value: None,
        };
        reader.finish("class file")?;
        class.read_value_attributes()?;
        Ok(class)
    }

    /// Whether this is an interface or an annotation type.
    pub fn is_interface(&self) -> bool {
        self.flags.contains(AccessFlags::INTERFACE)
    }
}

impl<'a> FieldInfo<'a> {
    fn parse(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Self, FormatError> {
        Ok(FieldInfo {
            flags: AccessFlags::from_bits_retain(reader.u16()?),
            name: pool.utf8(reader.u16()?)?,
            descriptor: pool.utf8(reader.u16()?)?,
            flat: false,
            attributes: Attributes::parse(reader)?,
        })
    }

    /// Whether the field belongs to the class rather than to its instances.
    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }
}

impl<'a> MethodInfo<'a> {
    fn parse(reader: &mut Reader<'a>, pool: &Pool<'a>, major: u16) -> Result<Self, FormatError> {
        let FieldInfo { mut flags, name, descriptor, attributes, .. } = FieldInfo::parse(reader, pool)?;
        if name == INITIALIZER {
            // An initializer's other flags mean nothing, and before Java 7 it need not even say that it is static.
            flags = if major < 51 { AccessFlags::STATIC } else { flags & AccessFlags::STATIC };
        }
        let code = attributes.read(pool, "Code", Code::parse)?;
        Ok(MethodInfo { flags, name, descriptor, flat: FlatMarks::default(), code, attributes })
    }

    /// Whether the method has no receiver.
    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }
}

impl<'a> Code<'a> {
    fn parse(reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        let max_stack = reader.u16()?;
        let max_locals = reader.u16()?;
        let length = reader.u32()?;
        if length == 0 || length > u32::from(u16::MAX) {
            return Err(FormatError::malformed(format_args!("Invalid method Code length {length}")));
        }
        Ok(Code {
            max_stack,
            max_locals,
            bytecode: reader.take(length as usize)?,
            handlers: reader.list(|reader| {
                Ok(Handler {
                    start: reader.u16()?,
                    end: reader.u16()?,
                    target: reader.u16()?,
                    catch_type: reader.u16()?,
                })
            })?,
            attributes: Attributes::parse(reader)?,
        })
    }

    /// The instructions in order. Nothing follows an error.
    pub fn instructions(&self) -> impl Iterator<Item = Result<Bytecode<'a>, FormatError>> + use<'a> {
        let code = self.bytecode;
        std::iter::successors(Some(Bytecode::decode(code, 0)), move |previous| {
            let next = previous.as_ref().ok()?.next;
            ((next as usize) < code.len()).then(|| Bytecode::decode(code, next))
        })
    }
}
