//! `invokedynamic`, signature-polymorphic calls, and the constants that `java.lang.invoke` makes.
//!
//! The bootstrap methods that javac uses are not run. The VM writes a small class for each of their sites instead,
//! which keeps values flat and spares a program the start-up of `java.lang.invoke`. All else goes through `handles`.

mod concat;
mod conversion;
mod generator;
mod handles;
mod lambdas;
mod records;
mod switches;

use super::{Body, CallLink, Callee, Class, Fault, Result, Thread};
use crate::classfile::{Constant, DynamicRef, FlatMarks, HandleKind, MethodDescriptor};
use crate::code::{CallSite, PoolIndex};

pub(super) use handles::{link_polymorphic, resolve_constant};

/// A dynamic call site or constant, as its class file describes it.
struct Bootstrap {
    thread: &'static Thread,
    caller: &'static Class,
    name: &'static str,
    descriptor: &'static str,
    /// The method handle constant of the bootstrap method.
    method: PoolIndex,
    arguments: Vec<PoolIndex>,
}

impl Bootstrap {
    fn at(thread: &'static Thread, caller: &'static Class, index: PoolIndex) -> Result<Bootstrap> {
        let file = caller.constants_file();
        let DynamicRef { bootstrap, name, descriptor } =
            file.pool.dynamic(index).map_err(|error| caller.malformed(thread, error))?;
        let missing = || thread.throw(Fault::ClassFormat, format!("{caller} has no bootstrap method {bootstrap}"));
        let row = file.bootstrap_method(bootstrap).ok_or_else(missing)?;
        Ok(Bootstrap { thread, caller, name, descriptor, method: row.handle, arguments: row.arguments })
    }

    fn types(&self) -> Result<MethodDescriptor<'static>> {
        MethodDescriptor::parse(self.descriptor).map_err(|error| self.caller.malformed(self.thread, error))
    }

    /// The static arguments, unresolved.
    fn constants(&self) -> Result<Vec<Constant<'static>>> {
        self.arguments.iter().map(|&index| constant(self.thread, self.caller, index)).collect()
    }

    fn generate(&self, marks: FlatMarks) -> generator::Generated {
        let Bootstrap { thread, caller, .. } = *self;
        // Generated code names its caller, which cannot be done for a hidden one.
        let (Constant::MethodHandle { kind: HandleKind::InvokeStatic, member }, false) =
            (constant(thread, caller, self.method)?, caller.is_hidden)
        else {
            return Ok(None);
        };
        let method = caller.member_at(thread, member)?;
        match (method.class, method.name) {
            ("java/lang/invoke/LambdaMetafactory", "metafactory") => lambdas::generate(self, marks, false),
            ("java/lang/invoke/LambdaMetafactory", "altMetafactory") => lambdas::generate(self, marks, true),
            ("java/lang/invoke/StringConcatFactory", "makeConcat") => concat::generate(self, marks, false),
            ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants") => concat::generate(self, marks, true),
            ("java/lang/runtime/ObjectMethods", "bootstrap") => records::generate(self, marks),
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch") => switches::generate(self, marks, false),
            ("java/lang/runtime/SwitchBootstraps", "enumSwitch") => switches::generate(self, marks, true),
            _ => Ok(None),
        }
    }
}

fn constant(thread: &'static Thread, class: &Class, index: PoolIndex) -> Result<Constant<'static>> {
    class.constants_file().pool.get(index).map_err(|error| class.malformed(thread, error))
}

pub(super) fn link_call_site(
    thread: &'static Thread,
    body: &'static Body,
    site: &'static CallSite,
) -> Result<CallLink> {
    let bootstrap = Bootstrap::at(thread, body.class(), site.method)?;
    let generated = bootstrap.generate(site.marks)?.and_then(generator::target_of);
    let method = generated.map_or_else(|| handles::link_call_site(&bootstrap, site.marks), Ok)?;
    Ok(CallLink { callee: Callee::Direct(method), checks_receiver: false, named_interface: None, initializes: None })
}
