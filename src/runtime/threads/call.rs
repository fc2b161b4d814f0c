//! Calling Java from Rust, and making objects. Every value is boxed here: one [`JavaValue`] for each argument, the receiver first.

use std::cell::Cell;

use crate::classfile::FlatMarks;
use crate::heap::{Local, Ref};
use crate::layout::Kind;
use crate::runtime::{Callee, Class, Fault, HasClass, JavaValue, Loader, Method, Result, Thread, journal, vm};

impl Thread {
    /// Runs exactly this method, and initializes nothing. A method without a result yields the `int` 0.
    ///
    /// Panics unless the arguments have the kinds that the method takes.
    pub fn call(&'static self, method: &'static Method, arguments: Vec<JavaValue>) -> Result<JavaValue<'static>> {
        self.check_stack()?;
        self.mutator().collect_if_stressed();
        let body = method.adapted(FlatMarks::default()).body(self)?;
        let kinds = arguments.iter().map(JavaValue::kind);
        assert!(kinds.eq(body.argument_kinds.iter().copied()), "{method} cannot take {arguments:?}");
        let base = self.stack.free_slot();
        if !self.stack.has_room(body, base) {
            return Err(self.throw_stack_overflow());
        }
        // SAFETY: the slots are free, and get the kinds that the method takes. No safepoint comes before its frame holds
        // them, or between its return and the reading of its result.
        unsafe {
            let frame = &self.stack.slots()[base..];
            for (argument, slot) in arguments.into_iter().zip(frame) {
                slot.set(argument.slot());
            }
            (vm().execute)(self, body, base)?;
            Ok(match body.result_kinds.first() {
                Some(&kind) => JavaValue::from_slot(self, kind, frame[0].get()),
                None => JavaValue::primitive(Kind::Int, 0),
            })
        }
    }

    /// Runs the receiver's override of a method.
    pub fn call_virtual(
        &'static self,
        method: &'static Method,
        arguments: Vec<JavaValue>,
    ) -> Result<JavaValue<'static>> {
        let receiver = self.non_null(arguments[0].get::<Option<Ref>>())?;
        // SAFETY: the receiver is all that such a callee looks at.
        let selected = unsafe { Callee::overridable(method).select(self, &[Cell::new(receiver.address() as u64)]) }?;
        self.call(selected.declared(), arguments)
    }

    /// Runs the receiver's method of this name.
    pub fn call_named(
        &'static self,
        name: &str,
        descriptor: &str,
        arguments: Vec<JavaValue>,
    ) -> Result<JavaValue<'static>> {
        let class = self.non_null(arguments[0].get::<Option<Ref>>())?.class();
        self.call(class.resolve_method(self, name, descriptor, false)?, arguments)
    }

    /// Initializes a boot class and runs a static method of it.
    pub fn call_static(
        &'static self,
        class_name: &str,
        name: &str,
        descriptor: &str,
        arguments: Vec<JavaValue>,
    ) -> Result<JavaValue<'static>> {
        let class = self.initialized_class(class_name)?;
        self.call(class.resolve_method(self, name, descriptor, class.is_interface())?, arguments)
    }

    /// Loads and initializes a class of the boot loader.
    pub fn initialized_class(&'static self, boot_class_name: &str) -> Result<&'static Class> {
        let class = Loader::boot().load(self, boot_class_name)?;
        class.initialize(self)?;
        Ok(class)
    }

    /// Until `java.lang.invoke` is up the library calls methods reflectively in another way, which is much quicker to
    /// start and differs in details. It may do so for itself, but not once a program is about to call `method`.
    pub(in crate::runtime) fn prepare_to_reflect(&'static self, caller: &Class, method: &Method) -> Result<()> {
        let reflects = matches!(
            (method.class().name, method.name),
            ("java/lang/reflect/Method", "invoke")
                | ("java/lang/reflect/Constructor" | "java/lang/Class", "newInstance")
        );
        if reflects && !caller.loader.is_boot() { self.start_method_handles() } else { Ok(()) }
    }

    /// Brings up `java.lang.invoke`, if it is not yet.
    pub fn start_method_handles(&'static self) -> Result<()> {
        self.initialized_class("java/lang/invoke/MethodHandleNatives").map(drop)
    }

    /// `new` of a boot class, with the constructor of this descriptor.
    pub fn construct(&'static self, class_name: &str, descriptor: &str, arguments: Vec<JavaValue>) -> Result<Local> {
        let class = Loader::boot().load(self, class_name)?;
        let object = self.instantiate(class)?;
        let mut all = arguments;
        all.insert(0, JavaValue::from(&object));
        self.call(class.resolve_method(self, "<init>", descriptor, false)?, all)?;
        Ok(object)
    }

    /// The `new` instruction.
    #[inline]
    pub fn instantiate(&'static self, class: &'static Class) -> Result<Local> {
        if !class.is_concrete() {
            return Err(self.throw(Fault::Instantiation, class));
        }
        class.initialize(self)?;
        self.allocate(class)
    }

    /// A blank object, whether or not its class is initialized.
    #[inline]
    pub fn allocate(&'static self, class: &'static Class) -> Result<Local> {
        journal::counting(class).inspect(|journal| journal.note_box(self, class));
        self.hold_new(self.mutator().allocate(class.shape()))
    }

    /// Holds what the heap has just made, or throws if it had no room.
    #[inline(always)]
    pub(in crate::runtime) fn hold_new(&'static self, object: Option<Ref>) -> Result<Local> {
        object.map(|object| self.hold(object)).ok_or_else(|| self.throw_out_of_memory())
    }

    /// The object never moves, so it needs no holding.
    pub(super) fn allocate_immortal(&'static self, class: &'static Class) -> Result<Ref> {
        self.mutator().allocate_immortal(class.shape()).ok_or_else(|| self.throw_out_of_memory())
    }
}
