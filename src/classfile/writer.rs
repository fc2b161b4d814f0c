//! Writes the small classes that the VM makes for itself, such as those of lambdas.
//!
//! It writes no stack maps, so a class with branches passes verification only as version 50 or older.

use indexmap::IndexMap;

use super::error::require;
use super::pool::tag;
use super::{
    AccessFlags, FieldType, FlatMarks, FormatError, MAGIC, MAJOR_VERSIONS, MethodDescriptor, Opcode, ValueFlags, values,
};

/// Appends big-endian numbers.
trait Put {
    fn u16s(&mut self, numbers: &[u16]) -> &mut Self;
    fn u32(&mut self, number: u32) -> &mut Self;
}

impl Put for Vec<u8> {
    fn u16s(&mut self, numbers: &[u16]) -> &mut Self {
        self.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
        self
    }

    fn u32(&mut self, number: u32) -> &mut Self {
        self.extend(number.to_be_bytes());
        self
    }
}

/// Items that are written after their count.
#[derive(Default)]
struct Table {
    count: usize,
    bytes: Vec<u8>,
}

impl Table {
    fn add(&mut self) -> &mut Vec<u8> {
        self.count += 1;
        &mut self.bytes
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.u16s(&[self.count as u16]).extend(&self.bytes);
    }
}

/// A constant pool in which each entry appears once. Every method gives the entry's index.
#[derive(Default)]
pub struct PoolWriter {
    entries: IndexMap<Vec<u8>, u16, rustc_hash::FxBuildHasher>,
    last_index: usize,
    has_long_text: bool,
}

impl PoolWriter {
    fn entry(&mut self, tag: u8, body: impl IntoIterator<Item = u8>) -> u16 {
        *self.entries.entry([tag].into_iter().chain(body).collect()).or_insert_with(|| {
            let index = self.last_index + 1;
            self.last_index = index + usize::from(matches!(tag, tag::LONG | tag::DOUBLE));
            index as u16
        })
    }

    fn indices(&mut self, tag: u8, indices: &[u16]) -> u16 {
        self.entry(tag, indices.iter().flat_map(|index| index.to_be_bytes()))
    }

    fn text(&mut self, units: impl Iterator<Item = u16>) -> u16 {
        let mut bytes = Vec::new();
        for unit in units {
            let six_bits = |shift: u16| 0x80 | (unit >> shift & 0x3F) as u8;
            match unit {
                0x01..=0x7F => bytes.push(unit as u8),
                0 | 0x80..=0x7FF => bytes.extend([0xC0 | (unit >> 6) as u8, six_bits(0)]),
                _ => bytes.extend([0xE0 | (unit >> 12) as u8, six_bits(6), six_bits(0)]),
            }
        }
        self.has_long_text |= bytes.len() > u16::MAX.into();
        self.entry(tag::UTF8, (bytes.len() as u16).to_be_bytes().into_iter().chain(bytes))
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        self.text(text.encode_utf16())
    }

    /// A string constant of exactly these code units.
    pub fn string(&mut self, units: &[u16]) -> u16 {
        let text = self.text(units.iter().copied());
        self.indices(tag::STRING, &[text])
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.indices(tag::CLASS, &[name])
    }

    pub fn integer(&mut self, number: i32) -> u16 {
        self.entry(tag::INTEGER, number.to_be_bytes())
    }

    fn member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let texts = [self.utf8(name), self.utf8(descriptor)];
        let parts = [self.class(class), self.indices(tag::NAME_AND_TYPE, &texts)];
        self.indices(tag, &parts)
    }

    fn attribute(&mut self, attributes: &mut Table, name: &str, body: &[u8]) {
        attributes.add().u16s(&[self.utf8(name)]).u32(body.len() as u32).extend(body);
    }
}

/// A class file under construction.
pub struct ClassWriter {
    /// Starts as the newest version.
    pub major: u16,
    pub pool: PoolWriter,
    header: Vec<u8>,
    fields: Table,
    methods: Table,
    attributes: Table,
    has_long_code: bool,
}

impl ClassWriter {
    pub fn new(flags: AccessFlags, name: &str, super_name: &str, interfaces: &[&str]) -> ClassWriter {
        let mut pool = PoolWriter::default();
        let mut header = Vec::new();
        header.u16s(&[flags.bits(), pool.class(name), pool.class(super_name), interfaces.len() as u16]);
        header.extend(interfaces.iter().flat_map(|interface| pool.class(interface).to_be_bytes()));
        ClassWriter {
            major: *MAJOR_VERSIONS.end(),
            pool,
            header,
            fields: Table::default(),
            methods: Table::default(),
            attributes: Table::default(),
            has_long_code: false,
        }
    }

