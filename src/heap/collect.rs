//! A pause: which collections it runs, and the steps of each. A collection condemns lines, traces from the roots, and
//! frees the condemned lines in which nothing stayed.

use std::mem::take;
use std::ops::Range;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::allocate::{Room, RoomRequest};
use super::handles::{CLEARED, PINNED, Root, STRONG, WEAK};
use super::object::Ref;
use super::owner::{self, Fates, Owner, RECENTLY_HELD};
use super::policy::Policy;
use super::space::{self, LINE_SIZE, Line, Space};
use super::stress::Stress;
use super::trace::{Live, Outcome, Tracer};
use super::{Hooks, Mutator, mutator};

/// A trace asks for help after this many objects, which take a few times as long as starting a thread.
const SCANNED_ALONE: usize = 20_000;

/// What finding one pin on a stack is taken to cost, in bytes traced.
const WORK_PER_PIN: usize = 8;

/// A run of young lines.
pub(super) struct Span {
    pub lines: Range<usize>,
    /// Whether it holds one large object.
    pub is_large: bool,
}

/// The young objects of one age, and what becomes of those that live.
struct Generation {
    spans: Vec<Span>,
    /// Whether they become old.
    is_promoted: bool,
    /// Whether they are marked in place, and not copied.
    stays: bool,
}

/// Why the world has stopped.
pub(super) enum Goal<'a> {
    Allocate(RoomRequest<'a>),
    CollectYoung,
    CollectAll,
    /// Owners have grown so much that it is worth looking for dead ones.
    CollectOwners,
}

/// How much one collection covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Young,
    Full,
    /// A full collection that also clears soft references.
    LastResort,
}

/// All that the threads share.
pub(super) struct Heap {
    pub space: Space,
    pub policy: Policy,
    pub hooks: Hooks,
    pub stress: Option<Stress>,
    /// What has been given to threads since the last collection: each a buffer, or one object.
    pub eden: Vec<Span>,
    pub eden_bytes: usize,
    survivors: Vec<Span>,
    pub held_buffer: Range<usize>,
    /// The bytes ever allocated, counting all of the current buffers.
    pub handed_out: u64,
    pub collections: u64,
    /// Whether [`Hooks::owners_died`] is due.
    pub has_dead_owners: bool,
    /// What the owners that the last full collection left have outside the heap.
    owned_bytes: usize,
    pub collection_time: Duration,
}

impl Heap {
    pub fn new(space: Space, policy: Policy, hooks: Hooks, stress: Option<Stress>) -> Heap {
        Heap {
            space,
            policy,
            hooks,
            stress,
            eden: Vec::new(),
            eden_bytes: 0,
            survivors: Vec::new(),
            held_buffer: 0..0,
            handed_out: 0,
            collections: 0,
            has_dead_owners: false,
            owned_bytes: 0,
            collection_time: Duration::ZERO,
        }
    }

    /// Collects as much as the goal needs. The world must be stopped.
    pub fn pause(&mut self, goal: Goal) -> Option<Room> {
        let start = Instant::now();
        let threads = mutator::attached().clone();
        self.retire_buffers(&threads);
        let pins = self.find_pins(&threads);
        self.verify_if_stressed();
        self.verify_pins_if_stressed(&pins);
        let room = match goal {
            Goal::Allocate(request) => self.make_room(request, &pins),
            Goal::CollectYoung => {
                self.collect_young(&pins);
                None
            }
            Goal::CollectAll => {
                self.collect_fully(Scope::Full, &pins);
                self.space.shrink(self.policy.idle_footprint(self.space.used_bytes()));
                None
            }
            Goal::CollectOwners => {
                self.collect_fully(Scope::Full, &pins);
                None
            }
        };
        self.collections += 1;
        self.collection_time += start.elapsed();
        room
    }

    /// The objects that the threads hold, which stay where they are.
    fn find_pins(&mut self, threads: &[&Mutator]) -> Vec<Ref> {
        let mut pins = Vec::new();
        for mutator in threads {
            mutator.locals.visit(&mut |object| pins.push(object));
            (self.hooks.thread_roots)(mutator, &mut |object| pins.push(object));
        }
        pins
    }

    fn make_room(&mut self, request: RoomRequest, pins: &[Ref]) -> Option<Room> {
        if let Some(stress) = &mut self.stress {
            (self.policy.eden_stays, self.policy.survivors_stay) = (stress.one_in(4), stress.one_in(4));
        }
        self.collect_young(pins);
        let is_stressed = self.stress.as_mut().is_some_and(Stress::wants_more);
        if !is_stressed
            && !self.policy.wants_full_collection(self.space.used_bytes(), request.size())
            && let Some(room) = self.grant(request)
        {
            return Some(room);
        }
        [Scope::Full, Scope::LastResort].into_iter().find_map(|scope| {
            self.collect_fully(scope, pins);
            let needed = self.space.used_bytes().saturating_add(request.size());
            let is_viable = request.may_use_reserve() || self.policy.is_viable(needed);
            let room = is_viable.then(|| self.grant_or_slide(request, pins)).flatten()?;
            self.space.shrink(self.policy.busy_footprint());
            Some(room)
        })
    }

