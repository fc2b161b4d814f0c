//! Layout, access, copying and counting.

use std::panic::catch_unwind;

use super::*;

#[test]
fn allocation_is_zeroed_and_counted_to_the_byte() {
    with_heap(at_most(16 * MB), |mutator| {
        let mut expected = 0;
        for (stride, base) in [(0, 12), (1, 12), (3, 12), (24, 16)] {
            let shape = low(Shape::array(base, stride, &[]));
            for length in (0..40_000).step_by(97) {
                let array = mutator.allocate_array(shape, length).unwrap();
                assert_eq!(array.size(), (base + length * stride).next_multiple_of(8) as usize);
                for offset in (12..array.size()).step_by(4) {
                    assert_eq!(array.get::<u32>(offset), 0);
                    array.set(offset, u32::MAX);
                }
                expected += array.size();
                expected += mutator.allocate_immortal(pair()).unwrap().size();
            }
        }
        assert!(heap::statistics().collections > 10);
        assert_eq!([mutator.allocated_bytes(), heap::statistics().allocated_bytes], [expected as u64; 2]);
    });
}

#[test]
fn an_array_may_exceed_four_gigabytes() {
    with_heap(at_most(6 << 30), |mutator| {
        let array = mutator.hold(mutator.allocate_array(low(Shape::array(16, 8, &[])), 600_000_000).unwrap());
        array.set(array.element_offset(599_999_999), 7_i64);
        mutator.collect();
        assert_eq!((array.size(), array.elements::<i64>().iter().next_back()), (4_800_000_016, Some(7)));
    });
}

#[test]
fn access_outside_an_object_panics() {
    with_heap(at_most(16 * MB), |mutator| {
        let (object, array) = (mutator.allocate(pair()).unwrap(), mutator.allocate_array(bytes(), 4).unwrap());
        assert!(catch_unwind(|| object.get::<u64>(17)).is_err());
        assert!(catch_unwind(|| object.get::<u8>(usize::MAX)).is_err());
        assert!(catch_unwind(|| object.get_ref(10)).is_err());
        assert!(catch_unwind(|| array.elements::<u16>().count()).is_err());
        assert!(catch_unwind(|| heap::copy(object, 8, array, 12, 5)).is_err());
    });
}

#[test]
fn compare_exchange_reports_what_it_found() {
    with_heap(at_most(16 * MB), |mutator| {
        let object = mutator.allocate(pair()).unwrap();
        assert_eq!(object.compare_exchange_ref(LEFT, None, Some(object)), Ok(None));
        assert_eq!(object.compare_exchange_ref(LEFT, None, None), Err(Some(object)));
    });
}

#[test]
fn copy_agrees_with_memmove_at_every_alignment_and_overlap() {
    with_heap(at_most(16 * MB), |mutator| {
        let array = mutator.allocate_array(low(Shape::array(16, 3, &[])), 80).unwrap();
        for (from, to) in (0..20).flat_map(|from| (0..20).map(move |to| (from, to))) {
            for count in 0..=220 {
                let mut expected = Vec::from_iter(0..240_u8);
                expected.iter().for_each(|&byte| array.set(16 + usize::from(byte), byte));
                expected.copy_within(from..from + count, to);
                heap::copy(array, 16 + from, array, 16 + to, count);
                assert!((16..256).map(|offset| array.get::<u8>(offset)).eq(expected), "{count} from {from} to {to}");
            }
        }
    });
}
