//! `byval inspect`: classes as `javap -c` shows them, with the value attributes decoded and each conversion marked.

mod code;
mod machine;
mod marks;
mod variables;

use std::fmt;

use serde::Serialize;

pub use machine::CompiledMethods;

use self::code::{Bytecodes, RegisterListing};
use super::text::{BOLD, COSTLY, FAINT, NOTE, Table, plain, span};
use super::{Classes, Error, Result, names};
use crate::classfile::{AccessFlags, ClassFile, FieldInfo, MethodDescriptor, MethodInfo, OBJECT, ValueFlags};
use crate::code::Marker;
use crate::runtime::{Class, Method};

pub struct Options {
    /// Names, each with or without its class. None means all.
    pub methods: Vec<String>,
    pub registers: bool,
    pub virtual_table: bool,
}

/// An empty list chooses every method.
pub fn is_chosen(wanted: &[String], class: &str, method: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| names::is_method(class, method, wanted))
}

#[derive(Serialize)]
pub struct Inspection {
    classes: Vec<ClassListing>,
}

#[derive(Default, Serialize)]
struct ClassListing {
    name: String,
    declaration: String,
    source_file: Option<&'static str>,
    is_value: bool,
    /// The value attributes, decoded.
    attributes: Vec<String>,
    /// Why the VM refuses the class.
    error: Option<String>,
    fields: Vec<FieldListing>,
    methods: Vec<MethodListing>,
    virtual_table: Option<Vec<TableSlot>>,
}

#[derive(Serialize)]
struct FieldListing {
    name: &'static str,
    declaration: String,
    is_flat: bool,
}

#[derive(Serialize)]
struct MethodListing {
    name: &'static str,
    descriptor: &'static str,
    declaration: String,
    /// What `byval.FlatSignature` marks: `result`, `parameter 0` and so on.
    flat: Vec<String>,
    /// Whether only other JVMs run it.
    is_marker: bool,
    /// Why it cannot be translated.
    error: Option<String>,
    #[serde(flatten)]
    bytecodes: Bytecodes,
    register_code: Option<RegisterListing>,
}

#[derive(Serialize)]
struct TableSlot {
    slot: usize,
    method: String,
    /// Whether the slot holds an adapter, which unboxes and boxes for that method.
    is_adapter: bool,
}

impl Inspection {
    pub fn of(classes: &Classes, options: &Options) -> Result<Inspection> {
        let mut listings: Vec<_> = classes.names.iter().map(|name| ClassListing::of(classes, name, options)).collect();
        if !options.methods.is_empty() {
            listings.retain(|class| !class.methods.is_empty());
        }
        if listings.is_empty() {
            return Err(Error::Explained(format!("there is no method {}", options.methods.join(" or "))));
        }
        Ok(Inspection { classes: listings })
    }

    /// Whether no class could be shown at all.
    pub fn has_failed(&self) -> bool {
        self.classes.iter().all(|class| class.declaration.is_empty())
    }
}

fn modifiers(flags: AccessFlags, own: &[(AccessFlags, &str)]) -> String {
    let common = [
        (AccessFlags::PUBLIC, "public "),
        (AccessFlags::PROTECTED, "protected "),
        (AccessFlags::PRIVATE, "private "),
        (AccessFlags::STATIC, "static "),
        (AccessFlags::FINAL, "final "),
        (AccessFlags::SYNTHETIC, "synthetic "),
    ];
    common.iter().chain(own).filter(|(flag, _)| flags.contains(*flag)).map(|(_, word)| *word).collect()
}

impl ClassListing {
    fn of(classes: &Classes, name: &str, options: &Options) -> ClassListing {
        let (class, error) = classes.load(name).map_or_else(|error| (None, Some(error)), |class| (Some(class), None));
        let blank = ClassListing { name: names::dotted(name), error, ..ClassListing::default() };
        let Some(file) = class.and_then(Class::file).or_else(|| classes.parse(name)) else { return blank };
        let is_atomic = file.value.is_some_and(|flags| flags.contains(ValueFlags::ATOMIC));
        let attributes = [
            file.knows_values.then_some("byval.Version: compiled with knowledge of values"),
            file.value
                .map(|_| if is_atomic { "byval.Value: an atomic value class" } else { "byval.Value: a value class" }),
        ];
        let chosen = file.methods.iter().enumerate().filter(|(_, info)| is_chosen(&options.methods, name, info.name));
        let method = |(index, info): (usize, _)| {
            MethodListing::of(classes, file, info, class.map(|class| &class.methods[index]), options)
        };
        let slot = |(slot, method): (usize, &&'static Method)| TableSlot {
            slot,
            method: names::method(method.declared()),
            is_adapter: method.info().is_none(),
        };
        let with_table = class.filter(|class| options.virtual_table && !class.is_interface());
        ClassListing {
            declaration: class_declaration(file),
            source_file: file.source_file(),
            is_value: file.value.is_some(),
            attributes: attributes.into_iter().flatten().map(str::to_owned).collect(),
            fields: file.fields.iter().filter(|_| options.methods.is_empty()).map(FieldListing::of).collect(),
            methods: chosen.map(method).collect(),
            virtual_table: with_table.map(|class| class.virtual_table().iter().enumerate().map(slot).collect()),
            ..blank
        }
    }
}

