//! Methods that stand between a caller and a callee who disagree about what is flat.
//!
//! An adapter boxes and unboxes each position that differs, calls, and converts the result. It is register code like any
//! other, so the JIT inlines it, and stack traces leave it out.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::dispatch::Member;
use crate::classfile::{AccessFlags, FlatMarks};
use crate::code::{CallSite, CallSiteId, Instr, Invoke, OnNull, Pc, Reg, RegisterCode};
use crate::heap::Ref;
use crate::layout::{ClassWord, Form, Kind, Signature};
use crate::runtime::metadata::method::Origin;
use crate::runtime::{Arena, Body, CallLink, Callee, Class, Fault, JavaFrame, Method, Result, Slot, Thread};

/// What a method that no class declares has been made from, and for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::runtime) enum Derivation {
    Adapter { callee: Callee, marks: FlatMarks },
    BoxingReceiver { method: &'static Method, class: &'static Class, marks: FlatMarks },
    Inherited { method: &'static Method, class: &'static Class },
    Native { method: &'static Method, descriptor: &'static str },
    Variant { method: &'static Method, label: &'static str },
    Polymorphic { method: &'static Method, descriptor: &'static str },
}

/// What has been made for the methods of an arena. Each is made once, since clients that come and go may ask for ever.
#[derive(Default)]
pub(in crate::runtime) struct Derived {
    methods: Mutex<FxHashMap<Derivation, &'static Method>>,
    pub members: Mutex<FxHashMap<&'static Method, &'static Member>>,
}

impl Arena {
    /// The one method of this derivation. Of racing threads the first to finish `make` wins.
    pub(in crate::runtime) fn derive(
        &self,
        derivation: Derivation,
        make: impl FnOnce() -> &'static Method,
    ) -> &'static Method {
        let known = self.derived.methods.lock().get(&derivation).copied();
        known.unwrap_or_else(|| {
            let method = make();
            *self.derived.methods.lock().entry(derivation).or_insert(method)
        })
    }
}

impl Method {
    /// This method as it is called with `marks`.
    pub fn adapted(&'static self, marks: FlatMarks) -> &'static Method {
        if marks == self.marks { self } else { self.adapted_in(self.class().arena, marks) }
    }

    /// As [`Method::adapted`], for a method whose class is still being built in this arena.
    pub(super) fn adapted_in(&'static self, arena: &'static Arena, marks: FlatMarks) -> &'static Method {
        if marks == self.marks { self } else { adapter(arena, Callee::Direct(self), self, marks) }
    }

    /// A static method for a call site in `caller` that passes its arguments on to `callee`, boxed, and after them the
    /// `appendix`, if there is one. A receiver counts among the descriptor's parameters.
    pub fn forwarder(
        caller: &'static Class,
        descriptor: &'static str,
        marks: FlatMarks,
        callee: Callee,
        appendix: Option<Ref>,
    ) -> &'static Method {
        let appendix = appendix.map(|appendix| caller.arena.hold(appendix));
        let origin = Origin::Adapter { callee, callee_marks: FlatMarks::default(), appendix };
        caller.arena.alloc(Method::new(caller.word(), AccessFlags::STATIC, ("invoke", descriptor), marks, origin))
    }
}

impl Callee {
    /// A callee that does the same for a site with `marks`, whose receiver is a reference.
    pub fn adapted(self, marks: FlatMarks) -> Callee {
        match self.method() {
            Some(method) if method.marks != marks => Callee::Direct(adapter(method.class().arena, self, method, marks)),
            _ => self,
        }
    }
}

impl JavaFrame {
    /// If this is an adapter that is unboxing an argument, the method that it is about to call.
    pub fn entering(self) -> Option<&'static Method> {
        let Origin::Adapter { callee, .. } = self.method().origin else { return None };
        let is_unboxing = matches!(self.body.code.instrs.get(self.pc.index())?, Instr::Unbox { .. });
        callee.method().filter(|_| is_unboxing && self.body.is_before_call(self.pc)).map(Method::declared)
    }
}

impl Body {
    /// For an adapter, whether the instruction converts an argument and not the result.
    pub(in crate::runtime) fn is_before_call(&self, pc: Pc) -> bool {
        self.code.instrs[pc.index()..].iter().any(|instr| matches!(instr, Instr::Call { .. }))
    }

