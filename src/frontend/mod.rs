//! Compiles Java source with value classes, by running the JDK's own javac with our plugin.
//!
//! The plugin's sources, under `java/`, are embedded in the binary and built on first use, so installing byval needs no
//! JDK. `java/byval/javac/package-info.java` is the map of its passes. Only javac runs on the JDK's JVM, never the
//! user's program.

mod cache;
mod fingerprint;
mod plugin;
mod program;
mod siblings;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use cache::Cache;
use plugin::Plugin;
pub use plugin::access_options;
use program::{CompileRequest, Job};
pub use siblings::Siblings;

/// A compiled source program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    /// The folder of its class files, which never changes once it is complete.
    pub classes: PathBuf,
    /// The binary name of the class to run, with dots.
    pub main_class: String,
    /// The folder in which its packages begin.
    pub source_root: PathBuf,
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
    #[error("file not found: {}", .0.display())]
    NoSource(PathBuf),
    #[error("cannot compile {}: javac takes only files whose names end in `.java`, in lower case", .0.display())]
    Extension(PathBuf),
    #[error("the javac of the JDK in {} ended abnormally ({status})", jdk_home.display())]
    Crashed { jdk_home: PathBuf, status: ExitStatus },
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

/// A folder in the user's cache for another part of byval, which may not exist yet. If it does, it stays while this
/// process runs.
pub fn cache_entry(name: &str) -> Result<PathBuf, Error> {
    Ok(Cache::open()?.entry(name))
}

/// Keeps those of these files that are in the cache there, while this process runs.
pub fn keep_cached<'a>(files: impl IntoIterator<Item = &'a Path>) {
    // Without a cache there is nothing to keep.
    if let Ok(cache) = Cache::open() {
        for file in files {
            cache.keep_entry_of(file);
        }
    }
}

/// The jar with the annotations and the plugin, in the cache.
pub fn jar(jdk_home: &Path) -> Result<PathBuf, Error> {
    Ok(Plugin::built(jdk_home, &Cache::open()?)?.jar())
}

/// Writes a copy of that jar, and the folders that lead to it.
pub fn write_jar(jdk_home: &Path, file: &Path) -> Result<(), Error> {
    let jar = jar(jdk_home)?;
    let bytes = fs::read(&jar).map_err(Error::io("read", &jar))?;
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(file, bytes))
        .map_err(Error::io("write", file))
}

/// Runs javac, with the plugin, on these arguments. A folder stands for the sources under it.
pub fn compile(jdk_home: &Path, javac_arguments: &[OsString]) -> Result<(), Error> {
    for path in javac_arguments.iter().map(Path::new) {
        let extension = path.extension().unwrap_or_default();
        if extension != "java" && extension.eq_ignore_ascii_case("java") && path.is_file() {
            return Err(Error::Extension(path.to_owned()));
        }
    }
    let plugin = Plugin::built(jdk_home, &Cache::open()?)?;
    let mut for_jvm = Vec::new();
    let mut for_javac = Vec::new();
    for argument in javac_arguments {
        match argument.as_bytes().strip_prefix(b"-J") {
            Some(option) => for_jvm.push(OsStr::from_bytes(option).to_owned()),
            None => for_javac.push(argument),
        }
    }
    plugin.run(plugin.launcher(for_jvm, "compile").args(for_javac))
}

/// Compiles `source` and the sources beside it that it needs, as `java File.java` does, or finds them in the cache.
pub fn compile_source_program(
    jdk_home: &Path,
    source: &Path,
    class_path: Option<&OsStr>,
    javac_options: &[OsString],
) -> Result<Program, Error> {
    CompileRequest { job: Job::Program, jdk_home, source, class_path, javac_options }.compiled(&Cache::open()?)
}
