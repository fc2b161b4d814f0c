//! The JNI functions for fields, strings, arrays and buffers. Fields and arrays know their types, so each function is
//! written once for all of them.

use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::convert::{Buffer, FromC, Text, encode_modified_utf8, function, value_from_c};
use crate::arguments;
use crate::heap::{Elements, Local, Ref};
use crate::jdk::env::Env;
use crate::jdk::env::table::{Table, entries};
use crate::layout::Scalar;
use crate::platform::foreign::Returned;
use crate::runtime::{Class, Fault, Field, HasClass, JavaValue, KnownField, Result, Thread, strings};

static ADDRESS: KnownField = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField = KnownField::new("java/nio/Buffer", "capacity");

pub(super) fn fill(table: &Table) {
    entries! {
        table;
        GetObjectField | GetBooleanField | GetByteField | GetCharField | GetShortField | GetIntField
        | GetLongField | GetFloatField | GetDoubleField
        | GetStaticObjectField | GetStaticBooleanField | GetStaticByteField | GetStaticCharField
        | GetStaticShortField | GetStaticIntField | GetStaticLongField | GetStaticFloatField
        | GetStaticDoubleField => function!(|thread, holder: Local, field: &Field| {
            // SAFETY: JNI makes the caller pass an object that has the field, and `holder` keeps it in place.
            let slot = unsafe { field.variable().get(thread, base(*holder, field)) }?;
            // SAFETY: the slot has just been read from a field of this kind.
            Ok(unsafe { JavaValue::from_slot(thread, field.scalar().kind(), slot) })
        }),
        SetObjectField | SetBooleanField | SetByteField | SetCharField | SetShortField | SetIntField
        | SetLongField | SetFloatField | SetDoubleField
        | SetStaticObjectField | SetStaticBooleanField | SetStaticByteField | SetStaticCharField
        | SetStaticShortField | SetStaticIntField | SetStaticLongField | SetStaticFloatField
        | SetStaticDoubleField => set_field as *const () as usize,

        NewString => function!(|thread, units: Buffer, length: i32| strings::from_utf16(thread, units.items(length))),
        GetStringLength => function!(|_, string: Ref| Ok(strings::utf16(string).len() as i32)),
        GetStringChars | GetStringCritical => function!(|thread, string: Ref, is_copy: Buffer| {
            lend_copy(thread, &strings::utf16(string), is_copy)
        }),
        ReleaseStringChars | ReleaseStringUTFChars | ReleaseStringCritical => function!(|_, _: u64, copy: Buffer| {
            copy.free();
            Ok(())
        }),
        NewStringUTF => function!(|thread, text: Option<Text>| {
            text.map(|text| strings::from_utf16(thread, &text.0)).transpose()
        }),
        GetStringUTFLength | GetStringUTFLengthAsLong => function!(|_, string: Ref| {
            Ok(encode_modified_utf8(&strings::utf16(string)).len() as u64)
        }),
        GetStringUTFChars => function!(|thread, string: Ref, is_copy: Buffer| {
            lend_copy(thread, &encode_modified_utf8(&strings::utf16(string)), is_copy)
        }),
        GetStringRegion => function!(|thread, string: Ref, start: i32, length: i32, buffer: Buffer| {
            substring(thread, string, start, length).map(|units| buffer.fill(&units))
        }),
        GetStringUTFRegion => function!(|thread, string: Ref, start: i32, length: i32, buffer: Buffer| {
            substring(thread, string, start, length)
                .map(|units| buffer.fill(&[encode_modified_utf8(&units), vec![0]].concat()))
        }),

        GetArrayLength => function!(|_, array: Ref| Ok(array.length() as i32)),
        NewObjectArray => function!(|thread, length: i32, element: &Class, initial: Option<Local>| {
            let array = thread.new_array_of(element, length)?;
            if let Some(initial) = &initial {
                for index in 0..length {
                    thread.set_element(array.handle(), index, initial.into())?;
                }
            }
            Ok(array)
        }),
        GetObjectArrayElement => function!(|thread, array: Local, index: i32| {
            thread.get_element(array.handle(), index)
        }),
        SetObjectArrayElement => function!(|thread, array: Local, index: i32, element: Option<Local>| {
            thread.set_element(array.handle(), index, element.into())
        }),
        NewBooleanArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Boolean, length)),
        NewByteArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Byte, length)),
        NewCharArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Char, length)),
        NewShortArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Short, length)),
        NewIntArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Int, length)),
        NewLongArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Long, length)),
        NewFloatArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Float, length)),
        NewDoubleArray => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Double, length)),
        // The loan may outlast the native method, so it is a copy.
        GetBooleanArrayElements | GetByteArrayElements | GetCharArrayElements | GetShortArrayElements
        | GetIntArrayElements | GetLongArrayElements | GetFloatArrayElements | GetDoubleArrayElements
        => function!(|thread, array: Ref, is_copy: Buffer| {
            // SAFETY: the bytes are only copied, at once.
            lend_copy(thread, unsafe { whole(thread, &array)?.as_slice() }, is_copy)
        }),
        ReleaseBooleanArrayElements | ReleaseByteArrayElements | ReleaseCharArrayElements
        | ReleaseShortArrayElements | ReleaseIntArrayElements | ReleaseLongArrayElements
        | ReleaseFloatArrayElements | ReleaseDoubleArrayElements
        => function!(|thread, array: Ref, copy: Buffer, mode: i32| {
            if mode != JNI_ABORT {
                copy.copy_to(whole(thread, &array)?);
            }
            if mode != JNI_COMMIT {
                copy.free();
            }
            Ok(())
        }),
        GetBooleanArrayRegion | GetByteArrayRegion | GetCharArrayRegion | GetShortArrayRegion
        | GetIntArrayRegion | GetLongArrayRegion | GetFloatArrayRegion | GetDoubleArrayRegion
        => function!(|thread, array: Ref, start: i32, length: i32, buffer: Buffer| {
            // SAFETY: the bytes are only copied, at once.
            region(thread, &array, start, length).map(|bytes| buffer.fill(unsafe { bytes.as_slice() }))
        }),
        SetBooleanArrayRegion | SetByteArrayRegion | SetCharArrayRegion | SetShortArrayRegion
        | SetIntArrayRegion | SetLongArrayRegion | SetFloatArrayRegion | SetDoubleArrayRegion
        => function!(|thread, array: Ref, start: i32, length: i32, buffer: Buffer| {
            region(thread, &array, start, length).map(|bytes| buffer.copy_to(bytes))
        }),
        // A local reference keeps the array in place until its release.
        GetPrimitiveArrayCritical => function!(|thread, array: Ref, is_copy: Buffer| {
            is_copy.fill(&[false]);
            let first = whole(thread, &array)?.as_ptr();
            Env::add_local(thread.hold(array));
            Ok(first as u64)
        }),
        ReleasePrimitiveArrayCritical => function!(|_, array: Ref| {
            Env::release_local(array);
            Ok(())
        }),

        NewDirectByteBuffer => function!(|thread, address: u64, capacity: u64| {
            thread.construct("java/nio/DirectByteBuffer", "(JJ)V", arguments![address, capacity])
        }),
        GetDirectBufferAddress => function!(|_, buffer: Option<Ref>| {
            Ok(buffer.filter(is_direct).map_or(0_u64, |buffer| ADDRESS.get(buffer)))
        }),
        GetDirectBufferCapacity => function!(|_, buffer: Option<Ref>| {
            Ok(buffer.filter(is_direct).map_or(-1_i32, |buffer| CAPACITY.get(buffer)))
        }),
    }
}