    /// Adds an attribute to the class.
    pub fn attribute(&mut self, name: &str, body: &[u8]) -> &mut Self {
        self.pool.attribute(&mut self.attributes, name, body);
        self
    }

    /// Lets the class have flat marks and markers.
    pub fn knows_values(&mut self) -> &mut Self {
        self.attribute(values::VERSION, &values::FIRST_VERSION.to_be_bytes())
    }

    /// Makes a value class of one that [knows values](ClassWriter::knows_values).
    pub fn value(&mut self, flags: ValueFlags) -> &mut Self {
        self.attribute(values::VALUE, &flags.bits().to_be_bytes())
    }

    pub fn field(&mut self, flags: AccessFlags, name: &str, descriptor: &str, flat: bool) -> &mut Self {
        let mut attributes = Table::default();
        if flat {
            self.pool.attribute(&mut attributes, values::FLAT, &[]);
        }
        attributes.write(self.fields.add().u16s(&[flags.bits(), self.pool.utf8(name), self.pool.utf8(descriptor)]));
        self
    }

    /// Adds a method, which has no code if `body` writes none.
    pub fn method(
        &mut self,
        flags: AccessFlags,
        name: &str,
        descriptor: &str,
        marks: FlatMarks,
        body: impl FnOnce(&mut CodeWriter),
    ) -> &mut Self {
        let max_locals = parameter_words(descriptor) as u16 + u16::from(!flags.contains(AccessFlags::STATIC));
        let mut code = CodeWriter {
            pool: &mut self.pool,
            max_locals,
            bytes: Vec::new(),
            labels: Vec::new(),
            jumps: Vec::new(),
            handlers: Vec::new(),
        };
        body(&mut code);
        let mut attributes = Table::default();
        if !code.bytes.is_empty() {
            self.has_long_code |=
                code.bytes.len() > if code.jumps.is_empty() { u16::MAX.into() } else { i16::MAX as usize };
            let body = code.finish();
            self.pool.attribute(&mut attributes, "Code", &body);
        }
        let flat: Vec<u8> = (0..u8::MAX).filter(|&index| marks.parameter(index.into())).collect();
        if marks.result() || !flat.is_empty() {
            let body = [&[marks.result().into(), flat.len() as u8], &flat[..]].concat();
            self.pool.attribute(&mut attributes, values::FLAT_SIGNATURE, &body);
        }
        attributes.write(self.methods.add().u16s(&[flags.bits(), self.pool.utf8(name), self.pool.utf8(descriptor)]));
        self
    }

    /// The bytes of the class, unless it outgrew the format.
    pub fn finish(&self) -> Result<Vec<u8>, FormatError> {
        let counts = [self.pool.last_index + 1, self.fields.count, self.methods.count];
        require!(counts.iter().all(|&count| count <= u16::MAX.into()), "Too many constants or members");
        require!(!self.pool.has_long_text && !self.has_long_code, "A string or a method is too long");
        let mut out = Vec::new();
        out.u32(MAGIC).u16s(&[0, self.major, counts[0] as u16]).extend(self.pool.entries.keys().flatten());
        out.extend(&self.header);
        self.fields.write(&mut out);
        self.methods.write(&mut out);
        self.attributes.write(&mut out);
        Ok(out)
    }
}

fn parameter_words(descriptor: &str) -> usize {
    MethodDescriptor::parse(descriptor).map_or(0, |descriptor| descriptor.parameter_words())
}

/// A position in the code, which may be used before it is [placed](CodeWriter::place).
#[derive(Clone, Copy, Debug)]
pub struct Label(usize);

/// The body of a method under construction.
pub struct CodeWriter<'w> {
    pub pool: &'w mut PoolWriter,
    max_locals: u16,
    bytes: Vec<u8>,
    labels: Vec<u16>,
    jumps: Vec<(u16, Label)>,
    handlers: Vec<([Label; 3], u16)>,
}

