//! Running out of memory, and not running out when there is some.

use byval::heap::Error;

use super::*;

/// Fills the heap with a list, and returns its length.
fn fill(mutator: &Mutator, list: &Root, shape: &'static Shape) -> usize {
    std::iter::from_fn(|| mutator.allocate(shape)).map(|new| push(list, new)).count()
}

#[test]
fn impossible_sizes_are_refused() {
    assert!(matches!(heap::initialize(at_most(1), NO_HOOKS), Err(Error::MaximumOutOfRange)));
    assert!(matches!(heap::initialize(at_most(usize::MAX), NO_HOOKS), Err(Error::MaximumOutOfRange)));
    let inverted = Config { initial_bytes: Some(9 * MB), ..at_most(8 * MB) };
    assert!(matches!(heap::initialize(inverted, NO_HOOKS), Err(Error::InitialAboveMaximum)));
}

#[test]
fn objects_of_any_size_can_fill_the_heap_and_leave_a_reserve() {
    with_heap(at_most(32 * MB), |mutator| {
        for size in [16, 264, 3000, 4104, 17_000, 33_000, 1_000_000] {
            let (list, shape, before) = (Root::new(None), low(Shape::instance(size, &[8])), heap::statistics());
            let filled = fill(mutator, &list, shape) * size as usize;
            assert!((29 * MB..=32 * MB).contains(&filled), "objects of {size} bytes filled {filled}");
            assert!(heap::statistics().collections - before.collections < 40);
            assert!(mutator.with_reserve(|| mutator.allocate_array(bytes(), 20_000)).is_some());
        }
        assert_eq!(mutator.allocate_array(low(Shape::array(ArrayLayout::new(u32::MAX, 8), &[])), u32::MAX), None);
    });
}

#[test]
fn scattered_survivors_leave_room_for_a_large_array() {
    with_heap(at_most(32 * MB), |mutator| {
        let list = Root::new(None);
        let count = fill(mutator, &list, pair());
        let nodes = || std::iter::successors(list.get(), |node| node.get_ref(LEFT));
        let mut next = list.get();
        while let Some(node) = next {
            next = std::iter::successors(next, |node| node.get_ref(LEFT)).nth(4);
            node.set_ref(LEFT, next);
        }
        assert!(mutator.allocate_array(bytes(), 22 << 20).is_some());
        assert_eq!(nodes().count(), count.div_ceil(4));
    });
}

/// The most memory that the process has had.
fn peak_resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

/// Each phase fills the heap with arrays too large for the holes of the one before, and keeps a few of them.
#[test]
fn holes_between_arrays_cost_neither_room_nor_memory() {
    const MAX: usize = 128 * MB;
    with_heap(at_most(MAX), |mutator| {
        let (shape, before) = (references(), peak_resident_bytes());
        let mut kept: Vec<Root> = Vec::new();
        let mut kept_bytes = 0;
        for (size, one_in) in [(10 << 10, 20), (250 << 10, 16), (4 * MB, 4), (15 * MB, 3), (50 * MB, 1)] {
            let mut batch = Vec::new();
            for index in 0..(MAX / 8 * 7 - kept_bytes) / size {
                let array = mutator.allocate_array(shape, size as u32 / 4 - 8).expect("there is room");
                for index in (0..array.length()).step_by(1024) {
                    array.set_ref(array.element_offset(index), kept.last().and_then(Root::get));
                }
                if index % one_in == 0 { &mut kept } else { &mut batch }.push(Root::new(Some(array)));
                kept_bytes += if index % one_in == 0 { size } else { 0 };
            }
        }
        assert!(peak_resident_bytes() - before < MAX + MAX / 4, "{} MB", (peak_resident_bytes() - before) / MB);
        for pair in kept.windows(2) {
            let array = pair[1].get().unwrap();
            let mut marked = (0..array.length()).step_by(1024);
            assert!(marked.all(|index| array.get_ref(array.element_offset(index)) == pair[0].get()));
        }
    });
}

#[test]
fn a_deep_stack_of_pins_costs_little() {
    fn descend(mutator: &'static Mutator, shape: &'static Shape, depth: u32) {
        let mine = mutator.hold(mutator.allocate_array(shape, 4).unwrap());
        mine.set(12, depth);
        (0..40).for_each(|_| assert!(mutator.allocate_array(shape, 1000).is_some()));
        if depth > 0 {
            descend(mutator, shape, depth - 1);
        }
        assert_eq!(mine.get::<u32>(12), depth);
    }
    with_heap(at_most(16 * MB), |mutator| descend(mutator, bytes(), 3000));
}

#[test]
fn garbage_keeps_the_heap_small_and_memory_goes_back() {
    with_heap(at_most(1 << 30), |mutator| {
        churn(mutator, 20);
        assert!(heap::statistics().committed_bytes <= 10 * MB);
        let (list, shape) = (Root::new(None), pair());
        (0..2_000_000).for_each(|_| push(&list, mutator.allocate(shape).unwrap()));

        assert!(heap::statistics().committed_bytes >= 45 * MB);
        list.set(None);
        mutator.collect();
        assert!(heap::statistics().committed_bytes <= 12 * MB);
    });
}

#[test]
fn a_large_table_of_scattered_entries_survives_its_growth() {
    with_heap(at_most(96 * MB), |mutator| {
        const SLOTS: u32 = 1 << 19;
        let (table, shape) = (mutator.hold(mutator.allocate_array(references(), SLOTS).unwrap()), pair());
        for key in 0..3 * SLOTS {
            let (slot, entry) =
                (table.element_offset(key.wrapping_mul(40_503) % SLOTS), mutator.allocate(shape).unwrap());
            entry.set(16, key);
            entry.set_ref(LEFT, table.get_ref(slot));
            table.set_ref(slot, Some(entry));
        }
        for slot in 0..SLOTS {
            let chain = std::iter::successors(table.get_ref(table.element_offset(slot)), |entry| entry.get_ref(LEFT));
            assert!(chain.map(|entry| entry.get::<u32>(16).wrapping_mul(40_503) % SLOTS).eq([slot; 3]));
        }
    });
}
