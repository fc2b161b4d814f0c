//! Class-path wildcards: `lib/*` stands for the jars in `lib`.

use std::fs;

/// Replaces each `folder/*` by the jars there. One without jars stays as it is.
pub fn expand_wildcards(class_path: &str) -> String {
    let entries = class_path.split(':').flat_map(|entry| {
        let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'));
        folder.map(jars_in).filter(|jars| !jars.is_empty()).unwrap_or_else(|| vec![entry.to_owned()])
    });
    entries.collect::<Vec<_>>().join(":")
}

fn jars_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(if folder.is_empty() { "." } else { folder }).into_iter().flatten().flatten();
    let paths = entries.map(|entry| format!("{folder}{}", entry.file_name().display()));
    let mut jars: Vec<String> = paths.filter(|path| path.ends_with(".jar") || path.ends_with(".JAR")).collect();
    jars.sort();
    jars
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_the_jars_of_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b.jar", "a.JAR", "notes.txt"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let lib = folder.path().display();
        assert_eq!(expand_wildcards(&format!("x:{lib}/*::{lib}/b*")), format!("x:{lib}/a.JAR:{lib}/b.jar::{lib}/b*"));
        assert_eq!(expand_wildcards(&format!("{lib}/none/*")), format!("{lib}/none/*"));
    }
}
