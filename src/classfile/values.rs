//! The attributes that extend the class format with value classes. Other JVMs ignore them.
//!
//! ```text
//! class   byval.Version        { u2 version }
//! class   byval.Value          { u2 flags }
//! field   byval.Flat           { }
//! method  byval.FlatSignature  { u1 result_is_flat; u1 count; u1 parameter_index[count]
//!                                u1 total; u1 kind[total] }    optional, since version 2
//! ```
//!
//! None of them holds a pool index, so they survive tools that rebuild the pool. The kinds give away a tool that has
//! removed a parameter, which would move a mark to the next.

use std::ops::RangeInclusive;

use super::error::require;
use super::reader::Reader;
use super::{ClassFile, FieldType, FormatError, MethodDescriptor};

pub(super) const VERSION: &str = "byval.Version";
pub(super) const VALUE: &str = "byval.Value";
pub(super) const FLAT: &str = "byval.Flat";
pub(super) const FLAT_SIGNATURE: &str = "byval.FlatSignature";
pub(super) const FIRST_VERSION: u16 = 1;
const VERSION_WITH_KINDS: u16 = 2;
pub(super) const VERSIONS: RangeInclusive<u16> = FIRST_VERSION..=VERSION_WITH_KINDS;

/// Ends the message of every fault that no compiler makes, but a shrinker or an optimizer may.
pub const REWRITING_ADVICE: &str = "if a tool such as ProGuard has rewritten these classes, give it the rules \
    `-dontoptimize -keepattributes byval.* -keepclassmembers class * { *** byval$*(...); }`";

bitflags::bitflags! {
    /// The properties of a value class.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ValueFlags: u16 {
        /// Every variable of the class is read and written whole.
        const ATOMIC = 1;
    }
}

/// The positions of a method that hold a value rather than a reference. Parameters count from 0 in the descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FlatMarks {
    parameters: [u8; 32],
    receiver: bool,
    result: bool,
}

impl FlatMarks {
    /// Whether `this` is flat.
    pub fn receiver(&self) -> bool {
        self.receiver
    }

    /// Whether the result is flat.
    pub fn result(&self) -> bool {
        self.result
    }

    /// Whether a parameter is flat.
    pub fn parameter(&self, index: usize) -> bool {
        self.parameters.get(index / 8).is_some_and(|bits| bits >> (index % 8) & 1 != 0)
    }

    /// Whether nothing is flat.
    pub fn is_empty(&self) -> bool {
        *self == FlatMarks::default()
    }

    /// These marks, with the receiver's replaced.
    #[must_use]
    pub fn with_receiver(self, receiver: bool) -> Self {
        FlatMarks { receiver, ..self }
    }

    /// These marks, with the result's replaced.
    #[must_use]
    pub fn with_result(self, result: bool) -> Self {
        FlatMarks { result, ..self }
    }

    /// These marks and one more parameter, of the at most 255 that a method has.
    #[must_use]
    pub fn with_parameter(mut self, index: usize) -> Self {
        self.parameters[index / 8] |= 1 << (index % 8);
        self
    }

    pub(super) fn parse(reader: &mut Reader, descriptor: &str, version: u16) -> Result<Self, FormatError> {
        let types = MethodDescriptor::parse(descriptor)?;
        let is_class = |position: Option<&FieldType>| matches!(position, Some(FieldType::Object(_)));
        let result = reader.u8()?;
        let count = reader.u8()?;
        require!(
            result == 0 || (result == 1 && is_class(types.result.as_ref())),
            "{FLAT_SIGNATURE} has an illegal mark for the result of {descriptor}"
        );
        let indices = reader.take(count.into())?;
        require!(indices.is_sorted_by(|a, b| a < b), "{FLAT_SIGNATURE} lists parameters out of order");
        if version >= VERSION_WITH_KINDS && !reader.rest().is_empty() {
            let total = reader.u8()?;
            let kinds = reader.take(total.into())?;
            let present = types.parameters.iter().map(|parameter| parameter.to_string().as_bytes()[0]);
            require!(
                present.eq(kinds.iter().copied()),
                "{FLAT_SIGNATURE} was written for other parameters than those of {descriptor}"
            );
        }
        indices.iter().map(|&index| usize::from(index)).try_fold(
            Self::default().with_result(result == 1),
            |marks, index| {
                require!(
                    is_class(types.parameters.get(index)),
                    "{FLAT_SIGNATURE} marks parameter {index} of {descriptor}, which is not of a class type"
                );
                Ok(marks.with_parameter(index))
            },
        )
    }
}

