//! How a native method is written in Rust: its arguments and its result have Rust types, which are checked and converted.

use std::cell::Cell;

use crate::heap::{Handle, Local, Ref};
use crate::layout::Scalar;
use crate::runtime::{
    Class, FromSlot, Loader, Method, Native, NativeType, Result, Slot, Slots, Thread, known, strings,
};

/// The internal name of a method's class, and its own.
pub fn names(method: &Method) -> (&'static str, &'static str) {
    (method.class().name, method.name)
}

/// Makes a native of `|thread, name: Type, ...| Ok(result)`. The parameters are the method's, the receiver first, and
/// may stop early. Each is an [`Argument`], the result is an [`Outcome`], and the closure may capture. Binding checks
/// these types against the method's descriptor.
macro_rules! native {
    (|$thread:tt $(, $name:tt: $type:ty)* $(,)?| $body:expr) => {{
        let (result, code) = $crate::jdk::natives::converting(move |thread, _arguments| {
            let mut _slots = _arguments.iter();
            // SAFETY: binding has found a parameter of this type, and the method's frame holds it.
            $(let $name: $type = unsafe {
                $crate::jdk::natives::Argument::take(thread, _slots.next().expect("the method has it"))
            }?;)*
            let $thread = thread;
            $body
        });
        let parameters = const { &[$(<$type as $crate::jdk::natives::Argument>::TYPE),*] };
        // SAFETY: the types are those of the conversions that the code makes.
        unsafe { $crate::runtime::Native::of_types(parameters, result, code) }
    }};
}
pub(crate) use native;

/// For [`native`]: the type of a result, and code that returns it as a slot.
pub fn converting<R: Outcome>(
    code: impl Fn(&'static Thread, &Slots) -> Result<R> + Sync + 'static,
) -> (NativeType, impl Fn(&'static Thread, &Slots) -> Result<u64> + Sync + 'static) {
    (R::TYPE, move |thread, arguments: &Slots| code(thread, arguments)?.give(thread))
}

/// A native that always returns the same.
pub fn constant(result: impl Outcome + Copy + Sync + 'static) -> Native {
    native!(|_| Ok(result))
}

/// A native that does nothing, and returns nothing, zero or null.
pub fn zero() -> Native {
    constant(Zero)
}

/// A `String[]`.
pub fn string_array<T: AsRef<str>>(
    thread: &'static Thread,
    texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<Local> {
    thread.collect_array(known().string, texts.into_iter(), |text| strings::new(thread, text.as_ref()))
}

/// What a native can take. A type that has no room for null throws `NullPointerException`.
pub trait Argument<'frame>: Sized {
    const TYPE: NativeType;

    /// # Safety
    /// The slot must be an argument of that type in an active frame.
    unsafe fn take(thread: &'static Thread, slot: &'frame Cell<u64>) -> Result<Self>;
}

/// What a native can return.
///
/// # Safety
/// `give` must make a slot of the stated type.
pub unsafe trait Outcome {
    const TYPE: NativeType;

    /// A reference in the slot is good until the next safepoint.
    fn give(self, thread: &'static Thread) -> Result<u64>;
}

/// A parameter of any type that the native does not read.
pub struct Unused;

/// The zero of whatever type the method returns, if any.
#[derive(Clone, Copy)]
pub struct Zero;

/// The slot of any primitive, for a native that serves several methods and knows each one's type.
#[derive(Clone, Copy)]
pub struct Bits(pub u64);

macro_rules! takes {
    ($frame:lifetime; $($type:ty as $native_type:expr, |$thread:tt, $slot:tt| $value:expr;)*) => {$(
        impl<$frame> Argument<$frame> for $type {
            const TYPE: NativeType = $native_type;

            #[inline(always)]
            #[allow(unused_unsafe, reason = "only references need the promise")]
            unsafe fn take($thread: &'static Thread, $slot: &$frame Cell<u64>) -> Result<$type> {
                // SAFETY: the caller's promise. A frame's references stay in place.
                Ok(unsafe { $value })
            }
        }
    )*};
}

macro_rules! gives {
    ($($type:ty as $native_type:expr, |$thread:tt, $value:tt| $slot:expr;)*) => {$(
        // SAFETY: each row pairs a type with the conversion to it.
        unsafe impl Outcome for $type {
            const TYPE: NativeType = $native_type;

            #[inline(always)]
            fn give(self, $thread: &'static Thread) -> Result<u64> {
                let $value = self;
                Ok($slot)
            }
        }
    )*};
}

macro_rules! primitives {
    ($($type:ty as $scalar:ident),*) => {
        takes!('frame; $($type as NativeType::Scalar(Scalar::$scalar), |_, slot| FromSlot::from_slot(slot.get());)*);
        gives!($($type as NativeType::Scalar(Scalar::$scalar), |_, number| number.slot();)*);
    };
}

const REFERENCE: NativeType = NativeType::Scalar(Scalar::Ref);
const CLASS: NativeType = NativeType::Class("java/lang/Class");
const LOADER: NativeType = NativeType::Class("java/lang/ClassLoader");
const STRING: NativeType = NativeType::Class("java/lang/String");

primitives!(bool as Boolean, i8 as Byte, i32 as Int, i64 as Long, u64 as Long, f32 as Float, f64 as Double);

takes! {
    'frame;
    Unused as NativeType::Any, |_, _| Unused;
    Bits as NativeType::Primitive, |_, slot| Bits(slot.get());
    Option<Handle<'frame>> as REFERENCE, |_, slot| Option::from_slot(slot.get()).map(|object| Handle::pinned(object));
    Handle<'frame> as REFERENCE, |thread, slot| thread.non_null(Argument::take(thread, slot)?)?;
    &'static Class as CLASS, |thread, slot| Class::from_mirror(*Handle::take(thread, slot)?);
    &'static Loader as LOADER, |_, slot| Loader::of(Option::from_slot(slot.get()));
    Option<String> as STRING, |_, slot| Option::from_slot(slot.get()).map(strings::text);
    String as STRING, |thread, slot| strings::text(*Handle::take(thread, slot)?);
}

gives! {
    () as NativeType::Void, |_, ()| 0;
    Zero as NativeType::Any, |_, _| 0;
    Bits as NativeType::Primitive, |_, bits| bits.0;
    Ref as REFERENCE, |_, object| object.slot();
    Local as REFERENCE, |_, object| object.slot();
    &'static Class as CLASS, |_, class| class.mirror().slot();
    &'static Loader as LOADER, |_, loader| loader.object().slot();
    &str as STRING, |thread, text| strings::new(thread, text)?.slot();
    String as STRING, |thread, text| strings::new(thread, &text)?.slot();
}

// SAFETY: zero is a slot of every type. For a reference it is null.
unsafe impl<T: Outcome> Outcome for Option<T> {
    const TYPE: NativeType = T::TYPE;

    #[inline(always)]
    fn give(self, thread: &'static Thread) -> Result<u64> {
        self.map_or(Ok(0), |value| value.give(thread))
    }
}
