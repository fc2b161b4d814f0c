//! The stress mode, which makes a lost reference fail soon and repeatably, and the verifier that it runs.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::collect::Heap;
use super::handles::{PINNED, STRONG, WEAK};
use super::object::Ref;
use super::owner;
use super::space::{self, LINE_SIZE, Line};
use super::{Mutator, lock_heap};

/// Fills freed lines. As a class word it is unmapped, and as a reference it is outside most heaps.
const POISON: u8 = 0xde;

/// The seeded choices of the stress mode.
pub(super) struct Stress {
    state: u64,
}

impl Stress {
    /// Turns the stress mode on.
    pub fn new(seed: u64) -> Stress {
        IS_ON.store(true, Relaxed);
        Stress { state: seed }
    }

    /// True once in `count` times, on average.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.state >> 33) as usize).is_multiple_of(count)
    }

    /// Whether to collect instead of handing out a line. Verifying takes longer as the heap grows, so it gets rarer.
    pub fn is_due(&mut self, used_bytes: usize) -> bool {
        self.one_in(8 + used_bytes / (64 * LINE_SIZE))
    }

    /// Whether to go on to the next more thorough kind of collection.
    pub fn wants_more(&mut self) -> bool {
        self.one_in(4)
    }
}

/// Spares the threads of an ordinary run the heap's lock.
static IS_ON: AtomicBool = AtomicBool::new(false);

impl Mutator {
    /// Marks a point at which a collection could happen but seldom does. In the stress mode, one now and then does.
    #[inline]
    pub fn collect_if_stressed(&self) {
        if IS_ON.load(Relaxed) && lock_heap().is_stress_due() {
            self.collect_young();
        }
    }
}

impl Heap {
    fn is_stress_due(&mut self) -> bool {
        let used_bytes = self.space.used_bytes();
        self.stress.as_mut().is_some_and(|stress| stress.is_due(used_bytes))
    }

    pub(super) fn poison_if_stressed(&self, lines: Range<usize>) {
        if self.stress.is_some() {
            // SAFETY: the lines have just been freed.
            unsafe { (lines.start as *mut u8).write_bytes(POISON, lines.len()) };
        }
    }

    /// Panics unless all of these hold:
    /// - Lines are free, old, survivors or eden, and as many are in use as are counted.
    /// - Objects do not overlap, and all lines of one have the same age.
    /// - Every reference, in an object, a handle or an owner, is null or the start of an object.
    /// - The owner of every object's shape is alive.
    /// - A reference from an old object to a young one has a dirty card.
    pub(super) fn verify_if_stressed(&mut self) {
        if self.stress.is_none() {
            return;
        }
        let extent = self.space.extent();
        let states = self.space.lines.of(&extent);
        assert!(states.iter().all(|line| matches!(line, Line::Free | Line::Old | Line::Survivor | Line::Eden)));
        let lines_in_use = states.iter().filter(|&&line| line != Line::Free).count();
        assert_eq!(lines_in_use * LINE_SIZE, self.space.used_bytes(), "lines are miscounted");

        // Start bits in eden do no harm: the collection that follows clears them.
        for span in self.eden.iter().filter(|span| !span.is_large) {
            // SAFETY: the span is a buffer, and the world is stopped.
            for new in unsafe { space::objects_in_eden(span.lines.clone()) } {
                self.space.marks().set_start(new.address());
            }
        }
        let mut previous_end = 0;
        for line in extent.step_by(LINE_SIZE) {
            for object in self.space.objects_in(line) {
                assert!(object.address() >= previous_end, "{object:?} overlaps the object before it");
                previous_end = object.end();
                self.verify_object(object);
            }
        }
        for table in [&STRONG, &WEAK, &PINNED] {
            table.update(false, |object| {
                assert!(self.is_object(object), "a handle holds {object:?}, which is no object");
                Some(object)
            });
        }
        for owner in owner::living() {
            for &object in &owner.holdings.lock().objects {
                assert!(self.is_object(object), "an owner holds {object:?}, which is no object");
            }
        }
    }

    /// Panics unless each pin is the start of an object. The heap must just have been verified.
    pub(super) fn verify_pins_if_stressed(&mut self, pins: &[Ref]) {
        if self.stress.is_some() {
            for &object in pins {
                assert!(self.is_object(object), "a thread holds {object:?}, which is no object");
            }
        }
    }

    fn is_object(&mut self, object: Ref) -> bool {
        self.space.extent().contains(&object.address()) && self.space.marks().is_start(object.address())
    }

    fn verify_object(&mut self, object: Ref) {
        let class_word = object.class_word();
        assert!(!object.shape().owner.is_dead(), "{object:?} has outlived its class, {class_word:#x}");
        let states = self.space.lines.of(&(object.address()..object.end()));
        let age = states[0];
        assert!(age != Line::Free && states.iter().all(|&line| line == age), "{object:?} lies in {states:?}");

        object.visit_reference_offsets(|offset| {
            let Some(target) = object.listed_ref(offset) else { return };
            let place = || format!("offset {offset} of {object:?}, whose class word is {class_word:#x},");
            assert!(self.is_object(target), "{} holds {target:?}, which is no object", place());
            if age == Line::Old && *self.space.lines.at(target.address()) != Line::Old {
                let line = (object.address() + offset) / LINE_SIZE * LINE_SIZE;
                assert!(self.space.cards.of(&(line..line + LINE_SIZE)) == [1], "{} missed a write barrier", place());
            }
        });
    }
}
