//! The natives of `java.lang.invoke`. Nearly all concern a `MemberName`, by which the library names a field or a method
//! and the VM answers how it is reached. Access checks are the library's.

use super::unsafe_runtime::static_base;
use super::unsafe_values::offset_of;
use crate::classfile::{AccessFlags, HandleKind};
use crate::heap::{Handle, Ref};
use crate::jdk::natives::{Unused, Zero, names, native, zero};
use crate::jdk::reflection::{field_of, method_of};
use crate::layout::Scalar;
use crate::runtime::{
    Callee, Class, Fault, Field, HasClass, KnownField, Method, Native, Result, Thread, known, set_call_site_target,
    strings, wrappers,
};

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
static CLASS: KnownField = KnownField::new(MEMBER_NAME, "clazz");
static NAME: KnownField = KnownField::new(MEMBER_NAME, "name");
static TYPE: KnownField = KnownField::new(MEMBER_NAME, "type");
static FLAGS: KnownField = KnownField::new(MEMBER_NAME, "flags");
static RESULT: KnownField = KnownField::new("java/lang/invoke/MethodType", "rtype");
static PARAMETERS: KnownField = KnownField::new("java/lang/invoke/MethodType", "ptypes");

/// The bits of `MemberName.flags` above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const KIND_SHIFT: u32 = 24;

/// The natives of `MethodHandleNatives`, and the signature-polymorphic methods as reflection calls them.
pub fn natives(method: &'static Method) -> Option<Native> {
    if method.is_polymorphic() {
        let message = format!("{}.{} cannot be invoked reflectively", method.class(), method.name);
        return Some(native!(|thread| Err::<Zero, _>(thread.throw(Fault::UnsupportedOperation, &message))));
    }
    let ("java/lang/invoke/MethodHandleNatives", name) = names(method) else { return None };
    Some(match name {
        "init" => native!(|_, member: Handle, reflected: Handle| {
            describe_reflected(*member, *reflected);
            Ok(())
        }),
        "resolve" => native!(|thread, member: Handle, _caller: Unused, _modes: i32, is_speculative: bool| {
            resolve(thread, member, is_speculative).map(|is_found| is_found.then_some(*member))
        }),
        "objectFieldOffset" | "staticFieldOffset" => {
            native!(|thread, member: Handle| offset_of(thread, Named::of(thread, *member)?.field(thread)?))
        }
        "staticFieldBase" => {
            native!(|thread, member: Handle| static_base(thread, Named::of(thread, *member)?.field(thread)?))
        }
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => native!(|thread, site: Handle, target: Handle| {
            set_call_site_target(thread, site, target);
            Ok(())
        }),
        // The last two serve the library's assertions.
        "getNamedCon" => zero(),
        "getMemberVMInfo" => native!(|thread, member: Handle| {
            let kind = Named::of(thread, *member)?.kind;
            let has_index = kind.is_field() || matches!(kind, HandleKind::InvokeVirtual | HandleKind::InvokeInterface);
            let index = wrappers::wrap(thread, Scalar::Long, if has_index { 0i64 } else { -1 }.into())?;
            let target = if kind.is_field() { CLASS.get(member) } else { Some(*member) };
            let target = target.map(|target| thread.hold(target));
            thread.collect_array(known().object, [index, target].into_iter(), Ok)
        }),
        _ => return None,
    })
}

/// What a `MemberName` asks for.
struct Named {
    class: &'static Class,
    name: String,
    descriptor: String,
    kind: HandleKind,
}

impl Named {
    fn of(thread: &'static Thread, member: Ref) -> Result<Named> {
        let kind = HandleKind::from_number((FLAGS.get::<i32>(member) >> KIND_SHIFT) as u8 & 0xf);
        let (Some(class), Some(name), Some(member_type), Some(kind)) =
            (CLASS.get(member), NAME.get(member), TYPE.get(member), kind)
        else {
            return Err(thread.throw(Fault::IllegalArgument, "nothing to resolve"));
        };
        let descriptor = descriptor_of(member_type);
        Ok(Named { class: Class::from_mirror(class), name: strings::text(name), descriptor, kind })
    }

