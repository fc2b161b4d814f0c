//! The stress modes: each does what it says, repeats itself for a seed, and leaves the results of the workloads alone.
//! A share of the workloads runs under one mode; `BYVAL_STRESS=SEED` runs all of them under all three.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;

use support::project::{Project, expect_output};
use support::{Program, byval, run};

const SUM: &str = "
public class Main {
    _ByValue record Entry(int key, int[] cell) {}

    static int weigh(Entry[] entries, int at) { return entries[at & 7].key() + entries[at & 7].cell().length; }

    public static void main(String[] args) {
        Entry[] entries = new Entry[8];
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            entries[i & 7] = new Entry(i, new int[2]);
            for (int j = 0; j < 4; j++) sum += weigh(entries, i);
        }
        System.out.println(sum);
    }
}";

#[test]
fn each_mode_has_its_effect_and_a_seed_repeats_it() {
    let project = Project::compiled(SUM);
    let count = |options: &str, counter: &str| {
        project.prints(&format!("{options} --stats=stats.json -cp classes Main"), "800120000");
        let stats: serde_json::Value = serde_json::from_slice(&fs::read(project.path("stats.json")).unwrap()).unwrap();
        stats[counter].as_u64().unwrap()
    };
    for (mode, counter) in [("gc", "gc_count"), ("deopt", "deoptimizations"), ("jit", "compiled_methods")] {
        let counts = [1, 1, 2, 3, 4].map(|seed| count(&format!("--stress={mode}:{seed}"), counter));
        // The library's own threads allocate too, and may shift the collections.
        assert!(mode == "gc" || counts[0] == counts[1], "{mode}: {counts:?}");
        assert!(counts.iter().any(|&other| other != counts[0]), "{mode}: {counts:?}");
        assert!(counts.iter().max() > Some(&count("--jit=wait", counter)), "{mode}: {counts:?}");
    }
}

#[test]
fn small_workloads_keep_their_checksums() {
    let folders = ["values", "more-values", "plain"].map(|name| Program::all_in(&format!("benches/race/{name}")));
    let workloads: Vec<&Program> = folders.iter().flatten().filter(|each| !each.stress_flags().is_empty()).collect();
    let classes = tempfile::tempdir().unwrap();
    let sources = workloads.iter().map(|workload| &workload.path);
    expect_output(run(byval().args(["compile", "-d"]).arg(classes.path()).args(sources)), "");
    for workload in workloads {
        let checksum = |option: &str| {
            let outcome = run(byval().args([option, "-cp"]).arg(classes.path()).args([&workload.name, "1", "small"]));
            assert_eq!(outcome.status, Some(0), "{} with {option}: {}", workload.name, outcome.stderr);
            outcome.stdout.split_whitespace().last().expect("a round ends in its checksum").to_owned()
        };
        let expected = checksum("-Xint");
        for flag in workload.stress_flags() {
            assert_eq!(checksum(&flag), expected, "{} with {flag}", workload.name);
        }
    }
}
