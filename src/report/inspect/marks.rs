//! What an instruction does with values, read from what the VM has translated it to and from how that links.

use std::convert::Infallible;

use serde::Serialize;

use crate::code::{CallSiteId, FieldSiteId, Instr, Invoke};
use crate::layout::{Converter, ValueLayout};
use crate::report::{boxing, names};
use crate::runtime::{JavaFrame, Result, Thread};

#[derive(Serialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Box,
    Unbox,
    /// Work on a value that allocates nothing.
    Flat,
}

impl Mark {
    /// An instruction that cannot be linked has none.
    pub fn at(thread: &'static Thread, frame: JavaFrame) -> Vec<Mark> {
        marks(thread, frame).map_err(|thrown| thread.catch(thrown)).unwrap_or_default()
    }

    fn on(kind: MarkKind, verb: &str, value: &ValueLayout) -> Mark {
        Mark { kind, text: format!("{verb} {}", names::short(value.name)) }
    }
}

/// Names the step that an access ends with.
struct LastStep;

impl Converter for LastStep {
    type Run = MarkKind;
    type Error = Infallible;

    fn pack(&mut self, _: &ValueLayout, _: MarkKind) -> std::result::Result<MarkKind, Infallible> {
        Ok(MarkKind::Box)
    }

    fn unpack_held(&mut self, _: &ValueLayout, _: MarkKind) -> std::result::Result<MarkKind, Infallible> {
        Ok(MarkKind::Unbox)
    }

    fn unpack_offered(&mut self, _: &ValueLayout, _: MarkKind) -> std::result::Result<MarkKind, Infallible> {
        Ok(MarkKind::Unbox)
    }
}

fn marks(thread: &'static Thread, frame: JavaFrame) -> Result<Vec<Mark>> {
    let (body, code) = (frame.body, &frame.body.code);
    let flat = |verb, value| Mark::on(MarkKind::Flat, verb, value);
    let unboxes = |value| Mark::on(MarkKind::Unbox, "unbox", value);
    let boxes = |value: &ValueLayout| Mark {
        kind: MarkKind::Box,
        text: format!("box {}: {}", names::short(value.name), boxing::cause(frame)),
    };
    let access = |site: FieldSiteId, is_store: bool| {
        let site = code.fields[site.index()];
        let field = body.class().field_at(thread, site.field)?;
        field.class().link(thread)?;
        let storage = field.variable().storage;
        let Some(value) = storage.value().or(site.form.value()) else { return Ok(None) };
        let Ok(last_step) = match is_store {
            true => storage.encode(&mut LastStep, MarkKind::Flat, site.form),
            false => storage.decode(&mut LastStep, MarkKind::Flat, site.form),
        };
        Ok(Some(match last_step {
            MarkKind::Box => boxes(value),
            MarkKind::Unbox => unboxes(value),
            _ => flat(if is_store { "store flat" } else { "load flat" }, value),
        }))
    };
    let mark = match code.instrs[frame.pc.index()] {
        Instr::Box { value, .. } => Some(boxes(value)),
        Instr::New { class, .. } => body.class().class_at(thread, class)?.value.map(boxes),
        Instr::Unbox { value, .. } => Some(unboxes(value)),
        Instr::DefaultValue { value, .. } => Some(flat("default", value)),
        Instr::LoadValue { value, .. } => Some(flat("load flat", value)),
        Instr::StoreValue { value, .. } => Some(flat("store flat", value)),
        Instr::Initialize { .. } => Some(Mark { kind: MarkKind::Flat, text: "allocates nothing".to_owned() }),
        Instr::GetField { site, .. } | Instr::GetStatic { site, .. } => access(site, false)?,
        Instr::PutField { site, .. } | Instr::PutStatic { site, .. } => access(site, true)?,
        Instr::Call { site, .. } => return in_adapter(thread, frame, site),
        _ => None,
    };
    Ok(mark.into_iter().collect())
}

/// A call that passes values to a method that knows nothing of them converts them on the way. Linking an
/// `invokedynamic` could run the program's code, so those are left alone.
fn in_adapter(thread: &'static Thread, JavaFrame { body, .. }: JavaFrame, site: CallSiteId) -> Result<Vec<Mark>> {
    let call = &body.code.calls[site.index()];
    if call.marks.is_empty() || call.invoke == Invoke::Dynamic {
        return Ok(Vec::new());
    }
    let callee = body.call_link(thread, site)?.callee.method();
    let Some(adapter) = callee.filter(|method| method.info().is_none()) else { return Ok(Vec::new()) };
    Ok(super::code::frames(adapter.body(thread)?).flat_map(|frame| Mark::at(thread, frame)).collect())
}
