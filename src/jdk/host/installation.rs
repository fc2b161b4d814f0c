//! The JDK that this process has opened.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::c_library::CLibrary;
use super::image::Image;
use super::locate::RELEASE;
use super::request::Launch;
use crate::runtime::Execution;

/// The JDK that this process runs on, and what it was asked to run.
pub struct Jdk {
    pub home: PathBuf,
    pub image: Image,
    pub libjava: CLibrary,
    pub launch: Launch,
    /// By the monotonic clock.
    pub started_at: i64,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// The one that has been installed.
pub fn jdk() -> &'static Jdk {
    JDK.get().expect("the JDK is open")
}

impl Jdk {
    /// Makes it the JDK of this process.
    pub fn install(self) -> &'static Jdk {
        JDK.get_or_init(|| self)
    }

    /// Names and values in turn. Of two with one name, the later counts.
    pub fn properties(&self) -> Vec<String> {
        let execution = match self.launch.vm.execution {
            Execution::Mixed => "mixed mode",
            Execution::Interpreted => "interpreted mode",
            Execution::Compiled => "compiled mode",
        };
        let user_libraries = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
        let own = [
            ("java.home", &*self.home.to_string_lossy()),
            ("sun.boot.library.path", &self.home.join("lib").to_string_lossy()),
            ("java.library.path", &format!("{user_libraries}/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib")),
            ("java.vm.specification.name", "Java Virtual Machine Specification"),
            ("java.vm.specification.vendor", "Oracle Corporation"),
            ("java.vm.specification.version", &RELEASE.to_string()),
            ("java.vm.name", "byval"),
            ("java.vm.vendor", "byval"),
            ("java.vm.version", env!("CARGO_PKG_VERSION")),
            ("java.vm.info", execution),
            ("jdk.debug", "release"),
            ("sun.java.launcher", "SUN_STANDARD"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.into_iter().chain(self.launch.properties.clone()).flat_map(|(name, value)| [name, value]).collect()
    }
}
