//! The table that a `JNIEnv` points to, by the indices of the JNI specification, and its functions for classes,
//! exceptions and references.

use std::ffi::c_char;
use std::sync::LazyLock;

use super::convert::{Buffer, FromC, ToC, function};
use super::env::{Env, Handle, fatal};
use super::{binding, calls, data, java_vm};
use crate::heap::Ref;
use crate::jdk::natives::names;
use crate::jdk::unsafe_runtime::allocate_instance;
use crate::jdk::{class_loading, reflection, threads, traces};
use crate::platform::foreign::Returned;
use crate::runtime::{Class, Fault, Field, HasClass, Loader, Method, Result, Slot, Thread, strings};
use crate::slots;

const LENGTH: usize = 236;
const FAILED: i32 = -1;

/// A `JNINativeMethod`.
#[repr(C)]
struct Registration {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

pub fn table() -> &'static [usize; LENGTH] {
    static TABLE: LazyLock<[usize; LENGTH]> =
        LazyLock::new(|| std::array::from_fn(|index| at(index).or_else(|| data::at(index)).unwrap_or(0)));
    &TABLE
}

/// For a function that must see the pending exception, or leave one and still return a status.
macro_rules! bare_function {
    (|$thread:ident, $words:tt| $body:expr) => {{
        unsafe extern "C" fn function(_: usize, a: u64, b: u64, c: u64) -> Returned {
            let $words = [a, b, c];
            Env::with_heap(|$thread| $body.to_c($thread))
        }
        function as *const () as usize
    }};
}

fn at(index: usize) -> Option<usize> {
    Some(match index {
        // GetVersion, DefineClass, FindClass
        4 => function!(|_| Ok(java_vm::NEWEST_VERSION)),
        5 => function!(|thread, name: Option<String>, loader: Option<Ref>, bytes: Buffer, length: i32| {
            class_loading::define(thread, Loader::of(loader), name, bytes.items(length), None)
        }),
        6 => function!(|thread, name: String| {
            let class = callers_loader(thread)?.load(thread, &name)?;
            class.initialize(thread).map(|()| class)
        }),
        // FromReflectedMethod, FromReflectedField, ToReflectedMethod, ToReflectedField
        7 => function!(|thread, executable: Ref| {
            let method = reflection::method_of(executable);
            method.class().initialize(thread).map(|()| method)
        }),
        8 => function!(|thread, field: Ref| {
            let field = reflection::field_of(field);
            field.class().initialize(thread).map(|()| field)
        }),
        9 => function!(|thread, _: u64, method: &Method| reflection::reflect_method(thread, method)),
        12 => function!(|thread, _: u64, field: &Field| reflection::reflect_field(thread, field)),
        // GetSuperclass, IsAssignableFrom
        10 => function!(|_, class: &Class| Ok(class.superclass.filter(|_| !class.is_interface()))),
        11 => function!(|_, class: &Class, other: &Class| Ok(class.is_subtype_of(other))),

        // Throw, ThrowNew: these succeed by throwing, which yields 0.
        13 => function!(|thread, exception: Option<Ref>| Err::<(), _>(thread.throw_object(exception))),
        14 => function!(|thread, class: &Class, message: Option<String>| {
            let exception = thread.instantiate(class)?;
            let message = message.map(|text| strings::new(thread, &text)).transpose()?;
            let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
            let arguments = &slots![exception, message][..=message.iter().len()];
            thread.call(class.resolve_method(thread, "<init>", descriptor, false)?, arguments)?;
            Err::<(), _>(thread.throw_object(Some(exception)))
        }),
        // ExceptionOccurred, ExceptionDescribe, ExceptionClear, FatalError, ExceptionCheck
        15 => bare_function!(|thread, _| thread.pending()),
        16 => bare_function!(|thread, _| {
            take_pending(thread).map(|exception| thread.call_named("printStackTrace", "()V", &slots![exception]));
            take_pending(thread).is_some()
        }),
        17 => bare_function!(|thread, _| take_pending(thread).is_some()),
        18 => function!(|_, message: String| give_up(&message)),
        228 => bare_function!(|thread, _| thread.pending().is_some()),

        // PushLocalFrame, PopLocalFrame, NewGlobalRef, Delete…Ref, IsSameObject, NewLocalRef, EnsureLocalCapacity
        19 => function!(|thread| {
            Env::push_frame(thread);
            Ok(())
        }),
        20 => function!(|thread, result: Option<Ref>| {
            Env::pop_frame(thread);
            Ok(result)
        }),
        21 => function!(|_, object: Option<Ref>| Ok(Handle::global(object))),
        22 | 23 | 227 => function!(|thread, handle: Handle| {
            handle.delete(thread);
            Ok(())
        }),
        24 => function!(|_, one: Option<Ref>, other: Option<Ref>| Ok(one == other)),
        25 => function!(|_, object: Option<Ref>| Ok(object)),
        26 => function!(|_| Ok(())),
        // NewWeakGlobalRef, GetObjectRefType
        226 => function!(|_, object: Option<Ref>| Ok(Handle::weak(object))),
        232 => function!(|_, handle: Handle| Ok(handle.kind())),

        // AllocObject, GetObjectClass, IsInstanceOf
        27 => function!(|thread, class: &Class| allocate_instance(thread, class)),
        31 => function!(|_, object: Ref| Ok(object.class())),
        32 => function!(|_, object: Option<Ref>, class: &Class| Ok(
            object.is_none_or(|object| object.class().is_subtype_of(class))
        )),
        28..=30 => calls::new_object()[index - 28],
        34..=63 => calls::call_method()[(index - 34) % 3],
        64..=93 => calls::call_nonvirtual_method()[(index - 64) % 3],
        114..=143 => calls::call_static_method()[(index - 114) % 3],
        // GetMethodID, GetStaticMethodID, GetFieldID, GetStaticFieldID
        33 => function!(|thread, class: &Class, name: String, of: String| method(thread, class, &name, &of, false)),
        113 => function!(|thread, class: &Class, name: String, of: String| method(thread, class, &name, &of, true)),
        94 => function!(|thread, class: &Class, name: String, of: String| field(thread, class, &name, &of, false)),
        144 => function!(|thread, class: &Class, name: String, of: String| field(thread, class, &name, &of, true)),

        // RegisterNatives, UnregisterNatives, MonitorEnter, MonitorExit, GetJavaVM
        215 => bare_function!(|thread, [class, list, count]| {
            // SAFETY: JNI makes the caller pass a class and that many registrations.
            status(unsafe { register(thread, class, list, count as i32) })
        }),
        216 => function!(|_, class: &Class| {
            class.methods.iter().for_each(|method| method.set_native(None));
            Ok(())
        }),
        217 => function!(|thread, object: Ref| {
            Env::lock(thread, object);
            Ok(())
        }),
        218 => bare_function!(|thread, [object, _, _]| {
            // SAFETY: JNI makes the caller pass a handle.
            status(unsafe { Ref::from_c(thread, object) }.and_then(|object| Env::unlock(thread, object)))
        }),
        219 => java_vm::get_java_vm as *const () as usize,
        // GetModule, IsVirtualThread
        233 => function!(|_, class: &Class| Ok(class.module())),
        234 => function!(|_, object: Option<Ref>| Ok(object.is_some_and(threads::is_virtual))),
        _ => return None,
    })
}

