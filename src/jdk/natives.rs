//! The native methods that are written in Rust. Each topic has a table: a function that matches on [`names`] and is
//! asked once for each native method of a boot class, at its first call. What no table knows is looked for in C.

use std::cell::Cell;

use super::{
    assertions, boot_loader, class_loading, foreign, invoke, management, modules, objects, references, reflection,
    signals, stack_walker, system, thread_states, threads, traces, unsafe_memory, unsafe_runtime,
};
use crate::heap::{Handle, Local, Ref};
use crate::layout::Scalar;
use crate::runtime::{
    Class, FromSlot, Loader, Method, Native, NativeType, Result, Slot, Slots, Thread, known, strings,
};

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

/// The code for a method, if it is one of those written in Rust.
pub fn find(method: &'static Method) -> Option<Native> {
    if !method.class().loader.is_boot() {
        return None;
    }
    let (class, name) = names(method);
    // These would register functions of HotSpot's.
    if name == "registerNatives" && (class.starts_with("java/lang/") || class.starts_with("jdk/internal/")) {
        return Some(zero());
    }
    TABLES.iter().find_map(|table| table(method))
}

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
pub(super) use native;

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

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::classfile::{AccessFlags, ClassFile};
    use crate::jdk::{self, Launch};
    use crate::runtime::{Fault, vm};

    /// The test starts itself again with this in the environment, since a VM ends its process.
    const IN_CHILD: &str = "BYVAL_NATIVES_TEST";

    /// Binds every native method of the JDK, which checks the types of each that is written in Rust.
    #[test]
    fn every_native_fits_its_descriptor() {
        if std::env::var_os(IN_CHILD).is_some() {
            let launch = Launch { tool: Some(Box::new(|thread, _| bind_all(thread))), ..Launch::default() };
            let Err(error) = jdk::launch(&jdk::locate().unwrap(), launch);
            panic!("{error}");
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child
            .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
            .env(IN_CHILD, "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        let bound: usize = report.trim().strip_suffix(" bound").and_then(|count| count.parse().ok()).expect(&report);
        assert!(bound > 400, "{report}");
    }

    /// The internal names of all classes in the JDK's image.
    fn class_names() -> Vec<String> {
        let home = jdk::locate().unwrap();
        let listing = Command::new(home.join("bin/jimage")).arg("list").arg(home.join("lib/modules")).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        listing.lines().filter_map(|line| line.trim().strip_suffix(".class")).map(str::to_owned).collect()
    }

    /// Returns how many natives do not fit.
    fn bind_all(thread: &'static Thread) -> i32 {
        let (mut bound, mut misfits) = (0, 0);
        for name in thread.blocking(class_names) {
            let Some(found) = vm().library.boot_class(&name) else { continue };
            let file = ClassFile::parse(found.bytes).unwrap();
            if !file.methods.iter().any(|method| method.flags.contains(AccessFlags::NATIVE)) {
                continue;
            }
            let class = Loader::boot().load(thread, &name).unwrap();
            for method in class.methods.iter().filter(|method| method.is_native()) {
                match method.native(thread) {
                    Ok(_) => bound += 1,
                    // It is in a C library that is not loaded, or belongs to a feature that byval lacks.
                    Err(thrown) if thread.is_throwing(Fault::UnsatisfiedLink) => drop(thread.catch(thrown)),
                    Err(thrown) => {
                        eprintln!("{}", Thread::describe(*thread.catch(thrown)));
                        misfits += 1;
                    }
                }
            }
        }
        assert_wrong_types_are_refused(thread);
        eprintln!("{bound} bound");
        misfits
    }

    fn assert_wrong_types_are_refused(thread: &'static Thread) {
        let is_instance = known().class.declared_method("isInstance", "(Ljava/lang/Object;)Z").unwrap();
        let wrong = [
            native!(|_, _: &Class, _: i64| Ok(true)),
            native!(|_, _: String, _: Handle| Ok(true)),
            native!(|_, _: &Class, _: Handle, _: Unused| Ok(true)),
            native!(|_, _: &Class, _: Handle| Ok(1)),
            native!(|_, _: &Class, _: Handle| Ok(())),
        ];
        for native in wrong {
            let thrown = is_instance.bind_native(thread, native).err().expect("the types are wrong");
            assert!(Fault::Internal.includes(*thread.catch(thrown)));
        }
    }
}
