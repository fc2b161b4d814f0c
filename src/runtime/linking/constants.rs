//! A class's constant pool at run time: each entry is resolved once, and keeps its result or its error.

use crate::classfile::{AccessFlags, ClassFile, Constant, FormatError, MemberRef};
use crate::code::PoolIndex;
use crate::heap::Ref;
use crate::runtime::metadata::class::package_of;
use crate::runtime::objects::strings;
use crate::runtime::{AtomicRef, Class, Fault, Field, Loader, Method, Result, Slot, Source, Thread, Thrown, dynamic};

enum Resolved {
    Class(&'static Class),
    Field(&'static Field),
    Method(&'static Method),
    /// A primitive, or a reference that the class's arena holds.
    Slot(u64),
    Failed(Ref),
}

pub(in crate::runtime) struct Constants(Box<[AtomicRef<Resolved>]>);

impl Constants {
    pub fn new(length: usize) -> Constants {
        Constants(std::iter::repeat_with(AtomicRef::default).take(length).collect())
    }

    #[inline]
    fn get(&self, index: PoolIndex) -> Option<&'static Resolved> {
        self.0.get(usize::from(index))?.get()
    }
}

/// What is known without resolving, for the compiler's thread.
impl Class {
    /// The class of a class entry, once it is resolved.
    #[inline]
    pub fn resolved_class(&self, index: PoolIndex) -> Option<&'static Class> {
        if let Resolved::Class(class) = self.constants.get(index)? { Some(class) } else { None }
    }

    /// What `ldc` loads, once it is resolved.
    #[inline]
    pub fn resolved_constant(&self, index: PoolIndex) -> Option<u64> {
        match self.constants.get(index)? {
            Resolved::Slot(slot) => Some(*slot),
            Resolved::Class(class) => Some(class.mirror().slot()),
            _ => None,
        }
    }
}

impl Class {
    /// The class file of a class that has code or constants.
    pub fn constants_file(&self) -> &'static ClassFile<'static> {
        self.file().expect("only a declared class has a constant pool")
    }

    /// Throws `ClassFormatError` for a flaw that parsing has left to be found later.
    pub fn malformed(&self, thread: &'static Thread, error: FormatError) -> Thrown {
        thread.throw(Fault::ClassFormat, format!("{self}: {error}"))
    }

    /// A field or method entry, unresolved.
    pub fn member_at(&self, thread: &'static Thread, index: PoolIndex) -> Result<MemberRef<'static>> {
        self.constants_file().pool.member(index).map_err(|error| self.malformed(thread, error))
    }

    /// Of racing threads the first to finish wins. A `LinkageError` stays, as JVMS 5.4.3 demands.
    #[cold]
    fn resolve(
        &self,
        thread: &'static Thread,
        index: PoolIndex,
        resolve: impl FnOnce() -> Result<Resolved>,
    ) -> Result<&'static Resolved> {
        static PUBLISHING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

        let resolved = match self.constants.get(index) {
            Some(resolved) => resolved,
            None => {
                let mine = match resolve() {
                    Ok(resolved) => resolved,
                    Err(thrown) if !thread.is_throwing(Fault::Linkage) => return Err(thrown),
                    Err(thrown) => Resolved::Failed(self.arena.hold(*thread.catch(thrown))),
                };
                let _first_wins = PUBLISHING.lock();
                let resolved = self.constants.get(index).unwrap_or_else(|| self.arena.alloc(mine));
                self.constants.0.get(usize::from(index)).inspect(|entry| entry.set(Some(resolved)));
                resolved
            }
        };
        if let Resolved::Failed(error) = resolved { Err(thread.throw_object(Some(*error))) } else { Ok(resolved) }
    }

    pub(in crate::runtime) fn misused(&self, thread: &'static Thread, index: PoolIndex) -> Thrown {
        thread.throw(Fault::ClassFormat, format!("{self}: constant {index} is of the wrong kind"))
    }

    /// The class that this one means by a name. A hidden class can name itself, though no loader can find it.
    pub(in crate::runtime) fn load_named(&'static self, thread: &'static Thread, name: &str) -> Result<&'static Class> {
        if name == self.constants_file().name {
            return Ok(self);
        }
        // Generated code relies on the library's internals, which a program's loader need not hand out.
        let is_internal = || matches!(package_of(name), "java/lang" | "jdk/internal/util");
        let loader = if self.source == Source::Generated && is_internal() { Loader::boot() } else { self.loader };
        loader.load(thread, name)
    }

