//! A thread's Java stack, and the one walker over it.
//!
//! The interpreter keeps its slots in one array and a [`Frame`] for each method in another. Compiled methods live on
//! the machine stack. Where compiled code has called into the runtime, one `Frame` stands for the whole run of them:
//!
//! ```text
//! frames    main | run | (compiled) | compare |
//!                          '-> machine stack: sort -> merge, with `less` inlined -> the runtime
//! ```

use std::cell::Cell;
use std::io;
use std::ops::ControlFlow;

use super::{Body, Method, Slots, Thread, vm};
use crate::code::Pc;
use crate::platform::calls::{FramePointer, MachineFrame};
use crate::platform::memory::Mapping;

/// Stack bytes that a frame is taken to cost, so that `-Xss` allows about the depth that users expect.
const BYTES_PER_FRAME: usize = 64;
/// Beyond the limits, for building a `StackOverflowError` and for deoptimizing. The largest frame fits several times.
const RESERVE_FRAMES: usize = 1024;
const RESERVE_SLOTS: usize = 1 << 18;

/// Valid when all zero.
pub struct Frame {
    /// `None` for a run of compiled frames.
    body: Cell<Option<&'static Body>>,
    /// The instruction that is running.
    pub pc: Cell<u32>,
    /// The index of its first slot.
    base: Cell<u32>,
    /// For a run of compiled frames, the frame of the stub that the innermost one called.
    exit: Cell<FramePointer>,
    /// For such a run, the stack's `interpreter_base` when it was entered.
    interpreter_base: Cell<usize>,
}

impl Frame {
    #[inline]
    pub fn body(&self) -> Option<&'static Body> {
        self.body.get()
    }

    #[inline]
    pub fn base(&self) -> usize {
        self.base.get() as usize
    }

    /// The machine frames that it stands for, innermost first. Its thread must be stopped, or the current one.
    fn compiled_run(&self) -> impl Iterator<Item = MachineFrame> {
        assert!(self.body().is_none());
        let is_compiled = |address: usize| vm().compiler().is_some_and(|jit| jit.method_at(address - 1).is_some());
        // SAFETY: the stub's frame is active, and so is each caller that is compiled code; all keep frame pointers.
        unsafe { self.exit.get().callers(is_compiled) }
    }

    #[inline]
    fn end(&self) -> usize {
        self.base() + self.body().map_or(0, |body| usize::from(body.code.frame_size))
    }
}

/// An active method, interpreted or compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JavaFrame {
    pub body: &'static Body,
    pub pc: Pc,
}

impl JavaFrame {
    pub fn method(self) -> &'static Method {
        self.body.method
    }

    pub fn bytecode_pc(self) -> Option<u16> {
        self.body.bytecode_pc(self.pc)
    }
}

#[derive(Default)]
pub struct Stack {
    memory: Cell<Option<Mapping>>,
    frames: Cell<&'static [Frame]>,
    slots: Cell<&'static Slots>,
    depth: Cell<usize>,
    /// How many frames and slots may be in use.
    limits: Cell<(usize, usize)>,
    is_in_reserve: Cell<bool>,
    /// Where on the machine stack the interpreter's own frames begin.
    interpreter_base: Cell<usize>,
}

impl Stack {
    pub(super) fn allocate(&self, bytes: usize) -> io::Result<()> {
        let limits = (bytes / BYTES_PER_FRAME, bytes / size_of::<u64>() * 2);
        let (frames, slots) = (limits.0 + RESERVE_FRAMES, limits.1 + RESERVE_SLOTS);
        let memory = Mapping::reserve(frames * size_of::<Frame>() + slots * size_of::<u64>())?;
        // SAFETY: the mapping is this large and zeroed, which is valid for both. `free` drops it only with the slices,
        // when the thread has left all Java code and nothing borrows from them.
        unsafe {
            let first = memory.as_ptr().cast::<Frame>();
            self.frames.set(std::slice::from_raw_parts(first, frames));
            self.slots.set(std::slice::from_raw_parts(first.add(frames).cast(), slots));
        }
        self.memory.set(Some(memory));
        self.limits.set(limits);
        Ok(())
    }

    pub(super) fn free(&self) {
        self.depth.set(0);
        self.frames.take();
        self.slots.take();
        self.memory.take();
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    #[inline]
    pub fn slots(&self) -> &'static Slots {
        self.slots.get()
    }

