//! Whether all runs printed the same.
//!
//! Programs that are worth timing often print their own timings. So a number that changes between two runs on one
//! machine is left out of the comparison between machines.

use serde::Serialize;

use crate::report::text::counted;

#[derive(Serialize)]
pub struct Agreement {
    pub agree: bool,
    ignored_numbers: usize,
    first_difference: Option<Difference>,
}

#[derive(Serialize)]
struct Difference {
    line: usize,
    /// The first flat run, and the run that differs from it.
    outputs: [Printed; 2],
}

#[derive(Serialize)]
struct Printed {
    name: &'static str,
    /// `None` if the output has ended.
    text: Option<String>,
}

/// Splits a line into numbers and the text between them, without the spaces that may pad a number.
fn pieces(line: &[u8]) -> Vec<&[u8]> {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".,".contains(byte);
    line.trim_ascii().chunk_by(|a, b| is_numeric(a) == is_numeric(b)).map(<[u8]>::trim_ascii).collect()
}

impl Agreement {
    /// Takes each machine's name and the output of each of its runs.
    pub fn of(outputs: &[(&'static str, Vec<Vec<u8>>)]) -> Agreement {
        let runs = outputs.iter().flat_map(|(name, runs)| runs.iter().map(move |output| (*name, output)));
        let mut runs: Vec<_> = runs.map(|(name, output)| (name, output.split(|&byte| byte == b'\n'))).collect();
        let mut ignored_numbers = 0;
        for line in 1.. {
            let lines: Vec<_> = runs.iter_mut().map(|(name, lines)| (*name, lines.next())).collect();
            if lines.iter().all(|(_, text)| text.is_none()) {
                break;
            }
            match compare(&lines) {
                Ok(ignored) => ignored_numbers += ignored,
                Err(odd) => {
                    let outputs = [lines[0], lines[odd]].map(|(name, text)| Printed {
                        name,
                        text: text.map(|text| String::from_utf8_lossy(text).into()),
                    });
                    return Agreement {
                        agree: false,
                        ignored_numbers,
                        first_difference: Some(Difference { line, outputs }),
                    };
                }
            }
        }
        Agreement { agree: true, ignored_numbers, first_difference: None }
    }

    pub fn lines(&self) -> Vec<String> {
        let Some(Difference { line, outputs }) = &self.first_difference else {
            let numbers = counted(self.ignored_numbers as u64, "number that changes", "numbers that change");
            let apart = if self.ignored_numbers > 0 {
                format!(", apart from {numbers} from run to run")
            } else {
                String::new()
            };
            return vec![format!("The outputs agree{apart}.")];
        };
        let printed = outputs.iter().map(|Printed { name, text }| {
            format!("  {:8} {}", format!("{name}:"), text.as_deref().unwrap_or("(no more output)"))
        });
        [format!("The outputs differ, first in line {line}:")].into_iter().chain(printed).collect()
    }
}

/// Takes one line of each run. Returns how many numbers it has ignored, or else a run that differs from the first.
fn compare(lines: &[(&str, Option<&[u8]>)]) -> Result<usize, usize> {
    if lines.iter().all(|(_, text)| *text == lines[0].1) {
        return Ok(0);
    }
    let split: Vec<_> = lines.iter().map(|(_, text)| text.map(pieces)).collect();
    let odd = |differs: &dyn Fn(usize) -> bool| (1..lines.len()).find(|&run| differs(run)).map_or(Ok(()), Err);
    let length = |run: usize| split[run].as_ref().map(Vec::len);
    odd(&|run| length(run) != length(0))?;
    let mut ignored = 0;
    for index in 0..length(0).unwrap_or_default() {
        let piece = |run: usize| split[run].as_ref().map(|pieces| pieces[index]).unwrap_or_default();
        let is_number = (0..lines.len()).all(|run| piece(run).iter().any(u8::is_ascii_digit));
        let changes = (1..lines.len()).any(|run| lines[run].0 == lines[run - 1].0 && piece(run) != piece(run - 1));
        if is_number && changes { ignored += 1 } else { odd(&|run| piece(run) != piece(0))? }
    }
    odd(&|run| ignored == 0 && lines[run].1 != lines[0].1).map(|()| ignored)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(flat: [&str; 2], boxed: [&str; 2]) -> String {
        let outputs = [("flat", flat), ("boxed", boxed)].map(|(name, runs)| (name, runs.map(Vec::from).to_vec()));
        Agreement::of(&outputs).lines().join("\n")
    }

    #[test]
    fn only_numbers_that_change_by_themselves_are_ignored() {
        let flat = ["a\n7 in 1.5ms", "a\n7 in 12ms"];
        assert!(verdict(flat, ["a\n7 in 3ms"; 2]).starts_with("The outputs agree, apart from 1 number"));
        let wrong = "The outputs differ, first in line 2:\n  flat:    7 in 1.5ms\n  boxed:   8 in 3ms";
        assert_eq!(verdict(flat, ["a\n8 in 3ms"; 2]), wrong);
        assert!(verdict(["  9 ms", " 10 ms"], ["100 ms"; 2]).starts_with("The outputs agree"));
        assert!(verdict(["a 1"; 2], ["a  1"; 2]).starts_with("The outputs differ"));
        assert!(verdict(["yes", "no"], ["yes"; 2]).starts_with("The outputs differ"));
        assert!(verdict(flat, ["a"; 2]).ends_with("(no more output)"));
    }
}
