//! Builds the embedded plugin into the cache, and starts javac with it.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use include_dir::{Dir, DirEntry, include_dir};

use super::Error;
use super::cache::{self, Cache};
use super::fingerprint::Fingerprint;

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/frontend/java");

/// The JVM watches this program being compiled, and saves the classes that it loaded in their linked form.
const TRAINING_PROGRAM: &str = include_str!("Training.java");

/// The packages of `com.sun.tools.javac` that the plugin uses.
const JAVAC_PACKAGES: [&str; 9] = ["api", "code", "comp", "file", "jvm", "main", "parser", "tree", "util"];

/// javac is a short job that recurses deeply, and the JVM's own notices would only confuse its output.
const JVM_OPTIONS: [&str; 5] =
    ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xss32m", "-Xlog:disable"];

/// These are meant for the user's program, not for the JVM that runs javac.
const JVM_OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// What older JDKs get to see: the annotations, which ship with classes of any release, and the plugin's version check.
const FOR_JAVA_8: [&str; 3] = ["byval/Boxed.java", "byval/ByValue.java", "byval/javac/ByValuePlugin.java"];

const JAR: &str = "byval-plugin.jar";
const AOT_CACHE: &str = "javac.aot";

/// Written last, with the fingerprint of the two files above.
const SEAL: &str = "seal";

pub struct Plugin<'a> {
    jdk_home: &'a Path,
    folder: PathBuf,
}

/// All that decides how a given source compiles: the plugin, byval and the JDK.
pub fn compiler_fingerprint(jdk_home: &Path) -> Fingerprint {
    let mut fingerprint = Fingerprint::default();
    for file in embedded_files(&SOURCES) {
        fingerprint.path(file.path()).bytes(file.contents());
    }
    fingerprint.bytes(env!("CARGO_PKG_VERSION").as_bytes()).bytes(JVM_OPTIONS.concat().as_bytes());
    fingerprint.stamp(&jdk_home.join("lib/modules"));
    fingerprint
}

/// The options of a JVM in which javac is to run with the plugin.
pub fn access_options() -> [String; JAVAC_PACKAGES.len()] {
    package_options("--add-opens")
}

