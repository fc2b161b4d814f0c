//! What the generated classes have in common.
//!
//! Each serves one call site, which calls its static method `byval$target` with the site's own descriptor and marks. It
//! is a hidden nestmate of the caller, and is neither verified nor checked for access: a generator resolves in the
//! caller's name whatever the site refers to, and casts whatever it cannot vouch for.

use super::Bootstrap;
use crate::classfile::{AccessFlags, ClassWriter, CodeWriter, FieldType, FlatMarks, MethodDescriptor, Opcode};
use crate::heap::Ref;
use crate::runtime::{Class, Definition, KnownField, Method, Result, Source};

pub const OBJECT: FieldType<'static> = FieldType::Object("java/lang/Object");
pub const STRING: FieldType<'static> = FieldType::Object("java/lang/String");

/// The flags of a member that exists for the VM's sake, and that reflection does not show.
pub const INTERNAL: AccessFlags = AccessFlags::PRIVATE.union(AccessFlags::STATIC).union(AccessFlags::SYNTHETIC);

/// What a generator returns. `None` leaves the site to the library, which links it or says what is wrong with it.
pub type Generated = Result<Option<&'static Class>>;

pub struct Generator<'a> {
    site: &'a Bootstrap,
    pub name: String,
    pub class: ClassWriter,
}

impl<'a> Generator<'a> {
    pub fn new(site: &'a Bootstrap, purpose: &str, interfaces: &[&str]) -> Generator<'a> {
        let name = format!("{}$${purpose}", site.caller.name);
        let flags = AccessFlags::FINAL | AccessFlags::SUPER | AccessFlags::SYNTHETIC;
        let mut class = ClassWriter::new(flags, &name, "java/lang/Object", interfaces);
        class.knows_values();
        Generator { site, name, class }
    }

    /// Writes the method that the site calls, and defines the class.
    pub fn finish(mut self, marks: FlatMarks, target: impl FnOnce(&mut CodeWriter)) -> Generated {
        static DOMAIN: KnownField = KnownField::new("java/lang/Class", "protectionDomain");

        let Bootstrap { thread, caller, descriptor, .. } = *self.site;
        let Ok(bytes) = self.class.method(INTERNAL, "byval$target", descriptor, marks, target).finish() else {
            return Ok(None);
        };
        let nest_host = Some(caller.nest_host(thread)?);
        let definition = Definition { source: Source::Generated, is_hidden: true, nest_host, ..Definition::new(bytes) };
        let class = caller.loader.define(thread, definition)?;
        DOMAIN.set(class.mirror(), DOMAIN.get::<Option<Ref>>(caller.mirror()));
        class.initialize(thread)?;
        Ok(Some(class))
    }
}

pub fn target_of(generated: &'static Class) -> Option<&'static Method> {
    generated.methods.last()
}

/// Something that generated code can push: a local variable, or a field of the object in one.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub of: FieldType<'a>,
    pub is_flat: bool,
    pub local: u16,
    /// The field's class and name.
    pub field: Option<(&'a str, &'a str)>,
}

impl<'a> Operand<'a> {
    pub fn local(of: FieldType<'a>, local: u16) -> Operand<'a> {
        Operand { of, is_flat: false, local, field: None }
    }

    /// The parameters of a method whose first one is in local variable `first`.
    pub fn parameters(types: &MethodDescriptor<'a>, marks: FlatMarks, first: u16) -> Vec<Operand<'a>> {
        let mut next = first;
        let parameter = |(index, &of): (usize, &FieldType<'a>)| {
            let local = next;
            next += of.words() as u16;
            Operand { is_flat: marks.parameter(index), ..Operand::local(of, local) }
        };
        types.parameters.iter().enumerate().map(parameter).collect()
    }

    pub fn push<'c, 'w>(self, code: &'c mut CodeWriter<'w>) -> &'c mut CodeWriter<'w> {
        let Some((class, name)) = self.field else { return code.load(self.of, self.local) };
        code.load(OBJECT, self.local).field(Opcode::Getfield, class, name, &self.of.to_string());
        if self.is_flat {
            mark(code, "byval$read", self.of);
        }
        code
    }

    pub fn store<'c, 'w>(self, code: &'c mut CodeWriter<'w>) -> &'c mut CodeWriter<'w> {
        code.store(self.of, self.local)
    }

    /// Calls one of the methods of `Object` on this operand, which is on the stack. A value is not boxed for it.
    pub fn invoke(self, code: &mut CodeWriter, name: &str, descriptor: &str) {
        let class = self.of.class_name().filter(|_| self.is_flat).unwrap_or("java/lang/Object");
        code.invoke(Opcode::Invokevirtual, class, name, descriptor);
    }
}

/// Says that the value just loaded or returned is flat.
pub fn mark(code: &mut CodeWriter, marker: &str, value: FieldType) {
    code.invoke(Opcode::Invokestatic, "java/lang/Object", marker, &format!("({value}){value}"));
}

pub fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}
