//! Linking a class and running its static initializer, in the order of JVMS 5.5.

use std::sync::atomic::Ordering;

use parking_lot::{Condvar, Mutex};

use super::class::Blueprint;
use super::{Class, ClassKind, Fault, Field, Result, Slot, Source, Thread, Thrown};
use crate::classfile::AccessFlags;
use crate::heap::{Ref, Shape};
use crate::layout::HEADER_SIZE;
use crate::slots;

/// Values of `Class::state`. Above these, it is `RUNNING` plus the id of the thread that runs the initializer.
const LOADED: u32 = 0;
const LINKED: u32 = 1;
const FAILED: u32 = 2;
const RUNNING: u32 = Class::INITIALIZED;

/// Threads wait here for any initializer to end; that is rare enough to share.
static WAITING: Mutex<()> = Mutex::new(());
static ENDED: Condvar = Condvar::new();

impl Class {
    /// The state that compiled code tests for.
    pub const INITIALIZED: u32 = 3;

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == Class::INITIALIZED
    }

    /// The object that holds the static fields, and never moves. The class must be linked and have some.
    pub fn statics(&self) -> Ref {
        *self.statics.get().expect("the class is linked")
    }

    /// Verifies the class and its supertypes, and lays out their static fields.
    pub fn link(&'static self, thread: &'static Thread) -> Result<()> {
        if self.state.load(Ordering::Acquire) != LOADED {
            return Ok(());
        }
        thread.check_stack()?;
        self.superclass.iter().chain(&self.interfaces).try_for_each(|supertype| supertype.link(thread))?;
        if self.source == Source::User {
            self.verify(thread)?;
        }
        if self.source != Source::Jdk {
            self.constrain_overrides(thread)?;
        }
        if self.static_fields().next().is_some() {
            let layout = self.loader.lay_out(thread, HEADER_SIZE, self.static_fields())?;
            let mut references: Vec<u32> = layout.references().collect();
            references.sort_unstable();
            let shape = Shape::instance(layout.size(), &references);
            let holder = Blueprint::bare(self.name, ClassKind::Statics, AccessFlags::FINAL, shape).extend_object();
            holder.mirror.store(super::known().object.mirror().address(), Ordering::Release);
            let statics = thread.allocate_immortal(holder)?;
            self.statics.get_or_init(|| statics);
        }
        // Another thread may have gone further meanwhile.
        let _ = self.state.compare_exchange(LOADED, LINKED, Ordering::AcqRel, Ordering::Acquire);
        Ok(())
    }

    fn static_fields(&self) -> impl Iterator<Item = &'static Field> + Clone + use<> {
        self.fields.iter().filter(|field| field.is_static())
    }

    /// Returns when the class is initialized, or is being initialized by this thread.
    #[inline]
    pub fn initialize(&'static self, thread: &'static Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { self.claim_and_initialize(thread) }
    }

    #[cold]
    fn claim_and_initialize(&'static self, thread: &'static Thread) -> Result<()> {
        self.link(thread)?;
        // These two initialize each other, which works only in this order. On HotSpot the first lambda sees to that.
        if self.name == "jdk/internal/constant/PrimitiveClassDescImpl" {
            thread.initialized_class("java/lang/constant/ConstantDescs")?;
        }
        let mine = RUNNING + thread.id();
        while let Err(state) = self.state.compare_exchange(LINKED, mine, Ordering::AcqRel, Ordering::Acquire) {
            match state {
                FAILED => {
                    return Err(thread.throw(Fault::NoClassDefFound, format!("Could not initialize class {self}")));
                }
                _ if state == Class::INITIALIZED || state == mine => return Ok(()),
                _ => thread.blocking(|| {
                    ENDED.wait_while(&mut WAITING.lock(), |()| self.state.load(Ordering::Acquire) == state);
                }),
            }
        }
        let outcome = self.run_initializers(thread);
        let _waiters_see_it = WAITING.lock();
        self.state.store(if outcome.is_ok() { Class::INITIALIZED } else { FAILED }, Ordering::Release);
        ENDED.notify_all();
        outcome
    }

    fn run_initializers(&'static self, thread: &'static Thread) -> Result<()> {
        for field in self.static_fields() {
            if let Some(constant) = field.info.and_then(|info| self.constants_file().constant_value(info)) {
                let constant = self.literal(thread, constant)?.unwrap_or_default();
                // SAFETY: this is a static field of this class, and the constant's type was checked with the format.
                unsafe { field.variable().set(thread, self.statics().address(), constant) }?;
            }
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces(thread)?;
        }
        match self.declared_method("<clinit>", "()V").filter(|method| method.is_static()) {
            Some(initializer) => thread.call(initializer, &[]).map(drop).map_err(|thrown| wrap(thread, thrown)),
            None => Ok(()),
        }
    }

    /// Only interfaces that have instance methods with code are initialized with a class.
    fn initialize_interfaces(&'static self, thread: &'static Thread) -> Result<()> {
        self.interfaces.iter().try_for_each(|interface| {
            interface.initialize_interfaces(thread)?;
            let has_code = interface.methods.iter().any(|method| !method.is_static() && !method.is_abstract());
            if has_code { interface.initialize(thread) } else { Ok(()) }
        })
    }
}

fn wrap(thread: &'static Thread, thrown: Thrown) -> Thrown {
    if thread.is_throwing(Fault::Error) {
        return thrown;
    }
    let cause = thread.catch(thrown).slot();
    match thread.construct("java/lang/ExceptionInInitializerError", "(Ljava/lang/Throwable;)V", &slots![cause]) {
        Ok(error) => thread.throw_object(Some(error)),
        Err(thrown) => thrown,
    }
}