    fn field(&self, thread: &'static Thread) -> Result<&'static Field> {
        self.class.resolve_field(thread, &self.name, &self.descriptor)
    }
}

/// The descriptor of a `Class` or a `MethodType`.
fn descriptor_of(member_type: Ref) -> String {
    let describe = |mirror| Class::from_mirror(mirror).descriptor();
    if member_type.class() == known().class {
        return describe(member_type);
    }
    let parameters: Ref = PARAMETERS.get(member_type);
    let parameter = |index| parameters.get_ref(parameters.element_offset(index)).map(describe);
    let parameters: String = (0..parameters.length()).filter_map(parameter).collect();
    format!("({parameters}){}", describe(RESULT.get(member_type)))
}

/// Returns false, rather than throwing, if a speculative search finds nothing.
fn resolve(thread: &'static Thread, member: Handle, is_speculative: bool) -> Result<bool> {
    let named = Named::of(thread, *member)?;
    let Named { class, ref name, ref descriptor, kind } = named;
    class.link(thread)?;
    let exists = || match kind.is_field() {
        true => class.find_field(name, descriptor).is_some(),
        false => class.find_method(name, descriptor).is_some(),
    };
    if is_speculative && !exists() {
        return Ok(false);
    }
    if kind.is_field() {
        let field = named.field(thread)?;
        describe_field(*member, field, matches!(kind, HandleKind::PutField | HandleKind::PutStatic));
        return Ok(true);
    }
    let as_interface = match kind {
        HandleKind::InvokeVirtual | HandleKind::InvokeInterface => kind == HandleKind::InvokeInterface,
        _ => class.is_interface(),
    };
    let method = class.resolve_method(thread, name, descriptor, as_interface)?;
    if method.is_static() != (kind == HandleKind::InvokeStatic) {
        let expected = if method.is_static() { "non-static" } else { "static" };
        return Err(thread.throw(Fault::IncompatibleClassChange, format!("Expected {expected} method {method}")));
    }
    if kind == HandleKind::InvokeSpecial && method.is_abstract() {
        return Err(thread.throw(Fault::AbstractMethod, method));
    }
    let runs = if method.is_polymorphic() { method.with_descriptor(descriptor) } else { Some(method) };
    let unsupported = || thread.throw(Fault::NoSuchMethod, format!("{class}.{name}{descriptor} has no direct handle"));
    Callee::bind_member(*member, runs.ok_or_else(unsupported)?);
    describe_method(*member, class, method, kind != HandleKind::InvokeSpecial);
    Ok(true)
}

fn describe_reflected(member: Ref, reflected: Ref) {
    if reflected.class().name == "java/lang/reflect/Field" {
        return describe_field(member, field_of(reflected), false);
    }
    let method = method_of(reflected);
    // The library describes a signature-polymorphic method itself, if it finds the member untouched.
    if !method.is_polymorphic() {
        Callee::bind_member(member, method);
        describe_method(member, method.class(), method, true);
    }
}

fn describe(member: Ref, holder: &Class, modifiers: AccessFlags, kind: HandleKind, properties: i32) {
    CLASS.set(member, holder.mirror());
    FLAGS.set(member, i32::from(modifiers.bits()) | properties | (kind as i32) << KIND_SHIFT);
}

fn describe_field(member: Ref, field: &Field, is_setter: bool) {
    let kind = match (is_setter, field.is_static()) {
        (false, false) => HandleKind::GetField,
        (false, true) => HandleKind::GetStatic,
        (true, false) => HandleKind::PutField,
        (true, true) => HandleKind::PutStatic,
    };
    let trust = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    describe(member, field.class(), field.flags, kind, IS_FIELD | trust);
}

/// A call that needs no dispatch is described as special, however it was asked for.
fn describe_method(member: Ref, named: &'static Class, method: &'static Method, may_dispatch: bool) {
    let (kind, holder) = match Callee::overridable(method) {
        _ if method.is_static() => (HandleKind::InvokeStatic, method.class()),
        Callee::Virtual(_) if may_dispatch => (HandleKind::InvokeVirtual, method.class()),
        Callee::Interface(_) if may_dispatch && named.is_interface() => (HandleKind::InvokeInterface, method.class()),
        // What a class inherits from an interface counts as a virtual method of its own.
        Callee::Interface(_) if may_dispatch => (HandleKind::InvokeVirtual, named),
        _ => (HandleKind::InvokeSpecial, method.class()),
    };
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    describe(
        member,
        holder,
        method.flags,
        kind,
        sort | if method.is_caller_sensitive() { CALLER_SENSITIVE } else { 0 },
    );
}
