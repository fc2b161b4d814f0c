//! The reflective objects of fields, methods, constructors, parameters and record components.
//!
//! An object's `slot` is the member's index in its class. The members that the front end generates for a value class
//! are shown like any other synthetic ones: a default `serialVersionUID` counts them, and must be that of other JVMs.

use super::{ANNOTATIONS, TYPE_ANNOTATIONS, class_array, interned, optional_text, raw_attribute};
use crate::arguments;
use crate::classfile::{AccessFlags, FieldInfo, FieldType, INITIALIZER, MethodInfo, RecordComponent};
use crate::heap::{Handle, Local, Ref};
use crate::jdk::natives::native;
use crate::runtime::{Class, Field, HasClass, KnownField, Method, Native, Result, Source, Thread};

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// The bits that mean something in a field's flags, and in a method's.
const FIELD_MODIFIERS: u16 = 0x50df;
const METHOD_MODIFIERS: u16 = 0x1dff;

/// The natives that make reflective objects, or read their attributes.
pub fn natives(names: (&str, &str)) -> Option<Native> {
    Some(match names {
        ("java/lang/Class", "getDeclaredFields0") => native!(|thread, class: &Class, only_public: bool| {
            class.link(thread)?;
            let shown =
                class.fields.iter().filter(|field| field.info.is_some() && is_shown(class, field.flags, only_public));
            array_of(thread, FIELD, shown.collect(), |field| reflect_field(thread, field))
        }),
        ("java/lang/Class", "getDeclaredMethods0") => declared_executables(METHOD),
        ("java/lang/Class", "getDeclaredConstructors0") => declared_executables(CONSTRUCTOR),
        ("java/lang/Class", "getRecordComponents0") => native!(|thread, class: &Class| {
            let components = class.file().and_then(|file| file.record_components());
            components.map(|all| array_of(thread, COMPONENT, all, |one| component(thread, class, one))).transpose()
        }),
        ("java/lang/reflect/Executable", "getParameters0") => {
            native!(|thread, executable: Handle| parameters(thread, executable))
        }
        ("java/lang/reflect/Executable", "getTypeAnnotationBytes0") => native!(|thread, executable: Handle| {
            let method = method_of(*executable);
            raw_attribute(thread, method.class().constants_file(), &method_info(method).attributes, TYPE_ANNOTATIONS)
        }),
        (FIELD, "getTypeAnnotationBytes0") => native!(|thread, field: Handle| {
            let field = field_of(*field);
            raw_attribute(thread, field.class().constants_file(), &field_info(field).attributes, TYPE_ANNOTATIONS)
        }),
        _ => return None,
    })
}

/// What a lambda's class has for the VM's sake is static, and what it has on other JVMs is not.
fn is_shown(class: &Class, flags: AccessFlags, only_public: bool) -> bool {
    let is_internal = class.source == Source::Generated && flags.contains(AccessFlags::STATIC);
    !is_internal && (!only_public || flags.contains(AccessFlags::PUBLIC))
}

fn declared_executables(kind: &'static str) -> Native {
    native!(|thread, class: &Class, only_public: bool| {
        class.link(thread)?;
        let is_of_kind = |method: &&Method| method.name != INITIALIZER && method.is_constructor() == (kind != METHOD);
        let shown = class.methods.iter().filter(is_of_kind).filter(|method| is_shown(class, method.flags, only_public));
        array_of(thread, kind, shown.collect(), |method| reflect_method(thread, method))
    })
}

fn array_of<T>(
    thread: &'static Thread,
    class_name: &str,
    items: Vec<T>,
    reflect: impl FnMut(T) -> Result<Local>,
) -> Result<Local> {
    thread.collect_array(thread.initialized_class(class_name)?, items.into_iter(), reflect)
}

/// The fields of a reflective object that say which member it stands for.
struct Origin {
    class: KnownField,
    slot: KnownField,
}

impl Origin {
    const fn new(class_name: &'static str) -> Origin {
        Origin { class: KnownField::new(class_name, "clazz"), slot: KnownField::new(class_name, "slot") }
    }

    fn of(&self, object: Ref) -> (&'static Class, usize) {
        (Class::from_mirror(self.class.get(object)), self.slot.get::<i32>(object) as usize)
    }
}

/// The field of a `java.lang.reflect.Field`.
pub fn field_of(reflected: Ref) -> &'static Field {
    static ORIGIN: Origin = Origin::new(FIELD);
    let (class, slot) = ORIGIN.of(reflected);
    &class.fields[slot]
}

/// The method of a `java.lang.reflect.Method` or `Constructor`.
pub fn method_of(executable: Ref) -> &'static Method {
    static ORIGINS: [Origin; 2] = [Origin::new(METHOD), Origin::new(CONSTRUCTOR)];
    let (class, slot) = ORIGINS[usize::from(executable.class().name == CONSTRUCTOR)].of(executable);
    &class.methods[slot]
}

fn slot_of<T>(members: &[T], member: &T) -> i32 {
    members.element_offset(member).expect("a member is among those of its class") as i32
}

fn field_info(field: &Field) -> &'static FieldInfo<'static> {
    field.info.expect("reflection shows only declared fields")
}

