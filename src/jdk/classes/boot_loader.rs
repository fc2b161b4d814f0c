//! Where the boot loader finds a class outside `java.base`, and what it tells the library about its packages.

use std::collections::BTreeSet;
use std::fs;

use super::modules::{self, has_boot_class_path, is_patched};
use crate::arguments;
use crate::heap::Ref;
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{names, native, string_array};
use crate::runtime::{Loader, Method, Native, Result, Thread, strings};

/// The natives of `BootLoader`, and of its image.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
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
            let arguments = arguments![jdk().image.bytes.as_ptr() as u64, jdk().image.bytes.len() as u64];
            is_ours.then(|| thread.construct("java/nio/DirectByteBuffer", "(JJ)V", arguments)).transpose()
        }),
        _ => return None,
    })
}

fn boot_module_of(package: &str) -> Option<String> {
    modules::name(Loader::boot().module_of(package)?)
}

/// Those in which a class has been loaded. The modules of proxies have no location, and do not count.
fn boot_packages() -> BTreeSet<&'static str> {
    let mut packages: BTreeSet<_> = Loader::boot().classes().into_iter().map(|class| class.package()).collect();
    packages.retain(|package| boot_module_of(package).is_none_or(|module| !module.starts_with("jdk.proxy")));
    packages
}

/// Patches and `-Xbootclasspath/a` may be jars, so those are read by the library's own boot loader.
pub fn class_outside_base(class_name: &str) -> Option<&'static [u8]> {
    let module = boot_module_of(class_name.rsplit_once('/').map_or("", |(package, _)| package));
    match &module {
        Some(module) if module == "java.base" => return None,
        Some(module) if !is_patched(module) => return jdk().image.class(module, class_name),
        None if !has_boot_class_path() => return None,
        _ => {}
    }
    let thread = Thread::current()?;
    read_boot_resource(thread, module, &format!("{class_name}.class")).map_err(|thrown| thread.catch(thrown)).ok()?
}

fn read_boot_resource(thread: &'static Thread, module: Option<String>, path: &str) -> Result<Option<&'static [u8]>> {
    let arguments =
        arguments![module.map(|name| strings::new(thread, &name)).transpose()?, strings::new(thread, path)?];
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;";
    let stream = thread.call_static("jdk/internal/loader/BootLoader", "findResourceAsStream", descriptor, arguments)?;
    let Some(stream) = stream.into_object() else { return Ok(None) };
    let bytes = thread.call_named("readAllBytes", "()[B", arguments![&stream])?.get::<Ref>().elements().to_vec();
    thread.call_named("close", "()V", arguments![&stream])?;
    Ok(Some(bytes.leak()))
}
