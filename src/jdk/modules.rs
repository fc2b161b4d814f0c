//! Modules as the VM sees them: which packages each holds, and so where the boot loader finds a class.
//!
//! Reads and exports are kept by `java.lang.Module` alone, which the runtime asks.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::boot::jdk;
use super::natives::{constant, names, native, string_array};
use crate::heap::Ref;
use crate::runtime::{Fault, KnownField, Loader, Method, Native, Result, Slot, Thread, strings};
use crate::slots;

static NAME: KnownField = KnownField::new("java/lang/Module", "name");
static LOADER: KnownField = KnownField::new("java/lang/Module", "loader");

/// Keyed by the pinned `Module`.
static VERSIONS: LazyLock<Mutex<FxHashMap<Ref, String>>> = LazyLock::new(Mutex::default);

pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/Module", "defineModule0") => {
            native!(|thread, module: Ref, _: bool, version: Option<String>, _: u64, packages: Ref| {
                define(thread, module, version, packages)
            })
        }
        ("java/lang/Module", _) => constant(()),
        ("jdk/internal/loader/BootLoader", "setBootLoaderUnnamedModule0") => native!(|_, module: Ref| {
            Loader::set_boot_unnamed_module(module);
            Ok(())
        }),
        ("jdk/internal/loader/BootLoader", "getSystemPackageNames") => {
            native!(|thread| string_array(thread, boot_packages()))
        }
        ("jdk/internal/loader/BootLoader", "getSystemPackageLocation") => native!(|_, package: String| {
            let location = || boot_module_of(&package).map_or(String::new(), |module| format!("jrt:/{module}"));
            Ok(boot_packages().contains(&*package).then(location))
        }),
        // The library reads its resources from the same mapping. Making another would cost it method handles.
        ("jdk/internal/jimage/NativeImageBuffer", "getNativeMap") => native!(|thread, path: String| {
            let is_ours = fs::canonicalize(path).ok() == fs::canonicalize(jdk().home.join("lib/modules")).ok();
            let arguments = slots![jdk().image.bytes.as_ptr() as u64, jdk().image.bytes.len() as u64];
            is_ours.then(|| thread.construct("java/nio/DirectByteBuffer", "(JJ)V", &arguments)).transpose()
        }),
        _ => return None,
    })
}

fn define(thread: &'static Thread, module: Ref, version: Option<String>, packages: Ref) -> Result<()> {
    let loader = Loader::of(LOADER.get(module));
    if loader.is_boot() && name(module).is_some_and(|name| name == "java.base" && is_patched(&name)) {
        return Err(thread.throw(Fault::UnsupportedOperation, "--patch-module is not supported for java.base"));
    }
    let package = |index| packages.get_ref(packages.element_offset(index)).map(strings::text);
    loader.define_module(module, (0..packages.length()).filter_map(package).map(|name| name.replace('.', "/").into()));
    VERSIONS.lock().extend(version.map(|version| (module, version)));
    Ok(())
}

pub fn name(module: Ref) -> Option<String> {
    NAME.get::<Option<Ref>>(module).map(strings::text)
}

pub fn version(module: Ref) -> Option<String> {
    VERSIONS.lock().get(&module).cloned()
}

fn boot_module_of(package: &str) -> Option<String> {
    name(Loader::boot().module_of(package)?)
}

/// Those in which a class has been loaded. The modules of proxies have no location, and do not count.
fn boot_packages() -> BTreeSet<&'static str> {
    let mut packages: BTreeSet<_> = Loader::boot().classes().into_iter().map(|class| class.package()).collect();
    packages.retain(|package| boot_module_of(package).is_none_or(|module| !module.starts_with("jdk.proxy")));
    packages
}

fn is_patched(module: &str) -> bool {
    let mut patches = jdk().launch.properties.iter().filter(|(key, _)| key.starts_with("jdk.module.patch."));
    patches.any(|(_, patch)| patch.split('=').next() == Some(module))
}

/// Patches and `-Xbootclasspath/a` may be jars, so those are read by the library's own boot loader.
pub fn boot_class_outside_base(class_name: &str) -> Option<&'static [u8]> {
    let module = boot_module_of(class_name.rsplit_once('/').map_or("", |(package, _)| package));
    match &module {
        Some(module) if module == "java.base" => return None,
        Some(module) if !is_patched(module) => return jdk().image.class(module, class_name),
        None if !jdk().launch.properties.contains_key("jdk.boot.class.path.append") => return None,
        _ => {}
    }
    let thread = Thread::current()?;
    read_boot_resource(thread, module, &format!("{class_name}.class")).map_err(|thrown| thread.catch(thrown)).ok()?
}

fn read_boot_resource(thread: &'static Thread, module: Option<String>, path: &str) -> Result<Option<&'static [u8]>> {
    let arguments = slots![module.map(|name| strings::new(thread, &name)).transpose()?, strings::new(thread, path)?];
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;";
    let stream =
        thread.call_static("jdk/internal/loader/BootLoader", "findResourceAsStream", descriptor, &arguments)?;
    if stream == 0 {
        return Ok(None);
    }
    let bytes = Ref::from_slot(thread.call_named("readAllBytes", "()[B", &[stream])?).elements().to_vec();
    thread.call_named("close", "()V", &[stream])?;
    Ok(Some(bytes.leak()))
}
