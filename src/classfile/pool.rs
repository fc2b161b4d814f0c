//! The constant pool: an index into the class file's bytes, whose entries are decoded on demand.

use std::collections::BTreeSet;
use std::fmt;

use parking_lot::Mutex;

use ascii::AsciiStr;

use super::FormatError;
use super::error::require;
use super::reader::Reader;

/// The first byte of each kind of entry.
pub(super) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// The offset of entry 0, and of the entry after a `long` or a `double`.
const UNUSABLE: u32 = u32::MAX;

/// The constants of one class.
#[derive(Clone, Debug)]
pub struct Pool<'a> {
    bytes: &'a [u8],
    offsets: Box<[u32]>,
    /// Where the names go that the bytes do not spell out.
    pub names: &'a dyn NameStore,
    /// A class name, and what class entries give in its place.
    pub(super) alias: Option<(&'a str, &'a str)>,
}

/// A decoded entry of the pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a str),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    /// A class name, or the descriptor of an array type.
    Class(&'a str),
    /// The index of the text, for [`Pool::utf16`].
    String(u16),
    Field(MemberRef<'a>),
    /// A method of a class or of an interface.
    Method(MemberRef<'a>),
    NameAndType {
        name: &'a str,
        descriptor: &'a str,
    },
    /// `member` is the index of a field or a method.
    MethodHandle {
        kind: HandleKind,
        member: u16,
    },
    MethodType(&'a str),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a str),
    Package(&'a str),
}

/// A symbolic reference to a field or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub is_interface: bool,
}

/// A constant or a call site that a bootstrap method computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The index for [`ClassFile::bootstrap_method`](super::ClassFile::bootstrap_method).
    pub bootstrap: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
}

/// What a method handle constant does with its member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HandleKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl HandleKind {
    /// The kind that class files and `java.lang.invoke` give this number.
    pub fn from_number(number: u8) -> Option<Self> {
        use HandleKind::*;
        let members = [GetField, GetStatic, PutField, PutStatic];
        let calls = [InvokeVirtual, InvokeStatic, InvokeSpecial, NewInvokeSpecial, InvokeInterface];
        members.into_iter().chain(calls).find(|&kind| kind as u8 == number)
    }

    /// Whether the member is a field.
    pub fn is_field(self) -> bool {
        self as u8 <= HandleKind::PutStatic as u8
    }
}

impl<'a> Pool<'a> {
    pub(super) fn parse(reader: &mut Reader<'a>, names: &'a dyn NameStore) -> Result<Self, FormatError> {
        let count = usize::from(reader.u16()?);
        let bytes = reader.rest();
        require!(count > 0, "Illegal constant pool size 0");
        require!(u32::try_from(bytes.len()).is_ok(), "Class file of 4 GB or more");
        let mut offsets = vec![UNUSABLE; count].into_boxed_slice();
        let mut index = 1;
        while index < count {
            offsets[index] = (bytes.len() - reader.rest().len()) as u32;
            let length = match reader.u8()? {
                tag::UTF8 => usize::from(reader.u16()?),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => 2,
                tag::METHOD_HANDLE => 3,
                tag::INTEGER | tag::FLOAT | tag::FIELD..=tag::NAME_AND_TYPE | tag::DYNAMIC | tag::INVOKE_DYNAMIC => 4,
                tag::LONG | tag::DOUBLE => {
                    index += 1;
                    require!(index < count, "Invalid constant pool entry {}", index - 1);
                    8
                }
                unknown => return Err(FormatError::malformed(format_args!("Unknown constant tag {unknown}"))),
            };
            reader.take(length)?;
            index += 1;
        }
        Ok(Pool { bytes, offsets, names, alias: None })
    }

    /// One more than the highest index.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether there is nothing but the unusable entry 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 1
    }

    /// The indices that have an entry.
    pub fn indices(&self) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).zip(&self.offsets).filter(|&(_, &offset)| offset != UNUSABLE).map(|(index, _)| index)
    }

    /// Decodes an entry of any kind.
    pub fn get(&self, index: u16) -> Result<Constant<'a>, FormatError> {
        let (tag, mut body) = self.entry(index).ok_or_else(|| invalid(index, "a constant"))?;
        Ok(match tag {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(i32::from_be_bytes(body.array()?)),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(body.array()?)),
            tag::LONG => Constant::Long(i64::from_be_bytes(body.array()?)),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(body.array()?)),
            tag::CLASS => Constant::Class(self.class_name(index)?),
            tag::STRING => Constant::String(body.u16()?),
            tag::FIELD => Constant::Field(self.member(index)?),
            tag::METHOD | tag::INTERFACE_METHOD => Constant::Method(self.member(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            tag::METHOD_HANDLE => {
                let kind = HandleKind::from_number(body.u8()?).ok_or_else(|| invalid(index, "a method handle"))?;
                Constant::MethodHandle { kind, member: body.u16()? }
            }
            tag::METHOD_TYPE => Constant::MethodType(self.utf8(body.u16()?)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic(index)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic(index)?),
            tag::MODULE => Constant::Module(self.utf8(body.u16()?)?),
            _ => Constant::Package(self.utf8(body.u16()?)?),
        })
    }

    /// The bytes of a text entry, in modified UTF-8.
    #[inline]
    pub fn utf8_bytes(&self, index: u16) -> Result<&'a [u8], FormatError> {
        let Some((tag::UTF8, mut body)) = self.entry(index) else { return Err(invalid(index, "text")) };
        let length = body.u16()?;
        body.take(length.into())
    }

    /// A text entry as a name. An unpaired surrogate becomes U+FFFD; [`Pool::utf16`] is exact.
    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a str, FormatError> {
        AsciiStr::from_ascii(self.utf8_bytes(index)?).map(AsciiStr::as_str).or_else(|_| self.converted(index))
    }

    /// Beyond ASCII, which nearly all names are, the encoding is not quite UTF-8, so such text gets a copy.
    #[cold]
    fn converted(&self, index: u16) -> Result<&'a str, FormatError> {
        Ok(self.names.intern(String::from_utf16_lossy(&self.utf16(index)?)))
    }

    /// The code units of a text entry, or of a string constant.
    pub fn utf16(&self, index: u16) -> Result<Vec<u16>, FormatError> {
        let bytes = match self.entry(index) {
            Some((tag::STRING, mut body)) => self.utf8_bytes(body.u16()?)?,
            _ => self.utf8_bytes(index)?,
        };
        decode_modified_utf8(bytes).ok_or_else(|| FormatError::malformed("Illegal UTF8 string in constant pool"))
    }

    /// The name in a class entry, which for an array type is its descriptor.
    pub fn class_name(&self, index: u16) -> Result<&'a str, FormatError> {
        let Some((tag::CLASS, mut body)) = self.entry(index) else { return Err(invalid(index, "a class")) };
        let name = self.utf8(body.u16()?)?;
        Ok(match self.alias {
            Some((declared, alias)) if declared == name => alias,
            _ => name,
        })
    }

    /// The name and the descriptor in a name-and-type entry.
    pub fn name_and_type(&self, index: u16) -> Result<(&'a str, &'a str), FormatError> {
        let Some((tag::NAME_AND_TYPE, mut body)) = self.entry(index) else {
            return Err(invalid(index, "a name and type"));
        };
        Ok((self.utf8(body.u16()?)?, self.utf8(body.u16()?)?))
    }

    /// A reference to a field or a method.
    pub fn member(&self, index: u16) -> Result<MemberRef<'a>, FormatError> {
        let Some((tag @ tag::FIELD..=tag::INTERFACE_METHOD, mut body)) = self.entry(index) else {
            return Err(invalid(index, "a field or method"));
        };
        let class_index = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.u16()?)?;
        let class = self.class_name(class_index)?;
        Ok(MemberRef { class_index, class, name, descriptor, is_interface: tag == tag::INTERFACE_METHOD })
    }

    /// A dynamically computed constant or call site.
    pub fn dynamic(&self, index: u16) -> Result<DynamicRef<'a>, FormatError> {
        let Some((tag::DYNAMIC | tag::INVOKE_DYNAMIC, mut body)) = self.entry(index) else {
            return Err(invalid(index, "a dynamic constant or call site"));
        };
        let bootstrap = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.u16()?)?;
        Ok(DynamicRef { bootstrap, name, descriptor })
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index))?;
        let (&tag, body) = self.bytes.get(offset as usize..)?.split_first()?;
        Some((tag, Reader::new(body)))
    }
}

