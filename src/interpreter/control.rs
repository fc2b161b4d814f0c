//! The interpreter's loop: branches, calls, returns and the search for a handler.

use std::sync::atomic::Ordering;

use super::fast::{self, Stop};
use super::registers::Registers;
use super::{data, quick, transitions};
use crate::code::{CallSiteId, Instr, LoopId, Pc, PoolIndex, Reg};
use crate::heap::Ref;
use crate::runtime::{
    Body, Callee, Class, Frame, HasClass, Method, Observed, Profile, Result, Slot, Thread, Thrown, vm,
};

/// Runs a method to its end, and leaves its result in the slots from `base` on.
///
/// # Safety
/// Those slots must be free, and hold the method's arguments.
pub unsafe fn execute(thread: &'static Thread, body: &'static Body, base: usize) -> Result<()> {
    enter_and_finish(thread, body, base)
}

/// Runs a method whose arguments are in the slots from `base` on, and leaves its result there.
#[inline(always)]
pub(super) fn enter_and_finish(thread: &'static Thread, body: &'static Body, base: usize) -> Result<()> {
    let floor = thread.stack.depth();
    match enter(thread, body, base)? {
        Entered::Interpreting => resume(thread, floor, Ok(())),
        Entered::Finished => Ok(()),
    }
}

#[derive(PartialEq, Eq)]
enum Entered {
    /// Its frame is on top.
    Interpreting,
    /// Native or compiled code has run, and left the result.
    Finished,
}

/// Starts a method whose arguments are in the slots from `base` on.
#[inline(always)]
fn enter(thread: &'static Thread, body: &'static Body, base: usize) -> Result<Entered> {
    if !thread.stack.has_room(body, base) {
        return Err(thread.throw_stack_overflow());
    }
    if let Some(entry) = body.compiled_entry() {
        return enter_compiled(thread, body, entry, base);
    }
    // SAFETY: the arguments are in place.
    unsafe { thread.stack.push(body, base, Pc(0)) };
    if body.method.is_native() {
        return transitions::call_native(thread, body, base).map(|()| Entered::Finished);
    }
    thread.mutator().poll();
    if body.entries.count_visit() {
        request_compilation(thread, body, &body.entries, None);
        if let Some(entry) = body.compiled_entry() {
            thread.stack.pop();
            return enter_compiled(thread, body, entry, base);
        }
    }
    Ok(Entered::Interpreting)
}

#[inline(always)]
fn enter_compiled(thread: &'static Thread, body: &'static Body, entry: usize, base: usize) -> Result<Entered> {
    thread.stack.passing_on(base, || transitions::call_compiled(thread, body, entry, base))?;
    Ok(Entered::Finished)
}

#[cold]
fn request_compilation(thread: &'static Thread, body: &'static Body, counter: &Profile, at_loop: Option<LoopId>) {
    /// The compiler is installed during start-up, or never.
    const WITHOUT_COMPILER: u32 = 1000;
    match vm().compiler() {
        Some(compiler) => compiler.request(thread, body, at_loop),
        None => counter.ask_again_after(WITHOUT_COMPILER),
    }
}

/// Runs the frames above `floor` until the lowest of them returns. The top one first throws `state`, if that is an error.
pub fn resume(thread: &'static Thread, floor: usize, mut state: Result<()>) -> Result<()> {
    loop {
        if let Err(thrown) = state {
            unwind(thread, floor, thrown)?;
        }
        state = run(thread, floor);
        if state.is_ok() {
            return state;
        }
    }
}

/// The interpreter's own registers: the top frame, and what follows from it.
#[derive(Clone, Copy)]
pub(super) struct Activation {
    pub frame: &'static Frame,
    pub body: &'static Body,
    pub regs: Registers,
}

impl Activation {
    /// That of the thread's top frame, which must be an interpreted one.
    #[inline(always)]
    pub fn top(thread: &'static Thread) -> Activation {
        let frame = thread.stack.top().expect("the interpreter has a frame");
        let body = frame.body().expect("the top frame is interpreted");
        // SAFETY: a frame is pushed only where the stack has all of its slots.
        Activation { frame, body, regs: unsafe { Registers::new(thread.stack.slots().as_ptr().add(frame.base())) } }
    }
}

/// Runs until the frame at `floor` returns, or until anything throws.
fn run(thread: &'static Thread, floor: usize) -> Result<()> {
    while thread.stack.depth() > floor {
        let stop = fast::run(thread, floor);
        let now = Activation::top(thread);
        match stop {
            Stop::At(pc) => {
                now.frame.pc.set(pc.0);
                run_one(thread, floor, now, pc)?;
                quick::quicken(now.body, pc);
            }
            Stop::Calling(pc, callee, args) => {
                now.frame.pc.set(pc.0);
                call(thread, now.frame, callee, args)?;
            }
        }
    }
    Ok(())
}