impl CodeWriter<'_> {
    /// An instruction without an operand.
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        self.bytes.push(opcode as u8);
        self
    }

    /// An instruction with a two-byte operand, such as a pool index.
    pub fn op_with(&mut self, opcode: Opcode, operand: u16) -> &mut Self {
        self.op(opcode).bytes.u16s(&[operand]);
        self
    }

    /// One of five instructions that differ in type, of which `for_int` is the first.
    fn typed(&mut self, for_int: Opcode, operand: FieldType) -> &mut Self {
        let offset = match operand {
            FieldType::Long => 1,
            FieldType::Float => 2,
            FieldType::Double => 3,
            FieldType::Object(_) | FieldType::Array(_) => 4,
            _ => 0,
        };
        self.bytes.push(for_int as u8 + offset);
        self
    }

    fn local(&mut self, for_int: Opcode, operand: FieldType, local: u16) -> &mut Self {
        self.max_locals = self.max_locals.max(local.saturating_add(operand.words() as u16));
        match u8::try_from(local) {
            Ok(local) => self.typed(for_int, operand).bytes.push(local),
            Err(_) => _ = self.op(Opcode::Wide).typed(for_int, operand).bytes.u16s(&[local]),
        }
        self
    }

    pub fn load(&mut self, operand: FieldType, local: u16) -> &mut Self {
        self.local(Opcode::Iload, operand, local)
    }

    pub fn store(&mut self, operand: FieldType, local: u16) -> &mut Self {
        self.local(Opcode::Istore, operand, local)
    }

    /// Returns a result of this type, or nothing.
    pub fn leave(&mut self, result: Option<FieldType>) -> &mut Self {
        match result {
            Some(result) => self.typed(Opcode::Ireturn, result),
            None => self.op(Opcode::Return),
        }
    }

    pub fn int(&mut self, number: i32) -> &mut Self {
        let index = self.pool.integer(number);
        self.op_with(Opcode::LdcW, index)
    }

    pub fn string(&mut self, units: &[u16]) -> &mut Self {
        let index = self.pool.string(units);
        self.op_with(Opcode::LdcW, index)
    }

    pub fn new_byte_array(&mut self) -> &mut Self {
        const T_BYTE: u8 = 8;
        self.op(Opcode::Newarray).bytes.push(T_BYTE);
        self
    }

    /// `new`, `anewarray`, `checkcast`, `instanceof` or `ldc_w`.
    pub fn class_op(&mut self, opcode: Opcode, class: &str) -> &mut Self {
        let index = self.pool.class(class);
        self.op_with(opcode, index)
    }

    pub fn field(&mut self, opcode: Opcode, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let index = self.pool.member(tag::FIELD, class, name, descriptor);
        self.op_with(opcode, index)
    }

    /// Calls a method of a class, or of an interface if the opcode is `invokeinterface`.
    pub fn invoke(&mut self, opcode: Opcode, class: &str, name: &str, descriptor: &str) -> &mut Self {
        if opcode == Opcode::Invokeinterface {
            return self.invoke_in_interface(opcode, class, name, descriptor);
        }
        let index = self.pool.member(tag::METHOD, class, name, descriptor);
        self.op_with(opcode, index)
    }

    /// Calls a method of an interface, which may be static or private.
    pub fn invoke_in_interface(&mut self, opcode: Opcode, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let index = self.pool.member(tag::INTERFACE_METHOD, class, name, descriptor);
        self.op_with(opcode, index);
        if opcode == Opcode::Invokeinterface {
            self.bytes.extend([(1 + parameter_words(descriptor)) as u8, 0]);
        }
        self
    }

    /// A target for jumps, to be given its position with `place`.
    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    /// Puts a label before the next instruction.
    pub fn place(&mut self, label: Label) -> &mut Self {
        self.labels[label.0] = self.bytes.len() as u16;
        self
    }

    /// An `if`, a `goto` or a `jsr`.
    pub fn jump(&mut self, opcode: Opcode, target: Label) -> &mut Self {
        self.jumps.push((self.bytes.len() as u16, target));
        self.op_with(opcode, 0)
    }

    /// Sends what is thrown in `start..end` to `handler`; without a class, everything.
    pub fn catch(&mut self, start: Label, end: Label, handler: Label, class: Option<&str>) -> &mut Self {
        self.handlers.push(([start, end, handler], class.map_or(0, |class| self.pool.class(class))));
        self
    }

    fn finish(mut self) -> Vec<u8> {
        for &(pc, target) in &self.jumps {
            let offset = self.labels[target.0].wrapping_sub(pc);
            self.bytes[usize::from(pc) + 1..][..2].copy_from_slice(&offset.to_be_bytes());
        }
        // No instruction pushes more than two words, and byval sizes a frame by what the code really needs.
        let max_stack = u16::try_from(2 * self.bytes.len()).unwrap_or(u16::MAX);
        let mut out = Vec::new();
        out.u16s(&[max_stack, self.max_locals]).u32(self.bytes.len() as u32).extend(&self.bytes);
        out.u16s(&[self.handlers.len() as u16]);
        for (labels, class) in &self.handlers {
            out.u16s(&labels.map(|label| self.labels[label.0])).u16s(&[*class]);
        }
        out.u16s(&[0]);
        out
    }
}
