//! The natives by which class loaders define and find classes.

use crate::arguments;
use crate::classfile::ClassFile;
use crate::heap::{Elements, Handle, Ref};
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{names, native};
use crate::runtime::{
    Arena, Class, Definition, Fault, HasClass, KnownField, Loader, Method, Native, Result, Source, Thread,
};

static PROTECTION_DOMAIN: KnownField = KnownField::new("java/lang/Class", "protectionDomain");
static CLASS_DATA: KnownField = KnownField::new("java/lang/Class", "classData");

/// Flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

/// The natives of `ClassLoader`, and `Class.forName`.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/Class", "forName0") => native!(|thread, name: String, initialize: bool, loader: &Loader| {
            let class = find(thread, loader, &name)?.ok_or_else(|| thread.throw(Fault::ClassNotFound, &name))?;
            if initialize { class.initialize(thread).map(|()| class) } else { Ok(class) }
        }),
        ("java/lang/ClassLoader", "findBootstrapClass") => {
            native!(|thread, name: String| find(thread, Loader::boot(), &name))
        }
        ("java/lang/ClassLoader", "findLoadedClass0") => native!(|thread, this: &Loader, name: Option<String>| {
            name.map_or(Ok(None), |name| loaded_or_late(thread, this, name))
        }),
        ("java/lang/ClassLoader", "defineClass1") => {
            native!(|thread,
                     loader: &Loader,
                     name: Option<String>,
                     array: Handle,
                     at: i32,
                     length: i32,
                     domain: Option<Handle>| {
                define(thread, loader, name, range(thread, *array, at, length)?, domain)
            })
        }
        ("java/lang/ClassLoader", "defineClass2") => {
            native!(|thread,
                     loader: &Loader,
                     name: Option<String>,
                     buffer: Handle,
                     at: i32,
                     length: i32,
                     domain: Option<Handle>| {
                let array = thread.new_primitive_array(crate::layout::Scalar::Byte, length)?;
                thread.call_named("get", "(I[B)Ljava/nio/ByteBuffer;", arguments![buffer, at, &array])?;
                define(thread, loader, name, array.elements().to_vec(), domain)
            })
        }
        ("java/lang/ClassLoader", "defineClass0") => {
            native!(|thread,
                     loader: &Loader,
                     lookup: &Class,
                     name: Option<String>,
                     array: Handle,
                     at: i32,
                     length: i32,
                     domain: Option<Handle>,
                     initialize: bool,
                     flags: i32,
                     data: Option<Handle>| {
                let name = name.map(|name| name.replace('.', "/"));
                let lives_alone = flags & (HIDDEN | STRONG) == HIDDEN;
                let (own_arena, _alive) = lives_alone.then(Arena::mortal).unzip();
                let definition = Definition {
                    own_arena,
                    is_hidden: flags & HIDDEN != 0,
                    nest_host: (flags & NESTMATE != 0).then(|| lookup.nest_host(thread)).transpose()?,
                    ..definition(loader, name.as_deref(), range(thread, *array, at, length)?)
                };
                let class = loader.define(thread, definition)?;
                PROTECTION_DOMAIN.set(class.mirror(), domain);
                CLASS_DATA.set(class.mirror(), data);
                if initialize { class.initialize(thread) } else { class.link(thread) }.map(|()| class)
            })
        }
        _ => return None,
    })
}

/// The application's class loader.
pub fn system_loader(thread: &'static Thread) -> Result<&'static Loader> {
    let object = thread.call_static(
        "java/lang/ClassLoader",
        "getSystemClassLoader",
        "()Ljava/lang/ClassLoader;",
        arguments![],
    )?;
    Ok(Loader::of(object.get()))
}

/// A class loader asks this first, with the lock for the name held, so it is the place to bring in a late class.
fn loaded_or_late(thread: &'static Thread, loader: &'static Loader, name: String) -> Result<Option<&'static Class>> {
    let is_application = |object: Ref| object.class().name == "jdk/internal/loader/ClassLoaders$AppClassLoader";
    match (loader.loaded(&name.replace('.', "/")), &jdk().launch.late_classes) {
        (None, Some(supply)) if loader.object().is_some_and(is_application) => {
            thread.blocking(|| supply(&name)).map(|bytes| define(thread, loader, Some(name), bytes, None)).transpose()
        }
        (loaded, _) => Ok(loaded),
    }
}

fn find(thread: &'static Thread, loader: &'static Loader, binary_name: &str) -> Result<Option<&'static Class>> {
    if binary_name.contains('/') { Ok(None) } else { loader.find(thread, &binary_name.replace('.', "/")) }
}

fn range(thread: &'static Thread, array: Ref, at: i32, length: i32) -> Result<Vec<u8>> {
    let bytes = array.elements().part(at as usize, length as usize).map(Elements::to_vec);
    bytes.ok_or_else(|| thread.throw(Fault::ArrayIndex, format!("{length} bytes at {at} of {}", array.length())))
}

/// Only the JDK's own generators can define classes in the boot loader, so those are trusted.
fn definition<'a>(loader: &Loader, name: Option<&'a str>, bytes: Vec<u8>) -> Definition<'a> {
    let source = if loader.is_boot() { Source::Jdk } else { Source::User };
    Definition { name, source, ..Definition::new(bytes) }
}

/// Whether the class is in `java` or under it. It stays out of line, since its caller recurses for each superclass.
#[inline(never)]
fn is_reserved(loader: &Loader, bytes: &[u8]) -> bool {
    ClassFile::parse_with(bytes, loader.arena).is_ok_and(|file| file.name.starts_with("java/"))
}

/// Defines an ordinary class. The name is a binary one.
pub fn define(
    thread: &'static Thread,
    loader: &'static Loader,
    name: Option<String>,
    bytes: Vec<u8>,
    domain: Option<Handle>,
) -> Result<&'static Class> {
    // `ClassLoader` has made this check if it was told the name.
    if name.is_none() && !loader.is_boot() && is_reserved(loader, &bytes) {
        return Err(thread.throw_named("java/lang/SecurityException", Some("Prohibited package name: java")));
    }
    let name = name.map(|name| name.replace('.', "/"));
    let class = loader.define(thread, definition(loader, name.as_deref(), bytes))?;
    PROTECTION_DOMAIN.set(class.mirror(), domain);
    Ok(class)
}
