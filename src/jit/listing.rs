//! Keeps what the JIT made of a method, for a user to read: the graph, and machine code that knows where it came from.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, LabelValueLoc};
use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Request;
use super::compiled::Frames;
use super::ir::{Graph, Position, Value};
use super::origin::Origin;
use crate::platform::executable;
use crate::runtime::{JavaFrame, Method};

pub struct Listing {
    pub method: &'static Method,
    /// The loop at which the code takes over from the interpreter, if it is not for calls.
    pub at_loop: Option<u16>,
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

pub(super) fn keep(graph: &Graph, request: Request, code: &CompiledCode, isa: &dyn TargetIsa) {
    let Some(sightings) = &graph.sightings else { return };
    let frames_at = |position| Frames::at(graph, position).0.iter().map(|frame| frame.0).collect::<Vec<_>>();
    let mut homes = FxHashMap::<usize, Vec<Home>>::default();
    for &(position, slot, value) in sightings {
        let frames = frames_at(position);
        let home = Home { frame: frames[0], depth: frames.len(), slot };
        homes.entry(graph.resolve(value).index()).or_default().push(home);
    }

    let (locations, tenancies) = (code.buffer.get_srclocs_sorted(), tenancies(code, isa));
    let describe = |(bytes, text): (Range<usize>, String)| {
        let location = locations.get(locations.partition_point(|location| location.end as usize <= bytes.start));
        let location = location.filter(|location| location.start as usize <= bytes.start);
        let frames = location.and_then(|location| Origin::from(location.loc).position).map(&frames_at);
        let registers = operands(&text, &bytes, &tenancies);
        MachineInstruction { offset: bytes.start, text, frames: frames.unwrap_or_default(), registers }
    };
    let (method, at_loop, bytes) = (request.body.method, request.at_loop, code.buffer.data());
    let instructions = executable::instructions(bytes, 0).map(describe).collect();
    let listing = Listing { method, at_loop, graph: graph.to_string(), bytes: bytes.len(), instructions, homes };
    let mut listings = LISTINGS.lock();
    listings.retain(|earlier| (earlier.method, earlier.at_loop) != (method, at_loop));
    listings.push(listing);
}

/// By each of a register's names: which value it holds over which offsets.
type Tenancies = IndexMap<String, Vec<(Range<usize>, usize)>>;

fn tenancies(code: &CompiledCode, isa: &dyn TargetIsa) -> Tenancies {
    // Cranelift does not follow values through cold blocks, which come last, and lets a range run on across them all.
    let ends = code.value_labels_ranges.values().flatten().map(|range| range.end);
    let hot_end = ends.filter(|&end| end < code.buffer.total_size()).max().unwrap_or_default();
    let mut tenancies = Tenancies::default();
    for (label, ranges) in &code.value_labels_ranges {
        for range in ranges {
            let LabelValueLoc::Reg(register) = range.loc else { continue };
            for size in [1, 2, 4, 8] {
                let name = isa.pretty_print_reg(register, size).replace('%', "");
                let offsets = range.start as usize..range.end.min(hot_end) as usize;
                tenancies.entry(name).or_default().push((offsets, label.index()));
            }
        }
    }
    tenancies
}

/// A first operand that the instruction gives a new value is labelled with that, and any other with what it holds before.
fn operands(text: &str, bytes: &Range<usize>, tenancies: &Tenancies) -> Vec<(String, usize)> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let named = words.filter_map(|word| tenancies.get_key_value(word)).enumerate();
    let labelled = named.filter_map(|(index, (name, ranges))| {
        let is_target = index == 0 && text.split_whitespace().nth(1).is_some_and(|first| first == format!("{name},"));
        let written = ranges.iter().find(|(offsets, _)| is_target && offsets.start == bytes.end);
        let offset = if is_target && !executable::only_reads(text) { bytes.end } else { bytes.start };
        let (_, value) = written.or_else(|| ranges.iter().find(|(offsets, _)| offsets.contains(&offset)))?;
        Some((name.clone(), *value))
    });
    labelled.collect()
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
