//! Linking a class and running its static initializer, in the order of JVMS 5.5.

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{Condvar, Mutex};

use crate::arguments;
use crate::heap::{Handle, Local, Ref};
use crate::runtime::objects::strings;
use crate::runtime::{Class, Fault, HasClass, KnownField, Result, Source, Thread, Thrown};

/// Values of `Initialization::state`. Above these, it is `RUNNING` plus the id of the thread that runs the initializer.
const LOADED: u32 = 0;
const LINKED: u32 = 1;
const FAILED: u32 = 2;
const RUNNING: u32 = Class::INITIALIZED;

const INITIALIZER_ERROR: &str = "java/lang/ExceptionInInitializerError";

/// Threads wait here for any initializer to end; that is rare enough to share.
static WAITING: Mutex<()> = Mutex::new(());
static ENDED: Condvar = Condvar::new();

/// How far a class has come.
#[derive(Default)]
pub(in crate::runtime) struct Initialization {
    state: AtomicU32,
    /// What `NoClassDefFoundError` gives as its cause, once the initializer has failed.
    error: OnceLock<Ref>,
}

impl Class {
    /// Where the state is, for compiled code.
    pub const STATE_OFFSET: usize = offset_of!(Class, initialization.state);
    /// A thread's id more than this, a class's state says that the thread is running its initializer.
    pub const INITIALIZED: u32 = 3;

    /// Whether some thread is running its initializer.
    pub fn is_being_initialized(&self) -> bool {
        self.initialization.state.load(Ordering::Acquire) > RUNNING
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.initialization.state.load(Ordering::Acquire) == Class::INITIALIZED
    }

    /// Verifies the class and its supertypes, and lays out their static fields.
    pub fn link(&'static self, thread: &'static Thread) -> Result<()> {
        if self.initialization.state.load(Ordering::Acquire) != LOADED {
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
        self.make_flat_statics(thread)?;
        // Another thread may have gone further meanwhile.
        let _ = self.initialization.state.compare_exchange(LOADED, LINKED, Ordering::AcqRel, Ordering::Acquire);
        Ok(())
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
        while let Err(state) =
            self.initialization.state.compare_exchange(LINKED, mine, Ordering::AcqRel, Ordering::Acquire)
        {
            match state {
                FAILED => return Err(self.throw_uninitializable(thread)),
                _ if state == Class::INITIALIZED || state == mine => return Ok(()),
                _ => thread.blocking(|| {
                    ENDED.wait_while(&mut WAITING.lock(), |()| {
                        self.initialization.state.load(Ordering::Acquire) == state
                    });
                }),
            }
        }
        let outcome = self.run_initializers(thread).map_err(|thrown| self.fail(thread, thrown));
        let _waiters_see_it = WAITING.lock();
        self.initialization.state.store(if outcome.is_ok() { Class::INITIALIZED } else { FAILED }, Ordering::Release);
        ENDED.notify_all();
        outcome
    }

    /// Keeps an account of the failure for later users of the class, and throws what the first one is to see.
    fn fail(&'static self, thread: &'static Thread, thrown: Thrown) -> Thrown {
        let exception = thread.catch(thrown);
        match account_of(thread, exception.handle()) {
            Ok(account) => _ = self.initialization.error.set(self.arena.hold(*account)),
            // The stack or the heap is full, and the failure itself matters more.
            Err(thrown) => drop(thread.catch(thrown)),
        }
        if Fault::Error.includes(*exception) {
            return thread.throw_object(Some(*exception));
        }
        match thread.construct(INITIALIZER_ERROR, "(Ljava/lang/Throwable;)V", arguments![exception]) {
            Ok(error) => thread.throw_object(Some(*error)),
            Err(thrown) => thrown,
        }
    }

    fn throw_uninitializable(&self, thread: &'static Thread) -> Thrown {
        let message = format!("Could not initialize class {self}");
        match self.initialization.error.get().copied() {
            Some(cause) => thread.throw_with_cause(Fault::NoClassDefFound, message, thread.hold(cause).handle()),
            None => thread.throw(Fault::NoClassDefFound, message),
        }
    }

    fn run_initializers(&'static self, thread: &'static Thread) -> Result<()> {
        for field in self.static_fields() {
            if let Some(constant) = field.info.and_then(|info| self.constants_file().constant_value(info)) {
                let constant = self.literal(thread, constant)?.unwrap_or_default();
                // SAFETY: this is a static field of this class, and the constant's type was checked with the format.
                unsafe { field.variable().set(thread, field.static_holder().address(), constant) }?;
            }
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces(thread)?;
        }
        match self.declared_method("<clinit>", "()V").filter(|method| method.is_static()) {
            Some(initializer) => thread.call(initializer, arguments![]).map(drop),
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

/// An error with an exception's class, message and trace, which keeps nothing else of it alive.
fn account_of(thread: &'static Thread, exception: Handle) -> Result<Local> {
    static THREAD_NAME: KnownField = KnownField::new("java/lang/Thread", "name");

    let message = Thread::message_of(*exception).map_or(String::new(), |message| format!(": {message}"));
    let name = thread.object.get().and_then(|object| THREAD_NAME.get::<Option<Ref>>(object)).map(strings::text);
    let text = format!("Exception {}{message} [in thread \"{}\"]", exception.class(), name.unwrap_or_default());
    let account =
        thread.construct(INITIALIZER_ERROR, "(Ljava/lang/String;)V", arguments![strings::new(thread, &text)?])?;
    let trace = thread.call_named("getStackTrace", "()[Ljava/lang/StackTraceElement;", arguments![exception])?;
    thread.call_named("setStackTrace", "([Ljava/lang/StackTraceElement;)V", arguments![&account, trace])?;
    Ok(account)
}
