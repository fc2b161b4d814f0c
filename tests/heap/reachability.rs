//! What keeps an object alive or in place, and what does not.

use byval::heap::{Local, Strength, WeakRoot};

use super::*;

fn new_bytes(mutator: &'static Mutator, length: u32) -> Local {
    mutator.hold(mutator.allocate_array(bytes(), length).unwrap())
}

#[test]
fn a_local_pins_until_it_is_dropped_and_an_address_on_the_stack_does_not() {
    with_heap(at_most(16 * MB), |mutator| {
        for length in [100, 9_000, 100_000] {
            let array = new_bytes(mutator, length);
            array.elements::<u8>().fill(7);
            let (weak, address) = (WeakRoot::new(Some(*array)), array.address());
            churn(mutator, 3);
            mutator.collect();
            assert_eq!(weak.get().map(Ref::address), Some(address));
            assert!(array.elements::<u8>().iter().all(|byte| byte == 7));
            drop(array);
            mutator.collect();
            assert_eq!(weak.get(), None, "the array at {address:#x} is still alive");
        }
    });
}

#[test]
fn locals_end_in_any_order() {
    with_heap(at_most(16 * MB), |mutator| {
        let mut locals = Vec::from_iter((0..200).map(|length| new_bytes(mutator, length)));
        let weak = Vec::from_iter(locals.iter().map(|array| WeakRoot::new(Some(**array))));
        locals.retain(|array| array.length() % 3 == 0);
        locals.extend((200..300).map(|length| new_bytes(mutator, length)));
        mutator.collect();
        churn(mutator, 2);
        assert!(weak.iter().filter_map(WeakRoot::get).map(Ref::length).eq((0..200).step_by(3)));
        assert!(locals.iter().map(|array| array.length()).eq((0..200).step_by(3).chain(200..300)));
    });
}

#[test]
fn a_pin_keeps_no_neighbour_alive() {
    with_heap(at_most(16 * MB), |mutator| {
        let [before, middle, after] = [(); 3].map(|()| new_bytes(mutator, 4));
        let neighbours = [before, after].map(|array| WeakRoot::new(Some(*array)));
        mutator.collect();
        assert_eq!(neighbours.map(|weak| weak.get()), [None, None]);
        assert_eq!(middle.length(), 4);
    });
}

#[test]
fn references_are_cleared_by_strength_and_reported_once() {
    with_heap(at_most(16 * MB), |mutator| {
        let roots = [Strength::Soft, Strength::Weak, Strength::Phantom, Strength::Weak].map(|strength| {
            let shape = low(Shape::reference(16, &[8, 12], LEFT as u32, strength));
            let reference = mutator.hold(mutator.allocate(shape).unwrap());
            reference.set_ref(LEFT, mutator.allocate(pair()));
            reference.set_ref(RIGHT, mutator.allocate(pair()));
            Root::new(Some(*reference))
        });
        let strong = Root::new(roots[3].get().unwrap().get_ref(LEFT));
        let observe = || {
            let references = roots.each_ref().map(|root| root.get().unwrap());
            assert!(references.iter().all(|reference| reference.get_ref(RIGHT).unwrap().size() == 24));
            assert_eq!(references[3].get_ref(LEFT), strong.get());
            (references.map(|reference| reference.get_ref(LEFT).is_some()), heap::take_cleared_references().len())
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
        let pinned = mutator.allocate(pair()).unwrap();
        heap::pin_forever(pinned);
        let objects = [pinned, mutator.allocate_immortal(pair()).unwrap()];
        for length in 0..20 {
            for object in objects {
                object.set_ref(LEFT, mutator.allocate_array(bytes(), length));
            }
            churn(mutator, 3);
            assert_eq!(objects.map(|object| object.get_ref(LEFT).unwrap().length()), [length; 2]);
        }
    });
}

#[test]
fn a_new_large_array_needs_no_barrier() {
    with_heap(Config { stress: Some(2), ..at_most(64 * MB) }, |mutator| {
        for length in (1..40).map(|thousands| thousands * 1000) {
            let element = new_bytes(mutator, 5);
            let array = mutator.hold(mutator.allocate_array(references(), length).unwrap());
            let offset = array.element_offset(length - 1);
            let compressed = (element.address() >> heap::REFERENCE_SHIFT) as u32;
            // SAFETY: this is an element of the array, written as compiled code would write it.
            unsafe { ((array.address() + offset) as *mut u32).write(compressed) };
            drop(element);
            churn(mutator, 3);
            assert_eq!(array.get_ref(offset).unwrap().length(), 5);
        }
    });
}