fn base(holder: Ref, field: &Field) -> usize {
    if field.is_static() { field.static_holder().address() } else { holder.address() }
}

/// The value is in whichever of the two registers suits its type.
unsafe extern "C" fn set_field(_: usize, holder: u64, field: &'static Field, integer: u64, float: f64) -> Returned {
    Env::call_in(&mut |thread| {
        let word = if field.scalar().kind().is_floating() { float.to_bits() } else { integer };
        // SAFETY: JNI makes the caller pass an object that has the field, and a value of the field's type.
        unsafe {
            let (holder, value) = (Local::from_c(thread, holder)?, value_from_c(thread, field.scalar(), word));
            field.variable().set(thread, base(*holder, field), value.slot())?;
        }
        Ok(0)
    })
}

fn is_direct(buffer: &Ref) -> bool {
    buffer.class().ancestry().flat_map(|class| &class.interfaces).any(|class| class.name == "sun/nio/ch/DirectBuffer")
}

fn lend_copy<T>(thread: &'static Thread, items: &[T], is_copy: Buffer) -> Result<Buffer> {
    let copy =
        Buffer::copy_of(items).ok_or_else(|| thread.throw(Fault::OutOfMemory, "no native memory for a JNI copy"))?;
    is_copy.fill(&[true]);
    Ok(copy)
}

fn substring(thread: &'static Thread, string: Ref, start: i32, length: i32) -> Result<Vec<u16>> {
    let units = strings::utf16(string);
    let part = units.get(start as usize..).and_then(|rest| rest.get(..length as usize));
    part.map(<[u16]>::to_vec).ok_or_else(|| thread.throw_named("java/lang/StringIndexOutOfBoundsException", None))
}

fn whole<'a>(thread: &'static Thread, array: &'a Ref) -> Result<Elements<'a, u8>> {
    region(thread, array, 0, array.length() as i32)
}

fn region<'a>(thread: &'static Thread, array: &'a Ref, start: i32, length: i32) -> Result<Elements<'a, u8>> {
    if !array.class().element().is_some_and(Class::is_primitive) {
        return Err(
            thread.throw(Fault::IllegalArgument, format_args!("{} is not an array of primitives", array.class()))
        );
    }
    let (end, limit) = (i64::from(start) + i64::from(length), array.length());
    if start < 0 || length < 0 || end > limit.into() {
        return Err(
            thread.throw(Fault::ArrayIndex, format!("Array region {start}..{end} out of bounds for length {limit}"))
        );
    }
    let layout = array.shape().layout();
    Ok(array
        .element_bytes()
        .part(layout.bytes(start as u32), layout.bytes(length as u32))
        .expect("the range was checked"))
}
