//! A subject's classes, in a running VM. The class library reads the jar, and the application's loader loads from it.

use super::{Error, Result, Subject, names};
use crate::arguments;
use crate::classfile::ClassFile;
use crate::heap::{Handle, Local};
use crate::runtime::{self, Class, Loader, Thread, Thrown, strings};

/// The classes of a subject, in a running VM that can load them.
pub struct Classes {
    pub(super) thread: &'static Thread,
    loader: &'static Loader,
    /// Internal names, in order.
    pub(super) names: Vec<String>,
}

impl Classes {
    /// Those that are `wanted`, or else all. A name that the subject lacks may be a library's, or the JDK's.
    pub fn of(
        thread: &'static Thread,
        loader: &'static Loader,
        subject: &Subject,
        wanted: &[String],
    ) -> Result<Classes> {
        let mut classes = Classes { thread, loader, names: Vec::new() };
        let all = classes.all_in(subject)?;
        let path = subject.path.display();
        for wanted in wanted {
            let mut found: Vec<String> = all.iter().filter(|name| names::is_class(name, wanted)).cloned().collect();
            if found.is_empty() {
                let class = classes.load(&wanted.replace('.', "/")).ok().filter(|class| class.file().is_some());
                let class = class.ok_or_else(|| Error::Explained(format!("there is no class {wanted} in {path}")))?;
                found.push(class.name.to_owned());
            }
            classes.names.extend(found);
        }
        if wanted.is_empty() {
            classes.names = subject.only_class.clone().map_or(all, |only| vec![only]);
        }
        if classes.names.is_empty() {
            return Err(Error::Explained(format!("there are no classes in {path}")));
        }
        Ok(classes)
    }

    fn all_in(&self, subject: &Subject) -> Result<Vec<String>> {
        let files = if subject.root.is_dir() {
            subject.class_files()?
        } else {
            self.jar_entries(&subject.root.to_string_lossy()).map_err(|thrown| {
                let path = subject.path.display();
                let why = self.explain(thrown);
                Error::Explained(format!("{path} is no source file, class file, class folder or jar ({why})"))
            })?
        };
        let names = files.iter().filter_map(|file| file.strip_suffix(".class"));
        let is_class = |name: &&str| !name.starts_with("META-INF/") && !name.ends_with("-info");
        let mut names: Vec<String> = names.filter(is_class).map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    fn jar_entries(&self, path: &str) -> runtime::Result<Vec<String>> {
        let thread = self.thread;
        let path = arguments![strings::new(thread, path)?];
        let jar = thread.construct("java/util/zip/ZipFile", "(Ljava/lang/String;)V", path)?;
        let entries = self.ask(jar.handle(), "entries", "()Ljava/util/Enumeration;")?;
        let mut names = Vec::new();
        while thread.call_named("hasMoreElements", "()Z", arguments![&entries])?.get() {
            let entry = self.ask(entries.handle(), "nextElement", "()Ljava/lang/Object;")?;
            names.push(strings::text(*self.ask(entry.handle(), "getName", "()Ljava/lang/String;")?));
        }
        Ok(names)
    }

    fn ask(&self, object: Handle, name: &str, descriptor: &str) -> runtime::Result<Local> {
        self.thread.non_null(self.thread.call_named(name, descriptor, arguments![object])?.into_object())
    }

    pub(super) fn explain(&self, thrown: Thrown) -> String {
        Thread::describe(*self.thread.catch(thrown)).lines().next().unwrap_or_default().to_owned()
    }

    /// Runs none of the class's code.
    pub(super) fn load(&self, name: &str) -> std::result::Result<&'static Class, String> {
        self.loader.load(self.thread, name).map_err(|thrown| self.explain(thrown))
    }

    /// The file of a class that cannot be loaded, for want of its superclass perhaps.
    pub(super) fn parse(&self, name: &str) -> Option<&'static ClassFile<'static>> {
        let read = || {
            let resource = arguments![strings::new(self.thread, &format!("{name}.class"))?];
            let descriptor = "(Ljava/lang/String;)Ljava/io/InputStream;";
            let stream =
                self.thread.call_static("java/lang/ClassLoader", "getSystemResourceAsStream", descriptor, resource)?;
            self.ask(self.thread.non_null(stream.into_object())?.handle(), "readAllBytes", "()[B")
        };
        let bytes = read().map_err(|thrown| self.explain(thrown)).ok()?.elements::<u8>().to_vec();
        Some(Box::leak(Box::new(ClassFile::parse(bytes.leak()).ok()?)))
    }
}
