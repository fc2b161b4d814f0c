//! `java.lang.String` objects: making them, reading them and interning them.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::heap::{Local, Ref, WeakRoot};
use crate::layout::Scalar;
use crate::runtime::{KnownField, Result, Thread, known};

static BYTES: KnownField = KnownField::new("java/lang/String", "value");
static CODER: KnownField = KnownField::new("java/lang/String", "coder");
const LATIN1: i8 = 0;
const UTF16: i8 = 1;

/// A new string with this text.
pub fn new(thread: &'static Thread, text: &str) -> Result<Local> {
    if text.is_ascii() {
        return with_bytes(thread, LATIN1, text.len(), text.bytes());
    }
    from_utf16(thread, &text.encode_utf16().collect::<Vec<_>>())
}

/// A new string with these characters.
pub fn from_utf16(thread: &'static Thread, units: &[u16]) -> Result<Local> {
    if units.iter().all(|&unit| unit <= 0xff) {
        with_bytes(thread, LATIN1, units.len(), units.iter().map(|&unit| unit as u8))
    } else {
        with_bytes(thread, UTF16, units.len() * 2, units.iter().flat_map(|unit| unit.to_ne_bytes()))
    }
}

fn with_bytes(thread: &'static Thread, coder: i8, length: usize, bytes: impl Iterator<Item = u8>) -> Result<Local> {
    let length = i32::try_from(length).map_err(|_| thread.throw_out_of_memory())?;
    let array = thread.new_primitive_array(Scalar::Byte, length)?;
    array.elements().write(bytes);
    let string = thread.allocate(known().string)?;
    BYTES.set(&string, array);
    CODER.set(&string, coder);
    Ok(string)
}

/// A copy of the characters of a string.
pub fn utf16(string: Ref) -> Vec<u16> {
    let array: Ref = BYTES.get(string);
    let bytes = array.elements::<u8>();
    match CODER.get(string) {
        LATIN1 => bytes.iter().map(u16::from).collect(),
        _ => bytes.to_vec().as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

/// An unpaired surrogate becomes U+FFFD.
pub fn text(string: Ref) -> String {
    if CODER.get::<i8>(string) == LATIN1 {
        let bytes = BYTES.get::<Ref>(string).elements::<u8>().to_vec();
        if bytes.is_ascii() {
            return String::from_utf8(bytes).expect("ASCII is UTF-8");
        }
    }
    String::from_utf16_lossy(&utf16(string))
}

static INTERNED: LazyLock<Mutex<FxHashMap<Box<[u16]>, WeakRoot>>> = LazyLock::new(Mutex::default);

/// The one string with these contents.
pub fn interned(thread: &'static Thread, units: &[u16]) -> Result<Local> {
    let existing = INTERNED.lock().get(units).and_then(WeakRoot::get);
    Ok(thread.hold(match existing {
        Some(string) => string,
        None => enter(units.into(), *from_utf16(thread, units)?),
    }))
}

/// `String.intern`.
pub fn intern(string: Ref) -> Ref {
    enter(utf16(string).into(), string)
}

fn enter(units: Box<[u16]>, string: Ref) -> Ref {
    let mut table = INTERNED.lock();
    if let Some(existing) = table.get(&units).and_then(WeakRoot::get) {
        return existing;
    }
    if table.len() == table.capacity() {
        table.retain(|_, entry| entry.get().is_some());
        let survivors = table.len();
        table.reserve(survivors);
    }
    table.insert(units, WeakRoot::new(Some(string)));
    string
}
