//! The format check (JVMS 4.8), which everything but the JDK's own classes must pass.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::attributes as read;
use super::error::require;
use super::names::{check_class, check_field, check_method, check_method_type};
use super::reader::Reader;
use super::{
    AccessFlags, Attributes, CONSTRUCTOR, ClassFile, Code, Constant, FieldInfo, FieldType, FormatError, HandleKind,
    INITIALIZER, LocalVariable, MethodInfo, OBJECT,
};

type Checked = Result<(), FormatError>;

const VISIBILITY: AccessFlags = AccessFlags::PUBLIC.union(AccessFlags::PROTECTED).union(AccessFlags::PRIVATE);

/// The attributes that may appear only once in a place, with the first class version that has them. Their contents are
/// for the library to read.
const OPAQUE_ATTRIBUTES: [(u16, &str); 6] = [
    (49, "RuntimeVisibleAnnotations"),
    (49, "RuntimeInvisibleAnnotations"),
    (49, "RuntimeVisibleParameterAnnotations"),
    (49, "RuntimeVisibleTypeAnnotations"),
    (49, "AnnotationDefault"),
    (50, "StackMapTable"),
];

fn is_distinct<T: Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = FxHashSet::default();
    items.all(|item| seen.insert(item))
}

impl<'a> ClassFile<'a> {
    /// Checks names, descriptors, flags, constants and attributes. The code itself is the verifier's business.
    pub fn check_format(&self) -> Checked {
        let bootstrap_methods = self.check_bootstrap_methods()?;
        for index in self.pool.indices() {
            self.check_constant(index, bootstrap_methods)?;
        }
        self.check_header()?;
        self.check_value_annotation()?;
        for field in &self.fields {
            self.check_field(field)?;
        }
        for method in &self.methods {
            self.check_method(method)?;
        }
        require!(is_distinct(self.fields.iter().map(|field| (field.name, field.descriptor))), "Duplicate field");
        require!(is_distinct(self.methods.iter().map(|method| (method.name, method.descriptor))), "Duplicate method");
        self.check_class_attributes()
    }

    /// Decodes an attribute that may appear once, and that class files older than `since` do not know.
    fn single<T>(
        &self,
        attributes: &Attributes<'a>,
        since: u16,
        name: &str,
        decode: read::Decode<'a, T>,
    ) -> Result<Option<T>, FormatError> {
        if self.major < since {
            return Ok(None);
        }
        require!(attributes.all(&self.pool, name).count() <= 1, "Multiple {name} attributes");
        attributes.read(&self.pool, name, |reader| decode(reader, &self.pool))
    }

    /// What holds for the attributes of any place.
    fn check_attributes(&self, attributes: &Attributes<'a>) -> Checked {
        let mut seen = FxHashSet::default();
        for (name, body) in attributes.iter() {
            let name = self.pool.utf8(name)?;
            require!(
                body.is_empty() || !matches!(name, "Synthetic" | "Deprecated"),
                "Extra bytes at the end of {name}"
            );
            let is_single = name.starts_with("byval.")
                || OPAQUE_ATTRIBUTES.iter().any(|&(since, opaque)| opaque == name && self.major >= since);
            require!(!is_single || seen.insert(name), "Multiple {name} attributes");
        }
        self.single(attributes, 49, "Signature", read::text).map(drop)
    }

    /// Gives their number.
    fn check_bootstrap_methods(&self) -> Result<usize, FormatError> {
        let methods =
            self.single(&self.attributes, 51, "BootstrapMethods", |reader, _| reader.list(read::bootstrap_method))?;
        for method in methods.iter().flatten() {
            require!(
                matches!(self.pool.get(method.handle)?, Constant::MethodHandle { .. }),
                "A bootstrap method is not a method handle"
            );
            for &argument in &method.arguments {
                use Constant::*;
                let is_loadable = !matches!(
                    self.pool.get(argument)?,
                    Utf8(_) | Field(_) | Method(_) | NameAndType { .. } | InvokeDynamic(_)
                );
                require!(is_loadable, "Constant {argument} cannot be a bootstrap argument");
            }
        }
        Ok(methods.map_or(0, |methods| methods.len()))
    }

