//! The code of a native method, which is bound only to a method whose descriptor it fits.

use crate::classfile::FieldType;
use crate::layout::Scalar;
use crate::runtime::{Method, Result, Slots, Thread};

/// It gets a slot for each argument, the receiver first, and never sees a flat value.
type Code = dyn Fn(&'static Thread, &Slots) -> Result<u64> + Sync;

/// Code for a native method, with what it expects of that method.
#[derive(Clone, Copy)]
pub struct Native {
    code: &'static Code,
    expects: Expectation,
}

#[derive(Clone, Copy)]
enum Expectation {
    Method(&'static Method),
    Types { parameters: &'static [NativeType], result: NativeType },
}

/// The Java types that a parameter or the result of a native may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeType {
    /// A parameter that it does not read, or a result that is zero.
    Any,
    /// No result.
    Void,
    /// This primitive, or for `Scalar::Ref` any reference.
    Scalar(Scalar),
    /// Any primitive.
    Primitive,
    /// The class of this name.
    Class(&'static str),
}

impl NativeType {
    /// `None` is `void`.
    fn matches(self, declared: Option<FieldType<'_>>) -> bool {
        let scalar = declared.map(Scalar::from);
        match self {
            NativeType::Any => true,
            NativeType::Void => declared.is_none(),
            NativeType::Scalar(expected) => scalar == Some(expected),
            NativeType::Primitive => scalar.is_some_and(|scalar| scalar != Scalar::Ref),
            NativeType::Class(expected) => matches!(declared, Some(FieldType::Object(name)) if name == expected),
        }
    }
}

impl Native {
    /// Code for any method whose parameters, the receiver first, begin with these types.
    ///
    /// # Safety
    /// The code must read only slots of these types, and return one of the result's.
    pub unsafe fn of_types(
        parameters: &'static [NativeType],
        result: NativeType,
        code: impl Fn(&'static Thread, &Slots) -> Result<u64> + Sync + 'static,
    ) -> Native {
        Native { code: Box::leak(Box::new(code)), expects: Expectation::Types { parameters, result } }
    }

    /// Code that was made from the descriptor of one method.
    ///
    /// # Safety
    /// The code must read its slots and return its result as that descriptor says.
    pub unsafe fn of_method(
        method: &'static Method,
        code: impl Fn(&'static Thread, &Slots) -> Result<u64> + Send + Sync + 'static,
    ) -> Native {
        Native { code: method.class().arena.alloc(code), expects: Expectation::Method(method) }
    }

    /// Whether it may be the code of this method.
    pub(in crate::runtime) fn fits(&self, method: &Method) -> bool {
        let (parameters, result) = match self.expects {
            Expectation::Method(only) => return only == method,
            Expectation::Types { parameters, result } => (parameters, result),
        };
        let descriptor = method.parsed_descriptor();
        let receiver = (!method.is_static()).then(|| FieldType::Object(method.class().name));
        let mut declared = receiver.into_iter().chain(descriptor.parameters.iter().copied());
        let widens =
            matches!((result, descriptor.result), (NativeType::Class(_), Some(FieldType::Object("java/lang/Object"))));
        parameters.iter().all(|expected| declared.next().is_some_and(|found| expected.matches(Some(found))))
            && (widens || result.matches(descriptor.result))
    }

    /// Runs the code. A reference that it returns is good until the next safepoint.
    ///
    /// # Safety
    /// `arguments` must be the slots of an active frame of the method that this was bound to.
    #[inline]
    pub unsafe fn run(&self, thread: &'static Thread, arguments: &Slots) -> Result<u64> {
        (self.code)(thread, arguments)
    }
}
