//! A method's register code, with what running it has linked and observed.
//!
//! A method can have several bodies, which do the same and learn apart. Every call goes to a [`Method`] and takes its
//! entry, so each further body has a record of its own to be called by:
//!
//! ```text
//!   declared method  <-- entrance, method -->  first body
//!          ^---------------- method ---------  further body  <-- entrance -->  variant
//! ```

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::method::Origin;
use crate::code::{Failure, Liveness, Pc, PoolIndex, References, RegisterCode, Resolver, translate};
use crate::heap::{Ref, Root};
use crate::layout::{Kind, Leaf, Signature, ValueLayout};
use crate::runtime::linking::adapter;
use crate::runtime::shared::identity;
use crate::runtime::{Callee, Class, Fault, Field, Method, Profile, Receivers, Result, Thread, Thrown, journal};

/// What a field instruction turned out to mean.
#[derive(Clone, Copy)]
pub struct FieldLink {
    pub field: &'static Field,
    /// The address of the statics, or 0 for an instance field.
    pub statics: usize,
    /// Present if one plain load or store does all the work.
    pub plain: Option<Leaf>,
}

/// What a call instruction turned out to mean. Whatever the callee selects has the site's own marks.
#[derive(Clone, Copy)]
pub struct CallLink {
    pub callee: Callee,
    /// Whether the first argument is a receiver that may be null.
    pub checks_receiver: bool,
    /// An interface that the receiver must implement, where selecting the method would not show that.
    pub named_interface: Option<&'static Class>,
    /// A class that must be initialized first.
    pub initializes: Option<&'static Class>,
}

/// A call instruction's link, or the error that every attempt must repeat, and the receivers that it has seen.
#[derive(Default)]
pub struct CallState {
    pub link: OnceLock<CallLink>,
    pub(in crate::runtime) error: OnceLock<Ref>,
    pub receivers: Receivers,
}

/// Room for the interpreter's own form of one instruction; zero at first.
#[derive(Default)]
pub struct QuickWords {
    pub opcode: AtomicU8,
    pub operands: [AtomicU16; 3],
    pub data: AtomicU64,
}

/// One copy of a method's code, with its own links, profiles and compiled code.
pub struct Body {
    /// The method that the program sees running.
    pub method: &'static Method,
    /// What a call goes to in order to run this body: the method, or a variant of it.
    pub entrance: &'static Method,
    pub signature: &'static Signature,
    /// [`Method::is_hidden`], which every exception asks of every frame.
    pub is_hidden: bool,
    /// Empty for a native method.
    pub code: RegisterCode,
    /// One for each of the code's field sites.
    pub fields: Box<[OnceLock<FieldLink>]>,
    pub calls: Box<[CallState]>,

    /// The kind of each slot of the arguments, and of the result.
    pub argument_kinds: SmallVec<[Kind; 16]>,
    pub result_kinds: SmallVec<[Kind; 16]>,

    /// One for each instruction, as are the profiles.
    pub quick: Box<[QuickWords]>,
    pub profiles: Box<[Profile]>,
    /// For each switch, how often each arm was taken.
    pub arms: Box<[Box<[AtomicU32]>]>,
    /// Counts calls.
    pub entries: Profile,
    /// For each loop, compiled code that takes over at its header, or 0.
    pub loop_entries: Box<[AtomicUsize]>,

    liveness: OnceLock<Liveness>,
    references: OnceLock<References>,
    /// The class's arena holds them.
    failures: Box<[Ref]>,
}

identity!(Body);

impl Body {
    pub(in crate::runtime) fn new(method: &'static Method, signature: &'static Signature, code: RegisterCode) -> Body {
        fn blanks<T: Default>(count: usize) -> Box<[T]> {
            std::iter::repeat_with(T::default).take(count).collect()
        }
        Body {
            method,
            entrance: method,
            signature,
            is_hidden: method.is_hidden(),
            fields: blanks(code.fields.len()),
            calls: blanks(code.calls.len()),
            argument_kinds: signature.argument_kinds().collect(),
            result_kinds: signature.result_kinds().collect(),
            quick: blanks(code.instrs.len()),
            profiles: blanks(code.instrs.len()),
            arms: code.switches.iter().map(|table| blanks(table.cases.len() + 1)).collect(),
            entries: Profile::default(),
            loop_entries: blanks(code.loops.len()),
            liveness: OnceLock::new(),
            references: OnceLock::new(),
            failures: Box::default(),
            code,
        }
    }

