//! Rust functions that compiled code calls. The kinds that one takes are read off its type, so they cannot be wrong.

use super::Effect;
use crate::heap::Ref;
use crate::layout::Kind;

/// A Rust function that compiled code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    pub name: &'static str,
    pub address: usize,
    pub parameters: &'static [Kind],
    pub result: Option<Kind>,
    pub effect: Effect,
    /// Whether it may collect, throw or walk the stack. Such a function takes a `Caller` before its parameters.
    pub enters_runtime: bool,
}

/// A type that travels in one machine register.
pub trait Parameter {
    const KIND: Kind;
}

/// What a helper may return.
pub trait Returned {
    const KIND: Option<Kind>;
}

impl Returned for () {
    const KIND: Option<Kind> = None;
}

macro_rules! parameters {
    ($($kind:ident: $($type:ty),*;)*) => {$($(
        impl Parameter for $type {
            const KIND: Kind = Kind::$kind;
        }

        impl Returned for $type {
            const KIND: Option<Kind> = Some(Kind::$kind);
        }
    )*)*};
}

parameters! {
    Int: i32, u32;
    Long: i64, u64, usize;
    Float: f32;
    Double: f64;
    Ref: Ref, Option<Ref>;
}

/// A pointer to a C function whose parameters follow `Prefix`, which is `()` or a tuple of one type.
pub trait Function<Prefix> {
    const PARAMETERS: &'static [Kind];
    const RESULT: Option<Kind>;

    fn address(self) -> usize;
}

macro_rules! functions {
    ($($($parameter:ident)*;)*) => {$(
        functions!(@one [] (), $($parameter)*);
        functions!(@one [First] (First,), $($parameter)*);
    )*};
    (@one [$($first:ident)?] $prefix:ty, $($parameter:ident)*) => {
        impl<$($first,)? $($parameter: Parameter,)* R: Returned> Function<$prefix>
            for extern "C" fn($($first,)? $($parameter),*) -> R
        {
            const PARAMETERS: &'static [Kind] = &[$($parameter::KIND),*];
            const RESULT: Option<Kind> = R::KIND;

            fn address(self) -> usize {
                self as usize
            }
        }
    };
}

functions! {
    A;
    A B;
    A B C;
    A B C D;
    A B C D E;
    A B C D E F;
}

impl Helper {
    pub fn new<Prefix, F: Function<Prefix>>(name: &'static str, function: F, effect: Effect) -> Helper {
        let parameters = F::PARAMETERS;
        let result = F::RESULT;
        Helper { name, address: function.address(), parameters, result, effect, enters_runtime: false }
    }
}