fn give_up(message: &str) -> Result<()> {
    fatal(message)
}

fn status(outcome: Result<()>) -> i32 {
    outcome.map_or(FAILED, |()| 0)
}

fn take_pending(thread: &Thread) -> Option<Ref> {
    thread.check_pending().err().map(|thrown| thread.catch(thrown))
}

/// The loader of the native method that is running or, in `JNI_OnLoad`, of the class that loads the library.
fn callers_loader(thread: &'static Thread) -> Result<&'static Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    let mut is_loading = false;
    let caller = traces::innermost_class(thread, |method| {
        is_loading = matches!(names(method), (LIBRARIES, "load" | "unload"));
        true
    });
    match caller {
        _ if is_loading => {
            let mirror = thread.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", &[])?;
            Ok(Option::from_slot(mirror).map_or(Loader::boot(), |mirror| Class::from_mirror(mirror).loader))
        }
        Some(class) => Ok(class.loader),
        None => class_loading::system_loader(thread),
    }
}

fn method(
    thread: &'static Thread,
    class: &'static Class,
    name: &str,
    descriptor: &str,
    is_static: bool,
) -> Result<&'static Method> {
    class.initialize(thread)?;
    let found = class.find_method(name, descriptor).filter(|method| method.is_static() == is_static);
    found.ok_or_else(|| thread.throw(Fault::NoSuchMethod, format_args!("{class}.{name}{descriptor}")))
}

fn field(
    thread: &'static Thread,
    class: &'static Class,
    name: &str,
    descriptor: &str,
    is_static: bool,
) -> Result<&'static Field> {
    class.initialize(thread)?;
    let found = class.find_field(name, descriptor).filter(|field| field.is_static() == is_static);
    found.ok_or_else(|| thread.throw(Fault::NoSuchField, format_args!("{class}.{name} {descriptor}")))
}

/// # Safety
/// The arguments are those of `RegisterNatives`.
unsafe fn register(thread: &'static Thread, class: u64, list: u64, count: i32) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let class = <&Class>::from_c(thread, class)?;
        (0..count.max(0) as usize).map(|index| &*(list as *const Registration).add(index)).try_for_each(|entry| {
            let (name, descriptor) =
                (String::from_c(thread, entry.name as u64)?, String::from_c(thread, entry.descriptor as u64)?);
            let method = class.find_method(&name, &descriptor).filter(|method| method.is_native());
            let method = method
                .ok_or_else(|| thread.throw(Fault::NoSuchMethod, format!("native {class}.{name}{descriptor}")))?;
            method.set_native((entry.function != 0).then(|| binding::calling(method, entry.function)));
            Ok(())
        })
    }
}
