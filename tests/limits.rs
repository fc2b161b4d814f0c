//! Programs at and past the limits of `docs/limits.md`: within one they run, and past it they get an error that says so.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;

use support::project::{Project, expect_output};
use support::run;

/// The interpreter alone, and with a JIT that compiles early.
const MODES: [&str; 2] = ["-Xint", "--jit=wait --jit=check --jit=threshold=2"];

#[track_caller]
fn prints_in_each_mode(project: &Project, options: &str, expected: &str) {
    for mode in MODES {
        project.prints(&format!("{mode} {options} -cp classes Main"), expected);
    }
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

/// Value classes `V0` to `V{levels}`, each twice the one before. `of(n)` counts up from `n` through the leaves.
fn doubling(levels: u32) -> String {
    let level = |level: u32| {
        let half = level - 1;
        format!(
            "_ByValue record V{level}(V{half} a, V{half} b) {{
                static V{level} of(int n) {{ V{half} a = V{half}.of(n); return new V{level}(a, V{half}.of(a.last() + 1)); }}
                int last() {{ return b.last(); }}
            }}"
        )
    };
    "_ByValue record V0(int last) { static V0 of(int n) { return new V0(n); } }\n".to_owned() + &lines(levels, level)
}

#[test]
fn the_largest_value_is_passed_returned_and_stored() {
    let main = "class Main {
        static V12 shared;
        V12 field;
        static V12 same(V12 value) { return value; }
        public static void main(String[] args) {
            V12[] array = new V12[3];
            Main holder = new Main();
            for (int n = 0; n < 4; n++) {
                shared = same(V12.of(n));
                holder.field = shared;
                array[1] = holder.field;
            }
            Object box = array[1];
            System.out.println(((V12) box).last() + \" \" + box.equals(shared) + \" \" + array[2].last());
        }
    }";
    prints_in_each_mode(&Project::compiled(&(doubling(12) + main)), "", "4098 true 0");
}

#[test]
fn the_compiler_refuses_a_larger_value() {
    let over = doubling(12) + "_ByValue record Over(V12 most, byte more) {}";
    let project = Project::new(&[("Over.java", &over), ("Doubling.java", &doubling(40))]);
    project.fails("compile -d classes Over.java", 1, "value class Over is too large: it holds 4097");
    project.fails("compile -d classes Doubling.java", 1, "value class V13 is too large: it holds 8192");
}

#[test]
fn a_boxed_or_atomic_part_counts_as_one_leaf() {
    let main = "@byval.ByValue(atomic = true) record Whole(V12 value) {}
        _ByValue record Parts(Whole a, Whole b, @byval.Boxed V12 c) {}
        class Main { public static void main(String[] args) { System.out.println((new Parts[1])[0].c()); } }";
    Project::compiled(&(doubling(12) + main)).prints("-cp classes Main", "null");
}

/// Only the pages that it touches take memory.
#[test]
fn a_flat_array_reaches_past_4_gb() {
    let project = Project::compiled(
        "_ByValue record P(long a, long b, long c) {}
        class Main {
            static long fill(P[] array, int from, int to) {
                long sum = 0;
                for (int i = from; i < to; i++) array[i] = new P(i, 1, 2);
                for (int i = from; i < to; i++) sum += array[i].a() - i + array[i].c();
                return sum;
            }
            public static void main(String[] args) {
                P[] array = new P[180_000_000];
                long sum = 0;
                for (long border : new long[] {1 << 20, 1 << 24, 1 << 28, 1L << 31, 1L << 32}) {
                    sum += fill(array, (int) (border / 24) - 500, (int) (border / 24) + 500);
                }
                int high = (int) ((1L << 32) / 24) + 100, last = array.length - 1;
                System.arraycopy(array, high, array, 0, 2);
                System.arraycopy(array, 0, array, last - 1, 2);
                Object[] view = array;
                System.out.println(sum + \" \" + view[last] + \" \" + array[100].c());
            }
        }",
    );
    prints_in_each_mode(&project, "-Xmx5g", "10000 P[a=178957071, b=1, c=2] 0");
}

#[test]
fn an_array_that_cannot_fit_is_an_out_of_memory_error() {
    let project = Project::compiled(
        "_ByValue record P(long a, long b) {}
        class Main {
            static Object make(int length) { return new P[length]; }
            public static void main(String[] args) {
                int refused = 0;
                for (int length : new int[] {1, 2, 3, 4, 1 << 22, 1 << 27, 1 << 28, (1 << 28) + 1, Integer.MAX_VALUE}) {
                    try { make(length); } catch (OutOfMemoryError e) { refused++; }
                    try { Object rows = new P[2][length]; } catch (OutOfMemoryError e) { refused++; }
                }
                System.out.println(refused);
            }
        }",
    );
    prints_in_each_mode(&project, "-Xmx32m", "10");
}

/// A hundred small methods, and one with a thousand branches.
fn many_methods() -> Project {
    let small = lines(100, |n| format!("static int m{n}(int s) {{ return s + {n}; }}"));
    let calls = lines(100, |n| format!("s = m{n}(s);"));
    let branches = lines(1000, |n| format!("if ((i + {n} & 1) == 0) s += a[i & 7]; else s += 2;"));
    Project::compiled(&format!(
        "class Main {{
            {small}
            static int huge(int[] a, int i) {{ int s = 0; {branches} return s; }}
            public static void main(String[] args) {{
                int s = 0;
                for (int i = 0; i < 10; i++) {{ {calls} s += huge(new int[8], i); }}
                System.out.println(s);
            }}
        }}"
    ))
}

