//! A thread's Java stack, and the one walker over it.
//!
//! The interpreter keeps its slots in one array and a [`Frame`] for each method in another. Compiled methods live on
//! the machine stack. Where compiled code has called into the runtime, one `Frame` stands for the whole run of them:
//!
//! ```text
//! frames    main | run | (compiled) | compare |
//!                          '-> machine stack: sort -> merge, with `less` inlined -> the runtime
//! ```
//!
//! The roots of an interpreted frame are the references that are live before its instruction, less the slots from its
//! callee's arguments on: those are the callee's to keep or let go.

use std::cell::Cell;
use std::io;
use std::ops::ControlFlow;

use crate::code::Pc;
use crate::heap::{Owner, Ref};
use crate::platform::calls::ReturnSlot;
use crate::platform::memory::Mapping;
use crate::runtime::{Body, Compiler, FromSlot, Method, Slots, Thread, vm};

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
    /// For a run of compiled frames, the call of a stub by the innermost one.
    exit: Cell<ReturnSlot>,
    /// How many of its last slots it has passed on to compiled code, which has no frame here to cover them.
    passed_on: Cell<usize>,
}

impl Frame {
    /// `None` for a run of compiled frames.
    #[inline]
    pub fn body(&self) -> Option<&'static Body> {
        self.body.get()
    }

    /// The index of its first slot.
    #[inline]
    pub fn base(&self) -> usize {
        self.base.get() as usize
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
    /// The method that it runs.
    pub fn method(self) -> &'static Method {
        self.body.method
    }

    /// `None` in a native method or an adapter.
    pub fn bytecode_pc(self) -> Option<u16> {
        self.body.bytecode_pc(self.pc)
    }
}

/// How much of a stack may be in use.
#[derive(Clone, Copy, Default)]
struct Limits {
    frames: usize,
    slots: usize,
}

/// A thread's frames and their slots.
#[derive(Default)]
pub struct Stack {
    memory: Cell<Option<Mapping>>,
    frames: Cell<&'static [Frame]>,
    slots: Cell<&'static Slots>,
    depth: Cell<usize>,
    limits: Cell<Limits>,
    is_in_reserve: Cell<bool>,
}

impl Stack {
    pub(in crate::runtime) fn allocate(&self, bytes: usize) -> io::Result<()> {
        let limits = Limits { frames: bytes / BYTES_PER_FRAME, slots: bytes / size_of::<u64>() * 2 };
        let (frames, slots) = (limits.frames + RESERVE_FRAMES, limits.slots + RESERVE_SLOTS);
        let memory = Mapping::reserve(frames * size_of::<Frame>() + slots * size_of::<u64>())?;
        // SAFETY: the mapping is this large and zeroed, which is valid for both. Only `free` drops it.
        unsafe {
            let first = memory.as_ptr().cast::<Frame>();
            self.frames.set(std::slice::from_raw_parts(first, frames));
            self.slots.set(std::slice::from_raw_parts(first.add(frames).cast(), slots));
        }
        self.memory.set(Some(memory));
        self.limits.set(limits);
        Ok(())
    }

    /// # Safety
    /// No frame or slot of this stack may be used again.
    pub(in crate::runtime) unsafe fn free(&self) {
        assert_eq!(self.depth(), 0, "a thread ends only outside Java code");
        self.frames.take();
        self.slots.take();
        self.memory.take();
    }

    /// How many frames are active.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    /// # Safety
    /// The collector trusts an active frame's slots to have the kinds that its code says. Whoever writes must keep it so.
    #[inline]
    pub unsafe fn slots(&self) -> &Slots {
        self.slots.get()
    }

    /// The innermost frame.
    #[inline]
    pub fn top(&self) -> Option<&Frame> {
        self.frames.get().get(self.depth().wrapping_sub(1))
    }

    /// The first slot that no frame uses.
    #[inline]
    pub fn free_slot(&self) -> usize {
        self.top().map_or(0, Frame::end)
    }

