//! What keeps an object alive or in place, and what does not.

use std::hint::black_box;

use byval::heap::{Strength, WeakRoot};

use super::*;

/// A new byte array full of sevens, and its address in a disguise that no scan sees through.
fn sevens(mutator: &Mutator, length: u32) -> (WeakRoot, usize) {
    without_trace(mutator, |mutator| {
        let array = mutator.allocate_array(bytes(), length).unwrap();
        array.elements_mut::<u8>().fill(7);
        (WeakRoot::new(Some(array)), !array.address())
    })
}

#[test]
fn interior_and_compressed_words_pin() {
    with_heap(at_most(16 * MB), |mutator| {
        let forms: [fn(usize) -> usize; 4] = [|a| !a, |a| !a + 99, |a| !a >> 3, |a| (!a >> 3) << 32 | 5];
        for (length, form) in [100, 9_000, 100_000].into_iter().flat_map(|length| forms.map(|form| (length, form))) {
            let (weak, disguised) = sevens(mutator, length);
            let word = black_box(form)(disguised);
            black_box(&word);
            churn(mutator, 3);
            mutator.collect();
            assert_eq!(weak.get().map(|array| !array.address()), Some(black_box(disguised)));
            black_box(&word);
        }
    });
}

#[test]
fn the_end_of_a_slice_saves_its_bytes() {
    with_heap(at_most(16 * MB), |mutator| {
        for length in [100, 256 * 1024 - 12] {
            let disguised = sevens(mutator, length as u32).1;
            let end = black_box(!(disguised - 12 - length));
            churn(mutator, 3);
            mutator.collect();
            churn(mutator, 1);
            // SAFETY: the claim under test.
            let elements = unsafe { std::slice::from_raw_parts((black_box(end) - length) as *const u8, length) };
            assert!(elements.iter().all(|&byte| byte == 7));
        }
    });
}

#[test]
fn a_pin_keeps_no_neighbour_alive() {
    with_heap(at_most(16 * MB), |mutator| {
        let (neighbours, middle) = without_trace(mutator, |mutator| {
            let [before, middle, after] = [(); 3].map(|()| mutator.allocate_array(bytes(), 4));
            ([before, after].map(WeakRoot::new), middle.unwrap())
        });
        mutator.collect();
        assert_eq!(neighbours.map(|weak| weak.get()), [None, None]);
        assert_eq!(middle.length(), 4);
    });
}

#[test]
fn references_are_cleared_by_strength_and_reported_once() {
    with_heap(at_most(16 * MB), |mutator| {
        let strengths = [Strength::Soft, Strength::Weak, Strength::Phantom, Strength::Weak];
        let (roots, strong) = without_trace(mutator, |mutator| {
            let roots = strengths.map(|strength| {
                let reference = mutator.allocate(low(Shape::reference(16, &[8, 12], LEFT as u32, strength))).unwrap();
                reference.set_ref(LEFT, mutator.allocate(pair()));
                reference.set_ref(RIGHT, mutator.allocate(pair()));
                Root::new(Some(reference))
            });
            let strong = Root::new(roots[3].get().unwrap().get_ref(LEFT));
            (roots, strong)
        });
        let observe = || {
            without_trace(mutator, |_| {
                let references = roots.each_ref().map(|root| root.get().unwrap());
                assert!(references.iter().all(|reference| reference.get_ref(RIGHT).unwrap().size() == 24));
                assert_eq!(references[3].get_ref(LEFT), strong.get());
                (references.map(|reference| reference.get_ref(LEFT).is_some()), heap::take_cleared_references().len())
            })
        };
        churn(mutator, 1);
        assert!(heap::has_cleared_references());
        assert_eq!(observe(), ([true, false, false, true], 2));
        mutator.collect();
        assert_eq!(observe(), ([true, false, false, true], 0));
        assert_eq!(mutator.allocate_array(bytes(), 16 << 20), None);
        assert_eq!(observe(), ([false, false, false, true], 1));
    });
}

#[test]
fn pinned_and_immortal_objects_stay_and_are_traced() {
    with_heap(Config { stress: Some(1), ..at_most(16 * MB) }, |mutator| {
        let disguised = without_trace(mutator, |mutator| {
            let objects = [mutator.allocate(pair()).unwrap(), mutator.allocate_immortal(pair()).unwrap()];
            heap::pin_forever(objects[0]);
            objects.map(|object| !object.address())
        });
        // SAFETY: the claim under test.
        let objects = || disguised.map(|address| unsafe { Ref::from_address(!address) }.unwrap());
        for length in 0..20 {
            without_trace(mutator, |mutator| {
                objects().iter().for_each(|object| object.set_ref(LEFT, mutator.allocate_array(bytes(), length)));
            });
            churn(mutator, 3);
            without_trace(mutator, |_| {
                assert_eq!(objects().map(|object| object.get_ref(LEFT).unwrap().length()), [length; 2]);
            });
        }
    });
}

#[test]
fn a_new_large_array_needs_no_barrier() {
    with_heap(Config { stress: Some(2), ..at_most(64 * MB) }, |mutator| {
        for length in (1..40).map(|thousands| thousands * 1000) {
            let element = mutator.allocate_array(bytes(), 5).unwrap();
            let array = mutator.allocate_array(references(), length).unwrap();
            let offset = array.element_offset(length - 1);
            array.set(offset, (element.address() >> heap::REFERENCE_SHIFT) as u32);
            churn(mutator, 3);
            assert_eq!(array.get_ref(offset).unwrap().length(), 5);
        }
    });
}
