//! Loops of the class library over bytes, in Rust, where they are vectorized. Compiled code has checked their bounds.

use super::helpers::leaf;
use super::ir::{Area, Effect, Function, Op};
use crate::heap::Ref;
use crate::layout::Scalar;
use crate::runtime::{Bulk, Thread};

pub fn call(routine: Bulk) -> Op {
    match routine {
        Bulk::EqualBytes => reading("equal_bytes", equal_bytes as extern "C" fn(_, _) -> _),
        Bulk::CountPositives => reading("count_positives", count_positives as extern "C" fn(_, _, _) -> _),
        Bulk::IndexOfByte => reading("index_of_byte", index_of_byte as extern "C" fn(_, _, _, _) -> _),
        Bulk::HashBytes => reading("hash_bytes", hash_bytes as extern "C" fn(_, _, _, _) -> _),
        Bulk::Mismatch => reading("mismatch", mismatch as extern "C" fn(_, _, _, _, _, _) -> _),
    }
}

fn reading(name: &'static str, function: impl Function<()>) -> Op {
    leaf(name, function, Effect::Reads)
}

pub fn fill() -> Op {
    extern "C" fn fill_bytes(array: Ref, start: u32, count: u32, byte: i32) {
        array.elements().part(start as usize, count as usize).expect("the range was checked").fill(byte as i8);
    }
    leaf("fill_bytes", fill_bytes as extern "C" fn(_, _, _, _), Effect::Writes(Area::Elements(Scalar::Byte)))
}

fn bytes(array: &Ref) -> &[u8] {
    // SAFETY: a routine reaches no safepoint, and a racing write only changes its answer.
    unsafe { array.elements().as_slice() }
}

fn part(array: &Ref, start: u32, count: u32) -> &[u8] {
    &bytes(array)[start as usize..][..count as usize]
}

extern "C" fn equal_bytes(a: Ref, b: Ref) -> u32 {
    (bytes(&a) == bytes(&b)).into()
}

extern "C" fn count_positives(array: Ref, start: u32, count: u32) -> u32 {
    let part = part(&array, start, count);
    if part.is_ascii() { count } else { part.iter().take_while(|byte| byte.is_ascii()).count() as u32 }
}

extern "C" fn index_of_byte(array: Ref, wanted: i32, start: u32, end: u32) -> i32 {
    let found = u8::try_from(wanted).ok().and_then(|wanted| memchr::memchr(wanted, part(&array, start, end - start)));
    found.map_or(-1, |index| start as i32 + index as i32)
}

/// Four bytes a step, which shortens the chain of multiplications.
extern "C" fn hash_bytes(array: Ref, start: u32, count: u32, initial: u32) -> u32 {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let (quads, rest) = part(&array, start, count).as_chunks::<4>();
    let hash = quads
        .iter()
        .fold(initial, |hash, quad| hash.wrapping_mul(31u32.pow(4)).wrapping_add(quad.iter().fold(0, step)));
    rest.iter().fold(hash, step)
}

/// The index of the first element that differs, or else the complement of how many were left unread, which is none.
extern "C" fn mismatch(
    a: Option<Ref>,
    a_offset: usize,
    b: Option<Ref>,
    b_offset: usize,
    length: u32,
    log_size: u32,
) -> i32 {
    let size = (length as usize) << log_size;
    let [a, b] = [a, b].map(|base| base.map_or(0, Ref::address));
    // SAFETY: the library passes ranges that it has checked, in arrays that cannot move during this call or off the heap.
    let [a, b] =
        [a + a_offset, b + b_offset].map(|start| unsafe { std::slice::from_raw_parts(start as *const u8, size) });
    let thread = Thread::current().expect("compiled code runs on an attached thread");
    thread.surviving_faults(|| first_difference(a, b)).map_or(!0, |index| (index >> log_size) as i32)
}

fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    let same = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0).take_while(|(x, y)| x == y).count() * 16;
    (same..a.len()).find(|&index| a[index] != b[index])
}