    /// Whether a frame for this body fits, with its slots from `base` on.
    #[inline]
    pub fn has_room(&self, body: &Body, base: usize) -> bool {
        let Limits { frames, slots } = self.limits.get();
        self.depth() < frames && base + usize::from(body.code.frame_size) <= slots
    }

    /// Only deoptimization, which cannot refuse, may push without asking for room.
    ///
    /// # Safety
    /// By the next safepoint, the slots from `base` on must hold what the code expects at `pc`.
    #[inline]
    pub unsafe fn push(&self, body: &'static Body, base: usize, pc: Pc) -> &Frame {
        let frame = &self.frames.get()[self.depth()];
        frame.body.set(Some(body));
        frame.base.set(base as u32);
        frame.pc.set(pc.0);
        self.depth.set(self.depth() + 1);
        frame
    }

    /// Ends the top frame.
    #[inline]
    pub fn pop(&self) {
        self.depth.set(self.depth() - 1);
    }

    /// Runs `action` on behalf of compiled code, whose frames the walker then finds from `exit`.
    #[inline]
    pub fn above_compiled<R>(&self, exit: ReturnSlot, action: impl FnOnce() -> R) -> R {
        let frame = &self.frames.get()[self.depth()];
        frame.base.set(self.free_slot() as u32);
        frame.body.set(None);
        frame.exit.set(exit);
        self.depth.set(self.depth() + 1);
        let result = action();
        self.pop();
        result
    }

    /// Runs `call`, which takes the slots from `base` on into compiled code. They are no longer the top frame's roots.
    #[inline(always)]
    pub fn passing_on<R>(&self, base: usize, call: impl FnOnce() -> R) -> R {
        let Some(caller) = self.top() else { return call() };
        debug_assert_eq!(caller.passed_on.get(), 0);
        caller.passed_on.set(caller.end().saturating_sub(base));
        let result = call();
        caller.passed_on.set(0);
        result
    }

    pub(super) fn with_reserve<R>(&self, action: impl FnOnce() -> R) -> Option<R> {
        if self.is_in_reserve.replace(true) {
            return None;
        }
        let usual = self.limits.get();
        self.limits.set(Limits { frames: usual.frames + RESERVE_FRAMES / 2, slots: usual.slots + RESERVE_SLOTS / 2 });
        let result = action();
        self.limits.set(usual);
        self.is_in_reserve.set(false);
        Some(result)
    }

    fn active(&self) -> &[Frame] {
        &self.frames.get()[..self.depth()]
    }

    /// Visits the live references of all frames. Another thread must be stopped.
    pub(super) fn visit_references(&self, visit: &mut dyn FnMut(Ref)) {
        let mut callee_base = usize::MAX;
        for frame in self.active().iter().rev() {
            if let Some(body) = frame.body() {
                let own = &self.slots.get()[frame.base()..callee_base.min(frame.end() - frame.passed_on.get())];
                for slot in body.references().before(Pc(frame.pc.get())).iter().filter_map(|index| own.get(index)) {
                    // SAFETY: the slot has been live since a reference was put there, so every collection has pinned it.
                    if let Some(object) = unsafe { Option::from_slot(slot.get()) } {
                        visit(object);
                    }
                }
            } else {
                // SAFETY: the stub runs for as long as this frame is active.
                unsafe { compiler().visit_roots(frame.exit.get(), visit) };
            }
            callee_base = frame.base();
        }
    }

    /// Visits the owners of the code that the frames run.
    pub(in crate::runtime) fn visit_owners(&self, visit: &mut dyn FnMut(&Owner)) {
        for frame in self.active() {
            match frame.body() {
                Some(body) => visit(body.class().arena.owner()),
                // SAFETY: the stub runs for as long as this frame is active.
                None => unsafe { compiler().visit_owners(frame.exit.get(), visit) },
            }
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
            // SAFETY: the stub runs for as long as this frame is active.
            unsafe { compiler().walk(frame.exit.get(), &mut visit) }
        });
    }
}

fn compiler() -> &'static dyn Compiler {
    vm().compiler().expect("compiled frames have a compiler")
}
