//! The natives of `Unsafe` that read and write memory, in the heap and outside it.
//!
//! A place is an object and an offset, or null and an address. That it holds what is asked for is the promise of
//! whoever calls `Unsafe`, and every `SAFETY` note here rests on that.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use super::unsafe_values::{ValuePlace, is_cookie};
use crate::classfile::FieldType;
use crate::heap::{Handle, Ref};
use crate::jdk::natives::{Bits, Unused, names, native};
use crate::layout::Scalar;
use crate::runtime::{Fault, FromSlot, HasClass, Method, Native, Result, Slot, Thread, load_scalar, store_scalar};

/// Those for single places, for ranges, and for native memory.
pub fn natives(method: &'static Method) -> Option<Native> {
    let ("jdk/internal/misc/Unsafe", name) = names(method) else { return None };
    Some(match name {
        "getReference" | "getReferenceVolatile" => native!(|thread, _: Unused, base: Option<Handle>, offset: i64| {
            match ValuePlace::at(thread, base, offset)? {
                Some(place) => place.get().map(|boxed| Some(*boxed)),
                // SAFETY: the caller's promise.
                None => load(thread, base, offset, Scalar::Ref).map(|slot| unsafe { Option::<Ref>::from_slot(slot) }),
            }
        }),
        "putReference" | "putReferenceVolatile" => {
            let is_volatile = name.ends_with("Volatile");
            native!(|thread, _: Unused, base: Option<Handle>, offset: i64, new: Option<Handle>| {
                match ValuePlace::at(thread, base, offset)? {
                    Some(place) => place.set(new),
                    None => store(thread, base, offset, Scalar::Ref, new.slot(), is_volatile),
                }
            })
        }
        "compareAndSetReference" => {
            native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: Option<Handle>, new: Option<Handle>| {
                Ok(exchange_reference(thread, base, offset, old, new)?.is_ok())
            })
        }
        "compareAndExchangeReference" => {
            native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: Option<Handle>, new: Option<Handle>| {
                Ok(found(exchange_reference(thread, base, offset, old, new)?))
            })
        }
        "compareAndSetInt" => native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: i32, new: i32| {
            Ok(exchange_int(thread, base, offset, old, new)?.is_ok())
        }),
        "compareAndExchangeInt" => {
            native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: i32, new: i32| {
                exchange_int(thread, base, offset, old, new).map(found)
            })
        }
        "compareAndSetLong" => native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: i64, new: i64| {
            Ok(exchange_long(thread, base, offset, old, new)?.is_ok())
        }),
        "compareAndExchangeLong" => {
            native!(|thread, _: Unused, base: Option<Handle>, offset: i64, old: i64, new: i64| {
                exchange_long(thread, base, offset, old, new).map(found)
            })
        }
        "fullFence" => native!(|_| {
            fence(SeqCst);
            Ok(())
        }),

        // SAFETY: any size may be asked for.
        "allocateMemory0" => native!(|_, _: Unused, bytes: u64| Ok(unsafe { libc::malloc(bytes as usize) } as u64)),
        "reallocateMemory0" => native!(|_, _: Unused, block: u64, bytes: u64| {
            // SAFETY: the block came from `allocateMemory0`.
            Ok(unsafe { libc::realloc(block as _, bytes as usize) } as u64)
        }),
        "freeMemory0" => native!(|_, _: Unused, block: u64| {
            // SAFETY: the block came from `allocateMemory0`.
            unsafe { libc::free(block as _) };
            Ok(())
        }),
        "setMemory0" => native!(|thread, _: Unused, base: Option<Handle>, offset: i64, bytes: u64, byte: i8| {
            let start = address(thread, base, offset)? as *mut u8;
            // SAFETY: the caller's promise.
            in_pieces(thread, bytes, false, |at, size| unsafe { start.add(at).write_bytes(byte as u8, size) })
        }),
        "copyMemory0" => {
            native!(|thread, _: Unused, from: Option<Handle>, at: i64, to: Option<Handle>, into: i64, bytes: u64| {
                copy(thread, address(thread, from, at)?, address(thread, to, into)?, bytes, 1)
            })
        }
        "copySwapMemory0" => native!(|thread,
                                      _: Unused,
                                      from: Option<Handle>,
                                      at: i64,
                                      to: Option<Handle>,
                                      into: i64,
                                      bytes: u64,
                                      unit: u64| {
            copy(thread, address(thread, from, at)?, address(thread, to, into)?, bytes, unit as usize)
        }),
        _ => return primitive_access(method),
    })
}

/// Copies between two addresses, and reverses the bytes of each `unit`.
fn copy(thread: &'static Thread, source: usize, target: usize, bytes: u64, unit: usize) -> Result<()> {
    in_pieces(thread, bytes, target > source, |at, size| {
        let piece = (target + at) as *mut u8;
        // SAFETY: the caller's promise.
        unsafe { piece.copy_from((source + at) as *const u8, size) };
        if unit > 1 {
            // SAFETY: the caller's promise.
            for number in unsafe { std::slice::from_raw_parts_mut(piece, size) }.chunks_exact_mut(unit) {
                number.reverse();
            }
        }
    })
}

