//! Why bytes are not a class file that byval can load.

use super::{MAJOR_VERSIONS, values};
use std::fmt::Display;

/// `UnsupportedVersion` and `UnsupportedValueVersion` become an `UnsupportedClassVersionError`, the others a
/// `ClassFormatError`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error(
        "class file version {major}.{minor} is not supported: byval reads versions {}.0 to {}.0",
        MAJOR_VERSIONS.start(),
        MAJOR_VERSIONS.end()
    )]
    UnsupportedVersion { major: u16, minor: u16 },
    #[error(
        "{} {} is not supported: byval reads versions {} to {}",
        values::VERSION,
        .0,
        values::VERSIONS.start(),
        values::VERSIONS.end()
    )]
    UnsupportedValueVersion(u16),
    #[error("Truncated class file")]
    Truncated,
    #[error("{0}")]
    Malformed(Box<str>),
}

impl FormatError {
    #[cold]
    pub(super) fn malformed(message: impl Display) -> Self {
        FormatError::Malformed(message.to_string().into())
    }

    /// Whether the file may be well formed, but in a version of the format that byval does not know.
    pub fn is_unsupported_version(&self) -> bool {
        matches!(self, FormatError::UnsupportedVersion { .. } | FormatError::UnsupportedValueVersion(_))
    }
}

/// Returns [`FormatError::Malformed`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::classfile::FormatError::malformed(format_args!($($message)+)));
        }
    };
}
pub(super) use require;
