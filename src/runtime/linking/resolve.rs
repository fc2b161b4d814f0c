//! Finding the member that a name refers to (JVMS 5.4.3), and the method that a receiver runs (JVMS 5.4.6).

use crate::classfile::AccessFlags;
use crate::runtime::{Class, Fault, Field, Method, Result, Thread, Thrown};

/// Why a receiver has no method to run. The compiler's thread asks too, and cannot throw.
pub struct Unselectable {
    fault: Fault,
    message: String,
}

impl Unselectable {
    pub fn throw(self, thread: &'static Thread) -> Thrown {
        thread.throw(self.fault, self.message)
    }
}

pub(super) type Selection = std::result::Result<&'static Method, Unselectable>;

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

    pub fn check_implements(&'static self, interface: &'static Class) -> std::result::Result<(), Unselectable> {
        if self.is_subtype_of(interface) {
            return Ok(());
        }
        let message = format!("Class {self} does not implement the requested interface {interface}");
        Err(Unselectable { fault: Fault::IncompatibleClassChange, message })
    }

    /// The method that an instance of this class runs for one that comes from an interface.
    pub(in crate::runtime) fn implementation(&'static self, declared: &'static Method) -> Selection {
        self.check_implements(declared.class())?;
        let overrider = |class: &Class| {
            let method = class.declared_method(declared.name, declared.descriptor);
            method.filter(|method| !method.is_static() && !method.is_private())
        };
        match self.ancestry().find_map(overrider) {
            // Only `invokeinterface` minds.
            Some(method) if declared.class().is_interface() && !method.flags.contains(AccessFlags::PUBLIC) => {
                Err(Unselectable { fault: Fault::IllegalAccess, message: method.to_string() })
            }
            Some(method) => Ok(method),
            None => self.default_method(declared),
        }
    }

    /// The method that `invokespecial` runs when its search starts at this class or interface.
    pub(super) fn special_implementation(&'static self, resolved: &'static Method) -> Selection {
        let own = |class: &'static Class| {
            let method = class.declared_method(resolved.name, resolved.descriptor)?;
            let is_inherited = class == self || !self.is_interface() || method.flags.contains(AccessFlags::PUBLIC);
            (is_inherited && !method.is_static()).then_some(method)
        };
        self.ancestry().find_map(own).map_or_else(|| self.default_method(resolved), Ok)
    }

    fn default_method(&'static self, declared: &'static Method) -> Selection {
        let candidates = self.most_specific(declared.name, declared.descriptor);
        let mut defaults = candidates.into_iter().filter(|method| !method.is_abstract());
        let (fault, message) = match (defaults.next(), defaults.next()) {
            (Some(only), None) => return Ok(only),
            (Some(one), Some(other)) => {
                (Fault::IncompatibleClassChange, format!("Conflicting default methods: {one} {other}"))
            }
            _ => (Fault::AbstractMethod, format!("Receiver class {self} does not implement {declared}")),
        };
        Err(Unselectable { fault, message })
    }
}

impl Method {
    pub fn is_polymorphic(&self) -> bool {
        self.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && self.descriptor.starts_with("([Ljava/lang/Object;)")
            && self.class().package() == "java/lang/invoke"
    }
}