/// Keeps the names that no class file spells out, for as long as the classes that need them.
pub trait NameStore: Sync + fmt::Debug {
    /// Its one copy of a name.
    fn intern(&self, name: String) -> &str;
}

/// The store for classes that are only looked at, and not loaded. It never lets a name go.
#[derive(Debug)]
pub(super) struct LastingNames;

impl NameStore for LastingNames {
    fn intern(&self, name: String) -> &str {
        static COPIES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut copies = COPIES.lock();
        let copy = copies.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
        copies.insert(copy);
        copy
    }
}

/// The code units of text as class files and JNI encode it.
pub fn decode_modified_utf8(mut rest: &[u8]) -> Option<Vec<u16>> {
    let bits = |byte: u8, mask: u8, shift: u32| u16::from(byte & mask) << shift;
    let mut units = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let (unit, length) = match *rest {
            [a @ 0x01..=0x7F, ..] => (u16::from(a), 1),
            [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => (bits(a, 0x1F, 6) | bits(b, 0x3F, 0), 2),
            [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                (bits(a, 0x0F, 12) | bits(b, 0x3F, 6) | bits(c, 0x3F, 0), 3)
            }
            _ => return None,
        };
        units.push(unit);
        rest = &rest[length..];
    }
    Some(units)
}

#[cold]
fn invalid(index: u16, expected: &str) -> FormatError {
    FormatError::malformed(format_args!("Invalid constant pool index {index}: expected {expected}"))
}
