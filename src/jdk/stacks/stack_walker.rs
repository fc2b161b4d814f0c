//! The natives of `StackWalker`. A walk notes its frames at the start, and hands them out in batches.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::vec;

use super::traces::Location;
use crate::arguments;
use crate::heap::{Handle, Ref};
use crate::jdk::natives::{Unused, constant, names, native};
use crate::runtime::{Fault, JavaValue, KnownField, Method, Native, Result, Thread, strings};

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME: &str = "java/lang/StackFrameInfo";
static MEMBER: KnownField = KnownField::new("java/lang/ClassFrameInfo", "classOrMemberName");
static FLAGS: KnownField = KnownField::new("java/lang/ClassFrameInfo", "flags");
static NAME: KnownField = KnownField::new(FRAME, "name");
static TYPE: KnownField = KnownField::new(FRAME, "type");
static BYTECODE_PC: KnownField = KnownField::new(FRAME, "bci");
// SAFETY: only the words of locations are stored through it.
static LOCATION: KnownField = unsafe { KnownField::injected(FRAME, "byval$location") };
static HOLDER: KnownField = KnownField::new("java/lang/invoke/ResolvedMethodName", "vmholder");

/// Modes of a walk.
const CLASSES_ONLY: i32 = 0x2;
const SHOW_HIDDEN: i32 = 0x20;
const WITH_LOCALS: i32 = 0x100;
/// Flags of a frame, above its method's modifiers.
const CALLER_SENSITIVE: i32 = 0x10_0000;
const HIDDEN: i32 = 0x40_0000;

thread_local! {
    /// What is left of each walk under way. The library knows a walk by its position, counted from 1.
    static WALKS: RefCell<Vec<vec::IntoIter<Location>>> = const { RefCell::new(Vec::new()) };
}

/// The natives of the walker, and of the frames that it hands out.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/StackStreamFactory", "checkStackWalkModes") => constant(true),
        (WALKER, "callStackWalk") => {
            native!(|thread,
                     this: Handle,
                     mode: i32,
                     skip: i32,
                     _: Unused,
                     _: Unused,
                     size: i32,
                     start: i32,
                     buffer: Handle| {
                let frames = frames(thread, mode, skip)?;
                let walk = WALKS.with_borrow_mut(|walks| {
                    walks.push(frames.into_iter());
                    walks.len() as i64
                });
                let result = fill(thread, mode, walk, start..size, buffer).and_then(|count| {
                    let arguments = arguments![this, walk, skip, count, start, start + count];
                    let class = method.class();
                    thread.call(
                        class.resolve_method(thread, "doStackWalk", "(JIIII)Ljava/lang/Object;", false)?,
                        arguments,
                    )
                });
                WALKS.with_borrow_mut(Vec::pop);
                result.map(JavaValue::into_object)
            })
        }
        (WALKER, "fetchStackFrames") => {
            native!(|thread, _: Unused, mode: i32, walk: i64, _: i32, size: i32, start: i32, buffer: Handle| {
                fill(thread, mode, walk, start..size, buffer)
            })
        }
        (FRAME, "expandStackFrameInfo") => native!(|thread, this: Handle| {
            let method = location_of(thread, *this)?.method();
            NAME.set(this, strings::new(thread, method.name)?);
            TYPE.set(this, strings::new(thread, method.descriptor)?);
            Ok(())
        }),
        ("java/lang/StackTraceElement", "initStackTraceElement") => {
            native!(|thread, element: Handle, frame: Handle| location_of(thread, *frame)?.describe_in(thread, element))
        }
        _ => return None,
    })
}

fn location_of(thread: &'static Thread, frame: Ref) -> Result<Location> {
    let word = thread.non_null(Some(LOCATION.get::<u64>(frame)).filter(|&word| word != 0))?;
    // SAFETY: `fill` has put it there.
    Ok(unsafe { Location::from_word(word) })
}

fn frames(thread: &'static Thread, mode: i32, skip: i32) -> Result<Vec<Location>> {
    if mode & WITH_LOCALS != 0 {
        return Err(thread.throw(Fault::UnsupportedOperation, "LiveStackFrame is not supported"));
    }
    let mut frames = Vec::new();
    thread.walk(|frame| {
        let class = frame.method().class().name;
        let is_own =
            frames.is_empty() && (class == "java/lang/StackWalker" || class.starts_with("java/lang/StackStream"));
        if !is_own && frame.method().info().is_some() && (mode & SHOW_HIDDEN != 0 || !frame.body.is_hidden) {
            frames.push(Location::of(frame));
        }
        ControlFlow::Continue(())
    });
    Ok(frames.split_off(frames.len().min(skip as usize)))
}

/// Returns how many frames it found.
fn fill(thread: &'static Thread, mode: i32, walk: i64, range: std::ops::Range<i32>, buffer: Handle) -> Result<i32> {
    let next = || WALKS.with_borrow_mut(|walks| walks.get_mut(walk as usize - 1)?.next());
    let mut count = 0;
    for (index, location) in range.zip(std::iter::from_fn(next)) {
        let (frame, method) = (thread.non_null(thread.get_element(buffer, index)?.into_object())?, location.method());
        let frame = frame.handle();
        let is_sensitive = method.has_vm_annotation("Ljdk/internal/reflect/CallerSensitive;");
        let marks = i32::from(is_sensitive) * CALLER_SENSITIVE + i32::from(method.is_hidden()) * HIDDEN;
        FLAGS.set(frame, FLAGS.get::<i32>(frame) | i32::from(method.flags.bits()) | marks);
        if mode & CLASSES_ONLY != 0 {
            MEMBER.set(frame, method.class().mirror());
        } else {
            let member = thread.construct("java/lang/invoke/ResolvedMethodName", "()V", arguments![])?;
            HOLDER.set(&member, method.class().mirror());
            MEMBER.set(frame, member);
            BYTECODE_PC.set(frame, i32::from(location.bytecode_pc()));
            LOCATION.set(frame, location.word());
        }
        count += 1;
    }
    Ok(count)
}
