//! The ways in which the options of `run` can be wrong.

use std::io;

/// Wrong usage, in words that name the option.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown option {0}")]
    Unknown(String),
    #[error("{0} needs a value")]
    NoValue(String),
    #[error("{option} needs a value, as in {option}=VALUE, but is followed by {next}")]
    NotAValue { option: String, next: String },
    #[error("{option} needs {needed}")]
    BadValue { option: String, needed: &'static str },
    #[error("{0}: a stack must be between 64 KB and 1 GB")]
    BadStack(String),
    #[error("--stress needs gc, deopt or jit, and may have a number as its seed, as in --stress=gc:7")]
    BadStress,
    #[error("{0}")]
    BadJitSwitch(String),
    #[error("{0}: agents are not supported")]
    Agent(String),
    #[error("cannot read the argument file {0}: {1}")]
    ArgumentFile(String, io::Error),
    #[error("{0} has a quotation mark that is not closed")]
    OpenQuote(String),
    #[error("{place} cannot hold `{word}`, which belongs on the command line")]
    Misplaced { place: String, word: String },
    #[error("nothing to run: name a source file, a main class, -jar FILE or -m MODULE")]
    NothingToRun,
    #[error(transparent)]
    Heap(#[from] crate::heap::Error),
}
