//! A user's folder of source files, made for one test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use super::{Outcome, byval, run};

/// A folder of files in which commands run.
pub struct Project(pub TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// A project with `Main.java`, compiled into `classes`.
    pub fn compiled(source: &str) -> Project {
        let project = Project::new(&[("Main.java", source)]);
        project.prints("compile -d classes Main.java", "");
        project
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = byval();
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    /// A shell that has the byval under test, and its JDK, first on the `PATH`.
    pub fn shell(&self, script: &str) -> Command {
        let (byval, jdk) = (byval(), byval::jdk::locate().unwrap());
        let folders = [Path::new(byval.get_program()).with_file_name(""), jdk.join("bin")];
        let path = env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).args(["-ec", script]).env("PATH", path).env("JAVA_HOME", jdk);
        for (name, value) in byval.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell
    }

    pub fn jdk_command(&self, tool: &str, line: &str) -> Command {
        let mut command = Command::new(byval::jdk::locate().unwrap().join("bin").join(tool));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    pub fn jdk_tool(&self, tool: &str, line: &str) {
        expect_output(run(&mut self.jdk_command(tool, line)), "");
    }

    #[track_caller]
    pub fn prints(&self, line: &str, expected: &str) {
        expect_output(run(&mut self.command(line)), expected);
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, message: &str) {
        let outcome = run(&mut self.command(line));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(status), ""), "{line}: {outcome:?}");
        assert!(outcome.stderr.contains(message) && !outcome.stderr.contains("panicked"), "{line}: {outcome:?}");
    }
}

#[track_caller]
pub fn expect_output(outcome: Outcome, expected: &str) {
    assert_eq!((outcome.status, outcome.stdout.trim_end()), (Some(0), expected), "{}", outcome.stderr);
}
