//! Calling Java from Rust, and making objects. Every value is boxed here: one slot for each argument, the receiver first.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{Callee, Class, Fault, HasClass, Loader, Method, Result, Slot, Thread, journal, vm};
use crate::classfile::FlatMarks;
use crate::heap::Ref;

impl Thread {
    /// Runs exactly this method, and initializes nothing. References in `arguments` must be kept alive by the caller.
    pub fn call(&'static self, method: &'static Method, arguments: &[u64]) -> Result<u64> {
        let mut slots: SmallVec<[Cell<u64>; 8]> = arguments.iter().copied().map(Cell::new).collect();
        slots.resize(arguments.len().max(1), Cell::new(0));
        let outcome = (vm().execute)(self, method.adapted(FlatMarks::default()), &slots);
        // Translating the method may collect before the arguments are in its frame, and these pin them until then.
        std::hint::black_box(arguments);
        outcome.map(|()| slots[0].get())
    }

    /// Runs the receiver's override of a method.
    pub fn call_virtual(&'static self, method: &'static Method, arguments: &[u64]) -> Result<u64> {
        self.non_null(Slot::from_slot(arguments[0]))?;
        self.call(Callee::overridable(method).select(self, &[Cell::new(arguments[0])])?.declared(), arguments)
    }

    /// Runs the receiver's method of this name.
    pub fn call_named(&'static self, name: &str, descriptor: &str, arguments: &[u64]) -> Result<u64> {
        let class = self.non_null(Slot::from_slot(arguments[0]))?.class();
        self.call(class.resolve_method(self, name, descriptor, false)?, arguments)
    }

    /// Initializes a boot class and runs a static method of it.
    pub fn call_static(
        &'static self,
        class_name: &str,
        name: &str,
        descriptor: &str,
        arguments: &[u64],
    ) -> Result<u64> {
        let class = self.initialized_class(class_name)?;
        self.call(class.resolve_method(self, name, descriptor, class.is_interface())?, arguments)
    }

    pub fn initialized_class(&'static self, boot_class_name: &str) -> Result<&'static Class> {
        let class = Loader::boot().load(self, boot_class_name)?;
        class.initialize(self)?;
        Ok(class)
    }

    /// Until `java.lang.invoke` is up the library calls methods reflectively in another way, which is much quicker to
    /// start and differs in details. It may do so for itself, but not once a program is about to call `method`.
    pub(super) fn prepare_to_reflect(&'static self, caller: &Class, method: &Method) -> Result<()> {
        let reflects = matches!(
            (method.class().name, method.name),
            ("java/lang/reflect/Method", "invoke")
                | ("java/lang/reflect/Constructor" | "java/lang/Class", "newInstance")
        );
        if reflects && !caller.loader.is_boot() { self.start_method_handles() } else { Ok(()) }
    }

    pub fn start_method_handles(&'static self) -> Result<()> {
        self.initialized_class("java/lang/invoke/MethodHandleNatives").map(drop)
    }

    /// `new` of a boot class, with the constructor of this descriptor.
    pub fn construct(&'static self, class_name: &str, descriptor: &str, arguments: &[u64]) -> Result<Ref> {
        let class = Loader::boot().load(self, class_name)?;
        let object = self.instantiate(class)?;
        let all: SmallVec<[u64; 8]> = std::iter::once(object.slot()).chain(arguments.iter().copied()).collect();
        self.call(class.resolve_method(self, "<init>", descriptor, false)?, &all)?;
        std::hint::black_box(arguments);
        Ok(object)
    }

    /// The `new` instruction.
    #[inline]
    pub fn instantiate(&'static self, class: &'static Class) -> Result<Ref> {
        if !class.is_concrete() {
            return Err(self.throw(Fault::Instantiation, class));
        }
        class.initialize(self)?;
        self.allocate(class)
    }

    /// A blank object, whether or not its class is initialized.
    #[inline]
    pub fn allocate(&'static self, class: &'static Class) -> Result<Ref> {
        journal::counting(class).inspect(|journal| journal.note_box(self, class));
        self.mutator().allocate(class.shape()).ok_or_else(|| self.throw_out_of_memory())
    }

    pub(super) fn allocate_immortal(&'static self, class: &'static Class) -> Result<Ref> {
        self.mutator().allocate_immortal(class.shape()).ok_or_else(|| self.throw_out_of_memory())
    }
}