    fn check_constant(&self, index: u16, bootstrap_methods: usize) -> Checked {
        let constant = self.pool.get(index)?;
        let since = match constant {
            Constant::MethodHandle { .. } | Constant::MethodType(_) | Constant::InvokeDynamic(_) => 51,
            Constant::Dynamic(_) => 55,
            Constant::Module(_) | Constant::Package(_) => u16::MAX,
            _ => 0,
        };
        require!(self.major >= since, "Constant {index} is not allowed in a class of version {}", self.major);
        if let Constant::Dynamic(dynamic) | Constant::InvokeDynamic(dynamic) = constant {
            require!(usize::from(dynamic.bootstrap) < bootstrap_methods, "Constant {index} has no bootstrap method");
        }
        match constant {
            // Reading it as a name accepts plain UTF-8 too.
            Constant::Utf8(text) if text.bytes().any(|byte| byte == 0 || byte >= 0xF0) => {
                self.pool.utf16(index).map(drop)
            }
            Constant::String(text) => self.pool.utf8_bytes(text).map(drop),
            Constant::Class(name) => check_class(name),
            Constant::Field(field) => check_field(field.name, field.descriptor).map(drop),
            Constant::Dynamic(constant) => check_field(constant.name, constant.descriptor).map(drop),
            Constant::Method(method) => {
                require!(method.name != INITIALIZER || method.is_interface, "Constant {index} refers to {INITIALIZER}");
                check_method(method.name, method.descriptor, false).map(drop)
            }
            Constant::InvokeDynamic(site) => check_method(site.name, site.descriptor, false).map(drop),
            Constant::NameAndType { name, descriptor } if descriptor.starts_with('(') => {
                check_method(name, descriptor, false).map(drop)
            }
            Constant::NameAndType { name, descriptor } => check_field(name, descriptor).map(drop),
            Constant::MethodType(descriptor) => check_method_type(descriptor).map(drop),
            Constant::MethodHandle { kind, member } => self.check_handle(kind, member),
            _ => Ok(()),
        }
    }

    fn check_handle(&self, kind: HandleKind, member: u16) -> Checked {
        let fits = match self.pool.get(member)? {
            Constant::Field(_) => kind.is_field(),
            Constant::Method(method) => {
                let suits_owner = match kind {
                    HandleKind::InvokeVirtual | HandleKind::NewInvokeSpecial => !method.is_interface,
                    HandleKind::InvokeStatic | HandleKind::InvokeSpecial => !method.is_interface || self.major >= 52,
                    HandleKind::InvokeInterface => method.is_interface,
                    _ => false,
                };
                suits_owner && (method.name == CONSTRUCTOR) == (kind == HandleKind::NewInvokeSpecial)
            }
            _ => false,
        };
        require!(fits, "Constant {member} does not suit a method handle of kind {kind:?}");
        Ok(())
    }

    fn check_class_flags(&self, flags: AccessFlags) -> Checked {
        let has = |wanted| flags.intersects(wanted);
        let is_modern = self.major >= 49;
        let is_legal = if has(AccessFlags::INTERFACE) {
            // Old compilers left out that an interface is abstract.
            (has(AccessFlags::ABSTRACT) || self.major < 50)
                && !has(AccessFlags::FINAL)
                && !(is_modern && has(AccessFlags::SUPER | AccessFlags::ENUM))
        } else {
            !(flags.contains(AccessFlags::ABSTRACT | AccessFlags::FINAL) || (is_modern && has(AccessFlags::ANNOTATION)))
        };
        require!(is_legal, "Illegal class modifiers {:#x}", flags.bits());
        require!(self.major < 53 || !has(AccessFlags::MODULE), "A module is not a class");
        Ok(())
    }

