//! Modules as the VM sees them: which packages each holds, and which definitions and exports make no sense.
//!
//! Reads and exports are kept by `java.lang.Module` alone, which the runtime asks. It leaves their checks to the VM.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::heap::{Handle, Ref};
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{Unused, names, native};
use crate::runtime::{Fault, HasClass, KnownField, Loader, Method, Native, Result, Thread, Thrown, known, strings};

static NAME: KnownField = KnownField::new("java/lang/Module", "name");
static LOADER: KnownField = KnownField::new("java/lang/Module", "loader");

const BASE: &str = "java.base";
const PLATFORM_LOADER: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";

/// The named modules.
#[derive(Default)]
struct Registry {
    /// Keyed by the `Module`, which its loader's arena holds.
    records: FxHashMap<Ref, Record>,
    names: FxHashSet<(&'static Loader, String)>,
}

struct Record {
    loader: &'static Loader,
    version: Option<String>,
    is_open: bool,
}

/// It is never held while Java code runs, as it does for an exception.
static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

/// Why a request is refused, by the exception that says so.
enum Refusal {
    Argument(String),
    State(String),
}

impl Refusal {
    fn throw(self, thread: &'static Thread) -> Thrown {
        match self {
            Refusal::Argument(why) => thread.throw(Fault::IllegalArgument, why),
            Refusal::State(why) => thread.throw_named("java/lang/IllegalStateException", Some(&why)),
        }
    }
}

type Checked<T = ()> = std::result::Result<T, Refusal>;

/// The natives of `Module`, and the one that gives the boot loader its unnamed module.
pub fn natives(method: &'static Method) -> Option<Native> {
    let answer = |thread, checked: Checked| checked.map_err(|refusal| refusal.throw(thread));
    Some(match names(method) {
        ("java/lang/Module", "defineModule0") => {
            native!(|thread,
                     module: Handle,
                     is_open: bool,
                     version: Option<String>,
                     _: Unused,
                     packages: Option<Handle>| {
                refuse_patched_base(thread, *module)?;
                answer(
                    thread,
                    define(*module, Record { loader: loader(*module), version, is_open }, packages.map(Ref::from)),
                )
            })
        }
        ("java/lang/Module", "addReads0") => {
            native!(|thread, from: Handle, to: Option<Handle>| answer(thread, check_read(*from, to.map(Ref::from))))
        }
        ("java/lang/Module", "addExports0") => native!(|thread, from: Handle, package: String, to: Handle| {
            answer(thread, check_defined(*to).and_then(|()| check_export(*from, &package)))
        }),
        ("java/lang/Module", "addExportsToAll0" | "addExportsToAllUnnamed0") => {
            native!(|thread, from: Handle, package: String| answer(thread, check_export(*from, &package)))
        }
        ("jdk/internal/loader/BootLoader", "setBootLoaderUnnamedModule0") => {
            native!(|thread, module: Handle| answer(thread, set_boot_unnamed_module(*module)))
        }
        _ => return None,
    })
}

/// Purges the modules of loaders whose arenas are dead.
pub fn forget_unloaded() {
    let mut registry = REGISTRY.lock();
    registry.records.retain(|_, record| !record.loader.arena.is_dead());
    registry.names.retain(|(loader, _)| !loader.arena.is_dead());
}

/// `None` for an unnamed module.
pub fn name(module: Ref) -> Option<String> {
    NAME.get::<Option<Ref>>(module).map(strings::text)
}

/// The version that a module was defined with.
pub fn version(module: Ref) -> Option<String> {
    REGISTRY.lock().records.get(&module)?.version.clone()
}

/// Whether `--patch-module` names it.
pub fn is_patched(module: &str) -> bool {
    let mut patches = jdk().launch.properties.iter().filter(|(key, _)| key.starts_with("jdk.module.patch."));
    patches.any(|(_, patch)| patch.split('=').next() == Some(module))
}

/// Whether `-Xbootclasspath/a` was given.
pub fn has_boot_class_path() -> bool {
    jdk().launch.properties.contains_key("jdk.boot.class.path.append")
}

fn loader(module: Ref) -> &'static Loader {
    Loader::of(LOADER.get(module))
}

fn refuse_patched_base(thread: &'static Thread, module: Ref) -> Result<()> {
    if is_patched(BASE) && loader(module).is_boot() && name(module).as_deref() == Some(BASE) {
        return Err(thread.throw(Fault::UnsupportedOperation, "--patch-module is not supported for java.base"));
    }
    Ok(())
}

