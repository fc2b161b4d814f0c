//! The words that JNI functions take and return, as Rust types.

use std::ffi::{CStr, c_char};

use crate::classfile::decode_modified_utf8;
use crate::heap::{Elements, Local, Primitive, Ref};
use crate::jdk::env::{Env, JObject};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Class, Field, JavaValue, Method, Result, Slot, Thread};

/// Makes the address of a JNI function of `|thread, name: Type, ...| Ok(result)`. The parameters are those after the
/// `JNIEnv`, and may stop early. Each is [`FromC`], and the result is [`ToC`].
macro_rules! function {
    (|$thread:tt $(, $name:tt: $type:ty)* $(,)?| $body:expr) => {{
        unsafe extern "C" fn function(_: usize, a: u64, b: u64, c: u64, d: u64) -> $crate::platform::foreign::Returned {
            use $crate::jdk::env::Env;
        use $crate::jdk::jni::convert;
            Env::call_in(&mut |thread| {
                let mut _words = [a, b, c, d].into_iter();
                // SAFETY: the JNI specification makes the caller pass a word of this type.
                $(let $name: $type = unsafe { convert::FromC::from_c(thread, _words.next().unwrap_or(0)) }?;)*
                convert::apply(thread, |$thread| $body)
            })
        }
        function as *const () as usize
    }};
}
pub(super) use function;

/// For [`function`]: runs its body, and converts the result.
pub fn apply<R: ToC>(thread: &'static Thread, body: impl FnOnce(&'static Thread) -> Result<R>) -> Result<u64> {
    Ok(body(thread)?.to_c(thread))
}

/// What a JNI function can take. A global reference does not keep its object in place, so a function that may reach a
/// safepoint takes a [`Local`].
pub trait FromC: Sized {
    /// # Safety
    /// `word` is what JNI passes for this type.
    unsafe fn from_c(thread: &'static Thread, word: u64) -> Result<Self>;
}

/// What a JNI function can return. An object becomes a new local reference.
pub trait ToC {
    fn to_c(self, thread: &'static Thread) -> u64;
}

macro_rules! from_c {
    ($($type:ty: |$thread:tt, $word:ident| $value:expr;)*) => {$(
        impl FromC for $type {
            #[allow(unused_unsafe)]
            unsafe fn from_c($thread: &'static Thread, $word: u64) -> Result<$type> {
                // SAFETY: the caller's promise about the word.
                Ok(unsafe { $value })
            }
        }
    )*};
}

/// The UTF-16 of a C string in modified UTF-8.
pub struct Text(pub Vec<u16>);

/// Memory that C has passed, or null. JNI makes the caller see to it that it suits what the function does with it.
#[derive(Clone, Copy)]
pub struct Buffer(*mut u8);

impl Buffer {
    /// A copy in C's heap, with a zero at the end.
    pub fn copy_of<T>(items: &[T]) -> Option<Buffer> {
        // SAFETY: `calloc` takes any size.
        let copy = Buffer(unsafe { libc::calloc(items.len() + 1, size_of::<T>()) }.cast());
        copy.fill(items);
        (!copy.0.is_null()).then_some(copy)
    }

    /// Frees what [`Buffer::copy_of`] has made.
    pub fn free(self) {
        // SAFETY: C passes back what `copy_of` made.
        unsafe { libc::free(self.0.cast()) }
    }

    /// Writes items at its start, unless it is null.
    pub fn fill<T>(self, items: &[T]) {
        if !self.0.is_null() {
            // SAFETY: C has made room for them.
            unsafe { std::ptr::copy(items.as_ptr().cast(), self.0, size_of_val(items)) }
        }
    }

    /// Its first `count` items.
    pub fn items<'a, T: Primitive>(self, count: i32) -> &'a [T] {
        // SAFETY: C has passed that many.
        if count > 0 { unsafe { std::slice::from_raw_parts(self.0.cast(), count as usize) } } else { &[] }
    }

    /// Overwrites bytes of an array with as many of its own.
    pub fn copy_to(self, bytes: Elements<u8>) {
        // SAFETY: C has passed that many.
        unsafe { std::ptr::copy(self.0, bytes.as_ptr(), bytes.count()) }
    }
}

from_c! {
    u64: |_, word| word;
    i32: |_, word| word as i32;
    Buffer: |_, word| Buffer(word as *mut u8);
    JObject: |_, word| JObject::from_word(word);
    Option<Ref>: |_, word| JObject::from_word(word).get();
    Ref: |thread, word| thread.non_null(JObject::from_word(word).get())?;
    Option<Local>: |thread, word| JObject::from_word(word).get().map(|object| thread.hold(object));
    Local: |thread, word| thread.hold(Ref::from_c(thread, word)?);
    &'static Class: |thread, word| Class::from_mirror(Ref::from_c(thread, word)?);
    &'static Method: |_, word| &*(word as *const Method);
    &'static Field: |_, word| &*(word as *const Field);
    Option<Text>: |_, word| (word != 0).then(|| decode(CStr::from_ptr(word as *const c_char).to_bytes()));
    Option<String>: |thread, word| Option::<Text>::from_c(thread, word)?.map(|text| String::from_utf16_lossy(&text.0));
    String: |thread, word| Option::<String>::from_c(thread, word)?.unwrap_or_default();
}

/// Libraries also pass plain UTF-8, and now and then bytes that are neither.
fn decode(bytes: &[u8]) -> Text {
    Text(decode_modified_utf8(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes).encode_utf16().collect()))
}

/// Without a zero at the end.
pub fn encode_modified_utf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        let tail = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3F;
        match unit {
            0x01..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}

macro_rules! to_c {
    ($($type:ty: |$thread:tt, $value:tt| $word:expr;)*) => {$(
        impl ToC for $type {
            fn to_c(self, $thread: &'static Thread) -> u64 {
                let $value = self;
                $word
            }
        }
    )*};
}

to_c! {
    (): |_, ()| 0;
    bool: |_, truth| truth.into();
    i32: |_, number| number.slot();
    u64: |_, word| word;
    Buffer: |_, buffer| buffer.0 as u64;
    JObject: |_, object| object.word();
    Local: |_, object| Env::add_local(object).word();
    Ref: |thread, object| thread.hold(object).to_c(thread);
    JavaValue<'_>: |thread, value| match value.kind() {
        Kind::Ref => value.into_object().to_c(thread),
        _ => value.slot(),
    };
    // Mirrors never move, so they need no keeping.
    &'static Class: |_, class| class.mirror().slot();
    &'static Method: |_, method| std::ptr::from_ref(method) as u64;
    &'static Field: |_, field| std::ptr::from_ref(field) as u64;
}

impl<T: ToC> ToC for Option<T> {
    fn to_c(self, thread: &'static Thread) -> u64 {
        self.map_or(0, |value| value.to_c(thread))
    }
}

/// A Java value that C has passed.
///
/// # Safety
/// For a reference, `word` is a `jobject`.
pub unsafe fn value_from_c(thread: &'static Thread, scalar: Scalar, word: u64) -> JavaValue<'static> {
    match scalar {
        // SAFETY: the caller's promise.
        Scalar::Ref => unsafe { JObject::from_word(word) }.get().map(|object| thread.hold(object)).into(),
        Scalar::Boolean => (word as u8 != 0).into(),
        _ => JavaValue::primitive(scalar.kind(), scalar.narrow(word)),
    }
}
