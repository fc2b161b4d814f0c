//! Checks what the samples' comments promise. `programs.rs` checks what they print.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use support::project::Project;
use support::{Outcome, run};

/// Runs a sample in an empty folder, and returns the bytes that it allocates too.
fn run_sample(folder: &Project, name: &str, arguments: &[&str]) -> (Outcome, u64) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/{name}.java"));
    let outcome = run(folder.command("run --stats=stats.json").arg(source).args(arguments));
    assert_eq!(outcome.status, Some(0), "{name}: {outcome:?}");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1 + arguments.len(), "{name} writes a file unasked");
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(folder.path("stats.json")).unwrap()).unwrap();
    (outcome, stats["allocated_bytes"].as_u64().unwrap())
}

/// Enough for starting the class library. Each sample would need several times this for boxes.
const SPARE_BYTES: u64 = 3 << 20;

#[test]
fn values_are_not_allocated() {
    let arrays_and_strings = [
        ("Mandelbrot", 0),
        ("SeveralResults", 0),
        ("Dispatch", 0),
        ("Money", 16_000_000),
        ("Cursors", 2 * 4_100_000),
        ("FlatList", 18 << 20),
    ];
    for (name, needed) in arrays_and_strings {
        let (_, allocated) = run_sample(&Project::new(&[]), name, &[]);
        assert!(allocated < needed + SPARE_BYTES, "{name} allocates {allocated} bytes");
    }
}

#[test]
fn values_take_the_room_of_ints() {
    let (outcome, _) = run_sample(&Project::new(&[]), "Layouts", &[]);
    assert_eq!(outcome.stderr, "objects: 20 bytes a point\nints: 8 bytes a point\nvalues: 8 bytes a point\n");
}

#[test]
fn the_ray_tracer_writes_a_picture_only_when_asked() {
    let folder = Project::new(&[]);
    run_sample(&folder, "RayTracer", &[]);
    let (_, allocated) = run_sample(&folder, "RayTracer", &["spheres.ppm"]);
    let file = fs::read(folder.path("spheres.ppm")).unwrap();
    let (pixels, _) = file.strip_prefix(b"P6\n1280 720\n255\n").unwrap().as_chunks::<3>();
    assert_eq!(pixels.len(), 1280 * 720);
    assert!(BTreeSet::from_iter(pixels).len() > 1000, "the picture is shaded");
    let [red, green, blue] = pixels[300 * 1280 + 640];
    assert!(red > green && red > blue, "the red sphere is in the middle");
    assert!(allocated < file.len() as u64 + SPARE_BYTES, "tracing allocates {allocated} bytes");
}
