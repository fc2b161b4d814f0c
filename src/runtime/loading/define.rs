//! From the bytes of a class file to a class: its supertypes, the layout of its objects and its virtual table.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::classfile::{AccessFlags, ClassFile, FormatError, NameStore, REWRITING_ADVICE, ValueFlags};
use crate::heap::{Extension, Shape, Strength};
use crate::layout::{Form, HEADER_SIZE, ObjectLayout, Scalar, Storage, ValueLayout};
use crate::runtime::linking::dispatch::VirtualTable;
use crate::runtime::metadata::blueprint::{Blueprint, Site};
use crate::runtime::metadata::method::Origin;
use crate::runtime::{Arena, Class, ClassKind, Fault, Field, Loader, Method, Result, Thread, Thrown, Variable, vm};

/// Where a class file comes from, and so how far it is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The JDK's image.
    Jdk,
    /// The VM's own generators, whose code may use any class and member.
    Generated,
    User,
}

/// What a loader is asked to make a class of.
pub struct Definition<'a> {
    pub bytes: Cow<'static, [u8]>,
    /// The internal name that the class must have; a hidden class is given this one.
    pub name: Option<&'a str>,
    pub source: Source,
    /// No loader will know it by name.
    pub is_hidden: bool,
    /// The nest that a hidden class joins.
    pub nest_host: Option<&'static Class>,
    /// For a hidden class that does not go into its loader's arena. The caller keeps it alive.
    pub own_arena: Option<&'static Arena>,
}

impl Definition<'_> {
    /// An ordinary class of the program's.
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        Definition { bytes, name: None, source: Source::User, is_hidden: false, nest_host: None, own_arena: None }
    }

    fn refuse(&self, thread: &'static Thread, error: &FormatError) -> Thrown {
        let fault = if error.is_unsupported_version() { Fault::UnsupportedClassVersion } else { Fault::ClassFormat };
        thread.throw(fault, format!("{}: {error}", self.name.unwrap_or("class file")))
    }

    fn check_name(&self, thread: &'static Thread, file: &ClassFile<'_>) -> Result<()> {
        match self.name.filter(|&name| name != file.name && !self.is_hidden) {
            Some(name) => Err(thread.throw(Fault::NoClassDefFound, format!("{name} (wrong name: {})", file.name))),
            None => Ok(()),
        }
    }
}

static DEFINED: AtomicUsize = AtomicUsize::new(0);

impl Loader {
    /// How many classes all loaders have defined.
    pub fn defined_count() -> usize {
        DEFINED.load(Ordering::Relaxed)
    }

