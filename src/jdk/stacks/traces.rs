//! Stack traces, and the other questions that the library asks about its callers.

use std::fmt;
use std::ops::ControlFlow::{Break, Continue};

use smallvec::SmallVec;

use super::null_message;
use crate::heap::{Handle, Local, Ref};
use crate::jdk::classes::modules;
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{names, native};
use crate::layout::Scalar;
use crate::runtime::{Class, HasClass, JavaFrame, KnownField, Method, Native, Result, Thread, known, strings};

const ELEMENT: &str = "java/lang/StackTraceElement";
static BACKTRACE: KnownField = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField = KnownField::new("java/lang/Throwable", "depth");
static LOADER_NAME: KnownField = KnownField::new("java/lang/ClassLoader", "name");

/// A place in a method, in one word, so that a `long[]` can hold a whole trace:
///
/// ```text
/// | called a hidden method: 1 | address of the method: 47 | bytecode offset: 16 |
/// ```
///
/// It does not keep the method's class loaded. If no frame does, its holder must keep the [mirrors](mortal_mirrors).
#[derive(Clone, Copy)]
pub struct Location(u64);

impl Location {
    const CALLED_HIDDEN: u64 = 1 << 63;

    /// Where a frame is.
    pub fn of(frame: JavaFrame) -> Location {
        Location::at(frame.method(), frame.bytecode_pc().unwrap_or(0))
    }

    fn at(method: &'static Method, bytecode_pc: u16) -> Location {
        Location((std::ptr::from_ref(method) as u64) << 16 | u64::from(bytecode_pc))
    }

    /// # Safety
    /// `word` must come from [`Location::word`].
    pub unsafe fn from_word(word: u64) -> Location {
        Location(word)
    }

    /// What a field or an array keeps of it.
    pub fn word(self) -> u64 {
        self.0
    }

    /// The method that it lies in.
    pub fn method(self) -> &'static Method {
        // SAFETY: a location is made by `at`, and then kept only in private fields that Java code never writes.
        unsafe { &*(((self.0 & !Location::CALLED_HIDDEN) >> 16) as *const Method) }
    }

    /// 0 in a native method.
    pub fn bytecode_pc(self) -> u16 {
        self.0 as u16
    }

    fn file_name(self) -> Option<&'static str> {
        self.method().class().file()?.source_file()
    }

    fn line(self) -> Option<u16> {
        let pool = &self.method().class().file()?.pool;
        self.method().info()?.code.as_ref()?.line_at(pool, self.bytecode_pc().into())
    }

    /// Fills in a `StackTraceElement`.
    pub fn describe_in(self, thread: &'static Thread, element: Handle) -> Result<()> {
        static FIELDS: [KnownField; 8] = [
            KnownField::new(ELEMENT, "declaringClassObject"),
            KnownField::new(ELEMENT, "classLoaderName"),
            KnownField::new(ELEMENT, "lineNumber"),
            KnownField::new(ELEMENT, "declaringClass"),
            KnownField::new(ELEMENT, "methodName"),
            KnownField::new(ELEMENT, "fileName"),
            KnownField::new(ELEMENT, "moduleName"),
            KnownField::new(ELEMENT, "moduleVersion"),
        ];
        let [mirror, loader_name, line, text_fields @ ..] = &FIELDS;
        let (method, class) = (self.method(), self.method().class());
        mirror.set(element, class.mirror());
        loader_name.set(element, class.loader.object().and_then(|loader| LOADER_NAME.get::<Option<Ref>>(loader)));
        line.set(element, if method.is_native() { -2 } else { self.line().map_or(-1, i32::from) });
        let (module_name, version) =
            (class.module().and_then(modules::name), class.module().and_then(modules::version));
        let class_name = class.to_string();
        let texts =
            [Some(&*class_name), Some(method.name), self.file_name(), module_name.as_deref(), version.as_deref()];
        for (field, text) in text_fields.iter().zip(texts) {
            // Programs compare these with `==`, as they can on HotSpot.
            let string = text.map(|text| strings::new(thread, text)).transpose()?;
            field.set(element, string.map(|string| strings::intern(*string)));
        }
        Ok(())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.method().class(), self.method().name)?;
        match (self.file_name(), self.line()) {
            _ if self.method().is_native() => f.write_str("(Native Method)"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
            (file, _) => write!(f, "({})", file.unwrap_or("Unknown Source")),
        }
    }
}

/// The natives that record and read traces, or ask for a caller.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/Throwable", "fillInStackTrace") if !jdk().launch.flags.records_traces => {
            native!(|_, this: Handle| Ok(*this))
        }
        ("java/lang/NullPointerException", "getExtendedNPEMessage") if !jdk().launch.flags.explains_nulls => {
            native!(|_| Ok(None::<Ref>))
        }
        ("java/lang/Throwable", "fillInStackTrace") => {
            native!(|thread, this: Handle| fill_in(thread, this).map(|()| *this))
        }
        (ELEMENT, "initStackTraceElements") => native!(|thread, elements: Handle, backtrace: Handle| {
            for (index, word) in (0..).zip(words_of(*backtrace).elements().to_vec()) {
                let element = thread.non_null(thread.get_element(elements, index)?.into_object())?;
                Location(word).describe_in(thread, element.handle())?;
            }
            Ok(())
        }),
        ("java/lang/NullPointerException", "getExtendedNPEMessage") => native!(|_, this: Handle| {
            let top = recorded(*this).next().filter(|top| top.0 & Location::CALLED_HIDDEN == 0);
            Ok(top.and_then(|top| {
                null_message::describe(top.method().class().file()?, top.method().info()?, top.bytecode_pc().into())
            }))
        }),
        ("jdk/internal/reflect/Reflection", "getCallerClass") => native!(|thread| {
            // The first two are this method and the one that asks.
            let mut position = 0;
            Ok(innermost_class(thread, |method| {
                position += 1;
                position > 2 && !is_reflection(method)
            }))
        }),
        ("jdk/internal/misc/VM", "latestUserDefinedLoader0") => native!(|thread| {
            let is_users = |loader: Ref| !loader.class().name.ends_with("ClassLoaders$PlatformClassLoader");
            Ok(innermost_class(thread, |method| method.class().loader.object().is_some_and(is_users))
                .map(|class| class.loader))
        }),
        _ => return None,
    })
}

