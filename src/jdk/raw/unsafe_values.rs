//! Values as `Unsafe` sees them (rule S3). Reflection, method handles, `VarHandle`s, field updaters and serialization all
//! reach fields by offset, so this one boundary serves them all.
//!
//! A value has no offset, since its leaves are scattered. A field that holds one gets a *cookie* instead, and an array
//! of values claims to be laid out like an `Object[]`. The natives for references recognize both, and box and unbox.

use std::sync::atomic::{Ordering, fence};

use parking_lot::{Mutex, MutexGuard};

use crate::arguments;
use crate::classfile::REWRITING_ADVICE;
use crate::heap::{Handle, Local, Ref};
use crate::layout::{ArrayLayout, Form, Leaf, Scalar, ValueLayout};
use crate::runtime::{
    Class, FIRST_COOKIE, Fault, Field, FromSlot, HasClass, Result, Slot, Stored, Thread, Variable, check_index, known,
    store_leaves,
};

/// What the library takes for the offset of a field, in its object or, if it is static, in its class's mirror.
pub fn offset_of(thread: &'static Thread, field: &'static Field) -> Result<i64> {
    if field.is_static() {
        field.class().link(thread)?;
    }
    if let Some(leaf) = field.variable().plain() {
        return Ok(leaf.offset.into());
    }
    let class = field.class();
    let index = class.fields.iter().position(|other| other == field).expect("a field is among its class's");
    let number = if field.is_static() { 2 * index + 1 } else { 2 * (inherited_field_count(class) + index) };
    Ok(FIRST_COOKIE + number as i64)
}

fn inherited_field_count(class: &'static Class) -> usize {
    class.ancestry().skip(1).map(|ancestor| ancestor.fields.len()).sum()
}

