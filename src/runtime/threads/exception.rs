//! Throwing. The exception waits in its thread, and an `Err(Thrown)` carries the news.

use std::fmt::Display;

use crate::arguments;
use crate::heap::{Handle, Local, Ref};
use crate::runtime::known::try_known;
use crate::runtime::objects::strings;
use crate::runtime::{Class, HasClass, KnownField, Thread};

/// Proof that the current thread has a pending exception.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

/// The outcome of something that may throw.
pub type Result<T> = std::result::Result<T, Thrown>;

macro_rules! faults {
    ($($name:ident = $class:literal,)*) => {
        /// The library's exceptions that the VM throws or tests for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault { $($name,)* }

        impl Fault {
            /// In internal form.
            pub fn class_name(self) -> &'static str {
                match self { $(Fault::$name => concat!("java/lang/", $class),)* }
            }
        }
    };
}

faults! {
    AbstractMethod = "AbstractMethodError",
    Arithmetic = "ArithmeticException",
    ArrayIndex = "ArrayIndexOutOfBoundsException",
    ArrayStore = "ArrayStoreException",
    ClassCast = "ClassCastException",
    ClassCircularity = "ClassCircularityError",
    ClassFormat = "ClassFormatError",
    ClassNotFound = "ClassNotFoundException",
    CloneNotSupported = "CloneNotSupportedException",
    Error = "Error",
    IllegalAccess = "IllegalAccessError",
    IllegalArgument = "IllegalArgumentException",
    IllegalMonitorState = "IllegalMonitorStateException",
    IncompatibleClassChange = "IncompatibleClassChangeError",
    Instantiation = "InstantiationError",
    Internal = "InternalError",
    Interrupted = "InterruptedException",
    Linkage = "LinkageError",
    NegativeArraySize = "NegativeArraySizeException",
    NoClassDefFound = "NoClassDefFoundError",
    NoSuchField = "NoSuchFieldError",
    NoSuchMethod = "NoSuchMethodError",
    NullPointer = "NullPointerException",
    OutOfMemory = "OutOfMemoryError",
    StackOverflow = "StackOverflowError",
    UnsatisfiedLink = "UnsatisfiedLinkError",
    UnsupportedClassVersion = "UnsupportedClassVersionError",
    UnsupportedOperation = "UnsupportedOperationException",
    Verify = "VerifyError",
}

impl Fault {
    /// Whether the exception is of this class, or of a subclass.
    pub fn includes(self, exception: Ref) -> bool {
        exception.class().ancestry().any(|class| class.name == self.class_name())
    }
}

/// How deep the making of one exception may lead to the making of others, before the VM gives up on constructors.
const MAX_NESTED_THROWS: u32 = 4;

static MESSAGE: KnownField = KnownField::new("java/lang/Throwable", "detailMessage");
static CAUSE: KnownField = KnownField::new("java/lang/Throwable", "cause");

impl Thread {
    /// `athrow`.
    #[cold]
    pub fn throw_object(&'static self, exception: Option<Ref>) -> Thrown {
        if exception.is_none() {
            return self.throw_bare(Fault::NullPointer);
        }
        self.pending.set(exception);
        Thrown(())
    }

    /// Throws with a message.
    #[cold]
    pub fn throw(&'static self, fault: Fault, message: impl Display) -> Thrown {
        self.throw_named(fault.class_name(), Some(&message.to_string()))
    }

    /// Throws with no message.
    #[cold]
    pub fn throw_bare(&'static self, fault: Fault) -> Thrown {
        self.throw_named(fault.class_name(), None)
    }

    /// Throws with a message and a cause.
    #[cold]
    pub fn throw_with_cause(&'static self, fault: Fault, message: impl Display, cause: Handle) -> Thrown {
        let thrown = self.throw(fault, message);
        if let Some(exception) = self.pending().filter(|&exception| fault.includes(exception)) {
            CAUSE.set(exception, cause);
        }
        thrown
    }

    /// Throws any boot class that has a constructor for a message, or one for none.
    #[cold]
    pub fn throw_named(&'static self, class_name: &str, message: Option<&str>) -> Thrown {
        let depth = self.nested_throws.get();
        if try_known().is_none() || depth > MAX_NESTED_THROWS {
            eprintln!("byval: cannot go on after {class_name}: {}", message.unwrap_or_default());
            std::process::exit(1);
        }
        self.pending.set(None);
        self.nested_throws.set(depth + 1);
        let made = match message {
            Some(message) => strings::new(self, message)
                .and_then(|message| self.construct(class_name, "(Ljava/lang/String;)V", arguments![message])),
            None => self.construct(class_name, "()V", arguments![]),
        };
        self.nested_throws.set(depth);
        made.map_or_else(|thrown| thrown, |exception| self.throw_object(Some(*exception)))
    }

