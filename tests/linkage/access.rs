//! Access checks and loader constraints.

use std::fs;

use byval::classfile::Opcode::*;
use byval::classfile::{AccessFlags, ClassWriter, OBJECT, ValueFlags};

use crate::{Classes, PUBLIC, class, method};

#[test]
fn only_public_members_are_open_to_strangers() {
    for visibility in [PUBLIC, AccessFlags::PROTECTED, AccessFlags::PRIVATE, AccessFlags::empty()] {
        let mut other = class("p/Other", OBJECT);
        other.field(visibility | AccessFlags::STATIC, "f", "I", false);
        method(&mut other, visibility | AccessFlags::STATIC, "m", "()V", |code| _ = code.op(Return));
        let mut value = ClassWriter::new(PUBLIC | AccessFlags::FINAL, "p/V", OBJECT, &[]);
        value.knows_values().value(ValueFlags::empty()).field(visibility | AccessFlags::FINAL, "x", "I", false);

        let classes = Classes::new();
        classes.add("p/Other", &other).add("p/V", &value);
        let judge = |classes: &Classes| match visibility {
            PUBLIC => classes.prints(""),
            _ => classes.fails("IllegalAccessError", "Main tried to access"),
        };
        judge(classes.with_main(|code| _ = code.field(Getstatic, "p/Other", "f", "I")));
        judge(classes.with_main(|code| _ = code.invoke(Invokestatic, "p/Other", "m", "()V")));
        judge(classes.with_main(|code| {
            code.invoke(Invokestatic, "Markers", "byval$default", "()Lp/V;").field(Getfield, "p/V", "x", "I");
        }));
    }
}

#[test]
fn a_class_must_be_public_and_exported() {
    let classes = Classes::new();
    classes.add("p/Hidden", &ClassWriter::new(AccessFlags::empty(), "p/Hidden", OBJECT, &[]));
    classes.with_main(|code| _ = code.class_op(LdcW, "[Lp/Hidden;")).fails("IllegalAccessError", "not public");
    classes.with_main(|code| _ = code.class_op(LdcW, "jdk/internal/misc/VM")).fails("IllegalAccessError", "export");
    classes.add("Sub", &class("Sub", "p/Hidden")).with_main(|code| _ = code.class_op(LdcW, "Sub"));
    classes.fails("IllegalAccessError", "not public");
}

#[test]
fn a_nest_is_joined_only_by_invitation() {
    let classes = Classes::new();
    classes.compile("Host", "public class Host { private static int secret; public static class In { public static int read() { return secret; } } }");
    classes.with_main(|code| _ = code.invoke(Invokestatic, "Host$In", "read", "()I")).prints("");
    classes.compile("Host", "public class Host { private static int secret; }").fails("IllegalAccessError", "secret");
}

#[test]
fn a_member_must_be_used_as_what_it_is() {
    let classes = Classes::new();
    let in_integer =
        |opcode, name| classes.with_main(|code| _ = code.op(AconstNull).field(opcode, "java/lang/Integer", name, "I"));
    in_integer(Getfield, "SIZE").fails("IncompatibleClassChangeError", "non-static");
    in_integer(Getstatic, "ABSENT").fails("NoSuchFieldError", "ABSENT");
    classes.with_main(|code| _ = code.op(Iconst0).field(Putstatic, "java/lang/Integer", "SIZE", "I"));
    classes.fails("IllegalAccessError", "final");
    classes.with_main(|code| _ = code.class_op(New, "java/lang/Number")).fails("InstantiationError", "Number");
    classes.with_main(|code| _ = code.string(&[]).invoke(Invokeinterface, "java/lang/Runnable", "run", "()V"));
    classes.fails("IncompatibleClassChangeError", "does not implement");
}

#[test]
fn loaders_that_share_a_descriptor_agree_about_its_classes() {
    let source = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/linkage/TwoLoaders.java")).unwrap();
    let refused = ["Calls", "Reads", "Overrides", "Implements", "Inherits", "LoadsLate", "PassesValue"];
    let expected = refused.map(|case| format!("{case}: ok when shared, LinkageError when split\n")).concat();
    Classes::new().compile("TwoLoaders", &source).prints(&expected);
}
