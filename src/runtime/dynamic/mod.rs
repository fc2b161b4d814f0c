//! `invokedynamic`, signature-polymorphic calls, and the constants that `java.lang.invoke` makes.

mod handles;

use super::{Body, CallLink, Callee, Class, Fault, Result, Thread};
use crate::classfile::{Constant, DynamicRef};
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
    let method = handles::link_call_site(&bootstrap, site.marks)?;
    Ok(CallLink { callee: Callee::Direct(method), checks_receiver: false, initializes: None })
}