fn method_info(method: &Method) -> &'static MethodInfo<'static> {
    method.info().expect("reflection shows only declared methods")
}

impl Field {
    /// Whether not even `setAccessible` lets reflection assign it.
    pub(in crate::jdk) fn is_trusted_final(&self) -> bool {
        let class = self.class();
        let is_record = class.superclass.is_some_and(|superclass| superclass.name == "java/lang/Record");
        self.is_final() && (self.is_static() || class.is_hidden || is_record)
    }
}

fn load_described(thread: &'static Thread, context: &Class, descriptor: &str) -> Result<&'static Class> {
    let described = FieldType::parse(descriptor).map_err(|error| context.malformed(thread, error))?;
    context.loader.load_type(thread, Some(described))
}

/// A new `java.lang.reflect.Field`.
pub fn reflect_field(thread: &'static Thread, field: &'static Field) -> Result<Local> {
    // The library reads fields only through method handles.
    thread.start_method_handles()?;
    let (class, attributes) = (field.class(), &field_info(field).attributes);
    let file = class.constants_file();
    let arguments = arguments![
        class,
        interned(thread, field.name)?,
        load_described(thread, class, field.descriptor)?,
        field.flags.bits() & FIELD_MODIFIERS,
        field.is_trusted_final(),
        slot_of(class.fields, field),
        optional_text(thread, attributes.signature(&file.pool))?,
        raw_attribute(thread, file, attributes, ANNOTATIONS)?,
    ];
    thread.construct(FIELD, "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V", arguments)
}

/// A new `java.lang.reflect.Method` or `Constructor`.
pub fn reflect_method(thread: &'static Thread, method: &'static Method) -> Result<Local> {
    // Only method handles tell such a method rightly who has called it.
    if method.is_caller_sensitive() {
        thread.start_method_handles()?;
    }
    let (class, info, types) = (method.class(), method_info(method), method.parsed_descriptor());
    let (file, loader) = (class.constants_file(), class.loader);
    let attribute = |name| raw_attribute(thread, file, &info.attributes, name);

    let parameters = class_array(thread, types.parameters.iter().map(|&each| loader.load_type(thread, Some(each))))?;
    let exceptions = class_array(thread, file.exceptions(info).into_iter().map(|name| loader.load(thread, name)))?;
    let (modifiers, slot) = (method.flags.bits() & METHOD_MODIFIERS, slot_of(class.methods, method));
    let signature = optional_text(thread, info.attributes.signature(&file.pool))?;
    let (annotations, of_parameters) = (attribute(ANNOTATIONS)?, attribute("RuntimeVisibleParameterAnnotations")?);
    if method.is_constructor() {
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V";
        let arguments =
            arguments![class, parameters, exceptions, modifiers, slot, signature, annotations, of_parameters];
        return thread.construct(CONSTRUCTOR, descriptor, arguments);
    }
    let descriptor = "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;[Ljava/lang/Class;\
                      IILjava/lang/String;[B[B[B)V";
    let arguments = arguments![
        class,
        interned(thread, method.name)?,
        parameters,
        loader.load_type(thread, types.result)?,
        exceptions,
        modifiers,
        slot,
        signature,
        annotations,
        of_parameters,
        attribute("AnnotationDefault")?,
    ];
    thread.construct(METHOD, descriptor, arguments)
}

fn parameters(thread: &'static Thread, executable: Handle) -> Result<Option<Local>> {
    let method = method_of(*executable);
    let Some(rows) = method.class().constants_file().method_parameters(method_info(method)) else { return Ok(None) };
    let array = array_of(thread, PARAMETER, (0i32..).zip(rows).collect(), |(index, row)| {
        let arguments = arguments![optional_text(thread, row.name)?, row.flags, executable, index];
        thread.construct(PARAMETER, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", arguments)
    });
    array.map(Some)
}

fn component(thread: &'static Thread, class: &'static Class, component: RecordComponent<'static>) -> Result<Local> {
    const fn field(name: &'static str) -> KnownField {
        KnownField::new(COMPONENT, name)
    }
    static FIELDS: [KnownField; 7] = [
        field("clazz"),
        field("name"),
        field("type"),
        field("accessor"),
        field("signature"),
        field("annotations"),
        field("typeAnnotations"),
    ];

    let (file, RecordComponent { name, descriptor, attributes }) = (class.constants_file(), component);
    let accessor = class.declared_method(name, &format!("(){descriptor}"));
    let object = thread.construct(COMPONENT, "()V", arguments![])?;
    let contents = arguments![
        class,
        interned(thread, name)?,
        load_described(thread, class, descriptor)?,
        accessor.map(|accessor| reflect_method(thread, accessor)).transpose()?,
        optional_text(thread, attributes.signature(&file.pool))?,
        raw_attribute(thread, file, &attributes, ANNOTATIONS)?,
        raw_attribute(thread, file, &attributes, TYPE_ANNOTATIONS)?,
    ];
    for (field, content) in FIELDS.iter().zip(contents) {
        field.set(&object, content.into_object());
    }
    Ok(object)
}
