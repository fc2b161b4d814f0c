//! Compiles a source program's other files while it runs: those that it reaches only by name, as `Class.forName` and
//! service loaders do.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use parking_lot::Mutex;

use super::cache::Cache;
use super::program::{CompileRequest, Job};
use super::{Error, Program};

pub struct Siblings {
    jdk_home: PathBuf,
    program: Program,
    class_path: OsString,
    javac_options: Vec<OsString>,
    /// The class folders of the files compiled so far.
    compiled: Mutex<Vec<PathBuf>>,
}

impl Siblings {
    /// Takes a program, and what it was compiled with.
    pub fn new(jdk_home: &Path, program: Program, libraries: Option<&OsStr>, javac_options: Vec<OsString>) -> Self {
        // The launched file may declare classes that javac would not look for in it.
        let entries: Vec<_> = iter::once(program.classes.as_os_str()).chain(libraries).collect();
        let class_path = entries.join(":".as_ref());
        Self { jdk_home: jdk_home.to_owned(), program, class_path, javac_options, compiled: Mutex::default() }
    }

    /// The class file for a binary name, unless the class loader will find it or no source declares it.
    pub fn class_file(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let stem = name.replace('.', "/");
        let file = format!("{stem}.class");
        if stem.split('/').any(str::is_empty) {
            return Ok(None);
        }
        let read = |classes: &PathBuf| fs::read(classes.join(&file)).ok();
        let own = self.program.classes.join(&file);
        if own.exists() {
            // In the C locale the class loader cannot open any other path.
            return Ok(if own.as_os_str().is_ascii() { None } else { read(&self.program.classes) });
        }
        if let Some(bytes) = self.compiled.lock().iter().find_map(read) {
            return Ok(Some(bytes));
        }
        let Some(source) = self.source_of(&stem) else { return Ok(None) };
        let (jdk_home, javac_options) = (&self.jdk_home, &self.javac_options);
        let request = CompileRequest {
            job: Job::Sibling,
            jdk_home,
            source: &source,
            class_path: Some(&self.class_path),
            javac_options,
        };
        let classes = request.compiled(&Cache::open()?)?.classes;
        let bytes = read(&classes);
        self.compiled.lock().push(classes);
        Ok(bytes)
    }

    /// A nested class is in the file of a class that encloses it. A file that the program has is not compiled again.
    fn source_of(&self, stem: &str) -> Option<PathBuf> {
        let enclosing = iter::successors(Some(stem), |stem| Some(stem.rsplit_once('$')?.0));
        let missing = enclosing.filter(|stem| !self.program.classes.join(format!("{stem}.class")).exists());
        missing.map(|stem| self.program.source_root.join(format!("{stem}.java"))).find(|source| source.is_file())
    }
}
