//! Linking through `java.lang.invoke`. The library answers with a static method and an *appendix* to pass it after the
//! site's own arguments; a forwarder does that, and boxes what the site has flat.

use super::{Bootstrap, constant};
use crate::arguments;
use crate::classfile::{Constant, FieldType, FlatMarks, HandleKind, MethodDescriptor, NameStore};
use crate::code::{CallSite, PoolIndex};
use crate::heap::{Local, Ref};
use crate::layout::Scalar;
use crate::runtime::linking::adapter::Derivation;
use crate::runtime::objects::{strings, wrappers};
use crate::runtime::{CallLink, Callee, Class, Fault, JavaValue, MemberKind, Method, Result, Thread, known};

/// Calls a method of `MethodHandleNatives`, where none of those that the VM uses is overloaded.
fn ask_library(thread: &'static Thread, name: &str, arguments: Vec<JavaValue>) -> Result<Option<Local>> {
    let class = thread.initialized_class("java/lang/invoke/MethodHandleNatives")?;
    let method = class.methods.iter().find(|method| method.name == name);
    let method = method.ok_or_else(|| thread.throw(Fault::NoSuchMethod, format!("{class}.{name}")))?;
    thread.call(method, arguments).map(JavaValue::into_object)
}

fn accessible_type(
    thread: &'static Thread,
    caller: &'static Class,
    of: Option<FieldType<'_>>,
) -> Result<&'static Class> {
    let class = caller.loader.load_type(thread, of)?;
    caller.check_class_access(thread, class)?;
    Ok(class)
}

fn method_type(thread: &'static Thread, caller: &'static Class, descriptor: &str) -> Result<Option<Local>> {
    let types = MethodDescriptor::parse(descriptor).map_err(|error| caller.malformed(thread, error))?;
    let parameters = thread.collect_array(known().class, types.parameters.iter(), |&parameter| {
        accessible_type(thread, caller, Some(parameter))
    })?;
    ask_library(thread, "findMethodHandleType", arguments![accessible_type(thread, caller, types.result)?, parameters])
}

fn field_type<'a>(thread: &'static Thread, caller: &Class, descriptor: &'a str) -> Result<FieldType<'a>> {
    FieldType::parse(descriptor).map_err(|error| caller.malformed(thread, error))
}

/// A method type, a method handle or a dynamic constant, as a slot; the caller's arena holds a reference.
pub fn resolve_constant(thread: &'static Thread, caller: &'static Class, index: PoolIndex) -> Result<u64> {
    // A dynamic constant may be among its own arguments.
    thread.check_stack()?;
    let constant = constant(thread, caller, index)?;
    let object = match constant {
        Constant::MethodType(descriptor) => method_type(thread, caller, descriptor)?,
        Constant::MethodHandle { kind, member } => method_handle(thread, caller, kind, member)?,
        Constant::Dynamic(_) => Bootstrap::at(thread, caller, index)?.compute_constant()?,
        _ => return Err(caller.misused(thread, index)),
    };
    let scalar = scalar_of(constant);
    if let (Some(object), Scalar::Ref) = (&object, scalar) {
        caller.arena.hold(**object);
    }
    Ok(wrappers::unwrap(object.into(), scalar).ok_or_else(|| caller.misused(thread, index))?.slot())
}

fn resolved(thread: &'static Thread, caller: &'static Class, index: PoolIndex) -> Result<JavaValue<'static>> {
    let kind = scalar_of(constant(thread, caller, index)?).kind();
    // SAFETY: a constant resolves to a slot of its own kind, and its class keeps a reference in place.
    Ok(unsafe { JavaValue::from_slot(thread, kind, caller.constant_at(thread, index)?) })
}

fn scalar_of(constant: Constant<'_>) -> Scalar {
    match constant {
        Constant::Integer(_) => Scalar::Int,
        Constant::Long(_) => Scalar::Long,
        Constant::Float(_) => Scalar::Float,
        Constant::Double(_) => Scalar::Double,
        Constant::Dynamic(dynamic) => FieldType::parse(dynamic.descriptor).map_or(Scalar::Ref, Scalar::from),
        _ => Scalar::Ref,
    }
}

fn method_handle(
    thread: &'static Thread,
    caller: &'static Class,
    kind: HandleKind,
    member: PoolIndex,
) -> Result<Option<Local>> {
    let member = caller.member_at(thread, member)?;
    let named = caller.class_at(thread, member.class_index)?;
    let member_type = match kind.is_field() {
        true => JavaValue::from(accessible_type(thread, caller, Some(field_type(thread, caller, member.descriptor)?))?),
        false => method_type(thread, caller, member.descriptor)?.into(),
    };
    let name = strings::new(thread, member.name)?;
    let arguments = arguments![caller, kind as i32, named, name, member_type];
    ask_library(thread, "linkMethodHandleConstant", arguments)
}

impl Bootstrap {
    fn compute_constant(&self) -> Result<Option<Local>> {
        let Bootstrap { thread, caller, .. } = *self;
        let method = resolved(thread, caller, self.method)?;
        let result = accessible_type(thread, caller, Some(field_type(thread, caller, self.descriptor)?))?;
        let arguments = arguments![caller, method, strings::new(thread, self.name)?, result, self.objects()?];
        ask_library(thread, "linkDynamicConstant", arguments)
    }

