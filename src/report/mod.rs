//! Shows users what the VM does with their program: `layout`, `inspect`, the report after a run, and `compare`.
//!
//! Nothing here works out a layout or a translation for itself. A tool starts the VM, has it load the classes without
//! initializing them, and describes the result. Each description is plain data that prints as text or as JSON.
#![forbid(unsafe_code)]

mod boxing;
mod classes;
pub mod compare;
pub mod inspect;
pub mod layout;
mod names;
pub mod run;
mod subject;
mod text;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use anstream::stream::RawStream;
use serde::Serialize;

pub use classes::Classes;
pub use subject::Subject;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    /// A sentence that tells the user what is wrong.
    #[error("{0}")]
    Explained(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: says what was being done to which file.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { action, path: path.to_owned(), source }
    }
}

/// Text keeps its colours only on a terminal. A reader that stops early, as `head` does, is no error.
pub fn print<S: RawStream>(report: &(impl Serialize + Display), as_json: bool, out: S) -> Result<()>
where
    AutoStream<S>: Write,
{
    let text = if as_json {
        serde_json::to_string_pretty(report).map_err(io::Error::from)? + "\n"
    } else {
        report.to_string()
    };
    let mut out = AutoStream::auto(out);
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
