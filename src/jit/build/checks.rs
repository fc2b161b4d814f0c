//! What happens when things go wrong: guards, the states that they leave with, and exceptions.

use super::Builder;
use crate::code::SlotSet;
use crate::interpreter;
use crate::jit::ir::{Access, Area, Exit, Op, Predicate, State, StateId, Value};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Assumption, Observed, Thread, journal};

const PENDING: Access = Access { scalar: Scalar::Long, offset: Thread::PENDING_OFFSET as i32, area: Area::Any };

impl Builder {
    /// The current frame's slots among `live`, after those of its callers.
    pub(super) fn all_slots(&self, live: &SlotSet) -> Vec<(u32, Value)> {
        let base = self.scope().start.base;
        let own = live.iter().filter_map(|slot| Some((base + slot as u32, self.path.slots[slot]?)));
        self.scope().outer_slots.iter().copied().chain(own).collect()
    }

    fn state(&mut self, live: &SlotSet, blame: Observed) -> StateId {
        let state = State { position: self.position, slots: self.all_slots(live), objects: Vec::new(), blame };
        self.graph.states.push(state)
    }

    /// For running the current instruction in the interpreter.
    pub(super) fn state_before(&mut self, blame: Observed) -> StateId {
        self.state(self.body().liveness().before(self.pc()), blame)
    }

    /// For letting the interpreter find the handler of an exception from the current instruction.
    fn state_for_exception(&mut self) -> StateId {
        self.state(&self.body().liveness().caught(&self.body().code, self.pc()), Observed::THROW)
    }

    fn checkpoint(&mut self) -> StateId {
        // A journal finds the reason for an exit at its instruction, so then each guard has a state of its own.
        let shared = self.path.checkpoint.filter(|_| journal::current().is_none());
        let state = shared.unwrap_or_else(|| self.state_before(Observed::empty()));
        *self.path.checkpoint.insert(state)
    }

    /// Leaves for the interpreter, which will see for itself what was new.
    pub(super) fn deoptimize(&mut self) {
        let state = self.checkpoint();
        self.end_path(Exit::Deoptimize(state));
    }

    /// Goes on only if the predicate holds, as the profile says that it always has.
    pub(super) fn assume(&mut self, predicate: Predicate) {
        match self.graph.outcome(predicate) {
            Some(true) => {}
            Some(false) => self.deoptimize(),
            None => {
                let state = self.checkpoint();
                self.cursor().guard(predicate, state);
            }
        }
    }

    /// Takes a fact for granted here. The code is thrown away when that changes.
    pub(super) fn rely_on(&mut self, assumption: Assumption) {
        if !self.graph.assumptions.contains(&assumption) {
            self.graph.assumptions.push(assumption);
        }
        let state = self.checkpoint();
        let check = self.cursor().append(Op::StillValid, Kind::Int, &[]);
        self.graph[check].state = Some(state);
    }

    /// Whether to bet that the current instruction will go on not showing `event`.
    pub(super) fn never(&self, event: Observed) -> bool {
        self.speculation.guards() && !self.profile().has_observed(event)
    }

    /// Goes on only if the predicate holds, since the current instruction throws otherwise.
    pub(super) fn require(&mut self, predicate: Predicate) {
        if self.never(Observed::THROW) {
            return self.assume(predicate);
        }
        self.unless(predicate, |this| {
            this.step(Op::Step { is_caught: true, awaits_link: false });
            this.raise_pending();
        });
    }

    pub(super) fn is_non_null(&mut self, object: Value) -> Predicate {
        if self.receiver == Some(object) { self.cursor().int(1).into() } else { self.cursor().is_nonzero(object) }
    }

    pub(super) fn require_non_null(&mut self, object: Value) -> Value {
        let predicate = self.is_non_null(object);
        self.require(predicate);
        object
    }

    /// Whether an exception from the current instruction is worth compiling the way to its handler.
    pub(super) fn catches(&self) -> bool {
        self.graph[self.position].is_in_try && !self.never(Observed::THROW)
    }

