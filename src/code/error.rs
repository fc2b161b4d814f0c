//! Why a method cannot be run.

use std::fmt::Display;

use super::Failure;
use crate::classfile::{ClassFile, FormatError, MethodInfo, REWRITING_ADVICE};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    /// The code breaks a rule, or exceeds a limit.
    #[error("{0}")]
    Rejected(Box<str>),
    /// A table that describes the code is damaged, which is a `ClassFormatError`.
    #[error("{0}")]
    Malformed(Box<str>),
    /// The [`Hierarchy`](super::Hierarchy) could not load a class, and holds the error to throw.
    #[error("a class that verification needs cannot be loaded")]
    Unloadable(Failure),
}

pub(super) type Result<T> = std::result::Result<T, VerifyError>;

impl VerifyError {
    #[cold]
    pub(super) fn rejected(reason: impl Display) -> Self {
        VerifyError::Rejected(reason.to_string().into())
    }

    #[cold]
    pub(super) fn located(self, class: &ClassFile, method: &MethodInfo, pc: u32) -> Self {
        let locate =
            |reason| format!("{reason} in {}.{}{} at offset {pc}", class.name, method.name, method.descriptor).into();
        match self {
            VerifyError::Rejected(reason) => VerifyError::Rejected(locate(reason)),
            VerifyError::Malformed(reason) => VerifyError::Malformed(locate(reason)),
            VerifyError::Unloadable(_) => self,
        }
    }

    /// For code that any JVM would accept, but that misuses values.
    #[cold]
    pub(super) fn with_rewriting_advice(self) -> Self {
        match self {
            VerifyError::Rejected(reason) => Self::rejected(format_args!("{reason}; {REWRITING_ADVICE}")),
            other => other,
        }
    }

    /// Puts the blame on a table rather than on the code.
    #[cold]
    pub(super) fn in_table(self) -> Self {
        if let VerifyError::Rejected(reason) = self { VerifyError::Malformed(reason) } else { self }
    }
}

impl From<FormatError> for VerifyError {
    #[cold]
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::Truncated => Self::rejected("Truncated code or stack map"),
            other => Self::rejected(other),
        }
    }
}

impl From<Failure> for VerifyError {
    fn from(failure: Failure) -> Self {
        VerifyError::Unloadable(failure)
    }
}

/// Returns [`VerifyError::Rejected`].
macro_rules! reject {
    ($($reason:tt)+) => { return Err($crate::code::VerifyError::rejected(format_args!($($reason)+))) };
}

/// Returns [`VerifyError::Rejected`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            $crate::code::error::reject!($($reason)+);
        }
    };
}

pub(super) use {ensure, reject};
