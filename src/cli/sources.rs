//! Tells a source program from the name of a class.

use std::fs;
use std::io::Read;
use std::path::Path;

/// As much of a `#!` line as the kernel reads.
const FIRST_LINE_BYTES: u64 = 256;

/// Whether a word names a source file. With any ending but `.java` it must exist, since `acme.Java` may be a class.
pub fn is_source(path: &Path) -> bool {
    match path.extension() {
        Some(extension) if extension == "java" => true,
        Some(extension) if extension.eq_ignore_ascii_case("java") => path.is_file(),
        _ => is_script(path),
    }
}

/// Whether this is a file whose `#!` line names byval or java. A shell script may have the name of the class it starts.
fn is_script(path: &Path) -> bool {
    // Reading a pipe or a terminal would wait, and take what is not ours.
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let is_read = fs::File::open(path).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let line = start.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    is_read && line.starts_with("#!") && (line.contains("byval") || line.contains("java"))
}