/// The class of the innermost declared method that passes a test.
pub fn innermost_class(thread: &Thread, mut test: impl FnMut(&'static Method) -> bool) -> Option<&'static Class> {
    let mut found = None;
    thread.walk(|frame| {
        found = (frame.method().info().is_some() && test(frame.method())).then(|| frame.method().class());
        if found.is_some() { Break(()) } else { Continue(()) }
    });
    found
}

/// Whether a method only passes a call on, and so is nobody's caller.
fn is_reflection(method: &'static Method) -> bool {
    method.class().loader.is_boot()
        && (names(method) == ("java/lang/reflect/Method", "invoke")
            || method.class().ancestry().any(|class| class.name == "jdk/internal/reflect/MethodAccessorImpl")
            || method.has_vm_annotation("Ljava/lang/invoke/LambdaForm$Compiled;"))
}

/// The frames that a trace shows, after those at the top that `skips` accepts.
pub fn visible(thread: &Thread, mut skips: impl FnMut(&'static Method) -> bool) -> SmallVec<[Location; 32]> {
    let mut trace = SmallVec::new();
    let mut called_hidden = 0;
    let max_depth = jdk().launch.flags.max_trace_depth;
    thread.walk(|frame| {
        if let Some(callee) = frame.entering().filter(|callee| trace.is_empty() && !callee.is_hidden()) {
            // An argument that cannot be unboxed is refused by the method, which is also what reflection looks for.
            trace.push(Location(Location::at(callee, 0).0 | Location::CALLED_HIDDEN));
        } else if frame.body.is_hidden {
            called_hidden = Location::CALLED_HIDDEN;
        } else if trace.is_empty() && skips(frame.method()) {
            called_hidden = 0;
        } else {
            trace.push(Location(Location::of(frame).0 | std::mem::take(&mut called_hidden)));
        }
        if trace.len() < max_depth { Continue(()) } else { Break(()) }
    });
    trace
}

fn fill_in(thread: &'static Thread, throwable: Handle) -> Result<()> {
    let trace = visible(thread, |method| {
        matches!(method.name, "fillInStackTrace" | "<init>") && throwable.class().is_subtype_of(method.class())
    });
    let words = thread.new_primitive_array(Scalar::Long, trace.len() as i32)?;
    words.elements().write(trace.iter().map(|location| location.word()));
    let mirrors = mortal_mirrors(&trace);
    let backtrace = if mirrors.is_empty() {
        words
    } else {
        let part = |index: usize| Ok(thread.hold(index.checked_sub(1).map_or(*words, |index| mirrors[index])));
        thread.collect_array(known().object, 0..1 + mirrors.len(), part)?
    };
    BACKTRACE.set(throwable, backtrace);
    DEPTH.set(throwable, trace.len() as i32);
    Ok(())
}

/// Mirrors that keep all classes of a trace loaded, and do not move.
pub fn mortal_mirrors(trace: &[Location]) -> Vec<Ref> {
    let mut classes: Vec<&Class> = Vec::new();
    for class in trace.iter().map(|location| location.method().class()) {
        if !class.arena.owner().is_permanent() && !classes.iter().any(|other| other.arena == class.arena) {
            classes.push(class);
        }
    }
    classes.into_iter().map(Class::mirror).collect()
}

/// A back trace is a `long[]` of locations, or an `Object[]` of that and of the mirrors that it needs.
fn words_of(backtrace: Ref) -> Ref {
    if backtrace.class().element() != Some(known().object) {
        return backtrace;
    }
    backtrace.get_ref(backtrace.element_offset(0)).expect("the locations come first")
}

fn recorded(throwable: Ref) -> impl Iterator<Item = Location> {
    BACKTRACE
        .get::<Option<Ref>>(throwable)
        .into_iter()
        .flat_map(|backtrace| words_of(backtrace).elements().to_vec())
        .map(Location)
}

/// An exception with its trace, without running Java code.
pub fn describe(throwable: Ref) -> String {
    recorded(throwable).fold(Thread::describe(throwable), |text, location| format!("{text}\n\tat {location}"))
}

/// A `StackTraceElement[]`.
pub fn elements(thread: &'static Thread, trace: &[Location]) -> Result<Local> {
    let class = thread.initialized_class(ELEMENT)?;
    thread.collect_array(class, trace.iter(), |location| {
        let element = thread.allocate(class)?;
        location.describe_in(thread, element.handle()).map(|()| element)
    })
}
