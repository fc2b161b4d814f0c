//! The user's private folder for the built plugin and for compiled programs.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Error;

const OWNER_ONLY: u32 = 0o700;

/// An entry that nobody has used for this long is removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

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

    /// The folder of the entry with this name, which may not exist yet.
    pub fn entry(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Makes an entry's folder, and keeps other processes from filling it until the returned file is dropped.
    pub fn lock(&self, entry: &Path) -> Result<File, Error> {
        self.remove_unused(entry);
        let locked = || {
            fs::create_dir_all(entry)?;
            let folder = File::open(entry)?;
            folder.lock()?;
            Ok(folder)
        };
        locked().map_err(Error::io("write to", entry))
    }

    /// Best effort: what cannot be removed only takes room.
    fn remove_unused(&self, except: &Path) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let idle = entry.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
            if matches!(idle, Ok(Ok(idle)) if idle > KEPT_FOR) && entry.path() != except {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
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
