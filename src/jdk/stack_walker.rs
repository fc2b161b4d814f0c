//! The natives of `StackWalker`. A walk notes its frames at the start, and hands them out in batches.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::vec;

use super::natives::{Outcome, constant, names, native};
use super::traces::Location;
use crate::heap::Ref;
use crate::runtime::{Fault, KnownField, Method, Native, Result, Slot, Thread};
use crate::slots;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME: &str = "java/lang/StackFrameInfo";
static MEMBER: KnownField = KnownField::new("java/lang/ClassFrameInfo", "classOrMemberName");
static FLAGS: KnownField = KnownField::new("java/lang/ClassFrameInfo", "flags");
static NAME: KnownField = KnownField::new(FRAME, "name");
static TYPE: KnownField = KnownField::new(FRAME, "type");
static BYTECODE_PC: KnownField = KnownField::new(FRAME, "bci");
static LOCATION: KnownField = KnownField::new(FRAME, "byval$location");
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

pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("java/lang/StackStreamFactory", "checkStackWalkModes") => constant(true),
        (WALKER, "callStackWalk") => {
            native!(|thread, this: Ref, mode: i32, skip: i32, _: u64, _: u64, size: i32, start: i32, buffer: Ref| {
                let frames = frames(thread, mode, skip)?;
                let walk = WALKS.with_borrow_mut(|walks| {
                    walks.push(frames.into_iter());
                    walks.len() as i64
                });
                let result = fill(thread, mode, walk, start..size, buffer).and_then(|count| {
                    let arguments = slots![this, walk, skip, count, start, start + count];
                    let class = method.class();
                    thread.call(
                        class.resolve_method(thread, "doStackWalk", "(JIIII)Ljava/lang/Object;", false)?,
                        &arguments,
                    )
                });
                WALKS.with_borrow_mut(Vec::pop);
                result
            })
        }
        (WALKER, "fetchStackFrames") => {
            native!(|thread, _: u64, mode: i32, walk: i64, _: i32, size: i32, start: i32, buffer: Ref| {
                fill(thread, mode, walk, start..size, buffer)
            })
        }
        (FRAME, "expandStackFrameInfo") => native!(|thread, this: Ref| {
            let method = LOCATION.get::<Location>(this).method();
            NAME.set(this, method.name.give(thread)?);
            TYPE.set(this, method.descriptor.give(thread)?);
            Ok(())
        }),
        ("java/lang/StackTraceElement", "initStackTraceElement") => {
            native!(|thread, element: Ref, frame: Ref| LOCATION.get::<Location>(frame).describe_in(thread, element))
        }
        _ => return None,
    })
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
fn fill(thread: &'static Thread, mode: i32, walk: i64, range: std::ops::Range<i32>, buffer: Ref) -> Result<i32> {
    let next = || WALKS.with_borrow_mut(|walks| walks.get_mut(walk as usize - 1)?.next());
    let mut count = 0;
    for (index, location) in range.zip(std::iter::from_fn(next)) {
        let (frame, method) = (Ref::from_slot(thread.get_element(buffer, index)?), location.method());
        let is_sensitive = method.has_vm_annotation("Ljdk/internal/reflect/CallerSensitive;");
        let marks = i32::from(is_sensitive) * CALLER_SENSITIVE + i32::from(method.is_hidden()) * HIDDEN;
        FLAGS.set(frame, FLAGS.get::<i32>(frame) | i32::from(method.flags.bits()) | marks);
        if mode & CLASSES_ONLY != 0 {
            MEMBER.set(frame, method.class().mirror());
        } else {
            let member = thread.construct("java/lang/invoke/ResolvedMethodName", "()V", &[])?;
            HOLDER.set(member, method.class().mirror());
            MEMBER.set(frame, member);
            BYTECODE_PC.set(frame, i32::from(location.bytecode_pc()));
            LOCATION.set(frame, location);
        }
        count += 1;
    }
    Ok(count)
}
