//! The standard attributes, decoded when they are asked for.
//!
//! The typed readers treat a malformed attribute as absent: the format check has refused such a class already.

use super::reader::Reader;
use super::{AccessFlags, ClassFile, Code, Constant, FieldInfo, FormatError, MethodInfo, Pool};

/// The attributes of a class, a member or a method body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a> {
    bytes: &'a [u8],
}

/// A row of `BootstrapMethods`, as pool indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

/// A row of `InnerClasses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    pub inner: &'a str,
    /// `None` for a local or anonymous class.
    pub outer: Option<&'a str>,
    /// `None` for an anonymous class.
    pub simple_name: Option<&'a str>,
    pub flags: AccessFlags,
}

/// Where a local or anonymous class is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class: &'a str,
    /// The name and the descriptor, or `None` in an initializer.
    pub method: Option<(&'a str, &'a str)>,
}

/// A row of `Record`.
#[derive(Clone, Copy, Debug)]
pub struct RecordComponent<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub attributes: Attributes<'a>,
}

/// A row of `MethodParameters`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter<'a> {
    pub name: Option<&'a str>,
    pub flags: u16,
}

/// A row of `LocalVariableTable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalVariable<'a> {
    pub start: u16,
    pub length: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub index: u16,
}

impl<'a> Attributes<'a> {
    #[inline]
    pub(super) fn parse(reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            attribute(reader)?;
        }
        Ok(Attributes { bytes: &start[..start.len() - reader.rest().len()] })
    }

    /// The pool index of each attribute's name, and its body.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &'a [u8])> + use<'a> {
        let mut reader = Reader::new(self.bytes);
        std::iter::from_fn(move || attribute(&mut reader).ok())
    }

    #[inline]
    pub(super) fn all(&self, pool: &Pool, name: &str) -> impl Iterator<Item = &'a [u8]> {
        let named = move |index| pool.utf8_bytes(index).is_ok_and(|found| found == name.as_bytes());
        self.iter().filter(move |&(index, _)| named(index)).map(|(_, body)| body)
    }

    /// The body of the first attribute with this name.
    #[inline]
    pub fn find(&self, pool: &Pool, name: &str) -> Option<&'a [u8]> {
        self.all(pool, name).next()
    }

    /// Decodes the whole body of the first attribute with this name.
    #[inline]
    pub(super) fn read<T>(
        &self,
        pool: &Pool,
        name: &str,
        decode: impl FnOnce(&mut Reader<'a>) -> Result<T, FormatError>,
    ) -> Result<Option<T>, FormatError> {
        self.find(pool, name).map(|body| Reader::whole(body, name, decode)).transpose()
    }

    fn get<T>(&self, pool: &Pool<'a>, name: &str, decode: Decode<'a, T>) -> Option<T> {
        self.read(pool, name, |reader| decode(reader, pool)).ok()?
    }

    /// The generic signature.
    pub fn signature(&self, pool: &Pool<'a>) -> Option<&'a str> {
        self.get(pool, "Signature", text)
    }

    /// Whether an annotation that is visible at run time has the type with this descriptor.
    pub fn has_annotation(&self, pool: &Pool, descriptor: &str) -> bool {
        self.lists_annotation(pool, "RuntimeVisibleAnnotations", descriptor)
    }

    pub(super) fn lists_annotation(&self, pool: &Pool, attribute: &str, descriptor: &str) -> bool {
        let search = |mut reader: Reader| -> Result<bool, FormatError> {
            for _ in 0..reader.u16()? {
                if pool.utf8_bytes(reader.u16()?)? == descriptor.as_bytes() {
                    return Ok(true);
                }
                skip_elements(&mut reader)?;
            }
            Ok(false)
        };
        self.find(pool, attribute).is_some_and(|body| search(Reader::new(body)).unwrap_or(false))
    }
}

#[inline]
fn attribute<'a>(reader: &mut Reader<'a>) -> Result<(u16, &'a [u8]), FormatError> {
    let name = reader.u16()?;
    let length = reader.u32()?;
    Ok((name, reader.take(length as usize)?))
}

/// Skips an annotation's elements. They nest to any depth, so the open lists are kept off the machine stack.
fn skip_elements(reader: &mut Reader) -> Result<(), FormatError> {
    let mut open: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![(reader.u16()?, true)];
    while let Some((remaining, named)) = open.pop() {
        if remaining == 0 {
            continue;
        }
        open.push((remaining - 1, named));
        reader.take(if named { 2 } else { 0 })?;
        match (reader.u8()?, reader.u16()?) {
            (b'[', length) => open.push((length, false)),
            (b'@', _) => open.push((reader.u16()?, true)),
            (b'e', _) => _ = reader.u16()?,
            _ => {}
        }
    }
    Ok(())
}

