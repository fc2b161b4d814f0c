//! The class of a lambda or a method reference. A captured value is a flat field of it, and its methods have the marks
//! of the interface's, so that neither making nor calling it boxes anything (rule S1).

use super::Bootstrap;
use super::conversion::convert;
use super::generator::{Generated, Generator, INTERNAL, OBJECT, Operand, mark, utf16};
use crate::classfile::Opcode::{self, Dup, Invokespecial};
use crate::classfile::{
    AccessFlags, CONSTRUCTOR, CodeWriter, Constant, FieldType, FlatMarks, HandleKind, MemberRef, MethodDescriptor,
};
use crate::code::PoolIndex;
use crate::runtime::{Class, Method, Result, known};

/// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const HAS_MARKERS: i32 = 2;
const HAS_BRIDGES: i32 = 4;

/// The static field that holds the one instance of a lambda that captures nothing.
const INSTANCE: &str = "byval$instance";

/// The static arguments of a site.
struct LambdaRequest {
    /// The descriptors to implement: the interface's own, and then those of any bridges.
    descriptors: Vec<&'static str>,
    kind: HandleKind,
    implementation: PoolIndex,
    /// The interface's descriptor with its type variables filled in.
    instantiated: &'static str,
    is_serializable: bool,
    markers: Vec<PoolIndex>,
}

impl LambdaRequest {
    fn parse(constants: &[Constant<'static>], indices: &[PoolIndex], has_flags: bool) -> Option<LambdaRequest> {
        use Constant::{Integer, MethodHandle, MethodType};

        let mut rest = constants.iter().copied().zip(indices.iter().copied());
        let mut next = || rest.next().map(|(constant, _)| constant);
        let (MethodType(erased), MethodHandle { kind, member }, MethodType(instantiated)) = (next()?, next()?, next()?)
        else {
            return None;
        };
        let Integer(flags) = (if has_flags { next()? } else { Integer(0) }) else { return None };
        let mut list = |flag: i32| {
            let Integer(count) = (if flags & flag == 0 { Integer(0) } else { rest.next()?.0 }) else { return None };
            (0..usize::try_from(count).ok()?).map(|_| rest.next()).collect::<Option<Vec<_>>>()
        };
        let markers = list(HAS_MARKERS)?.into_iter().map(|(_, index)| index).collect();
        let mut descriptors = vec![erased];
        for (bridge, _) in list(HAS_BRIDGES)? {
            let MethodType(bridge) = bridge else { return None };
            if !descriptors.contains(&bridge) {
                descriptors.push(bridge);
            }
        }
        let is_serializable = flags & SERIALIZABLE != 0;
        let request =
            LambdaRequest { descriptors, kind, implementation: member, instantiated, is_serializable, markers };
        (rest.next().is_none() && !kind.is_field()).then_some(request)
    }

    /// The functional interface and the others that the class implements, if all are interfaces.
    fn interfaces(&self, site: &Bootstrap, functional: &str) -> Result<Option<Vec<&'static Class>>> {
        let Bootstrap { thread, caller, .. } = *site;
        let mut interfaces = vec![caller.loader.load(thread, functional)?];
        caller.check_class_access(thread, interfaces[0])?;
        for &marker in &self.markers {
            let marker = caller.class_at(thread, marker)?;
            if !interfaces.contains(&marker) {
                interfaces.push(marker);
            }
        }
        match (self.is_serializable, interfaces.iter().any(|class| class.is_subtype_of(known().serializable))) {
            (true, false) => interfaces.push(known().serializable),
            // The library gives such a class methods that refuse to serialize it.
            (false, true) => return Ok(None),
            _ => {}
        }
        Ok(interfaces.iter().all(|class| class.is_interface()).then_some(interfaces))
    }
}

