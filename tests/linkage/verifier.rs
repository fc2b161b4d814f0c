//! Code that is not type safe, under both type checking and inference.

use byval::classfile::Opcode::*;
use byval::classfile::{CodeWriter, FieldType, OBJECT};

use crate::{Classes, PUBLIC, STATIC, class, method};

const REFERENCE: FieldType = FieldType::Object(OBJECT);
const INFERRED: u16 = 49;
const CHECKED: u16 = 69;

/// A program whose `Main` has a method that is never called.
fn with_method(major: u16, name: &str, descriptor: &str, body: impl FnOnce(&mut CodeWriter)) -> Classes {
    let mut main = class("Main", OBJECT);
    main.major = major;
    method(&mut main, STATIC, "main", "([Ljava/lang/String;)V", |code| _ = code.op(Return));
    method(&mut main, if name == "<init>" { PUBLIC } else { STATIC }, name, descriptor, body);
    let classes = Classes::new();
    classes.add("Main", &main);
    classes
}

#[track_caller]
fn rejects(reason: &str, name: &str, descriptor: &str, body: impl Fn(&mut CodeWriter)) {
    for major in [INFERRED, CHECKED] {
        with_method(major, name, descriptor, &body).fails("VerifyError", reason);
    }
}

#[test]
fn operands_must_have_the_right_type() {
    rejects("underflow", "m", "()V", |code| _ = code.op(Pop).op(Return));
    rejects("found int", "m", "()Ljava/lang/Object;", |code| _ = code.op(Iconst0).op(Areturn));
    rejects("splits", "m", "()V", |code| _ = code.op(Lconst0).op(Pop).op(Return));
    rejects("local 0", "m", "(J)J", |code| _ = code.op(Iconst0).op(Istore1).op(Lload0).op(Lreturn));
    rejects("expected java/lang/String", "m", "(Ljava/lang/Object;)Ljava/lang/String;", |code| {
        _ = code.op(Aload0).op(Areturn)
    });
    rejects("kind of array", "m", "([B)I", |code| _ = code.op(Aload0).op(Iconst0).op(Iaload).op(Ireturn));
    rejects("expected java/lang/Runnable", "m", "([I)Ljava/lang/Runnable;", |code| _ = code.op(Aload0).op(Areturn));
    rejects("Wrong return type", "m", "()I", |code| _ = code.op(Return));
}

#[test]
fn control_must_stay_on_instructions() {
    rejects("falls off", "m", "()V", |code| _ = code.op(Nop));
    rejects("Illegal target", "m", "()V", |code| _ = code.op_with(Goto, 1).op(Return));
    rejects("not a subclass of Throwable", "m", "()V", |code| {
        let (start, end) = (code.label(), code.label());
        code.place(start).op(Nop).place(end).op(Return).catch(start, end, end, Some("java/lang/String"));
    });
}

#[test]
fn objects_must_be_constructed_before_use() {
    rejects("uninitialized", "m", "()Ljava/lang/Object;", |code| _ = code.class_op(New, OBJECT).op(Areturn));
    rejects("on a new Main", "m", "()V", |code| {
        _ = code.class_op(New, "Main").invoke(Invokespecial, OBJECT, "<init>", "()V").op(Return)
    });
    rejects("super()", "<init>", "()V", |code| _ = code.op(Return));
}

#[test]
fn a_protected_method_needs_a_receiver_of_this_class() {
    let clone = |code: &mut CodeWriter| {
        _ = code.op(Aload0).invoke(Invokevirtual, OBJECT, "clone", "()Ljava/lang/Object;").op(Return)
    };
    rejects("protected", "m", "(Ljava/lang/String;)V", clone);
    with_method(CHECKED, "m", "(LMain;)V", clone).prints("");
    with_method(INFERRED, "m", "([I)V", clone).prints("");
}

#[test]
fn only_old_classes_do_without_stack_maps() {
    let choose = |code: &mut CodeWriter| {
        let end = code.label();
        code.op(Aload0).op(Aload0).jump(Ifnonnull, end).op(Pop).op(Aload1).place(end).op(Areturn);
    };
    let giving =
        |major, result| with_method(major, "m", &format!("([Ljava/lang/Integer;[Ljava/lang/Long;){result}"), choose);
    giving(INFERRED, "[Ljava/lang/Number;").prints("");
    giving(50, "[Ljava/lang/Number;").prints("");
    giving(51, "[Ljava/lang/Number;").fails("VerifyError", "stack map frame");
    giving(INFERRED, "[Ljava/lang/Long;").fails("VerifyError", "found [Ljava/lang/Number;");
}

#[test]
fn a_subroutine_keeps_the_locals_of_each_caller() {
    let twice = |code: &mut CodeWriter| {
        let routine = code.label();
        code.op(Iconst0).op(Istore0).jump(Jsr, routine).op(Iload0).op(I2f).op(Fstore0).jump(Jsr, routine);
        code.op(Fload0).op(Freturn).place(routine).store(REFERENCE, 1).op(Wide).op_with(Ret, 1);
    };
    with_method(INFERRED, "m", "()F", twice).prints("");
    with_method(CHECKED, "m", "()F", twice).fails("VerifyError", "Subroutines");
    rejects("ret finds int", "m", "(I)V", |code| _ = code.op(Wide).op_with(Ret, 0));
}

#[test]
fn subroutines_that_multiply_are_refused() {
    let classes = with_method(INFERRED, "m", "()V", |code| {
        for level in 0..40 {
            let inner = code.label();
            code.jump(Jsr, inner).jump(Jsr, inner);
            _ = if level == 0 { code.op(Return) } else { code.op(Wide).op_with(Ret, level - 1) };
            code.place(inner).store(REFERENCE, level);
        }
        code.op(Wide).op_with(Ret, 39);
    });
    classes.fails("VerifyError", "too complex");
}