    fn check_header(&self) -> Checked {
        self.check_class_flags(self.flags)?;
        let mut names = self.interfaces.iter().chain(&self.super_name).chain([&self.name]);
        require!(names.all(|name| !name.starts_with('[')), "An array type is declared or inherited from");
        require!(self.super_name.is_some() || self.name == OBJECT, "The class has no superclass");
        require!(
            !self.is_interface() || self.super_name == Some(OBJECT),
            "The superclass of an interface must be Object"
        );
        require!(is_distinct(self.interfaces.iter()), "Duplicate interface");
        Ok(())
    }

    fn check_field(&self, field: &FieldInfo<'a>) -> Checked {
        let declared = check_field(field.name, field.descriptor)?;
        let flags = field.flags;
        let is_legal = if self.is_interface() {
            flags.contains(AccessFlags::PUBLIC | AccessFlags::STATIC | AccessFlags::FINAL)
                && !flags.intersects(AccessFlags::VOLATILE | AccessFlags::TRANSIENT)
                && (self.major < 49 || !flags.contains(AccessFlags::ENUM))
        } else {
            !flags.contains(AccessFlags::FINAL | AccessFlags::VOLATILE)
        };
        require!(
            is_legal && has_one_visibility(flags),
            "Illegal modifiers {:#x} of field {}",
            flags.bits(),
            field.name
        );
        if field.is_static() {
            let fits = match (self.single(&field.attributes, 0, "ConstantValue", read::constant)?, declared) {
                (None, _)
                | (Some(Constant::Long(_)), FieldType::Long)
                | (Some(Constant::Float(_)), FieldType::Float)
                | (Some(Constant::Double(_)), FieldType::Double)
                | (Some(Constant::String(_)), FieldType::Object("java/lang/String")) => true,
                (Some(Constant::Integer(_)), _) => matches!(field.descriptor, "Z" | "B" | "C" | "S" | "I"),
                _ => false,
            };
            require!(fits, "The constant value of field {} is of another type", field.name);
        }
        self.check_attributes(&field.attributes)
    }

    fn has_legal_flags(&self, method: &MethodInfo) -> bool {
        use AccessFlags as F;
        let has = |wanted| method.flags.intersects(wanted);
        // `strictfp` ceased to mean anything in Java 17.
        let strict = if self.major < 61 { F::STRICT } else { F::empty() };
        let since_java_5 = |flags| if self.major >= 49 { flags } else { F::empty() };
        let needs_code = F::FINAL | F::NATIVE | F::PRIVATE | F::STATIC | since_java_5(F::SYNCHRONIZED | strict);
        let suits_place = match (self.is_interface(), method.name) {
            (_, INITIALIZER) => true,
            (true, CONSTRUCTOR) => false,
            (true, _) if self.major < 52 => method.flags.contains(F::PUBLIC | F::ABSTRACT),
            (true, _) => has(F::PUBLIC | F::PRIVATE) && !has(F::NATIVE | F::FINAL | F::SYNCHRONIZED),
            (false, CONSTRUCTOR) => {
                !has(F::STATIC | F::FINAL | F::SYNCHRONIZED | F::NATIVE | F::ABSTRACT | since_java_5(F::BRIDGE))
            }
            (false, _) => true,
        };
        suits_place && has_one_visibility(method.flags) && !(has(F::ABSTRACT) && has(needs_code))
    }

    fn check_method(&self, method: &MethodInfo<'a>) -> Checked {
        let MethodInfo { name, flags, ref attributes, .. } = *method;
        let words = check_method(name, method.descriptor, !method.is_static())?;
        require!(self.has_legal_flags(method), "Illegal modifiers {:#x} of method {name}", flags.bits());
        require!(
            name != INITIALIZER || self.major < 51 || (method.is_static() && words == 0),
            "{name} is not static or has parameters"
        );
        let bodies = usize::from(!flags.intersects(AccessFlags::ABSTRACT | AccessFlags::NATIVE));
        require!(
            attributes.all(&self.pool, "Code").count() == bodies,
            "Method {name} must have {bodies} Code attributes"
        );
        if let Some(code) = &method.code {
            require!(words <= code.max_locals.into(), "The arguments of {name} can't fit into locals");
            self.check_code(code)?;
        }
        self.single(attributes, 0, "Exceptions", read::classes)?;
        // Reflection reports a bad row, as a `MalformedParametersException`.
        self.single(attributes, 0, "MethodParameters", |reader, _| {
            let count = reader.u8()?;
            reader.take(4 * usize::from(count))
        })?;
        self.check_attributes(attributes)
    }