/// Calls `work` with the offset and the size of each piece of a range. Skipping faults one by one is slow, so the first
/// piece that meets one is the last.
fn in_pieces(thread: &'static Thread, bytes: u64, is_backward: bool, work: impl Fn(usize, usize)) -> Result<()> {
    const PIECE: usize = 256 << 10;
    let (bytes, count) = (bytes as usize, (bytes as usize).div_ceil(PIECE));
    for index in 0..count {
        let at = PIECE * if is_backward { count - 1 - index } else { index };
        thread.throwing_on_fault(|| work(at, PIECE.min(bytes - at)))?;
    }
    Ok(())
}

/// `getInt`, `putDoubleVolatile` and their kin, which the descriptor tells apart.
fn primitive_access(method: &Method) -> Option<Native> {
    let (types, is_volatile) = (method.parsed_descriptor(), method.name.ends_with("Volatile"));
    match (method.name.get(..3)?, &types.parameters[..], types.result) {
        ("get", [FieldType::Object(_), FieldType::Long], Some(result)) => {
            let scalar = Scalar::from(result);
            Some(native!(
                |thread, _: Unused, base: Option<Handle>, offset: i64| load(thread, base, offset, scalar).map(Bits)
            ))
        }
        ("put", &[FieldType::Object(_), FieldType::Long, stored], None) => {
            let scalar = Scalar::from(stored);
            Some(native!(|thread, _: Unused, base: Option<Handle>, offset: i64, bits: Bits| {
                store(thread, base, offset, scalar, bits.0, is_volatile)
            }))
        }
        _ => None,
    }
}

/// It is good for as long as the handle is.
#[inline]
fn address(thread: &'static Thread, base: Option<Handle>, offset: i64) -> Result<usize> {
    if base.is_some_and(|object| is_cookie(*object, offset)) {
        return Err(thread.throw(Fault::IllegalArgument, "a field that holds a value is accessed only as a reference"));
    }
    Ok(base.map_or(0, |base| base.address()).wrapping_add(offset as usize))
}

#[inline]
fn load(thread: &'static Thread, base: Option<Handle>, offset: i64, scalar: Scalar) -> Result<u64> {
    let address = address(thread, base, offset)?;
    // SAFETY: the caller's promise; x86-64 forgives a misaligned address.
    let slot = thread.throwing_on_fault(|| unsafe { load_scalar(address, scalar) })?;
    fence(Acquire);
    Ok(if scalar == Scalar::Boolean { (slot != 0).into() } else { slot })
}

#[inline]
fn store(
    thread: &'static Thread,
    base: Option<Handle>,
    offset: i64,
    scalar: Scalar,
    slot: u64,
    is_volatile: bool,
) -> Result<()> {
    fence(Release);
    let address = address(thread, base, offset)?;
    // SAFETY: as in `load`.
    thread.throwing_on_fault(|| unsafe { store_scalar(address, scalar, slot) })?;
    if is_volatile {
        fence(SeqCst);
    }
    Ok(())
}

/// What the place held: `Ok` if that was expected, and so has been replaced.
type Exchanged<T> = std::result::Result<T, T>;

fn found<T>(exchanged: Exchanged<T>) -> T {
    exchanged.unwrap_or_else(|other| other)
}

fn exchange_int(
    thread: &'static Thread,
    base: Option<Handle>,
    offset: i64,
    expected: i32,
    new: i32,
) -> Result<Exchanged<i32>> {
    // SAFETY: the caller's promise.
    let place = unsafe { AtomicI32::from_ptr(address(thread, base, offset)? as _) };
    thread.throwing_on_fault(|| place.compare_exchange(expected, new, SeqCst, SeqCst))
}

fn exchange_long(
    thread: &'static Thread,
    base: Option<Handle>,
    offset: i64,
    expected: i64,
    new: i64,
) -> Result<Exchanged<i64>> {
    // SAFETY: the caller's promise.
    let place = unsafe { AtomicI64::from_ptr(address(thread, base, offset)? as _) };
    thread.throwing_on_fault(|| place.compare_exchange(expected, new, SeqCst, SeqCst))
}

fn exchange_reference(
    thread: &'static Thread,
    base: Option<Handle>,
    offset: i64,
    expected: Option<Handle>,
    new: Option<Handle>,
) -> Result<Exchanged<Option<Ref>>> {
    if let Some(place) = ValuePlace::at(thread, base, offset)? {
        return Ok(place.compare_exchange(expected, new)?.map(|found| Some(*found)).map_err(|found| Some(*found)));
    }
    let holder = thread.non_null(base)?;
    if !holder.has_reference_at(offset as usize) {
        return Err(
            thread.throw(Fault::IllegalArgument, format_args!("{} has no reference at {offset}", holder.class()))
        );
    }
    Ok(holder.compare_exchange_ref(offset as usize, expected.map(Ref::from), new.map(Ref::from)))
}
