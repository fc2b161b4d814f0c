//! Array classes, and what can be done with arrays of any kind, flat ones included.

use crate::classfile::{AccessFlags, NameStore};
use crate::code::Event;
use crate::heap::{self, Handle, Local, Ref, Shape};
use crate::layout::{ArrayLayout, Scalar, Storage};
use crate::runtime::metadata::blueprint::Blueprint;
use crate::runtime::{Class, ClassKind, Fault, HasClass, JavaValue, Result, Thread, Thrown, Variable, known};

const MAX_DIMENSIONS: usize = 255;

impl Class {
    /// The class of arrays of this class, if there has been a use for it.
    #[inline]
    pub fn existing_array_class(&self) -> Option<&'static Class> {
        self.array.get().copied()
    }

    /// The class of arrays of this class, which is made at its first use.
    #[inline]
    pub fn array_class(&'static self, thread: &'static Thread) -> Result<&'static Class> {
        self.existing_array_class().map_or_else(|| self.make_array_class(thread), Ok)
    }

    #[cold]
    fn make_array_class(&'static self, thread: &'static Thread) -> Result<&'static Class> {
        let is_too_deep = self.name.bytes().take_while(|&byte| byte == b'[').count() >= MAX_DIMENSIONS;
        if is_too_deep || matches!(self.kind, ClassKind::Primitive(None)) {
            return Err(thread.throw(Fault::IllegalArgument, format!("there are no arrays of {self}")));
        }
        let storage = self.value.map_or(Storage::Scalar(self.scalar()), Storage::of_element);
        let form = storage.form();
        let variable = Variable { storage, place: form.element_place(), is_volatile: false, field: None };
        let references = variable.place.iter().filter(|leaf| leaf.scalar == Scalar::Ref);
        let references: Vec<u32> = references.map(|leaf| leaf.offset).collect();
        let layout = ArrayLayout::of(form);
        let shape = Shape::array(layout, &references);
        let name = self.arena.intern(format!("[{}", self.descriptor()));
        let flags = self.flags & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT;
        let array = Blueprint {
            loader: self.loader,
            is_hidden: self.is_hidden,
            interfaces: Box::new([known().cloneable, known().serializable]),
            ..Blueprint::bare(name, ClassKind::Array { element: self, variable, layout }, flags, shape)
        };
        let array = array.extend_object(self.arena);
        array.make_mirror(thread)?;
        array.initialize(thread)?;
        Ok(self.array.get_or_init(|| array))
    }

    /// How an array of this class holds its elements.
    #[inline]
    pub fn elements(&self) -> Option<(&Variable, ArrayLayout)> {
        if let ClassKind::Array { variable, layout, .. } = &self.kind { Some((variable, *layout)) } else { None }
    }
}

/// The index, unless it is out of bounds.
#[inline(always)]
pub fn check_index(thread: &'static Thread, array: Ref, index: i32) -> Result<u32> {
    #[cold]
    fn out_of_bounds(thread: &'static Thread, index: i32, length: u32) -> Thrown {
        thread.throw(Fault::ArrayIndex, format_args!("Index {index} out of bounds for length {length}"))
    }
    if (index as u32) < array.length() { Ok(index as u32) } else { Err(out_of_bounds(thread, index, array.length())) }
}

impl Thread {
    /// A zeroed array, given the class of the array.
    #[inline]
    pub fn new_array(&'static self, array_class: &'static Class, length: i32) -> Result<Local> {
        let length = u32::try_from(length).map_err(|_| self.throw(Fault::NegativeArraySize, length))?;
        self.hold_new(self.mutator().allocate_array(array_class.shape(), length))
    }

    /// A zeroed array, given the class of its elements.
    #[inline]
    pub fn new_array_of(&'static self, element: &'static Class, length: i32) -> Result<Local> {
        self.new_array(element.array_class(self)?, length)
    }

    /// A zeroed array of primitives.
    #[inline]
    pub fn new_primitive_array(&'static self, scalar: Scalar, length: i32) -> Result<Local> {
        self.new_array_of(known().primitive(Some(scalar)), length)
    }

    /// An array with an element for each item.
    pub fn collect_array<'a, T, E: Into<JavaValue<'a>>>(
        &'static self,
        element: &'static Class,
        items: impl ExactSizeIterator<Item = T>,
        mut make: impl FnMut(T) -> Result<E>,
    ) -> Result<Local> {
        let array = self.new_array_of(element, items.len() as i32)?;
        for (index, item) in items.enumerate() {
            self.set_element(array.handle(), index as i32, make(item)?.into())?;
        }
        Ok(array)
    }