    fn check_code(&self, code: &Code<'a>) -> Checked {
        let length = code.bytecode.len();
        for handler in &code.handlers {
            let is_inside = usize::from(handler.end) <= length && usize::from(handler.target) < length;
            require!(handler.start < handler.end && is_inside, "Illegal exception table range or handler");
            if handler.catch_type != 0 {
                self.pool.class_name(handler.catch_type)?;
            }
        }
        for body in code.attributes.all(&self.pool, "LineNumberTable") {
            let starts = Reader::whole(body, "LineNumberTable", |reader| reader.list(|row| Ok(row.u32()? >> 16)))?;
            require!(starts.iter().all(|&start| (start as usize) < length), "Invalid pc in LineNumberTable");
        }
        self.check_variables(code)?;
        self.check_attributes(&code.attributes)
    }

    fn check_variables(&self, code: &Code<'a>) -> Checked {
        let length = code.bytecode.len();
        let rows = |table: &str| -> Result<Vec<LocalVariable<'a>>, FormatError> {
            let decode = |body| Reader::whole(body, table, |reader| read::local_variables(reader, &self.pool));
            Ok(code.attributes.all(&self.pool, table).map(decode).collect::<Result<Vec<_>, _>>()?.concat())
        };
        let identity = |variable: &LocalVariable<'a>| (variable.start, variable.length, variable.name, variable.index);
        let mut declared = FxHashSet::default();
        for variable in rows("LocalVariableTable")? {
            let start = usize::from(variable.start);
            require!(
                start < length && start + usize::from(variable.length) <= length,
                "Invalid range in LocalVariableTable"
            );
            let end = usize::from(variable.index) + check_field(variable.name, variable.descriptor)?.words();
            require!(end <= code.max_locals.into(), "Invalid index {} in LocalVariableTable", variable.index);
            require!(declared.insert(identity(&variable)) || self.major < 49, "Duplicate variable {}", variable.name);
        }
        for generic in if self.major >= 49 { rows("LocalVariableTypeTable")? } else { Vec::new() } {
            let is_declared = declared.is_empty() || declared.contains(&identity(&generic));
            require!(
                is_declared,
                "Variable {} is in LocalVariableTypeTable, but not in LocalVariableTable",
                generic.name
            );
        }
        Ok(())
    }

    fn check_class_attributes(&self) -> Checked {
        let attributes = &self.attributes;
        self.single(attributes, 0, "SourceFile", read::text)?;
        self.single(attributes, 49, "EnclosingMethod", read::enclosing_method)?;
        for row in self.single(attributes, 0, "InnerClasses", read::inner_classes)?.unwrap_or_default() {
            require!(row.outer != Some(row.inner), "Class {} is both outer and inner class", row.inner);
            self.check_class_flags(row.flags)?;
        }
        let host = self.single(attributes, 55, "NestHost", read::class)?;
        let members = self.single(attributes, 55, "NestMembers", read::classes)?;
        require!(host.is_none() || members.is_none(), "Conflicting NestHost and NestMembers attributes");
        let permitted = self.single(attributes, 61, "PermittedSubclasses", read::classes)?;
        require!(
            permitted.is_none() || !self.flags.contains(AccessFlags::FINAL),
            "PermittedSubclasses in a final class"
        );
        for component in self.single(attributes, 60, "Record", read::record)?.unwrap_or_default() {
            check_field(component.name, component.descriptor)?;
            self.check_attributes(&component.attributes)?;
        }
        self.check_attributes(attributes)
    }
}

fn has_one_visibility(flags: AccessFlags) -> bool {
    (flags & VISIBILITY).bits().count_ones() <= 1
}