    /// The class that declares the method, or that an adapter belongs to.
    #[inline]
    pub fn class(&self) -> &'static Class {
        self.method.class()
    }

    /// The compiled code that a call enters, if there is any.
    #[inline]
    pub fn compiled_entry(&self) -> Option<usize> {
        self.entrance.compiled_entry()
    }

    /// Sends calls to compiled code, or back to the interpreter.
    pub fn set_compiled_entry(&self, entry: Option<usize>) {
        self.entrance.set_compiled_entry(entry);
    }

    /// The method's first body, if this is a further one. Both have the same instructions and sites.
    pub(in crate::runtime) fn original(&self) -> Option<&'static Body> {
        self.method.translated().filter(|_| self.entrance != self.method)
    }

    /// Which slots will be read again, worked out at the first request.
    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::of(&self.code))
    }

    /// The roots of a frame of this code. Most code is never on a stack during a collection, and never asks.
    pub fn references(&self) -> &References {
        self.references.get_or_init(|| References::of(&self.code, &self.argument_kinds, self.liveness()))
    }

    /// The bytecode that an instruction came from; `None` in a native method or an adapter.
    pub fn bytecode_pc(&self, pc: Pc) -> Option<u16> {
        self.code.bytecode_pcs.get(pc.index()).copied()
    }

    /// Throws an error that translation has met, and put off until the code gets there.
    pub fn fail(&self, thread: &'static Thread, failure: Failure) -> Thrown {
        thread.throw_object(Some(self.failures[failure.0 as usize]))
    }

    /// About how much memory it takes, with its code.
    pub(super) fn approximate_bytes(&self) -> usize {
        let sites = 2 * (size_of_val(&*self.fields) + size_of_val(&*self.calls));
        size_of::<Body>() + sites + 2 * (size_of_val(&*self.quick) + size_of_val(&*self.profiles))
    }

    /// Purges its profiles.
    pub(super) fn forget_unloaded_classes(&self) {
        for profile in &self.profiles {
            profile.forget_unloaded_class();
        }
        for call in &self.calls {
            call.receivers.forget_unloaded_classes();
        }
    }
}

impl Method {
    /// The register code, if the method has been called before.
    #[inline]
    pub fn translated(&self) -> Option<&'static Body> {
        self.body.get()
    }

    /// The register code, translated at the first call.
    #[inline]
    pub fn body(&'static self, thread: &'static Thread) -> Result<&'static Body> {
        self.translated().map_or_else(|| self.translate(thread), Ok)
    }

    #[cold]
    fn translate(&'static self, thread: &'static Thread) -> Result<&'static Body> {
        static PUBLISHING: Mutex<()> = Mutex::new(());

        // No frame stands for the method yet, and a compiled caller may have let go of the handle that led here.
        let arena = self.class().arena;
        let _alive = arena.keep();
        let signature = self.signature(thread)?;
        let body = match self.origin {
            Origin::Adapter { callee, callee_marks, appendix } => {
                adapter::generate(thread, self, signature, callee, callee_marks, appendix)?
            }
            Origin::Variant { of, .. } => {
                let first = of.body(thread)?;
                Body {
                    entrance: self,
                    failures: first.failures.clone(),
                    ..Body::new(of, signature, first.code.clone())
                }
            }
            Origin::Declared(_) if self.is_abstract() => return Err(thread.throw(Fault::AbstractMethod, self)),
            Origin::Declared(_) if self.is_native() => {
                let frame_size = signature.argument_width().max(1) as u16;
                Body::new(self, signature, RegisterCode { frame_size, ..RegisterCode::default() })
            }
            Origin::Declared(info) => {
                // A default value can be the receiver before anything has linked its class.
                self.class().link(thread)?;
                let mut resolver = Translation { thread, method: self, failures: Vec::new() };
                let code = translate(self.class().constants_file(), info, signature, &mut resolver)
                    .map_err(|error| thread.throw(Fault::Verify, format!("{self}: {error}")))?;
                // Running out of stack or memory says nothing about the code, and must not stay in it.
                let is_passing = |error: &&Root| error.get().is_some_and(|error| !Fault::Linkage.includes(error));
                if let Some(error) = resolver.failures.iter().find(is_passing) {
                    return Err(thread.throw_object(error.get()));
                }
                let failures = resolver.failures.iter().filter_map(Root::get).map(|error| arena.hold(error)).collect();
                Body { failures, ..Body::new(self, signature, code) }
            }
        };
        let _first_wins = PUBLISHING.lock();
        if let Some(earlier) = self.translated() {
            return Ok(earlier);
        }
        let body = arena.alloc_body(body);
        self.body.set(Some(body));
        journal::current().inspect(|journal| journal.note_body(body));
        Ok(body)
    }
}

struct Translation {
    thread: &'static Thread,
    method: &'static Method,
    failures: Vec<Root>,
}

impl Translation {
    fn defer(&mut self, thrown: Thrown) -> Failure {
        self.failures.push(Root::new(Some(*self.thread.catch(thrown))));
        Failure(self.failures.len() as u32 - 1)
    }
}

impl Resolver for Translation {
    fn value_layout(&mut self, class_name: &'static str) -> std::result::Result<&'static ValueLayout, Failure> {
        self.method.class().loader.load_value(self.thread, class_name).map_err(|thrown| self.defer(thrown))
    }

    fn check_value_field(&mut self, field: PoolIndex) -> std::result::Result<(), Failure> {
        self.method.class().field_at(self.thread, field).map(drop).map_err(|thrown| self.defer(thrown))
    }
}
