//! The shape of the source tree, as `docs/architecture.md` gives it.

use std::collections::BTreeMap;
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
            let higher =
                names_after(&text, "crate::").into_iter().find(|&name| folders[..level].iter().any(|it| it == name));
            assert_eq!(higher, None, "{} imports a folder above its own", path.display());
        }
    }
}

#[test]
fn every_file_opens_with_what_it_is_for() {
    for path in sources(&Path::new(ROOT).join("src")) {
        assert!(fs::read_to_string(&path).unwrap().starts_with("//! "), "{}", path.display());
    }
}

/// The names that follow a prefix in a text, each of a group in braces included.
fn names_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in text.split(prefix).skip(1) {
        let group = rest.strip_prefix('{').and_then(|group| group.split(';').next());
        for path in group.map_or(vec![rest], |group| group.split(',').collect()) {
            names.extend(path.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next());
        }
    }
    names
}

/// For each file or folder in a module, which of its siblings it imports.
fn imports_within(module: &str) -> BTreeMap<String, Vec<String>> {
    let folder = Path::new(ROOT).join("src").join(module.replace("::", "/"));
    let mut imports = BTreeMap::<String, Vec<String>>::new();
    for path in sources(&folder) {
        let mut inner: Vec<String> = path
            .strip_prefix(&folder)
            .unwrap()
            .with_extension("")
            .iter()
            .map(|part| part.display().to_string())
            .collect();
        inner.pop_if(|last| last == "mod");
        let Some(member) = inner.first() else { continue };
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod").next().unwrap();
        let mut names = names_after(code, &format!("crate::{module}::"));
        names.extend(names_after(code, &"super::".repeat(inner.len())));
        imports
            .entry(member.clone())
            .or_default()
            .extend(names.into_iter().filter(|name| name != member).map(String::from));
    }
    imports
}

fn assert_no_circles_within(module: &str) {
    let mut left = imports_within(module);
    for member in left.keys() {
        if Path::new(ROOT).join("src").join(module.replace("::", "/")).join(member).is_dir() {
            assert_no_circles_within(&format!("{module}::{member}"));
        }
    }
    while let Some(lowest) = left.keys().find(|&member| left[member].iter().all(|name| !left.contains_key(name))) {
        left.remove(&lowest.clone());
    }
    assert!(left.is_empty(), "imports run in a circle in {module}, among {:?}", left.keys());
}

#[test]
fn imports_run_one_way_inside_jdk() {
    assert_no_circles_within("jdk");
}
