//! The limits that control groups put on this process, in either version of the hierarchy.

use std::fs;
use std::path::{Path, PathBuf};

/// The tightest limits of the process's groups and their ancestors.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub memory_bytes: Option<usize>,
    /// The quota of processor time, rounded up to whole processors.
    pub processors: Option<usize>,
}

impl Limits {
    /// Asks the kernel. A limit that cannot be read is none.
    pub fn of_this_process() -> Limits {
        let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        Limits::read(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"))
    }

    fn read(groups: &str, mounts: &str) -> Limits {
        let tightest = |controller, limit_of: fn(&Path) -> Option<usize>| {
            folders(controller, groups, mounts).iter().filter_map(|folder| limit_of(folder)).min()
        };
        Limits { memory_bytes: tightest("memory", memory_bytes), processors: tightest("cpu", processors) }
    }
}

/// The folders of the process's group for a controller, and of as many of its ancestors as are mounted.
fn folders(controller: &str, groups: &str, mounts: &str) -> Vec<PathBuf> {
    let names_controller = |list: &str| list.split(',').any(|name| name == controller);
    // Each line is `NUMBER:CONTROLLERS:GROUP`. Version 2 has one, which lists no controllers.
    let memberships = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let in_version_1 = memberships().find(|&(controllers, _)| names_controller(controllers));
    let Some((_, group)) = in_version_1.or_else(|| memberships().find(|(controllers, _)| controllers.is_empty()))
    else {
        return Vec::new();
    };
    let mut folders = Vec::new();
    for mount in mounts.lines().filter(|line| line.contains("cgroup")).filter_map(Mount::parse) {
        let has_controller = match in_version_1 {
            Some(_) => mount.file_system == "cgroup" && names_controller(mount.options),
            None => mount.file_system == "cgroup2",
        };
        if has_controller {
            // A container may be told the group's name on the host, and be shown only that group.
            let inner = Path::new(group).strip_prefix(mount.root).unwrap_or(Path::new(""));
            folders.extend(inner.ancestors().map(|ancestor| Path::new(mount.point).join(ancestor)));
        }
    }
    folders
}

/// A line of `mountinfo`.
struct Mount<'a> {
    /// The folder of the file system that appears at `point`.
    root: &'a str,
    point: &'a str,
    file_system: &'a str,
    options: &'a str,
}

impl Mount<'_> {
    fn parse(line: &str) -> Option<Mount<'_>> {
        let (place, kind) = line.split_once(" - ")?;
        let mut place = place.split(' ');
        let mut kind = kind.split(' ');
        Some(Mount { root: place.nth(3)?, point: place.next()?, file_system: kind.next()?, options: kind.nth(1)? })
    }
}

/// A word of a file. No limit is written as `max` or `-1`, which give `None`.
fn number(group: &Path, file: &str, position: usize) -> Option<usize> {
    fs::read_to_string(group.join(file)).ok()?.split_whitespace().nth(position)?.parse().ok()
}

fn memory_bytes(group: &Path) -> Option<usize> {
    number(group, "memory.max", 0).or_else(|| number(group, "memory.limit_in_bytes", 0))
}

fn processors(group: &Path) -> Option<usize> {
    let quota = number(group, "cpu.max", 0).or_else(|| number(group, "cpu.cfs_quota_us", 0))?;
    let period = number(group, "cpu.max", 1).or_else(|| number(group, "cpu.cfs_period_us", 0))?;
    Some(quota.div_ceil(period.max(1)).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `TOP` in `mounts` stands for the folder that holds the files.
    fn limits(files: &[(&str, &str)], groups: &str, mounts: &str) -> Limits {
        let top = tempfile::tempdir().unwrap();
        for (file, text) in files {
            let file = top.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        Limits::read(groups, &mounts.replace("TOP", top.path().to_str().unwrap()))
    }

    #[test]
    fn the_tightest_ancestor_counts_and_a_quota_is_rounded_up() {
        let files = [
            ("a/memory.max", "5000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/cpu.max", "400000 100000\n"),
            ("a/b/cpu.max", "150000 100000\n"),
            ("cpu.max", "max 100000\n"),
        ];
        let mounts = "30 20 0:26 / TOP rw shared:4 - cgroup2 cgroup2 rw\n";
        assert_eq!(limits(&files, "0::/a/b\n", mounts), Limits { memory_bytes: Some(5000), processors: Some(2) });
        assert_eq!(limits(&files, "0::/\n", mounts), Limits::default());
    }

    #[test]
    fn version_1_has_a_hierarchy_for_each_controller() {
        let files = [
            ("m/inner/memory.limit_in_bytes", "700\n"),
            ("c/cpu.cfs_quota_us", "250000\n"),
            ("c/cpu.cfs_period_us", "100000\n"),
            ("c/inner/cpu.cfs_quota_us", "-1\n"),
        ];
        let groups = "6:cpuset:/\n5:cpu,cpuacct:/box/inner\n4:memory:/box/inner\n0::/\n";
        let mounts = "1 0 0:1 /box TOP/m rw - cgroup cgroup rw,memory\n\
                      2 0 0:2 /box TOP/c rw - cgroup cgroup rw,cpu,cpuacct\n";
        assert_eq!(limits(&files, groups, mounts), Limits { memory_bytes: Some(700), processors: Some(3) });
    }
}
