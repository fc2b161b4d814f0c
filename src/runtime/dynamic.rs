//! `invokedynamic`, signature-polymorphic calls, and the constants that `java.lang.invoke` makes.

use super::{Body, CallLink, Class, Fault, Method, Result, Thread};
use crate::code::{CallSite, PoolIndex};

pub(super) fn link_call_site(thread: &'static Thread, _: &'static Body, _: &'static CallSite) -> Result<CallLink> {
    Err(thread.throw(Fault::Internal, "invokedynamic is not supported"))
}

pub(super) fn link_polymorphic(
    thread: &'static Thread,
    _caller: &'static Class,
    _: &'static CallSite,
    method: &'static Method,
) -> Result<CallLink> {
    Err(thread.throw(Fault::Internal, format!("{method} is not supported")))
}

/// A method type, a method handle or a dynamic constant, as a slot; a reference is pinned.
pub(super) fn resolve_constant(thread: &'static Thread, _: &'static Class, _: PoolIndex) -> Result<u64> {
    Err(thread.throw(Fault::Internal, "method handle constants are not supported"))
}