/// For `metafactory`, or with flags for `altMetafactory`.
pub fn generate(site: &Bootstrap, marks: FlatMarks, has_flags: bool) -> Generated {
    let (thread, caller, types) = (site.thread, site.caller, site.types()?);
    let request = LambdaRequest::parse(&site.constants()?, &site.arguments, has_flags);
    let (Some(request), Some(FieldType::Object(functional))) = (request, types.result) else { return Ok(None) };
    let Some(interfaces) = request.interfaces(site, functional)? else { return Ok(None) };
    let Some(implementation) = Implementation::resolve(site, &request)? else { return Ok(None) };

    let mut generator = Generator::new(site, "Lambda", &interfaces.iter().map(|class| class.name).collect::<Vec<_>>());
    let name = generator.name.clone();
    let field_names: Vec<_> = (1..=types.parameters.len()).map(|number| format!("arg${number}")).collect();
    let as_field =
        |(operand, field): (Operand<'static>, _)| Operand { local: 0, field: Some((&*name, field)), ..operand };
    let arguments = Operand::parameters(&types, marks, 0);
    let captures: Vec<_> =
        arguments.iter().copied().zip(field_names.iter().map(String::as_str)).map(as_field).collect();
    let constructor = MethodDescriptor { result: None, ..types.clone() }.to_string();
    write_state(&mut generator, &constructor, marks, &captures);

    let parse = |descriptor| MethodDescriptor::parse(descriptor).map_err(|error| caller.malformed(thread, error));
    let instantiated = parse(request.instantiated)?;
    for &descriptor in &request.descriptors {
        let declared = interfaces.iter().find_map(|interface| interface.find_method(site.name, descriptor));
        let (own, marks) = (parse(descriptor)?, declared.map(|method| method.marks).unwrap_or_default());
        let mut fits = None;
        generator.class.method(AccessFlags::PUBLIC, site.name, descriptor, marks, |code| {
            fits = implementation.forward(code, &captures, &own, &instantiated);
        });
        if fits.is_none() {
            return Ok(None);
        }
    }
    if request.is_serializable {
        let (flags, marks) = (AccessFlags::PRIVATE | AccessFlags::FINAL, FlatMarks::default());
        generator.class.method(flags, "writeReplace", "()Ljava/lang/Object;", marks, |code| {
            write_replacement(code, site, functional, &request, &implementation, &captures);
        });
    }

    if captures.is_empty() {
        return finish_constant(site, generator);
    }
    generator.finish(marks, |code| {
        code.class_op(Opcode::New, &name).op(Dup);
        for argument in &arguments {
            argument.push(code);
        }
        code.invoke(Invokespecial, &name, CONSTRUCTOR, &constructor).leave(Some(OBJECT));
    })
}

/// The fields, and the constructor that fills them.
fn write_state(generator: &mut Generator, constructor: &str, marks: FlatMarks, captures: &[Operand]) {
    let fields = || captures.iter().filter_map(|capture| Some((capture, capture.field?, capture.of.to_string())));
    for (capture, (_, name), descriptor) in fields() {
        generator.class.field(AccessFlags::PRIVATE | AccessFlags::FINAL, name, &descriptor, capture.is_flat);
    }
    generator.class.method(AccessFlags::PRIVATE, CONSTRUCTOR, constructor, marks, |code| {
        code.load(OBJECT, 0).invoke(Invokespecial, "java/lang/Object", CONSTRUCTOR, "()V");
        let mut local = 1;
        for (capture, (class, name), descriptor) in fields() {
            code.load(OBJECT, 0).load(capture.of, local).field(Opcode::Putfield, class, name, &descriptor);
            local += capture.of.words() as u16;
        }
        code.leave(None);
    });
}

/// The instance is stored from here, which spares start-up an initializer for each lambda.
fn finish_constant(site: &Bootstrap, mut generator: Generator) -> Generated {
    let (name, descriptor) = (generator.name.clone(), OBJECT.to_string());
    generator.class.field(INTERNAL | AccessFlags::FINAL, INSTANCE, &descriptor, false);
    let class = generator.finish(FlatMarks::default(), |code| {
        code.field(Opcode::Getstatic, &name, INSTANCE, &descriptor).leave(Some(OBJECT));
    })?;
    if let Some(class) = class {
        let offset = class.fields[0].variable().place[0].offset;
        class.mirror().set_ref(offset as usize, Some(*site.thread.allocate(class)?));
    }
    Ok(class)
}

/// The method that a lambda calls.
struct Implementation {
    opcode: Opcode,
    member: MemberRef<'static>,
    method: &'static Method,
    /// As a method handle has them: with the receiver among the parameters, and a constructor's class as the result.
    types: MethodDescriptor<'static>,
}

impl Implementation {
    fn resolve(site: &Bootstrap, request: &LambdaRequest) -> Result<Option<Implementation>> {
        let Bootstrap { thread, caller, .. } = *site;
        let member = caller.member_at(thread, request.implementation)?;
        let method = caller.method_at(thread, request.implementation)?;
        let (mut types, named) = (method.parsed_descriptor(), FieldType::of_class(member.class));
        let opcode = match (request.kind, method.is_static(), method.is_constructor()) {
            _ if method.is_polymorphic() => return Ok(None),
            (HandleKind::InvokeStatic, true, _) => Opcode::Invokestatic,
            (HandleKind::NewInvokeSpecial, false, true) => Invokespecial,
            (HandleKind::InvokeSpecial, ..) if !method.is_private() => return Ok(None),
            (HandleKind::InvokeVirtual | HandleKind::InvokeInterface | HandleKind::InvokeSpecial, false, false) => {
                types.parameters.insert(0, named);
                if member.is_interface { Opcode::Invokeinterface } else { Opcode::Invokevirtual }
            }
            _ => return Ok(None),
        };
        if method.is_constructor() {
            types.result = Some(named);
        }
        Ok(Some(Implementation { opcode, member, method, types }))
    }

    /// Writes the body of an interface's method, unless the types do not fit.
    fn forward(
        &self,
        code: &mut CodeWriter,
        captures: &[Operand],
        own: &MethodDescriptor,
        instantiated: &MethodDescriptor,
    ) -> Option<()> {
        let MemberRef { class, name, descriptor, is_interface, .. } = self.member;
        let (for_captures, for_parameters) = self.types.parameters.split_at_checked(captures.len())?;
        if for_parameters.len() != own.parameters.len() || instantiated.parameters.len() != own.parameters.len() {
            return None;
        }
        if self.method.is_constructor() {
            code.class_op(Opcode::New, class).op(Dup);
        }
        for (capture, &wanted) in captures.iter().zip(for_captures) {
            convert(capture.push(code), capture.of, wanted)?;
        }
        let parameters = Operand::parameters(own, FlatMarks::default(), 1);
        for ((parameter, &actual), &wanted) in parameters.iter().zip(&instantiated.parameters).zip(for_parameters) {
            convert(parameter.push(code), parameter.of, actual)?;
            convert(code, actual, wanted)?;
        }
        match is_interface {
            true => code.invoke_in_interface(self.opcode, class, name, descriptor),
            false => code.invoke(self.opcode, class, name, descriptor),
        };
        if self.method.marks.result() {
            mark(code, "byval$unbox", self.types.result?);
        }
        if let Some(wanted) = own.result {
            convert(code, self.types.result?, wanted)?;
        }
        code.leave(own.result);
        Some(())
    }
}

/// Writes the body of `writeReplace`, which describes the lambda for its class's `$deserializeLambda$`.
fn write_replacement(
    code: &mut CodeWriter,
    site: &Bootstrap,
    functional: &str,
    request: &LambdaRequest,
    Implementation { member, method, .. }: &Implementation,
    captures: &[Operand],
) {
    const CLASS: &str = "java/lang/invoke/SerializedLambda";

    let (kind, holder) = match (member.is_interface, method.class().is_interface()) {
        (true, false) => (HandleKind::InvokeVirtual, method.class().name),
        (false, true) => (request.kind, member.class),
        _ => (request.kind, method.class().name),
    };
    code.class_op(Opcode::New, CLASS).op(Dup).class_op(Opcode::LdcW, site.caller.name);
    for text in [functional, site.name, request.descriptors[0]] {
        code.string(&utf16(text));
    }
    code.int(kind as i32);
    let texts = [holder, method.name, method.descriptor, request.instantiated];
    for text in texts {
        code.string(&utf16(text));
    }
    code.int(captures.len() as i32).class_op(Opcode::Anewarray, "java/lang/Object");
    for (index, capture) in (0..).zip(captures) {
        convert(capture.push(code.op(Dup).int(index)), capture.of, OBJECT);
        code.op(Opcode::Aastore);
    }
    let strings = |count| "Ljava/lang/String;".repeat(count);
    let descriptor = format!("(Ljava/lang/Class;{}I{}[Ljava/lang/Object;)V", strings(3), strings(4));
    code.invoke(Invokespecial, CLASS, CONSTRUCTOR, &descriptor).leave(Some(OBJECT));
}