    /// After a full collection that has left enough bytes, only the holes can be in the way.
    fn grant_or_slide(&mut self, request: RoomRequest, pins: &[Ref]) -> Option<Room> {
        let is_stressed = self.stress.as_mut().is_some_and(Stress::wants_more);
        if !is_stressed && let Some(room) = self.grant(request) {
            return Some(room);
        }
        self.slide(pins);
        self.policy.after_sliding(self.space.occupied_bytes(), request.size());
        self.grant(request)
    }

    fn collect_young(&mut self, pins: &[Ref]) {
        let eden_bytes = self.eden_bytes;
        let condemned = self.condemn_young(Scope::Young);
        let dirty_lines = self.take_dirty_lines();
        let outcome = self.trace(Scope::Young, pins, &dirty_lines);
        let live = outcome.live;
        self.sweep(&condemned, outcome);
        let root_work = dirty_lines.len() * LINE_SIZE / 4 + pins.len() * WORK_PER_PIN;
        self.policy.after_young_collection(eden_bytes, live, root_work, self.space.used_bytes());
    }

    fn collect_fully(&mut self, scope: Scope, pins: &[Ref]) {
        let live = self.collect_all(scope, pins, &[]);
        self.compact_if_fragmented(scope, pins, live.traced() + live.idle);
        self.policy.after_full_collection(self.space.used_bytes(), live, self.owned_bytes);
    }

    /// Collects every line, and empties the `sparse` ones. All that lives is then old.
    pub fn collect_all(&mut self, scope: Scope, pins: &[Ref], sparse: &[Range<usize>]) -> Live {
        let extent = self.space.extent();
        self.take_dirty_lines();
        for line in self.space.lines.of(&extent) {
            *line = if *line == Line::Old { Line::StayOld } else { *line };
        }
        self.condemn_young(scope);
        self.space.clear_starts(&extent);
        // This takes their holes too, so that nothing is copied into them.
        for lines in sparse {
            self.space.label(lines, Line::Evacuate);
        }
        for object in Vec::from_iter(self.space.large_objects(extent.clone())) {
            *self.space.lines.at(object.address()) = Line::StayOld;
        }
        let outcome = self.trace(scope, pins, &[]);
        let live = outcome.live;
        self.sweep(&[extent], outcome);
        live
    }

    /// Labels the young lines with their fate, and returns them.
    fn condemn_young(&mut self, scope: Scope) -> Vec<Range<usize>> {
        let mut condemned: Vec<Range<usize>> = Vec::new();
        self.eden_bytes = 0;
        let eden = Generation {
            spans: take(&mut self.eden),
            is_promoted: scope != Scope::Young || self.policy.promotes_eden(),
            stays: self.policy.eden_stays,
        };
        let survivors =
            Generation { spans: take(&mut self.survivors), is_promoted: true, stays: self.policy.survivors_stay };
        for Generation { spans, is_promoted, stays } in [eden, survivors] {
            for Span { lines, is_large } in spans {
                self.space.lines.of(&lines).fill(match (is_promoted, is_large || stays) {
                    (false, false) => Line::Eden,
                    (false, true) => Line::StayYoung,
                    (true, false) => Line::Evacuate,
                    (true, true) => Line::StayOld,
                });
                match condemned.last_mut() {
                    Some(last) if last.end == lines.start => last.end = lines.end,
                    _ => condemned.push(lines),
                }
            }
        }
        for lines in &condemned {
            self.space.clear_starts(lines);
            self.space.cards.of(lines).fill(0);
        }
        condemned
    }

    /// Cleans all cards, and returns the old lines whose cards were dirty.
    fn take_dirty_lines(&mut self) -> Vec<usize> {
        /// Below this size, reading an array's cards is quicker than looking at its header.
        const WORTH_SKIPPING: usize = 256 << 10;
        let Range { start: mut from, end } = self.space.extent();
        let mut stretches = Vec::new();
        let nexts = self.space.large.iter().skip(1).chain([&end]);
        for (array, next) in self.space.large_objects(from..end).zip(nexts) {
            if next - array.address() >= WORTH_SKIPPING && !array.shape().has_references() {
                stretches.push(from..array.address());
                from = space::lines_of(array).end;
            }
        }
        let mut dirty = Vec::new();
        for lines in stretches.iter().chain([&(from..end)]) {
            self.space
                .cards
                .drain(lines, |line| dirty.extend((*self.space.lines.at(line) == Line::Old).then_some(line)));
        }
        dirty
    }