fn class_declaration(file: &ClassFile<'_>) -> String {
    let (kind, verb) = if file.is_interface() { ("interface", "extends") } else { ("class", "implements") };
    // Every interface is abstract, and none says so.
    let own: &[_] = if file.is_interface() { &[] } else { &[(AccessFlags::ABSTRACT, "abstract ")] };
    let value = if file.value.is_some() { "_ByValue " } else { "" };
    let mut text = format!("{}{value}{kind} {}", modifiers(file.flags, own), names::dotted(file.name));
    if let Some(superclass) = file.super_name.filter(|&name| name != OBJECT) {
        text += &format!(" extends {}", names::dotted(superclass));
    }
    if !file.interfaces.is_empty() {
        text += &format!(" {verb} {}", names::dotted(&file.interfaces.join(", ")));
    }
    text
}

fn flat_prefix(is_flat: bool) -> &'static str {
    if is_flat { "flat " } else { "" }
}

impl FieldListing {
    fn of(info: &FieldInfo<'static>) -> FieldListing {
        let words =
            modifiers(info.flags, &[(AccessFlags::VOLATILE, "volatile "), (AccessFlags::TRANSIENT, "transient ")]);
        let declaration =
            format!("{words}{}{} {}", flat_prefix(info.flat), names::field_type(info.descriptor), info.name);
        FieldListing { name: info.name, declaration, is_flat: info.flat }
    }
}

impl MethodListing {
    fn of(
        classes: &Classes,
        file: &'static ClassFile<'static>,
        info: &'static MethodInfo<'static>,
        method: Option<&'static Method>,
        options: &Options,
    ) -> MethodListing {
        let is_marker = file.knows_values && info.is_static() && Marker::named(info.name).is_some();
        let is_translated = info.code.is_some() && !is_marker && (options.registers || file.knows_values);
        let body = method.filter(|_| is_translated).map(|method| method.body(classes.thread)).transpose();
        let (body, error) = body.map_or_else(|thrown| (None, Some(classes.explain(thrown))), |body| (body, None));
        let parameters = (0..u8::MAX.into()).filter(|&index| info.flat.parameter(index));
        let flat = parameters.map(|index| format!("parameter {index}"));
        MethodListing {
            name: info.name,
            descriptor: info.descriptor,
            declaration: method_declaration(info),
            flat: flat.chain(info.flat.result().then(|| "result".to_owned())).collect(),
            is_marker,
            error,
            bytecodes: info
                .code
                .as_ref()
                .map(|code| Bytecodes::of(classes.thread, file, code, body))
                .unwrap_or_default(),
            register_code: body.filter(|_| options.registers).map(RegisterListing::of),
        }
    }
}

fn method_declaration(info: &MethodInfo<'_>) -> String {
    let own = [
        (AccessFlags::BRIDGE, "bridge "),
        (AccessFlags::ABSTRACT, "abstract "),
        (AccessFlags::SYNCHRONIZED, "synchronized "),
        (AccessFlags::NATIVE, "native "),
    ];
    let words = modifiers(info.flags, &own);
    let Ok(types) = MethodDescriptor::parse(info.descriptor) else {
        return format!("{words}{}{}", info.name, info.descriptor);
    };
    let parameter = |(index, &of)| flat_prefix(info.flat.parameter(index)).to_owned() + &names::type_name(of);
    let parameters: Vec<String> = types.parameters.iter().enumerate().map(parameter).collect();
    let result = types.result.map_or("void".to_owned(), names::type_name);
    format!("{words}{}{result} {}({})", flat_prefix(info.flat.result()), info.name, parameters.join(", "))
}

impl fmt::Display for MethodListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n  {}", span(BOLD, &self.declaration))?;
        if !self.flat.is_empty() {
            writeln!(f, "    {}", span(NOTE, format!("byval.FlatSignature: {}", self.flat.join(", "))))?;
        }
        if self.is_marker {
            writeln!(f, "    {}", span(NOTE, "a marker: only other JVMs run it"))?;
        }
        if let Some(error) = &self.error {
            writeln!(f, "    {}", span(COSTLY, format!("cannot be translated: {error}")))?;
        }
        write!(f, "{}", self.bytecodes)?;
        if let Some(listing) = &self.register_code {
            write!(f, "{listing}")?;
        }
        Ok(())
    }
}

impl fmt::Display for ClassListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", span(BOLD, if self.declaration.is_empty() { &self.name } else { &self.declaration }))?;
        let mut table = Table::new(2, "<<");
        if let Some(file) = &self.source_file {
            table.remark(span(FAINT, format!("compiled from {file}")));
        }
        for attribute in &self.attributes {
            table.remark(span(NOTE, attribute));
        }
        if let Some(error) = &self.error {
            table.remark(span(COSTLY, format!("cannot be loaded: {error}")));
        }
        if !self.fields.is_empty() {
            table.remark(plain(""));
        }
        for field in &self.fields {
            table.row([plain(&field.declaration), span(NOTE, if field.is_flat { "byval.Flat" } else { "" })]);
        }
        write!(f, "{table}")?;
        for method in &self.methods {
            write!(f, "{method}")?;
        }
        let Some(slots) = &self.virtual_table else { return Ok(()) };
        let mut table = Table::new(4, "><<");
        for TableSlot { slot, method, is_adapter } in slots {
            let adapter = if *is_adapter { "through an adapter that unboxes and boxes" } else { "" };
            table.row([plain(slot), plain(method), span(NOTE, adapter)]);
        }
        write!(f, "\n  {}\n{table}", span(BOLD, "virtual table"))
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.classes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}