/// Changes nothing unless every check passes.
fn define(module: Ref, record: Record, packages: Option<Ref>) -> Checked {
    let name = name(module).ok_or_else(|| Refusal::Argument("an unnamed module cannot be defined".into()))?;
    let loader = record.loader;
    if name == BASE && !loader.is_boot() {
        return Err(Refusal::Argument(format!("only the boot loader may define module {BASE}")));
    }
    let packages = packages.map_or(Ok(Vec::new()), |packages| package_names(packages, &name))?;
    check_reserved_packages(loader, &name, &packages)?;

    let mut registry = REGISTRY.lock();
    if registry.names.contains(&(loader, name.clone())) {
        return Err(Refusal::State(format!("this class loader already has a module {name}")));
    }
    check_packages_are_free(loader, &name, &packages)?;
    loader.define_module(module, packages.into_iter().map(String::into_boxed_str));
    registry.names.insert((loader, name));
    registry.records.insert(module, record);
    Ok(())
}

/// The names in an `Object[]`, with slashes.
fn package_names(array: Ref, module: &str) -> Checked<Vec<String>> {
    let is_legal = |part: &[u8]| !part.is_empty() && !part.iter().any(|byte| matches!(byte, b';' | b'['));
    let mut packages = Vec::with_capacity(array.length() as usize);
    for index in 0..array.length() {
        let element = array.get_ref(array.element_offset(index)).filter(|element| element.class() == known().string);
        let dotted = element.map(strings::text).unwrap_or_default();
        let package = dotted.replace('.', "/");
        if !package.as_bytes().split(|&byte| byte == b'/').all(is_legal) {
            return Err(Refusal::Argument(format!("module {module} has a package with the illegal name \"{dotted}\"")));
        }
        packages.push(package);
    }
    Ok(packages)
}

/// `java` and the packages under it belong to the JDK's own loaders.
fn check_reserved_packages(loader: &Loader, module: &str, packages: &[String]) -> Checked {
    if loader.object().is_none_or(|object| object.class().name == PLATFORM_LOADER && object.class().loader.is_boot()) {
        return Ok(());
    }
    match packages.iter().find(|package| package.split('/').next() == Some("java")) {
        Some(package) => {
            let package = package.replace('/', ".");
            Err(Refusal::Argument(format!("module {module} has the prohibited package name {package}")))
        }
        None => Ok(()),
    }
}

/// Within one loader a package is in one module, which is the unnamed one once a class has been defined there.
fn check_packages_are_free(loader: &'static Loader, module: &str, packages: &[String]) -> Checked {
    // Without a class path the boot loader finds classes only in modules, so start-up need not look through them.
    let may_have_unnamed_classes = !loader.is_boot() || has_boot_class_path() && module != BASE;
    let classes = if may_have_unnamed_classes { loader.classes() } else { Vec::new() };
    let with_classes: FxHashSet<&str> =
        classes.into_iter().filter(|class| class.loader == loader).map(|class| class.package()).collect();
    for package in packages {
        let holder = match loader.module_of(package).and_then(name) {
            Some(other) => format!("module {other}"),
            None if with_classes.contains(package.as_str()) => "the unnamed module".to_owned(),
            None => continue,
        };
        let package = package.replace('/', ".");
        return Err(Refusal::State(format!(
            "package {package} of module {module} is already in {holder} of its loader"
        )));
    }
    Ok(())
}

/// An unnamed module needs no definition.
fn check_defined(module: Ref) -> Checked {
    if REGISTRY.lock().records.contains_key(&module) {
        return Ok(());
    }
    name(module).map_or(Ok(()), |name| Err(Refusal::Argument(format!("module {name} has not been defined"))))
}

/// A read of no module is one of all that are unnamed.
fn check_read(from: Ref, to: Option<Ref>) -> Checked {
    check_defined(from)?;
    to.map_or(Ok(()), check_defined)
}

fn check_export(from: Ref, package: &str) -> Checked {
    check_defined(from)?;
    let exports_everything = REGISTRY.lock().records.get(&from).is_none_or(|record| record.is_open);
    if exports_everything || loader(from).module_of(&package.replace('.', "/")) == Some(from) {
        return Ok(());
    }
    Err(Refusal::Argument(format!("module {} has no package {package}", name(from).unwrap_or_default())))
}

fn set_boot_unnamed_module(module: Ref) -> Checked {
    if name(module).is_some() || !loader(module).is_boot() {
        return Err(Refusal::Argument("this is not the unnamed module of the boot loader".into()));
    }
    Loader::set_boot_unnamed_module(module);
    Ok(())
}
