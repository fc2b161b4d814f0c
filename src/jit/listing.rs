//! Keeps what the JIT made of a method, for a user to read: the graph, and machine code that knows where it came from.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Request;
use super::ir::{Graph, Position, Value};
use super::site::{Frames, MachineCode};
use crate::code::LoopId;
use crate::platform::executable;
use crate::runtime::{Arena, JavaFrame, Method};

pub struct Listing {
    pub method: &'static Method,
    /// The loop at which the code takes over from the interpreter, if it is not for calls.
    pub at_loop: Option<LoopId>,
    pub graph: String,
    pub bytes: usize,
    pub instructions: Vec<MachineInstruction>,
    /// Where each value of the graph, by its number, would have been in the interpreter.
    pub homes: FxHashMap<usize, Vec<Home>>,
}

/// A slot, as it is before an instruction.
#[derive(Clone, Copy)]
pub struct Home {
    pub frame: JavaFrame,
    /// How deeply that frame is inlined.
    pub depth: usize,
    pub slot: usize,
}

pub struct MachineInstruction {
    pub offset: usize,
    pub text: String,
    /// The methods that it belongs to, innermost first; none for frame set-up, spills and exits.
    pub frames: Vec<JavaFrame>,
    /// The registers that it names, each with the number of the value in it.
    pub registers: Vec<(String, usize)>,
}

type Filter = Box<dyn Fn(&'static Method) -> bool + Send + Sync>;

static FILTER: OnceLock<Filter> = OnceLock::new();
static LISTINGS: Mutex<Vec<Listing>> = Mutex::new(Vec::new());

/// From now on, keeps the latest compilation of each method that passes the filter.
pub fn keep_listings(filter: Filter) {
    FILTER.get_or_init(|| filter);
}

pub fn take_listings() -> Vec<Listing> {
    std::mem::take(&mut LISTINGS.lock())
}

pub(super) fn is_wanted(request: Request) -> bool {
    FILTER.get().is_some_and(|filter| filter(request.body.method))
}

pub(super) fn keep(graph: &Graph, request: Request, code: &MachineCode) {
    let Some(sightings) = &graph.sightings else { return };
    // The listing is read when the program has ended.
    for position in graph.positions.values() {
        Arena::permanent().depend_on(position.body.class().arena);
    }
    let frames_at = |position| Frames::at(graph, position).java_frames().collect::<Vec<_>>();
    let mut homes = FxHashMap::<usize, Vec<Home>>::default();
    for &(position, slot, value) in sightings {
        let frames = frames_at(position);
        let home = Home { frame: frames[0], depth: frames.len(), slot };
        homes.entry(graph.resolve(value).index()).or_default().push(home);
    }

    let mut instructions = Vec::new();
    for (offset, text) in executable::instructions(&code.bytes[..code.instruction_bytes], 0) {
        let note = code.notes[..code.notes.partition_point(|note| note.offset as usize <= offset)].last();
        let frames = note.and_then(|note| note.position).map(frames_at).unwrap_or_default();
        let named = note.filter(|note| note.offset as usize == offset).into_iter().flat_map(|note| &note.registers);
        let registers = named.map(|(name, value)| (name.clone(), value.index())).collect();
        instructions.push(MachineInstruction { offset, text, frames, registers });
    }
    let (method, at_loop, bytes) = (request.body.method, request.at_loop, code.bytes.len());
    let listing = Listing { method, at_loop, graph: graph.to_string(), bytes, instructions, homes };
    let mut listings = LISTINGS.lock();
    listings.retain(|earlier| (earlier.method, earlier.at_loop) != (method, at_loop));
    listings.push(listing);
}

impl Graph {
    /// Records what the live slots hold before an instruction, if this graph is to be listed.
    pub(super) fn note_slots(&mut self, position: Position, slots: &[Option<Value>]) {
        let at = self[position];
        if let Some(sightings) = &mut self.sightings {
            let live = at.body.liveness().before(at.pc).iter();
            sightings.extend(live.filter_map(|slot| Some((position, slot, slots[slot]?))));
        }
    }
}
