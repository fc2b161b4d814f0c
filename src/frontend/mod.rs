//! Compiles Java source with value classes, by running the JDK's own javac with our plugin.
//!
//! The plugin's sources, under `java/`, are embedded in the binary and built on first use, so installing byval needs no
//! JDK. `java/byval/javac/package-info.java` is the map of its passes. Only javac runs on the JDK's JVM, never the
//! user's program.

mod cache;
mod fingerprint;
mod plugin;
mod program;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use cache::Cache;
use plugin::Plugin;

/// A compiled source program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    /// The folder of its class files, which never changes once it is complete.
    pub classes: PathBuf,
    /// The binary name of the class to run, with dots.
    pub main_class: String,
}

/// Why no classes were made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source has errors, and javac has printed them.
    #[error("compilation failed")]
    Rejected,
    /// The arguments make no sense to javac, and it has said why.
    #[error("javac refused its arguments")]
    Usage,
    #[error("javac ended abnormally ({0})")]
    Crashed(ExitStatus),
    #[error("cannot build the compiler plugin with the JDK in {}:\n{output}", jdk_home.display())]
    PluginBuild { jdk_home: PathBuf, output: String },
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl Error {
    /// For `map_err`: says what was being done to which file.
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

/// A folder in the user's cache for another part of byval, which may not exist yet. Asking for it counts as a use.
pub fn cache_entry(name: &str) -> Result<PathBuf, Error> {
    let entry = Cache::open()?.entry(name);
    let _absent = cache::touch(&entry);
    Ok(entry)
}

/// Runs javac, with the plugin, on these arguments.
pub fn compile(jdk_home: &Path, javac_arguments: &[OsString]) -> Result<(), Error> {
    let plugin = Plugin::built(jdk_home, &Cache::open()?)?;
    plugin.run(plugin.launcher("compile").args(javac_arguments))
}

/// Compiles `source` and the sources beside it that it needs, as `java File.java` does, or finds them in the cache.
pub fn compile_source_program(
    jdk_home: &Path,
    source: &Path,
    class_path: Option<&OsStr>,
    javac_options: &[OsString],
) -> Result<Program, Error> {
    program::Request { jdk_home, source, class_path, javac_options }.compiled(&Cache::open()?)
}
