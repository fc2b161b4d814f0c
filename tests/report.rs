//! `byval layout`, `inspect` and `compare`, and the report after `run`, as a user calls them.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use support::project::Project;
use support::run;

/// The tests find a line by the name in its comment.
const SHOP: &str = r#"
import java.util.*;

public class Main {
    interface Shape { double area(); }
    _ByValue record Tag(byte kind, long id) {}
    _ByValue record Item(short count, Tag tag, String name) {
        static { System.out.println("initialized"); }
    }
    _ByValue record Square(double side) implements Shape { public double area() { return side * side; } }
    _ByValue record Complex(double re, double im) {
        Complex squared() { return new Complex(re * re - im * im + 0.1, 2 * re * im); }
    }
    record Circle(double r) implements Shape { public double area() { return 3 * r * r; } }
    record Dot() implements Shape { public double area() { return 0; } }
    static class Order { boolean paid; Item item; volatile Tag last; }

    static double one(Shape shape) { return shape.area(); } // one
    static double two(Shape shape) { return shape.area(); } // two
    static double many(Shape shape) { return shape.area(); } // many
    static double late(Shape shape) { return shape.area(); } // late
    static int at(int[] numbers, int index) { return numbers[index]; } // index
    static double fleeting(Square square) { Object box = square; return ((Square) box).side(); } // fleeting
    static String inherited(Square square) { return square.getClass().getName(); }
    static void keep(List<Tag> tags, int id) { tags.add(new Tag((byte) 1, id)); } // list
    static void publish(Order order, Tag tag) { order.last = tag; } // volatile

    static double orbit(Complex z, int steps) {
        for (int step = 0; step < steps; step++) z = z.squared(); // orbit
        return z.re() + z.im();
    }

    public static void main(String[] args) {
        List<Tag> tags = new ArrayList<>();
        Order order = new Order();
        Shape[] shapes = { new Circle(1), new Dot(), new Square(1) };
        int[] numbers = new int[4];
        double sum = Arrays.hashCode(new Tag[700]); // library
        for (int i = 0; i < 60_000; i++) {
            keep(tags, i);
            publish(order, new Tag((byte) 2, i));
            sum += one(shapes[0]) + two(shapes[i % 2]) + many(shapes[i % 3]) + late(shapes[0]);
            sum += fleeting(new Square(i)) + at(numbers, i & 3) + orbit(new Complex(0.1, 0.2), 5);
        }
        try { at(numbers, 9); } catch (RuntimeException expected) { sum += late(shapes[1]); }
        System.out.println((long) sum);
    }
}"#;

fn shop() -> Project {
    Project::new(&[("Main.java", SHOP)])
}

fn line_of(name: &str) -> usize {
    1 + SHOP.lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap()
}

#[track_caller]
fn text(project: &Project, line: &str) -> String {
    let outcome = run(&mut project.command(line));
    assert_eq!(outcome.status, Some(0), "{line}: {}", outcome.stderr);
    outcome.stdout
}

#[track_caller]
fn data(project: &Project, line: &str) -> Value {
    serde_json::from_str(&text(project, &format!("{line} --json"))).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn at_line<'a>(rows: &'a Value, name: &str) -> &'a Value {
    let found = items(rows).iter().find(|row| row["at"]["line"] == line_of(name) && row["at"]["file"] == "Main.java");
    found.unwrap_or_else(|| panic!("nothing at {name} in {rows:#}"))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let squeezed = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(squeezed.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn layout_expands_nested_values_and_initializes_nothing() {
    let expected = "\
value class Main$Item
    flat                              |   boxed
  offset  size  type       field      |  offset  size  type                field
       0     8  long       tag.id     |       0     8                      (header)
       8     4  -> String  name       |       8     4  -> box of Main$Tag  tag
      12     2  short      count      |      12     4  -> String           name
      14     1  byte       tag.kind   |      16     2  short               count
      15     1             (padding)  |      18     6                      (padding)
  flat          16 bytes, 1 of padding, 1 reference
  boxed         24 bytes, 6 of padding, 2 references; 48 bytes in 2 objects with its boxes
  flat array    16 bytes an element, 4.0 to a cache line; stride 16 from offset 16
  boxed array   52 bytes an element, 1.2 to a cache line
  as an Object  a box of 24 bytes";
    shop().prints("layout Main.java Item", expected);
}

#[test]
fn layout_agrees_with_what_the_vm_allocates() {
    let source = "public class Main {
        _ByValue record Tag(byte kind, long id) {}
        static class Base { short small; Tag first = new Tag((byte) 1, 2); }
        static class Holder extends Base { boolean flag; Tag second = new Tag((byte) 3, 4); }
        public static void main(String[] args) {
            for (int left = Integer.parseInt(args[0]); left > 0; left--) new Holder();
        }
    }";
    let project = Project::compiled(source);
    let layout = &data(&project, "layout classes Holder")["classes"][0];
    for (side, option) in [("flat", ""), ("boxed", "--boxed")] {
        let [few, many] = [10_000, 30_000].map(|count| {
            text(&project, &format!("run -Xint {option} --stats=stats.json -cp classes Main {count}"));
            let stats: Value = serde_json::from_slice(&fs::read(project.path("stats.json")).unwrap()).unwrap();
            stats["allocated_bytes"].as_f64().unwrap()
        });
        assert_eq!(layout[side]["size_with_boxes"], ((many - few) / 20_000.0).round() as u64, "{side}");
    }
}

