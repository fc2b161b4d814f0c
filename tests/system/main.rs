//! byval on systems that are unlike the developer's: low limits, an emulator's kernel, a later JDK.

#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::project::{Project, expect_output};
use support::run;

/// Compiles a C file of this folder to a shared library.
fn build_library(source: &str, library: &Path, option: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/system").join(source);
    expect_output(run(Command::new("cc").args(["-shared", "-fPIC", option, "-o"]).arg(library).arg(source)), "");
}

/// Makes a JDK of links to the real one, in which a test may replace libraries.
fn linked_jdk(project: &Project) -> PathBuf {
    let (real, home) = (byval::jdk::locate().unwrap(), project.path("jdk"));
    fs::create_dir_all(home.join("lib")).unwrap();
    fs::copy(real.join("release"), home.join("release")).unwrap();
    for folder in ["bin", "conf"] {
        symlink(real.join(folder), home.join(folder)).unwrap();
    }
    for entry in fs::read_dir(real.join("lib")).unwrap().map(Result::unwrap) {
        symlink(entry.path(), home.join("lib").join(entry.file_name())).unwrap();
    }
    home.canonicalize().unwrap()
}

#[test]
fn the_soft_limit_on_files_is_raised() {
    let project = Project::compiled(
        "void main() {
             List<InputStream> open = new ArrayList<>();
             try {
                 while (open.size() < 200) open.add(new FileInputStream(\"Main.java\"));
             } catch (IOException tooMany) {
             }
             IO.println(open.size() == 200);
         }",
    );
    for (option, all_open) in [("", "true"), ("-XX:-MaxFDLimit", "false")] {
        expect_output(run(&mut project.shell(&format!("ulimit -Sn 100; byval {option} -cp classes Main"))), all_open);
    }
}

#[test]
fn the_kernel_may_ignore_flags_hints_and_advice() {
    let project = Project::compiled(
        "void main() {
             long sum = 0;
             for (int round = 0; round < 4; round++) {
                 byte[] fresh = new byte[40 << 20];
                 for (byte element : fresh) sum += element;
                 Arrays.fill(fresh, (byte) 1);
                 fresh = null;
                 System.gc();
             }
             IO.println(sum);
         }",
    );
    let shim = project.path("careless.so");
    build_library("careless_kernel.c", &shim, "-Wall");
    let run_ignoring =
        |parts| run(project.command("-Xmx400m -cp classes Main").env("LD_PRELOAD", &shim).env("IGNORED", parts));
    for parts in ["32bit", "32bit noreplace", "32bit hints", "advice"] {
        expect_output(run_ignoring(parts), "0");
    }
    let hopeless = run_ignoring("32bit noreplace hints");
    assert!(hopeless.status == Some(1) && hopeless.stderr.contains("cannot reserve address space"), "{hopeless:?}");
}

#[test]
fn libjava_may_import_a_function_that_byval_lacks() {
    let project = Project::compiled(
        "void main() {
             try {
                 java.lang.management.ManagementFactory.getOperatingSystemMXBean();
             } catch (UnsatisfiedLinkError e) {
                 IO.println(e.getMessage());
             }
         }",
    );
    let home = linked_jdk(&project);
    let libjava = home.join("lib/libjava.so");
    let mut bytes = fs::read(&libjava).unwrap();
    let (known, novel) = (b"JVM_IsUseContainerSupport", "JVM_ComesWithALaterUpdate");
    let import = memchr::memmem::find(&bytes, known).unwrap();
    bytes[import..][..known.len()].copy_from_slice(novel.as_bytes());
    fs::remove_file(&libjava).unwrap();
    fs::write(&libjava, bytes).unwrap();

    let expected =
        format!("byval lacks the function {novel}, which a library needs with the JDK in {}", home.display());
    expect_output(run(project.command("-cp classes Main").env("JAVA_HOME", &home)), &expected);
}

#[test]
fn so_may_its_other_libraries_however_they_are_bound() {
    let project = Project::compiled(
        "class Main {
             static native int call(int which);
             static void main() {
                 System.loadLibrary(\"later\");
                 for (int which : new int[] {1, 2, 3}) {
                     try {
                         IO.println(call(which));
                     } catch (UnsatisfiedLinkError e) {
                         IO.println(e.getMessage().replaceAll(\".*(JVM_\\\\w+).*\", \"$1\"));
                     }
                 }
             }
         }",
    );
    let home = linked_jdk(&project);
    for binding in ["-Wl,-z,now", "-Wl,-z,lazy"] {
        build_library("later_library.c", &home.join("lib/liblater.so"), binding);
        let outcome = run(project.command("-cp classes Main").env("JAVA_HOME", &home));
        expect_output(outcome, "JVM_FirstNovelty\nJVM_SecondNovelty\n7");
    }
}

/// With no mapping left the VM must still start or refuse threads, load classes, compile and collect.
#[test]
fn a_program_may_use_up_the_mappings() {
    let project = Project::compiled(
        r#"import java.nio.channels.FileChannel;
        record Node(Node left, Node right) {}
        Node tree(int depth) { return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1)); }
        void main() throws Exception {
            var threads = new ArrayList<Thread>();
            var done = new CountDownLatch(1);
            try (var file = FileChannel.open(Path.of("Main.java")); var arena = Arena.ofConfined()) {
                try {
                    // Some kernels allow more mappings than a test should make.
                    for (int i = 0; i < 70_000; i++) file.map(FileChannel.MapMode.READ_ONLY, 0, 100, arena);
                } catch (IOException full) {
                }
                for (int i = 0; i < 50; i++) {
                    try {
                        threads.add(Thread.startVirtualThread(() -> { while (done.getCount() > 0) LockSupport.parkNanos(1000000); }));
                    } catch (OutOfMemoryError refused) {
                    }
                }
                Node kept = tree(18);
                System.gc();
                IO.println(java.time.LocalDate.of(2020, 1, 31).plusMonths(1) + " " + (kept != null));
            }
            done.countDown();
            for (Thread thread : threads) thread.join();
            Thread.ofPlatform().start(() -> IO.println("started")).join();
        }"#,
    );
    project.prints("-cp classes Main", "2020-02-29 true\nstarted");
}

#[test]
fn threads_may_use_up_the_address_space() {
    let project = Project::compiled(
        r#"void main() throws Exception {
            var done = new CountDownLatch(1);
            Runnable wait = () -> { try { done.await(); } catch (InterruptedException e) { } };
            try {
                while (true) Thread.ofPlatform().start(wait);
            } catch (OutOfMemoryError refused) {
                IO.println(refused.getMessage().startsWith("unable to create native thread") + " " + java.time.Year.of(2020));
            }
            done.countDown();
        }"#,
    );
    for kilobytes in [700_000, 1_000_000, 2_000_000] {
        expect_output(run(&mut project.shell(&format!("ulimit -v {kilobytes}; byval -cp classes Main"))), "true 2020");
    }
}
