//! The names of a frame's slots: the variable that holds each, and the field within it, as in `z.re`.

use std::ops::Range;

use crate::code::{Failure, LocalRead, Pc, PoolIndex, Resolver, local_reads};
use crate::layout::{Form, ValueLayout};
use crate::runtime::{Body, Loader};

pub struct Variables {
    body: &'static Body,
    all: Vec<Variable>,
}

struct Variable {
    name: String,
    /// In the bytecode.
    scope: Range<u32>,
    slots: Range<usize>,
    form: Form,
}

/// The method has been translated before, so all that it needs is loaded.
struct Loaded(&'static Loader);

impl Resolver for Loaded {
    fn value_layout(&mut self, class_name: &'static str) -> Result<&'static ValueLayout, Failure> {
        self.0.loaded(class_name).and_then(|class| class.value).ok_or(Failure(0))
    }

    fn check_value_field(&mut self, _: PoolIndex) -> Result<(), Failure> {
        Ok(())
    }
}

impl Variables {
    pub fn of(body: &'static Body) -> Variables {
        Variables { body, all: variables(body).unwrap_or_default() }
    }

    fn at(&self, pc: Pc) -> impl Iterator<Item = &Variable> {
        let offset = self.body.bytecode_pc(pc).map(u32::from);
        self.all.iter().filter(move |variable| offset.is_some_and(|offset| variable.scope.contains(&offset)))
    }

    /// What a slot is called before the instruction at `pc`.
    pub fn name(&self, pc: Pc, slot: usize) -> Option<String> {
        self.at(pc).find(|variable| variable.slots.contains(&slot)).map(|variable| variable.name_of(slot))
    }

    /// Says what a run holds, calling a whole value by its own name.
    pub fn describe(&self, pc: Pc, run: Range<usize>) -> Vec<String> {
        let describe = |variable: &Variable| {
            let Range { start, end } = variable.slots;
            if end - start > 1 && run.start <= start && end <= run.end {
                return vec![format!("r{start}..r{} = {}", end - 1, variable.name)];
            }
            (start.max(run.start)..end.min(run.end))
                .map(|slot| format!("r{slot} = {}", variable.name_of(slot)))
                .collect()
        };
        self.at(pc).flat_map(describe).collect()
    }
}

impl Variable {
    fn name_of(&self, slot: usize) -> String {
        match self.form {
            Form::Flat(value) => format!("{}.{}", self.name, value.leaf_name(slot - self.slots.start)),
            Form::Scalar(_) => self.name.clone(),
        }
    }
}

fn variables(body: &'static Body) -> Option<Vec<Variable>> {
    let file = body.class().file()?;
    let info = body.method.info()?;
    let mut reads = local_reads(file, info, body.signature, &mut Loaded(body.class().loader)).ok()?;
    let declared = info.code.as_ref()?.local_variables(&file.pool);
    let variable = |name, scope, read: &LocalRead| Variable {
        name,
        scope,
        slots: read.first_slot..read.first_slot + read.form.width(),
        form: read.form,
    };
    if !declared.is_empty() {
        let named = declared.iter().filter_map(|local| {
            let scope = u32::from(local.start)..u32::from(local.start) + u32::from(local.length);
            let read = reads
                .iter()
                .find(|read| read.local == usize::from(local.index) && scope.contains(&read.bytecode_pc))?;
            Some(variable(local.name.to_owned(), scope, read))
        });
        return Some(named.collect());
    }
    // Without the table a local has only its number, and is known only if it holds one form throughout.
    reads.sort_by_key(|read| read.local);
    let locals = reads.chunk_by(|a, b| a.local == b.local);
    let steady = locals.filter(|reads| reads.iter().all(|read| read.form == reads[0].form)).map(|reads| &reads[0]);
    let name = |local| if local == 0 && !info.is_static() { "this".to_owned() } else { format!("local{local}") };
    Some(steady.map(|read| variable(name(read.local), 0..u32::MAX, read)).collect())
}
