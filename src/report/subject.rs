//! The program that a tool is pointed at: a compiled source file, a class folder, a class file or a jar.

use std::fs;
use std::path::{Path, PathBuf};

use super::names::{self, Location};
use super::{Error, Result};
use crate::classfile::ClassFile;
use crate::frontend::Program;

/// The program that a tool is about.
#[derive(Clone)]
pub struct Subject {
    /// As the user named it.
    pub path: PathBuf,
    /// The folder or the jar that holds its classes.
    pub(super) root: PathBuf,
    /// The internal name of the one class that is meant, if the user named a class file.
    pub(super) only_class: Option<String>,
    libraries: Option<String>,
    main_class: Option<String>,
}

impl Subject {
    /// A source file, by way of what it has been compiled to.
    pub fn compiled(source: &Path, program: Program, libraries: Option<String>) -> Subject {
        let main_class = Some(program.main_class);
        Subject { path: source.to_owned(), root: program.classes, only_class: None, libraries, main_class }
    }

    /// A class file, a folder of classes or a jar.
    pub fn open(path: &Path, libraries: Option<String>) -> Result<Subject> {
        let root = path.canonicalize().map_err(Error::io("read", path))?;
        let mut subject = Subject { path: path.to_owned(), root, only_class: None, libraries, main_class: None };
        if is_class_file(path) {
            let bytes = fs::read(path).map_err(Error::io("read", path))?;
            let refuse = |why| Error::Explained(format!("{}: {why}", path.display()));
            let name = ClassFile::parse(&bytes).map_err(|error| refuse(error.to_string()))?.name;
            if !subject.root.ends_with(format!("{name}.class")) {
                return Err(refuse(format!("it holds {}, so its path must end in {name}.class", names::dotted(name))));
            }
            for _ in name.split('/') {
                subject.root.pop();
            }
            subject.only_class = Some(name.to_owned());
            subject.main_class = Some(names::dotted(name));
        }
        Ok(subject)
    }

    pub fn class_path(&self) -> String {
        let libraries = self.libraries.iter().map(|libraries| format!(":{libraries}"));
        self.root.display().to_string() + &libraries.collect::<String>()
    }

    /// The arguments with which `java` runs it.
    pub fn java_arguments(&self, main_class: Option<&str>) -> Result<Vec<String>> {
        let main_class = match main_class.or(self.main_class.as_deref()) {
            Some(name) => name.to_owned(),
            None if self.root.is_dir() => self.only_main_class()?,
            None if self.libraries.is_none() => return Ok(vec!["-jar".to_owned(), self.class_path()]),
            None => return Err(Error::Explained("a jar that runs with a class path needs --main CLASS".to_owned())),
        };
        Ok(vec!["-cp".to_owned(), self.class_path(), main_class])
    }

    fn only_main_class(&self) -> Result<String> {
        let has_main = |file: &String| {
            let bytes = fs::read(self.root.join(file)).unwrap_or_default();
            ClassFile::parse(&bytes).is_ok_and(|class| class.methods.iter().any(|method| method.name == "main"))
        };
        let files = self.class_files()?.into_iter().filter(has_main);
        let mut found: Vec<String> = files.map(|file| names::dotted(file.trim_end_matches(".class"))).collect();
        found.sort();
        let folder = self.path.display();
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => Err(Error::Explained(format!("no class in {folder} has a main method"))),
            _ => Err(Error::Explained(format!("choose a class of {folder} with --main: {}", found.join(", ")))),
        }
    }

    /// The paths of the class files in a folder, from its root. Links to folders are not followed.
    pub(super) fn class_files(&self) -> Result<Vec<String>> {
        let mut folders = vec![PathBuf::new()];
        let mut files = Vec::new();
        while let Some(inner) = folders.pop() {
            let folder = self.root.join(&inner);
            for entry in fs::read_dir(&folder).map_err(Error::io("read", &folder))?.flatten() {
                let path = inner.join(entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if is_class_file(&path) {
                    files.push(path.display().to_string());
                }
            }
        }
        Ok(files)
    }

    /// The text of a source file, if it lies beside the subject or in its package's folder there.
    pub(super) fn source_text(&self, location: &Location) -> Option<String> {
        let folder = self.path.parent()?;
        let file = Path::new(location.file?).file_name()?;
        let package = location.class.rsplit_once('.').map_or("", |(package, _)| package).replace('.', "/");
        let bytes = fs::read(folder.join(package).join(file)).or_else(|_| fs::read(folder.join(file))).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn is_class_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "class")
}
