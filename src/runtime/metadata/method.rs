//! A method: one that a class declares, or one that the VM makes to stand in front of another or for a further body.

use std::fmt;
use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::assumption::Overriding;
use crate::classfile::{AccessFlags, FieldType, FlatMarks, MethodDescriptor, MethodInfo, NameStore};
use crate::heap::Ref;
use crate::layout::{ClassWord, Form, Signature};
use crate::platform::calls;
use crate::runtime::linking::adapter::Derivation;
use crate::runtime::shared::identity;
use crate::runtime::{AtomicRef, Body, Callee, Class, Fault, Native, Result, Thread, vm};

#[derive(Clone, Copy)]
pub(in crate::runtime) enum Origin {
    Declared(&'static MethodInfo<'static>),
    /// Converts between its own marks and those of the callee, which it may have to select first.
    Adapter {
        callee: Callee,
        callee_marks: FlatMarks,
        appendix: Option<Ref>,
    },
    /// Leads to a further body of a declared method.
    Variant {
        of: &'static Method,
        label: &'static str,
    },
}

#[repr(C)]
pub struct Method {
    /// Machine code that takes this method and its arguments: compiled code, or the way into the interpreter.
    entry: AtomicUsize,
    pub(in crate::runtime) body: AtomicRef<Body>,
    class: ClassWord,
    pub flags: AccessFlags,
    /// Its slot in the virtual table, if it can be overridden.
    pub(in crate::runtime) slot: Option<u32>,
    pub(super) overriding: Overriding,
    pub name: &'static str,
    pub descriptor: &'static str,
    /// The calling convention. A value's constructor has a flat result in place of a receiver.
    pub marks: FlatMarks,
    pub(in crate::runtime) origin: Origin,
    signature: OnceLock<Box<Signature>>,
    native: AtomicRef<Native>,
}

identity!(Method);

impl Method {
    pub const ENTRY_OFFSET: usize = offset_of!(Method, entry);

    pub(in crate::runtime) fn new(
        class: ClassWord,
        flags: AccessFlags,
        (name, descriptor): (&'static str, &'static str),
        marks: FlatMarks,
        origin: Origin,
    ) -> Method {
        let entry = AtomicUsize::new(calls::runtime_entry());
        let (body, signature, native, overriding) = Default::default();
        Method { entry, body, class, flags, slot: None, overriding, name, descriptor, marks, origin, signature, native }
    }

    /// A signature-polymorphic method as an ordinary native method of one descriptor.
    pub(in crate::runtime) fn native_with_descriptor(&'static self, descriptor: &str) -> &'static Method {
        let arena = self.class().arena;
        let descriptor = arena.intern(descriptor.to_owned());
        arena.derive(Derivation::Native { method: self, descriptor }, || {
            let flags = self.flags - AccessFlags::VARARGS;
            arena.alloc(Method::new(self.class, flags, (self.name, descriptor), FlatMarks::default(), self.origin))
        })
    }

    /// This method of an interface as a member of a class that inherits it. It is only ever selected by, never run.
    pub(in crate::runtime) fn inherited_by(&'static self, class: &'static Class) -> &'static Method {
        class.arena.derive(Derivation::Inherited { method: self, class }, || {
            class.arena.alloc(Method::new(
                class.word(),
                self.flags,
                (self.name, self.descriptor),
                self.marks,
                self.origin,
            ))
        })
    }

    /// The way into a further body of this method, with a profile and compiled code of its own. It can stand wherever
    /// the method does as the target of a call. There is one for each label, and none for a method without bytecode.
    pub fn variant(&'static self, label: &str) -> Option<&'static Method> {
        if !matches!(self.origin, Origin::Declared(info) if info.code.is_some()) {
            return None;
        }
        let arena = self.class().arena;
        let label = arena.intern(label.to_owned());
        Some(arena.derive(Derivation::Variant { method: self, label }, || {
            let origin = Origin::Variant { of: self, label };
            arena.alloc(Method::new(self.class, self.flags, (self.name, self.descriptor), self.marks, origin))
        }))
    }

    /// The marks by which a declared method is called.
    pub(in crate::runtime) fn marks_of(info: &MethodInfo<'_>, in_value_class: bool) -> FlatMarks {
        let has_nothing_flat = !in_value_class && info.flat == FlatMarks::default();
        if has_nothing_flat || info.flags.contains(AccessFlags::NATIVE) || info.keeps_boxes() {
            FlatMarks::default()
        } else if !in_value_class || info.flags.contains(AccessFlags::STATIC) {
            info.flat
        } else if info.name == "<init>" {
            info.flat.with_result(true)
        } else {
            info.flat.with_receiver(true)
        }
    }

    #[inline]
    pub fn class(&self) -> &'static Class {
        Class::from_word(self.class)
    }

    pub(in crate::runtime) fn class_word(&self) -> ClassWord {
        self.class
    }

    /// `None` for an adapter.
    pub fn info(&self) -> Option<&'static MethodInfo<'static>> {
        match self.origin {
            Origin::Declared(info) => Some(info),
            Origin::Variant { of, .. } => of.info(),
            Origin::Adapter { .. } => None,
        }
    }