    /// Makes a class, and unless it is hidden, makes it known by its name.
    pub fn define(&'static self, thread: &'static Thread, definition: Definition<'_>) -> Result<&'static Class> {
        self.exclusively(thread, || self.define_alone(thread, definition))
    }

    fn define_alone(&'static self, thread: &'static Thread, mut definition: Definition<'_>) -> Result<&'static Class> {
        thread.check_stack()?;
        let arena = definition.own_arena.unwrap_or(self.arena);
        arena.depend_on(self.arena);
        if !arena.owner().is_permanent() {
            thread.mutator().collect_if_owners_have_grown();
        }
        if definition.source == Source::User {
            self.vet(thread, arena, &definition)?;
        }
        let bytes = match std::mem::take(&mut definition.bytes) {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(bytes) => arena.alloc_bytes(bytes),
        };
        let file = parse_into(thread, arena, bytes, &definition)?;
        definition.check_name(thread, file)?;
        let class =
            self.while_defining(thread, file.name, &definition, || self.build(thread, arena, file, &definition))?;

        if let Some(host) = definition.nest_host {
            arena.depend_on(host.arena);
            class.nest_host.get_or_init(|| host);
        }
        class.make_mirror(thread)?;
        match if definition.is_hidden { class } else { self.record(thread, class)? } {
            recorded if recorded == class || definition.source == Source::Jdk && self.is_boot() => Ok(recorded),
            _ => Err(refuse_duplicate(thread, class)),
        }
    }

    /// Makes the checks that most often fail, before the arena has anything of the class. A program may try for ever.
    fn vet(&'static self, thread: &'static Thread, arena: &'static Arena, definition: &Definition<'_>) -> Result<()> {
        let file = parse(thread, arena, &definition.bytes, definition)?;
        file.check_format().map_err(|error| definition.refuse(thread, &error))?;
        if file.uses_preview() && !vm().options.allows_preview {
            let message = format!("Preview features are not enabled for {}; run with --enable-preview", file.name);
            return Err(thread.throw(Fault::UnsupportedClassVersion, message));
        }
        definition.check_name(thread, &file)?;
        self.while_defining(thread, arena.intern(file.name.to_owned()), definition, || {
            for name in file.super_name.iter().chain(&file.interfaces) {
                self.load(thread, name)?;
            }
            Ok(())
        })?;
        match self.loaded(file.name).filter(|_| !definition.is_hidden) {
            Some(earlier) => Err(refuse_duplicate(thread, earlier)),
            None => Ok(()),
        }
    }

    /// Runs `action`, which loads other classes for the one of this name, unless they have led back to that.
    fn while_defining<T>(
        &'static self,
        thread: &'static Thread,
        name: &'static str,
        definition: &Definition<'_>,
        action: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !definition.is_hidden && thread.defining.borrow().contains(&(self, name)) {
            return Err(thread.throw(Fault::ClassCircularity, format!("{name} extends, implements or contains itself")));
        }
        thread.defining.borrow_mut().push((self, name));
        let result = action();
        thread.defining.borrow_mut().pop();
        result
    }

    fn build(
        &'static self,
        thread: &'static Thread,
        arena: &'static Arena,
        file: &'static ClassFile<'static>,
        definition: &Definition<'_>,
    ) -> Result<&'static Class> {
        let superclass = file.super_name.map(|name| self.load(thread, name)).transpose()?;
        let interfaces: Box<[_]> = file.interfaces.iter().map(|name| self.load(thread, name)).collect::<Result<_>>()?;
        let table = VirtualTable::plan(thread, self, file, superclass)?;
        let site = Site::reserve(arena, table.len());
        let name = match definition.is_hidden {
            true => arena.intern(format!("{}+{:#018x}", definition.name.unwrap_or(file.name), site.word.bits())),
            false => file.name,
        };

        let declared = file.fields.iter().map(|info| Field::declared(site.word, info));
        let injected = self.is_boot().then(|| Field::injected(site.word, name)).into_iter().flatten();
        let fields: &[Field] = arena.alloc(Box::from_iter(declared.chain(injected)));
        let instance_fields = || fields.iter().filter(|field| !field.is_static());
        let start = match superclass {
            _ if self.is_mirror_class(name) => Extension::FIELDS_START,
            Some(superclass) => superclass.fields_end,
            None => HEADER_SIZE,
        };
        let layout = self.lay_out(thread, start, instance_fields())?;
        let value = file.value.map(|value| {
            let declared =
                instance_fields().map(|field| (field.name, field.descriptor, field.variable().storage.form()));
            ValueLayout::new(name, site.word, value.contains(ValueFlags::ATOMIC), declared)
                .map_err(|error| thread.throw(Fault::Linkage, format!("value class {name} is too large: {error}")))
        });
        let value = value.transpose()?.map(|value| arena.alloc(value));

        let methods = file.methods.iter().enumerate().map(|(index, info)| {
            let (marks, names) = (Method::marks_of(info, value.is_some()), (info.name, info.descriptor));
            let mut method = Method::new(site.word, info.flags, names, marks, Origin::Declared(info));
            method.slot = table.slot_of(index);
            method
        });
        let methods: &[Method] = arena.alloc(Box::from_iter(methods));
        arena.owner().note_growth(2 * (size_of_val(fields) + size_of_val(methods)));
        let blueprint = Blueprint {
            name,
            kind: ClassKind::Declared(file),
            flags: file.flags,
            loader: self,
            is_hidden: definition.is_hidden,
            source: definition.source,
            shape: bindable_if_needed(self.shape(name, superclass, &layout), superclass, fields),
            fields_end: layout.end,
            superclass,
            interfaces,
            fields,
            methods,
            value,
        };
        let class = site.build(blueprint, &table.fill(arena, methods));
        DEFINED.fetch_add(1, Ordering::Relaxed);
        if definition.source == Source::User {
            class.check_supertypes(thread)?;
            class.check_value_rules(thread)?;
        }
        Ok(class)
    }

    /// Gives each field its place from `start` on, loading the value classes that they hold.
    pub(super) fn lay_out(
        &'static self,
        thread: &'static Thread,
        start: u32,
        fields: impl Iterator<Item = &'static Field> + Clone,
    ) -> Result<ObjectLayout> {
        let mut storages = Vec::new();
        for field in fields.clone() {
            storages.push(match field.value_class_name() {
                Some(name) => Storage::of_field(self.load_value(thread, name)?, field.is_volatile()),
                None => Storage::Scalar(field.scalar()),
            });
        }
        let forms: Vec<Form> = storages.iter().map(|storage| storage.form()).collect();
        let layout = ObjectLayout::new(start, &forms);
        for (index, field) in fields.enumerate() {
            let (storage, place) = (storages[index], layout.places[index].clone());
            field.place(Variable { storage, place, is_volatile: field.is_volatile(), field: Some(field) });
        }
        Ok(layout)
    }

    fn is_mirror_class(&self, name: &str) -> bool {
        self.is_boot() && name == "java/lang/Class"
    }

    fn shape(&self, name: &str, superclass: Option<&'static Class>, layout: &ObjectLayout) -> Shape {
        let ancestors = || superclass.into_iter().flat_map(Class::ancestry);
        let inherited = || ancestors().flat_map(|class| class.fields).filter(|field| !field.is_static());
        let inherited_references =
            inherited().flat_map(|field| &field.variable().place).filter(|leaf| leaf.scalar == Scalar::Ref);
        let references: Vec<u32> = inherited_references.map(|leaf| leaf.offset).chain(layout.references()).collect();
        if self.is_mirror_class(name) {
            return Shape::extensible(layout.size(), &references);
        }

        let offset_in_reference = |name: &str| {
            let mut fields = inherited().filter(|field| field.class().name == "java/lang/ref/Reference");
            Some(fields.find(|field| field.name == name)?.variable().place[0].offset)
        };
        let boot_names = ancestors().filter(|class| class.loader.is_boot()).map(|class| class.name);
        let strength = boot_names.chain(self.is_boot().then_some(name)).find_map(|name| match name {
            "java/lang/ref/SoftReference" => Some(Strength::Soft),
            "java/lang/ref/WeakReference" => Some(Strength::Weak),
            "java/lang/ref/FinalReference" => Some(Strength::Final { next_offset: offset_in_reference("next")? }),
            "java/lang/ref/PhantomReference" => Some(Strength::Phantom),
            _ => None,
        });
        match strength.and_then(|strength| Some((strength, offset_in_reference("referent")?))) {
            Some((strength, referent)) => Shape::reference(layout.size(), &references, referent, strength),
            None => Shape::instance(layout.size(), &references),
        }
    }
}

/// Lets the instances of a class that declares or inherits the field for it be bound to an arena.
fn bindable_if_needed(shape: Shape, superclass: Option<&'static Class>, fields: &[Field]) -> Shape {
    let declared = fields.last().filter(|field| field.is_binding()).map(|field| field.variable().place[0].offset);
    match declared.or_else(|| superclass?.shape().binding_offset()) {
        Some(offset) => shape.bindable(offset),
        None => shape,
    }
}

fn refuse_duplicate(thread: &'static Thread, class: &Class) -> Thrown {
    thread.throw(Fault::Linkage, format!("attempted duplicate class definition for {class}"))
}

/// It stays out of line, since its caller recurses for each superclass.
#[inline(never)]
fn parse_into(
    thread: &'static Thread,
    arena: &'static Arena,
    bytes: &'static [u8],
    definition: &Definition<'_>,
) -> Result<&'static ClassFile<'static>> {
    Ok(arena.alloc(as_loaded(parse(thread, arena, bytes, definition)?, definition)))
}

fn parse<'a>(
    thread: &'static Thread,
    arena: &'static Arena,
    bytes: &'a [u8],
    definition: &Definition<'_>,
) -> Result<ClassFile<'a>> {
    ClassFile::parse_with(bytes, arena).map_err(|error| definition.refuse(thread, &error))
}

