//! What has become of each candidate, at one point of one path.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::jit::ir::{Access, Graph, Value};

#[derive(Clone)]
pub(super) enum Object {
    Removed(Contents),
    /// It exists, as this value.
    Made(Value),
}

/// All there is to an object that does not exist.
#[derive(Clone, Default)]
pub(super) struct Contents {
    /// Those that have been stored. A value may be the name of another object.
    pub fields: Vec<(Access, Value)>,
    pub locks: u32,
}

impl Contents {
    /// A field that has not been stored is zero.
    pub fn get(&self, graph: &mut Graph, access: Access) -> Value {
        match self.fields.iter().find(|(stored, _)| stored.offset == access.offset) {
            Some(&(_, value)) => value,
            None => graph.constant(access.scalar.kind(), 0),
        }
    }

    pub fn set(&mut self, access: Access, value: Value) {
        self.fields.retain(|(stored, _)| stored.offset != access.offset);
        self.fields.push((access, value));
    }

    pub fn held(&self) -> impl Iterator<Item = Value> {
        self.fields.iter().map(|&(_, value)| value)
    }
}

/// By name.
#[derive(Clone, Default)]
pub(super) struct Objects(IndexMap<Value, Object, FxBuildHasher>);

impl Objects {
    pub fn get(&self, name: Value) -> Option<&Object> {
        self.0.get(&name)
    }

    pub fn set(&mut self, name: Value, object: Object) {
        self.0.insert(name, object);
    }

    pub fn removed(&self, name: Value) -> Option<&Contents> {
        if let Object::Removed(contents) = self.0.get(&name)? { Some(contents) } else { None }
    }

    pub fn removed_mut(&mut self, name: Value) -> Option<&mut Contents> {
        if let Object::Removed(contents) = self.0.get_mut(&name)? { Some(contents) } else { None }
    }

    pub fn all_removed(&self) -> impl Iterator<Item = (Value, &Contents)> {
        self.0.keys().filter_map(|&name| Some((name, self.removed(name)?)))
    }

    /// What stands for a value in the rewritten graph; `None` for a removed object.
    pub fn existing(&self, value: Value) -> Option<Value> {
        match self.get(value) {
            Some(Object::Removed(_)) => None,
            Some(Object::Made(object)) => Some(*object),
            None => Some(value),
        }
    }

    /// The names among `roots`, and those that removed objects hold in turn.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut pending = Vec::from_iter(roots);
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            if self.get(value).is_some() && !found.contains(&value) {
                found.push(value);
                pending.extend(self.removed(value).into_iter().flat_map(Contents::held));
            }
        }
        found
    }

    /// Forgets all that is not reachable from `roots`.
    pub fn keep_reachable(&mut self, roots: impl IntoIterator<Item = Value>) {
        let kept = self.reachable(roots);
        self.0.retain(|name, _| kept.contains(name));
    }
}
