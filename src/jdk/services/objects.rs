//! The natives of `Object`, `String` and `System` that every program leans on, and the type tests of `Class`.

use std::time::Duration;

use crate::heap::Handle;
use crate::jdk::natives::{names, native};
use crate::runtime::{Class, Fault, HasClass, KnownField, Method, Native, copy_array, known, monitor, strings};

static CLASS_NAME: KnownField = KnownField::new("java/lang/Class", "name");

/// Those of `java.lang` that need only the runtime.
pub fn natives(method: &'static Method) -> Option<Native> {
    let (class, name) = names(method);
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("Object", "getClass") => native!(|_, this: Handle| Ok(this.class())),
        ("Object", "hashCode") | ("System", "identityHashCode") => {
            native!(|thread, object: Option<Handle>| Ok(
                object.map_or(0, |object| monitor::identity_hash(thread, *object))
            ))
        }
        ("Object", "clone") => native!(|thread, this: Handle| thread.clone_object(this)),
        ("Object", "notify") => native!(|thread, this: Handle| monitor::notify(thread, *this, 1)),
        ("Object", "notifyAll") => native!(|thread, this: Handle| monitor::notify(thread, *this, usize::MAX)),
        ("Object", "wait0") => native!(|thread, this: Handle, millis: i64| match u64::try_from(millis) {
            Ok(millis) => monitor::wait(thread, this, (millis > 0).then(|| Duration::from_millis(millis))),
            Err(_) => Err(thread.throw(Fault::IllegalArgument, "timeout value is negative")),
        }),
        ("String", "intern") => native!(|_, this: Handle| Ok(strings::intern(*this))),
        ("System", "arraycopy") => {
            native!(|thread, source: Option<Handle>, from: i32, target: Option<Handle>, to: i32, count: i32| {
                copy_array(thread, (source, from), (target, to), count)
            })
        }

        ("Class", "isInstance") => native!(|_, this: &Class, object: Option<Handle>| {
            Ok(object.is_some_and(|object| object.class().is_subtype_of(this)))
        }),
        ("Class", "isAssignableFrom") => native!(|_, this: &Class, other: &Class| Ok(other.is_subtype_of(this))),
        ("Class", "getSuperclass") => native!(|_, this: &Class| Ok(this.superclass.filter(|_| !this.is_interface()))),
        ("Class", "isHidden") => native!(|_, this: &Class| Ok(this.is_hidden && !this.is_array())),
        ("Class", "getPrimitiveClass") => native!(|_, name: String| Ok(known().primitive_named(&name))),
        ("Class", "initClassName") => native!(|thread, this: &Class| {
            let name = strings::intern(*strings::new(thread, &this.to_string())?);
            CLASS_NAME.set(this.mirror(), name);
            Ok(name)
        }),
        _ => return None,
    })
}