fn embedded_files(folder: &'static Dir<'static>) -> Vec<&'static include_dir::File<'static>> {
    let files = |entry: &'static DirEntry<'static>| match entry {
        DirEntry::Dir(folder) => embedded_files(folder),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(files).collect()
}

impl<'a> Plugin<'a> {
    /// Finds the plugin in the cache, building it first if it is missing, incomplete or damaged.
    pub fn built(jdk_home: &'a Path, cache: &Cache) -> Result<Self, Error> {
        let folder = cache.entry(&format!("plugin-{}", compiler_fingerprint(jdk_home).finish()));
        let plugin = Self { jdk_home, folder };
        if !plugin.is_sealed() {
            // Built in place, since the AOT cache remembers where the jar is.
            let _lock = cache.lock(&plugin.folder)?;
            if !plugin.is_sealed() {
                plugin.build()?;
            }
        }
        cache::touch(&plugin.folder).map_err(Error::io("write to", &plugin.folder))?;
        Ok(plugin)
    }

    pub fn jar(&self) -> PathBuf {
        self.folder.join(JAR)
    }

    /// The command for one of the jobs of `byval.launcher.Launcher`.
    pub fn launcher(&self, mut jvm_options: Vec<OsString>, job: &str) -> Command {
        let aot_cache = self.folder.join(AOT_CACHE);
        if aot_cache.exists() {
            jvm_options.push(option("-XX:AOTCache=", &aot_cache));
        }
        self.launcher_with(&jvm_options, job)
    }

    /// Runs a launcher command, whose diagnostics go straight to the user.
    pub fn run(&self, launcher: &mut Command) -> Result<(), Error> {
        let status = launcher.status().map_err(Error::io("run", Path::new(launcher.get_program())))?;
        match status.code() {
            Some(0) => Ok(()),
            Some(1) => Err(Error::Rejected),
            Some(2) => Err(Error::Usage),
            _ => Err(Error::Crashed { jdk_home: self.jdk_home.to_owned(), status }),
        }
    }

    fn launcher_with(&self, jvm_options: &[OsString], job: &str) -> Command {
        let mut command = self.tool("java");
        command.args(JVM_OPTIONS).args(jvm_options).args(access_options());
        command.arg("-cp").arg(self.jar()).args(["byval.launcher.Launcher", job]);
        command
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.jdk_home.join("bin").join(name));
        // In any other locale the JVM may be unable to name a file that is not plain ASCII.
        command.env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
        for variable in JVM_OPTION_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    fn seal(&self) -> String {
        Fingerprint::default().stamp(&self.jar()).stamp(&self.folder.join(AOT_CACHE)).finish()
    }

    fn is_sealed(&self) -> bool {
        fs::read_to_string(self.folder.join(SEAL)).is_ok_and(|seal| seal == self.seal())
    }

    fn build(&self) -> Result<(), Error> {
        if io::stderr().is_terminal() {
            eprintln!("byval: preparing the compiler; this takes a few seconds, once");
        }
        // What a killed build left may be as big as the AOT cache.
        for leftover in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let _not_a_folder = fs::remove_dir_all(leftover.path());
        }
        // The tools work in a folder of their own: those of a killed build may still be running.
        let scratch = tempfile::tempdir_in(&self.folder).map_err(Error::io("write to", &self.folder))?;
        let scratch = scratch.path();
        self.build_jar(scratch)?;
        fs::rename(scratch.join(JAR), self.jar()).map_err(Error::io("write to", &self.folder))?;
        if self.train(scratch).is_err() {
            // The AOT cache only saves time, and not every JVM can write one.
            let _ = fs::remove_file(self.folder.join(AOT_CACHE));
        }
        fs::write(self.folder.join(SEAL), self.seal()).map_err(Error::io("write to", &self.folder))
    }

    fn build_jar(&self, scratch: &Path) -> Result<(), Error> {
        SOURCES.extract(scratch).map_err(Error::io("write to", scratch))?;
        let files = embedded_files(&SOURCES);
        let sources = files.iter().map(|file| file.path()).filter(|path| path.extension() == Some("java".as_ref()));
        let quick_start = JVM_OPTIONS.map(|option| format!("-J{option}"));
        let mut javac = self.tool("javac");
        javac.args(&quick_start).args(package_options("--add-exports"));
        // No `-Werror`: an update of the JDK may bring a new warning.
        javac.args(["-proc:none", "-cp", "byval", "-d", "classes"]).args(sources);
        self.build_step(javac.current_dir(scratch))?;
        let mut javac = self.tool("javac");
        javac.args(&quick_start).args(["-source", "8", "-target", "8"]);
        javac.args(["-proc:none", "-cp", "classes", "-d", "classes"]).args(FOR_JAVA_8);
        self.build_step(javac.current_dir(scratch))?;
        let mut jar = self.tool("jar");
        jar.args(&quick_start).args(["--create", "--no-compress", "--file", JAR, "--manifest", "META-INF/MANIFEST.MF"]);
        jar.args(["META-INF/services", "-C", "classes", "."]);
        self.build_step(jar.current_dir(scratch))
    }

    fn train(&self, scratch: &Path) -> Result<(), Error> {
        fs::write(scratch.join("Training.java"), TRAINING_PROGRAM).map_err(Error::io("write to", scratch))?;
        let mut training = self.launcher_with(&[option("-XX:AOTCacheOutput=", AOT_CACHE.as_ref())], "program");
        self.build_step(training.args(["report", "trained", "Training.java", ""]).current_dir(scratch))?;
        fs::rename(scratch.join(AOT_CACHE), self.folder.join(AOT_CACHE)).map_err(Error::io("write to", &self.folder))
    }

    fn build_step(&self, command: &mut Command) -> Result<(), Error> {
        let output = command.output().map_err(Error::io("run", Path::new(command.get_program())))?;
        if output.status.success() {
            return Ok(());
        }
        let output = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Err(Error::PluginBuild { jdk_home: self.jdk_home.to_owned(), output })
    }
}

fn package_options(option: &str) -> [String; JAVAC_PACKAGES.len()] {
    JAVAC_PACKAGES.map(|package| format!("{option}=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"))
}

fn option(name: &str, path: &Path) -> OsString {
    let mut option = OsString::from(name);
    option.push(path);
    option
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jdk_that_is_updated_in_place_is_another_compiler() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("lib")).unwrap();
        let [old, new] = ["25.0.1", "25.0.10"].map(|image| {
            fs::write(home.path().join("lib/modules"), image).unwrap();
            compiler_fingerprint(home.path()).finish()
        });
        assert_ne!(old, new);
        assert_eq!(compiler_fingerprint(home.path()).finish(), new);
    }
}