    /// Throws `ClassCastException`.
    #[cold]
    pub fn throw_cast(&'static self, found: &Class, wanted: &Class) -> Thrown {
        let places = match (found.whereabouts(), wanted.whereabouts()) {
            (one, other) if one == other => format!("{found} and {wanted} are in {one}"),
            (one, other) => format!("{found} is in {one}; {wanted} is in {other}"),
        };
        self.throw(Fault::ClassCast, format_args!("class {found} cannot be cast to class {wanted} ({places})"))
    }

    /// Builds the error in the stack's reserve.
    #[cold]
    pub fn throw_stack_overflow(&'static self) -> Thrown {
        self.with_stack_reserve(|| self.throw_bare(Fault::StackOverflow)).unwrap_or_else(|| {
            self.throw_unconstructed(Fault::StackOverflow).unwrap_or_else(|| self.throw_out_of_memory())
        })
    }

    /// Builds the error in the heap's reserve or, failing that, throws one that was made in better times.
    #[cold]
    pub fn throw_out_of_memory(&'static self) -> Thrown {
        crate::runtime::vm().library.ran_out_of_memory(self);
        if self.is_out_of_memory.replace(true) {
            return self.throw_object(SPARE_OUT_OF_MEMORY.get().copied());
        }
        let thrown = self.mutator().with_reserve(|| self.throw(Fault::OutOfMemory, HEAP_IS_FULL));
        self.is_out_of_memory.set(false);
        thrown
    }

    fn throw_unconstructed(&'static self, fault: Fault) -> Option<Thrown> {
        let class = crate::runtime::Loader::boot().loaded(fault.class_name())?;
        Some(self.throw_object(Some(self.mutator().allocate(class.shape())?)))
    }

    /// Readies the errors that are thrown when there is no room to load a class. Call it once the library is up.
    pub fn prepare_last_resorts(&'static self) -> Result<()> {
        crate::runtime::Loader::boot().load(self, Fault::StackOverflow.class_name())?.initialize(self)?;
        let class = crate::runtime::Loader::boot().load(self, Fault::OutOfMemory.class_name())?;
        class.initialize(self)?;
        let spare = self.allocate_immortal(class)?;
        MESSAGE.set(spare, strings::new(self, HEAP_IS_FULL)?);
        SPARE_OUT_OF_MEMORY.get_or_init(|| spare);
        Ok(())
    }

    /// Throws `NullPointerException` for `None`.
    #[inline(always)]
    pub fn non_null<T>(&'static self, object: Option<T>) -> Result<T> {
        object.ok_or_else(|| self.throw_bare(Fault::NullPointer))
    }

    /// The exception that is on its way, if any.
    #[inline]
    pub fn pending(&self) -> Option<Ref> {
        self.pending.get()
    }

    /// After code that can only leave its exception in the thread: C, or compiled code.
    #[inline]
    pub fn check_pending(&self) -> Result<()> {
        if self.pending().is_some() { Err(Thrown(())) } else { Ok(()) }
    }

    /// Whether the pending exception is of this kind.
    pub fn is_throwing(&self, fault: Fault) -> bool {
        self.pending().is_some_and(|exception| fault.includes(exception))
    }

    /// Takes the pending exception.
    pub fn catch(&'static self, _: Thrown) -> Local {
        self.hold(self.pending.take().expect("an exception is pending"))
    }

    /// The message that an exception was made with.
    pub(in crate::runtime) fn message_of(exception: Ref) -> Option<String> {
        MESSAGE.get::<Option<Ref>>(exception).map(strings::text)
    }

    /// `Class: message` for an exception and each of its causes, without running Java code.
    pub fn describe(exception: Ref) -> String {
        let chain = std::iter::successors(Some(exception), |&outer| {
            CAUSE.get::<Option<Ref>>(outer).filter(|&cause| cause != outer)
        });
        let line = |exception: Ref| match Thread::message_of(exception) {
            Some(message) => format!("{}: {message}", exception.class()),
            None => exception.class().to_string(),
        };
        chain.take(MAX_NESTED_THROWS as usize * 4).map(line).collect::<Vec<_>>().join("\nCaused by: ")
    }
}

const HEAP_IS_FULL: &str = "Java heap space";
static SPARE_OUT_OF_MEMORY: std::sync::OnceLock<Ref> = std::sync::OnceLock::new();
