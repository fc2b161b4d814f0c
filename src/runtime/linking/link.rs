//! Linking one field or call instruction, when it first runs.

use super::adapter;
use super::resolve::Selection;
use crate::code::{CallSite, CallSiteId, FieldSiteId, Invoke};
use crate::layout::Form;
use crate::runtime::{Body, CallLink, Callee, Class, Fault, FieldLink, Method, Result, Thread, dynamic, vm};

impl Body {
    #[inline]
    pub fn field_link(
        &self,
        thread: &'static Thread,
        site: FieldSiteId,
        is_static: bool,
        is_store: bool,
    ) -> Result<&FieldLink> {
        match self.fields[site.index()].get() {
            Some(link) => Ok(link),
            None => self.link_field(thread, site.index(), is_static, is_store),
        }
    }

    #[cold]
    fn link_field(&self, thread: &'static Thread, site: usize, is_static: bool, is_store: bool) -> Result<&FieldLink> {
        let (caller, wanted) = (self.class(), self.code.fields[site].form);
        let field = caller.field_at(thread, self.code.fields[site].field)?;
        if field.is_static() != is_static {
            let expected = if is_static { "static" } else { "non-static" };
            return Err(thread.throw(Fault::IncompatibleClassChange, format!("Expected {expected} field {field}")));
        }
        let initializer = if is_static { "<clinit>" } else { "<init>" };
        let may_assign =
            field.class() == caller && (self.method.name == initializer || caller.constants_file().major < 53);
        if is_store && field.is_final() && !may_assign {
            let message = format!("Update to final field {field} attempted from {}", self.method);
            return Err(thread.throw(Fault::IllegalAccess, message));
        }
        if is_static {
            field.class().link(thread)?;
        }
        let variable = field.variable();
        if wanted.value().zip(variable.storage.value()).is_some_and(|(mine, theirs)| mine != theirs) {
            return Err(thread.throw(Fault::Linkage, format!("{caller} and {field} disagree about the field's class")));
        }
        let link = FieldLink {
            field,
            statics: if is_static { field.static_holder().address() } else { 0 },
            plain: variable
                .plain()
                .filter(|_| variable.storage.is_verbatim(wanted) && !(variable.is_volatile && is_store)),
        };
        Ok(self.fields[site].get_or_init(|| link))
    }

    #[inline]
    pub fn call_link(&'static self, thread: &'static Thread, site: CallSiteId) -> Result<&'static CallLink> {
        match self.calls[site.index()].link.get() {
            Some(link) => Ok(link),
            None => self.link_call(thread, site),
        }
    }

    #[cold]
    fn link_call(&'static self, thread: &'static Thread, id: CallSiteId) -> Result<&'static CallLink> {
        let (state, site) = (&self.calls[id.index()], &self.code.calls[id.index()]);
        if let Some(error) = state.error.get() {
            return Err(thread.throw_object(Some(*error)));
        }
        let link = match (site.invoke, self.original()) {
            // The bootstrap method runs once for an instruction, however many bodies have a copy of that.
            (Invoke::Dynamic, Some(original)) => original.call_link(thread, id).copied(),
            (Invoke::Dynamic, None) => dynamic::link_call_site(thread, self, site),
            _ => link_member(thread, self.class(), site).map(|link| self.with_own_body(link)),
        };
        match link {
            Ok(link) => Ok(state.link.get_or_init(|| link)),
            Err(thrown) if thread.is_throwing(Fault::Linkage) => {
                let error = thread.catch(thrown);
                Err(thread.throw_object(Some(*state.error.get_or_init(|| self.class().arena.hold(*error)))))
            }
            Err(thrown) => Err(thrown),
        }
    }

    /// Leads a direct call to a body that only this method's calls run, if the compiler asks for that.
    fn with_own_body(&self, link: CallLink) -> CallLink {
        if let Callee::Direct(callee) = link.callee
            && vm().compiler().is_some_and(|compiler| compiler.splits(callee))
            && let Some(variant) = callee.variant(&format!("{}.{}", self.class(), self.method.name))
        {
            return CallLink { callee: Callee::Direct(variant), ..link };
        }
        link
    }
}

