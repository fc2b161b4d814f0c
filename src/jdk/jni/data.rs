//! The JNI functions for fields, strings, arrays and buffers. Fields and arrays know their types, so each function is
//! written once for all of them.

use std::slice;

use super::convert::{Buffer, FromC, Text, encode_modified_utf8, function, slot_from_c, slot_to_c};
use super::env::Env;
use crate::heap::Ref;
use crate::layout::Scalar;
use crate::platform::foreign::Returned;
use crate::runtime::{Class, Fault, Field, HasClass, KnownField, Result, Slot, Thread, strings};
use crate::slots;

/// Modes of `Release…ArrayElements`.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

static ADDRESS: KnownField = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField = KnownField::new("java/nio/Buffer", "capacity");

/// The function at an index of the table, for those that are about data.
pub fn at(index: usize) -> Option<usize> {
    Some(match index {
        // Get…Field, GetStatic…Field
        95..=103 | 145..=153 => function!(|thread, holder: Ref, field: &Field| {
            // SAFETY: JNI makes the caller pass an object that has the field, and `holder` keeps it in place.
            let slot = unsafe { field.variable().get(thread, base(holder, field)) }?;
            Ok(slot_to_c(thread, field.scalar(), slot))
        }),
        104..=112 | 154..=162 => set_field as *const () as usize,

        // NewString, GetStringLength, GetStringChars, GetStringCritical
        163 => function!(|thread, units: Buffer, length: i32| strings::from_utf16(thread, units.items(length))),
        164 => function!(|_, string: Ref| Ok(strings::utf16(string).len() as i32)),
        165 | 224 => {
            function!(|thread, string: Ref, is_copy: Buffer| lend_copy(thread, &strings::utf16(string), is_copy))
        }
        // ReleaseStringChars, ReleaseStringUTFChars, ReleaseStringCritical
        166 | 170 | 225 => function!(|_, _: u64, copy: Buffer| {
            copy.free();
            Ok(())
        }),
        // NewStringUTF, GetStringUTFLength (also AsLong), GetStringUTFChars
        167 => {
            function!(|thread, text: Option<Text>| text.map(|text| strings::from_utf16(thread, &text.0)).transpose())
        }
        168 | 235 => function!(|_, string: Ref| Ok(encode_modified_utf8(&strings::utf16(string)).len() as u64)),
        169 => function!(|thread, string: Ref, is_copy: Buffer| {
            lend_copy(thread, &encode_modified_utf8(&strings::utf16(string)), is_copy)
        }),
        // GetStringRegion, GetStringUTFRegion
        220 => function!(|thread, string: Ref, start: i32, length: i32, buffer: Buffer| {
            substring(thread, string, start, length).map(|units| buffer.fill(&units))
        }),
        221 => function!(|thread, string: Ref, start: i32, length: i32, buffer: Buffer| {
            substring(thread, string, start, length)
                .map(|units| buffer.fill(&[encode_modified_utf8(&units), vec![0]].concat()))
        }),

        // GetArrayLength, NewObjectArray, GetObjectArrayElement, SetObjectArrayElement
        171 => function!(|_, array: Ref| Ok(array.length() as i32)),
        172 => function!(|thread, length: i32, element: &Class, initial: Option<Ref>| {
            let array = thread.new_array_of(element, length)?;
            let mut indices = 0..if initial.is_some() { length } else { 0 };
            indices.try_for_each(|index| thread.set_element(array, index, initial.slot())).map(|()| array)
        }),
        173 => {
            function!(|thread, array: Ref, index: i32| thread.get_element(array, index).map(Option::<Ref>::from_slot))
        }
        174 => function!(|thread, array: Ref, index: i32, element: Option<Ref>| thread.set_element(
            array,
            index,
            element.slot()
        )),
        // New…Array
        175 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Boolean, length)),
        176 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Byte, length)),
        177 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Char, length)),
        178 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Short, length)),
        179 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Int, length)),
        180 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Long, length)),
        181 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Float, length)),
        182 => function!(|thread, length: i32| thread.new_primitive_array(Scalar::Double, length)),
        // Get…ArrayElements and Release…ArrayElements. The loan may outlast the native method, so it is a copy.
        183..=190 => {
            function!(|thread, array: Ref, is_copy: Buffer| lend_copy(thread, whole(thread, array)?, is_copy))
        }
        191..=198 => function!(|thread, array: Ref, copy: Buffer, mode: i32| {
            if mode != ABORT {
                copy.copy_to(whole(thread, array)?);
            }
            if mode != COMMIT {
                copy.free();
            }
            Ok(())
        }),
        // Get…ArrayRegion, Set…ArrayRegion
        199..=206 => function!(|thread, array: Ref, start: i32, length: i32, buffer: Buffer| {
            region(thread, array, start, length).map(|bytes| buffer.fill(bytes))
        }),
        207..=214 => function!(|thread, array: Ref, start: i32, length: i32, buffer: Buffer| {
            region(thread, array, start, length).map(|bytes| buffer.copy_to(bytes))
        }),
        // GetPrimitiveArrayCritical and its release. A local reference keeps the array in place between them.
        222 => function!(|thread, array: Ref, is_copy: Buffer| {
            is_copy.fill(&[false]);
            Ok(whole(thread, thread.keep(array))?.as_ptr() as u64)
        }),
        223 => function!(|thread, array: Ref| {
            Env::release_local(thread, array);
            Ok(())
        }),

        // NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity
        229 => function!(|thread, address: u64, capacity: u64| {
            thread.construct("java/nio/DirectByteBuffer", "(JJ)V", &slots![address, capacity])
        }),
        230 => {
            function!(|_, buffer: Option<Ref>| Ok(buffer.filter(is_direct).map_or(0_u64, |buffer| ADDRESS.get(buffer))))
        }
        231 => function!(|_, buffer: Option<Ref>| Ok(buffer
            .filter(is_direct)
            .map_or(-1_i32, |buffer| CAPACITY.get(buffer)))),
        _ => return None,
    })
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
            field.variable().set(thread, base(Ref::from_c(thread, holder)?, field), slot_from_c(field.scalar(), word))
        }?;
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

fn whole<'a>(thread: &'static Thread, array: Ref) -> Result<&'a mut [u8]> {
    region(thread, array, 0, array.length() as i32)
}

fn region<'a>(thread: &'static Thread, array: Ref, start: i32, length: i32) -> Result<&'a mut [u8]> {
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
    let (from, to) = (array.element_offset(start as u32), array.element_offset(end as u32));
    // SAFETY: these are primitives within the array, and a pointer into it keeps it in place.
    Ok(unsafe { slice::from_raw_parts_mut((array.address() + from) as *mut u8, to - from) })
}