impl ClassFile<'_> {
    pub(super) fn read_value_attributes(&mut self) -> Result<(), FormatError> {
        // A later version may change every other attribute, and may add to this one.
        let mut version = FIRST_VERSION;
        if let Some(body) = self.attributes.find(&self.pool, VERSION) {
            let mut reader = Reader::new(body);
            version = reader.u16()?;
            if !VERSIONS.contains(&version) {
                return Err(FormatError::UnsupportedValueVersion(version));
            }
            reader.finish(VERSION)?;
            self.knows_values = true;
        }
        self.read_marks(version).map_err(|error| FormatError::malformed(format_args!("{error}; {REWRITING_ADVICE}")))
    }

    fn read_marks(&mut self, version: u16) -> Result<(), FormatError> {
        let pool = &self.pool;
        let versioned = |attribute: &str| {
            require!(self.knows_values, "{attribute} attribute in a class without {VERSION}");
            Ok(())
        };
        if let Some(bits) = self.attributes.read(pool, VALUE, Reader::u16)? {
            versioned(VALUE)?;
            self.value = ValueFlags::from_bits(bits);
            require!(self.value.is_some(), "{VALUE} has unknown flags {bits:#x}");
        }
        for field in &mut self.fields {
            if field.attributes.read(pool, FLAT, |_| Ok(()))?.is_some() {
                versioned(FLAT)?;
                require!(
                    field.descriptor.starts_with('L'),
                    "{FLAT} marks {}, which is not of a class type",
                    field.name
                );
                field.flat = true;
            }
        }
        for method in &mut self.methods {
            let descriptor = method.descriptor;
            if let Some(marks) =
                method.attributes.read(pool, FLAT_SIGNATURE, |body| FlatMarks::parse(body, descriptor, version))?
            {
                versioned(FLAT_SIGNATURE)?;
                method.flat = marks;
            }
        }
        Ok(())
    }

    /// Plain javac accepts `@ByValue` and makes an ordinary class, in which `==` and null would mean something else.
    pub(super) fn check_value_annotation(&self) -> Result<(), FormatError> {
        require!(
            self.value.is_some()
                || !self.attributes.lists_annotation(&self.pool, "RuntimeInvisibleAnnotations", "Lbyval/ByValue;"),
            "it is marked @ByValue but was compiled without byval's javac plugin; compile it with `byval compile`, \
             or give javac the jar and the options that `byval jar --help` describes; {REWRITING_ADVICE}"
        );
        Ok(())
    }

    /// Drops every value mark, which leaves the class as another JVM sees it.
    pub fn forget_values(&mut self) {
        self.knows_values = false;
        self.value = None;
        for field in &mut self.fields {
            field.flat = false;
        }
        for method in &mut self.methods {
            method.flat = FlatMarks::default();
        }
    }
}

impl super::MethodInfo<'_> {
    /// Whether it runs on boxes whatever its marks say, as on other JVMs. Deserialization fills a box while methods that
    /// have been given it are running, and a flat copy would not see that.
    pub fn keeps_boxes(&self) -> bool {
        let parameters = self.descriptor.split_once(')').map_or("", |(parameters, _)| parameters);
        self.name != super::CONSTRUCTOR && parameters.contains("Ljava/io/ObjectInputStream;")
    }
}
