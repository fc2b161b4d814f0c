//! Values as `Unsafe` sees them (rule S3). Reflection, method handles, `VarHandle`s, field updaters and serialization all
//! reach fields by offset, so this one boundary serves them all.
//!
//! A value has no offset, since its leaves are scattered. A field that holds one gets a *cookie* instead, and an array
//! of values claims to be laid out like an `Object[]`. The natives for references recognize both, and box and unbox.

use std::sync::atomic::{Ordering, fence};

use parking_lot::{Mutex, MutexGuard};

use crate::arguments;
use crate::classfile::REWRITING_ADVICE;
use crate::heap::{self, HEADER_SIZE, Handle, Local, Ref};
use crate::layout::{ArrayLayout, Form, Scalar, ValueLayout};
use crate::runtime::{
    Class, FIRST_COOKIE, Fault, Field, HasClass, Result, Thread, Variable, check_index, known, load_scalar,
    store_scalar,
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

/// What a place held at one moment.
struct Snapshot {
    /// A new box of the value.
    copy: Local,
    /// The variable's own box, if it has one.
    whole: Option<Local>,
}

/// The addresses of one leaf in a flat place, and in a box of its class.
struct LeafPair {
    here: usize,
    boxed: usize,
    scalar: Scalar,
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
            let apparent = ArrayLayout::of(Form::REF);
            let index = (offset - i64::from(apparent.base)) / i64::from(apparent.stride);
            Some((holder, variable, layout.offset(check_index(thread, holder, index as i32)?)))
        } else {
            let field = field_of_cookie(thread, holder, offset)?;
            field.map(|field| (if field.is_static() { field.static_holder() } else { holder }, field.variable(), 0))
        };
        found
            .and_then(|(holder, variable, start)| {
                Some(ValuePlace { thread, holder: thread.hold(holder), start, variable, value: variable.value? })
            })
            .ok_or_else(|| thread.throw(Fault::IllegalArgument, format!("{} has no field at {offset}", holder.class())))
    }

    /// A new box of the value.
    pub fn get(&self) -> Result<Local> {
        Ok(self.snapshot()?.copy)
    }

    /// Stores the value in a box, and throws for null or another class.
    pub fn set(&self, new: Option<Handle>) -> Result<()> {
        let new = new.map(|new| self.thread.hold(*new));
        let new = *self.storable(self.thread.copyable(new, self.holder.handle(), self.variable, self.start)?)?;
        match self.whole_offset() {
            Some(offset) => self.holder.set_ref(offset, Some(new)),
            None => self.write_leaves(&self.lock(), new),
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
        let new = self.storable(new.map(|new| self.thread.hold(*new)))?;
        // The comparison is Java code and must run without a lock, so its verdict counts only if nothing has changed.
        loop {
            let Snapshot { copy: current, whole } = self.snapshot()?;
            if !self.is_same(current.handle(), expected)? {
                return Ok(Err(current));
            }
            let is_replaced = match self.whole_offset() {
                Some(offset) => self.holder.compare_exchange_ref(offset, whole.map(|whole| *whole), Some(*new)).is_ok(),
                None => self.replace_leaves(*current, *new),
            };
            if is_replaced {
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

    /// Where the reference is, if the variable keeps its value whole in a box of its own.
    fn whole_offset(&self) -> Option<usize> {
        (self.variable.form == Form::REF).then(|| self.start + self.variable.place[0].offset as usize)
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let Some(offset) = self.whole_offset() else {
            let copy = self.thread.allocate(self.class())?;
            let _lock = self.lock();
            for LeafPair { here, boxed, scalar } in self.leaves(*copy) {
                // SAFETY: both leaves have this type.
                unsafe { store_scalar(boxed, scalar, load_scalar(here, scalar)) };
            }
            return Ok(Snapshot { copy, whole: None });
        };
        let whole = self.holder.get_ref(offset).map(|whole| self.thread.hold(whole));
        fence(Ordering::Acquire);
        Ok(Snapshot { copy: self.copy_of(whole.as_ref().map(Local::handle))?, whole })
    }

    fn copy_of(&self, original: Option<Handle>) -> Result<Local> {
        let copy = self.thread.allocate(self.class())?;
        if let Some(original) = original {
            heap::copy(*original, HEADER_SIZE, *copy, HEADER_SIZE, copy.size() - HEADER_SIZE);
        }
        Ok(copy)
    }

    /// Checks a box that is offered, and copies it if the variable would keep it.
    fn storable(&self, offered: Option<Local>) -> Result<Local> {
        let class = self.class();
        let offered = offered.ok_or_else(|| self.thread.refuse_null_in(self.value, self.variable.field))?;
        if offered.class() != class {
            return Err(self.thread.throw_cast(offered.class(), class));
        }
        self.thread.check_complete(*offered)?;
        if self.whole_offset().is_some() { self.copy_of(Some(offered.handle())) } else { Ok(offered) }
    }

    /// It is never held across a safepoint. All who use the place have pinned it, and so agree on its address.
    fn lock(&self) -> MutexGuard<'static, ()> {
        static STRIPES: [Mutex<()>; 61] = [const { Mutex::new(()) }; _];
        STRIPES[(self.holder.address() + self.start) % STRIPES.len()].lock()
    }

    fn leaves(&self, object: Ref) -> impl Iterator<Item = LeafPair> {
        let (here, boxed) = (self.holder.address() + self.start, object.address() + HEADER_SIZE);
        let pairs = self.variable.place.iter().zip(&self.value.leaves);
        pairs.map(move |(mine, its)| LeafPair {
            here: here + mine.offset as usize,
            boxed: boxed + its.offset as usize,
            scalar: mine.scalar,
        })
    }

    fn write_leaves(&self, _lock: &MutexGuard<'_, ()>, new: Ref) {
        for LeafPair { here, boxed, scalar } in self.leaves(new) {
            // SAFETY: both leaves have this type.
            unsafe { store_scalar(here, scalar, load_scalar(boxed, scalar)) };
        }
    }

    fn replace_leaves(&self, old: Ref, new: Ref) -> bool {
        let lock = self.lock();
        // SAFETY: `leaves` pairs leaves of one type.
        let is_kept =
            |LeafPair { here, boxed, scalar }| unsafe { load_scalar(here, scalar) == load_scalar(boxed, scalar) };
        self.leaves(old).all(is_kept).then(|| self.write_leaves(&lock, new)).is_some()
    }
}
