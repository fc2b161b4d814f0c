//! What the attributes and constants of a class file say about the class itself.

use super::{ANNOTATIONS, TYPE_ANNOTATIONS, class_array, interned, optional_text, raw_attribute};
use crate::arguments;
use crate::classfile::{Constant, InnerClass, MAJOR_VERSIONS};
use crate::heap::{Handle, Local};
use crate::jdk::natives::{Bits, Unused, native};
use crate::runtime::{Class, Fault, KnownField, Native, Result, Slot, Thread, Thrown, known, strings};

const CONSTANT_POOL: &str = "jdk/internal/reflect/ConstantPool";
static POOL_OWNER: KnownField = KnownField::new(CONSTANT_POOL, "constantPoolOop");

/// The natives of `Class`, `Reflection` and `ConstantPool` that read a class file.
pub fn natives(names: (&str, &'static str)) -> Option<Native> {
    match names {
        ("java/lang/Class", name) => of_class(name),
        ("jdk/internal/reflect/Reflection", "getClassAccessFlags") => of_class("getClassAccessFlagsRaw0"),
        ("jdk/internal/reflect/Reflection", "areNestMates") => {
            Some(native!(|thread, one: &Class, other: &Class| Ok(one.nest_host(thread)? == other.nest_host(thread)?)))
        }
        // Annotations name only constants of these kinds, and nothing else in the library reads a pool.
        (CONSTANT_POOL, "getIntAt0" | "getLongAt0" | "getFloatAt0" | "getDoubleAt0") => {
            Some(native!(|thread, _: Unused, owner: Handle, index: i32| {
                match (names.1, constant(thread, Class::from_mirror(*owner), index)?) {
                    ("getIntAt0", Constant::Integer(n)) => Ok(Bits(n.slot())),
                    ("getLongAt0", Constant::Long(n)) => Ok(Bits(n.slot())),
                    ("getFloatAt0", Constant::Float(x)) => Ok(Bits(x.slot())),
                    ("getDoubleAt0", Constant::Double(x)) => Ok(Bits(x.slot())),
                    _ => Err(wrong_type(thread)),
                }
            }))
        }
        (CONSTANT_POOL, "getUTF8At0") => Some(native!(|thread, _: Unused, owner: Handle, index: i32| {
            let class = Class::from_mirror(*owner);
            let Constant::Utf8(_) = constant(thread, class, index)? else { return Err(wrong_type(thread)) };
            let units = class.constants_file().pool.utf16(index as u16);
            strings::interned(thread, &units.map_err(|error| class.malformed(thread, error))?)
        })),
        (CONSTANT_POOL, "getSize0") => Some(native!(|_, _: Unused, owner: Handle| {
            Ok(Class::from_mirror(*owner).constants_file().pool.len() as i32)
        })),
        _ => None,
    }
}

fn of_class(name: &str) -> Option<Native> {
    Some(match name {
        "getClassAccessFlagsRaw0" => native!(|_, class: &Class| Ok(i32::from(class.flags.bits()))),
        "getClassFileVersion0" => native!(|_, class: &Class| {
            let (minor, major) = class.file().map_or((0, *MAJOR_VERSIONS.end()), |file| (file.minor, file.major));
            Ok(i32::from(minor) << 16 | i32::from(major))
        }),
        "getInterfaces0" => {
            native!(|thread, class: &Class| class_array(thread, class.interfaces.iter().copied().map(Ok)))
        }
        "isRecord0" => native!(|_, class: &Class| Ok(class.file().and_then(|file| file.record_components()).is_some())),
        "getGenericSignature0" => native!(|_, class: &Class| Ok(class.file().and_then(|file| file.signature()))),
        "getRawAnnotations" => attribute(ANNOTATIONS),
        "getRawTypeAnnotations" => attribute(TYPE_ANNOTATIONS),
        "getConstantPool" => native!(|thread, class: &Class| {
            let pool = class.file().map(|_| thread.construct(CONSTANT_POOL, "()V", arguments![])).transpose()?;
            Ok(pool.inspect(|pool| POOL_OWNER.set(pool, class.mirror())))
        }),

        "getSimpleBinaryName0" => native!(|thread, class: &Class| {
            as_nested(class).and_then(|nested| nested.simple_name).map(|name| interned(thread, name)).transpose()
        }),
        "getDeclaringClass0" => native!(|thread, class: &Class| declaring_class(thread, class)),
        "getDeclaredClasses0" => native!(|thread, class: &Class| {
            let members = inner_classes(class).filter(|nested| nested.outer == Some(class.name));
            class_array(thread, members.map(|nested| class.loader.load(thread, nested.inner)))
        }),
        "getEnclosingMethod0" => native!(|thread, class: &Class| enclosing_method(thread, class)),

        "getNestHost0" => native!(|thread, class: &Class| class.nest_host(thread)),
        "getNestMembers0" => native!(|thread, class: &Class| nest_members(thread, class.nest_host(thread)?)),
        "getPermittedSubclasses0" => native!(|thread, class: &Class| {
            let names = class.file().and_then(|file| file.permitted_subclasses());
            names.map(|names| class_array(thread, loadable(thread, class, names))).transpose()
        }),
        _ => return None,
    })
}

fn attribute(name: &'static str) -> Native {
    native!(|thread, class: &Class| {
        class.file().map_or(Ok(None), |file| raw_attribute(thread, file, &file.attributes, name))
    })
}

fn constant(thread: &'static Thread, class: &Class, index: i32) -> Result<Constant<'static>> {
    let constant = class.constants_file().pool.get(u16::try_from(index).unwrap_or_default());
    constant.map_err(|_| thread.throw(Fault::IllegalArgument, "Constant pool index out of bounds"))
}

fn wrong_type(thread: &'static Thread) -> Thrown {
    thread.throw(Fault::IllegalArgument, "Wrong type at constant pool index")
}

fn inner_classes(class: &Class) -> impl Iterator<Item = InnerClass<'static>> {
    class.file().into_iter().flat_map(|file| file.inner_classes())
}

fn as_nested(class: &Class) -> Option<InnerClass<'static>> {
    inner_classes(class).find(|nested| nested.inner == class.name)
}