    fn trace(&mut self, scope: Scope, pins: &[Ref], dirty_lines: &[usize]) -> Outcome {
        let only_recent = scope == Scope::Young;
        let scanned_alone = if self.stress.as_mut().is_some_and(|stress| stress.one_in(8)) { 0 } else { SCANNED_ALONE };
        let owners = if only_recent { Vec::new() } else { owner::living() };
        let running = if owners.is_empty() { Vec::new() } else { self.running_owners() };
        let space = Mutex::new(&mut self.space);
        let mut tracer: Tracer = Tracer::new(&space, scope, scanned_alone);
        for owner in &owners {
            for &object in &owner.holdings.lock().objects {
                tracer.hold_lightly(object);
            }
        }
        for &object in pins {
            tracer.pin(object);
        }
        if only_recent {
            for &object in RECENTLY_HELD.lock().iter() {
                tracer.pin(object);
            }
        }
        PINNED.update(only_recent, |object| {
            tracer.pin(object);
            Some(object)
        });
        for owner in owners.iter().filter(|owner| owner.is_kept()).chain(running.iter().filter_map(Owner::record)) {
            tracer.reach_owner(owner);
        }
        STRONG.update(only_recent, |object| Some(tracer.reach(object).0));
        tracer.scan_lines(dirty_lines);
        tracer.drain();
        tracer.settle_references();
        WEAK.update(only_recent, |object| tracer.survivor(object));
        let outcome = tracer.finish();
        drop((owners, running));
        if !only_recent {
            self.settle_owners();
        }
        outcome
    }

    /// The mortal owners of the code on all stacks.
    fn running_owners(&self) -> Vec<Owner> {
        let mut owners: Vec<Owner> = Vec::new();
        let threads = mutator::attached().clone();
        for mutator in threads {
            (self.hooks.thread_owners)(mutator, &mut |owner| {
                if !owner.is_permanent() && owners.last() != Some(owner) {
                    owners.push(owner.clone());
                }
            });
        }
        owners
    }

    fn settle_owners(&mut self) {
        let marks = self.space.marks();
        let Fates { has_any_died, living_bytes } = owner::settle(|object| marks.is_start(object.address()));
        self.has_dead_owners |= has_any_died;
        self.owned_bytes = living_bytes;
    }

    /// Frees the `condemned` lines in which nothing stayed, and gives the others their new age.
    fn sweep(&mut self, condemned: &[Range<usize>], outcome: Outcome) {
        for lines in condemned {
            let dead = Vec::from_iter(self.space.large.range(lines.clone()).copied());
            for address in dead {
                if !self.space.marks().is_start(address) {
                    self.space.large.remove(&address);
                }
            }
            let mut start = lines.start;
            while start < lines.end {
                let states = self.space.lines.of(&(start..lines.end));
                let (state, run) = (states[0], start..start + leading_run(states) * LINE_SIZE);
                start = run.end;
                self.sweep_run(run, state);
            }
        }
        let copied = outcome.survivor_lines.into_iter();
        self.survivors.extend(copied.map(|lines| Span { lines, is_large: false }));
        self.space.free.rewind();
        RECENTLY_HELD.lock().retain(|object| *self.space.lines.at(object.address()) != Line::Old);
        for table in [&STRONG, &WEAK, &PINNED] {
            table.age(|object: Ref| *self.space.lines.at(object.address()) != Line::Old);
        }
        CLEARED.lock().extend(outcome.cleared.into_iter().map(|reference| Root::new(Some(reference))));
        self.verify_if_stressed();
    }

    fn sweep_run(&mut self, lines: Range<usize>, state: Line) {
        match state {
            Line::Free | Line::Old | Line::Survivor => {}
            Line::KeptOld => self.space.lines.of(&lines).fill(Line::Old),
            Line::KeptYoung => {
                self.space.lines.of(&lines).fill(Line::Survivor);
                let mut from = lines.start;
                for large in self.space.large_objects(lines.clone()).map(space::lines_of) {
                    self.survivors.push(Span { lines: from..large.start, is_large: false });
                    from = large.end;
                    self.survivors.push(Span { lines: large, is_large: true });
                }
                self.survivors.push(Span { lines: from..lines.end, is_large: false });
            }
            Line::Eden | Line::Evacuate | Line::StayYoung | Line::StayOld => {
                self.space.label(&lines, Line::Free);
                self.poison_if_stressed(lines);
            }
        }
    }
}

/// How many of `states` equal the first, before one differs.
fn leading_run(states: &[Line]) -> usize {
    let is_uniform = |group: &&[Line; 32]| group.iter().fold(true, |all, &state| all & (state == states[0]));
    let whole = states.as_chunks().0.iter().take_while(is_uniform).count() * 32;
    whole + states[whole..].iter().take_while(|&&state| state == states[0]).count()
}
