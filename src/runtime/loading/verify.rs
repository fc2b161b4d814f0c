//! Verifies a class as it is linked, and answers the verifier's questions about other classes.

use crate::classfile::{AccessFlags, MemberRef, OBJECT};
use crate::code::{self, Failure, Hierarchy, VerifyError};
use crate::runtime::{Class, Fault, Result, Thread, Thrown};

/// What the verifier calls a hidden class. No class file can spell it.
const HIDDEN: &str = "this.hidden.class";

impl Class {
    pub(in crate::runtime) fn verify(&'static self, thread: &'static Thread) -> Result<()> {
        let mut classes = Neighbours { thread, class: self, thrown: None };
        let file = self.constants_file();
        // In a descriptor, a hidden class's name means another class.
        let hidden = self.is_hidden.then(|| self.arena.alloc(file.renamed(HIDDEN)));
        code::verify(hidden.unwrap_or(file), &mut classes).map_err(|error| {
            let fault = if matches!(error, VerifyError::Malformed(_)) { Fault::ClassFormat } else { Fault::Verify };
            classes.thrown.unwrap_or_else(|| thread.throw(fault, error))
        })
    }
}

/// The classes that one class sees.
struct Neighbours {
    thread: &'static Thread,
    class: &'static Class,
    /// Verification stops at the first class that cannot be loaded.
    thrown: Option<Thrown>,
}

type Answer<T> = std::result::Result<T, Failure>;

impl Neighbours {
    fn load(&mut self, name: &str) -> Answer<&'static Class> {
        let loaded = match name {
            HIDDEN => Ok(self.class),
            _ if self.class.is_hidden => self.class.loader.load(self.thread, name),
            _ => self.class.load_named(self.thread, name),
        };
        loaded.map_err(|thrown| {
            self.thrown = Some(thrown);
            Failure(0)
        })
    }
}

impl Hierarchy<'static> for Neighbours {
    fn is_interface(&mut self, name: &'static str) -> Answer<bool> {
        Ok(self.load(name)?.is_interface())
    }

    fn is_subclass(&mut self, name: &'static str, ancestor: &'static str) -> Answer<bool> {
        Ok(self.load(name)?.is_subtype_of(self.load(ancestor)?))
    }

    fn common_superclass(&mut self, a: &'static str, b: &'static str) -> Answer<&'static str> {
        let (first, second) = (self.load(a)?, self.load(b)?);
        let common = first.ancestry().find(|&ancestor| second.ancestry().any(|other| other == ancestor));
        let Some(common) = common.filter(|common| common.superclass.is_some()) else { return Ok(OBJECT) };
        // The verifier knows classes by name, and this loader may mean another class by that one.
        Ok(if self.load(common.name)? == common { common.name } else { OBJECT })
    }

    fn is_inherited_protected(&mut self, member: &MemberRef<'static>) -> bool {
        let Some(named) = self.class.ancestry().skip(1).find(|ancestor| ancestor.name == member.class) else {
            return false;
        };
        let found = if member.descriptor.starts_with('(') {
            named.find_method(member.name, member.descriptor).map(|method| (method.flags, method.class()))
        } else {
            named.find_field(member.name, member.descriptor).map(|field| (field.flags, field.class()))
        };
        found.is_some_and(|(flags, holder)| flags.contains(AccessFlags::PROTECTED) && !holder.in_package_of(self.class))
    }
}
