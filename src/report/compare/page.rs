//! A comparison as one web page that needs nothing else: bar charts, and a drawing of each layout.

use super::{Comparison, Figures, Measure, Plan, Reading, TIME, measure};
use crate::report::Result;
use crate::report::layout::{CACHE_LINE, Cell, CellKind, ClassLayout, Element, Record};

/// Of every drawing, in its own units.
const WIDTH: f64 = 440.0;
const ROW: f64 = 28.0;
/// A layout is drawn a word to a row, and only so many rows.
const WORD: u32 = 8;
const MAX_ROWS: u32 = 32;
const LETTER_WIDTH: f64 = 7.4;

/// Every name from the user's program passes through here.
fn escape(text: impl ToString) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(text.to_string(), |text, (letter, entity)| text.replace(letter, entity))
}

pub fn page(comparison: &Comparison, plan: &Plan<'_>) -> Result<String> {
    let program = escape(&comparison.program);
    let method = comparison.method();
    let differs = if comparison.outputs.agree { "" } else { " differs" };
    let verdict = escape(comparison.outputs.lines().join("\n"));
    let charts: String = comparison.measures().map(|measure| chart(comparison, measure)).collect();
    let notes: String = comparison.notes.iter().map(|note| format!("<p class=note>{}</p>\n", escape(note))).collect();
    let classes = measure::layouts(plan)?.classes;
    let layouts: String = classes.iter().filter(|class| class.flat != class.boxed).map(class_drawing).collect();
    let layouts =
        if layouts.is_empty() { "<p>There are no value classes to draw.</p>".to_owned() } else { key() + &layouts };
    let style = include_str!("page.css");
    Ok(format!(
        r#"<!doctype html>
<html lang=en>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>{program}: flat against boxed</title>
<style>
{style}</style>
<main>
<h1>{program}</h1>
<p class=note>The same class files on byval, on byval with --boxed, and on HotSpot: {method}. Shorter bars are better.</p>
<p class="verdict{differs}">{verdict}</p>
<div class=charts>
{charts}</div>
{notes}<h2>Layouts</h2>
{layouts}</main>
</html>
"#
    ))
}

fn svg(rows: usize, description: &str, shapes: &str) -> String {
    let height = rows as f64 * ROW;
    format!("<svg viewBox=\"0 0 {WIDTH} {height}\" role=img aria-label=\"{}\">\n{shapes}</svg>\n", escape(description))
}

/// The reading of one way to run the program.
struct Bar<'a> {
    /// Its place among the results, which picks its colour.
    index: usize,
    figures: &'a Figures,
    reading: Reading,
}

