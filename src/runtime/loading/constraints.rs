//! Loader constraints (JVMS 5.3.4).
//!
//! Code is verified by the names of types. So where classes of two loaders share a descriptor, both loaders must mean
//! the same class by each name in it, whether they have loaded it yet or not.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::classfile::{FieldType, MethodDescriptor};
use crate::runtime::{Class, Fault, Loader, Method, Result, Thread};

/// Loaders that must agree about one name.
type Group = Vec<&'static Loader>;

/// The groups for each name. It is held while a loader learns a class, so that no constraint slips in between.
static GROUPS: LazyLock<Mutex<FxHashMap<Box<str>, Vec<Group>>>> = LazyLock::new(Mutex::default);

/// Only the JDK may define these, so every loader that knows such a name means the same class.
fn is_reserved(name: &str) -> bool {
    name.starts_with("java/")
}

/// Joins the groups of two loaders, unless they have different classes of this name.
fn join(name: &str, pair: [&'static Loader; 2]) -> bool {
    let mut all = GROUPS.lock();
    let groups = all.entry(name.into()).or_default();
    let is_involved = |group: &Group| pair.iter().any(|loader| group.contains(loader));
    let mut joined: Group = groups.iter().filter(|group| is_involved(group)).flatten().copied().collect();
    let newcomers: Group = pair.into_iter().filter(|loader| !joined.contains(loader)).collect();
    joined.extend(newcomers);
    let mut known = joined.iter().filter_map(|loader| loader.loaded(name));
    if known.next().is_some_and(|first| known.any(|other| other != first)) {
        return false;
    }
    groups.retain(|group| !is_involved(group));
    groups.push(joined);
    true
}

/// A loader that is gone constrains no other, but those that it has tied together stay so.
pub(in crate::runtime) fn forget_unloaded() {
    GROUPS.lock().retain(|_, groups| {
        groups.retain_mut(|group| {
            group.retain(|loader| !loader.arena.is_dead());
            group.len() > 1
        });
        !groups.is_empty()
    });
}

impl Loader {
    /// Runs `learn`, unless a loader that must agree with this one has another class of that name.
    pub(super) fn if_unconstrained<T>(&'static self, class: &'static Class, learn: impl FnOnce() -> T) -> Option<T> {
        if is_reserved(class.name) {
            return Some(learn());
        }
        let all = GROUPS.lock();
        let mut peers = all.get(class.name).into_iter().flatten().filter(|group| group.contains(&self)).flatten();
        let conflicts = peers.any(|&peer| peer != self && peer.loaded(class.name).is_some_and(|known| known != class));
        (!conflicts).then(learn)
    }
}

impl Class {
    /// Binds this class's loader and `other`'s to agree about the classes in a field or method descriptor.
    pub(in crate::runtime) fn share_descriptor(
        &'static self,
        thread: &'static Thread,
        other: &'static Class,
        descriptor: &'static str,
    ) -> Result<()> {
        if self.loader == other.loader {
            return Ok(());
        }
        let method = descriptor.starts_with('(').then(|| MethodDescriptor::parse(descriptor).ok()).flatten();
        let types = match method {
            Some(method) => method.parameters.into_iter().chain(method.result).collect(),
            None => Vec::from_iter(FieldType::parse(descriptor)),
        };
        let innermost = |outer: FieldType<'static>| {
            std::iter::successors(Some(outer), |array| array.component()).last()?.class_name()
        };
        match types
            .into_iter()
            .filter_map(innermost)
            .find(|name| !is_reserved(name) && !join(name, [self.loader, other.loader]))
        {
            None => Ok(()),
            Some(name) => {
                let message = format!(
                    "loader constraint violation: the loaders of {self} and {other} have different classes named {name}"
                );
                Err(thread.throw(Fault::Linkage, message))
            }
        }
    }

    /// Binds each method that this class runs to the ones that it overrides or implements.
    pub(super) fn constrain_overrides(&'static self, thread: &'static Thread) -> Result<()> {
        let share = |(mine, theirs): (&'static Method, &'static Method)| {
            mine.class().share_descriptor(thread, theirs.class(), mine.descriptor)
        };
        let inherited = self.superclass.map_or(&[][..], |superclass| superclass.vtable);
        self.vtable.iter().copied().zip(inherited.iter().copied()).try_for_each(share)?;
        if self.is_interface() {
            return Ok(());
        }
        let declared = self.all_interfaces().into_iter().flat_map(|interface| interface.methods);
        let is_at_stake =
            |method: &&Method| !method.is_static() && !method.is_private() && names_unreserved_class(method.descriptor);
        declared
            .filter(is_at_stake)
            .filter_map(|method| Some((self.implementation(method).ok()?, method)))
            .try_for_each(share)
    }
}

/// A quick test, which spares looking for most implementations.
fn names_unreserved_class(descriptor: &str) -> bool {
    descriptor.split(';').any(|part| part.split_once('L').is_some_and(|(_, name)| !is_reserved(name)))
}