#[test]
fn every_kind_of_input_gives_the_same_classes() {
    let project = Project::compiled(SHOP);
    project.jdk_tool("jar", "--create --file app.jar --main-class Main -C classes .");
    let from_source = data(&project, "layout Main.java");
    assert_eq!(data(&project, "layout classes"), from_source);
    assert_eq!(data(&project, "layout app.jar"), from_source);
    assert_eq!(data(&project, "layout classes/Main$Tag.class"), data(&project, "layout app.jar Main.Tag"));
    assert_eq!(data(&project, "inspect classes"), data(&project, "inspect app.jar"));
    assert_has(&text(&project, "layout classes java.lang.Long"), &["8 8 long value"]);
    assert_has(&text(&project, "inspect app.jar --method orbit --asm"), &["= local0.re"]);
    assert_eq!(data(&project, "compare app.jar --runs 1")["outputs"]["agree"], true);
}

#[test]
fn a_class_that_cannot_be_loaded_is_named_and_still_listed() {
    let project = Project::compiled("class Base {} class Main extends Base { int seven() { return 7; } }");
    fs::create_dir(project.path("lib")).unwrap();
    fs::rename(project.path("classes/Base.class"), project.path("lib/Base.class")).unwrap();
    assert_has(&text(&project, "inspect classes"), &["NoClassDefFoundError: Base", "bipush 7"]);
    assert_eq!(run(&mut project.command("layout classes")).status, Some(1));
    assert_has(&text(&project, "layout classes -cp lib"), &["class Main", "(header)"]);
}

#[test]
fn bad_input_is_refused_with_the_reason() {
    let project = Project::compiled("class Main { void main() { System.exit(3); } } class Other { void main() {} }");
    project.write("notes.txt", "text");
    project.write("empty/Broken.class", "text");
    project.write("Wrong.java", "class Wrong { int x = true; }");
    project.fails("layout missing.jar", 1, "cannot read missing.jar");
    project.fails("layout notes.txt", 1, "notes.txt is no source file, class file, class folder or jar");
    project.fails("inspect empty/Broken.class", 1, "magic");
    project.fails("inspect Wrong.java", 1, "Wrong.java:1: error");
    project.fails("layout classes Absent", 1, "there is no class Absent");
    project.fails("inspect classes --method absent", 1, "there is no method absent");
    project.fails("inspect classes --main Other --asm", 1, "-Xcomp");
    project.fails("compare classes", 1, "--main: Main, Other");
    project.fails("compare classes --main Main", 1, "the flat run failed (exit status: 3)");
    project.fails("compare classes --main Other --html nowhere/page.html", 1, "cannot write nowhere/page.html");
    project.fails("compare classes --runs 0", 2, "--runs");
    project.fails("run --report=nowhere/report -cp classes Other", 1, "cannot write nowhere/report");
}

