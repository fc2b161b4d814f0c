//! Rule N4: what annotation processors see of value classes, and what becomes of the code that they write.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use support::project::Project;
use support::{Program, run};

const PROCESSING: &str = "compile -cp tools -processor Boilerplate -d classes";

/// A project in which the processor has been compiled into `tools`.
fn project() -> Project {
    let project = Project::new(&[("tool/Boilerplate.java", include_str!("processors/Boilerplate.java"))]);
    let exports = ["api", "code", "parser", "tree", "util"]
        .map(|package| format!("--add-exports=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"));
    project.prints(&format!("compile {} -d tools tool/Boilerplate.java", exports.join(" ")), "");
    project
}

#[test]
fn processed_programs_run_flat_and_boxed() {
    let project = project();
    for program in Program::all_in("tests/processors/programs") {
        project.write("Main.java", &program.source);
        project.prints(&format!("{PROCESSING}/{} Main.java", program.name), "");
        let line = format!("-cp classes/{} Main", program.name);
        for mut command in [project.command(&line), project.jdk_command("java", &line)] {
            assert_eq!(program.judge(&run(&mut command)), Ok(()), "{command:?}");
        }
    }
}

#[test]
fn every_round_shows_a_value_class_as_it_was_written() {
    let project = project();
    project.write(
        "Main.java",
        r#"@Boilerplate.Show @Boilerplate.Source(name = "Made", text = "class Made {}")
        _ByValue class Main { int size = 5; String name = "five"; Unit unit = __MakeValue(); }
        _ByValue record Unit() {}"#,
    );
    let view = r#"Main(),size,name,unit in 4 trees, from [5, "five", __MakeValue()]"#;
    project.prints(&format!("{PROCESSING} Main.java"), &[view; 3].join("\n"));
}

#[test]
fn a_processor_can_ask_for_the_types_in_code_that_uses_implicit_members() {
    let project = project();
    project.write(
        "Main.java",
        r#"@Boilerplate.ShowTypes _ByValue class Main<T> {
            static void main() { Main<String> made = __MakeValue(); var copy = made.clone(); IO.println(copy); }
        }"#,
    );
    project.prints(&format!("{PROCESSING} Main.java"), "Main<java.lang.String> made\nMain<java.lang.String> copy");
    project.prints("-cp classes Main", "Main[]");
}

#[test]
fn a_source_that_javac_finds_by_itself_is_completed_too() {
    let project = project();
    project.write("src/Unit.java", "_ByValue class Unit { int n = 1; }");
    project.write("src/Late.java", "_ByValue class Late { int n = 2; }");
    project.write(
        "Main.java",
        "@Boilerplate.Build class Main { Unit unit; static void main() { IO.println(new Unit() + \" \" + new Late()); } }",
    );
    project.prints(&format!("{PROCESSING} -sourcepath src Main.java"), "");
    project.prints("-cp classes Main", "Unit[n=1] Late[n=2]");
}

#[test]
fn added_members_keep_the_rules_of_declarations() {
    let project = project();
    for (members, message) in [
        ("synchronized void lock() {}", "its methods cannot be synchronized"),
        ("volatile int seen;", "cannot be volatile"),
        ("int count = 0; void bump() { count++; }", "the fields of value class Main are final"),
    ] {
        project.write("Main.java", format!("@Boilerplate.Members(\"{members}\") _ByValue class Main {{}}"));
        project.fails(&format!("{PROCESSING} Main.java"), 1, message);
    }
}

#[test]
fn written_code_beside_generated_code_is_checked_as_ever() {
    let project = project();
    for (body, message) in [
        ("Unit none() { return null; }", "a value cannot be null"),
        ("boolean lacks() { return unit() == null; }", "a value is never null"),
        ("Object make() { return new Main(null); }", "a value cannot be null"),
    ] {
        let source = format!("@Boilerplate.Build class Main {{ Unit unit; {body} }} _ByValue record Unit() {{}}");
        project.write("Main.java", source);
        project.fails(&format!("{PROCESSING} Main.java"), 1, message);
    }
}