    #[inline]
    pub fn top(&self) -> Option<&'static Frame> {
        self.frames.get().get(self.depth().wrapping_sub(1))
    }

    /// The first slot that no frame uses.
    #[inline]
    pub fn free_slot(&self) -> usize {
        self.top().map_or(0, Frame::end)
    }

    #[inline]
    pub fn has_room(&self, body: &Body, base: usize) -> bool {
        let (frames, slots) = self.limits.get();
        self.depth() < frames && base + usize::from(body.code.frame_size) <= slots
    }

    /// Only deoptimization, which cannot refuse, may push without asking for room.
    #[inline]
    pub fn push(&self, body: &'static Body, base: usize, pc: Pc) -> &'static Frame {
        let frame = &self.frames.get()[self.depth()];
        frame.body.set(Some(body));
        frame.base.set(base as u32);
        frame.pc.set(pc.0);
        self.depth.set(self.depth() + 1);
        frame
    }

    #[inline]
    pub fn pop(&self) {
        self.depth.set(self.depth() - 1);
    }

    /// Runs `action` on behalf of compiled code, whose frames the walker then finds from `exit`.
    #[inline]
    pub fn above_compiled<R>(&self, exit: FramePointer, action: impl FnOnce() -> R) -> R {
        let frame = &self.frames.get()[self.depth()];
        frame.base.set(self.free_slot() as u32);
        frame.body.set(None);
        frame.exit.set(exit);
        frame.interpreter_base.set(self.interpreter_base.get());
        self.depth.set(self.depth() + 1);
        let result = action();
        self.pop();
        result
    }

    /// Runs the interpreter, which keeps all references in slots. So when it calls compiled code, every word of the
    /// machine stack between that code and `base` is stale. The callers' registers must be saved above `base`.
    #[inline(always)]
    pub fn interpreting<R>(&self, base: usize, action: impl FnOnce() -> R) -> R {
        let outer = self.interpreter_base.replace(base);
        let result = action();
        self.interpreter_base.set(outer);
        result
    }

    pub(super) fn with_reserve<R>(&self, action: impl FnOnce() -> R) -> Option<R> {
        if self.is_in_reserve.replace(true) {
            return None;
        }
        let (frames, slots) = self.limits.get();
        self.limits.set((frames + RESERVE_FRAMES / 2, slots + RESERVE_SLOTS / 2));
        let result = action();
        self.limits.set((frames, slots));
        self.is_in_reserve.set(false);
        Some(result)
    }

    fn active(&self) -> &[Frame] {
        &self.frames.get()[..self.depth()]
    }

    pub(super) fn visit_stale_words(&self, visit: &mut dyn FnMut(usize)) {
        let Some(compiler) = vm().compiler() else { return };
        for frame in self.active().iter().filter(|frame| frame.body().is_none()) {
            let run = Vec::from_iter(frame.compiled_run());
            compiler.stale_words(&run, visit);
            let between = run.last().map_or(0..0, |outermost| outermost.words.end..frame.interpreter_base.get());
            between.step_by(size_of::<usize>()).for_each(&mut *visit);
        }
    }

    /// A slot's type is not recorded, so each live one is offered as a possible reference.
    pub(super) fn visit_live_slots(&self, visit: &mut dyn FnMut(usize)) {
        let mut callee_base = usize::MAX;
        for frame in self.active().iter().rev() {
            if let Some(body) = frame.body() {
                let slots = &self.slots()[frame.base()..frame.end().min(callee_base)];
                let mut visit = |slot: &Cell<u64>| visit(slot.get() as usize);
                if body.method.is_native() {
                    slots.iter().take(body.signature.argument_width()).for_each(visit);
                } else {
                    let live = body.liveness().before(Pc(frame.pc.get()));
                    live.iter().filter_map(|index| slots.get(index)).for_each(&mut visit);
                }
            }
            callee_base = frame.base();
        }
    }
}

impl Thread {
    /// Visits every active method, innermost first, hidden ones included. Another thread must be stopped.
    pub fn walk(&self, mut visit: impl FnMut(JavaFrame) -> ControlFlow<()>) {
        let _ = self.stack.active().iter().rev().try_for_each(|frame| {
            if let Some(body) = frame.body() {
                return visit(JavaFrame { body, pc: Pc(frame.pc.get()) });
            }
            let compiler = vm().compiler().expect("compiled frames have a compiler");
            frame.compiled_run().try_for_each(|frame| compiler.frames_at(frame.return_address, &mut visit))
        });
    }
}