    /// Whether this is an adapter that is taking apart the box on which a method was called.
    pub fn unboxes_receiver(&self, pc: Pc) -> bool {
        matches!(self.code.instrs[pc.index()], Instr::Unbox { src: Reg(0), .. })
            && self.method.info().is_none()
            && self.method.has_receiver()
            && self.is_before_call(pc)
    }
}

fn adapter(arena: &'static Arena, callee: Callee, method: &'static Method, marks: FlatMarks) -> &'static Method {
    arena.derive(Derivation::Adapter { callee, marks }, || {
        arena.alloc(in_front_of(method, callee, method.class_word(), marks))
    })
}

/// A method of a value's class that is inherited from another: it gets a box.
pub(super) fn boxing_receiver(class: &'static Class, method: &'static Method, marks: FlatMarks) -> &'static Method {
    class.arena.derive(Derivation::BoxingReceiver { method, class, marks }, || {
        class.arena.alloc(in_front_of(method, Callee::Direct(method), class.word(), marks))
    })
}

/// An adapter in `class` that is called with `marks`, and reaches `method` through `callee`.
fn in_front_of(method: &Method, callee: Callee, class: ClassWord, marks: FlatMarks) -> Method {
    let flags = method.flags - (AccessFlags::NATIVE | AccessFlags::ABSTRACT | AccessFlags::SYNCHRONIZED);
    let origin = Origin::Adapter { callee, callee_marks: method.marks, appendix: None };
    Method::new(class, flags, (method.name, method.descriptor), marks, origin)
}

pub(in crate::runtime) fn generate(
    thread: &'static Thread,
    adapter: &'static Method,
    outer: &'static Signature,
    callee: Callee,
    callee_marks: FlatMarks,
    appendix: Option<Ref>,
) -> Result<Body> {
    let mut inner = adapter.signature_with(thread, callee_marks)?;
    let mut given = outer.parameters.iter().scan(0, |next, &form| {
        *next += form.width();
        Some((Reg((*next - form.width()) as u16), form))
    });
    // A value's constructor is called on a blank box by those who do not know better.
    let fills_box = adapter.is_constructor() && outer.result.is_none() && inner.result.is_some();
    if fills_box {
        given.next();
    }

    let args = outer.argument_width();
    let mut instrs = Vec::new();
    let mut next = args;
    for ((src, from), &to) in given.zip(&inner.parameters) {
        instrs.push(conversion(Reg(next as u16), to, src, from));
        next += to.width();
    }
    if let Some(appendix) = appendix {
        instrs.push(Instr::Const { dst: Reg(next as u16), kind: Kind::Ref, bits: appendix.slot() });
        inner.parameters.push(Form::REF);
    }
    let frame_size = args + inner.argument_width().max(inner.result_width()).max(outer.result_width());
    let frame_size = u16::try_from(frame_size)
        .map_err(|_| thread.throw(Fault::Linkage, format!("the arguments of {adapter} do not fit in a frame")))?;
    let args = Reg(args as u16);
    instrs.push(Instr::Call { args, site: CallSiteId(0) });
    match (inner.result, outer.result) {
        (Some(Form::Flat(value)), None) => instrs.push(Instr::FillBox { object: Reg(0), src: args, value }),
        (Some(from), Some(to)) if from != to => instrs.push(conversion(args, to, args, from)),
        _ => {}
    }
    instrs.push(Instr::Return { src: args, count: outer.result_width() as u16 });

    let calls = vec![CallSite { invoke: Invoke::Static, method: 0, marks: callee_marks, signature: inner }];
    let body = Body::new(adapter, outer, RegisterCode { instrs, frame_size, calls, ..RegisterCode::default() });
    body.calls[0].link.get_or_init(|| CallLink {
        callee,
        checks_receiver: false,
        named_interface: None,
        initializes: None,
    });
    Ok(body)
}

fn conversion(dst: Reg, to: Form, src: Reg, from: Form) -> Instr {
    match (from, to) {
        (Form::Flat(value), Form::Scalar(_)) => Instr::Box { dst, src, value },
        (Form::Scalar(_), Form::Flat(value)) => Instr::Unbox { dst, src, on_null: OnNull::Throw, value },
        _ => Instr::MoveRun { dst, src, count: from.width() as u16 },
    }
}