impl<'a> ClassFile<'a> {
    /// The name of the source file, without a directory.
    pub fn source_file(&self) -> Option<&'a str> {
        self.attributes.get(&self.pool, "SourceFile", text)
    }

    /// The class that this one claims as the host of its nest.
    pub fn nest_host(&self) -> Option<&'a str> {
        self.since(55, "NestHost", class)
    }

    /// The classes that this one admits to its nest.
    pub fn nest_members(&self) -> Vec<&'a str> {
        self.since(55, "NestMembers", classes).unwrap_or_default()
    }

    /// Present on a sealed class or interface.
    pub fn permitted_subclasses(&self) -> Option<Vec<&'a str>> {
        self.since(61, "PermittedSubclasses", classes)
    }

    /// Present on a record class.
    pub fn record_components(&self) -> Option<Vec<RecordComponent<'a>>> {
        self.since(60, "Record", record)
    }

    /// Every nested class that this one declares, is, or mentions.
    pub fn inner_classes(&self) -> Vec<InnerClass<'a>> {
        self.attributes.get(&self.pool, "InnerClasses", inner_classes).unwrap_or_default()
    }

    /// Present on a local or anonymous class.
    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'a>> {
        self.since(49, "EnclosingMethod", enclosing_method)
    }

    /// The generic signature of the class.
    pub fn signature(&self) -> Option<&'a str> {
        self.attributes.signature(&self.pool)
    }

    /// The bootstrap method that a dynamic constant or call site names.
    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod> {
        let mut reader = Reader::new(self.attributes.find(&self.pool, "BootstrapMethods")?);
        if index >= reader.u16().ok()? {
            return None;
        }
        for _ in 0..index {
            let [_, _, high, low] = reader.array().ok()?;
            reader.take(2 * usize::from(u16::from_be_bytes([high, low]))).ok()?;
        }
        bootstrap_method(&mut reader).ok()
    }

    /// The initial value of a static field.
    pub fn constant_value(&self, field: &FieldInfo<'a>) -> Option<Constant<'a>> {
        field.attributes.get(&self.pool, "ConstantValue", constant).filter(|_| field.is_static())
    }

    /// The classes in a method's `throws` clause.
    pub fn exceptions(&self, method: &MethodInfo<'a>) -> Vec<&'a str> {
        method.attributes.get(&self.pool, "Exceptions", classes).unwrap_or_default()
    }

    /// The names and modifiers of a method's parameters, if the compiler recorded them.
    pub fn method_parameters(&self, method: &MethodInfo<'a>) -> Option<Vec<MethodParameter<'a>>> {
        method.attributes.get(&self.pool, "MethodParameters", method_parameters)
    }

    /// An attribute means nothing in a class file that is older than it.
    fn since<T>(&self, major: u16, name: &str, decode: Decode<'a, T>) -> Option<T> {
        if self.major < major { None } else { self.attributes.get(&self.pool, name, decode) }
    }
}

impl<'a> Code<'a> {
    /// The source line of the instruction at `pc`.
    pub fn line_at(&self, pool: &Pool, pc: u32) -> Option<u16> {
        let rows =
            self.attributes.all(pool, "LineNumberTable").flat_map(|body| body.get(2..).unwrap_or(&[]).as_chunks().0);
        let lines = rows.map(|&[a, b, c, d]| (u32::from(u16::from_be_bytes([a, b])), u16::from_be_bytes([c, d])));
        // Of several rows that start together, the first describes that instruction and the last those after it.
        let closer = |best: (u32, u16), row: (u32, u16)| if best.0 == pc || row.0 < best.0 { best } else { row };
        lines.filter(|&(start, _)| start <= pc).reduce(closer).map(|(_, line)| line)
    }

    /// The names and ranges of local variables, if the compiler recorded them.
    pub fn local_variables(&self, pool: &Pool<'a>) -> Vec<LocalVariable<'a>> {
        let tables = self.attributes.all(pool, "LocalVariableTable");
        tables.flat_map(|body| local_variables(&mut Reader::new(body), pool).unwrap_or_default()).collect()
    }
}

/// Decodes the body of one kind of attribute.
pub(super) type Decode<'a, T> = fn(&mut Reader<'a>, &Pool<'a>) -> Result<T, FormatError>;

pub(super) fn text<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<&'a str, FormatError> {
    pool.utf8(reader.u16()?)
}

pub(super) fn constant<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Constant<'a>, FormatError> {
    pool.get(reader.u16()?)
}

pub(super) fn class<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<&'a str, FormatError> {
    pool.class_name(reader.u16()?)
}

pub(super) fn classes<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<&'a str>, FormatError> {
    reader.list(|reader| class(reader, pool))
}

pub(super) fn bootstrap_method(reader: &mut Reader) -> Result<BootstrapMethod, FormatError> {
    Ok(BootstrapMethod { handle: reader.u16()?, arguments: reader.list(Reader::u16)? })
}

pub(super) fn record<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<RecordComponent<'a>>, FormatError> {
    reader.list(|reader| {
        let name = text(reader, pool)?;
        let descriptor = text(reader, pool)?;
        Ok(RecordComponent { name, descriptor, attributes: Attributes::parse(reader)? })
    })
}

pub(super) fn inner_classes<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<InnerClass<'a>>, FormatError> {
    reader.list(|reader| {
        Ok(InnerClass {
            inner: class(reader, pool)?,
            outer: reader.optional_index(|index| pool.class_name(index))?,
            simple_name: reader.optional_index(|index| pool.utf8(index))?,
            flags: AccessFlags::from_bits_retain(reader.u16()?),
        })
    })
}

pub(super) fn enclosing_method<'a>(
    reader: &mut Reader<'a>,
    pool: &Pool<'a>,
) -> Result<EnclosingMethod<'a>, FormatError> {
    Ok(EnclosingMethod {
        class: class(reader, pool)?,
        method: reader.optional_index(|index| pool.name_and_type(index))?,
    })
}

fn method_parameters<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<MethodParameter<'a>>, FormatError> {
    (0..reader.u8()?)
        .map(|_| Ok(MethodParameter { name: reader.optional_index(|index| pool.utf8(index))?, flags: reader.u16()? }))
        .collect()
}

pub(super) fn local_variables<'a>(
    reader: &mut Reader<'a>,
    pool: &Pool<'a>,
) -> Result<Vec<LocalVariable<'a>>, FormatError> {
    reader.list(|reader| {
        Ok(LocalVariable {
            start: reader.u16()?,
            length: reader.u16()?,
            name: text(reader, pool)?,
            descriptor: text(reader, pool)?,
            index: reader.u16()?,
        })
    })
}