    /// The method itself, the one that this adapter calls directly, or the one that this is a variant of.
    pub fn declared(&'static self) -> &'static Method {
        match self.origin {
            Origin::Adapter { callee: Callee::Direct(method), .. } => method.declared(),
            Origin::Variant { of, .. } => of,
            _ => self,
        }
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }

    pub fn is_private(&self) -> bool {
        self.flags.contains(AccessFlags::PRIVATE)
    }

    pub fn is_abstract(&self) -> bool {
        self.flags.contains(AccessFlags::ABSTRACT)
    }

    #[inline]
    pub fn is_native(&self) -> bool {
        self.flags.contains(AccessFlags::NATIVE)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    pub fn has_receiver(&self) -> bool {
        !(self.is_static() || self.is_constructor() && self.marks.result())
    }

    /// Whether it carries one of the annotations by which the JDK instructs the VM, given as a descriptor.
    pub fn has_vm_annotation(&self, descriptor: &str) -> bool {
        let class = self.class();
        let annotated = |(info, file): (&MethodInfo<'_>, &crate::classfile::ClassFile<'_>)| {
            info.attributes.has_annotation(&file.pool, descriptor)
        };
        class.loader.is_boot() && self.info().zip(class.file()).is_some_and(annotated)
    }

    pub fn is_caller_sensitive(&self) -> bool {
        self.has_vm_annotation("Ljdk/internal/reflect/CallerSensitive;")
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        self.info().is_none() || self.class().is_hidden || self.has_vm_annotation("Ljdk/internal/vm/annotation/Hidden;")
    }

    pub fn parsed_descriptor(&self) -> MethodDescriptor<'static> {
        MethodDescriptor::parse(self.descriptor).expect("the descriptor was checked with its class")
    }

    /// Loads the value classes that it passes flat.
    pub fn signature(&'static self, thread: &'static Thread) -> Result<&'static Signature> {
        if let Some(signature) = self.signature.get() {
            return Ok(signature);
        }
        let signature = self.signature_with(thread, self.marks)?;
        Ok(self.signature.get_or_init(|| Box::new(signature)))
    }

    /// The signature that this method would have under other marks.
    pub(in crate::runtime) fn signature_with(&self, thread: &'static Thread, marks: FlatMarks) -> Result<Signature> {
        let class = self.class();
        let own = || match class.value {
            Some(value) => Ok(Form::Flat(value)),
            None => Err(thread.throw(Fault::IncompatibleClassChange, format!("{class} is not a value class"))),
        };
        let form = |field_type: FieldType<'static>, is_flat: bool| match field_type {
            FieldType::Object(name) if is_flat => class.loader.load_value(thread, name).map(Form::Flat),
            _ => Ok(Form::Scalar(field_type.into())),
        };
        let descriptor = self.parsed_descriptor();
        let makes_value = self.is_constructor() && marks.result();
        let mut signature = Signature::default();
        if !self.is_static() && !makes_value {
            signature.parameters.push(if marks.receiver() { own()? } else { Form::REF });
        }
        for (index, &parameter) in descriptor.parameters.iter().enumerate() {
            signature.parameters.push(form(parameter, marks.parameter(index))?);
        }
        signature.result = match descriptor.result {
            Some(result) => Some(form(result, marks.result())?),
            None => makes_value.then(own).transpose()?,
        };
        Ok(signature)
    }

    #[inline]
    pub(super) fn compiled_entry(&self) -> Option<usize> {
        Some(self.entry.load(Ordering::Acquire)).filter(|&entry| entry != calls::runtime_entry())
    }

    pub(super) fn set_compiled_entry(&self, entry: Option<usize>) {
        self.entry.store(entry.unwrap_or_else(calls::runtime_entry), Ordering::Release);
    }

    /// The code of a native method, which is looked for at its first call.
    #[inline]
    pub fn native(&'static self, thread: &'static Thread) -> Result<&'static Native> {
        self.native.get().map_or_else(|| self.find_native(thread), Ok)
    }

    #[cold]
    fn find_native(&'static self, thread: &'static Thread) -> Result<&'static Native> {
        let native = match self.intrinsic().and_then(crate::runtime::Intrinsic::native) {
            Some(native) => native,
            None => vm().library.bind_native(thread, self)?,
        };
        self.bind_native(thread, native)
    }

    /// Gives a native method its code, or throws `InternalError` if that expects other types.
    pub fn bind_native(&self, thread: &'static Thread, native: Native) -> Result<&'static Native> {
        if !native.fits(self) {
            return Err(thread.throw(Fault::Internal, format!("byval's code for {self} expects other types")));
        }
        let native = self.class().arena.alloc(native);
        self.native.set(Some(native));
        Ok(native)
    }

    /// Has the next call look for the method's code again.
    pub fn unbind_native(&self) {
        self.native.set(None);
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let adapter = if self.info().is_none() { " adapter" } else { "" };
        write!(f, "{}.{}{}{adapter}", self.class(), self.name, self.descriptor)?;
        if let Origin::Variant { label, .. } = self.origin { write!(f, " for {label}") } else { Ok(()) }
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
