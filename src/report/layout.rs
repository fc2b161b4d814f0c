//! `byval layout`: where the fields of each class are, flat beside boxed.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::text::{BOLD, COSTLY, FAINT, NOTE, PLAIN, Span, Table, counted, plain, span};
use super::{Classes, names};
use crate::layout::{self, ArrayLayout, Form, HEADER_SIZE, Leaf, ObjectLayout, Scalar, Terms, ValueLayout};
use crate::runtime::{Class, Field};

pub(super) const CACHE_LINE: u32 = 64;

#[derive(Serialize, Deserialize)]
pub struct Layouts {
    pub(super) classes: Vec<ClassLayout>,
    unloadable: Vec<Unloadable>,
}

#[derive(Serialize, Deserialize)]
struct Unloadable {
    name: String,
    error: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ClassLayout {
    pub name: String,
    pub is_value: bool,
    is_atomic: bool,
    /// A value by itself, or an ordinary object with its values in it.
    pub flat: Record,
    /// The object as it is when the value marks are ignored.
    pub boxed: Record,
    /// The size of a value's box, whose nested values are still flat.
    box_size: Option<u32>,
    pub array: Option<Array>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub size: u32,
    pub cells: Vec<Cell>,
    padding: u32,
    references: usize,
    /// Its own, if it has a header, and the boxes of the values that it holds.
    pub objects: u64,
    pub size_with_boxes: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Cell {
    pub offset: u32,
    pub size: u32,
    pub kind: CellKind,
    #[serde(rename = "type")]
    pub type_name: String,
    /// The path of fields, as in `position.x`.
    pub name: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CellKind {
    Header,
    Primitive,
    Reference,
    /// A reference to the box of a value.
    Box,
    Padding,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Array {
    first_offset: u32,
    pub stride: u32,
    pub flat: Element,
    pub boxed: Element,
}

/// What an element costs, with its boxes.
#[derive(Serialize, Deserialize)]
pub(super) struct Element {
    pub bytes: u64,
    pub per_cache_line: f64,
}

impl Element {
    fn new(bytes: u64) -> Element {
        Element { bytes, per_cache_line: f64::from(CACHE_LINE) / bytes.max(1) as f64 }
    }
}

/// A primitive or a reference, and the value class if it refers to a box.
struct Part {
    name: String,
    descriptor: &'static str,
    leaf: Leaf,
    boxes: Option<&'static ValueLayout>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Flat,
    Boxed,
}

/// Remembers the objects and bytes behind each class, since values may nest very many times over.
#[derive(Default)]
struct Surveyor(FxHashMap<(&'static Class, Storage), (u64, u64)>);

impl Layouts {
    pub fn of(classes: &Classes) -> Layouts {
        let mut layouts = Layouts { classes: Vec::new(), unloadable: Vec::new() };
        let mut surveyor = Surveyor::default();
        for name in &classes.names {
            match classes.load(name) {
                Ok(class) if class.is_interface() => {}
                Ok(class) => layouts.classes.push(surveyor.class(class)),
                Err(error) => layouts.unloadable.push(Unloadable { name: names::dotted(name), error }),
            }
        }
        layouts.classes.sort_by_key(|class| !class.is_value);
        layouts
    }

    /// Whether there were classes, and none could be loaded.
    pub fn has_failed(&self) -> bool {
        self.classes.is_empty() && !self.unloadable.is_empty()
    }
}

fn instance_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> + Clone {
    class.fields.iter().filter(|field| !field.is_static())
}

/// Adds the leaves of a field, which lie at `place`.
fn expand(parts: &mut Vec<Part>, name: String, field: &'static Field, form: Form, place: &[Leaf]) {
    let Form::Flat(value) = form else {
        return parts.push(Part {
            name,
            descriptor: field.descriptor,
            leaf: place[0],
            boxes: field.variable().storage.value(),
        });
    };
    // A value without leaves may nest many others like it.
    if value.width() > 0 {
        for (inner, laid) in instance_fields(Class::from_word(value.class)).zip(&value.fields) {
            expand(parts, format!("{name}.{}", inner.name), inner, laid.form, &place[laid.slots.clone()]);
        }
    }
}

impl Surveyor {
    fn class(&mut self, class: &'static Class) -> ClassLayout {
        let (object, boxed) = (self.object(class, Storage::Flat), self.object(class, Storage::Boxed));
        let array = class.value.map(|value| {
            let form = layout::Storage::of_element(value).form();
            let Terms { scale: stride, displacement: first_offset } = ArrayLayout::of(form).offset_terms();
            let behind = object.size_with_boxes - form.value().map_or(0, |_| u64::from(object.size));
            let boxed = Element::new(u64::from(Scalar::Ref.size()) + boxed.size_with_boxes);
            Array { first_offset, stride, flat: Element::new(u64::from(stride) + behind), boxed }
        });
        ClassLayout {
            name: class.to_string(),
            is_value: class.value.is_some(),
            is_atomic: class.value.is_some_and(|value| value.is_atomic),
            box_size: class.value.map(|_| object.size),
            flat: class.value.map_or(object, |value| self.value(class, value)),
            boxed,
            array,
        }
    }

    fn value(&mut self, class: &'static Class, value: &'static ValueLayout) -> Record {
        let mut parts = Vec::new();
        for (field, laid) in instance_fields(class).zip(&value.fields) {
            expand(&mut parts, field.name.to_owned(), field, laid.form, &value.leaves[laid.slots.clone()]);
        }
        self.record(parts, None, value.size, Storage::Flat)
    }

    fn object(&mut self, class: &'static Class, storage: Storage) -> Record {
        let mut parts = Vec::new();
        let mut end = HEADER_SIZE;
        let mut size = HEADER_SIZE;
        for holder in class.ancestry().collect::<Vec<_>>().into_iter().rev() {
            let form = |field: &Field| match storage {
                Storage::Flat => field.variable().storage.form(),
                Storage::Boxed => field.variable().storage.boxed_form(),
            };
            let layout = ObjectLayout::new(end, &instance_fields(holder).map(form).collect::<Vec<_>>());
            for (field, place) in instance_fields(holder).zip(&layout.places) {
                let inherited =
                    if holder == class { String::new() } else { format!("{}::", names::short(holder.name)) };
                expand(&mut parts, inherited + field.name, field, form(field), place);
            }
            (end, size) = (layout.end, layout.size());
        }
        let header = Cell::unnamed(CellKind::Header, 0, HEADER_SIZE);
        self.record(parts, Some(header), size, storage)
    }

    fn record(&mut self, mut parts: Vec<Part>, header: Option<Cell>, size: u32, storage: Storage) -> Record {
        let mut objects = u64::from(header.is_some());
        let mut size_with_boxes = u64::from(size);
        let mut cells = Vec::from_iter(header);
        let mut references = 0;
        let pad_to = |cells: &mut Vec<Cell>, offset: u32| {
            let end = cells.last().map_or(0, |cell| cell.offset + cell.size);
            if end < offset {
                cells.push(Cell::unnamed(CellKind::Padding, end, offset - end));
            }
        };
        parts.sort_by_key(|part| part.leaf.offset);
        for Part { name, descriptor, leaf: Leaf { scalar, offset }, boxes } in parts {
            let kind = match (boxes, scalar) {
                (Some(_), _) => CellKind::Box,
                (_, Scalar::Ref) => CellKind::Reference,
                _ => CellKind::Primitive,
            };
            let (more, bytes) = boxes.map_or((0, 0), |value| self.footprint(Class::from_word(value.class), storage));
            objects = objects.saturating_add(more);
            size_with_boxes = size_with_boxes.saturating_add(bytes);
            references += usize::from(scalar == Scalar::Ref);
            pad_to(&mut cells, offset);
            cells.push(Cell { offset, size: scalar.size(), kind, type_name: names::field_type(descriptor), name });
        }
        pad_to(&mut cells, size);
        let padding = cells.iter().filter(|cell| cell.kind == CellKind::Padding).map(|cell| cell.size).sum();
        Record { size, cells, padding, references, objects, size_with_boxes }
    }

    fn footprint(&mut self, class: &'static Class, storage: Storage) -> (u64, u64) {
        if !self.0.contains_key(&(class, storage)) {
            let record = self.object(class, storage);
            self.0.insert((class, storage), (record.objects, record.size_with_boxes));
        }
        self.0[&(class, storage)]
    }
}

impl Cell {
    fn unnamed(kind: CellKind, offset: u32, size: u32) -> Cell {
        let name = if kind == CellKind::Header { "(header)" } else { "(padding)" };
        Cell { offset, size, kind, type_name: String::new(), name: name.to_owned() }
    }

    fn spans(&self) -> [Span; 4] {
        let (style, arrow) = match self.kind {
            CellKind::Header | CellKind::Padding => (FAINT, ""),
            CellKind::Primitive => (PLAIN, ""),
            CellKind::Reference => (NOTE, "-> "),
            CellKind::Box => (COSTLY, "-> box of "),
        };
        let type_name = format!("{arrow}{}", self.type_name);
        [self.offset.to_string(), self.size.to_string(), type_name, self.name.clone()].map(|text| span(style, text))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let references = counted(self.references as u64, "reference", "references");
        write!(f, "{}, {} of padding, {references}", counted(self.size.into(), "byte", "bytes"), self.padding)?;
        if self.size_with_boxes > self.size.into() {
            write!(
                f,
                "; {} bytes in {} with its boxes",
                self.size_with_boxes,
                counted(self.objects, "object", "objects")
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} an element, {:.1} to a cache line", counted(self.bytes, "byte", "bytes"), self.per_cache_line)
    }
}

impl fmt::Display for ClassLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COLUMNS: [&str; 4] = ["offset", "size", "type", "field"];
        let kind = match (self.is_atomic, self.is_value) {
            (true, _) => "atomic value class",
            (_, true) => "value class",
            _ => "class",
        };
        writeln!(f, "{kind} {}", span(BOLD, &self.name))?;
        let mut table = Table::new(2, ">><<<>><<");
        if self.flat == self.boxed {
            table.heading(COLUMNS);
            for cell in &self.flat.cells {
                table.row(cell.spans());
            }
            return writeln!(f, "{table}  {}", self.flat);
        }
        table.row(["flat", "", "", "", "|", "boxed"].map(|title| span(if title == "|" { FAINT } else { BOLD }, title)));
        table.heading(COLUMNS.into_iter().chain(["|"]).chain(COLUMNS));
        for row in 0..self.flat.cells.len().max(self.boxed.cells.len()) {
            let [flat, boxed] = [&self.flat, &self.boxed].map(|side| side.cells.get(row).map(Cell::spans));
            table.row(flat.unwrap_or_default().into_iter().chain([span(FAINT, "|")]).chain(boxed.unwrap_or_default()));
        }
        let mut totals = Table::new(2, "<<");
        let mut total = |title: &str, text: String| totals.row([span(FAINT, title), plain(text)]);
        total("flat", self.flat.to_string());
        total("boxed", self.boxed.to_string());
        if let Some(Array { first_offset, stride, flat, boxed }) = &self.array {
            total("flat array", format!("{flat}; stride {stride} from offset {first_offset}"));
            total("boxed array", boxed.to_string());
        }
        if let Some(size) = self.box_size {
            let atomic = if self.is_atomic { "; its fields and array elements hold such boxes" } else { "" };
            total("as an Object", format!("a box of {size} bytes{atomic}"));
        }
        write!(f, "{table}{totals}")
    }
}

impl fmt::Display for Layouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures = self.unloadable.iter().map(|Unloadable { name, error }| {
            format!("class {}\n  {}\n", span(BOLD, name), span(COSTLY, format!("cannot be loaded: {error}")))
        });
        let blocks: Vec<String> = self.classes.iter().map(ToString::to_string).chain(failures).collect();
        if blocks.is_empty() { writeln!(f, "Interfaces have no layout.") } else { f.write_str(&blocks.join("\n")) }
    }
}