#[test]
fn inspect_marks_each_box_and_unbox() {
    let project = shop();
    let conversions = |method: &str| {
        let listing = data(&project, &format!("inspect Main.java --method Main.{method}"));
        let marks =
            items(&listing["classes"][0]["methods"][0]["bytecode"]).iter().flat_map(|code| items(&code["marks"]));
        marks.filter(|mark| mark["kind"] != "flat").map(|mark| mark["text"].clone()).collect::<Value>()
    };
    assert_eq!(conversions("fleeting"), json!(["box Main$Square: converted to a reference", "unbox Main$Square"]));
    assert_eq!(conversions("keep"), json!(["box Main$Tag: passed to List.add(Object)"]));
    assert_eq!(conversions("publish"), json!(["box Main$Tag: stored in the field Main$Order.last"]));
    assert_eq!(
        conversions("inherited"),
        json!(["box Main$Square: passed to Main$Square.getClass(), which expects a box"])
    );
    assert_eq!(conversions("orbit"), json!([]));
}

#[test]
fn inspect_decodes_attributes_register_code_and_virtual_tables() {
    let listing = text(&shop(), "inspect Main.java --registers --vtable");
    let parts = [
        "final _ByValue class Main$Tag extends java.lang.Record",
        "byval.Value: a value class",
        "flat Main$Item item byval.Flat",
        "static double orbit(flat Main$Complex, int)\n byval.FlatSignature: parameter 0",
        "r0..r1 = z",
        "mul.double r0, r0 r0 = this.re",
        "Main$Square.hashCode() through an adapter",
    ];
    assert_has(&listing, &parts);
    assert!(!listing.contains('\x1b') && !listing.starts_with("initialized"));
}

#[test]
fn machine_code_has_source_lines_and_registers_named_by_field() {
    let listing = data(&shop(), "inspect Main.java --method orbit --asm --ir");
    let [method] = items(&listing["methods"]) else { panic!("{listing:#}") };
    assert!(items(&method["inlined"]).contains(&json!("Main$Complex.squared()")));
    assert!(items(&method["ir"]).iter().any(|line| line.as_str().unwrap().ends_with("z.im")));
    let squares_a_field = |instruction: &Value| {
        let holds_field =
            |register: &Value| register["name"].to_string().contains("xmm") && register["holds"] == "z.re";
        instruction["text"].to_string().contains("mul")
            && instruction["source"].to_string().contains("re * re")
            && instruction["at"][1]["line"] == line_of("orbit")
            && items(&instruction["registers"]).iter().any(holds_field)
    };
    assert!(items(&method["machine_code"]).iter().any(squares_a_field), "{method:#}");
}

fn run_report(options: &str) -> Value {
    let project = shop();
    let printed = text(&project, &format!("run {options} --report=report.json --json Main.java"));
    assert_eq!(printed, text(&project, "run Main.java"));
    serde_json::from_slice(&fs::read(project.path("report.json")).unwrap()).unwrap()
}

#[test]
fn the_report_counts_the_boxes_that_were_really_made() {
    let (compiled, interpreted) = (run_report("--jit=wait"), run_report("-Xint"));
    for report in [&compiled, &interpreted] {
        let facts = |name| ["count", "bytes", "cause"].map(|key| at_line(&report["boxes"], name)[key].clone());
        assert_eq!(facts("list"), [json!(60_000), json!(60_000 * 24), json!("passed to List.add(Object)")]);
        assert_eq!(facts("volatile")[0], 60_000);
        assert_eq!(
            facts("library"),
            [json!(700), json!(700 * 24), json!("read from an array of values as a reference")]
        );
    }
    assert_eq!(at_line(&interpreted["boxes"], "fleeting")["count"], 60_000);
    assert!(at_line(&compiled["boxes"], "fleeting")["count"].as_u64() < Some(10_000));
}

#[test]
fn the_report_explains_call_sites_and_deoptimizations() {
    let report = run_report("--jit=wait");
    let states = ["one", "two", "many"].map(|name| &at_line(&report["call_sites"], name)["state"]);
    assert_eq!(states, ["monomorphic", "bimorphic", "megamorphic"]);
    let reasons = ["index", "late"].map(|name| &at_line(&report["deoptimizations"], name)["reason"]);
    assert_eq!(reasons, ["an index was out of bounds", "a call met a new class of receiver, Main$Dot"]);
}

#[test]
fn the_report_follows_a_failed_run_on_standard_error() {
    let source = "_ByValue record Main(int x) {\n public static void main(String[] a) { Object o = new Main(1); System.exit(4); } }";
    Project::new(&[("Main.java", source)]).fails("run --report Main.java", 4, "Boxes allocated: 1, 16 B");
}

