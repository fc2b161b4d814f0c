//! Branches and switches, pruned by their profiles.

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;

use super::Builder;
use super::paths::Path;
use crate::code::Pc;
use crate::jit::ir::{Exit, Predicate, Value};

/// A side that has never been taken is left out only when the other has been taken this often.
const TRUSTED_COUNT: u32 = 20;
/// A side is not cold if it is taken in this share of the calls to its method.
const WARM_SHARE: f32 = 0.05;

/// Nothing is impossible just because it has not been seen.
fn chance(count: u32, total: u64) -> f32 {
    (count as f32 + 0.5) / (total as f32 + 1.0)
}

impl Builder {
    pub(super) fn branch(&mut self, is_taken: Predicate, to: Pc) {
        let (taken, passed) = (self.profile().branch_count(true), self.profile().branch_count(false));
        let prunes = self.speculation.prunes() && self.graph.outcome(is_taken).is_none();
        if prunes && taken == 0 && passed >= TRUSTED_COUNT {
            self.assume(!is_taken);
        } else if prunes && passed == 0 && taken >= TRUSTED_COUNT {
            self.assume(is_taken);
            self.go_to(to);
        } else {
            let was_cold = self.graph[self.path.block].is_cold;
            let mut passing = self.split(is_taken, chance(taken, u64::from(taken) + u64::from(passed)));
            let mut jumping = self.path.clone();
            self.weigh(&mut passing, passed, was_cold);
            self.weigh(&mut jumping, taken, was_cold);
            self.path = jumping;
            self.go_to(to);
            self.path = passing;
        }
    }

    /// The way out of a long loop is rare among its trips, and yet every call takes it.
    fn weigh(&mut self, side: &mut Path, count: u32, was_cold: bool) {
        let share_of_calls = (count as f32 / self.body().entries.visits().max(1) as f32).min(1.0);
        side.frequency = side.frequency.max(self.scope().frequency * share_of_calls);
        if share_of_calls >= WARM_SHARE && !was_cold {
            self.graph[side.block].is_cold = false;
        }
    }

    pub(super) fn switch(&mut self, key: Value, table: usize) {
        let (counts, table) = (&self.body().arms[table], &self.body().code.switches[table]);
        if let Some(key) = self.graph.integer(key) {
            return self.go_to(table.target(table.arm(key as i32)));
        }
        // The default comes last, and takes in the cases that lead to it.
        let mut targets: IndexMap<Pc, u32> = IndexMap::new();
        let others = (0..table.cases.len()).filter(|&arm| table.target(arm) != table.default);
        for arm in others.chain((0..=table.cases.len()).filter(|&arm| table.target(arm) == table.default)) {
            let count = targets.entry(table.target(arm)).or_default();
            *count = count.saturating_add(counts[arm].load(Relaxed));
        }
        let total: u64 = targets.values().copied().map(u64::from).sum();
        let paths: Vec<_> = targets.values().map(|&count| self.offshoot(chance(count, total))).collect();
        let cases = table.cases.iter().filter(|case| case.1 != table.default);
        let cases = cases.filter_map(|(key, to)| Some((*key, targets.get_index_of(to)?))).collect();
        self.end_path(Exit::Switch { key, cases, targets: paths.iter().map(|path| path.block).collect() });
        for (path, (&to, &count)) in paths.into_iter().zip(&targets) {
            self.path = path;
            if count == 0 && self.speculation.prunes() && total >= u64::from(TRUSTED_COUNT) * targets.len() as u64 {
                self.deoptimize();
            }
            self.go_to(to);
        }
    }
}
