//! byval as a stand-in for `java`: its forms, its options, signals, and what it says to bad input.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use support::project::{Project, expect_output};
use support::run;

#[test]
fn wrong_usage_exits_with_2() {
    let project = Project::new(&[]);
    project.fails("", 2, "Usage");
    project.fails("run", 2, "nothing to run");
    project.fails("run --fast Main", 2, "unknown option --fast");
    project.fails("-Xmxlots Main", 2, "-Xmxlots needs a size");
    project.fails("-Xmx900g Main", 2, "maximum heap size");
    project.fails("-javaagent:a.jar Main", 2, "agents are not supported");
    project.fails("@absent Main", 2, "absent");
    project.fails("compile", 2, "Usage");
    for command in ["run", "compile", "layout"] {
        project.fails(&format!("{command} Absent.java"), 2, "error: file not found: Absent.java");
    }
}

#[test]
fn bad_input_gets_one_message_and_exits_with_1() {
    let project = Project::compiled("class Main {} class Cut { void main() {} }");
    let cut = project.0.path().join("classes/Cut.class");
    fs::write(&cut, &fs::read(&cut).unwrap()[..50]).unwrap();
    fs::write(project.0.path().join("Wrong.java"), "class Wrong {\n int x = \"\"; }").unwrap();
    project.fails("run Wrong.java", 1, "Wrong.java:2: error:");
    project.fails("-cp classes Absent", 1, "Could not find or load main class Absent");
    project.fails("-cp classes Main", 1, "Main method not found in class Main");
    project.fails("-cp classes Cut", 1, "Truncated class file");
    project.fails("-jar absent.jar", 1, "absent.jar");
    project.fails("-jar Main.java", 1, "Main.java");
    project.fails("-m absent", 1, "Module absent not found");
}

#[test]
fn the_exit_status_is_the_programs() {
    let project = Project::compiled(
        "void main(String[] args) {
             assert args.length == 2 : \"two words\";
             System.exit(Integer.parseInt(args[0]));
         }",
    );
    project.fails("-cp classes Main 42", 42, "");
    project.fails("-cp classes Main x", 1, "Exception in thread \"main\" java.lang.NumberFormatException");
    project.fails("-cp classes -ea Main 0", 1, "AssertionError: two words\n\tat Main.main(Main.java:2)");
    project.fails("-cp classes -ea:... Main 0", 1, "AssertionError");
    project.prints("-cp classes -ea -da:Main Main 0", "");
}

#[test]
fn options_come_from_files_and_the_environment() {
    let project = Project::compiled(
        "void main(String[] args) { IO.println(System.getProperty(\"word\") + Arrays.toString(args)); }",
    );
    fs::write(project.0.path().join("options"), "-cp classes # where\n-Dword='a b' Main one").unwrap();
    project.prints("@options @two", "a b[one, @two]");
    for variable in ["JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS"] {
        expect_output(run(project.command("Main").env("CLASSPATH", "classes").env(variable, "-Dword=c")), "c[]");
    }
    let tuned = run(&mut project.command("-XX:+UseG1GC -Xshare:off -cp classes Main"));
    assert_eq!(tuned.stderr, "warning: ignoring -XX:+UseG1GC -Xshare:off, which byval has no use for\n");
    expect_output(tuned, "null[]");
}

#[test]
fn statistics_are_written_at_exit() {
    let project = Project::compiled("void main() { IO.println(new byte[5_000_000].length); System.gc(); }");
    project.prints("run --stats=stats.json -cp classes Main", "5000000");
    let stats: serde_json::Value =
        serde_json::from_slice(&fs::read(project.0.path().join("stats.json")).unwrap()).unwrap();
    assert!(stats["allocated_bytes"].as_u64() > Some(5_000_000) && stats["gc_count"].as_u64() > Some(0), "{stats}");
    assert!(stats["compiled_methods"].is_u64() && stats["deoptimizations"].is_u64(), "{stats}");
}

