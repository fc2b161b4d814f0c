//! Runs the program once, and reads what that cost.

use std::env;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempDir, TempPath};

use super::Plan;
use crate::platform::process::wait_with_peak_memory;
use crate::report::layout::Layouts;
use crate::report::{Error, Result};

/// The caches are fixed, so that figures from different computers can be compared.
const CALLGRIND: [&str; 8] = [
    "--quiet",
    "--tool=callgrind",
    "--cache-sim=yes",
    "--instr-atstart=no",
    "--smc-check=all-non-file",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
];
pub const CACHE_NOTE: &str =
    "Valgrind simulates a 32 KB L1 and an 8 MB last-level cache, from main on and without the JIT's own work.";
pub const NO_VALGRIND: &str = "No cache figures: --cache needs valgrind. Install it with `apt install valgrind`, \
                               `dnf install valgrind` or `conda install -c conda-forge valgrind`.";
/// How much of a failed run's standard error is shown.
const COMPLAINT_LINES: usize = 12;

/// The three ways to run a program: on byval with flat values, on byval with boxes, and on HotSpot.
#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Flat,
    Boxed,
    HotSpot,
}

impl Machine {
    pub const ALL: [Machine; 3] = [Machine::Flat, Machine::Boxed, Machine::HotSpot];

    pub fn name(self) -> &'static str {
        ["flat", "boxed", "HotSpot"][self as usize]
    }

    fn byval_arguments(self) -> &'static [&'static str] {
        if self == Machine::Boxed { &["run", "--boxed"] } else { &["run"] }
    }
}

/// What one run has cost and printed.
pub struct Run {
    pub seconds: f64,
    pub peak_memory_bytes: u64,
    pub heap: Heap,
    /// It waits on disk, since the memory of a parent counts towards the peak of its children.
    pub output: TempPath,
}

/// A part of what `--stats` writes.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Heap {
    pub allocated_bytes: u64,
    pub gc_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CacheMisses {
    pub instructions: u64,
    pub l1_misses: u64,
    pub last_level_misses: u64,
}

pub fn has_valgrind() -> bool {
    Command::new("valgrind").arg("--version").output().is_ok_and(|output| output.status.success())
}

fn byval() -> Result<PathBuf> {
    env::current_exe().map_err(Error::io("find", "byval".as_ref()))
}

/// A VM never returns to its caller, so this one gets a process of its own.
pub fn layouts(plan: &Plan<'_>) -> Result<Layouts> {
    let byval = byval()?;
    let subject = plan.subject;
    let mut command = Command::new(&byval);
    command.args(["layout", "--json", "--class-path", &subject.class_path()]).arg(&subject.root);
    let output = command.stderr(Stdio::inherit()).output().map_err(Error::io("start", &byval))?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::Explained("the classes cannot be laid out".to_owned()))
}

