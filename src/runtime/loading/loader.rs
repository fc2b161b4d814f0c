//! Class loaders: who knows which class by which name.

use std::sync::LazyLock;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::arguments;
use crate::classfile::{FieldType, REWRITING_ADVICE};
use crate::heap::Ref;
use crate::layout::ValueLayout;
use crate::runtime::objects::strings;
use crate::runtime::shared::identity;
use crate::runtime::threads::monitor;
use crate::runtime::{
    Arena, Class, Definition, Fault, HasClass, KnownField, RecordField, Result, Source, Thread, known, vm,
};

/// The VM's record of a `ClassLoader`.
pub struct Loader {
    /// The `ClassLoader`, which the arena holds; `None` for the boot loader.
    object: Option<Ref>,
    /// Where this record is, and the classes that it defines.
    pub arena: &'static Arena,
    /// The classes that it has defined or been asked for.
    classes: RwLock<FxHashMap<&'static str, &'static Class>>,
    /// The `Module` of each package in a named module. The arena holds it.
    pub(super) modules: RwLock<FxHashMap<Box<str>, Ref>>,
}

identity!(Loader);

impl Loader {
    fn new(object: Option<Ref>, arena: &'static Arena) -> Loader {
        Loader { object, arena, classes: RwLock::default(), modules: RwLock::default() }
    }

    /// The loader of the JDK's core classes.
    pub fn boot() -> &'static Loader {
        static BOOT: LazyLock<Loader> = LazyLock::new(|| Loader::new(None, Arena::permanent()));
        &BOOT
    }

    /// The record of a `ClassLoader`, null being the boot loader.
    pub fn of(object: Option<Ref>) -> &'static Loader {
        // SAFETY: the VM injects the field, and uses it only through this.
        static RECORD: RecordField<Loader> = unsafe { RecordField::new("java/lang/ClassLoader", "byval$loader") };
        static CREATING: Mutex<()> = Mutex::new(());

        let Some(object) = object else { return Loader::boot() };
        let _only_one = CREATING.lock();
        RECORD.get(object).unwrap_or_else(|| {
            // The library never lets go of the platform's loader or the application's.
            let class = object.class();
            let is_built_in = class.loader.is_boot() && class.name.starts_with("jdk/internal/loader/ClassLoaders$");
            let arena = if is_built_in { Arena::permanent() } else { Arena::mortal().0 };
            arena.bind(object);
            let loader = arena.alloc(Loader::new(Some(arena.hold(object)), arena));
            RECORD.set(object, Some(loader));
            loader
        })
    }

    /// The `ClassLoader`, which does not move.
    pub fn object(&self) -> Option<Ref> {
        self.object
    }

    /// Whether it is the one that has no `ClassLoader`.
    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    /// The class that it knows by this internal name, if that takes no loading.
    pub fn loaded(&self, name: &str) -> Option<&'static Class> {
        self.classes.read().get(name).copied()
    }

    /// The class of a reference type, if that takes no loading.
    pub fn loaded_type(&self, of: FieldType<'_>) -> Option<&'static Class> {
        match of {
            FieldType::Object(name) => self.loaded(name),
            FieldType::Array(_) => self.loaded_type(of.component()?)?.existing_array_class(),
            primitive => Some(known().primitive(Some(primitive.into()))),
        }
    }

    /// All that it knows by name, whoever has defined them.
    pub fn classes(&self) -> Vec<&'static Class> {
        self.classes.read().values().copied().collect()
    }

    /// Returns the class that now has this name, which is another one if that came first.
    pub(in crate::runtime) fn record(
        &'static self,
        thread: &'static Thread,
        class: &'static Class,
    ) -> Result<&'static Class> {
        self.arena.depend_on(class.arena);
        self.if_unconstrained(class, || *self.classes.write().entry(class.name).or_insert(class)).ok_or_else(|| {
            let message = format!("loader constraint violation: another class named {class} is already expected here");
            thread.throw(Fault::Linkage, message)
        })
    }

    /// Loads a class or an array class by its internal name, on behalf of code: a missing one is `NoClassDefFoundError`.
    pub fn load(&'static self, thread: &'static Thread, name: &str) -> Result<&'static Class> {
        match self.find(thread, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(thread.throw(Fault::NoClassDefFound, name)),
            Err(thrown) if thread.is_throwing(Fault::ClassNotFound) => {
                let cause = thread.catch(thrown);
                Err(thread.throw_with_cause(Fault::NoClassDefFound, name, cause.handle()))
            }
            Err(thrown) => Err(thrown),
        }
    }

    /// As `load`, but a missing class is `None`, or whatever `loadClass` throws.
    pub fn find(&'static self, thread: &'static Thread, name: &str) -> Result<Option<&'static Class>> {
        if let Some(class) = self.loaded(name) {
            return Ok(Some(class));
        }
        if let Some(element) = name.strip_prefix('[') {
            let element = match FieldType::parse(name).and_then(|_| FieldType::parse(element)) {
                Ok(FieldType::Object(name) | FieldType::Array(name)) => self.find(thread, name)?,
                Ok(primitive) => Some(known().primitive(Some(primitive.into()))),
                Err(_) => None,
            };
            return element.map(|element| element.array_class(thread)).transpose();
        }
        if self.is_boot() {
            let Some(found) = vm().library.boot_class(name) else { return Ok(None) };
            let definition = Definition { name: Some(name), source: Source::Jdk, ..Definition::new(found.bytes) };
            return self.define(thread, definition).map(Some);
        }
        self.exclusively(thread, || {
            // Another thread may have loaded it while this one waited.
            if let Some(class) = self.loaded(name) {
                return Ok(Some(class));
            }
            let binary_name = strings::new(thread, &name.replace('/', "."))?;
            let descriptor = "(Ljava/lang/String;)Ljava/lang/Class;";
            let mirror = thread.call_named("loadClass", descriptor, arguments![self, binary_name])?;
            let class = mirror.get::<Option<Ref>>().map(Class::from_mirror);
            class.filter(|class| class.name == name).map(|class| self.record(thread, class)).transpose()
        })
    }

    /// Runs `action` with the loader's lock held, unless the loader has registered as parallel capable.
    pub(super) fn exclusively<T>(&self, thread: &'static Thread, action: impl FnOnce() -> Result<T>) -> Result<T> {
        static OWN_LOCKS: KnownField = KnownField::new("java/lang/ClassLoader", "parallelLockMap");

        match self.object.filter(|&object| OWN_LOCKS.get::<Option<Ref>>(object).is_none()) {
            Some(object) => monitor::synchronized(thread, thread.hold(object).handle(), action),
            None => action(),
        }
    }

    /// The class of a field, a parameter or a result, `None` being `void`.
    pub fn load_type(&'static self, thread: &'static Thread, of: Option<FieldType<'_>>) -> Result<&'static Class> {
        match of {
            Some(FieldType::Object(name) | FieldType::Array(name)) => self.load(thread, name),
            primitive => Ok(known().primitive(primitive.map(Into::into))),
        }
    }

    /// Loads a class that a mark says is a value class.
    pub fn load_value(&'static self, thread: &'static Thread, name: &str) -> Result<&'static ValueLayout> {
        let class = self.load(thread, name)?;
        class.value.ok_or_else(|| {
            let message = format!(
                "{class} was a value class when its client was compiled, and is not one now; {REWRITING_ADVICE}"
            );
            thread.throw(Fault::IncompatibleClassChange, message)
        })
    }
}
