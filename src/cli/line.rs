//! Gathers the options of a run from the command line, the environment and files, in the order in which they count.
//!
//! ```text
//! -XX:Flags file  <  JAVA_TOOL_OPTIONS  <  JDK_JAVA_OPTIONS  <  command line  <  _JAVA_OPTIONS
//! ```
//!
//! An `@file` or a `-XX:VMOptionsFile` stands for its words, in its place. `launcher` says what the options mean.

use std::collections::VecDeque;
use std::path::Path;
use std::{env, fs};

use super::usage::Error;
use super::{argfiles, sources};

/// The options whose value may be the next word.
const WITH_VALUE: [&str; 24] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--limit-modules",
    "--add-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--illegal-native-access",
    "--sun-misc-unsafe-memory-access",
    "-m",
    "--module",
    "-d",
    "--describe-module",
    "--source",
    "-encoding",
    "--stats",
    "--stress",
    "--jit",
];

/// The options that say what to do, so that no others follow.
const FINAL: [&str; 12] = [
    "-m",
    "--module",
    "-d",
    "--describe-module",
    "--list-modules",
    "-version",
    "--version",
    "-h",
    "-?",
    "-help",
    "--help",
    "-X",
];

const OPTIONS_FILE: &str = "-XX:VMOptionsFile=";
const FLAGS_FILE: &str = "-XX:Flags=";

/// The words of a run, by their part in it.
#[derive(Default)]
pub struct Line {
    /// One word each, with any value after `=`. Of two that disagree, the later counts.
    pub options: Vec<String>,
    /// The source file, the class or the jar.
    pub operand: Option<String>,
    /// The option that takes the place of an operand, such as `-m=app` or `-version`.
    pub action: Option<String>,
    /// For the program.
    pub arguments: Vec<String>,
}

impl Line {
    /// Reads these words, and the files that they name.
    pub fn read(words: impl IntoIterator<Item = String>) -> Result<Line, Error> {
        let mut line = Line::from_words(words)?;
        line.options = with_flags_file(with_options_files(line.options)?)?;
        Ok(line)
    }

    /// As `read`, with the options of the environment.
    pub fn read_with_variables(words: impl IntoIterator<Item = String>) -> Result<Line, Error> {
        let mut options = variable("JAVA_TOOL_OPTIONS")?;
        options.extend(variable("JDK_JAVA_OPTIONS")?);
        let disables_files = options.iter().find(|option| *option == DISABLE_FILES).cloned();
        let mut line = Line::from_words(disables_files.into_iter().chain(words))?;
        options.extend(line.options);
        options.extend(variable("_JAVA_OPTIONS")?);
        line.options = with_flags_file(with_options_files(options)?)?;
        Ok(line)
    }

    fn from_words(words: impl IntoIterator<Item = String>) -> Result<Line, Error> {
        let mut words = Words { left: words.into_iter().collect(), from_file: 0, reads_files: true };
        let mut line = Line::default();
        while let Some(word) = words.next()? {
            if !word.starts_with('-') {
                line.operand = Some(word);
                break;
            }
            let option = words.with_value(word)?;
            if FINAL.contains(&name_and_value(&option).0) {
                line.action = Some(option);
                break;
            }
            line.options.push(option);
        }
        line.arguments = words.left.into();
        Ok(line)
    }
}

/// Cuts an option at its first `=`.
pub fn name_and_value(option: &str) -> (&str, Option<&str>) {
    option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)))
}

/// After this option a word that begins with `@` is only a word.
pub const DISABLE_FILES: &str = "--disable-@files";

/// The words that are still to be read.
struct Words {
    left: VecDeque<String>,
    /// How many of them came from a file, and so cannot name another.
    from_file: usize,
    reads_files: bool,
}

impl Words {
    fn next(&mut self) -> Result<Option<String>, Error> {
        while let Some(word) = self.left.pop_front() {
            let may_name_file = self.reads_files && self.from_file == 0;
            self.from_file = self.from_file.saturating_sub(1);
            self.reads_files &= word != DISABLE_FILES;
            match word.strip_prefix('@').filter(|path| may_name_file && !path.is_empty()) {
                None => return Ok(Some(word)),
                Some(escaped) if escaped.starts_with('@') => return Ok(Some(escaped.to_owned())),
                Some(path) => {
                    let words = argfiles::split(&read_text(path)?);
                    self.from_file = words.len();
                    self.left = words.into_iter().chain(self.left.drain(..)).collect();
                }
            }
        }
        Ok(None)
    }

    /// Joins an option and its value, if that is the next word.
    fn with_value(&mut self, option: String) -> Result<String, Error> {
        if !WITH_VALUE.contains(&&*option) {
            return Ok(option);
        }
        let Some(next) = self.next()? else { return Err(Error::NoValue(option)) };
        let would_overwrite_program = option == "--stats" && is_program(Path::new(&next));
        if next.starts_with('-') || would_overwrite_program {
            return Err(Error::NotAValue { option, next });
        }
        Ok(format!("{option}={next}"))
    }
}

fn is_program(path: &Path) -> bool {
    sources::is_source(path) || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"))
}

fn read_text(path: &str) -> Result<String, Error> {
    let bytes = fs::read(path).map_err(|error| Error::ArgumentFile(path.to_owned(), error))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn variable(name: &str) -> Result<Vec<String>, Error> {
    options_in(name, &env::var_os(name).unwrap_or_default().to_string_lossy())
}

/// The options in the text of a variable or a file, which may not say what to run.
fn options_in(place: &str, text: &str) -> Result<Vec<String>, Error> {
    let words = argfiles::split_plain(text).ok_or_else(|| Error::OpenQuote(place.to_owned()))?;
    let Line { options, operand, action, .. } = Line::from_words(words)?;
    let jar = options.iter().find(|option| *option == "-jar").cloned();
    match jar.or(action).or(operand) {
        Some(word) => Err(Error::Misplaced { place: place.to_owned(), word }),
        None => Ok(options),
    }
}

fn with_options_files(options: Vec<String>) -> Result<Vec<String>, Error> {
    let mut expanded = Vec::new();
    for option in options {
        let Some(path) = option.strip_prefix(OPTIONS_FILE) else {
            expanded.push(option);
            continue;
        };
        for inner in options_in(path, &read_text(path)?)? {
            if inner.starts_with(OPTIONS_FILE) {
                return Err(Error::Misplaced { place: path.to_owned(), word: inner });
            }
            expanded.push(inner);
        }
    }
    Ok(expanded)
}

/// Only the last such file is read, and every other option overrides it.
fn with_flags_file(mut options: Vec<String>) -> Result<Vec<String>, Error> {
    let Some(path) = options.iter().rev().find_map(|option| option.strip_prefix(FLAGS_FILE)) else {
        return Ok(options);
    };
    let flags = argfiles::split_flags(&read_text(path)?).ok_or_else(|| Error::OpenQuote(path.to_owned()))?;
    options.retain(|option| !option.starts_with(FLAGS_FILE));
    Ok(flags.iter().map(|flag| format!("-XX:{flag}")).chain(options).collect())
}
