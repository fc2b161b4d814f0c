//! The folder that programs see as `java.home`: links to all of the JDK, except that `bin/java` is byval. Test runners
//! and benchmark harnesses start their child JVMs from there, often through a shell, and so get byval again.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::frontend;

/// Makes the folder, unless the cache has it.
pub fn java_home(jdk_home: &Path) -> io::Result<PathBuf> {
    let byval = env::current_exe()?;
    let key = blake3::hash(format!("{}\0{}", jdk_home.display(), byval.display()).as_bytes());
    let entry = || frontend::cache_entry(&format!("home-{}", &key.to_hex()[..16])).map_err(io::Error::other);
    let home = entry()?;
    let check = || home.join("bin/java").symlink_metadata().map(drop);
    if check().is_err() {
        let draft = tempfile::tempdir_in(home.with_file_name(""))?;
        link_all(jdk_home, draft.path(), "bin")?;
        link_all(&jdk_home.join("bin"), &draft.path().join("bin"), "java")?;
        symlink(byval, draft.path().join("bin/java"))?;
        // Another process may have got there first.
        fs::rename(draft.path(), &home).or_else(|error| check().or(Err(error)))?;
        // Only a folder that exists can be kept in the cache.
        return entry();
    }
    Ok(home)
}

fn link_all(from: &Path, to: &Path, except: &str) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name != except {
            symlink(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}
