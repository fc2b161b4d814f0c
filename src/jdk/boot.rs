//! Brings the class library up, as `System.initPhase1`, `2` and `3` expect to be, and finds its classes.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::image::Image;
use super::jni::CLibrary;
use super::locate::RELEASE;
use super::{Launch, boot_loader, jni, natives, references, threads};
use crate::arguments;
use crate::heap::Handle;
use crate::runtime::{BootClass, Execution, Fault, Field, Library, Method, Native, Result, Slot, Thread};

/// The JDK that this process runs on, and what it was asked to run.
pub struct Jdk {
    pub home: PathBuf,
    pub image: Image,
    pub libjava: CLibrary,
    pub launch: Launch,
    /// By the monotonic clock.
    pub started_at: i64,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// The one that has been installed.
pub fn jdk() -> &'static Jdk {
    JDK.get().expect("the JDK is open")
}

impl Library for Jdk {
    fn boot_class(&self, name: &str) -> Option<BootClass> {
        let bytes = self.image.class("java.base", name).or_else(|| boot_loader::class_outside_base(name))?;
        Some(BootClass { bytes })
    }

    fn bind_native(&self, thread: &'static Thread, method: &'static Method) -> Result<Native> {
        natives::find(method).map_or_else(|| jni::bind(thread, method), Ok)
    }

    fn collected(&self) {
        references::wake_handler();
    }

    fn forget_unloaded(&self) {
        super::modules::forget_unloaded();
    }

    fn ran_out_of_memory(&self, thread: &'static Thread) {
        self.launch.flags.out_of_memory.carry_out(thread);
    }
}

impl Jdk {
    /// Makes it the JDK of this process.
    pub fn install(self) -> &'static Jdk {
        JDK.get_or_init(|| self)
    }

    /// Names and values in turn. Of two with one name, the later counts.
    pub fn properties(&self) -> Vec<String> {
        let execution = match self.launch.vm.execution {
            Execution::Mixed => "mixed mode",
            Execution::Interpreted => "interpreted mode",
            Execution::Compiled => "compiled mode",
        };
        let user_libraries = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
        let own = [
            ("java.home", &*self.home.to_string_lossy()),
            ("sun.boot.library.path", &self.home.join("lib").to_string_lossy()),
            ("java.library.path", &format!("{user_libraries}/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib")),
            ("java.vm.specification.name", "Java Virtual Machine Specification"),
            ("java.vm.specification.vendor", "Oracle Corporation"),
            ("java.vm.specification.version", &RELEASE.to_string()),
            ("java.vm.name", "byval"),
            ("java.vm.vendor", "byval"),
            ("java.vm.version", env!("CARGO_PKG_VERSION")),
            ("java.vm.info", execution),
            ("jdk.debug", "release"),
            ("sun.java.launcher", "SUN_STANDARD"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.into_iter().chain(self.launch.properties.clone()).flat_map(|(name, value)| [name, value]).collect()
    }
}

/// A static field of a boot class, after its initializer has run.
pub struct StaticField(&'static Field);

impl StaticField {
    /// Initializes the class, and finds the field in it.
    pub fn find(thread: &'static Thread, class_name: &str, name: &str) -> Result<StaticField> {
        let class = thread.initialized_class(class_name)?;
        let field = class.fields.iter().find(|field| field.name == name && field.is_static());
        Ok(StaticField(field.ok_or_else(|| thread.throw(Fault::NoSuchField, format!("{class}.{name}")))?))
    }

    /// For a `boolean` field.
    pub fn is_true(&self) -> bool {
        self.0.static_holder().get::<u8>(self.0.variable().place[0].offset as usize) != 0
    }

    /// For a field of a primitive type.
    pub fn set<T: Slot>(&self, thread: &'static Thread, value: T) -> Result<()> {
        assert_eq!(T::KIND, self.0.variable().boxed_kind());
        // SAFETY: the field lies in these statics, which never move.
        unsafe { self.0.variable().set(thread, self.0.static_holder().address(), value.slot()) }
    }
}

/// Returns the main thread's group, or `None` if the module system has refused its options and said why.
pub fn boot(thread: &'static Thread) -> Result<Option<Handle<'static>>> {
    const SYSTEM: &str = "java/lang/System";
    for class in ["java/lang/String", SYSTEM, "java/lang/Class"] {
        thread.initialized_class(class)?;
    }
    for (name, value) in [("ADDRESS_SIZE0", size_of::<usize>() as i32), ("PAGE_SIZE", 4096), ("UNALIGNED_ACCESS", 1)] {
        StaticField::find(thread, "jdk/internal/misc/UnsafeConstants", name)?.set(thread, value)?;
    }
    let group = threads::create_main_group(thread)?;
    threads::adopt(thread, group, Some("main"), false)?;
    // Their initializers hand out access objects, which others expect to be there.
    for class in ["java/lang/Module", "java/lang/reflect/AccessibleObject", "java/lang/ref/Reference"] {
        thread.initialized_class(class)?;
    }
    thread.call_static(SYSTEM, "initPhase1", "()V", arguments![])?;
    thread.prepare_last_resorts()?;
    if thread.call_static(SYSTEM, "initPhase2", "(ZZ)I", arguments![true, false])?.get::<i32>() != 0 {
        return Ok(None);
    }
    thread.call_static(SYSTEM, "initPhase3", "()V", arguments![])?;
    crate::jit::install();
    Ok(Some(group))
}