/// Runs the program in child processes, whose logs go to a folder that it removes.
pub struct Runner<'a> {
    plan: &'a Plan<'a>,
    scratch: TempDir,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Runner<'a>> {
        Ok(Runner { plan, scratch: tempfile::tempdir().map_err(Error::io("write to", &env::temp_dir()))? })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Reads a file that a run has left, and removes it, lest it be taken for the next one's.
    fn take(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name);
        fs::read(&path).and_then(|bytes| fs::remove_file(&path).map(|()| bytes)).map_err(Error::io("read", &path))
    }

    pub fn time(&self, machine: Machine) -> Result<Run> {
        let log = self.path("heap");
        let is_hotspot = machine == Machine::HotSpot;
        let mut command = Command::new(if is_hotspot { self.plan.jdk_home.join("bin/java") } else { byval()? });
        if is_hotspot {
            command.arg(format!("-Xlog:gc,gc+exit,gc+heap+exit:file=\"{}\":none", log.display()));
        } else {
            command.args(machine.byval_arguments()).arg("--stats").arg(log);
        }
        let run = self.execute(machine, command)?;
        let log = self.take("heap")?;
        let heap = if is_hotspot {
            parse_hotspot_log(&String::from_utf8_lossy(&log))
        } else {
            serde_json::from_slice(&log).map_err(|error| Error::Explained(format!("bad statistics: {error}")))?
        };
        Ok(Run { heap, ..run })
    }

    /// The JIT compiles on the thread that asks, since valgrind runs only one thread at a time.
    pub fn simulate(&self, machine: Machine) -> Result<CacheMisses> {
        let mut command = Command::new("valgrind");
        command.args(CALLGRIND).arg(format!("--callgrind-out-file={}", self.path("counts").display()));
        command.arg(byval()?).args(machine.byval_arguments()).args(["--callgrind", "--jit=wait"]);
        self.execute(machine, command)?;
        let counts = parse_callgrind(&String::from_utf8_lossy(&self.take("counts")?));
        counts.ok_or_else(|| Error::Explained("valgrind wrote no totals".to_owned()))
    }

    fn execute(&self, machine: Machine, mut command: Command) -> Result<Run> {
        let file = || NamedTempFile::new_in(&self.scratch).map_err(Error::io("write to", self.scratch.path()));
        let (stdout, output) = file()?.into_parts();
        let (stderr, complaints) = file()?.into_parts();
        command.args(&self.plan.command).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let start = Instant::now();
        let ended = command.spawn().and_then(wait_with_peak_memory);
        let (status, peak_memory_bytes) = ended.map_err(Error::io("run", command.get_program().as_ref()))?;
        let seconds = start.elapsed().as_secs_f64();
        if !status.success() {
            let stderr = String::from_utf8_lossy(&fs::read(complaints).unwrap_or_default()).into_owned();
            let lines: String = stderr.lines().take(COMPLAINT_LINES).map(|line| format!("\n  {line}")).collect();
            return Err(Error::Explained(format!("the {} run failed ({status}){lines}", machine.name())));
        }
        Ok(Run { seconds, peak_memory_bytes, heap: Heap::default(), output })
    }
}

/// What was allocated is what the pauses freed, as in `Pause Young 24M->2M(64M)`, and what is `used` at the end.
fn parse_hotspot_log(log: &str) -> Heap {
    let bytes = |text: &str| {
        let (digits, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
        Some(digits.parse::<u64>().ok()? << (10 * "BKMG".find(unit.chars().next()?)?))
    };
    let freed = |line: &str| {
        let (before, after) = line.split_whitespace().find_map(|word| word.split_once("->"))?;
        Some(bytes(before)?.saturating_sub(bytes(after)?))
    };
    let pauses: Vec<u64> = log.lines().filter(|line| line.contains("Pause")).filter_map(freed).collect();
    let used =
        log.lines().filter(|line| line.contains(" total ")).filter_map(|line| bytes(line.split_once("used ")?.1));
    Heap { allocated_bytes: pauses.iter().sum::<u64>() + used.sum::<u64>(), gc_count: pauses.len() as u64 }
}

/// The totals leave out zeros at their end.
fn parse_callgrind(profile: &str) -> Option<CacheMisses> {
    let words = |key| profile.lines().find_map(|line| line.strip_prefix(key)).map(str::split_whitespace);
    let totals: Vec<(&str, &str)> = words("events:")?.zip(words("totals:")?).collect();
    let sum = |events: &[&str]| {
        totals
            .iter()
            .filter(|(event, _)| events.contains(event))
            .filter_map(|(_, count)| count.parse::<u64>().ok())
            .sum()
    };
    let l1_misses = sum(&["D1mr", "D1mw"]);
    let last_level_misses = sum(&["DLmr", "DLmw"]);
    Some(CacheMisses { instructions: sum(&["Ir"]), l1_misses, last_level_misses })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hotspot_allocated_what_it_freed_and_what_is_left() {
        let log = "Using Serial\n\
                   GC(0) Pause Young (Allocation Failure) 24M->2M(64M) 1.2ms\n\
                   GC(1) Pause Full (System.gc()) 12M->4M(64M) 3.0ms\n\
                   Heap\n DefNew     total 19648K, used 1024K [0x1, 0x2)\n  eden space 17472K,   5% used [0x1)\n \
                   Tenured    total 43712K, used 4096K [0x3, 0x4)\n Metaspace       used 70K, committed 320K\n";
        assert_eq!(parse_hotspot_log(log), Heap { allocated_bytes: 35 << 20, gc_count: 2 });
    }

    #[test]
    fn data_misses_are_reads_and_writes() {
        let profile = "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n\ntotals: 900 80 70 6 50 4 3 2\n";
        assert_eq!(
            parse_callgrind(profile),
            Some(CacheMisses { instructions: 900, l1_misses: 54, last_level_misses: 2 })
        );
    }
}
