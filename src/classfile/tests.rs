//! Tests of the parser and the writer, each against the other.

use super::*;

fn class(build: impl FnOnce(&mut ClassWriter)) -> Result<ClassFile<'static>, FormatError> {
    let mut writer = ClassWriter::new(AccessFlags::SUPER, "p/C", OBJECT, &["p/I"]);
    build(&mut writer);
    let class = ClassFile::parse(writer.finish()?.leak())?;
    class.check_format().map(|()| class)
}

fn refusal(build: impl FnOnce(&mut ClassWriter)) -> String {
    class(build).unwrap_err().to_string()
}

#[test]
fn value_marks_survive_writing_and_can_be_forgotten() {
    let marks = FlatMarks::default().with_result(true).with_parameter(1);
    let mut read = class(|class| {
        class.knows_values().value(ValueFlags::ATOMIC).field(AccessFlags::FINAL, "v", "LV;", true);
        class.method(AccessFlags::NATIVE, "m", "(JLV;)LV;", marks, |_| {});
    })
    .unwrap();
    assert_eq!((read.name, read.super_name, &read.interfaces[..]), ("p/C", Some(OBJECT), &["p/I"][..]));
    assert_eq!((read.value, read.fields[0].flat, read.methods[0].flat), (Some(ValueFlags::ATOMIC), true, marks));
    read.forget_values();
    assert!(!read.knows_values && read.value.is_none() && !read.fields[0].flat && read.methods[0].flat.is_empty());
}

#[test]
fn misplaced_value_marks_are_refused() {
    let on_an_int = FlatMarks::default().with_parameter(0);
    assert!(refusal(|class| _ = class.value(ValueFlags::empty())).contains("without byval.Version"));
    assert!(refusal(|class| _ = class.knows_values().knows_values()).contains("Multiple byval.Version"));
    assert!(refusal(|class| _ = class.knows_values().attribute("byval.Value", &[0, 2])).contains("unknown flags"));
    assert!(
        refusal(|class| _ = class.knows_values().field(AccessFlags::FINAL, "a", "[LV;", true)).contains("class type")
    );
    assert!(
        refusal(|class| _ = class.knows_values().method(AccessFlags::NATIVE, "m", "(I)V", on_an_int, |_| {}))
            .contains("class type")
    );
}

#[test]
fn a_signature_with_kinds_fits_only_the_parameters_it_was_written_for() {
    let marks = FlatMarks::default().with_parameter(1);
    let parse = |descriptor, version| {
        let body = [0, 1, 1, 3, b'[', b'L', b'L'];
        Reader::whole(&body, "the signature", |reader| FlatMarks::parse(reader, descriptor, version))
    };
    assert_eq!(parse("([ILV;LV;)V", 2), Ok(marks));
    assert!(parse("([ILV;LV;)V", 1).is_err());
    for rewritten in ["(LV;LV;)V", "(LV;LV;B)V", "([ILV;LV;I)V"] {
        assert!(parse(rewritten, 2).unwrap_err().to_string().contains("other parameters"), "{rewritten}");
    }
}

#[test]
fn versions_are_refused_just_outside_their_range() {
    for major in 44..=70 {
        let verdict = class(|class| class.major = major).map(drop);
        assert_eq!(verdict.is_err_and(|error| error.is_unsupported_version()), major == 44 || major == 70);
    }
}

#[test]
fn any_text_survives_modified_utf8() {
    let (name, units) = ("a\0é€𝄞", [0, 0x7F, 0x80, 0x7FF, 0x800, 0xD800, 0xFFFF]);
    let mut string = 0;
    let read = class(|class| string = class.field(AccessFlags::empty(), name, "I", false).pool.string(&units)).unwrap();
    assert_eq!(read.fields[0].name, name);
    assert_eq!(read.pool.utf16(string).unwrap(), units);
}

#[test]
fn descriptors_print_as_they_were_written() {
    for descriptor in ["()V", "(ZBCSIJFD)[[I", "(La/B;[La/B;)La)b;"] {
        assert_eq!(MethodDescriptor::parse(descriptor).unwrap().to_string(), descriptor);
    }
    for descriptor in ["", "(", "()", "(V)V", "()VV", "(L;)V", "(La)V", "([)V", "(é)V", "I"] {
        assert!(MethodDescriptor::parse(descriptor).is_err(), "{descriptor}");
    }
    assert!(FieldType::parse(&("[".repeat(255) + "I")).is_ok());
    assert!(FieldType::parse(&("[".repeat(256) + "I")).is_err());
}

#[test]
fn illegal_members_are_refused() {
    let field = |flags, name, descriptor| refusal(|class| _ = class.field(flags, name, descriptor, false));
    assert!(field(AccessFlags::PUBLIC | AccessFlags::PRIVATE, "f", "I").contains("Illegal modifiers"));
    assert!(field(AccessFlags::PUBLIC, "a.b", "I").contains("Illegal field name"));
    assert!(field(AccessFlags::PUBLIC, "f", "[La//b;").contains("Illegal class name"));
    let method = |flags, name, descriptor: &str| {
        refusal(|class| _ = class.method(flags, name, descriptor, FlatMarks::default(), |_| {}))
    };
    assert!(method(AccessFlags::PUBLIC, "m", "()V").contains("Code"));
    assert!(method(AccessFlags::NATIVE, "<m>", "()V").contains("Illegal method name"));
    assert!(method(AccessFlags::NATIVE, "m", &format!("({})V", "I".repeat(255))).contains("Too many arguments"));
}
