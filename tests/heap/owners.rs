//! What keeps an owner alive, and what it keeps alive in turn.

use byval::heap::{Owner, WeakRoot};

use super::*;

/// A new owner, and an object that only it holds.
fn holding_one(mutator: &Mutator) -> (Owner, WeakRoot) {
    let (keep, object) = (Owner::strong(), mutator.allocate(pair()).unwrap());
    keep.owner().hold(object);
    (keep.owner().clone(), WeakRoot::new(Some(object)))
}

#[test]
fn an_owner_lives_through_a_keep_an_instance_a_binding_or_a_dependent() {
    with_heap(at_most(32 * MB), |mutator| {
        type MakeReason = fn(&Mutator, &Owner) -> Box<dyn Send>;
        let reasons: [MakeReason; 4] = [
            |_, owner| Box::new(owner.keep()),
            |mutator, owner| {
                Box::new(Root::new(mutator.allocate(low(Shape::instance(8, &[]).owned_by(owner.clone())))))
            },
            |mutator, owner| {
                let object = mutator.allocate(low(Shape::instance(16, &[]).bindable(8))).unwrap();
                owner.bind(object);
                Box::new(Root::new(Some(object)))
            },
            |_, owner| {
                let dependent = Owner::strong();
                dependent.owner().depend_on(owner);
                owner.depend_on(dependent.owner());
                Box::new(dependent)
            },
        ];
        for make_reason in reasons {
            let (owner, object) = holding_one(mutator);
            let reason = make_reason(mutator, &owner);
            let address = object.get();
            mutator.collect();
            churn(mutator, 2);
            mutator.collect();
            assert!(!owner.is_dead() && address.is_some() && object.get() == address);
            drop(reason);
            mutator.collect();
            assert!(owner.is_dead() && object.get().is_none());
        }
    });
}

#[test]
fn young_collections_end_no_owner() {
    with_heap(at_most(32 * MB), |mutator| {
        let (owner, object) = holding_one(mutator);
        let address = object.get();
        churn(mutator, 3);
        assert!(!owner.is_dead() && object.get() == address);
    });
}

#[test]
fn a_weak_owner_dies_with_anything_that_it_holds() {
    with_heap(at_most(32 * MB), |mutator| {
        let (root, needed) = (Root::new(None), Owner::strong());
        let [of_object, of_owner] = [(); 2].map(|()| Owner::weak().owner().clone());
        of_owner.depend_on(needed.owner());
        root.set(mutator.allocate(pair()));
        let address = root.get();
        of_object.hold(address.unwrap());
        mutator.collect();
        assert!(!of_object.is_dead() && !of_owner.is_dead());
        assert_eq!(root.get(), address);

        let running = of_object.keep();
        drop((root, needed));
        mutator.collect();
        assert!(!of_object.is_dead() && of_owner.is_dead());
        drop(running);
        mutator.collect();
        assert!(of_object.is_dead());
    });
}

#[test]
fn the_growth_of_owners_alone_leads_to_a_collection() {
    with_heap(at_most(32 * MB), |mutator| {
        let owner = Owner::strong().owner().clone();
        owner.note_growth(MB);
        mutator.collect_if_owners_have_grown();
        assert_eq!(heap::statistics().collections, 0);
        owner.note_growth(8 * MB);
        mutator.collect_if_owners_have_grown();
        assert!(owner.is_dead());
    });
}
