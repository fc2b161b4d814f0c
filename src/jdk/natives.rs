//! The native methods that are written in Rust. Each topic has a table: a function that matches on [`names`] and is
//! asked once for each native method of a boot class, at its first call. What no table knows is looked for in C.

use super::{
    assertions, boot_loader, class_loading, foreign, invoke, management, modules, objects, references, reflection,
    signals, stack_walker, system, thread_states, threads, traces, unsafe_memory, unsafe_runtime,
};
use crate::heap::Ref;
use crate::runtime::{Class, Loader, Method, Native, Result, Slot, Slots, Thread, known, strings};

const TABLES: &[fn(&'static Method) -> Option<Native>] = &[
    objects::natives,
    system::natives,
    threads::natives,
    thread_states::natives,
    traces::natives,
    stack_walker::natives,
    class_loading::natives,
    modules::natives,
    boot_loader::natives,
    references::natives,
    signals::natives,
    assertions::natives,
    management::natives,
    foreign::natives,
    unsafe_memory::natives,
    unsafe_runtime::natives,
    reflection::natives,
    invoke::natives,
];

pub fn find(method: &'static Method) -> Option<Native> {
    if !method.class().loader.is_boot() {
        return None;
    }
    let (class, name) = names(method);
    // These would register functions of HotSpot's.
    if name == "registerNatives" && (class.starts_with("java/lang/") || class.starts_with("jdk/internal/")) {
        return Some(constant(()));
    }
    TABLES.iter().find_map(|table| table(method))
}

/// The internal name of a method's class, and its own.
pub fn names(method: &Method) -> (&'static str, &'static str) {
    (method.class().name, method.name)
}

/// Makes a native of `|thread, name: Type, ...| Ok(result)`. The parameters are the method's, the receiver first, and
/// may stop early. Each is an [`Argument`], the result is an [`Outcome`], and the closure may capture.
macro_rules! native {
    (|$thread:tt $(, $name:tt: $type:ty)* $(,)?| $body:expr) => {
        $crate::jdk::natives::from_closure(move |thread, _arguments| {
            let mut _slots = _arguments.iter().map(std::cell::Cell::get);
            $(let $name: $type = $crate::jdk::natives::Argument::take(thread, _slots.next().unwrap_or_default())?;)*
            let $thread = thread;
            $body
        })
    };
}
pub(super) use native;

pub fn from_closure<R: Outcome>(code: impl Fn(&'static Thread, &Slots) -> Result<R> + Sync + 'static) -> Native {
    Box::leak(Box::new(move |thread, arguments: &Slots| code(thread, arguments)?.give(thread)))
}

/// A native that always returns the same.
pub fn constant(result: impl Slot) -> Native {
    let slot = result.slot();
    native!(|_| Ok(slot))
}

/// A `String[]`.
pub fn string_array<T: AsRef<str>>(
    thread: &'static Thread,
    texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<Ref> {
    thread.collect_array(known().string, texts.into_iter(), |text| strings::new(thread, text.as_ref()).map(Some))
}

/// What a native can take. `u64` is the slot itself. A type that has no room for null throws `NullPointerException`.
pub trait Argument: Sized {
    fn take(thread: &'static Thread, slot: u64) -> Result<Self>;
}

/// What a native can return.
pub trait Outcome {
    fn give(self, thread: &'static Thread) -> Result<u64>;
}

macro_rules! conversions {
    ($($type:ty: $take:expr, $give:expr;)*) => {$(
        impl Argument for $type {
            #[inline(always)]
            fn take(thread: &'static Thread, slot: u64) -> Result<$type> {
                let take: fn(&'static Thread, u64) -> Result<$type> = $take;
                take(thread, slot)
            }
        }

        impl Outcome for $type {
            #[inline(always)]
            fn give(self, thread: &'static Thread) -> Result<u64> {
                let give: fn(&'static Thread, $type) -> Result<u64> = $give;
                give(thread, self)
            }
        }
    )*};
    ($($type:ty),*) => { conversions!($($type: |_, slot| Ok(Slot::from_slot(slot)), |_, value| Ok(value.slot());)*); };
}

conversions!((), bool, i8, u16, i16, i32, i64, u64, f32, f64);
conversions! {
    Ref: |thread, slot| thread.non_null(Slot::from_slot(slot)), |_, object| Ok(object.slot());
    &'static Class: |thread, slot| Ref::take(thread, slot).map(Class::from_mirror),
        |_, class| Ok(class.mirror().slot());
    &'static Loader: |_, slot| Ok(Loader::of(Slot::from_slot(slot))), |_, loader| Ok(loader.object().slot());
    String: |thread, slot| Ref::take(thread, slot).map(strings::text), |thread, text| text.as_str().give(thread);
}

impl Outcome for &str {
    fn give(self, thread: &'static Thread) -> Result<u64> {
        strings::new(thread, self).map(Slot::slot)
    }
}

/// For references only: `None` is null.
impl<T: Argument> Argument for Option<T> {
    #[inline(always)]
    fn take(thread: &'static Thread, slot: u64) -> Result<Option<T>> {
        (slot != 0).then(|| T::take(thread, slot)).transpose()
    }
}

impl<T: Outcome> Outcome for Option<T> {
    #[inline(always)]
    fn give(self, thread: &'static Thread) -> Result<u64> {
        self.map_or(Ok(0), |value| value.give(thread))
    }
}
