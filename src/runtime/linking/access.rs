//! Who may use which class and member (JVMS 5.4.4).

use crate::arguments;
use crate::classfile::AccessFlags;
use crate::runtime::objects::strings;
use crate::runtime::{Class, Fault, Result, Source, Thread};

impl Class {
    /// A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(&'static self, thread: &'static Thread) -> Result<&'static Class> {
        if let Some(host) = self.nest_host.get() {
            return Ok(host);
        }
        let claimed = self.file().filter(|_| !self.is_hidden).and_then(|file| file.nest_host());
        let host = match claimed.map(|name| self.loader.load(thread, name)).transpose() {
            Err(thrown) if !thread.is_throwing(Fault::Linkage) => return Err(thrown),
            Err(thrown) => {
                thread.catch(thrown);
                None
            }
            Ok(host) => host,
        };
        let admits = |host: &&'static Class| {
            host.in_package_of(self) && host.file().is_some_and(|file| file.nest_members().contains(&self.name))
        };
        Ok(self.nest_host.get_or_init(|| host.filter(admits).unwrap_or(self)))
    }

    /// The JDK's own classes were checked when it was built, and start-up has no modules to ask.
    pub(super) fn may_access_all(&self) -> bool {
        self.loader.is_boot() || self.source == Source::Generated
    }

    pub fn check_class_access(&'static self, thread: &'static Thread, other: &'static Class) -> Result<()> {
        let other = other.innermost();
        if self.may_access_all() || other.is_primitive() || self.in_package_of(other) {
            return Ok(());
        }
        let why = if !other.flags.contains(AccessFlags::PUBLIC) {
            "it is not public"
        } else if !self.sees_package_of(thread, other)? {
            "its module is not read, or does not export its package"
        } else {
            return Ok(());
        };
        Err(thread.throw(Fault::IllegalAccess, format!("class {self} cannot access class {other}, because {why}")))
    }

    /// Modules keep their exports and reads in Java, so the VM asks them and keeps no copy.
    fn sees_package_of(&'static self, thread: &'static Thread, other: &'static Class) -> Result<bool> {
        let (mine, theirs) = (self.loader.module_of(self.package()), other.module());
        if mine == theirs || other.loader.is_boot() && matches!(other.package(), "java/lang") {
            return Ok(true);
        }
        let [mine, theirs] = [mine, theirs].map(|module| module.map(|module| thread.hold(module)));
        let (mine, theirs) = (mine.as_ref(), theirs.as_ref());
        let package = strings::new(thread, &other.package().replace('/', "."))?;
        let ask = |name, descriptor, arguments| Ok(thread.call_named(name, descriptor, arguments)?.get::<bool>());
        Ok(ask("canRead", "(Ljava/lang/Module;)Z", arguments![mine, theirs])?
            && ask("isExported", "(Ljava/lang/String;Ljava/lang/Module;)Z", arguments![theirs, package, mine])?)
    }

    /// Whether this class may use a member of `holder` that it names as a member of `named`.
    pub fn may_access_member(
        &'static self,
        thread: &'static Thread,
        named: &'static Class,
        holder: &'static Class,
        flags: AccessFlags,
    ) -> Result<bool> {
        if flags.contains(AccessFlags::PUBLIC) || self == holder {
            return Ok(true);
        }
        if flags.contains(AccessFlags::PRIVATE) {
            return Ok(self.nest_host(thread)? == holder.nest_host(thread)?);
        }
        let is_related = flags.contains(AccessFlags::STATIC) || named.is_subtype_of(self) || self.is_subtype_of(named);
        Ok(self.in_package_of(holder)
            || flags.contains(AccessFlags::PROTECTED) && self.is_subtype_of(holder) && is_related)
    }

    /// JVMS 5.3.5: each supertype is of the right kind, accessible, and lets this class extend it.
    pub(in crate::runtime) fn check_supertypes(&'static self, thread: &'static Thread) -> Result<()> {
        let superclass = self.superclass.map(|superclass| (superclass, false));
        for (supertype, as_interface) in
            superclass.into_iter().chain(self.interfaces.iter().map(|&named| (named, true)))
        {
            let permitted = supertype.file().and_then(|file| file.permitted_subclasses());
            let is_barred = permitted.is_some_and(|names| {
                let is_visible = self.flags.contains(AccessFlags::PUBLIC) || self.in_package_of(supertype);
                let is_in_module = supertype.module() == self.loader.module_of(self.package());
                !(is_visible && is_in_module && names.contains(&self.name))
            });
            let why = if supertype.is_interface() != as_interface {
                if as_interface { "cannot implement class" } else { "cannot extend interface" }
            } else if supertype.flags.contains(AccessFlags::FINAL) {
                "cannot inherit from final class"
            } else if is_barred {
                "cannot inherit from sealed type"
            } else {
                self.check_class_access(thread, supertype)?;
                continue;
            };
            return Err(thread.throw(Fault::IncompatibleClassChange, format!("class {self} {why} {supertype}")));
        }
        Ok(())
    }
}
