//! Compiles source programs, and keeps their classes for as long as nothing that went into them changes.
//!
//! An entry of the cache is named by all that is known before compiling: the compiler, the options, the launched file's
//! path and content. Which other files matter is known only afterwards, so the entry's manifest lists them.
//!
//! ```text
//! program-3fa1…/
//!     manifest.json     replaced atomically, once the classes are complete
//!     lock              held while compiling
//!     classes-x7Qp/     never changed or reused, since a running program may still load from it
//! ```

use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache::{self, Cache};
use super::fingerprint::Fingerprint;
use super::plugin::{Plugin, compiler_fingerprint};
use super::{Error, Program};

const MANIFEST: &str = "manifest.json";

#[derive(Clone, Copy)]
pub enum Job {
    /// The launched file, which must have a `main`.
    Program,
    /// A file that a running program has asked for.
    Sibling,
}

impl Job {
    fn name(self) -> &'static str {
        match self {
            Job::Program => "program",
            Job::Sibling => "sibling",
        }
    }
}

/// One run of `javac` that may be needed.
pub struct CompileRequest<'a> {
    pub job: Job,
    pub jdk_home: &'a Path,
    pub source: &'a Path,
    pub class_path: Option<&'a OsStr>,
    pub javac_options: &'a [OsString],
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    classes: PathBuf,
    main_class: String,
    source_root: PathBuf,
    /// Compared by content.
    sources: Vec<PathBuf>,
    /// The class path's jars and the class files used from it, present or not. Compared by stamp.
    other_inputs: Vec<PathBuf>,
    /// Of all the above.
    fingerprint: String,
}

impl CompileRequest<'_> {
    /// Takes the classes from the cache while they are current, and runs `javac` otherwise.
    pub fn compiled(&self, cache: &Cache) -> Result<Program, Error> {
        let key = self.key()?;
        let entry = cache.entry(&format!("{}-{key}", self.job.name()));
        if let Some(program) = Manifest::current(&entry) {
            return Ok(program);
        }
        let plugin = Plugin::built(self.jdk_home, cache)?;
        let _lock = cache.lock(&entry)?;
        if let Some(program) = Manifest::current(&entry) {
            return Ok(program);
        }
        let (manifest, undisturbed) = self.compile(&plugin, &entry)?;
        if undisturbed && self.key()? == key {
            manifest.save(&entry).map_err(Error::io("write to", &entry))?;
        }
        Ok(manifest.into_program())
    }

    fn key(&self) -> Result<String, Error> {
        let content = fs::read(self.source).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::NoSource(self.source.to_owned()),
            _ => Error::io("read", self.source)(error),
        })?;
        let source = path::absolute(self.source).map_err(Error::io("find", self.source))?;
        let mut key = compiler_fingerprint(self.jdk_home);
        key.path(&source).bytes(&content);
        for argument in self.class_path.into_iter().chain(self.javac_options.iter().map(OsString::as_os_str)) {
            // The argument may name files relative to the working folder.
            key.bytes(argument.as_encoded_bytes()).path(&std::env::current_dir().unwrap_or_default());
        }
        Ok(key.finish())
    }

    /// Also tells whether the inputs were left alone meanwhile: only then does their fingerprint describe the classes.
    fn compile(&self, plugin: &Plugin, entry: &Path) -> Result<(Manifest, bool), Error> {
        let classes = tempfile::Builder::new().prefix("classes-").tempdir_in(entry);
        let classes = classes.map_err(Error::io("write to", entry))?;
        let report = tempfile::NamedTempFile::new_in(entry).map_err(Error::io("write to", entry))?;
        let started = changed_at(report.path());

        let mut javac = plugin.launcher(Vec::new(), self.job.name());
        javac.args([report.path(), classes.path(), self.source]).arg(self.class_path.unwrap_or_default());
        // Standard output belongs to the program.
        plugin.run(javac.args(self.javac_options).stdout(io::stderr()))?;

        let report = fs::read_to_string(&report).map_err(Error::io("read", report.path()))?;
        let manifest = Manifest::from_report(&report, classes.keep());
        let undisturbed = manifest.sources.iter().chain(&manifest.other_inputs).all(|file| changed_at(file) <= started);
        Ok((manifest, undisturbed))
    }
}

fn changed_at(file: &Path) -> Option<(i64, i64)> {
    fs::metadata(file).ok().map(|status| (status.ctime(), status.ctime_nsec()))
}

impl Manifest {
    /// `SourceProgram.java` describes the report.
    fn from_report(report: &str, classes: PathBuf) -> Self {
        let mut items = report.split('\0');
        let main_class = items.next().unwrap_or_default().to_owned();
        let source_root = items.next().unwrap_or_default().into();
        let paths = |tag| items.clone().filter_map(|item| item.strip_prefix(tag)).map(PathBuf::from).collect();
        let mut manifest = Self {
            classes,
            main_class,
            source_root,
            sources: paths('S'),
            other_inputs: paths('F'),
            fingerprint: String::new(),
        };
        manifest.fingerprint = manifest.take_fingerprint();
        manifest
    }

    /// The entry's program, if its manifest is sound and neither the inputs nor the classes have changed.
    fn current(entry: &Path) -> Option<Program> {
        let manifest: Self = serde_json::from_slice(&fs::read(entry.join(MANIFEST)).ok()?).ok()?;
        (manifest.fingerprint == manifest.take_fingerprint() && cache::keep(entry).is_ok())
            .then(|| manifest.into_program())
    }

    fn save(&self, entry: &Path) -> io::Result<()> {
        let file = tempfile::NamedTempFile::new_in(entry)?;
        fs::write(&file, serde_json::to_vec(self)?)?;
        file.persist(entry.join(MANIFEST))?;
        Ok(())
    }

    fn into_program(self) -> Program {
        Program { classes: self.classes, main_class: self.main_class, source_root: self.source_root }
    }

    fn take_fingerprint(&self) -> String {
        let mut fingerprint = Fingerprint::default();
        fingerprint.bytes(self.main_class.as_bytes()).path(&self.source_root).tree(&self.classes);
        let texts: Vec<_> = self.sources.iter().map(|source| fs::read(source).unwrap_or_default()).collect();
        for text in &texts {
            fingerprint.bytes(text);
        }
        for neighbour in named_neighbours(&self.sources, &texts) {
            fingerprint.path(&neighbour);
        }
        for file in &self.other_inputs {
            fingerprint.stamp(file);
        }
        fingerprint.finish()
    }
}

/// The source files beside these whose names occur in them. A new one may hide a class that was found elsewhere.
fn named_neighbours(sources: &[PathBuf], texts: &[Vec<u8>]) -> BTreeSet<PathBuf> {
    let ends_word = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(byte);
    let words: HashSet<&[u8]> = texts.iter().flat_map(|text| text.split(ends_word)).collect();
    let folders: BTreeSet<_> = sources.iter().filter_map(|source| source.parent()).collect();
    let is_named = |file: &fs::DirEntry| {
        file.file_name().as_encoded_bytes().strip_suffix(b".java").is_some_and(|name| words.contains(name))
    };
    folders.into_iter().flat_map(fs::read_dir).flatten().flatten().filter(is_named).map(|file| file.path()).collect()
}
