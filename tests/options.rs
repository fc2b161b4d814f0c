//! Where options come from, and the flags of HotSpot that change what a program does.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use support::project::{Project, expect_output};
use support::run;

const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// Prints the properties that its arguments name.
const PROPERTIES: &str =
    "void main(String[] names) { for (String name : names) IO.println(System.getProperty(name)); }";

/// Runs a line on byval, and on HotSpot to show that the expectation is right.
#[track_caller]
fn both_print(project: &Project, variables: &[(&str, &OsStr)], line: &str, expected: &str) {
    for mut command in [project.command(line), project.jdk_command("java", line)] {
        expect_output(run(command.envs(variables.iter().copied())), expected);
    }
}

#[test]
fn variables_have_quotes_and_no_escapes() {
    let project = Project::compiled(PROPERTIES);
    let text = OsStr::from_bytes(b"-Da='\\d+ \\w' -Dlatin=\xe9 -Db=\"c:\\new\\\"#' \"'\t-Dc='1\n2'");
    for variable in VARIABLES {
        both_print(&project, &[(variable, text)], "-cp classes Main a b c", "\\d+ \\w\nc:\\new\\# \"\n1\n2");
    }
}

#[test]
fn later_sources_of_options_override_earlier_ones() {
    let project = Project::compiled(PROPERTIES);
    project.write("arguments", "-Dc=file -Dd=file # -Dc=comment");
    project.write("options", "-Dd='\\vm' -De=vm\n-Df=vm");
    let variables = [
        ("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool".as_ref()),
        ("JDK_JAVA_OPTIONS", "-Db=launcher -Dc=launcher @arguments".as_ref()),
        ("_JAVA_OPTIONS", "-Df=last".as_ref()),
    ];
    let line = "-XX:VMOptionsFile=options -De=line -Df=line -cp classes Main a b c d e f";
    both_print(&project, &variables, line, "tool\nlauncher\nfile\n\\vm\nline\nlast");
}

#[test]
fn variables_and_files_hold_only_options() {
    let project = Project::new(&[("itself", "-XX:VMOptionsFile=itself")]);
    for variable in VARIABLES {
        for (text, complaint) in [
            ("-Da='b", "has a quotation mark that is not closed"),
            ("-ea Other", "cannot hold `Other`"),
            ("-jar app.jar", "cannot hold `-jar`"),
            ("-version", "cannot hold `-version`"),
        ] {
            let outcome = run(project.command("Main").env(variable, text));
            assert_eq!(outcome.status, Some(2));
            assert!(outcome.stderr.contains(&format!("{variable} {complaint}")), "{outcome:?}");
        }
    }
    project.fails("-XX:VMOptionsFile=itself Main", 2, "itself cannot hold");
    project.fails("-XX:VMOptionsFile=absent Main", 2, "cannot read the argument file absent");
    project.fails("--disable-@files @itself", 1, "main class @itself");
}