fn link_member(thread: &'static Thread, caller: &'static Class, site: &'static CallSite) -> Result<CallLink> {
    let method = caller.method_at(thread, site.method)?;
    let is_static = site.invoke == Invoke::Static;
    if method.is_static() != is_static {
        let expected = if is_static { "static" } else { "non-static" };
        return Err(thread.throw(Fault::IncompatibleClassChange, format!("Expected {expected} method {method}")));
    }
    if method.is_polymorphic() {
        return dynamic::link_polymorphic(thread, caller, site, method);
    }
    let named = caller.class_at(thread, caller.member_at(thread, site.method)?.class_index)?;
    thread.prepare_to_reflect(caller, method)?;
    let callee = match site.invoke {
        Invoke::Static => Callee::Direct(method),
        Invoke::Special => Callee::Direct(special_target(caller, named, method).map_err(|why| why.throw(thread))?),
        Invoke::Virtual if method.class().is_interface() => Callee::Interface(method.inherited_by(named)),
        _ => Callee::overridable(method),
    };
    let flat_receiver =
        site.signature.parameters.first().and_then(|form| form.value()).filter(|_| site.marks.receiver());
    let is_tested_by_selection = matches!(callee, Callee::Interface(_)) && method.class() == named;
    let mut named_interface = (site.invoke == Invoke::Interface && !is_tested_by_selection).then_some(named);
    let callee = match flat_receiver.map(|value| Class::from_word(value.class)) {
        Some(class) => {
            if let Some(interface) = named_interface.take() {
                class.check_implements(interface).map_err(|why| why.throw(thread))?;
            }
            Callee::Direct(select_on_value(thread, class, callee, site)?)
        }
        None => callee.adapted(site.marks),
    };
    check_flat_positions(thread, caller, site, callee)?;
    let makes_value = method.is_constructor() && site.marks.result();
    Ok(CallLink {
        callee,
        checks_receiver: !is_static && !makes_value && flat_receiver.is_none(),
        named_interface,
        initializes: Some(method.class()).filter(|class| is_static && !class.is_initialized()),
    })
}

/// A call to `super.m()` starts its search at the caller's superclass, whichever ancestor it names.
fn special_target(caller: &'static Class, named: &'static Class, method: &'static Method) -> Selection {
    if method.is_constructor() {
        return Ok(method);
    }
    let is_ancestor = !named.is_interface() && named != caller && caller.is_subtype_of(named);
    caller.superclass.filter(|_| is_ancestor).unwrap_or(named).special_implementation(method)
}

/// A flat receiver's class is exact, so the method is selected now.
fn select_on_value(
    thread: &'static Thread,
    class: &'static Class,
    callee: Callee,
    site: &CallSite,
) -> Result<&'static Method> {
    let selected = callee.select_for(class).map(Method::declared).filter(|method| class.is_subtype_of(method.class()));
    match selected {
        Some(method) if method.class() == class => Ok(method.adapted(site.marks)),
        Some(method) => Ok(adapter::boxing_receiver(class, method, site.marks)),
        None => Err(thread.throw(Fault::IncompatibleClassChange, format!("{class} cannot run {callee:?}"))),
    }
}

/// Caller and callee must mean the same class by each flat position, or they would read each other's slots wrongly.
fn check_flat_positions(thread: &'static Thread, caller: &Class, site: &CallSite, callee: Callee) -> Result<()> {
    let Some(method) = callee.method().filter(|_| !site.marks.is_empty()) else { return Ok(()) };
    let values = |forms: &crate::layout::Signature| {
        forms.parameters.iter().chain(&forms.result).copied().map(Form::value).collect::<Vec<_>>()
    };
    if values(method.signature(thread)?) == values(&site.signature) {
        return Ok(());
    }
    Err(thread.throw(Fault::Linkage, format!("{caller} and {method} disagree about the value classes that they pass")))
}
