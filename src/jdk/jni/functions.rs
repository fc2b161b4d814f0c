//! The JNI functions for classes, exceptions and references.

use jni_sys::{JNI_ERR, JNI_OK, JNINativeMethod};

use super::convert::{Buffer, FromC, ToC, function};
use super::{binding, java_vm};
use crate::arguments;
use crate::heap::{Local, Ref};
use crate::jdk::classes::class_loading;
use crate::jdk::env::table::{Table, entries};
use crate::jdk::env::{Env, JObject, fatal};
use crate::jdk::natives::names;
use crate::jdk::reflection::{self, allocate_instance};
use crate::jdk::stacks::traces;
use crate::jdk::threads::lifecycle;
use crate::platform::foreign::Returned;
use crate::runtime::{Class, Fault, Field, HasClass, Loader, Method, Result, Thread, strings};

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

pub(super) fn fill(table: &Table) {
    entries! {
        table;
        GetVersion => function!(|_| Ok(jni_sys::JNI_VERSION_24)),
        DefineClass => function!(|thread, name: Option<String>, loader: Option<Ref>, bytes: Buffer, length: i32| {
            class_loading::define(thread, Loader::of(loader), name, bytes.items(length).to_vec(), None)
        }),
        FindClass => function!(|thread, name: String| {
            let class = callers_loader(thread)?.load(thread, &name)?;
            class.initialize(thread).map(|()| class)
        }),
        FromReflectedMethod => function!(|thread, executable: Ref| {
            let method = reflection::method_of(executable);
            method.class().initialize(thread).map(|()| method)
        }),
        FromReflectedField => function!(|thread, field: Ref| {
            let field = reflection::field_of(field);
            field.class().initialize(thread).map(|()| field)
        }),
        ToReflectedMethod => function!(|thread, _: u64, method: &Method| reflection::reflect_method(thread, method)),
        ToReflectedField => function!(|thread, _: u64, field: &Field| reflection::reflect_field(thread, field)),
        GetSuperclass => function!(|_, class: &Class| Ok(class.superclass.filter(|_| !class.is_interface()))),
        IsAssignableFrom => function!(|_, class: &Class, other: &Class| Ok(class.is_subtype_of(other))),

        // These two succeed by throwing, which yields 0.
        Throw => function!(|thread, exception: Option<Ref>| Err::<(), _>(thread.throw_object(exception))),
        ThrowNew => function!(|thread, class: &Class, message: Option<String>| {
            let exception = thread.instantiate(class)?;
            let message = message.map(|text| strings::new(thread, &text)).transpose()?;
            let (descriptor, arguments) = match message {
                Some(message) => ("(Ljava/lang/String;)V", arguments![&exception, message]),
                None => ("()V", arguments![&exception]),
            };
            thread.call(class.resolve_method(thread, "<init>", descriptor, false)?, arguments)?;
            Err::<(), _>(thread.throw_object(Some(*exception)))
        }),
        ExceptionOccurred => bare_function!(|thread, _| thread.pending()),
        ExceptionDescribe => bare_function!(|thread, _| {
            take_pending(thread).map(|exception| thread.call_named("printStackTrace", "()V", arguments![exception]));
            take_pending(thread).is_some()
        }),
        ExceptionClear => bare_function!(|thread, _| take_pending(thread).is_some()),
        FatalError => function!(|_, message: String| give_up(&message)),
        ExceptionCheck => bare_function!(|thread, _| thread.pending().is_some()),

        PushLocalFrame => function!(|_| {
            Env::push_frame();
            Ok(())
        }),
        PopLocalFrame => function!(|_, result: Option<Ref>| {
            Env::pop_frame();
            Ok(result)
        }),
        NewGlobalRef => function!(|_, object: Option<Ref>| Ok(JObject::global(object))),
        DeleteGlobalRef | DeleteLocalRef | DeleteWeakGlobalRef => function!(|_, object: JObject| {
            object.delete();
            Ok(())
        }),
        IsSameObject => function!(|_, one: Option<Ref>, other: Option<Ref>| Ok(one == other)),
        NewLocalRef => function!(|_, object: Option<Ref>| Ok(object)),
        EnsureLocalCapacity => function!(|_| Ok(())),
        NewWeakGlobalRef => function!(|_, object: Option<Ref>| Ok(JObject::weak(object))),
        GetObjectRefType => function!(|_, object: JObject| Ok(object.kind())),

        AllocObject => function!(|thread, class: &Class| allocate_instance(thread, class)),
        GetObjectClass => function!(|_, object: Ref| Ok(object.class())),
        IsInstanceOf => function!(|_, object: Option<Ref>, class: &Class| Ok(
            object.is_none_or(|object| object.class().is_subtype_of(class))
        )),
        GetMethodID => function!(|thread, class: &Class, name: String, of: String| {
            method(thread, class, &name, &of, false)
        }),
        GetStaticMethodID => function!(|thread, class: &Class, name: String, of: String| {
            method(thread, class, &name, &of, true)
        }),
        GetFieldID => function!(|thread, class: &Class, name: String, of: String| {
            field(thread, class, &name, &of, false)
        }),
        GetStaticFieldID => function!(|thread, class: &Class, name: String, of: String| {
            field(thread, class, &name, &of, true)
        }),

        RegisterNatives => bare_function!(|thread, [class, list, count]| {
            // SAFETY: JNI makes the caller pass a class and that many registrations.
            status(unsafe { register(thread, class, list, count as i32) })
        }),
        UnregisterNatives => function!(|_, class: &Class| {
            for method in class.methods {
                method.unbind_native();
            }
            Ok(())
        }),
        MonitorEnter => function!(|thread, object: Local| {
            Env::lock(thread, object.handle());
            Ok(())
        }),
        MonitorExit => bare_function!(|thread, [object, _, _]| {
            // SAFETY: JNI makes the caller pass a `jobject`.
            status(unsafe { Ref::from_c(thread, object) }.and_then(|object| Env::unlock(thread, object)))
        }),
        GetJavaVM => java_vm::get_java_vm as *const () as usize,
        GetModule => function!(|_, class: &Class| Ok(class.module())),
        IsVirtualThread => function!(|_, object: Option<Ref>| Ok(object.is_some_and(lifecycle::is_virtual))),
    }
}

fn give_up(message: &str) -> Result<()> {
    fatal(message)
}

fn status(outcome: Result<()>) -> i32 {
    outcome.map_or(JNI_ERR, |()| JNI_OK)
}

fn take_pending(thread: &'static Thread) -> Option<Local> {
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
            let mirror = thread.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", arguments![])?;
            Ok(mirror.get::<Option<Ref>>().map_or(Loader::boot(), |mirror| Class::from_mirror(mirror).loader))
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
        for index in 0..count.max(0) as usize {
            let entry = &*(list as *const JNINativeMethod).add(index);
            let (name, descriptor) =
                (String::from_c(thread, entry.name as u64)?, String::from_c(thread, entry.signature as u64)?);
            let method = class.find_method(&name, &descriptor).filter(|method| method.is_native());
            let method = method
                .ok_or_else(|| thread.throw(Fault::NoSuchMethod, format!("native {class}.{name}{descriptor}")))?;
            match entry.fnPtr as usize {
                0 => method.unbind_native(),
                function => _ = method.bind_native(thread, binding::calling(method, function))?,
            }
        }
    }
    Ok(())
}
