//! The shape of the source tree, as `docs/architecture.md` gives it.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folders in the page's map, from the top.
fn folders() -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    page.lines().filter_map(|line| Some(line.strip_prefix("| [`")?.split_once("`](../src/")?.0.to_owned())).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn the_map_has_every_folder() {
    let entries = fs::read_dir(Path::new(ROOT).join("src")).unwrap().map(|entry| entry.unwrap());
    let mut present: Vec<String> =
        entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().display().to_string()).collect();
    let mut mapped = folders();
    present.sort();
    mapped.sort();
    assert_eq!(present, mapped);
}

#[test]
fn a_folder_imports_only_those_below_it() {
    let folders = folders();
    for (level, folder) in folders.iter().enumerate() {
        for path in sources(&Path::new(ROOT).join("src").join(folder)) {
            let text = fs::read_to_string(&path).unwrap();
            for path_after_crate in text.split("crate::").skip(1) {
                let group = path_after_crate.strip_prefix('{').and_then(|group| group.split('}').next());
                let names = group.map_or(vec![path_after_crate], |group| group.split(',').map(str::trim).collect());
                let mut heads = names.iter().filter_map(|name| name.split(|c: char| !c.is_alphanumeric()).next());
                let higher = heads.find(|head| folders[..level].iter().any(|higher| higher == head));
                assert_eq!(higher, None, "{} imports a folder above its own", path.display());
            }
        }
    }
}

#[test]
fn every_file_opens_with_what_it_is_for() {
    for path in sources(&Path::new(ROOT).join("src")) {
        assert!(fs::read_to_string(&path).unwrap().starts_with("//! "), "{}", path.display());
    }
}
