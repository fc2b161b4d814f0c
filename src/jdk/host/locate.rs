//! Finds a JDK 25, even where the default `java` is another.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The release whose class library byval boots. The VM and the library share private fields, so no other will do.
pub const RELEASE: u32 = 25;

/// Where package managers and IDEs put JDKs, one to a subfolder. Relative ones are in the user's home folder.
const USUAL_FOLDERS: [&str; 9] = [
    "/usr/lib/jvm",
    "/usr/lib64/jvm",
    "/usr/java",
    ".local/share/byval",
    ".sdkman/candidates/java",
    ".jdks",
    ".local/share/mise/installs/java",
    "/opt/java",
    "/opt",
];

#[derive(Debug, thiserror::Error)]
#[error(
    "no JDK {RELEASE} found in JAVA_HOME, on PATH or in the usual folders, such as /usr/lib/jvm.\n\
     Install one (`apt install openjdk-{RELEASE}-jdk-headless`, `dnf install java-{RELEASE}-openjdk-devel` or \
     `conda install -c conda-forge openjdk={RELEASE}`), or set JAVA_HOME to yours."
)]
pub struct NoJdk;

/// The folder of the first JDK 25 among `JAVA_HOME`, `PATH` and the usual folders.
pub fn locate() -> Result<PathBuf, NoJdk> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path)
        .filter_map(|folder| Some(folder.join("java").canonicalize().ok()?.parent()?.join("..")));
    let installed =
        USUAL_FOLDERS.iter().flat_map(|folder| subfolders(&env::home_dir().unwrap_or_default().join(folder)));
    // Started as a JDK's `java`, byval keeps to that JDK.
    let own = env::args_os().next().map(PathBuf::from).filter(|program| program.ends_with("bin/java"));
    let named =
        own.map(|java| java.with_file_name("..")).into_iter().chain(env::var_os("JAVA_HOME").map(PathBuf::from));
    let mut candidates = named.chain(on_path).chain(installed);
    // A conda environment keeps its JDK in `lib/jvm`.
    candidates.find_map(|folder| as_jdk(&folder).or_else(|| as_jdk(&folder.join("lib/jvm")))).ok_or(NoJdk)
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Follows the link to `release`, which leads from a stand-in home to the JDK behind it.
fn as_jdk(folder: &Path) -> Option<PathBuf> {
    let release = folder.join("release");
    if !is_suitable(&fs::read_to_string(&release).ok()?) {
        return None;
    }
    let behind = fs::read_link(&release).ok().and_then(|target| Some(folder.join(target.parent()?)));
    let is_complete = |home: &PathBuf| home.join("lib/modules").is_file() && home.join("bin/javac").is_file();
    behind.into_iter().chain([folder.to_owned()]).find(is_complete)?.canonicalize().ok()
}

fn is_suitable(release: &str) -> bool {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""));
    version.and_then(|version| version.split(['.', '-', '+', '"']).next()?.parse().ok()) == Some(RELEASE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_jdk_of_the_right_release_is_taken() {
        for (version, has_javac, is_taken) in [
            ("25", true, true),
            ("25.0.3", true, true),
            ("25", false, false),
            ("17.0.25", true, false),
            ("250", true, false),
        ] {
            let home = tempfile::tempdir().unwrap();
            for file in ["lib/modules", if has_javac { "bin/javac" } else { "bin/java" }] {
                fs::create_dir(home.path().join(file).parent().unwrap()).unwrap();
                fs::write(home.path().join(file), "").unwrap();
            }
            fs::write(home.path().join("release"), format!("LIBC=\"gnu\"\nJAVA_VERSION=\"{version}\"\n")).unwrap();
            assert_eq!(as_jdk(home.path()).is_some(), is_taken, "{version}");
        }
    }
}