fn declaring_class(thread: &'static Thread, class: &Class) -> Result<Option<&'static Class>> {
    let Some(name) = as_nested(class).and_then(|nested| nested.outer) else { return Ok(None) };
    let outer = class.loader.load(thread, name)?;
    if inner_classes(outer).any(|nested| nested.inner == class.name && nested.outer == Some(name)) {
        return Ok(Some(outer));
    }
    Err(thread.throw(Fault::IncompatibleClassChange, format!("{outer} and {class} disagree on InnerClasses attribute")))
}

/// The class, the name and the descriptor, in an `Object[]`.
fn enclosing_method(thread: &'static Thread, class: &Class) -> Result<Option<Local>> {
    let Some(enclosing) = class.file().and_then(|file| file.enclosing_method()) else { return Ok(None) };
    let (name, descriptor) = enclosing.method.unzip();
    let holder = thread.hold(class.loader.load(thread, enclosing.class)?.mirror());
    let parts = [Some(holder), optional_text(thread, name)?, optional_text(thread, descriptor)?];
    thread.collect_array(known().object, parts.into_iter(), Ok).map(Some)
}

fn nest_members(thread: &'static Thread, host: &'static Class) -> Result<Local> {
    let mut members = vec![host];
    for claimed in loadable(thread, host, host.file().map(|file| file.nest_members()).unwrap_or_default()) {
        let claimed = claimed?;
        if claimed.nest_host(thread)? == host {
            members.push(claimed);
        }
    }
    class_array(thread, members.into_iter().map(Ok))
}

/// Leaves out the classes that fail to load.
fn loadable(
    thread: &'static Thread,
    context: &'static Class,
    names: Vec<&'static str>,
) -> impl Iterator<Item = Result<&'static Class>> {
    names.into_iter().filter_map(move |name| match context.loader.load(thread, name) {
        Err(thrown) if thread.is_throwing(Fault::Linkage) => {
            thread.catch(thrown);
            None
        }
        outcome => Some(outcome),
    })
}
