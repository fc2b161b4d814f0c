//! What the VM has been asked to run, and how.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::assertion_scopes::Assertions;
use super::flags::Flags;
use crate::platform::resources::Allowance;
use crate::runtime::{Loader, Options, Thread};

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    Nothing,
    Class(String),
    Jar(String),
    /// `MODULE` or `MODULE/CLASS`.
    Module(String),
    ListModules,
    DescribeModule(String),
}

#[derive(Default)]
pub struct Launch {
    pub task: Task,
    pub arguments: Vec<String>,
    pub properties: IndexMap<String, String>,
    pub vm: Options,
    pub flags: Flags,
    pub allowance: Allowance,
    /// The options as they were given, for the program to read.
    pub vm_arguments: Vec<String>,
    pub assertions: Assertions,
    /// Whether to print the version first, and if so whether to standard error.
    pub version_to_stderr: Option<bool>,
    /// The `-XshowSettings` option.
    pub show_settings: Option<String>,
    pub stats: Option<PathBuf>,
    /// Whether callgrind is to start counting at `main`.
    pub starts_callgrind: bool,
    /// Runs in place of the task, with the application's class loader, and returns the exit status.
    pub tool: Option<Box<Tool>>,
    /// Given a binary name, may supply a class file to the application's class loader ahead of the class path.
    pub late_classes: Option<Box<LateClasses>>,
    /// Runs when the program has ended, and tells whether all went well.
    pub at_exit: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

pub type LateClasses = dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync;
pub type Tool = dyn Fn(&'static Thread, &'static Loader) -> i32 + Send + Sync;
