//! Boxes that deserialization hands out before it has filled them (rule E6).
//!
//! A stream from a JVM that boxes may share one value between two places, and lead from that value's fields to the
//! second place. The reader then offers the second place a box that is still blank. A flat place copies what it is
//! offered, so the copy is noted here and made again once the box is complete. A box that holds such a copy is itself
//! incomplete until then. A copy that cannot be followed, into a local or an argument, throws instead.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use crate::code::Event;
use crate::heap::{self, HEADER_SIZE, Handle, Local, Ref, Root};
use crate::runtime::{Class, FromSlot, HasClass, Result, Slot, Thread, Variable};

/// One thread's part in deserialization.
#[derive(Default)]
pub(in crate::runtime) struct Reading {
    /// The boxes whose fields are being read, outermost first.
    blank: Vec<Root>,
    incomplete: Vec<Incomplete>,
}

struct Incomplete {
    object: Root,
    /// Its own fields if those have not been read, and each copy of another incomplete box in it.
    missing_parts: usize,
    copies: Vec<EarlyCopy>,
}

/// A flat field or element, and what it was given too early.
struct EarlyCopy {
    holder: Root,
    variable: &'static Variable,
    /// Where the variable's offsets count from, within the holder.
    start: usize,
    given: Root,
}

impl Reading {
    fn position(&self, object: Ref) -> Option<usize> {
        self.incomplete.iter().position(|entry| entry.object.get() == Some(object))
    }

    fn miss_part(&mut self, object: Ref) {
        let index = self.position(object).unwrap_or_else(|| {
            object.class().incomplete_boxes.fetch_add(1, Relaxed);
            self.incomplete.push(Incomplete { object: Root::new(Some(object)), missing_parts: 0, copies: Vec::new() });
            self.incomplete.len() - 1
        });
        self.incomplete[index].missing_parts += 1;
    }

    /// Returns the copies to make again, if that was the last part.
    fn gain_part(&mut self, object: Ref) -> Vec<EarlyCopy> {
        let Some(index) = self.position(object) else { return Vec::new() };
        self.incomplete[index].missing_parts -= 1;
        if self.incomplete[index].missing_parts > 0 {
            return Vec::new();
        }
        object.class().incomplete_boxes.fetch_sub(1, Relaxed);
        self.incomplete.swap_remove(index).copies
    }
}

impl Class {
    /// Whether there can ever be an incomplete box of this class.
    pub fn can_be_incomplete(&self) -> bool {
        self.watches(Event::ReadAgain)
    }
}

impl Thread {
    pub(super) fn await_fields(&self, object: Ref) {
        self.reading.borrow_mut().blank.push(Root::new(Some(object)));
    }

    /// The stream has referred back to a box.
    pub(super) fn note_read_again(&self, object: Ref) {
        let mut reading = self.reading.borrow_mut();
        if reading.blank.iter().any(|blank| blank.get() == Some(object)) && reading.position(object).is_none() {
            reading.miss_part(object);
        }
    }

    /// A box has its fields, or will never get them.
    pub(super) fn note_fields_read(&'static self, object: Handle) -> Result<()> {
        let was_blank = self.reading.borrow_mut().blank.pop_if(|last| last.get() == Some(*object)).is_some();
        let was_shared = self.reading.borrow().position(*object).is_some_and(|_| was_blank);
        if was_shared { self.complete_part(object) } else { Ok(()) }
    }

    fn complete_part(&'static self, object: Handle) -> Result<()> {
        let copies = self.reading.borrow_mut().gain_part(*object);
        for EarlyCopy { holder, variable, start, given } in copies {
            let holder = self.hold(self.non_null(holder.get())?);
            // SAFETY: the variable has been stored at this very place before.
            let present = unsafe { Ref::from_slot(variable.get(self, holder.address() + start)?) };
            // The program may have put something else there meanwhile.
            if given.get().is_some_and(|given| have_same_fields(given, present)) {
                let complete = self.snapshot(object)?;
                // SAFETY: as above, and the box is of the same class.
                unsafe { variable.set(self, holder.address() + start, complete.handle().slot()) }?;
            }
            if holder.class().can_be_incomplete() {
                self.complete_part(holder.handle())?;
            }
        }
        Ok(())
    }

    #[inline]
    fn is_incomplete(&self, object: Ref) -> bool {
        object.class().incomplete_boxes.load(Relaxed) != 0 && self.reading.borrow().position(object).is_some()
    }

    /// What to store in a variable of a value type that is offered a reference: that, unless it comes from a stream and
    /// is null or incomplete.
    #[inline]
    pub fn copyable(
        &'static self,
        offered: Option<Local>,
        holder: Handle,
        variable: &'static Variable,
        start: usize,
    ) -> Result<Option<Local>> {
        match (&offered, variable.storage.value()) {
            // Other JVMs write null for a place that has never been assigned (rule M3).
            (None, Some(value)) if self.is_storing_from_stream() => {
                self.allocate(Class::from_word(value.class)).map(Some)
            }
            (Some(object), Some(_)) if self.is_incomplete(**object) => {
                self.copy_early(object.handle(), holder, variable, start).map(Some)
            }
            _ => Ok(offered),
        }
    }

    #[cold]
    fn is_storing_from_stream(&self) -> bool {
        let mut storer = None;
        self.walk(|frame| {
            storer = Some(frame.method().class().name).filter(|_| !frame.method().is_native());
            if storer.is_some() { Break(()) } else { Continue(()) }
        });
        matches!(storer, Some("java/io/ObjectInputStream" | "java/io/ObjectStreamClass$FieldReflector"))
    }

    #[cold]
    fn copy_early(
        &'static self,
        offered: Handle,
        holder: Handle,
        variable: &'static Variable,
        start: usize,
    ) -> Result<Local> {
        let given = self.snapshot(offered)?;
        let mut reading = self.reading.borrow_mut();
        if holder.class().can_be_incomplete() {
            // A box that is still blank waits for its own fields too.
            if reading.blank.iter().any(|blank| blank.get() == Some(*holder)) && reading.position(*holder).is_none() {
                reading.miss_part(*holder);
            }
            reading.miss_part(*holder);
        }
        let copy = EarlyCopy { holder: Root::new(Some(*holder)), variable, start, given: Root::new(Some(*given)) };
        let index = reading.position(*offered).expect("the box is incomplete");
        reading.incomplete[index].copies.push(copy);
        Ok(given)
    }

    /// Comes before a box is copied to where no later change could follow it.
    #[inline]
    pub fn check_complete(&'static self, object: Ref) -> Result<()> {
        if !self.is_incomplete(object) {
            return Ok(());
        }
        let message = format!(
            "the stream refers back to a {0} whose fields are still being read, and a copy of that value would stay \
             empty; declare the place that takes it as @Boxed {0}",
            object.class()
        );
        Err(self.throw_named("java/io/InvalidObjectException", Some(&message)))
    }

    fn snapshot(&'static self, object: Handle) -> Result<Local> {
        let copy = self.allocate(object.class())?;
        heap::copy(*object, HEADER_SIZE, *copy, HEADER_SIZE, copy.size() - HEADER_SIZE);
        Ok(copy)
    }
}

fn have_same_fields(a: Ref, b: Ref) -> bool {
    (HEADER_SIZE..a.size()).step_by(size_of::<u64>()).all(|offset| a.get::<u64>(offset) == b.get::<u64>(offset))
}
