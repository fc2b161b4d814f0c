//! Installed machine code, and what the runtime needs to know about it: whose frames it holds, and how to leave it.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use indexmap::IndexSet;
use parking_lot::RwLock;

use super::ir::{Graph, Position, StateId, Value};
use super::{Refusal, Request};
use crate::layout::{Kind, Leaf};
use crate::platform::executable;
use crate::platform::liveness::{Call, Function, Kept, Live};
use crate::runtime::{Class, JavaFrame, Observed};

/// The methods that are active at one point, innermost first, each with the base of its frame.
#[derive(Default)]
pub struct Frames(pub Box<[(JavaFrame, u32)]>);

impl Frames {
    pub fn at(graph: &Graph, position: Position) -> Frames {
        let chain = std::iter::successors(Some(graph[position]), |inner| inner.caller.map(|caller| graph[caller]));
        Frames(chain.map(|position| (JavaFrame { body: position.body, pc: position.pc }, position.base)).collect())
    }
}

/// Where deoptimization finds one value.
#[derive(Clone, Copy)]
pub enum Source {
    /// A word of the overflow area.
    Word(u32, Kind),
    Constant(u64),
    /// An index into the exit's objects.
    Object(u32),
}

pub struct ObjectRecipe {
    pub class: &'static Class,
    pub length: Option<i32>,
    pub fields: Box<[(Leaf, Source)]>,
    pub locks: u32,
}

/// How to rebuild the interpreter's frames at one exit.
pub struct ExitPoint {
    pub frames: Frames,
    pub slots: Box<[(u32, Source)]>,
    pub objects: Box<[ObjectRecipe]>,
    pub words: usize,
    pub blame: Observed,
}

impl ExitPoint {
    /// Also returns the value for each word that compiled code must store.
    pub fn describe(graph: &Graph, state: StateId) -> (ExitPoint, Vec<Value>) {
        let state = &graph[state];
        let mut stored = IndexSet::new();
        let mut source =
            |value: Value| match (state.objects.iter().position(|object| object.name == value), graph.bits(value)) {
                (Some(index), _) => Source::Object(index as u32),
                (_, Some(bits)) => Source::Constant(bits),
                _ => Source::Word(stored.insert_full(value).0 as u32, graph[value].kind),
            };
        let slots = state.slots.iter().map(|&(slot, value)| (slot, source(value))).collect();
        let objects = state.objects.iter().map(|object| {
            let fields = object.fields.iter();
            let fields = fields
                .map(|&(access, value)| (Leaf { scalar: access.scalar, offset: access.offset as u32 }, source(value)));
            ObjectRecipe { class: object.class, length: object.length, fields: fields.collect(), locks: object.locks }
        });
        let (objects, frames) = (objects.collect(), Frames::at(graph, state.position));
        (ExitPoint { frames, slots, objects, words: stored.len(), blame: state.blame }, stored.into_iter().collect())
    }
}

pub struct CallSite {
    pub return_offset: u32,
    pub call: Call,
    pub frames: Frames,
}

/// Code that is not installed yet.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// In the order of the code.
    pub calls: Vec<CallSite>,
    pub exits: Vec<ExitPoint>,
}

/// Code is never freed, since a thread may still be running it long after it has been replaced.
pub struct Compiled {
    pub request: Request,
    code: &'static [u8],
    pub addresses: Range<usize>,
    calls: Box<[CallSite]>,
    pub exits: Box<[ExitPoint]>,
    /// How often it has run instructions that were not linked when it was compiled.
    pub unlinked_steps: AtomicU32,
}

/// By address, ascending.
static INSTALLED: RwLock<Vec<&'static Compiled>> = RwLock::new(Vec::new());

impl Compiled {
    pub fn install(request: Request, code: MachineCode) -> Result<&'static Compiled, Refusal> {
        let mut installed = INSTALLED.write();
        let MachineCode { bytes, calls, exits } = code;
        let code = executable::install(&bytes).ok_or(Refusal::CACHE_IS_FULL)?;
        let (start, calls, exits) = (code.as_ptr() as usize, calls.into(), exits.into());
        let addresses = start..start + code.len();
        let compiled =
            Box::leak(Box::new(Compiled { request, code, addresses, calls, exits, unlinked_steps: AtomicU32::new(0) }));
        installed.push(compiled);
        Ok(compiled)
    }

    /// The code that a call returns into.
    pub fn returning_to(address: usize) -> Option<&'static Compiled> {
        let installed = INSTALLED.read();
        let found = installed.get(installed.partition_point(|compiled| compiled.addresses.end < address))?;
        (found.addresses.start < address).then_some(found)
    }

    fn site(&self, return_address: usize) -> Option<&CallSite> {
        let offset = (return_address - self.addresses.start) as u32;
        Some(&self.calls[self.calls.binary_search_by_key(&offset, |site| site.return_offset).ok()?])
    }

    pub fn frames_at(&self, return_address: usize) -> impl Iterator<Item = JavaFrame> {
        self.site(return_address).into_iter().flat_map(|site| &site.frames.0).map(|frame| frame.0)
    }

    pub fn call_at(&self, return_address: usize) -> Call {
        self.site(return_address).map(|site| site.call).unwrap_or_default()
    }

    pub fn live_at(&self, return_address: usize, for_caller: Kept) -> Live {
        let start = self.addresses.start;
        let results = self.request.body.signature.result_kinds().filter(|kind| !kind.is_floating()).count();
        let function = Function { code: self.code, results, call: &|offset| self.call_at(start + offset) };
        function.live_at(return_address - start, for_caller)
    }
}
