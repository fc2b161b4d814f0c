//! The user's private folder for the built plugin and for compiled programs.
//!
//! Each entry is a folder. A process that uses one holds a shared lock on the folder until it ends, and an entry is
//! removed only under an exclusive lock. Those who would fill an entry take turns by a lock on a file within it.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::Error;

const OWNER_ONLY: u32 = 0o700;

/// An entry that nobody has used for this long is removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const FILLING_LOCK: &str = "lock";

/// The locked folders of the entries that this process uses.
static IN_USE: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

/// A folder of entries that is known to be the user's own.
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// Opens `$XDG_CACHE_HOME/byval`, or a folder among the temporary files if that cannot be written.
    pub fn open() -> Result<Self, Error> {
        let process = Path::new("/proc/self");
        let user = fs::metadata(process).map_err(Error::io("read", process))?.uid();
        let usual = dirs::cache_dir().map(|folder| folder.join("byval"));
        if let Some(root) = usual.filter(|root| claim(root, user).is_ok()) {
            return Ok(Self { root });
        }
        let root = std::env::temp_dir().join(format!("byval-cache-{user}"));
        claim(&root, user).map_err(Error::io("use the cache folder", &root))?;
        Ok(Self { root })
    }

    /// The folder of the entry with this name, which may not exist yet. If it does, it stays while this process runs.
    pub fn entry(&self, name: &str) -> PathBuf {
        let entry = self.root.join(name);
        let _absent = keep(&entry);
        entry
    }

    /// If a file is in the cache, its entry stays while this process runs.
    pub fn keep_entry_of(&self, file: &Path) {
        if let Some(name) = file.strip_prefix(&self.root).ok().and_then(|inner| inner.iter().next()) {
            let _absent = keep(&self.root.join(name));
        }
    }

    /// Makes an entry's folder, and keeps other processes from filling it until the returned file is dropped.
    pub fn lock(&self, entry: &Path) -> Result<File, Error> {
        let locked = || {
            fs::create_dir_all(entry)?;
            keep(entry)?;
            self.remove_unused();
            let lock = File::options().create(true).append(true).open(entry.join(FILLING_LOCK))?;
            lock.lock()?;
            Ok(lock)
        };
        locked().map_err(Error::io("write to", entry))
    }

    fn remove_unused(&self) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            // What cannot be removed only takes room.
            let _in_use = remove_if_unused(&entry.path());
        }
    }
}

/// Marks an entry as used, now and until the process ends.
pub fn keep(entry: &Path) -> io::Result<()> {
    let folder = File::open(entry)?;
    folder.lock_shared()?;
    // Whoever had the lock may have removed the folder, and another process may have made a new one.
    if fs::metadata(entry)?.ino() != folder.metadata()?.ino() {
        return keep(entry);
    }
    folder.set_modified(SystemTime::now())?;
    IN_USE.lock().insert(entry.to_owned(), folder);
    Ok(())
}

fn remove_if_unused(entry: &Path) -> io::Result<()> {
    let is_idle = || {
        let status = fs::metadata(entry)?;
        io::Result::Ok(status.is_dir() && status.modified()?.elapsed().is_ok_and(|idle| idle > KEPT_FOR))
    };
    if !is_idle()? {
        return Ok(());
    }
    let folder = File::open(entry)?;
    folder.try_lock()?;
    // A short run may have come and gone before the lock was taken.
    if is_idle()? {
        // Under another name, what a kill leaves of it is never taken for an entry.
        let remains = entry.with_file_name(format!("removed-{}", folder.metadata()?.ino()));
        fs::rename(entry, &remains)?;
        fs::remove_dir_all(remains)?;
    }
    Ok(())
}

/// Marks a folder as used just now.
pub fn touch(folder: &Path) -> io::Result<()> {
    File::open(folder)?.set_modified(SystemTime::now())
}

/// Makes sure that the folder exists, is the user's alone, and can be written: its classes will be run.
fn claim(root: &Path, user: u32) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(root)?;
    let metadata = fs::metadata(root)?;
    if metadata.uid() != user || fs::symlink_metadata(root)?.uid() != user {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & OWNER_ONLY != OWNER_ONLY {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    if metadata.mode() & 0o777 != OWNER_ONLY {
        fs::set_permissions(root, Permissions::from_mode(OWNER_ONLY))?;
    }
    touch(root)
}