#[test]
fn the_perf_map_names_methods_with_their_signatures() {
    let source = "class Main {
        static long twice(long x) { return 2 * x; }
        void main() throws Exception {
            for (int i = 0; i < 10_000; i++) twice(i);
            IO.print(new java.io.File(\"/proc/self\").getCanonicalFile().getName());
        }
    }";
    let process = text(&Project::new(&[("Main.java", source)]), "run --perf-map --jit=wait Main.java");
    let path = format!("/tmp/perf-{process}.map");
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.ends_with(" Main.twice(J)J")), "{map}");
}

/// Sums an array of 16-byte values whose boxes, if it has any, lie in another order.
const SHUFFLED: &str = "public class Main {
    _ByValue record Point(long x, long y) {}
    public static void main(String[] args) {
        long start = System.nanoTime(), sum = 0;
        Point[] points = new Point[1 << 16];
        for (int i = 0; i < points.length; i++) points[i * 40_503 & 0xFFFF] = new Point(i, 1);
        for (int round = 0; round < 20; round++) for (Point point : points) sum += point.x() + point.y();
        System.out.println(sum + \" in \" + (System.nanoTime() - start) + \" ns\");
    }
}";

#[test]
fn compare_measures_all_three_and_simulates_the_cache_if_it_can() {
    let comparison = data(&Project::new(&[("Main.java", SHUFFLED)]), "compare Main.java --runs 2 --cache");
    assert_eq!(comparison["outputs"], json!({ "agree": true, "ignored_numbers": 1, "first_difference": null }));
    let [flat, boxed, hotspot] = items(&comparison["results"]) else { panic!("{comparison:#}") };
    let number = |value: &Value| value.as_u64().unwrap();
    assert!(number(&boxed["allocated_bytes"]) >= number(&flat["allocated_bytes"]) + 11 * 65_536);
    assert!(number(&hotspot["allocated_bytes"]) >= 28 * 65_536 && number(&hotspot["peak_memory_bytes"]) > 1 << 20);
    assert_eq!(items(&flat["seconds"]["samples"]).len(), 2);
    if Command::new("valgrind").arg("--version").output().is_ok() {
        assert!(number(&boxed["cache"]["l1_misses"]) > 2 * number(&flat["cache"]["l1_misses"]), "{comparison:#}");
    } else {
        assert!(comparison["notes"].to_string().contains("apt install valgrind"));
    }
}

#[test]
fn compare_goes_on_without_valgrind() {
    let project = Project::compiled("class Main { void main() { IO.println(1); } }");
    let mut command = project.command("compare classes --runs 1 --cache");
    let outcome = run(command.env("PATH", project.path("classes")).env("JAVA_HOME", byval::jdk::locate().unwrap()));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert_has(&outcome.stdout, &["The outputs agree.", "peak memory", "apt install valgrind"]);
    assert_has(&outcome.stderr, &["[3/3] HotSpot"]);
}

#[test]
fn a_difference_is_shown_and_stays_text_in_the_page() {
    let source = r#"public class Main {
        _ByValue static class Point { long evilfield = 1; }
        public static void main(String[] args) { System.out.println("<script>" + System.getProperty("java.vm.name")); }
    }"#;
    let project = Project::compiled(source);
    let mut class = fs::read(project.path("classes/Main$Point.class")).unwrap();
    let name = class.windows(9).position(|bytes| bytes == b"evilfield").unwrap();
    class[name..name + 9].copy_from_slice(b"<img \x1b\"&>");
    project.write("classes/Main$Point.class", class);

    let outcome = run(&mut project.command("compare classes <b> --runs 1 --html page.html"));
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    assert_has(&outcome.stdout, &["The outputs differ, first in line 1:", "flat: <script>byval", "HotSpot: <script>"]);
    let page = fs::read_to_string(project.path("page.html")).unwrap();
    assert_has(&page, &["<svg", "&lt;script&gt;byval", "classes &lt;b&gt;</h1>", "long &lt;img", "&quot;&amp;&gt;"]);
    assert!(["<script", "<img", "http"].iter().all(|tag| !page.replace("http-equiv", "").contains(tag)));
    assert_has(&text(&project, "layout classes Point"), &["<img \\u{1b}\"&>"]);
}
