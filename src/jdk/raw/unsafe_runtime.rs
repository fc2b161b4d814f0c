//! The natives of `Unsafe` that concern classes and threads.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use super::unsafe_values::{apparent_layout, offset_of};
use crate::arguments;
use crate::heap::{Handle, Ref};
use crate::jdk::natives::{Unused, names, native};
use crate::jdk::reflection::{allocate_instance, field_of};
use crate::jdk::threads::lifecycle::record_of;
use crate::layout::{ArrayLayout, Terms};
use crate::runtime::{Class, Fault, Field, JavaValue, Method, Native, Result, Status, Thread};

/// Those for offsets, initialization, allocation and parking.
pub fn natives(method: &'static Method) -> Option<Native> {
    let ("jdk/internal/misc/Unsafe", name) = names(method) else { return None };
    Some(match name {
        "objectFieldOffset0" => {
            native!(|thread, _: Unused, field: Handle| offset_of(thread, of_kind(thread, *field, false)?))
        }
        "staticFieldOffset0" => {
            native!(|thread, _: Unused, field: Handle| offset_of(thread, of_kind(thread, *field, true)?))
        }
        "staticFieldBase0" => {
            native!(|thread, _: Unused, field: Handle| static_base(thread, of_kind(thread, *field, true)?))
        }
        "objectFieldOffset1" => native!(|thread, _: Unused, class: &Class, name: String| {
            let field = class.fields.iter().find(|field| field.name == name);
            offset_of(thread, field.ok_or_else(|| thread.throw(Fault::Internal, name))?)
        }),
        "arrayBaseOffset0" => {
            native!(|thread, _: Unused, class: &Class| Ok(index_terms(thread, class)?.displacement as i32))
        }
        "arrayIndexScale0" => native!(|thread, _: Unused, class: &Class| Ok(index_terms(thread, class)?.scale as i32)),

        "shouldBeInitialized0" => native!(|_, _: Unused, class: &Class| Ok(!class.is_initialized())),
        "ensureClassInitialized0" => native!(|thread, _: Unused, class: &Class| class.initialize(thread)),
        "allocateInstance" => native!(|thread, _: Unused, class: &Class| allocate_instance(thread, class)),
        "defineClass0" => {
            native!(|thread,
                     _: Unused,
                     name: Option<Handle>,
                     bytes: Option<Handle>,
                     offset: i32,
                     length: i32,
                     loader: Option<Handle>,
                     domain: Option<Handle>| {
                let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;\
                                  Ljava/lang/String;)Ljava/lang/Class;";
                let arguments = arguments![loader, name, bytes, offset, length, domain, JavaValue::NULL];
                thread
                    .call_static("java/lang/ClassLoader", "defineClass1", descriptor, arguments)
                    .map(JavaValue::into_object)
            })
        }
        "throwException" => native!(|thread, _: Unused, thrown: Option<Handle>| Err::<(), _>(
            thread.throw_object(thrown.map(Ref::from))
        )),

        "park" => native!(|thread, _: Unused, is_absolute: bool, time: i64| {
            park(thread, is_absolute, time);
            Ok(())
        }),
        "unpark" => native!(|_, _: Unused, target: Option<Handle>| {
            if let Some(target) = target.and_then(|target| record_of(*target))
                && !target.permit.swap(true, SeqCst)
            {
                target.wake();
            }
            Ok(())
        }),
        "getLoadAverage0" => native!(|thread, _: Unused, averages: Handle, count: i32| {
            let averages = averages.elements::<f64>().part(0, count as usize);
            let averages = averages.ok_or_else(|| thread.throw_bare(Fault::ArrayIndex))?;
            // SAFETY: there is room for this many.
            Ok(unsafe { libc::getloadavg(averages.as_ptr(), count) })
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

fn index_terms(thread: &'static Thread, class: &Class) -> Result<Terms> {
    let terms = apparent_layout(class).map(ArrayLayout::offset_terms);
    terms.ok_or_else(|| thread.throw(Fault::IllegalArgument, format!("{class} is not an array class")))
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
