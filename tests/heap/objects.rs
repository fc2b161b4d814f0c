//! Layout, access, copying and counting.

use std::panic::{RefUnwindSafe, catch_unwind};

use super::*;

#[test]
fn allocation_is_zeroed_and_counted_to_the_byte() {
    with_heap(at_most(16 * MB), |mutator| {
        let mut expected = 0;
        for (stride, alignment, base) in [(0, 1, 12), (1, 1, 12), (3, 1, 12), (24, 8, 16)] {
            let shape = low(Shape::array(ArrayLayout::new(stride, alignment), &[]));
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
        let array =
            mutator.hold(mutator.allocate_array(low(Shape::array(ArrayLayout::new(8, 8), &[])), 600_000_000).unwrap());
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
fn a_number_cannot_become_a_reference_or_a_class() {
    with_heap(at_most(16 * MB), |mutator| {
        let object = mutator.allocate(pair()).unwrap();
        let numbers = mutator.allocate_array(bytes(), 24).unwrap();
        // Each element is a reference and then a number.
        let mixed = mutator.allocate_array(low(Shape::array(ArrayLayout::new(8, 8), &[0])), 3).unwrap();
        let forgeries: [&(dyn Fn() + RefUnwindSafe); 11] = [
            &|| object.set(0, 8_u32),
            &|| object.set(RIGHT + 3, 8_u16),
            &|| _ = object.get_ref(16),
            &|| numbers.set(ArrayLayout::LENGTH_OFFSET, 1000_u32),
            &|| _ = numbers.get_ref(12),
            &|| mixed.set(20, 8_u64),
            &|| _ = mixed.compare_exchange_ref(20, None, None),
            &|| mixed.set_ref(40, None),
            &|| heap::copy(numbers, 16, mixed, 16, 8),
            &|| heap::copy(mixed, 20, mixed, 16, 4),
            &|| heap::copy(numbers, 12, numbers, 0, 4),
        ];
        assert_eq!(forgeries.iter().position(|forge| catch_unwind(forge).is_ok()), None);

        mixed.set(20, 7_u32);
        mixed.set_ref(16, Some(object));
        heap::copy(mixed, 16, mixed, 32, 8);
        assert_eq!((mixed.get_ref(32), mixed.get::<u32>(36)), (Some(object), 7));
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
        let array = mutator.allocate_array(low(Shape::array(ArrayLayout::new(3, 8), &[])), 80).unwrap();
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
