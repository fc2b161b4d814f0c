//! What a run did that its user may ask about afterwards: which boxes it made, and why it left compiled code.
//!
//! There is no journal unless one is opened before the VM starts. While there is, compiled code leaves each box that
//! it could not remove to [`Thread::allocate`], so that one hook sees them all.
//!
//! The report must add up, so a class that a box or a deoptimization has been counted for is never unloaded.

use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{Arena, Body, Callee, Class, FromSlot, HasClass, JavaFrame, Method, Observed, Slots, Source, Thread};
use crate::classfile::AccessFlags;
use crate::code::{FieldSiteId, Instr, Pc, Reg};
use crate::heap::Ref;

/// Where boxes of one class were made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BoxSite {
    pub class: &'static Class,
    /// The instruction or the native method that made the box.
    pub maker: Option<JavaFrame>,
    /// The innermost frame that the program's author wrote.
    pub origin: Option<JavaFrame>,
}

/// What compiled code met, and had been built not to expect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Surprise {
    /// The exit itself says what failed.
    Blamed(Observed),
    FirstRun,
    Branch,
    Null,
    Receiver(&'static Class),
    Class(&'static Class),
    Index,
    Exception,
    /// One of the checks that stand in for a library method.
    Shortcut,
}

/// Where the code of a method was left, and why.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Deoptimization {
    pub compiled: &'static Method,
    pub at: JavaFrame,
    pub surprise: Surprise,
}

type Counts<K> = Mutex<IndexMap<K, u64, FxBuildHasher>>;

/// The counts of one run.
#[derive(Default)]
pub struct Journal {
    pub boxes: Counts<BoxSite>,
    pub deoptimizations: Counts<Deoptimization>,
    /// The methods of the program that have run.
    pub bodies: Mutex<Vec<&'static Body>>,
}

static JOURNAL: OnceLock<Journal> = OnceLock::new();

/// Starts the journal.
pub fn open() -> &'static Journal {
    JOURNAL.get_or_init(Journal::default)
}

/// The journal, if one has been opened.
#[inline]
pub fn current() -> Option<&'static Journal> {
    JOURNAL.get()
}

/// The journal, if there is one and instances of this class belong in it.
#[inline]
pub fn counting(class: &Class) -> Option<&'static Journal> {
    class.value.and_then(|_| current())
}

impl Method {
    /// Whether it stands in the program's source, rather than in the JDK or in generated code.
    pub fn is_the_programs(&self) -> bool {
        self.class().source == Source::User && !self.is_hidden() && !self.flags.contains(AccessFlags::BRIDGE)
    }
}

impl Journal {
    pub(super) fn note_body(&self, body: &'static Body) {
        if body.method.is_the_programs() {
            self.bodies.lock().push(body);
        }
    }

    pub(super) fn forget_unloaded(&self) {
        self.bodies.lock().retain(|body| !body.class().is_unloaded());
    }

    #[cold]
    pub(super) fn note_box(&self, thread: &Thread, class: &'static Class) {
        let mut site = BoxSite { class, maker: None, origin: None };
        thread.walk(|frame| {
            site.maker.get_or_insert(frame);
            site.origin = frame.method().is_the_programs().then_some(frame);
            if site.origin.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let frames = site.maker.into_iter().chain(site.origin);
        count(&self.boxes, site, frames.map(|frame| frame.body.class()).chain([class]));
    }

    /// The top frame has just been rebuilt, and is about to run the instruction whose guard failed.
    pub fn note_deoptimization(&self, thread: &Thread, compiled: &'static Method, blame: Observed) {
        let Some((frame, body)) = thread.stack.top().and_then(|frame| Some((frame, frame.body()?))) else { return };
        let at = JavaFrame { body, pc: Pc(frame.pc.get()) };
        // SAFETY: these are the slots of that frame, and they are only read.
        let deduced = || unsafe { surprise_at(at, &thread.stack.slots()[frame.base()..]) };
        let surprise = if blame.is_empty() { deduced() } else { Surprise::Blamed(blame) };
        let met = if let Surprise::Receiver(class) | Surprise::Class(class) = surprise { Some(class) } else { None };
        let mentioned = [compiled.class(), body.class()].into_iter().chain(met);
        count(&self.deoptimizations, Deoptimization { compiled, at, surprise }, mentioned);
    }
}

fn count<K: Hash + Eq>(counts: &Counts<K>, key: K, mentioned: impl Iterator<Item = &'static Class>) {
    let mut counts = counts.lock();
    let count = counts.entry(key).or_default();
    if *count == 0 {
        for class in mentioned {
            Arena::permanent().depend_on(class.arena);
        }
    }
    *count += 1;
}

/// Guards record no reason, since the operands show it.
///
/// # Safety
/// The slots must be those of this frame.
unsafe fn surprise_at(JavaFrame { body, pc }: JavaFrame, slots: &Slots) -> Surprise {
    // SAFETY: it is asked only for operands that are references.
    let object = |slot: Reg| unsafe { Option::<Ref>::from_slot(slots[slot.index()].get()) };
    let class_of = |slot: Reg| object(slot).map_or(Surprise::Null, |object| Surprise::Class(object.class()));
    let is_linked = |site: FieldSiteId| body.fields[site.index()].get().is_some();
    match body.code.instrs[pc.index()] {
        Instr::Branch { .. } | Instr::BranchConst { .. } | Instr::Switch { .. } => Surprise::Branch,
        Instr::Call { args, site } => match body.calls[site.index()].link.get() {
            None => Surprise::FirstRun,
            Some(link) => match (link.checks_receiver.then(|| object(args)), link.callee) {
                (Some(None), _) => Surprise::Null,
                (Some(Some(this)), Callee::Virtual(_) | Callee::Interface(_)) => Surprise::Receiver(this.class()),
                // Another frame of the same code has linked the call since it was compiled.
                (_, Callee::Direct(method)) if method.intrinsic().is_none() => Surprise::FirstRun,
                _ => Surprise::Shortcut,
            },
        },
        Instr::GetField { object: holder, site, .. } | Instr::PutField { object: holder, site, .. } => {
            if is_linked(site) && object(holder).is_none() { Surprise::Null } else { Surprise::FirstRun }
        }
        Instr::ArrayLoad { array, index, .. }
        | Instr::ArrayStore { array, index, .. }
        | Instr::LoadValue { array, index, .. }
        | Instr::StoreValue { array, index, .. } => match object(array) {
            Some(array) if slots[index.index()].get() as u32 >= array.length() => Surprise::Index,
            _ => class_of(array),
        },
        Instr::CheckCast { src, .. } | Instr::InstanceOf { src, .. } | Instr::Unbox { src, .. } => class_of(src),
        Instr::ArrayLength { .. } | Instr::MonitorEnter { .. } | Instr::MonitorExit { .. } => Surprise::Null,
        Instr::Binary { .. } | Instr::Throw { .. } | Instr::FillBox { .. } => Surprise::Exception,
        _ => Surprise::FirstRun,
    }
}
