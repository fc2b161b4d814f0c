//! The `java.lang.Class` object of each class, and the module that it belongs to.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;

use crate::classfile::AccessFlags;
use crate::heap::Ref;
use crate::layout::ClassWord;
use crate::runtime::known::try_known;
use crate::runtime::objects::strings;
use crate::runtime::{Arena, Class, ClassKind, KnownField, Loader, Result, Thread};

// SAFETY: only `make_mirror` stores through it, and stores the word of a class.
static WORD: KnownField = unsafe { KnownField::injected("java/lang/Class", "byval$class") };
static LOADER: KnownField = KnownField::new("java/lang/Class", "classLoader");
static MODULE: KnownField = KnownField::new("java/lang/Class", "module");
static COMPONENT: KnownField = KnownField::new("java/lang/Class", "componentType");
static MODIFIERS: KnownField = KnownField::new("java/lang/Class", "modifiers");
static PRIMITIVE: KnownField = KnownField::new("java/lang/Class", "primitive");
static MODULE_NAME: KnownField = KnownField::new("java/lang/Module", "name");
static LOADER_NAME: KnownField = KnownField::new("java/lang/ClassLoader", "nameAndId");
static UNNAMED_MODULE: KnownField = KnownField::new("java/lang/ClassLoader", "unnamedModule");

/// Classes that were made before `java.lang.Class`, or before the module `java.base`, existed.
static EARLY: Mutex<Vec<&'static Class>> = Mutex::new(Vec::new());
static BOOT_UNNAMED_MODULE: OnceLock<Ref> = OnceLock::new();

impl Class {
    /// It never moves.
    #[inline]
    pub fn mirror(&self) -> Ref {
        // SAFETY: it is 0 or the address of an object that the class's arena holds.
        unsafe { Ref::from_address(self.mirror.load(Ordering::Acquire)) }.expect("the class has a mirror")
    }

    /// Panics unless the object is a `java.lang.Class`.
    #[inline]
    pub fn from_mirror(mirror: Ref) -> &'static Class {
        // SAFETY: only `make_mirror` makes such objects.
        Class::from_word(unsafe { ClassWord::from_bits(WORD.get::<i32>(mirror) as u32) })
    }

    /// Where compiled code finds the class word in a mirror.
    pub fn word_offset_in_mirror() -> usize {
        WORD.offset()
    }

    /// `None` until the library has defined `java.base`.
    pub fn module(&self) -> Option<Ref> {
        MODULE.get(self.mirror())
    }

    /// Its module and loader in words, which tell two classes of one name apart.
    pub fn whereabouts(&self) -> String {
        let text = |field: &KnownField, object: Option<Ref>| field.get::<Option<Ref>>(object?).map(strings::text);
        let module = text(&MODULE_NAME, self.module()).map_or("unnamed module".into(), |name| format!("module {name}"));
        format!("{module} of loader {}", text(&LOADER_NAME, self.loader.object()).as_deref().unwrap_or("'bootstrap'"))
    }

    /// What `Class.getModifiers` gives.
    pub fn modifiers(&'static self) -> AccessFlags {
        match self.kind {
            ClassKind::Declared(file) => {
                let as_member = file.inner_classes().into_iter().find(|class| class.inner == file.name);
                as_member.map_or(self.flags, |inner| inner.flags) - AccessFlags::SUPER
            }
            ClassKind::Array { element, .. } => {
                let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
                element.modifiers() & visibility | AccessFlags::ABSTRACT | AccessFlags::FINAL
            }
            ClassKind::Primitive(_) | ClassKind::Statics => self.flags,
        }
    }

    pub(in crate::runtime) fn make_mirror(&'static self, thread: &'static Thread) -> Result<()> {
        let Some(known) = try_known() else {
            EARLY.lock().push(self);
            return Ok(());
        };
        let statics = self.lay_out_in_mirror(thread)?;
        let mirror = thread.mutator().allocate_extended(known.class.shape(), statics, self.arena.owner());
        let mirror = mirror.ok_or_else(|| thread.throw_out_of_memory())?;
        self.arena.bind(mirror);
        WORD.set(mirror, self.word().bits() as i32);
        LOADER.set(mirror, self.loader.object());
        COMPONENT.set(mirror, self.element().map(Class::mirror));
        MODIFIERS.set(mirror, self.modifiers().bits());
        PRIMITIVE.set(mirror, self.is_primitive());
        self.mirror.store(mirror.address(), Ordering::Release);
        self.join_module();
        Ok(())
    }

    fn join_module(&'static self) {
        let package = if self.innermost().is_primitive() { "java/lang" } else { self.package() };
        match self.loader.module_of(package) {
            None => EARLY.lock().push(self),
            module => MODULE.set(self.mirror(), module),
        }
    }
}

pub(in crate::runtime) fn make_early_mirrors(thread: &'static Thread) -> Result<()> {
    let early = std::mem::take(&mut *EARLY.lock());
    early.into_iter().try_for_each(|class| class.make_mirror(thread))
}

/// A loader whose constructor has not run has no module for its classes to join.
pub(in crate::runtime) fn forget_unloaded() {
    EARLY.lock().retain(|class| !class.is_unloaded());
}

impl Loader {
    /// The named module that holds a package, given with slashes, or else this loader's unnamed module.
    pub fn module_of(&self, package: &str) -> Option<Ref> {
        let modules = self.modules.read();
        modules.get(package).copied().or_else(|| match self.object() {
            Some(loader) => UNNAMED_MODULE.get(loader),
            None => BOOT_UNNAMED_MODULE.get().copied().filter(|_| !modules.is_empty()),
        })
    }

    /// Puts packages, given with slashes, into a named module.
    pub fn define_module(&self, module: Ref, packages: impl IntoIterator<Item = Box<str>>) {
        self.arena.hold(module);
        self.modules.write().extend(packages.into_iter().map(|package| (package, module)));
        let early = std::mem::take(&mut *EARLY.lock());
        for class in early {
            class.join_module();
        }
    }

    /// Names the module of the boot loader's classes that are in no other.
    pub fn set_boot_unnamed_module(module: Ref) {
        Arena::permanent().hold(module);
        BOOT_UNNAMED_MODULE.get_or_init(|| module);
    }
}
