//! Rules C2 and C3: the VM does not rely on the compiler having checked value classes and their use.

use std::fs;

use byval::classfile::Opcode::*;
use byval::classfile::{AccessFlags, ClassWriter, CodeWriter, FlatMarks, OBJECT, ValueFlags};

use crate::{Classes, PUBLIC, STATIC, class, method};

const FINAL: AccessFlags = PUBLIC.union(AccessFlags::FINAL);

fn value(flags: AccessFlags, name: &str, super_name: &str) -> ClassWriter {
    let mut class = ClassWriter::new(flags, name, super_name, &[]);
    class.knows_values().value(ValueFlags::empty());
    class
}

/// `V(int x, int y)`, whose constructor runs `body` after `super()`.
fn point(body: impl FnOnce(&mut CodeWriter)) -> ClassWriter {
    let mut class = value(FINAL, "V", OBJECT);
    class.field(FINAL, "x", "I", false).field(FINAL, "y", "I", false);
    method(&mut class, PUBLIC, "<init>", "()V", |code| {
        body(code.op(Aload0).invoke(Invokespecial, OBJECT, "<init>", "()V"));
        code.op(Return);
    });
    class
}

fn assign<'c, 'w>(code: &'c mut CodeWriter<'w>, field: &str) -> &'c mut CodeWriter<'w> {
    code.op(Aload0).op(Iconst1).field(Putfield, "V", field, "I")
}

fn default_value<'c, 'w>(code: &'c mut CodeWriter<'w>) -> &'c mut CodeWriter<'w> {
    code.invoke(Invokestatic, "Markers", "byval$default", "()LV;")
}

/// A program that calls a method on the default value of `class`, which runs no constructor and no initializer.
fn using(class: &ClassWriter) -> Classes {
    let classes = Classes::new();
    classes.add("V", class).with_main(|code| _ = default_value(code).invoke(Invokevirtual, "V", "hashCode", "()I"));
    classes
}

fn constructing(class: &ClassWriter) -> Classes {
    let classes = Classes::new();
    classes.add("V", class).with_main(|code| _ = code.class_op(New, "V").invoke(Invokespecial, "V", "<init>", "()V"));
    classes
}

#[test]
fn declarations_are_checked_again() {
    let changed = |change: &dyn Fn(&mut ClassWriter)| {
        let mut class = value(FINAL, "V", OBJECT);
        change(&mut class);
        using(&class)
    };
    let empty = |flags, name| changed(&|class| method(class, flags, name, "()V", |code| _ = code.op(Return)));
    empty(PUBLIC, "m").prints("");
    empty(AccessFlags::SYNCHRONIZED, "m").fails("ClassFormatError", "synchronized");
    empty(PUBLIC, "finalize").fails("ClassFormatError", "finalize");
    changed(&|class| _ = class.field(PUBLIC, "x", "I", false)).fails("ClassFormatError", "field that is not final");
    using(&value(PUBLIC, "V", OBJECT)).fails("ClassFormatError", "is not final");
    using(&value(PUBLIC | AccessFlags::ABSTRACT, "V", OBJECT)).fails("ClassFormatError", "abstract");
    using(&value(FINAL | AccessFlags::ENUM, "V", OBJECT)).fails("ClassFormatError", "enum");
    using(&value(FINAL, "V", "java/lang/Number")).fails("ClassFormatError", "extends another class");
}

#[test]
fn a_value_class_has_no_subclass() {
    let classes = using(&value(FINAL, "V", OBJECT));
    classes.add("Sub", &class("Sub", "V")).with_main(|code| _ = code.class_op(LdcW, "Sub"));
    classes.fails("IncompatibleClassChangeError", "final class");
}

#[test]
fn a_value_cannot_contain_itself() {
    let holding = |name, flags, held| {
        let mut class = value(FINAL, name, OBJECT);
        class.field(flags, "held", held, true);
        class
    };
    using(&holding("V", FINAL, "LV;")).fails("ClassCircularityError", "contains itself");
    using(&holding("V", FINAL, "LW;"))
        .add("W", &holding("W", FINAL, "LV;"))
        .fails("ClassCircularityError", "contains itself");
    using(&holding("V", STATIC, "LV;")).prints("");
}

#[test]
fn nested_doubling_is_refused() {
    let classes = Classes::new();
    for level in 0..=40 {
        let name = if level == 40 { "V".to_owned() } else { format!("V{level}") };
        let half = if level == 0 { "B".to_owned() } else { format!("LV{};", level - 1) };
        classes.add(
            &name,
            value(FINAL, &name, OBJECT).field(FINAL, "a", &half, level > 0).field(FINAL, "b", &half, level > 0),
        );
    }
    classes.with_main(|code| _ = default_value(code)).fails("LinkageError", "too large");
}

#[test]
fn this_stays_private_until_every_field_is_assigned() {
    let escape = |code: &mut CodeWriter| _ = code.op(Aload0).invoke(Invokevirtual, OBJECT, "hashCode", "()I");
    constructing(&point(|code| escape(assign(assign(code, "x"), "y")))).prints("");
    constructing(&point(|code| escape(assign(code, "x")))).fails("VerifyError", "not all assigned");
    constructing(&point(|code| _ = assign(code, "x").op(Aload0).op(Monitorenter)))
        .fails("VerifyError", "not all assigned");
    let read = |field| constructing(&point(|code| _ = assign(code, "x").op(Aload0).field(Getfield, "V", field, "I")));
    read("x").prints("");
    read("y").fails("VerifyError", "read before it is assigned");

    let mut on_one_path = point(|code| {
        let skip = code.label();
        assign(code, "x").op(Iconst0).jump(Ifeq, skip);
        escape(assign(code, "y").place(skip));
    });
    on_one_path.major = 49;
    constructing(&on_one_path).fails("VerifyError", "not all assigned");
}

