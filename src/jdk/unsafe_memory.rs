//! The natives of `Unsafe` that read and write memory, in the heap and outside it.
//!
//! A place is an object and an offset, or null and an address. That it holds what is asked for is the promise of
//! whoever calls `Unsafe`, and every `SAFETY` note here rests on that.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use super::natives::{names, native};
use super::unsafe_values::{ValuePlace, is_cookie};
use crate::classfile::FieldType;
use crate::heap::Ref;
use crate::layout::Scalar;
use crate::runtime::{Fault, Method, Native, Result, Slot, Thread, load_scalar, store_scalar};

pub fn natives(method: &'static Method) -> Option<Native> {
    let ("jdk/internal/misc/Unsafe", name) = names(method) else { return None };
    Some(match name {
        "getReference" | "getReferenceVolatile" => native!(|thread, _: u64, base: Option<Ref>, offset: i64| {
            match ValuePlace::at(thread, base, offset)? {
                Some(place) => place.get().map(Slot::slot),
                None => load(thread, base, offset, Scalar::Ref),
            }
        }),
        "putReference" | "putReferenceVolatile" => {
            let is_volatile = name.ends_with("Volatile");
            native!(|thread, _: u64, base: Option<Ref>, offset: i64, new: Option<Ref>| {
                match ValuePlace::at(thread, base, offset)? {
                    Some(place) => place.set(new),
                    None => store(thread, base, offset, Scalar::Ref, new.slot(), is_volatile),
                }
            })
        }
        "compareAndSetReference" => compare_and_set(exchange_reference),
        "compareAndSetInt" => compare_and_set(exchange_int),
        "compareAndSetLong" => compare_and_set(exchange_long),
        "compareAndExchangeReference" => compare_and_exchange(exchange_reference),
        "compareAndExchangeInt" => compare_and_exchange(exchange_int),
        "compareAndExchangeLong" => compare_and_exchange(exchange_long),
        "fullFence" => native!(|_| {
            fence(SeqCst);
            Ok(())
        }),

        // SAFETY: any size may be asked for.
        "allocateMemory0" => native!(|_, _: u64, bytes: u64| Ok(unsafe { libc::malloc(bytes as usize) } as u64)),
        "reallocateMemory0" => native!(|_, _: u64, block: u64, bytes: u64| {
            // SAFETY: the block came from `allocateMemory0`.
            Ok(unsafe { libc::realloc(block as _, bytes as usize) } as u64)
        }),
        "freeMemory0" => native!(|_, _: u64, block: u64| {
            // SAFETY: the block came from `allocateMemory0`.
            unsafe { libc::free(block as _) };
            Ok(())
        }),
        "setMemory0" => native!(|thread, _: u64, base: Option<Ref>, offset: i64, bytes: u64, byte: i8| {
            let start = address(thread, base, offset)? as *mut u8;
            // SAFETY: the caller's promise.
            in_pieces(thread, bytes, false, |at, size| unsafe { start.add(at).write_bytes(byte as u8, size) })
        }),
        "copyMemory0" | "copySwapMemory0" => {
            native!(|thread, _: u64, from: Option<Ref>, at: i64, to: Option<Ref>, into: i64, bytes: u64, unit: u64| {
                let (source, target) = (address(thread, from, at)? as *mut u8, address(thread, to, into)? as *mut u8);
                in_pieces(thread, bytes, target > source, |at, size| {
                    // SAFETY: the caller's promise.
                    let copy = unsafe {
                        target.add(at).copy_from(source.add(at), size);
                        std::slice::from_raw_parts_mut(target.add(at), size)
                    };
                    // Only the swapping form has a unit.
                    if unit > 1 {
                        copy.chunks_exact_mut(unit as usize).for_each(<[u8]>::reverse);
                    }
                })
            })
        }
        _ => return primitive_access(method),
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
            Some(native!(|thread, _: u64, base: Option<Ref>, offset: i64| load(thread, base, offset, scalar)))
        }
        ("put", &[FieldType::Object(_), FieldType::Long, stored], None) => {
            let scalar = Scalar::from(stored);
            Some(native!(|thread, _: u64, base: Option<Ref>, offset: i64, slot: u64| {
                store(thread, base, offset, scalar, slot, is_volatile)
            }))
        }
        _ => None,
    }
}

/// It is good until the next safepoint.
#[inline]
fn address(thread: &'static Thread, base: Option<Ref>, offset: i64) -> Result<usize> {
    if base.is_some_and(|object| is_cookie(object, offset)) {
        return Err(thread.throw(Fault::IllegalArgument, "a field that holds a value is accessed only as a reference"));
    }
    Ok(base.map_or(0, Ref::address).wrapping_add(offset as usize))
}

#[inline]
fn load(thread: &'static Thread, base: Option<Ref>, offset: i64, scalar: Scalar) -> Result<u64> {
    let address = address(thread, base, offset)?;
    // SAFETY: the caller's promise; x86-64 forgives a misaligned address.
    let slot = thread.throwing_on_fault(|| unsafe { load_scalar(address, scalar) })?;
    fence(Acquire);
    Ok(if scalar == Scalar::Boolean { (slot != 0).into() } else { slot })
}

#[inline]
fn store(
    thread: &'static Thread,
    base: Option<Ref>,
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

/// Whether the place held what was expected, and what it held.
type Exchanged = Result<(bool, u64)>;

trait Exchange: Fn(&'static Thread, Option<Ref>, i64, u64, u64) -> Exchanged + Sync + 'static {}
impl<F: Fn(&'static Thread, Option<Ref>, i64, u64, u64) -> Exchanged + Sync + 'static> Exchange for F {}

fn compare_and_set(exchange: impl Exchange) -> Native {
    native!(|thread, _: u64, base: Option<Ref>, offset: i64, expected: u64, new: u64| {
        Ok(exchange(thread, base, offset, expected, new)?.0)
    })
}

fn compare_and_exchange(exchange: impl Exchange) -> Native {
    native!(|thread, _: u64, base: Option<Ref>, offset: i64, expected: u64, new: u64| {
        Ok(exchange(thread, base, offset, expected, new)?.1)
    })
}

fn exchanged<T: Slot>(outcome: std::result::Result<T, T>) -> Exchanged {
    Ok((outcome.is_ok(), outcome.unwrap_or_else(|found| found).slot()))
}

fn exchange_int(thread: &'static Thread, base: Option<Ref>, offset: i64, expected: u64, new: u64) -> Exchanged {
    // SAFETY: the caller's promise.
    let place = unsafe { AtomicI32::from_ptr(address(thread, base, offset)? as _) };
    exchanged(thread.throwing_on_fault(|| place.compare_exchange(expected as i32, new as i32, SeqCst, SeqCst))?)
}

fn exchange_long(thread: &'static Thread, base: Option<Ref>, offset: i64, expected: u64, new: u64) -> Exchanged {
    // SAFETY: the caller's promise.
    let place = unsafe { AtomicI64::from_ptr(address(thread, base, offset)? as _) };
    exchanged(thread.throwing_on_fault(|| place.compare_exchange(expected as i64, new as i64, SeqCst, SeqCst))?)
}

fn exchange_reference(thread: &'static Thread, base: Option<Ref>, offset: i64, expected: u64, new: u64) -> Exchanged {
    let (expected, new) = (Slot::from_slot(expected), Slot::from_slot(new));
    match ValuePlace::at(thread, base, offset)? {
        Some(place) => exchanged(place.compare_exchange(expected, new)?),
        None => exchanged(thread.non_null(base)?.compare_exchange_ref(offset as usize, expected, new)),
    }
}