/// The field that a cookie stands for in an object. A cookie needs no table, and so outlives no class: it gives the
/// field's position, among those of the superclasses too unless it is odd, for a static field.
fn field_of_cookie(thread: &'static Thread, holder: Ref, cookie: i64) -> Result<Option<&'static Field>> {
    let number = (cookie - FIRST_COOKIE) as usize;
    let position = number / 2;
    if number % 2 == 1 {
        let Some(class) = (holder.class() == known().class).then(|| Class::from_mirror(holder)) else {
            return Ok(None);
        };
        class.link(thread)?;
        return Ok(class.fields.get(position).filter(|field| field.is_static()));
    }
    let mut inherited: usize = holder.class().ancestry().map(|class| class.fields.len()).sum();
    for class in holder.class().ancestry() {
        inherited -= class.fields.len();
        if position >= inherited {
            return Ok(class.fields.get(position - inherited).filter(|field| !field.is_static()));
        }
    }
    Ok(None)
}

/// What the library takes for the layout of an array.
pub fn apparent_layout(array_class: &Class) -> Option<ArrayLayout> {
    array_class.element().map(|element| ArrayLayout::of(Form::Scalar(element.scalar())))
}

/// Whether an offset in this object stands for a field that holds a value.
#[inline]
pub fn is_cookie(object: Ref, offset: i64) -> bool {
    offset >= FIRST_COOKIE && !object.class().is_array()
}

/// A field or an element that holds a value. Accesses through this are atomic among themselves.
pub struct ValuePlace {
    thread: &'static Thread,
    holder: Local,
    /// Where the variable's offsets count from, within the holder.
    start: usize,
    variable: &'static Variable,
    value: &'static ValueLayout,
}

impl ValuePlace {
    /// `None` if the place is an ordinary one.
    #[inline]
    pub fn at(thread: &'static Thread, base: Option<Handle>, offset: i64) -> Result<Option<ValuePlace>> {
        let holder = base.filter(|&holder| holder.class().holds_values() || is_cookie(*holder, offset));
        holder.map(|holder| ValuePlace::locate(thread, *holder, offset)).transpose()
    }

    fn locate(thread: &'static Thread, holder: Ref, offset: i64) -> Result<ValuePlace> {
        let found = if let Some((variable, layout)) = holder.class().elements() {
            let index = ArrayLayout::of(Form::REF).index_at(offset);
            Some((holder, variable, layout.offset(check_index(thread, holder, index as i32)?)))
        } else {
            let field = field_of_cookie(thread, holder, offset)?;
            field.map(|field| (if field.is_static() { field.static_holder() } else { holder }, field.variable(), 0))
        };
        found
            .and_then(|(holder, variable, start)| {
                Some(ValuePlace {
                    thread,
                    holder: thread.hold(holder),
                    start,
                    variable,
                    value: variable.storage.value()?,
                })
            })
            .ok_or_else(|| thread.throw(Fault::IllegalArgument, format!("{} has no field at {offset}", holder.class())))
    }

    /// A new box of the value.
    pub fn get(&self) -> Result<Local> {
        if self.lone_reference_offset().is_none() {
            let mut seen = Stored::default();
            self.read(&mut seen);
            return self.box_of(&seen);
        }
        // SAFETY: as in `read_leaves`, and a value is read as a box.
        Ok(self.thread.hold(unsafe { Ref::from_slot(self.variable.get(self.thread, self.base())?) }))
    }

    /// Stores the value in a box, and throws for null or another class.
    pub fn set(&self, new: Option<Handle>) -> Result<()> {
        let new = new.map(|new| self.thread.hold(*new));
        let new = self.thread.copyable(new, self.holder.handle(), self.variable, self.start)?;
        let new = new.as_ref().map(Local::handle);
        if self.lone_reference_offset().is_some() {
            // SAFETY: as in `read_leaves`, and the box is held.
            unsafe { self.variable.set(self.thread, self.base(), new.map(|new| *new).slot()) }?;
        } else {
            let mut leaves = Stored::default();
            self.variable.encode(self.thread, new, &mut leaves)?;
            self.write_leaves(&self.lock(), &leaves);
        }
        fence(Ordering::SeqCst);
        Ok(())
    }

    /// Compares by rule E1. Either way the result carries what the place held.
    pub fn compare_exchange(
        &self,
        expected: Option<Handle>,
        new: Option<Handle>,
    ) -> Result<std::result::Result<Local, Local>> {
        let mut leaves = Stored::default();
        self.variable.encode(self.thread, new, &mut leaves)?;
        // The comparison is Java code and must run without a lock, so its verdict counts only if nothing has changed.
        loop {
            let mut seen = Stored::default();
            self.read(&mut seen);
            let current = self.box_of(&seen)?;
            if !self.is_same(current.handle(), expected)? {
                return Ok(Err(current));
            }
            if self.replace(&seen, &leaves) {
                return Ok(Ok(current));
            }
        }
    }

    fn class(&self) -> &'static Class {
        Class::from_word(self.value.class)
    }

    fn is_same(&self, current: Handle, expected: Option<Handle>) -> Result<bool> {
        let class = self.class();
        let Some(expected) = expected.filter(|expected| expected.class() == class) else { return Ok(false) };
        let Some(same) = class.declared_method("byval$same", &format!("({0}{0})Z", class.descriptor())) else {
            let message = format!("value class {class} has no byval$same to compare with; {REWRITING_ADVICE}");
            return Err(self.thread.throw(Fault::NoSuchMethod, message));
        };
        Ok(self.thread.call(same, arguments![current, expected])?.get())
    }

    fn base(&self) -> usize {
        self.holder.address() + self.start
    }

    /// Where the place's leaf is, if that is one reference. Then it needs no lock, and agrees with a volatile store.
    fn lone_reference_offset(&self) -> Option<usize> {
        let [Leaf { scalar: Scalar::Ref, offset }] = self.variable.place[..] else { return None };
        Some(self.start + offset as usize)
    }

    /// It is never held across a safepoint. All who use the place have pinned it, and so agree on its address.
    fn lock(&self) -> MutexGuard<'static, ()> {
        static STRIPES: [Mutex<()>; 61] = [const { Mutex::new(()) }; _];
        STRIPES[self.base() % STRIPES.len()].lock()
    }

    /// Copies what the place holds at one moment.
    #[inline(always)]
    fn read(&self, into: &mut Stored) {
        let _lock = self.lone_reference_offset().is_none().then(|| self.lock());
        self.read_leaves(into);
    }

    /// Stores `new` if the place still holds `old`, and tells whether it did.
    fn replace(&self, old: &Stored, new: &Stored) -> bool {
        if let Some(offset) = self.lone_reference_offset() {
            return self.holder.compare_exchange_ref(offset, lone_reference(old), lone_reference(new)).is_ok();
        }
        let lock = self.lock();
        let mut present = Stored::default();
        self.read_leaves(&mut present);
        let is_unchanged = present.slots() == old.slots();
        if is_unchanged {
            self.write_leaves(&lock, new);
        }
        is_unchanged
    }

    #[inline(always)]
    fn box_of(&self, stored: &Stored) -> Result<Local> {
        // SAFETY: all leaves here are this variable's.
        unsafe { self.variable.decode(self.thread, stored) }
    }

    #[inline(always)]
    fn read_leaves(&self, into: &mut Stored) {
        // SAFETY: `locate` found the variable there, and the holder is held.
        unsafe { self.variable.peek(self.thread, self.base(), into) }
    }

    fn write_leaves(&self, _lock: &MutexGuard<'_, ()>, new: &Stored) {
        // SAFETY: as in `read_leaves`, and all leaves here are this variable's.
        unsafe { store_leaves(self.base(), &self.variable.place, new.slots()) };
    }
}

/// For the leaves of a place that has a `lone_reference_offset`.
fn lone_reference(stored: &Stored) -> Option<Ref> {
    // SAFETY: the one slot is a reference, which `stored` holds.
    unsafe { Option::from_slot(stored.slots()[0].get()) }
}