#[test]
fn a_finished_value_never_changes() {
    let overwrite = |code: &mut CodeWriter| _ = code.op(Iconst2).field(Putfield, "V", "x", "I");
    constructing(&point(|code| overwrite(default_value(code)))).fails("VerifyError", "after its construction");
    constructing(&point(|code| overwrite(code.op(AconstNull)))).fails("VerifyError", "after its construction");
    let classes = using(&point(|_| {}));
    classes.with_main(|code| overwrite(default_value(code))).fails("VerifyError", "after its construction");
    let in_a_box =
        |code: &mut CodeWriter| overwrite(default_value(code).invoke(Invokestatic, "Markers", "byval$box", "(LV;)LV;"));
    classes.with_main(in_a_box).fails("IllegalAccessError", "final field");
}

#[test]
fn a_default_value_runs_no_unverified_code() {
    let mut class = value(FINAL, "V", OBJECT);
    method(&mut class, PUBLIC, "hashCode", "()I", |code| _ = code.string(&[]).op(Arraylength).op(Ireturn));
    using(&class).fails("VerifyError", "kind of array");
}

#[test]
fn a_marker_is_no_cast() {
    let classes = using(&point(|_| {}));
    classes
        .with_main(|code| _ = code.string(&[]).invoke(Invokestatic, "Markers", "byval$fill", "(Ljava/lang/String;)[I"));
    classes.fails("VerifyError", "illegal descriptor");
}

#[test]
fn a_value_and_a_reference_do_not_meet() {
    let mut main = class("Main", OBJECT);
    main.major = 49;
    method(main.knows_values(), STATIC, "main", "([Ljava/lang/String;)V", |code| {
        let join = code.label();
        code.op(AconstNull).op(Astore0).op(Iconst0).jump(Ifeq, join);
        default_value(code).op(Astore0).place(join).op(Aload0).op(Return);
    });
    using(&point(|_| {})).add("Main", &main).fails("VerifyError", "Bad local variable type");
}

#[test]
fn a_flat_position_needs_a_value_class() {
    let ordinary = class("V", OBJECT);
    using(&ordinary).fails("IncompatibleClassChangeError", "V was a value class");
    let mut holder = class("Holder", OBJECT);
    holder
        .knows_values()
        .method(STATIC, "m", "(LV;)V", FlatMarks::default().with_parameter(0), |code| _ = code.op(Return));
    let call = |code: &mut CodeWriter| _ = code.op(AconstNull).invoke(Invokestatic, "Holder", "m", "(LV;)V");
    using(&ordinary)
        .add("Holder", &holder)
        .with_main(call)
        .fails("IncompatibleClassChangeError", "V was a value class");
    holder.field(PUBLIC, "v", "LV;", true);
    let load = |code: &mut CodeWriter| _ = code.class_op(LdcW, "Holder");
    using(&ordinary)
        .add("Holder", &holder)
        .with_main(load)
        .fails("IncompatibleClassChangeError", "V was a value class");
}

#[test]
fn an_unknown_version_is_refused_by_name() {
    using(class("V", OBJECT).attribute("byval.Version", &[0, 3, 9]))
        .fails("UnsupportedClassVersionError", "byval.Version 3");
}

#[test]
fn a_truncated_class_is_refused() {
    let classes = using(&point(|_| {}));
    let bytes = fs::read(classes.path("V")).unwrap();
    for length in [3, 9, bytes.len() / 2, bytes.len() - 1] {
        fs::write(classes.path("V"), &bytes[..length]).unwrap();
        classes.fails("ClassFormatError", "Truncated");
    }
}

#[test]
fn a_client_outlives_changes_to_private_fields() {
    let money = |modifier: &str, fields: &str, store: &str, load: &str| {
        format!(
            "public {modifier} class Money {{ {fields} public Money(long n) {{ {store} }} public long cents() {{ return {load}; }} }}"
        )
    };
    let client = "public class Main {
        byte before = 1; Money held = new Money(2); byte after = 3;
        static Money kept;
        static Money twice(int pad, Money m, double more) { return new Money(m.cents() * pad + (long) more); }
        public static void main(String[] args) {
            System.out.println(\"started\");
            Main main = new Main();
            Money[] all = { main.held, twice(2, main.held, 1) };
            kept = all[1];
            System.out.println(main.before + \" \" + all[0].cents() + \" \" + main.after + \" \" + kept.cents());
        }
    }";
    let classes = Classes::new();
    classes.compile("Money", &money("_ByValue", "private long n;", "this.n = n;", "n")).compile("Main", client);
    classes.prints("started\n1 2 3 5\n");
    let wider = money(
        "_ByValue",
        "private byte a; private String s; private double d;",
        "a = 1; s = \"x\"; d = n;",
        "(long) d",
    );
    classes.compile("Money", &wider).prints("started\n1 2 3 5\n");
    classes.compile("Money", &money("", "private long n;", "this.n = n;", "n"));
    classes.fails("IncompatibleClassChangeError", "Money was a value class");
}

#[test]
fn a_client_outlives_its_class_becoming_a_value() {
    let classes = Classes::new();
    classes.compile("Point", "public record Point(int x) { public Point next() { return new Point(x + 1); } }");
    classes.compile("Main", "public class Main { static void main() { IO.println(new Point(1).next()); } }");
    classes
        .compile("Point", "public _ByValue record Point(int x) { public Point next() { return new Point(x + 1); } }");
    classes.prints("Point[x=2]\n");
}