fn chart(comparison: &Comparison, measure: &Measure) -> String {
    const LEFT: f64 = 66.0;
    const LONGEST: f64 = WIDTH - LEFT - 165.0;
    let is_time = measure.title == TIME;
    let mut bars = Vec::new();
    for (index, figures) in comparison.results.iter().enumerate() {
        if let Some(reading) = (measure.of)(figures) {
            bars.push(Bar { index, figures, reading });
        }
    }
    let reach = bars.iter().map(|bar| if is_time { bar.figures.seconds.max } else { bar.reading.amount });
    let scale = LONGEST / reach.fold(f64::EPSILON, f64::max);
    let mut shapes = String::new();
    for (row, Bar { index, figures, reading: Reading { amount, text } }) in bars.iter().enumerate() {
        let middle = (row as f64 + 0.5) * ROW;
        let length = (amount * scale).max(1.0);
        let top = middle - 10.0;
        shapes += &format!("<text y=\"{middle}\">{}</text>", figures.name);
        shapes += &format!(r#"<rect class="bar{index}" x="{LEFT}" y="{top}" width="{length:.1}" height="20" rx="2"/>"#);
        let mut end = LEFT + length;
        if is_time {
            let [low, high] = [figures.seconds.min, figures.seconds.max].map(|seconds| LEFT + seconds * scale);
            let path = format!("M{low:.1} {}v10m0 -5H{high:.1}m0 -5v10", middle - 5.0);
            shapes += &format!("<path class=spread d=\"{path}\"><title>{}</title></path>", figures.seconds);
            end = high;
        }
        let ratio = comparison.ratio(measure, figures).filter(|_| *index > 0).map(|ratio| format!(" ({ratio})"));
        shapes += &format!("<text x=\"{:.1}\" y=\"{middle}\">{text}{}</text>\n", end + 8.0, ratio.unwrap_or_default());
    }
    let title = if is_time { "time, with the fastest and the slowest run" } else { measure.title };
    let figures: Vec<_> = bars.iter().map(|bar| format!("{} {}", bar.figures.name, bar.reading.text)).collect();
    format!("<section><h3>{title}</h3>\n{}</section>\n", svg(bars.len(), &figures.join(", "), &shapes))
}

/// The class of a cell in the style sheet, and its meaning.
fn style(kind: CellKind) -> (&'static str, &'static str) {
    match kind {
        CellKind::Header => ("header", "object header"),
        CellKind::Primitive => ("primitive", "primitive"),
        CellKind::Reference => ("reference", "reference"),
        CellKind::Box => ("box", "reference to a value's box"),
        CellKind::Padding => ("padding", "padding"),
    }
}

fn key() -> String {
    let kinds = [CellKind::Primitive, CellKind::Reference, CellKind::Box, CellKind::Header, CellKind::Padding];
    let entries = kinds.map(style).map(|(class, meaning)| format!("<span class={class}>{meaning}</span> "));
    format!("<p class=key>{WORD} bytes to a row: {}</p>\n", entries.concat())
}

fn class_drawing(class: &ClassLayout) -> String {
    let side = |title: &str, record: &Record, element: Option<&Element>| {
        let array =
            element.map(|element| format!("<p class=note>In an array: {element}.</p>\n{}", cache_line(element)));
        format!("<div><p><b>{title}</b>: {record}</p>\n{}{}</div>\n", record_drawing(record), array.unwrap_or_default())
    };
    let flat = side("Flat", &class.flat, class.array.as_ref().map(|array| &array.flat));
    let boxed = side("Boxed", &class.boxed, class.array.as_ref().map(|array| &array.boxed));
    let kind = if class.is_value { "value class" } else { "class" };
    let name = escape(&class.name);
    format!("<section><h3>{kind} {name}</h3>\n<div class=sides>\n{flat}{boxed}</div></section>\n")
}

/// Left of a drawing, for offsets.
const MARGIN: f64 = 34.0;

fn block(kind: CellKind, (left, width): (f64, f64), row: u32, label: &str, hint: &str) -> String {
    let top = f64::from(row) * ROW;
    let room = (width / LETTER_WIDTH) as usize;
    let label: String = match label.chars().count().checked_sub(room) {
        None | Some(0) => label.to_owned(),
        Some(_) if room < 3 => String::new(),
        Some(excess) => "…".chars().chain(label.chars().skip(excess + 1)).collect(),
    };
    let (class, _) = style(kind);
    let (x, y) = (left + width / 2.0, top + ROW / 2.0);
    let shape =
        format!(r#"<rect class="cell {class}" x="{left:.1}" y="{top}" width="{width:.1}" height="{ROW}" rx="4"/>"#);
    format!(
        "<g><title>{}</title>{shape}<text class=label x=\"{x:.1}\" y=\"{y}\">{}</text></g>\n",
        escape(hint),
        escape(label)
    )
}

fn record_drawing(record: &Record) -> String {
    const BYTE: f64 = (WIDTH - MARGIN) / WORD as f64;
    let rows = record.size.div_ceil(WORD).min(MAX_ROWS);
    let offset = |row: u32| {
        format!(
            "<text class=offset x=\"{}\" y=\"{}\">{}</text>",
            MARGIN - 6.0,
            (f64::from(row) + 0.5) * ROW,
            row * WORD
        )
    };
    let cell = |Cell { offset, size, kind, type_name, name }: &Cell| {
        let left = MARGIN + f64::from(offset % WORD) * BYTE;
        let width = f64::from(*size) * BYTE;
        let declaration = format!("{type_name} {name}");
        let fits = declaration.chars().count() as f64 * LETTER_WIDTH <= width;
        let label = if *kind == CellKind::Padding {
            ""
        } else if fits {
            declaration.trim()
        } else {
            name
        };
        block(*kind, (left, width), offset / WORD, label, &format!("{}: {size} bytes at {offset}", declaration.trim()))
    };
    let cells = record.cells.iter().filter(|cell| cell.offset / WORD < rows).map(cell);
    let drawing = svg(rows as usize, &record.to_string(), &(0..rows).map(offset).chain(cells).collect::<String>());
    let rest = record.size.saturating_sub(rows * WORD);
    if rest == 0 { drawing } else { format!("{drawing}<p class=note>and {rest} bytes more</p>\n") }
}

/// As many elements as one line of the cache holds.
fn cache_line(element: &Element) -> String {
    const BYTE: f64 = (WIDTH - MARGIN) / CACHE_LINE as f64;
    let line = u64::from(CACHE_LINE);
    let bytes = element.bytes.max(1);
    let elements = (0..line.div_ceil(bytes)).map(|index| {
        let place = (MARGIN + (index * bytes) as f64 * BYTE, bytes.min(line - index * bytes) as f64 * BYTE);
        let kind = if (index + 1).saturating_mul(bytes) <= line { CellKind::Primitive } else { CellKind::Padding };
        block(kind, place, 0, &format!("[{index}]"), &format!("element {index}"))
    });
    let label = format!("<text class=offset x=\"{}\" y=\"{}\">{line} B</text>", MARGIN - 4.0, ROW / 2.0);
    svg(1, &element.to_string(), &(label + &elements.collect::<String>()))
}
