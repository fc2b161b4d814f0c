//! Which calls are inlined, and how.

use std::rc::Rc;

use super::calls::Site;
use super::plan::Plan;
use super::{Builder, Refusal};
use crate::code::{Instr, Pc};
use crate::jit::ir::{PositionData, Value};
use crate::jit::stress;
use crate::runtime::{Body, Method};

/// Sizes are weights of register code. Up to this one, inlining makes the caller no larger.
const TRIVIAL: usize = 10;
const SMALL: usize = 36;
/// The most for a call that runs about as often as its caller, or more.
const HOT: usize = 220;
/// Each slot of a flat argument or result earns this much more, since passing it is work that inlining saves.
const PER_FLAT_SLOT: usize = 8;
/// Calls for each run of the compiled method from which a site is hot, and below which it is cold.
const HOT_FREQUENCY: f32 = 0.1;
const COLD_FREQUENCY: f32 = 0.004;

/// When the graph has this many nodes, only small and then only trivial methods are still inlined, and at last none.
const NODE_BUDGETS: [usize; 3] = [2_000, 3_500, 12_000];
const MAX_DEPTH: usize = 14;
/// For methods that must be inlined to be of any use: adapters and the parts of method handles.
const MAX_FORCED_DEPTH: usize = 60;
/// How many copies of one method may be active, and the size up to which a second is worth it.
const MAX_RECURSION: usize = 3;
const RECURSIVE: usize = 80;

/// Moves cost nothing in SSA form, however wide the value, and a call that has never been made is left out.
fn weight(body: &Body) -> usize {
    let cost = |instr: &Instr| match *instr {
        Instr::Move { .. } | Instr::MoveRun { .. } | Instr::Const { .. } | Instr::DefaultValue { .. } => 0,
        Instr::Jump { .. } | Instr::Return { .. } | Instr::Initialize { .. } | Instr::Notice { .. } => 0,
        Instr::Call { site, .. } if body.calls[site.index()].link.get().is_none() => 0,
        Instr::Call { .. } | Instr::LoopHeader { .. } => 3,
        _ => 1,
    };
    body.code.instrs.iter().map(cost).sum()
}

impl Builder {
    fn is_worth_inlining(&self, body: &'static Body) -> bool {
        let (method, nodes, depth) = (body.method, self.graph.nodes.len(), self.scopes.len());
        let is_barred = method.is_native() || method.has_vm_annotation("Ljdk/internal/vm/annotation/DontInline;");
        if is_barred || nodes > NODE_BUDGETS[2] || depth > MAX_FORCED_DEPTH {
            return false;
        }
        let size = stress::apparent_size(weight(body));
        let copies = self.scopes.iter().filter(|scope| scope.body == body).count();
        let is_forced = method.info().is_none() || method.has_vm_annotation("Ljdk/internal/vm/annotation/ForceInline;");
        if is_forced && self.path.frequency >= COLD_FREQUENCY {
            return copies <= MAX_RECURSION;
        } else if copies > 0 {
            return copies < MAX_RECURSION
                && size <= RECURSIVE
                && nodes < NODE_BUDGETS[0] / 2
                && body.code.loops.is_empty();
        }
        let flat = body.signature.parameters.iter().chain(&body.signature.result).filter_map(|form| form.value());
        let bonus = flat.map(|value| value.width() * PER_FLAT_SLOT).sum::<usize>();
        let is_visible = |scope: &&super::Scope| scope.body.method.info().is_some() && !scope.body.class().is_hidden;
        let is_deep = self.scopes.iter().filter(is_visible).count() > MAX_DEPTH;
        let is_cold = self.path.frequency < COLD_FREQUENCY || self.graph[self.path.block].is_cold;
        let limit = if is_cold && bonus == 0 || is_deep || nodes > NODE_BUDGETS[1] {
            TRIVIAL
        } else if self.path.frequency < HOT_FREQUENCY || nodes > NODE_BUDGETS[0] {
            SMALL + bonus / 2
        } else {
            HOT + bonus
        };
        size <= limit
    }

    /// The slots of the result, if the call was inlined.
    pub(super) fn inline(&mut self, method: &'static Method, site: &Site) -> Result<Option<Vec<Value>>, Refusal> {
        let Some(body) = method.translated().filter(|&body| self.is_worth_inlining(body)) else { return Ok(None) };
        // A method handle's internal calls are checked by the library, not by the verifier.
        let kinds = site.arguments.iter().map(|&argument| self.graph[argument].kind);
        let fits = kinds.take(body.signature.argument_width()).eq(body.signature.argument_kinds())
            && body.signature.result_kinds().eq(site.signature.result_kinds());
        let (caller, at) = (self.position, self.graph[self.position]);
        let base = at.base + u32::from(site.args.0);
        let Some(plan) = self.plan_of(body).filter(|_| fits && base <= u16::MAX.into()) else { return Ok(None) };

        let outer_slots = self.all_slots(&at.body.liveness().across(&at.body.code, at.pc));
        let mut slots = vec![None; body.code.frame_size.into()];
        for (slot, &argument) in slots.iter_mut().zip(&site.arguments) {
            *slot = Some(argument);
        }
        let caller_slots = std::mem::replace(&mut self.path.slots, slots);
        let start = PositionData { body, pc: Pc(0), base, caller: Some(caller), is_in_try: at.is_in_try };
        let scope = self.parse(plan, start, outer_slots)?;

        self.position = caller;
        self.path.is_dead = true;
        self.path.block = self.graph.new_block();
        self.path.slots = caller_slots.clone();
        if let Some(exception) = self.join_results(scope.throws) {
            self.raise(exception[0]);
            self.path.slots = caller_slots;
        }
        Ok(Some(self.join_results(scope.returns).unwrap_or_default()))
    }

    fn plan_of(&mut self, body: &'static Body) -> Option<Rc<Plan>> {
        if !self.plans.contains_key(body) {
            self.plans.insert(body, Rc::new(Plan::new(&body.code, Pc(0)).ok()?));
        }
        self.plans.get(body).cloned()
    }
}
