//! Tests of the heap through its public interface. A process has one heap, so each test runs in a process of its own.

mod java;
mod limits;
mod objects;
mod owners;
mod reachability;
mod shadow;
#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;
mod threads;

use std::process::Command;
use std::{env, thread};

use byval::heap::{self, Config, Hooks, Mutator, Ref, Root, Shape};
use byval::layout::ArrayLayout;
use byval::platform::memory;

const MB: usize = 1 << 20;
/// The two references of a `pair`.
const LEFT: usize = 8;
const RIGHT: usize = 12;

const NO_HOOKS: Hooks =
    Hooks { thread_roots: |_, _| {}, thread_owners: |_, _| {}, owners_died: || {}, collected: || {} };

/// Runs the current test again in a child process, and there runs `test` on a new heap.
fn with_heap(config: Config, test: impl FnOnce(&'static Mutator)) {
    const IN_CHILD: &str = "BYVAL_HEAP_TEST";
    if env::var_os(IN_CHILD).is_some() {
        heap::initialize(config, NO_HOOKS).unwrap();
        attached(test);
        return println!("{IN_CHILD} passed");
    }
    let name = thread::current().name().unwrap().to_owned();
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args(["--exact", "--nocapture", &name]).env(IN_CHILD, "1").output().unwrap();
    let passed = output.status.success() && String::from_utf8_lossy(&output.stdout).contains(IN_CHILD);
    assert!(passed, "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

fn at_most(max_bytes: usize) -> Config {
    Config { max_bytes: Some(max_bytes), ..Config::default() }
}

fn attached<R>(f: impl FnOnce(&'static Mutator) -> R) -> R {
    let mutator = Box::leak(Box::new(Mutator::new()));
    mutator.attach();
    let result = f(mutator);
    mutator.detach();
    result
}

/// Runs `f` on `count` attached threads, and waits for them.
fn on_threads(main: &Mutator, count: usize, f: impl Fn(&'static Mutator, usize) + Sync) {
    let f = &f;
    main.blocking(|| {
        thread::scope(|scope| {
            for index in 0..count {
                scope.spawn(move || attached(|mutator| f(mutator, index)));
            }
        });
    });
}

fn low(shape: Shape) -> &'static Shape {
    let place = memory::allocate_low(size_of::<Shape>()).cast();
    // SAFETY: the memory is new, aligned, large enough and never freed.
    unsafe {
        place.write(shape);
        place.as_ref()
    }
}

fn pair() -> &'static Shape {
    low(Shape::instance(24, &[LEFT as u32, RIGHT as u32]))
}

fn bytes() -> &'static Shape {
    low(Shape::array(ArrayLayout::new(1, 1), &[]))
}

fn references() -> &'static Shape {
    low(Shape::array(ArrayLayout::new(4, 4), &[0]))
}

/// Puts `object` at the head of a list that is linked through `LEFT`.
fn push(list: &Root, object: Ref) {
    object.set_ref(LEFT, list.get());
    list.set(Some(object));
}

/// Allocates garbage until that has caused `collections` more collections.
fn churn(mutator: &Mutator, collections: u64) {
    let (shape, goal) = (bytes(), heap::statistics().collections + collections);
    while heap::statistics().collections < goal {
        mutator.allocate_array(shape, 1000).unwrap().elements::<u8>().fill(0xff);
    }
}