    /// The static arguments, in an `Object[]`.
    fn objects(&self) -> Result<Local> {
        let Bootstrap { thread, caller, .. } = *self;
        thread.collect_array(known().object, self.arguments.iter(), |&index| {
            wrappers::wrap(thread, scalar_of(constant(thread, caller, index)?), resolved(thread, caller, index)?)
        })
    }
}

/// Runs the bootstrap method of a call site.
pub fn link_call_site(bootstrap: &Bootstrap, marks: FlatMarks) -> Result<&'static Method> {
    let Bootstrap { thread, caller, descriptor, .. } = *bootstrap;
    let method = resolved(thread, caller, bootstrap.method)?;
    let (name, site_type) = (strings::new(thread, bootstrap.name)?, method_type(thread, caller, descriptor)?);
    let arguments = arguments![caller, method, name, site_type, bootstrap.objects()?];
    let invoker = ask_for_invoker(thread, caller, "linkCallSite", arguments)?;
    Ok(Method::forwarder(caller, descriptor, marks, invoker.callee, invoker.appendix()))
}

/// What the library answers for a call site.
struct Invoker {
    callee: Callee,
    appendix: Option<Local>,
}

impl Invoker {
    fn appendix(&self) -> Option<Ref> {
        self.appendix.as_deref().copied()
    }
}

fn ask_for_invoker(
    thread: &'static Thread,
    caller: &Class,
    linker: &str,
    arguments: Vec<JavaValue>,
) -> Result<Invoker> {
    let appendix = thread.new_array_of(known().object, 1)?;
    let mut arguments = arguments;
    arguments.push(JavaValue::from(&appendix));
    let invoker = ask_library(thread, linker, arguments)?;
    let invoker = invoker.and_then(|invoker| Callee::of_member(*invoker, MemberKind::Static)?.method());
    let invoker = invoker.ok_or_else(|| thread.throw(Fault::Internal, format!("{linker} gave no invoker")))?;
    // It is a lambda form's, which the library holds only softly.
    caller.arena.depend_on(invoker.class().arena);
    invoker.class().initialize(thread)?;
    Ok(Invoker { callee: Callee::Direct(invoker), appendix: thread.get_element(appendix.handle(), 0)?.into_object() })
}

pub fn link_polymorphic(
    thread: &'static Thread,
    caller: &'static Class,
    site: &'static CallSite,
    method: &'static Method,
) -> Result<CallLink> {
    let link =
        |callee| CallLink { callee, checks_receiver: !method.is_static(), named_interface: None, initializes: None };
    let descriptor = caller.member_at(thread, site.method)?.descriptor;
    let invoker = match method.primitive_callee(descriptor) {
        Some(callee) if site.marks.is_empty() => return Ok(link(callee)),
        Some(callee) => Invoker { callee, appendix: None },
        None => {
            let (name, site_type) = (strings::new(thread, method.name)?, method_type(thread, caller, descriptor)?);
            let (kind, holder) = (HandleKind::InvokeVirtual as i32, method.class());
            ask_for_invoker(thread, caller, "linkMethod", arguments![caller, kind, holder, name, site_type])?
        }
    };
    Ok(link(Callee::Direct(method.polymorphic_forwarder(
        caller,
        descriptor,
        site.marks,
        invoker.callee,
        invoker.appendix(),
    ))))
}

impl Method {
    /// The signature-polymorphic methods that the VM runs itself, and of which the library builds the others.
    fn primitive_callee(&'static self, descriptor: &str) -> Option<Callee> {
        Some(match self.name {
            "invokeBasic" => Callee::Handle,
            "linkToStatic" => Callee::Member(MemberKind::Static),
            "linkToSpecial" => Callee::Member(MemberKind::Special),
            "linkToVirtual" => Callee::Member(MemberKind::Virtual),
            "linkToInterface" => Callee::Member(MemberKind::Interface),
            "linkToNative" => Callee::Direct(self.native_with_descriptor(descriptor)),
            _ => return None,
        })
    }

    /// What a `MemberName` runs that names this signature-polymorphic method with this descriptor.
    pub fn with_descriptor(&'static self, descriptor: &str) -> Option<&'static Method> {
        let callee = self.primitive_callee(descriptor)?;
        let arena = self.class().arena;
        let derivation = Derivation::Polymorphic { method: self, descriptor: arena.intern(descriptor.to_owned()) };
        let make = || self.polymorphic_forwarder(self.class(), descriptor, FlatMarks::default(), callee, None);
        Some(arena.derive(derivation, make))
    }

    fn polymorphic_forwarder(
        &self,
        caller: &'static Class,
        descriptor: &str,
        marks: FlatMarks,
        callee: Callee,
        appendix: Option<Ref>,
    ) -> &'static Method {
        let (receiver, shift) = if self.is_static() { ("", 0) } else { ("Ljava/lang/Object;", 1) };
        let flat = (0..usize::from(u8::MAX)).filter(|&index| marks.parameter(index)).map(|index| index + shift);
        let shifted = flat.fold(FlatMarks::default().with_result(marks.result()), FlatMarks::with_parameter);
        let descriptor = caller.arena.intern(format!("({receiver}{}", &descriptor[1..]));
        Method::forwarder(caller, descriptor, shifted, callee, appendix)
    }
}
