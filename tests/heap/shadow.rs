//! Seeded threads change graphs at random, and compare them with shadows in ordinary memory.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use byval::heap::{Local, Strength, WeakRoot};

use super::*;

/// A shape, with the base and stride at which its test objects have one reference and, 4 bytes on, maybe one number.
#[derive(Clone, Copy)]
struct Species {
    shape: &'static Shape,
    base: usize,
    stride: usize,
    /// `None` for arrays.
    edges: Option<usize>,
}

fn all_species() -> [Species; 6] {
    let instance = |shape, stride, edges| Species { shape: low(shape), base: 8, stride, edges: Some(edges) };
    let array = |base: u32, stride| Species {
        shape: low(Shape::array(ArrayLayout::new(stride, 1 << base.trailing_zeros()), &[0])),
        base: base as usize,
        stride: stride as usize,
        edges: None,
    };
    [
        instance(Shape::instance(8, &[]), 4, 0),
        instance(Shape::instance(16, &[8, 12]), 4, 2),
        instance(Shape::instance(8 + 3 * 200, &[8, 208, 408]), 200, 3),
        instance(Shape::reference(24, &[8, 16], 16, Strength::Soft), 8, 1),
        array(12, 4),
        array(16, 12),
    ]
}

/// What an object should hold. The object's mark word is the index of its shadow.
struct Shadow {
    species: Species,
    edges: Vec<Option<u32>>,
}

struct World {
    mutator: &'static Mutator,
    species: [Species; 6],
    seed: u64,
    shadows: Vec<Shadow>,
    roots: [(Root, Option<u32>); 24],
    pins: [Option<(Root, usize)>; 4],
    weak: [(WeakRoot, Option<u32>); 8],
    held: [Option<(Local, u32)>; 4],
}

fn id(object: Ref) -> u32 {
    object.mark_word().load(Relaxed)
}

impl World {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn allocate(&mut self) -> Ref {
        let species = self.species[self.below(self.species.len())];
        let longest = if self.below(60) == 0 { 12_000 } else { 30 };
        let edges = species.edges.unwrap_or(self.below(longest));
        let object = match species.edges {
            Some(_) if self.below(500) == 0 => self.mutator.allocate_immortal(species.shape),
            Some(_) => self.mutator.allocate(species.shape),
            None => self.mutator.allocate_array(species.shape, edges as u32),
        };
        let (object, id) = (object.unwrap(), self.shadows.len() as u32);
        object.mark_word().store(id, Relaxed);
        if species.stride > 4 {
            (0..edges).for_each(|edge| object.set(species.base + edge * species.stride + 4, !id));
        }
        self.shadows.push(Shadow { species, edges: vec![None; edges] });
        object
    }

    /// A random edge of `object`: its index and offset.
    fn edge(&mut self, object: Ref) -> Option<(usize, usize)> {
        let Shadow { species, ref edges } = self.shadows[id(object) as usize];
        let count = edges.len();
        let edge = (count > 0).then(|| self.below(count))?;
        Some((edge, species.base + edge * species.stride))
    }

    /// An object at the end of a random walk.
    fn pick(&mut self) -> Option<Ref> {
        let root = self.below(self.roots.len());
        let mut object = self.roots[root].0.get()?;
        while self.below(8) != 0 {
            object = self.edge(object).and_then(|(_, offset)| object.get_ref(offset)).unwrap_or(object);
        }
        Some(object)
    }

    fn step(&mut self) {
        let value = if self.below(4) == 0 { self.pick() } else { Some(self.allocate()) };
        let place = self.below(24);
        match self.below(400) {
            0..4 => {
                self.roots[place].0.set(value);
                self.roots[place].1 = value.map(id);
            }
            4..8 if self.pins[place % 4].is_none() => {
                let pinned = value.inspect(|&object| heap::pin_forever(object));
                self.pins[place % 4] = pinned.map(|object| (Root::new(value), object.address()));
            }
            8..16 => self.weak[place % 8] = (WeakRoot::new(value), value.map(id)),
            16..24 => self.held[place % 4] = value.map(|object| (self.mutator.hold(object), id(object))),
            24..40 => _ = self.shift_elements(),
            40 => self.mutator.blocking(thread::yield_now),
            _ => {
                let Some(holder) = self.pick() else { return };
                let Some((edge, offset)) = self.edge(holder) else { return };
                holder.set_ref(offset, value);
                self.shadows[id(holder) as usize].edges[edge] = value.map(id);
            }
        }
        self.mutator.poll();
    }

    fn shift_elements(&mut self) -> Option<()> {
        let array = self.pick().filter(|object| object.shape().is_array())?;
        let ((from, from_offset), (to, to_offset)) = (self.edge(array)?, self.edge(array)?);
        let count = self.below(array.length() as usize - from.max(to) + 1);
        heap::copy(array, from_offset, array, to_offset, array.shape().layout().bytes(count as u32));
        self.shadows[id(array) as usize].edges.copy_within(from..from + count, to);
        Some(())
    }

    /// Has no safepoint, so it may keep references in a `Vec`.
    fn check(&self) {
        let mut pending = Vec::from_iter(self.roots.iter().map(|(root, id)| (root.get(), *id)));
        pending.extend(self.held.iter().flatten().map(|(object, id)| (Some(**object), Some(*id))));
        for (pinned, address) in self.pins.iter().flatten() {
            assert_eq!(pinned.get().map(Ref::address), Some(*address));
            pending.push((pinned.get(), pinned.get().map(id)));
        }
        let mut reached = HashSet::new();
        while let Some((object, expected)) = pending.pop() {
            assert_eq!(object.map(id), expected);
            let Some(object) = object.filter(|&object| reached.insert(object)) else { continue };
            let Shadow { species, edges } = &self.shadows[id(object) as usize];
            assert!(std::ptr::eq(object.shape(), species.shape));
            for (offset, &edge) in (species.base..).step_by(species.stride).zip(edges) {
                assert!(species.stride == 4 || object.get::<u32>(offset + 4) == !id(object));
                pending.push((object.get_ref(offset), edge));
            }
        }
        let ids: HashSet<_> = reached.iter().map(|&object| id(object)).collect();
        assert_eq!(ids.len(), reached.len(), "an object was copied twice");
        for (weak, expected) in &self.weak {
            let may_be_gone = expected.is_none_or(|id| !ids.contains(&id));
            assert!(weak.get().map(id) == *expected || weak.get().is_none() && may_be_gone);
        }
    }
}

fn mutate(config: Config, threads: usize, steps: usize) {
    let seed = config.stress.unwrap_or(0);
    with_heap(config, |main| {
        on_threads(main, threads, |mutator, index| {
            let mut world = World {
                mutator,
                species: all_species(),
                seed: seed << 8 | index as u64,
                shadows: Vec::new(),
                roots: Default::default(),
                pins: Default::default(),
                weak: Default::default(),
                held: Default::default(),
            };
            for _ in 0..20 {
                (0..steps / 20).for_each(|_| world.step());
                world.check();
            }
        });
        assert!(heap::statistics().collections > 10);
    });
}

#[test]
fn one_thread_under_stress() {
    mutate(Config { stress: Some(1), ..at_most(64 * MB) }, 1, 20_000);
}

#[test]
fn four_threads_under_stress() {
    mutate(Config { stress: Some(2), ..at_most(64 * MB) }, 4, 6_000);
}

#[test]
fn three_threads_in_a_tight_heap() {
    mutate(at_most(24 * MB), 3, 200_000);
}
