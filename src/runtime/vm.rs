//! The one virtual machine of this process, and the ways up to the layers above the runtime.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use super::metadata::unload;
use super::{Body, JavaFrame, Method, Native, Result, Thread, known};
use crate::code::LoopId;
use crate::heap::{self, Owner, Ref};
use crate::platform::calls::ReturnSlot;

/// Who runs Java methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Execution {
    /// The interpreter, until the JIT has compiled a hot method in the background.
    #[default]
    Mixed,
    /// `-Xint`
    Interpreted,
    /// `-Xcomp`
    Compiled,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub execution: Execution,
    /// Ignore the value marks, as another JVM would.
    pub boxed: bool,
    /// `--enable-preview`
    pub allows_preview: bool,
    /// `--finalization=disabled`
    pub skips_finalizers: bool,
    /// `-Xss`
    pub stack_bytes: Option<usize>,
    pub heap: heap::Config,
    /// The JIT's dumps and switches, each `KEY` or `KEY=VALUE`.
    pub jit: Vec<String>,
}

impl Options {
    pub fn is_stressed(&self) -> bool {
        self.heap.stress.is_some() || self.jit.iter().any(|switch| switch.starts_with("stress-"))
    }
}

/// A class file of the JDK's own.
pub struct BootClass {
    pub bytes: &'static [u8],
}

/// The class library.
pub trait Library: Sync {
    fn boot_class(&self, name: &str) -> Option<BootClass>;

    /// Finds the code of a native method at its first call, or throws `UnsatisfiedLinkError`.
    fn bind_native(&self, thread: &'static Thread, method: &'static Method) -> Result<Native>;

    /// Runs on the collecting thread after each collection. It must not run Java code.
    fn collected(&self);

    /// Purges its tables of the loaders and classes whose arenas are dead. The world is stopped.
    fn forget_unloaded(&self);

    /// The heap has no room, and `OutOfMemoryError` is about to be thrown. It must not run Java code.
    fn ran_out_of_memory(&self, thread: &'static Thread);
}

/// The JIT.
pub trait Compiler: Sync {
    /// The interpreter has entered a method, or one of its loops, often enough.
    fn request(&self, thread: &'static Thread, body: &'static Body, at_loop: Option<LoopId>);

    /// Whether each method that calls this one directly should get a body of it to itself.
    fn splits(&self, method: &Method) -> bool;

    /// Visits the methods that are active in the run of compiled frames that has called a stub, innermost first.
    ///
    /// # Safety
    /// The stub must not return meanwhile.
    unsafe fn walk(&self, stub: ReturnSlot, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()>;

    /// Visits the references that such a run will use again.
    ///
    /// # Safety
    /// As for [`Compiler::walk`].
    unsafe fn visit_roots(&self, stub: ReturnSlot, visit: &mut dyn FnMut(Ref));

    /// Visits the owner of the code of each frame in such a run.
    ///
    /// # Safety
    /// As for [`Compiler::walk`].
    unsafe fn visit_owners(&self, stub: ReturnSlot, visit: &mut dyn FnMut(&Owner));

    /// The method whose compiled code holds an instruction.
    ///
    /// # Safety
    /// A signal must have interrupted this thread at that instruction.
    unsafe fn method_at(&self, instruction: usize) -> Option<&'static Method>;

    /// Throws away the code whose assumptions no longer hold, even where it is running. It is a safepoint.
    fn check_assumptions(&self, thread: &'static Thread);

    /// A collection has ended.
    fn collected(&self);

    /// Forgets unloaded methods, and the code whose owners have died. The world is stopped.
    fn forget_unloaded(&self);
}

/// Runs a method to its end. Its arguments are in the thread's free slots, from the given one on, and its result comes
/// back there.
pub type Executor = unsafe fn(&'static Thread, &'static Body, usize) -> Result<()>;

pub struct Vm {
    pub options: Options,
    pub library: &'static dyn Library,
    pub execute: Executor,
    pub compiled_methods: AtomicU64,
    pub deoptimizations: AtomicU64,
    compiler: OnceLock<&'static dyn Compiler>,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has started")
}

impl Vm {
    /// Makes the heap, attaches the calling thread, and loads the first classes. No Java code runs yet.
    pub fn start(
        options: Options,
        library: &'static dyn Library,
        execute: Executor,
    ) -> std::result::Result<&'static Thread, String> {
        let hooks = heap::Hooks {
            thread_roots: Thread::visit_roots,
            thread_owners: |mutator, visit| Thread::of(mutator).stack.visit_owners(visit),
            owners_died: unload::unload_dead,
            collected: || {
                vm().library.collected();
                vm().compiler().inspect(|compiler| compiler.collected());
            },
        };
        heap::initialize(options.heap.clone(), hooks).map_err(|error| error.to_string())?;
        let (compiled_methods, deoptimizations, compiler) = Default::default();
        let started = Vm { options, library, execute, compiled_methods, deoptimizations, compiler };
        VM.set(started).map_err(|_| "a process can hold only one VM")?;
        let thread = Thread::attach().map_err(|error| format!("no memory for a thread's stack: {error}"))?;
        known::load(thread).map_err(|_| "the JDK's core classes are missing or damaged")?;
        Ok(thread)
    }

    pub fn set_compiler(&self, compiler: &'static dyn Compiler) {
        self.compiler.get_or_init(|| compiler);
    }

    #[inline]
    pub fn compiler(&self) -> Option<&'static dyn Compiler> {
        self.compiler.get().copied()
    }
}
