//! What the compiler writes for JVMs that know nothing of values, old ones included.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;
use std::path::Path;

use support::project::{Project, expect_output};
use support::run;

/// In the Java of release 8, with both annotations and every generated member.
const PROGRAM: &str = r#"package app;
public class Main {
    @byval.ByValue static class Point { double x; @byval.Boxed Point next; private Point(double x) { this.x = x; next = null; } }
    public static void main(String[] args) {
        Point[][] grid = new Point[1][1];
        System.out.println(grid[0][0] + " " + (grid[0][0] == new Point(0)) + " " + new Point(0).hashCode());
        try {
            Point next = grid[0][0].next;
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }
}"#;

const OUTPUT: &str = "Point[x=0.0, next=null] true 0\nvalue class app.Main$Point cannot be null";

fn major_version(class: &Path) -> u16 {
    let bytes = fs::read(class).unwrap();
    u16::from_be_bytes([bytes[6], bytes[7]])
}

#[test]
fn no_class_is_newer_than_its_release() {
    let project = Project::new(&[("Main.java", PROGRAM)]);
    for (options, major) in [("--release 8", 52), ("--release 11", 55), ("-source 11 -target 17", 61)] {
        project.prints(&format!("compile {options} -d {major} Main.java"), "");
        for class in ["app/Main", "app/Main$Point", "app/Main$Point$byval", "byval/Boxed", "byval/ByValue"] {
            assert!(major_version(&project.path(&format!("{major}/{class}.class"))) <= major, "{class}, {options}");
        }
        expect_output(run(&mut project.jdk_command("java", &format!("-cp {major} app.Main"))), OUTPUT);
    }
}

#[test]
fn a_refused_null_names_the_value_class_when_values_are_boxed() {
    Project::compiled(PROGRAM).prints("run --boxed -cp classes app.Main", OUTPUT);
}
