//! Tables, colours and numbers for a terminal. Names from a user's program pass through here, and lose their power
//! over the terminal on the way.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const COSTLY: Style = AnsiColor::Red.on_default();
pub const NOTE: Style = AnsiColor::Cyan.on_default();

/// A cell that is wider than this sticks out, and does not widen its column.
const WIDEST_COLUMN: usize = 64;

/// Text in one style, and free of control characters.
#[derive(Clone, Default)]
pub struct Span {
    style: Style,
    text: String,
}

pub fn span(style: Style, text: impl Display) -> Span {
    let mut printable = String::new();
    for letter in text.to_string().chars() {
        if letter.is_control() { printable.extend(letter.escape_default()) } else { printable.push(letter) }
    }
    Span { style, text: printable }
}

pub fn plain(text: impl Display) -> Span {
    span(PLAIN, text)
}

impl Span {
    fn width(&self) -> usize {
        self.text.chars().count()
    }
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.text.is_empty() { Ok(()) } else { write!(f, "{}{}{:#}", self.style, self.text, self.style) }
    }
}

enum Row {
    Cells(Vec<Span>),
    /// Stands outside the columns.
    Remark(Span),
}

/// Rows of styled text, whose columns line up when it is displayed.
pub struct Table {
    /// `<` or `>` for each column.
    alignments: String,
    indent: usize,
    rows: Vec<Row>,
}

impl Table {
    /// `alignments` has `<` or `>` for each column.
    pub fn new(indent: usize, alignments: impl Into<String>) -> Table {
        Table { alignments: alignments.into(), indent, rows: Vec::new() }
    }

    pub fn heading(&mut self, titles: impl IntoIterator<Item = impl Display>) {
        self.row(titles.into_iter().map(|title| span(FAINT, title)));
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Span>) {
        self.rows.push(Row::Cells(cells.into_iter().collect()));
    }

    /// A line that takes no part in the columns.
    pub fn remark(&mut self, remark: Span) {
        self.rows.push(Row::Remark(remark));
    }

    fn width(&self, column: usize) -> usize {
        let cells =
            self.rows.iter().filter_map(|row| if let Row::Cells(cells) = row { cells.get(column) } else { None });
        cells.map(Span::width).filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or_default()
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<usize> = (0..self.alignments.len()).map(|column| self.width(column)).collect();
        for row in &self.rows {
            let mut line = " ".repeat(self.indent);
            match row {
                Row::Remark(remark) => line += &remark.to_string(),
                Row::Cells(cells) => {
                    for ((cell, width), alignment) in cells.iter().zip(&widths).zip(self.alignments.chars()) {
                        let fill = " ".repeat(width.saturating_sub(cell.width()));
                        line += &if alignment == '<' { format!("{cell}{fill}  ") } else { format!("{fill}{cell}  ") };
                    }
                }
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// As in 1,234,567.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// As in 1 box, 2 boxes.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

/// As in 512 B, 1.5 MB.
pub fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KB", "MB", "GB", "TB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / (1_u64 << (10 * power)) as f64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_control_characters_are_spelled_out() {
        let mut table = Table::new(1, "><");
        table.row([plain(7), plain("é\x1b[2J")]);
        table.row([plain(grouped(1_002_003)), plain("")]);
        assert_eq!(table.to_string(), "         7  é\\u{1b}[2J\n 1,002,003\n");
    }

    #[test]
    fn sizes_take_the_largest_unit() {
        assert_eq!([0, 1023, 1536, 5 << 30].map(size), ["0 B", "1023 B", "1.5 KB", "5.0 GB"]);
    }
}