#[test]
fn an_option_is_never_taken_for_the_name_of_a_file() {
    let project = Project::new(&[("Main.java", "void main() {}")]);
    project.fails("--stats -cp classes Main", 2, "--stats needs a value");
    project.fails("compile -d -cp Main.java", 2, "-d needs a value");
    project.fails("compile -d -g Main.java", 2, "-d needs a value");
    project.fails("compare Main.java --html --json", 2, "--html");
    assert_eq!(project.0.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_heap_is_a_share_of_the_memory() {
    let project = Project::compiled("void main() { IO.println(Runtime.getRuntime().maxMemory() >> 20); }");
    project.write("flags", "MaxRAM=2g # of the container\nMaxRAMPercentage=50");
    for (options, megabytes) in [
        ("-XX:MaxRAM=1g", "256"),
        ("-XX:MaxRAM=1g -XX:MaxRAMPercentage=62.5", "640"),
        ("-XX:MaxRAM=1g -XX:MaxRAMPercentage=5", "126"),
        ("-XX:MaxRAM=200m -XX:MaxRAMPercentage=80", "100"),
        ("-XX:MaxRAM=200m -XX:MinRAMPercentage=20", "40"),
        ("-XX:MaxRAM=1g -XX:InitialHeapSize=300m", "300"),
        ("-XX:MaxRAM=1g -XX:ErgoHeapSizeLimit=200m", "200"),
        ("-XX:MaxHeapSize=64m -XX:MaxRAMPercentage=50 -XX:InitialRAMPercentage=50", "64"),
        ("-XX:MaxRAMPercentage=10 -XX:Flags=flags", "206"),
    ] {
        // HotSpot's other collectors do not count all of their heap.
        both_print(&project, &[], &format!("-XX:+UseG1GC {options} -cp classes Main"), megabytes);
    }
    project.fails("-XX:MaxRAMPercentage=101 Main", 2, "needs a number from 0 to 100");
}

#[test]
fn flags_change_what_a_program_sees() {
    let project = Project::compiled(
        "void main(String[] words) {
             IO.println(switch (words[0]) {
                 case \"processors\" -> Runtime.getRuntime().availableProcessors();
                 case \"heap\" -> Runtime.getRuntime().totalMemory() >> 20;
                 case \"depth\" -> failure(2000).getStackTrace().length;
                 case \"message\" -> failure(0).getMessage();
                 case \"deep\" -> failure(200_000).getClass().getSimpleName();
                 case \"boxes\" -> Integer.valueOf(500) == Integer.valueOf(500);
                 case \"collected\" -> isCollected();
                 default -> handles(words[0]);
             });
         }
         Exception failure(int depth) {
             try {
                 return depth > 0 ? failure(depth - 1) : new Exception(((Object) null).toString());
             } catch (NullPointerException e) {
                 return e;
             }
         }
         boolean isCollected() {
             var collectors = java.lang.management.ManagementFactory.getGarbageCollectorMXBeans();
             LongSupplier count = () -> collectors.stream().mapToLong(bean -> bean.getCollectionCount()).sum();
             long before = count.getAsLong();
             for (int i = 0; i < 5; i++) System.gc();
             return count.getAsLong() >= before + 5;
         }
         boolean handles(String name) {
             try {
                 return sun.misc.Signal.handle(new sun.misc.Signal(name), signal -> {}) != null;
             } catch (IllegalArgumentException e) {
                 return false;
             }
         }",
    );
    for (options, question, answer) in [
        ("-XX:ActiveProcessorCount=37", "processors", "37"),
        (
            "-XX:MaxRAM=1g -XX:InitialRAMPercentage=12.5 -XX:+UseG1GC -XX:-UseContainerSupport -Xshare:off",
            "heap",
            "128",
        ),
        ("", "depth", "1024"),
        ("-XX:MaxJavaStackTraceDepth=3", "depth", "3"),
        ("-XX:MaxJavaStackTraceDepth=0", "depth", "2002"),
        ("-XX:-StackTraceInThrowable", "depth", "0"),
        ("-XX:-ShowCodeDetailsInExceptionMessages", "message", "null"),
        ("-Xss200m", "deep", "NullPointerException"),
        ("-XX:AutoBoxCacheMax=1000", "boxes", "true"),
        ("", "collected", "true"),
        ("-XX:+DisableExplicitGC", "collected", "false"),
        ("", "TERM", "true"),
        ("-Xrs", "TERM", "false"),
        ("-Xrs", "USR1", "true"),
    ] {
        both_print(&project, &[], &format!("{options} -cp classes Main {question}"), answer);
    }
    project.prints("-XX:ThreadStackSize=200000 -cp classes Main deep", "NullPointerException");
    project.fails("-XX:DisableExplicitGC=true Main", 2, "needs + or - before its name");
}

#[test]
fn running_out_of_memory_may_end_the_process_or_run_commands() {
    let project = Project::compiled(
        "static Object kept;
         void main(String[] words) {
             Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println(\"hook\")));
             for (int round = 0; round < 2; round++) {
                 try {
                     if (words[0].equals(\"array\")) kept = new long[50_000_000];
                     for (var list = new LinkedList<Object>(); ; ) list.add(list);
                 } catch (OutOfMemoryError e) {
                     IO.println(\"caught\");
                 }
             }
         }",
    );
    for ending in ["-Xint -cp classes Main array", "-Xcomp -cp classes Main array", "-cp classes Main list"] {
        let message = "Terminating due to java.lang.OutOfMemoryError: Java heap space";
        project.fails(&format!("-Xmx32m -XX:+ExitOnOutOfMemoryError {ending}"), 3, message);
    }
    let line = "-Xmx32m -cp classes Main array";
    project.prints(&format!("-XX:+ExitOnOutOfMemoryError -XX:-ExitOnOutOfMemoryError {line}"), "caught\ncaught\nhook");

    let commands = "'-XX:OnOutOfMemoryError=test %p = $PPID && echo 100%%; echo two' -XX:OnOutOfMemoryError=true";
    expect_output(run(&mut project.shell(&format!("byval {commands} {line}"))), "100%\ntwo\ncaught\ncaught\nhook");

    let crashed = run(&mut project.shell(&format!("ulimit -c 0; exec byval -XX:+CrashOnOutOfMemoryError {line}")));
    assert_eq!((crashed.status, &*crashed.stdout), (None, ""));
    assert!(crashed.stderr.contains("Aborting due to") && crashed.stderr.contains("at Main.main("), "{crashed:?}");
}