#[test]
fn a_huge_method_is_compiled_unless_the_code_cache_is_full() {
    let project = many_methods();
    let log = |shell: &str, options: &str| {
        let script = format!("{shell} byval --jit=wait --jit=log --jit=threshold=4 {options} -cp classes Main");
        let outcome = run(&mut project.shell(&script));
        let log = outcome.stderr.clone();
        expect_output(outcome, "60500");
        log
    };
    assert!(log("", "").contains("compiled Main.huge"));
    assert!(log("ulimit -v 1500000;", "").contains("compiled Main.huge"));
    assert!(log("", "--jit=code-cache=2").contains("Main.huge([II)I is not compiled: the code cache is full"));

    let refused = run(&mut project.shell("ulimit -v 1500000; byval -Xmx4g -cp classes Main"));
    assert!(refused.status == Some(1) && refused.stderr.contains("cannot reserve address space"), "{refused:?}");
    let refused = run(&mut project.shell("ulimit -v 200000; byval -cp classes Main"));
    assert!(refused.status == Some(1) && refused.stderr.contains("`ulimit -v` allows 195 MB"), "{refused:?}");
}

#[test]
fn deep_hierarchies_load_and_deep_recursion_overflows_on_any_stack() {
    let classes =
        lines(100, |n| format!("interface I{n} extends I{0} {{}} class C{n} extends C{0} implements I{n} {{}}", n - 1));
    let project = Project::compiled(&format!(
        "interface I0 {{ default int one() {{ return 1; }} }} class C0 {{}} {classes}
        class Main {{
            static int down(I0 object) {{ return down(object) + object.one(); }}
            public static void main(String[] args) {{
                I0 object = new C100();
                try {{ down(object); }} catch (StackOverflowError e) {{ System.out.println(object.one()); }}
            }}
        }}"
    ));
    for size in ["-Xss256k", "-Xss32m"] {
        prints_in_each_mode(&project, size, "1");
    }
}

/// javac stores only 0 and 1, so the class is compiled for bytes and then changed.
#[test]
fn an_array_of_booleans_keeps_one_bit() {
    let project = Project::compiled(
        "class Main {
            static int stored(byte[] given, int n) {
                byte[][] rows = {new byte[1]};
                byte[] late = null;
                for (int i = 0; i < 2; i++) if (i == 0) late = new byte[1]; else late[0] = (byte) n;
                given[0] = rows[0][0] = (byte) n;
                return given[0] + rows[0][0] + late[0];
            }
            public static void main(String[] args) {
                for (int n = 2; n < 8; n++) System.out.print(stored(new byte[1], n));
            }
        }",
    );
    prints_in_each_mode(&project, "", "6912151821");
    let mut class = fs::read(project.path("classes/Main.class")).unwrap();
    for at in 1..class.len() {
        match class[at - 1..=at] {
            [b'[', b'B'] => class[at] = b'Z',
            // `newarray`, with its code for the element.
            [0xbc, 8] => class[at] = 4,
            _ => {}
        }
    }
    project.write("classes/Main.class", class);
    prints_in_each_mode(&project, "", "030303");
}

/// Each method needs over half of the heap, again and again, in one frame that stays.
#[test]
fn no_frame_keeps_what_its_method_has_let_go_of() {
    let project = Project::compiled(
        r#"import java.util.*;
        class Main {
            static long total;
            static void recovers() {
                for (int round = 0; round < 4; round++) {
                    List<Object> all = new ArrayList<>();
                    try { while (true) all.add(new int[100]); } catch (OutOfMemoryError e) { all = null; }
                    total += new byte[15_000_000].length;
                }
            }
            static int[] made() {
                int[] ones = new int[4_000_000];
                for (int i = 0; i < ones.length; i += 100) ones[i] = 1;
                return ones;
            }
            static void replaces() {
                for (int round = 0; round < 10; round++) {
                    int[] ones = made();
                    for (int i = 0; i < ones.length; i += 100) total += Integer.toString(ones[i]).length();
                    total += "x".repeat(15_000_000).length();
                }
            }
            static void rebuilds() {
                for (int round = 0; round < 5; round++) {
                    Map<Integer, long[]> map = new HashMap<>();
                    for (int i = 0; i < 30_000; i++) map.put(i, new long[50]);
                    total += map.size();
                }
            }
            static void clears() {
                for (int round = 0; round < 5; round++) {
                    long[] counts = new long[10];
                    var weak = new java.lang.ref.WeakReference<>(counts);
                    for (int i = 0; i < 30_000; i++) counts[i % 10] += Integer.toString(i & 7).length();
                    total += counts[3];
                    System.gc();
                    if (weak.get() != null) throw new AssertionError();
                }
            }
            public static void main(String[] args) {
                recovers(); replaces(); rebuilds(); clears();
                System.out.println(total);
            }
        }"#,
    );
    for mode in ["-Xint", "--jit=wait", "--jit=wait --jit=threshold=2", "-Xcomp"] {
        expect_output(run(&mut project.command(&format!("{mode} -Xmx24m -cp classes Main"))), "210565000");
    }
}
