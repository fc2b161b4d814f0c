//! Stopping the world.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::*;

#[test]
fn nobody_runs_during_a_stop() {
    with_heap(at_most(16 * MB), |main| {
        let steps = AtomicUsize::new(0);
        on_threads(main, 4, |mutator, _| {
            for round in 0..3000 {
                let step = || steps.fetch_add(1, SeqCst);
                match round % 30 {
                    0 => mutator.stop_the_world(|| {
                        let before = step();
                        mutator.collect();
                        thread::yield_now();
                        assert_eq!(steps.load(SeqCst), before + 1);
                    }),
                    1..15 => _ = mutator.blocking(|| mutator.running(|| mutator.blocking(|| mutator.running(step)))),
                    _ => _ = step(),
                }
                mutator.poll();
            }
        });
        assert_eq!(steps.into_inner(), 12_000);
    });
}

#[test]
fn a_stop_raises_the_stack_limit_and_restores_the_latest() {
    with_heap(at_most(16 * MB), |main| {
        // SAFETY: the offset is that of an atomic word.
        let tested = unsafe { &*std::ptr::from_ref(main).byte_add(Mutator::STACK_LIMIT_OFFSET).cast::<AtomicUsize>() };
        main.set_stack_limit(1000);
        let stopper = thread::spawn(|| attached(|mutator| mutator.stop_the_world(|| ())));
        while tested.load(SeqCst) != usize::MAX {
            thread::yield_now();
        }
        main.set_stack_limit(2000);
        assert_eq!((tested.load(SeqCst), main.stack_limit()), (usize::MAX, 2000));
        main.safepoint();
        stopper.join().unwrap();
        assert_eq!(tested.load(SeqCst), 2000);
    });
}

#[test]
fn a_blocked_thread_keeps_what_it_holds() {
    with_heap(at_most(16 * MB), |main| {
        let [is_blocked, is_done] = &[false; 2].map(AtomicBool::new);
        let wait_for = |flag: &AtomicBool| {
            while !flag.load(SeqCst) {
                thread::yield_now();
            }
        };
        on_threads(main, 2, |mutator, index| {
            if index == 0 {
                mutator.blocking(|| wait_for(is_blocked));
                churn(mutator, 4);
                return is_done.store(true, SeqCst);
            }
            let array = mutator.hold(mutator.allocate_array(bytes(), 9).unwrap());
            let length = mutator.blocking(|| {
                is_blocked.store(true, SeqCst);
                wait_for(is_done);
                array.length()
            });
            assert_eq!(length, 9);
        });
    });
}
