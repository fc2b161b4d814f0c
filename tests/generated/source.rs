//! A program's text, which knows the places where it can be made simpler and still compile.

use std::ops::Range;

/// `⟦simpler¦text⟧` is a place.
const OPEN: char = '⟦';
const OR: char = '¦';
const CLOSE: char = '⟧';
/// A line `name‖declaration` is left out unless another line uses the name.
const DECLARES: char = '‖';

pub fn reducible(text: &str, simpler: &str) -> String {
    format!("{OPEN}{simpler}{OR}{text}{CLOSE}")
}

pub fn on_demand(name: &str, declaration: &str) -> String {
    format!("{name}{DECLARES}{declaration}\n")
}

#[derive(Clone)]
pub struct Source {
    /// The name of its class.
    pub name: String,
    pub text: String,
}

/// A place in a source's text, and its simpler form there.
#[derive(Clone)]
pub struct Place {
    pub whole: Range<usize>,
    simpler: Range<usize>,
}

impl Source {
    /// Those inside another come before it.
    pub fn places(&self) -> Vec<Place> {
        let (mut open, mut places) = (Vec::new(), Vec::new());
        for (at, mark) in self.text.match_indices([OPEN, CLOSE]) {
            if mark.starts_with(OPEN) {
                open.push(at);
            } else if let Some(start) = open.pop() {
                let simpler = start + OPEN.len_utf8()..start + self.text[start..].find(OR).expect("it has two forms");
                places.push(Place { whole: start..at + mark.len(), simpler });
            }
        }
        places
    }

    pub fn simplified(&self, places: &[Place]) -> Source {
        let (mut places, mut text, mut done) = (places.to_vec(), String::new(), 0);
        places.sort_by_key(|place| place.whole.start);
        for Place { whole, simpler } in places {
            if whole.start >= done {
                text.extend([&self.text[done..whole.start], &self.text[simpler]]);
                done = whole.end;
            }
        }
        Source { name: self.name.clone(), text: text + &self.text[done..] }
    }

    /// Without the line that names its package.
    pub fn java(&self) -> String {
        if !self.text.contains(DECLARES) {
            return self.text.clone();
        }
        let chosen = self.text.split(OPEN).map(|part| part.split_once(OR).map_or(part, |forms| forms.1));
        let plain = chosen.collect::<String>().replace(CLOSE, "");
        let mut lines: Vec<(&str, &str)> =
            plain.lines().map(|line| line.split_once(DECLARES).unwrap_or(("", line))).collect();
        let is_unused = |lines: &[(&str, &str)], at: usize| {
            (0..lines.len()).all(|other| other == at || !lines[other].1.contains(lines[at].0))
        };
        while let Some(unused) = (0..lines.len()).rfind(|&at| is_unused(&lines, at)) {
            lines.remove(unused);
        }
        indent(&lines.iter().map(|line| line.1).collect::<String>())
    }
}

/// Puts each statement on a line of its own. A block's brace is followed by a space, and an array initializer's is not.
fn indent(text: &str) -> String {
    let (mut java, mut line, mut blocks, mut brackets) = (String::new(), String::new(), 0, 0);
    for (at, char) in text.char_indices() {
        line.push(char);
        match char {
            '(' => brackets += 1,
            '{' if brackets > 0 || !text[at..].starts_with("{ ") => brackets += 1,
            ')' | '}' if brackets > 0 => brackets -= 1,
            '{' | ';' | '}' if brackets == 0 => {
                blocks -= usize::from(char == '}');
                java.extend([&"    ".repeat(blocks), line.trim(), "\n"]);
                blocks += usize::from(char == '{');
                line.clear();
            }
            _ => {}
        }
    }
    java
}
