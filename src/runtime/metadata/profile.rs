//! What the interpreter has seen an instruction do, for the JIT to speculate on.
//!
//! Threads update profiles without locks and may lose counts. Compiled code guards all that it assumes. A
//! profile keeps no class alive, and forgets one that is unloaded. So only a running thread may ask it for one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bitflags::bitflags;

use crate::layout::ClassWord;
use crate::runtime::Class;

bitflags! {
    /// The unusual things that an instruction may have done.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Observed: u32 {
        /// It threw, or a call let an exception through.
        const THROW = 1;
        /// A type test or an array store met null.
        const NULL = 2;
        /// More than one class.
        const MANY_CLASSES = 4;
        /// An `Object[]` access met an array of values.
        const VALUE_ARRAY = 8;
        /// A guard that was moved in front of this loop failed.
        const FAILED_HOISTING = 16;
        /// This loop ran too long to go without a safepoint poll.
        const LONG_LOOP = 32;
        /// An intrinsic met a case that it leaves to the library's own code.
        const FAILED_INTRINSIC = 64;
        /// A raw access faulted. The guard stands after the access, and may fail for no other reason.
        const FAULT = 128;
        /// A stress mode failed a guard that held.
        const STRESS = 1 << 31;
    }
}

#[inline(always)]
fn bump(count: &AtomicU32) -> u32 {
    let bumped = count.load(Relaxed).saturating_add(1);
    count.store(bumped, Relaxed);
    bumped
}

fn class_at(word: &AtomicU32) -> Option<&'static Class> {
    let word = word.load(Relaxed);
    // SAFETY: a profile records nothing but the words of classes, and forgets those that are unloaded.
    (word != 0).then(|| Class::from_word(unsafe { ClassWord::from_bits(word) }))
}

/// What one instruction has done.
#[derive(Default)]
pub struct Profile {
    /// A branch counts its falls and its jumps. A loop header, or a method's entry, counts its visits and holds the
    /// count at which to ask for compiled code next.
    counts: [AtomicU32; 2],
    class: AtomicU32,
    observed: AtomicU32,
}

impl Profile {
    /// Counts one run of a branch.
    #[inline(always)]
    pub fn count_branch(&self, is_taken: bool) {
        bump(&self.counts[usize::from(is_taken)]);
    }

    /// How often a branch has gone this way.
    pub fn branch_count(&self, is_taken: bool) -> u32 {
        self.counts[usize::from(is_taken)].load(Relaxed)
    }

    /// Counts a visit, and tells whether it is time to ask the compiler.
    #[inline(always)]
    pub fn count_visit(&self) -> bool {
        bump(&self.counts[0]) > self.counts[1].load(Relaxed)
    }

    /// Counts a visit unless it is time to ask the compiler, and tells whether it has.
    #[inline(always)]
    pub fn count_quiet_visit(&self) -> bool {
        let visits = self.visits();
        (visits < self.counts[1].load(Relaxed)).then(|| self.counts[0].store(visits + 1, Relaxed)).is_some()
    }

    /// How often a loop header or an entry has been passed.
    #[inline]
    pub fn visits(&self) -> u32 {
        self.counts[0].load(Relaxed)
    }

    /// Makes it time to ask the compiler after this many more visits.
    pub fn ask_again_after(&self, visits: u32) {
        self.counts[1].store(self.visits().saturating_add(visits), Relaxed);
    }

    /// Notes for good that something has happened.
    #[inline]
    pub fn observe(&self, event: Observed) {
        if !self.has_observed(event) {
            self.observed.fetch_or(event.bits(), Relaxed);
        }
    }

    /// Whether any of these events has been noted.
    #[inline]
    pub fn has_observed(&self, event: Observed) -> bool {
        self.observed.load(Relaxed) & event.bits() != 0
    }

    /// Notes the class of an operand.
    #[inline]
    pub fn observe_class(&self, class: &Class) {
        match self.class.load(Relaxed) {
            0 => self.class.store(class.word().bits(), Relaxed),
            seen if seen != class.word().bits() => self.observe(Observed::MANY_CLASSES),
            _ => {}
        }
    }

    pub(super) fn forget_unloaded_class(&self) {
        if class_at(&self.class).is_some_and(Class::is_unloaded) {
            self.class.store(0, Relaxed);
        }
    }

    /// The class that it has seen, unless it has seen several.
    pub fn only_class(&self) -> Option<&'static Class> {
        class_at(&self.class).filter(|_| !self.has_observed(Observed::MANY_CLASSES))
    }
}

/// The first classes that a call has been made on, and how often.
#[derive(Default)]
pub struct Receivers {
    rows: [Row; Receivers::ROWS],
    others: AtomicU32,
}

#[derive(Default)]
struct Row {
    /// A class word, or 0.
    word: AtomicU32,
    count: AtomicU32,
}

impl Receivers {
    const ROWS: usize = 4;

    /// Counts a call on an instance of this class.
    #[inline]
    pub fn count(&self, class: &Class) {
        for Row { word, count } in &self.rows {
            match word.load(Relaxed) {
                0 => word.store(class.word().bits(), Relaxed),
                seen if seen != class.word().bits() => continue,
                _ => {}
            }
            bump(count);
            return;
        }
        bump(&self.others);
    }

    /// The most frequent first.
    pub fn classes(&self) -> Vec<(&'static Class, u32)> {
        let mut classes =
            Vec::from_iter(self.rows.iter().filter_map(|row| Some((class_at(&row.word)?, row.count.load(Relaxed)))));
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        classes
    }

    /// The other rows move up, so that no class gets a second one.
    pub(super) fn forget_unloaded_classes(&self) {
        let mut kept = 0;
        for row in &self.rows {
            let Some(class) = class_at(&row.word) else { continue };
            let count = row.count.load(Relaxed);
            row.word.store(0, Relaxed);
            row.count.store(0, Relaxed);
            if !class.is_unloaded() {
                self.rows[kept].word.store(class.word().bits(), Relaxed);
                self.rows[kept].count.store(count, Relaxed);
                kept += 1;
            }
        }
    }

    /// Calls on classes that found no row.
    pub fn others(&self) -> u32 {
        self.others.load(Relaxed)
    }
}