/// Runs any instruction, in every case, and leaves the top frame at the next one.
#[inline(never)]
fn run_one(thread: &'static Thread, floor: usize, Activation { frame, body, regs }: Activation, pc: Pc) -> Result<()> {
    let profile = &body.profiles[pc.index()];
    let branch = |is_taken: bool, to: Pc| {
        profile.count_branch(is_taken);
        if is_taken { to } else { pc.next() }
    };
    let resume_caller = || {
        if let Some(caller) = thread.stack.top().filter(|_| thread.stack.depth() > floor) {
            caller.pc.set(caller.pc.get() + 1);
        }
        Ok(())
    };
    let next = match body.code.instrs[pc.index()] {
        Instr::Jump { to } => to,
        Instr::Branch { when, a, b, to } => branch(when.holds(regs.get(a), regs.get(b)), to),
        Instr::BranchConst { when, a, b, to } => branch(when.holds(regs.get(a), b.slot()), to),
        Instr::Switch { src, table } => {
            let arm = body.code.switches[table.index()].arm(regs.get(src));
            let count = &body.arms[table.index()][arm];
            count.store(count.load(Ordering::Relaxed).saturating_add(1), Ordering::Relaxed);
            body.code.switches[table.index()].target(arm)
        }
        Instr::LoopHeader { index } => {
            thread.mutator().poll();
            if let Some(entry) = profile.count_visit().then(|| loop_entry(thread, body, profile, index)).flatten() {
                thread.stack.pop();
                let base = frame.base();
                thread.stack.passing_on(base, || transitions::take_over_loop(thread, body, entry, base))?;
                return resume_caller();
            }
            pc.next()
        }
        Instr::Return { src, count } => {
            regs.copy(Reg(0), src, count);
            thread.stack.pop();
            return resume_caller();
        }
        Instr::Call { args, site } => {
            return call(thread, frame, select(thread, body, site, regs, args)?.body(thread)?, args);
        }
        instr => {
            data::step(thread, body, pc, instr, regs)?;
            pc.next()
        }
    };
    frame.pc.set(next.0);
    Ok(())
}

#[inline(always)]
fn call(thread: &'static Thread, caller: &Frame, callee: &'static Body, args: Reg) -> Result<()> {
    if enter(thread, callee, caller.base() + args.index())? == Entered::Finished {
        caller.pc.set(caller.pc.get() + 1);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn select(
    thread: &'static Thread,
    body: &'static Body,
    site: CallSiteId,
    regs: Registers,
    args: Reg,
) -> Result<&'static Method> {
    let link = body.call_link(thread, site)?;
    if let Some(class) = link.initializes {
        class.initialize(thread)?;
    }
    if let Some(interface) = link.named_interface {
        regs.object(thread, args)?.class().check_implements(interface).map_err(|why| why.throw(thread))?;
    }
    match link.callee {
        Callee::Direct(method) => {
            if link.checks_receiver {
                regs.object(thread, args)?;
            }
            Ok(method)
        }
        Callee::Virtual(_) | Callee::Interface(_) => {
            body.calls[site.index()].receivers.count(regs.object(thread, args)?.class());
            // SAFETY: this is the receiver.
            unsafe { link.callee.select(thread, regs.run(args, 1)) }
        }
        Callee::Handle | Callee::Member(_) => {
            let arguments = regs.run(args, body.code.calls[site.index()].signature.argument_width());
            // SAFETY: these are the arguments of this call.
            unsafe { link.callee.select(thread, arguments) }
        }
    }
}

#[cold]
fn loop_entry(thread: &'static Thread, body: &'static Body, counter: &Profile, index: LoopId) -> Option<usize> {
    let compiled = || Some(body.loop_entries[index.index()].load(Ordering::Acquire)).filter(|&entry| entry != 0);
    compiled().or_else(|| {
        request_compilation(thread, body, counter, Some(index));
        compiled()
    })
}

/// Pops frames until one has a handler, and leaves it there; fails if none above `floor` has.
fn unwind(thread: &'static Thread, floor: usize, thrown: Thrown) -> Result<()> {
    let mut exception = thread.catch(thrown);
    while thread.stack.depth() > floor {
        let Activation { frame, body, regs } = Activation::top(thread);
        let pc = Pc(frame.pc.get());
        body.profiles[pc.index()].observe(Observed::THROW);
        for (_, handler) in body.code.handlers_at(pc) {
            match handler.catch.map(|index| caught_class(thread, index)).transpose() {
                Ok(caught) if caught.is_none_or(|caught| exception.class().is_subtype_of(caught)) => {
                    regs.set(handler.exception, exception);
                    frame.pc.set(handler.to.0);
                    return Ok(());
                }
                Ok(_) => {}
                Err(unresolved) => exception = thread.catch(unresolved),
            }
        }
        thread.stack.pop();
    }
    Err(thread.throw_object(Some(*exception)))
}

/// The class that a handler of the top frame names.
fn caught_class(thread: &'static Thread, index: PoolIndex) -> Result<&'static Class> {
    let Activation { frame, body, regs } = Activation::top(thread);
    if let Some(class) = body.class().resolved_class(index) {
        return Ok(class);
    }
    // Resolving may collect. The instruction's operands are no longer there to be roots: a callee has used their slots.
    let pc = Pc(frame.pc.get());
    let needed = body.liveness().caught(&body.code, pc);
    for slot in body.references().before(pc).iter().filter(|&slot| !needed.contains(slot)) {
        regs.set(Reg(slot as u16), None::<Ref>);
    }
    body.class().class_at(thread, index)
}