    /// Appends a node that may throw, and whose exception is not worth catching in compiled code.
    pub(super) fn throwing(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        let state = self.graph[self.position].is_in_try.then(|| self.state_for_exception());
        let node = self.effect(op, kind, args);
        self.graph[node].state = state;
        node
    }

    /// Appends a call or a step, the slots of its result, and the way to the handlers if it `is_caught`.
    pub(super) fn invoke(&mut self, op: Op, args: &[Value], results: impl Iterator<Item = Kind>) -> Vec<Value> {
        let is_caught = matches!(op, Op::Call { is_caught: true, .. } | Op::Step { is_caught: true, .. });
        let node = if is_caught { self.effect(op, Kind::Int, args) } else { self.throwing(op, Kind::Int, args) };
        let results =
            results.zip(0..).map(|(kind, slot)| self.cursor().append(Op::Result(slot), kind, &[node])).collect();
        if is_caught {
            let pending = self.pending();
            let is_clear = !self.cursor().is_nonzero(pending);
            self.unless(is_clear, Builder::raise_pending);
        }
        results
    }

    fn operands(&self) -> Vec<Value> {
        let reads = self.body().code.operands(self.pc()).reads.into_iter().flatten();
        reads.map(|slot| self.path.slots[slot].expect("verified code reads only what it has written")).collect()
    }

    fn step(&mut self, op: Op) {
        let operands = self.operands();
        self.effect(op, Kind::Int, &operands);
    }

    /// Has the interpreter run the current instruction, and returns what that writes.
    pub(super) fn interpret(&mut self, awaits_link: bool) -> Vec<Value> {
        let results = interpreter::step_results(&self.body().code, self.pc());
        self.invoke(Op::Step { is_caught: self.catches(), awaits_link }, &self.operands(), results.into_iter())
    }

    /// Leaves the current instruction to the interpreter in a rare case, and otherwise builds it as `usually` says.
    pub(super) fn interpret_if(
        &mut self,
        is_rare: Predicate,
        usually: impl FnOnce(&mut Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        match self.expect(&[!is_rare]) {
            Some(()) => usually(self),
            None => self.choose(is_rare, 0.001, |this| this.interpret(false), usually),
        }
    }

    /// For an instruction that has never run.
    pub(super) fn unlinked(&mut self) -> Vec<Value> {
        if self.never(Observed::THROW) {
            self.deoptimize();
        }
        self.interpret(true)
    }

    fn pending(&mut self) -> Value {
        let thread = self.cursor().add(Op::Thread, Kind::Long, &[]);
        self.cursor().append(Op::Load(PENDING), Kind::Ref, &[thread])
    }

    fn set_pending(&mut self, exception: Value) {
        let thread = self.cursor().add(Op::Thread, Kind::Long, &[]);
        self.effect(Op::Store(PENDING), Kind::Int, &[thread, exception]);
    }

    fn raise_pending(&mut self) {
        if !self.graph[self.position].is_in_try {
            return self.end_path(Exit::Unwind);
        }
        let (exception, null) = (self.pending(), self.graph.constant(Kind::Ref, 0));
        self.set_pending(null);
        self.raise(exception);
    }

    /// Ends the path by sending an exception, which is not null, to the handlers of the current instruction.
    pub(super) fn raise(&mut self, exception: Value) {
        let body = self.body();
        for (_, handler) in body.code.handlers_at(self.pc()) {
            let fits = match handler.catch.map(|index| body.class().resolved_class(index)) {
                None => self.cursor().int(1).into(),
                Some(Some(class)) => self.is_instance(exception, class),
                Some(None) => {
                    self.set_pending(exception);
                    let state = self.state_for_exception();
                    return self.end_path(Exit::Deoptimize(state));
                }
            };
            let passes = self.split(fits, 0.5);
            self.set(handler.exception, exception);
            self.go_to(handler.to);
            self.path = passes;
        }
        if self.scope().start.is_in_try {
            let path = self.yield_path(&[exception]);
            self.scope_mut().throws.extend(path);
        } else {
            self.set_pending(exception);
            self.end_path(Exit::Unwind);
        }
    }
}
