//! Facts that compiled code may take for granted although they can change.
//!
//! The compiler first says that it relies on a fact, and then looks whether that still holds. Whoever changes a fact
//! does so first, and then looks whether anyone relies on it. So one of the two always sees the other.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};

use parking_lot::Mutex;

use crate::heap::{Handle, Ref};
use crate::runtime::{KnownField, Method, Thread, vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assumption {
    /// No loaded class has another method in this one's slot.
    NotOverridden(&'static Method),
    /// Both objects must stay in place for as long as the assumption is kept.
    TargetOf { call_site: Ref, target: Ref },
}

impl Assumption {
    /// Has a later change reported to the compiler.
    pub fn rely_on(self) {
        match self {
            Assumption::NotOverridden(method) => method.overriding.is_relied_on.store(true, SeqCst),
            Assumption::TargetOf { call_site, .. } => raise_stage(call_site, RELIED_ON),
        }
        fence(SeqCst);
    }

    pub fn holds(self) -> bool {
        match self {
            Assumption::NotOverridden(method) => !method.is_overridden(),
            Assumption::TargetOf { call_site, target } => steady_target(call_site) == Some(target),
        }
    }
}

fn report_change(thread: &'static Thread) {
    vm().compiler().expect("only a compiler relies on anything").check_assumptions(thread);
}

/// What is known about the methods that override one.
#[derive(Default)]
pub(in crate::runtime) struct Overriding {
    exists: AtomicBool,
    is_relied_on: AtomicBool,
}

impl Method {
    /// Whether any loaded class has another method in its slot.
    pub fn is_overridden(&self) -> bool {
        self.overriding.exists.load(SeqCst)
    }

    /// Must come before the overriding class has instances. It is a safepoint.
    pub(in crate::runtime) fn note_override(&self, thread: &'static Thread) {
        self.overriding.exists.store(true, SeqCst);
        if self.overriding.is_relied_on.load(SeqCst) {
            report_change(thread);
            self.overriding.is_relied_on.store(false, SeqCst);
        }
    }
}

const CALL_SITE: &str = "java/lang/invoke/CallSite";
static TARGET: KnownField = KnownField::new(CALL_SITE, "target");
// SAFETY: the VM injects the field, and uses it only through this.
static STAGE: KnownField = unsafe { KnownField::injected(CALL_SITE, "byval$stage") };

/// A call site's stage is 0 until code relies on it, and then goes up with each new target.
const RELIED_ON: i32 = 1;
/// From here on its target changes too often to be worth a compilation each time. One stage later, no code has it.
const RESTLESS: i32 = 12;

fn raise_stage(call_site: Ref, stage: i32) {
    static RAISING: Mutex<()> = Mutex::new(());

    let _alone = RAISING.lock();
    STAGE.set(call_site, stage.max(STAGE.get(call_site)));
}

/// The target of a call site, unless that keeps changing.
pub fn steady_target(call_site: Ref) -> Option<Ref> {
    TARGET.get::<Option<Ref>>(call_site).filter(|_| STAGE.get::<i32>(call_site) < RESTLESS)
}

/// When it returns, no thread will call the former target again. It is a safepoint.
pub fn set_call_site_target(thread: &'static Thread, call_site: Handle, target: Handle) {
    let is_new = TARGET.get::<Option<Ref>>(call_site) != Some(*target);
    TARGET.set(call_site, target);
    fence(SeqCst);
    let stage = STAGE.get::<i32>(call_site);
    if (RELIED_ON..=RESTLESS).contains(&stage) {
        report_change(thread);
        raise_stage(*call_site, stage + i32::from(is_new));
    }
}