    /// Resolves a class entry.
    #[inline]
    pub fn class_at(&'static self, thread: &'static Thread, index: PoolIndex) -> Result<&'static Class> {
        if let Some(class) = self.resolved_class(index) {
            return Ok(class);
        }
        let resolved = self.resolve(thread, index, || {
            let name = self.constants_file().pool.class_name(index).map_err(|error| self.malformed(thread, error))?;
            let class = self.load_named(thread, name)?;
            self.check_class_access(thread, class)?;
            Ok(Resolved::Class(class))
        })?;
        if let Resolved::Class(class) = resolved { Ok(class) } else { Err(self.misused(thread, index)) }
    }

    /// Resolves a field entry.
    pub fn field_at(&'static self, thread: &'static Thread, index: PoolIndex) -> Result<&'static Field> {
        let resolved = self.resolve(thread, index, || {
            let member = self.member_at(thread, index)?;
            let named = self.class_at(thread, member.class_index)?;
            let field = named.resolve_field(thread, member.name, member.descriptor)?;
            self.check_member_access(thread, named, field.class(), field.flags, field)?;
            self.share_descriptor(thread, field.class(), field.descriptor)?;
            Ok(Resolved::Field(field))
        })?;
        if let Resolved::Field(field) = resolved { Ok(field) } else { Err(self.misused(thread, index)) }
    }

    /// Resolves a method entry.
    pub fn method_at(&'static self, thread: &'static Thread, index: PoolIndex) -> Result<&'static Method> {
        let resolved = self.resolve(thread, index, || {
            let member = self.member_at(thread, index)?;
            let named = self.class_at(thread, member.class_index)?;
            let method = named.resolve_method(thread, member.name, member.descriptor, member.is_interface)?;
            // An array's `clone` is public, though it is `Object`'s protected one that runs.
            if !(named.is_array() && method.name == "clone") {
                self.check_member_access(thread, named, method.class(), method.flags, method)?;
            }
            self.share_descriptor(thread, method.class(), method.descriptor)?;
            Ok(Resolved::Method(method))
        })?;
        if let Resolved::Method(method) = resolved { Ok(method) } else { Err(self.misused(thread, index)) }
    }

    fn check_member_access(
        &'static self,
        thread: &'static Thread,
        named: &'static Class,
        holder: &'static Class,
        flags: AccessFlags,
        member: &dyn std::fmt::Display,
    ) -> Result<()> {
        if self.may_access_all() || self.may_access_member(thread, named, holder, flags)? {
            return Ok(());
        }
        Err(thread.throw(Fault::IllegalAccess, format!("class {self} tried to access {member}")))
    }

    /// What `ldc` loads. A reference stays in place while the class is loaded.
    #[inline]
    pub fn constant_at(&'static self, thread: &'static Thread, index: PoolIndex) -> Result<u64> {
        self.resolved_constant(index).map_or_else(|| self.resolve_constant(thread, index), Ok)
    }

    fn resolve_constant(&'static self, thread: &'static Thread, index: PoolIndex) -> Result<u64> {
        let constant = self.constants_file().pool.get(index).map_err(|error| self.malformed(thread, error))?;
        if let Constant::Class(_) = constant {
            return Ok(self.class_at(thread, index)?.mirror().slot());
        }
        let resolved = self.resolve(thread, index, || {
            let literal = self.literal(thread, constant)?;
            literal.map_or_else(|| dynamic::resolve_constant(thread, self, index), Ok).map(Resolved::Slot)
        })?;
        if let Resolved::Slot(slot) = resolved { Ok(*slot) } else { Err(self.misused(thread, index)) }
    }

    /// The slot of a number or a string.
    pub(in crate::runtime) fn literal(&self, thread: &'static Thread, constant: Constant<'_>) -> Result<Option<u64>> {
        Ok(Some(match constant {
            Constant::Integer(n) => n.slot(),
            Constant::Long(n) => n.slot(),
            Constant::Float(x) => x.slot(),
            Constant::Double(x) => x.slot(),
            Constant::String(text) => {
                let units = self.constants_file().pool.utf16(text).map_err(|error| self.malformed(thread, error))?;
                self.arena.hold(*strings::interned(thread, &units)?).slot()
            }
            _ => return Ok(None),
        }))
    }
}
