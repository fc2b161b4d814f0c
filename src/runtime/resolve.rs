//! Finding the member that a name refers to (JVMS 5.4.3), and the method that a receiver runs (JVMS 5.4.6).

use super::{Class, Fault, Field, Method, Result, Thread};
use crate::classfile::AccessFlags;

impl Class {
    pub fn find_field(&'static self, name: &str, descriptor: &str) -> Option<&'static Field> {
        let declared = self.fields.iter().filter(|field| field.info.is_some());
        declared.into_iter().find(|field| field.name == name && field.descriptor == descriptor).or_else(|| {
            self.interfaces.iter().chain(&self.superclass).find_map(|supertype| supertype.find_field(name, descriptor))
        })
    }

    pub fn resolve_field(
        &'static self,
        thread: &'static Thread,
        name: &str,
        descriptor: &str,
    ) -> Result<&'static Field> {
        self.find_field(name, descriptor).ok_or_else(|| {
            thread.throw(Fault::NoSuchField, format!("Class {self} does not have member field '{descriptor} {name}'"))
        })
    }

    pub fn find_method(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        if name == "<init>" {
            return self.declared_method(name, descriptor);
        }
        // An interface has only the public instance methods of `Object`.
        let is_member = |method: &&Method| {
            !self.is_interface()
                || method.class() == self
                || method.flags.contains(AccessFlags::PUBLIC) && !method.is_static()
        };
        let in_class = |class: &Class| class.declared_method(name, descriptor).or_else(|| class.polymorphic(name));
        self.ancestry().find_map(in_class).filter(is_member).or_else(|| {
            let candidates = self.most_specific(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    /// The signature-polymorphic method of this name, which matches any descriptor.
    fn polymorphic(&self, name: &str) -> Option<&'static Method> {
        let is_handle = matches!(self.name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle");
        is_handle.then(|| self.methods.iter().find(|method| method.name == name && method.is_polymorphic()))?
    }

    pub fn resolve_method(
        &'static self,
        thread: &'static Thread,
        name: &str,
        descriptor: &str,
        as_interface: bool,
    ) -> Result<&'static Method> {
        if self.is_interface() != as_interface {
            let (found, expected) = if as_interface { ("class", "interface") } else { ("interface", "class") };
            let message = format!("Found {found} {self}, but {expected} was expected");
            return Err(thread.throw(Fault::IncompatibleClassChange, message));
        }
        self.find_method(name, descriptor)
            .ok_or_else(|| thread.throw(Fault::NoSuchMethod, format!("{self}.{name}{descriptor}")))
    }

    /// The methods of superinterfaces that no subinterface among them declares again.
    fn most_specific(&'static self, name: &str, descriptor: &str) -> Vec<&'static Method> {
        let declared = self.all_interfaces().into_iter().filter_map(|class| class.declared_method(name, descriptor));
        let all: Vec<_> = declared.filter(|method| !method.is_static() && !method.is_private()).collect();
        let is_hidden =
            |method: &Method| all.iter().any(|&other| other != method && other.class().is_subtype_of(method.class()));
        all.iter().copied().filter(|method| !is_hidden(method)).collect()
    }

    /// The method that an instance of this class runs for a method of an interface.
    pub(super) fn implementation(
        &'static self,
        declared: &'static Method,
    ) -> std::result::Result<&'static Method, (Fault, String)> {
        let Method { name, descriptor, .. } = *declared;
        if !self.is_subtype_of(declared.class()) {
            let message = format!("Class {self} does not implement the requested interface {}", declared.class());
            return Err((Fault::IncompatibleClassChange, message));
        }
        let overrider = |class: &Class| {
            class.declared_method(name, descriptor).filter(|method| !method.is_static() && !method.is_private())
        };
        if let Some(method) = self.ancestry().find_map(overrider) {
            let is_public = method.flags.contains(AccessFlags::PUBLIC);
            return if is_public { Ok(method) } else { Err((Fault::IllegalAccess, method.to_string())) };
        }
        let mut defaults = self.most_specific(name, descriptor).into_iter().filter(|method| !method.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Ok(only),
            (Some(one), Some(other)) => {
                Err((Fault::IncompatibleClassChange, format!("Conflicting default methods: {one} {other}")))
            }
            _ => Err((Fault::AbstractMethod, format!("Receiver class {self} does not implement {declared}"))),
        }
    }
}

impl Method {
    pub fn is_polymorphic(&self) -> bool {
        self.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && self.descriptor.starts_with("([Ljava/lang/Object;)")
            && self.class().package() == "java/lang/invoke"
    }
}