    /// `array_class` has at least as many dimensions as there are lengths.
    pub fn new_multi_array(&'static self, array_class: &'static Class, lengths: &[i32]) -> Result<Local> {
        if let Some(&negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw(Fault::NegativeArraySize, negative));
        }
        match (lengths, array_class.element()) {
            ([length, inner @ ..], Some(row)) if !inner.is_empty() => {
                self.collect_array(row, 0..*length, |_| self.new_multi_array(row, inner))
            }
            _ => self.new_array(array_class, lengths[0]),
        }
    }

    #[inline]
    fn element(&'static self, array: Ref, index: i32) -> Result<(&'static Variable, usize)> {
        let Some((variable, layout)) = array.class().elements() else {
            return Err(self.throw(Fault::IllegalArgument, "Argument is not an array"));
        };
        Ok((variable, array.address() + layout.offset(check_index(self, array, index)?)))
    }

    /// An element of any array; a value is boxed.
    pub fn get_element(&'static self, array: Handle, index: i32) -> Result<JavaValue<'static>> {
        let (variable, base) = self.element(*array, index)?;
        // SAFETY: `element` checked the index, and the array stays in place.
        Ok(unsafe { JavaValue::from_slot(self, variable.boxed_kind(), variable.get(self, base)?) })
    }

    /// Stores an element, checking a reference's class and unboxing a value. Panics if it has the wrong kind.
    pub fn set_element(&'static self, array: Handle, index: i32, mut stored: JavaValue) -> Result<()> {
        let (variable, base) = self.element(*array, index)?;
        assert_eq!(stored.kind(), variable.boxed_kind());
        if let Some(element) = array.class().element().filter(|element| !element.is_primitive())
            && let Some(object) = stored.get::<Option<Ref>>()
            && !object.class().is_subtype_of(element)
        {
            return Err(self.throw(Fault::ArrayStore, object.class()));
        }
        if variable.storage.value().is_some() {
            stored = self.copyable(stored.into_object(), array, variable, base - array.address())?.into();
        }
        // SAFETY: as in `get_element`, and kind and class were just checked.
        unsafe { variable.set(self, base, stored.slot()) }
    }

    /// `Object.clone`.
    pub fn clone_object(&'static self, original: Handle) -> Result<Local> {
        let class = original.class();
        if !class.is_subtype_of(known().cloneable) {
            return Err(self.throw(Fault::CloneNotSupported, class));
        }
        let (copy, start) = match class.elements() {
            Some((_, layout)) => (self.new_array(class, original.length() as i32)?, layout.offset(0)),
            None => (self.allocate(class)?, heap::HEADER_SIZE),
        };
        heap::copy(*original, start, *copy, start, original.size() - start);
        self.notice(Event::Constructed, copy.handle())?;
        Ok(copy)
    }
}

/// `System.arraycopy`.
pub fn copy_array(
    thread: &'static Thread,
    (source, from): (Option<Handle>, i32),
    (target, to): (Option<Handle>, i32),
    count: i32,
) -> Result<()> {
    let (source, target) = (thread.non_null(source)?, thread.non_null(target)?);
    let (source_class, target_class) = (source.class(), target.class());
    let mismatch = || {
        thread.throw(
            Fault::ArrayStore,
            format!("arraycopy: type mismatch: can not copy {source_class} into {target_class}"),
        )
    };
    let (Some((_, layout)), Some(source_element), Some(target_element)) =
        (source_class.elements(), source_class.element(), target_class.element())
    else {
        return Err(mismatch());
    };
    if source_class != target_class && (source_element.is_primitive() || target_element.is_primitive()) {
        return Err(mismatch());
    }
    for (array, start, role) in [(source, from, "source"), (target, to, "destination")] {
        let (end, length) = (i64::from(start) + i64::from(count), array.length());
        if start < 0 || count < 0 || end > i64::from(length) {
            let element = if source_element.is_primitive() { source_element.name } else { "object array" };
            let message = match (start, count) {
                (..0, _) => format!("{role} index {start} out of bounds for {element}[{length}]"),
                (_, ..0) => format!("length {count} is negative"),
                _ => format!("last {role} index {end} out of bounds for {element}[{length}]"),
            };
            return Err(thread.throw(Fault::ArrayIndex, format_args!("arraycopy: {message}")));
        }
    }
    if source_class == target_class || !source_class.holds_values() && source_element.is_subtype_of(target_element) {
        let bytes = layout.bytes(count as u32);
        heap::copy(*source, layout.offset(from as u32), *target, layout.offset(to as u32), bytes);
        return Ok(());
    }
    for index in 0..count {
        thread.set_element(target, to + index, thread.get_element(source, from + index)?)?;
    }
    Ok(())
}
