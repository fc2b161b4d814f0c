//! What Rust code passes to Java code, and gets back: a primitive or a reference that knows its kind.

use std::marker::PhantomData;

use crate::heap::{Handle, Local, Ref};
use crate::layout::Kind;
use crate::runtime::{Class, FromSlot, Loader, Slot, Thread};

/// A primitive, null, or an object that stays in place for as long as this lives.
///
/// One that is made from a [`Local`] owns it. A call drops its arguments once they are in the callee's frame, so the
/// callee can let go of such an object.
#[derive(Debug)]
pub struct JavaValue<'a> {
    kind: Kind,
    slot: u64,
    owned: Option<Local>,
    borrowed: PhantomData<Handle<'a>>,
}

/// The arguments of a call, the receiver first. Each must convert into a [`JavaValue`].
#[macro_export]
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { vec![$($crate::runtime::JavaValue::from($argument)),*] };
}

impl<'a> JavaValue<'a> {
    /// The null reference.
    pub const NULL: JavaValue<'a> = JavaValue::unowned(Kind::Ref, 0);

    #[inline(always)]
    const fn unowned(kind: Kind, slot: u64) -> JavaValue<'a> {
        JavaValue { kind, slot, owned: None, borrowed: PhantomData }
    }

    /// The primitive in a slot. Panics for the kind of references.
    #[inline]
    pub fn primitive(kind: Kind, slot: u64) -> JavaValue<'a> {
        assert!(kind != Kind::Ref, "a number is not a reference");
        JavaValue::unowned(kind, slot)
    }

    /// What a slot holds.
    ///
    /// # Safety
    /// As for [`FromSlot::from_slot`], if the kind is that of references.
    #[inline]
    pub unsafe fn from_slot(thread: &'static Thread, kind: Kind, slot: u64) -> JavaValue<'a> {
        if kind != Kind::Ref {
            return JavaValue::unowned(kind, slot);
        }
        // SAFETY: the caller's promise.
        unsafe { Option::<Ref>::from_slot(slot) }.map(|object| thread.hold(object)).into()
    }

    /// What its slot holds.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its bits in a slot.
    #[inline]
    pub fn slot(&self) -> u64 {
        self.slot
    }

    /// Panics unless it has the kind of a `T`.
    #[inline]
    #[track_caller]
    pub fn get<T: FromSlot>(&self) -> T {
        assert_eq!(self.kind, T::KIND);
        // SAFETY: a reference stays in place while `self` lives.
        unsafe { T::from_slot(self.slot) }
    }

    /// The object, or `None` for null. Panics for a primitive.
    #[inline]
    #[track_caller]
    pub fn into_object(self) -> Option<Local> {
        let object = self.get::<Option<Ref>>()?;
        self.owned.or_else(|| Some(Thread::current().expect("only an attached thread has objects").hold(object)))
    }
}

macro_rules! unowned {
    ($($type:ty),*) => {$(
        impl<'a> From<$type> for JavaValue<'a> {
            #[inline]
            fn from(value: $type) -> JavaValue<'a> {
                JavaValue::unowned(<$type>::KIND, value.slot())
            }
        }
    )*};
}

unowned!(bool, i8, u16, i16, i32, i64, u64, f32, f64, Handle<'a>, Option<Handle<'a>>, &'a Local, Option<&'a Local>);

impl From<Local> for JavaValue<'_> {
    #[inline]
    fn from(object: Local) -> Self {
        JavaValue { kind: Kind::Ref, slot: object.handle().slot(), owned: Some(object), borrowed: PhantomData }
    }
}

impl From<Option<Local>> for JavaValue<'_> {
    #[inline]
    fn from(object: Option<Local>) -> Self {
        object.map_or(JavaValue::NULL, JavaValue::from)
    }
}

/// Its mirror, which never moves.
impl<'a> From<&'a Class> for JavaValue<'a> {
    fn from(class: &'a Class) -> JavaValue<'a> {
        JavaValue::unowned(Kind::Ref, class.mirror().slot())
    }
}

/// Its `ClassLoader`, which never moves.
impl<'a> From<&'a Loader> for JavaValue<'a> {
    fn from(loader: &'a Loader) -> JavaValue<'a> {
        JavaValue::unowned(Kind::Ref, loader.object().slot())
    }
}