#[test]
fn jars_modules_and_wildcards() {
    let project = Project::new(&[
        ("module-info.java", "module app {}"),
        ("app/Main.java", "package app; class Main { static void main() { IO.println(lib.Name.of(Main.class)); } }"),
        (
            "lib/Name.java",
            "package lib;
             public class Name { public static String of(Class<?> c) { return c.getModule().getName(); } }",
        ),
        ("manifest", "Main-Class: app.Main\nClass-Path: lib.jar\n"),
    ]);
    project.jdk_tool("javac", "-d mods/app module-info.java app/Main.java lib/Name.java");
    project.jdk_tool("jar", "cfm app.jar manifest -C mods/app app");
    project.jdk_tool("jar", "cf lib.jar -C mods/app lib");
    project.prints("-jar app.jar", "null");
    project.prints("-cp * app.Main", "null");
    project.prints("-p mods -m app/app.Main", "app");
}

#[test]
fn modules_are_closed_until_opened() {
    let project = Project::compiled(
        "void main() throws Exception { IO.println(String.class.getDeclaredField(\"hash\").trySetAccessible()); }",
    );
    project.prints("-cp classes Main", "false");
    project.prints("--add-opens java.base/java.lang=ALL-UNNAMED -cp classes Main", "true");
}

#[test]
fn reflection_reads_a_field_first_thing() {
    let project =
        Project::compiled("void main() throws Exception { IO.println(Long.class.getField(\"SIZE\").get(null)); }");
    project.prints("-cp classes Main", "64");
}

#[test]
fn a_class_is_described_first_thing() {
    let project = Project::compiled("void main() { IO.println(ClassDesc.ofDescriptor(\"V\").displayName()); }");
    project.prints("-cp classes Main", "void");
}

#[test]
fn the_boot_class_path_and_modules_take_additions() {
    let project = Project::new(&[
        ("Main.java", "class Main { static void main() { IO.println(Main.class.getClassLoader()); } }"),
        (
            "patch/java/util/logging/Extra.java",
            "package java.util.logging; class Extra { void main() { IO.println(getClass().getModule()); } }",
        ),
    ]);
    project.jdk_tool("javac", "-d boot Main.java");
    project.prints("-Xbootclasspath/a:boot Main", "null");
    project.jdk_tool("javac", "--patch-module java.logging=patch -d patch patch/java/util/logging/Extra.java");
    project.prints("--patch-module java.logging=patch -m java.logging/java.util.logging.Extra", "module java.logging");
    project.fails("--patch-module java.base=patch Main", 1, "not supported for java.base");
}

#[test]
fn a_source_file_may_be_a_script_or_use_previews() {
    let project = Project::new(&[
        ("script", "#!/usr/bin/env byval\nvoid main() { IO.println(1); }"),
        ("Preview.java", "void main() { IO.println(300 instanceof byte); }"),
    ]);
    project.prints("--source 25 script", "1");
    project.prints("--enable-preview Preview.java", "false");
}

#[test]
fn a_crash_shows_the_java_stack() {
    let project = Project::compiled("void main() { MemorySegment.NULL.reinterpret(8).get(ValueLayout.JAVA_INT, 0); }");
    let outcome = run(&mut project.command("-Xint -cp classes Main"));
    assert!(outcome.stderr.contains("SIGSEGV") && outcome.stderr.contains("at Main.main(Main.java:1)"), "{outcome:?}");
    assert_eq!(outcome.status, None);
}

#[test]
fn a_child_jvm_is_byval() {
    let project = Project::compiled(
        "void main(String[] args) throws Exception {
             if (args.length == 0) {
                 String line = System.getProperty(\"java.home\") + \"/bin/java -cp classes Main child\";
                 new ProcessBuilder(\"sh\", \"-c\", line).inheritIO().start().waitFor();
             } else {
                 IO.println(System.getProperty(\"java.vm.name\"));
             }
         }",
    );
    project.prints("-cp classes Main", "byval");
    project.fails("-version", 0, "byval");
}

#[test]
fn signals_run_hooks_and_dump_threads() {
    let project = Project::compiled(
        "void main() throws Exception {
             Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println(\"hook\")));
             IO.println(\"ready\");
             Thread.sleep(300_000);
         }",
    );
    let mut child = project.command("-cp classes Main").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let send = |signal: &str| {
        expect_output(run(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id()))), "")
    };
    assert_eq!(lines.next().unwrap(), "ready");
    send("QUIT");
    assert!(lines.any(|line| line.contains("at Main.main(Main.java:")));
    send("TERM");
    assert!(lines.any(|line| line == "hook"));
    assert_eq!(child.wait().unwrap().code(), Some(143));
}