/// The file without the value marks that this class may not use.
fn as_loaded(mut file: ClassFile<'static>, definition: &Definition<'_>) -> ClassFile<'static> {
    if vm().options.boxed {
        file.forget_values();
    }
    // No descriptor can name a hidden class, so nothing could hold it flat.
    if definition.is_hidden {
        file.value = None;
    }
    file
}

impl Class {
    pub(in crate::runtime) fn primitive(scalar: Option<Scalar>) -> &'static Class {
        let flags = AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT;
        let name = scalar.map_or("void", Scalar::name);
        let shape = Shape::instance(HEADER_SIZE, &[]);
        Site::reserve(Arena::permanent(), 0)
            .build(Blueprint::bare(name, ClassKind::Primitive(scalar), flags, shape), &[])
    }

    /// Rules D2, D3, D4 and D9, which the compiler has checked if the class file came from it.
    fn check_value_rules(&'static self, thread: &'static Thread) -> Result<()> {
        if self.value.is_none() {
            return Ok(());
        }
        let is_root = |class: &Class| matches!(class.name, "java/lang/Object" | "java/lang/Record");
        let instance_methods = || self.methods.iter().filter(|method| !method.is_static());
        let broken = if self.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE | AccessFlags::ENUM) {
            "is abstract, an interface or an enum"
        } else if !self.flags.contains(AccessFlags::FINAL) {
            "is not final"
        } else if self.fields.iter().any(|field| !field.is_static() && !field.is_final()) {
            "has an instance field that is not final"
        } else if !self.superclass.is_some_and(is_root) {
            "extends another class"
        } else if instance_methods().any(|method| method.flags.contains(AccessFlags::SYNCHRONIZED)) {
            "has a synchronized instance method"
        } else if instance_methods().any(|method| (method.name, method.descriptor) == ("finalize", "()V")) {
            "has a finalize method"
        } else {
            return Ok(());
        };
        Err(thread.throw(Fault::ClassFormat, format!("value class {self} {broken}; {REWRITING_ADVICE}")))
    }
}

impl Blueprint {
    /// A class of the boot loader with no supertypes and no members.
    pub fn bare(name: &'static str, kind: ClassKind, flags: AccessFlags, shape: Shape) -> Blueprint {
        Blueprint {
            name,
            kind,
            flags,
            loader: Loader::boot(),
            is_hidden: false,
            source: Source::Jdk,
            shape,
            fields_end: HEADER_SIZE,
            superclass: None,
            interfaces: Box::default(),
            fields: &[],
            methods: &[],
            value: None,
        }
    }

    /// Builds it as a direct subclass of `Object` that overrides nothing.
    pub fn extend_object(self, arena: &'static Arena) -> &'static Class {
        let object = crate::runtime::known().object;
        Site::reserve(arena, object.vtable.len()).build(Blueprint { superclass: Some(object), ..self }, object.vtable)
    }
}
