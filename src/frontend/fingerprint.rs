//! A hash of texts and files, for telling whether anything that went into a cache entry has changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What stands for a file that cannot be read: its coming back is a change as well.
const ABSENT: &[u8] = b"absent";

#[derive(Default, Clone)]
pub struct Fingerprint(blake3::Hasher);

impl Fingerprint {
    /// The length goes in too, so that no two lists of parts hash alike by running together.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(&bytes.len().to_le_bytes()).update(bytes);
        self
    }

    pub fn path(&mut self, path: &Path) -> &mut Self {
        self.bytes(path.as_os_str().as_encoded_bytes())
    }

    /// Adds a file without reading it. Every write moves its status time, which no tool can set back.
    pub fn stamp(&mut self, file: &Path) -> &mut Self {
        self.path(file);
        match fs::metadata(file) {
            Ok(status) => {
                let stamp = [status.size(), status.ino(), status.ctime() as u64, status.ctime_nsec() as u64];
                self.bytes(stamp.map(u64::to_le_bytes).as_flattened())
            }
            Err(_) => self.bytes(ABSENT),
        }
    }

    /// Adds the name and the stamp of every file under a folder.
    pub fn tree(&mut self, folder: &Path) -> &mut Self {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => self.tree(&entry.path()),
                _ => self.stamp(&entry.path()),
            };
        }
        self
    }

    /// 128 bits, as a file name.
    pub fn finish(&self) -> String {
        self.0.finalize().to_hex()[..32].to_owned()
    }
}
