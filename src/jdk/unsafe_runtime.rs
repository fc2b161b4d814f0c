//! The natives of `Unsafe` that concern classes and threads.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use super::natives::{names, native};
use super::reflection::field_of;
use super::threads::record_of;
use super::unsafe_values::{apparent_layout, offset_of};
use crate::classfile::AccessFlags;
use crate::heap::Ref;
use crate::layout::ArrayLayout;
use crate::runtime::{Class, Fault, Field, Method, Native, Result, Status, Thread, known};

pub fn natives(method: &'static Method) -> Option<Native> {
    let ("jdk/internal/misc/Unsafe", name) = names(method) else { return None };
    Some(match name {
        "objectFieldOffset0" => native!(|thread, _: u64, field: Ref| offset_of(thread, of_kind(thread, field, false)?)),
        "staticFieldOffset0" => native!(|thread, _: u64, field: Ref| offset_of(thread, of_kind(thread, field, true)?)),
        "staticFieldBase0" => native!(|thread, _: u64, field: Ref| static_base(thread, of_kind(thread, field, true)?)),
        "objectFieldOffset1" => native!(|thread, _: u64, class: &Class, name: String| {
            let field = class.fields.iter().find(|field| field.name == name);
            offset_of(thread, field.ok_or_else(|| thread.throw(Fault::Internal, name))?)
        }),
        "arrayBaseOffset0" => native!(|thread, _: u64, class: &Class| Ok(layout(thread, class)?.base as i32)),
        "arrayIndexScale0" => native!(|thread, _: u64, class: &Class| Ok(layout(thread, class)?.stride as i32)),

        "shouldBeInitialized0" => native!(|_, _: u64, class: &Class| Ok(!class.is_initialized())),
        "ensureClassInitialized0" => native!(|thread, _: u64, class: &Class| class.initialize(thread)),
        "allocateInstance" => native!(|thread, _: u64, class: &Class| allocate_instance(thread, class)),
        "defineClass0" => {
            native!(|thread, _: u64, name: u64, bytes: u64, offset: u64, length: u64, loader: u64, domain: u64| {
                let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;\
                                  Ljava/lang/String;)Ljava/lang/Class;";
                let arguments = [loader, name, bytes, offset, length, domain, 0];
                thread.call_static("java/lang/ClassLoader", "defineClass1", descriptor, &arguments)
            })
        }
        "throwException" => native!(|thread, _: u64, thrown: Option<Ref>| Err::<(), _>(thread.throw_object(thrown))),

        "park" => native!(|thread, _: u64, is_absolute: bool, time: i64| {
            park(thread, is_absolute, time);
            Ok(())
        }),
        "unpark" => native!(|_, _: u64, target: Option<Ref>| {
            if let Some(target) = target.and_then(record_of)
                && !target.permit.swap(true, SeqCst)
            {
                target.wake();
            }
            Ok(())
        }),
        "getLoadAverage0" => native!(|_, _: u64, averages: Ref, count: i32| {
            let averages = &mut averages.elements_mut::<f64>()[..count as usize];
            // SAFETY: there is room for this many.
            Ok(unsafe { libc::getloadavg(averages.as_mut_ptr(), count) })
        }),
        _ => return None,
    })
}

fn of_kind(thread: &'static Thread, reflected: Ref, is_static: bool) -> Result<&'static Field> {
    let field = field_of(reflected);
    if field.is_static() == is_static { Ok(field) } else { Err(thread.throw_bare(Fault::IllegalArgument)) }
}

/// What the library takes for the object that holds a static field.
pub fn static_base(thread: &'static Thread, field: &Field) -> Result<Ref> {
    field.class().link(thread)?;
    Ok(field.class().mirror())
}

fn layout(thread: &'static Thread, class: &Class) -> Result<ArrayLayout> {
    apparent_layout(class).ok_or_else(|| thread.throw(Fault::IllegalArgument, format!("{class} is not an array class")))
}

/// An instance for which no constructor has run.
pub fn allocate_instance(thread: &'static Thread, class: &'static Class) -> Result<Ref> {
    if class.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) {
        return Err(thread.throw_named("java/lang/InstantiationException", Some(&class.to_string())));
    }
    if class == known().class {
        return Err(thread.throw_named("java/lang/IllegalAccessException", Some(&class.to_string())));
    }
    thread.instantiate(class)
}

/// `time` is milliseconds since the epoch, or nanoseconds from now with 0 for no limit.
fn park(thread: &Thread, is_absolute: bool, time: i64) {
    let amount = time.max(0) as u64;
    let timeout = match is_absolute {
        true => {
            Some(Duration::from_millis(amount).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
        }
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    };
    let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
    thread.wait_until(status, timeout, || thread.permit.swap(false, SeqCst) || thread.is_interrupted());
}
