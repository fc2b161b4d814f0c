//! Where paths meet. An object stays removed only if it is so on all of them, and its fields then get phis.

use super::VaryingField;
use super::objects::{Contents, Object, Objects};
use super::walk::{Place, Walk};
use crate::jit::ir::{Access, Block, Value};

/// A loop whose back edge has not been reached yet.
#[derive(Clone)]
pub(super) struct OpenLoop {
    /// What its body has been rewritten for, and so what each trip must leave behind.
    at_header: Objects,
    field_phis: Vec<(VaryingField, Value)>,
}

impl Walk<'_> {
    /// The objects at the start of a block that is no loop's header.
    pub fn merge(&mut self, block: Block) -> Objects {
        let ways = self.graph[block].predecessors.clone();
        match ways[..] {
            [] => return Objects::default(),
            [only] => return self.at_exit[only].clone(),
            _ => {}
        }
        // Making an object makes what it holds, which may undo an earlier agreement.
        let names = loop {
            let nodes_before = self.graph.nodes.len();
            let names = self.reconcile(block, &ways);
            if self.graph.nodes.len() == nodes_before {
                break names;
            }
        };

        let mut merged = Objects::default();
        for name in names {
            let object = match self.common_locks(&ways, name) {
                Some(locks) => {
                    let mut contents = Contents { fields: Vec::new(), locks };
                    for access in self.stored_fields(&ways, name) {
                        let values = self.field_on_each(&ways, name, access);
                        contents.set(access, self.merge_values(block, &values));
                    }
                    Object::Removed(contents)
                }
                None => {
                    let made = self.make_on_each(block, &vec![name; ways.len()]);
                    Object::Made(self.graph.merge_values(block, &made))
                }
            };
            merged.set(name, object);
        }
        merged
    }

    /// Makes what the ways disagree about, and returns the names that are still of use after the merge.
    fn reconcile(&mut self, block: Block, ways: &[Block]) -> Vec<Value> {
        let mut pending = self.live_into(block);
        let mut names = Vec::new();
        while let Some(name) = pending.pop() {
            if self.at_exit[ways[0]].get(name).is_none() || names.contains(&name) {
                continue;
            }
            names.push(name);
            if self.common_locks(ways, name).is_none() {
                self.make_on_each(block, &vec![name; ways.len()]);
                continue;
            }
            for access in self.stored_fields(ways, name) {
                let values = self.field_on_each(ways, name, access);
                if are_same(&values) {
                    pending.push(values[0]);
                } else {
                    self.make_on_each(block, &values);
                }
            }
        }
        names
    }

    fn live_into(&self, block: Block) -> Vec<Value> {
        self.candidates.live_into(block).iter().map(|&value| self.graph.resolve(value)).collect()
    }

    /// How often the object is locked, if it is removed and locked alike on all ways.
    fn common_locks(&self, ways: &[Block], name: Value) -> Option<u32> {
        let locks = |&from: &Block| self.at_exit[from].removed(name).map(|contents| contents.locks);
        let first = locks(&ways[0]);
        first.filter(|_| ways.iter().all(|from| locks(from) == first))
    }

    /// Every field of an object that any of the ways has written.
    fn stored_fields(&self, ways: &[Block], name: Value) -> Vec<Access> {
        let contents = ways.iter().filter_map(|&from| self.at_exit[from].removed(name));
        let mut accesses: Vec<Access> = contents.flat_map(|each| &each.fields).map(|&(access, _)| access).collect();
        accesses.sort_unstable_by_key(|access| access.offset);
        accesses.dedup_by_key(|access| access.offset);
        accesses
    }

    /// Where the object has just been made, its name stands in, and the round is repeated anyway.
    fn field_on_each(&mut self, ways: &[Block], name: Value, access: Access) -> Vec<Value> {
        let field = |&from: &Block| self.at_exit[from].removed(name).map_or(name, |it| it.get(self.graph, access));
        ways.iter().map(field).collect()
    }

    /// One value, which may be a name, for one from each way into the block.
    fn merge_values(&mut self, block: Block, values: &[Value]) -> Value {
        if are_same(values) {
            return values[0];
        }
        let made = self.make_on_each(block, values);
        self.graph.merge_values(block, &made)
    }

    /// Makes each value at the end of its way into the block.
    fn make_on_each(&mut self, block: Block, values: &[Value]) -> Vec<Value> {
        let ways = self.graph[block].predecessors.clone();
        debug_assert_eq!(ways.len(), values.len());
        ways.iter().zip(values).map(|(&from, &value)| self.make_at_exit(from, value)).collect()
    }

    fn make_at_exit(&mut self, block: Block, value: Value) -> Value {
        let mut objects = std::mem::take(&mut self.at_exit[block]);
        let made = self.make(&mut objects, self.end_of(block), value);
        self.at_exit[block] = objects;
        made
    }

    fn end_of(&self, block: Block) -> Place {
        Place { block, is_in_try: self.graph[block].ends_in_try }
    }

    /// The objects at a loop's header.
    pub fn enter_loop(&mut self, header: Block) -> Objects {
        let preheader = self.graph[header].predecessors[0];
        let varying: Vec<VaryingField> =
            self.lessons.varying.iter().copied().filter(|field| field.header == header).collect();
        for (_, name) in self.lessons.made_before.clone().into_iter().filter(|&(before, _)| before == header) {
            // An allocation that has had to stay since is an ordinary value, and making it does nothing.
            self.make_at_exit(preheader, name);
        }
        for field in &varying {
            if let Some(contents) = self.at_exit[preheader].removed(field.name) {
                let initial = contents.get(self.graph, field.access);
                self.make_at_exit(preheader, initial);
            }
        }

        let mut objects = self.at_exit[preheader].clone();
        if let Some(entry) = self.loop_entries[preheader] {
            self.keep(&objects, preheader, entry);
        }
        let mut field_phis = Vec::new();
        for field in varying {
            let Some(contents) = objects.removed_mut(field.name) else { continue };
            let initial = contents.get(self.graph, field.access);
            let initial = self.make_at_exit(preheader, initial);
            let phi = self.graph.new_phi(header, &[initial, initial]);
            contents.set(field.access, phi);
            field_phis.push((field, phi));
        }
        objects.keep_reachable(self.live_into(header));
        self.open_loops[header] = Some(OpenLoop { at_header: objects.clone(), field_phis });
        objects
    }

    /// Gives the phis of `next` their arguments for the way from `block`.
    pub fn jump(&mut self, objects: &mut Objects, block: Block, next: Block) {
        let edge = self.graph.predecessor_index(next, block);
        let closed = self.open_loops[next].take();
        for &(field, phi) in closed.iter().flat_map(|closed| &closed.field_phis) {
            if let Some(contents) = objects.removed(field.name) {
                self.graph[phi].args[edge] = contents.get(self.graph, field.access);
            }
        }
        for phi in self.graph[next].phis.clone() {
            let arg = self.graph.resolve(self.graph[phi].args[edge]);
            self.graph[phi].args[edge] = self.make(objects, self.end_of(block), arg);
        }
        if let Some(closed) = closed {
            self.learn_from_trip(next, &closed, objects);
        }
    }

    /// Notes each way in which a trip has changed an object that the header took to stay as it was.
    fn learn_from_trip(&mut self, header: Block, closed: &OpenLoop, at_latch: &Objects) {
        for (name, before) in closed.at_header.all_removed() {
            let after = match at_latch.get(name) {
                Some(Object::Removed(after)) if after.locks == before.locks => after,
                Some(_) => {
                    self.lessons.made_before.push((header, name));
                    continue;
                }
                // The field that held it has changed, which is a lesson of its own.
                None => continue,
            };
            for &(access, value) in &after.fields {
                let is_this = |field: &VaryingField| field.name == name && field.access.offset == access.offset;
                let has_phi = closed.field_phis.iter().any(|(field, _)| is_this(field));
                if !has_phi && before.get(self.graph, access) != value {
                    self.lessons.varying.push(VaryingField { header, name, access });
                }
            }
        }
    }
}

fn are_same(values: &[Value]) -> bool {
    values.iter().all(|&value| value == values[0])
}
