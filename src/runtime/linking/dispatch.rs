//! How a call finds its method: directly, in a virtual table, in a class's lookup cache, or in a method handle.
//!
//! A table slot has the calling convention of the method that introduced it, and an interface method's implementations
//! have that of the interface. A method that disagrees is entered through an adapter.

use super::resolve::Selection;
use crate::classfile::{AccessFlags, ClassFile, FlatMarks};
use crate::heap::Ref;
use crate::runtime::metadata::class::package_of;
use crate::runtime::{
    Arena, Class, Fault, FromSlot, HasClass, KnownField, Loader, Method, RecordField, Result, Slots, Thread,
};

/// The four ways in which a method handle can call a `MemberName`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemberKind {
    Static,
    Special,
    Virtual,
    Interface,
}

/// How a call finds the method to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(&'static Method),
    /// The receiver's entry in the slot of this method.
    Virtual(&'static Method),
    /// The receiver's implementation of this method.
    Interface(&'static Method),
    /// `invokeBasic`: the entry of the lambda form of the first argument.
    Handle,
    /// `linkToStatic` and its kin: the member in the last argument, which that member's method does not read.
    Member(MemberKind),
}

/// The ways to call the method that a `MemberName` stands for.
pub(in crate::runtime) struct Member {
    exact: Callee,
    dispatched: Callee,
}

static FORM: KnownField = KnownField::new("java/lang/invoke/MethodHandle", "form");
static FORM_ENTRY: KnownField = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
// SAFETY: the VM injects the field, and uses it only through this.
static MEMBER: RecordField<Member> = unsafe { RecordField::new("java/lang/invoke/MemberName", "byval$member") };

impl Callee {
    /// How `invokevirtual` and `invokeinterface` reach a resolved method.
    pub fn overridable(method: &'static Method) -> Callee {
        match method.slot {
            Some(_) if !method.flags.contains(AccessFlags::FINAL) => Callee::Virtual(method),
            None if method.class().is_interface() && !method.is_private() => Callee::Interface(method),
            _ => Callee::Direct(method),
        }
    }

    /// The method that the site names, unless it goes through a handle.
    pub fn method(self) -> Option<&'static Method> {
        match self {
            Callee::Direct(method) | Callee::Virtual(method) | Callee::Interface(method) => Some(method),
            Callee::Handle | Callee::Member(_) => None,
        }
    }

    /// What a receiver of this class would run, if that can be said without throwing.
    pub fn select_for(self, receiver: &'static Class) -> Option<&'static Method> {
        match self {
            Callee::Direct(method) => Some(method),
            Callee::Virtual(method) => receiver.is_subtype_of(method.class()).then(|| receiver.vtable[method.slot()]),
            Callee::Interface(method) => receiver.interface_entry(method).ok(),
            Callee::Handle | Callee::Member(_) => None,
        }
    }

    /// The method to run for these arguments.
    ///
    /// # Safety
    /// They must be those of a call to this callee.
    #[inline]
    pub unsafe fn select(self, thread: &'static Thread, arguments: &Slots) -> Result<&'static Method> {
        // SAFETY: a receiver, a handle and a member are references.
        let object = |index: usize| thread.non_null(unsafe { Option::<Ref>::from_slot(arguments[index].get()) });
        match self {
            Callee::Direct(method) => Ok(method),
            Callee::Virtual(method) => Ok(object(0)?.class().vtable[method.slot()]),
            Callee::Interface(method) => object(0)?.class().interface_entry(method).map_err(|why| why.throw(thread)),
            Callee::Handle => Callee::of_handle(object(0)?).ok_or_else(|| thread.throw(Fault::Internal, UNLINKED)),
            Callee::Member(kind) => {
                let callee = Callee::of_member(object(arguments.len() - 1)?, kind);
                if kind != MemberKind::Static {
                    object(0)?;
                }
                let callee = callee.ok_or_else(|| thread.throw(Fault::Internal, UNLINKED))?;
                // SAFETY: the member takes the same arguments.
                unsafe { callee.select_apart(thread, arguments) }
            }
        }
    }

    /// # Safety
    /// As for `select`.
    #[inline(never)]
    unsafe fn select_apart(self, thread: &'static Thread, arguments: &Slots) -> Result<&'static Method> {
        // SAFETY: the caller's promise.
        unsafe { self.select(thread, arguments) }
    }

    /// The method that `invokeBasic` runs for a `MethodHandle`.
    pub fn of_handle(handle: Ref) -> Option<&'static Method> {
        let entry = FORM_ENTRY.get::<Option<Ref>>(FORM.get::<Option<Ref>>(handle)?)?;
        Callee::of_member(entry, MemberKind::Static)?.method()
    }

    /// How a `MemberName` is called, with no flat positions.
    pub fn of_member(member_name: Ref, kind: MemberKind) -> Option<Callee> {
        let Member { exact, dispatched } = *MEMBER.get(member_name)?;
        Some(if matches!(kind, MemberKind::Static | MemberKind::Special) { exact } else { dispatched })
    }

    /// Makes a `MemberName` stand for a method.
    pub fn bind_member(member_name: Ref, method: &'static Method) {
        let arena = method.class().arena;
        let record = *arena.derived.members.lock().entry(method).or_insert_with(|| {
            let dispatched = if method.is_static() { Callee::Direct(method) } else { Callee::overridable(method) };
            let boxed = FlatMarks::default();
            arena.alloc(Member { exact: Callee::Direct(method).adapted(boxed), dispatched: dispatched.adapted(boxed) })
        });
        arena.bind(member_name);
        MEMBER.set(member_name, Some(record));
    }
}

const UNLINKED: &str = "a method handle was called before its member was resolved";

impl Method {
    /// Its place in the virtual table. It must be the method of a [`Callee::Virtual`].
    #[inline]
    pub fn slot(&self) -> usize {
        self.slot.expect("the method is virtual") as usize
    }
}

impl Class {
    /// The method in a slot of its virtual table.
    #[inline]
    pub fn virtual_entry(&self, slot: usize) -> &'static Method {
        self.vtable[slot]
    }

    /// The method for one of an interface, if it has been asked for before.
    #[inline]
    pub fn known_implementation(&self, declared: &Method) -> Option<&'static Method> {
        // SAFETY: the answer for a method's key is the address of a method.
        self.lookups.answer(declared.lookup_key()).map(|address| unsafe { &*(address as *const Method) })
    }

    fn interface_entry(&'static self, declared: &'static Method) -> Selection {
        if let Some(known) = self.known_implementation(declared) {
            return Ok(known);
        }
        let entry = self.implementation(declared)?.adapted(declared.marks);
        self.remember(declared.lookup_key(), declared.class(), entry.lookup_key().address);
        Ok(entry)
    }
}

/// The virtual table of a class that is being defined.
pub(in crate::runtime) struct VirtualTable {
    inherited: &'static [&'static Method],
    /// For each slot, the index of the declared method that fills it.
    overriders: Vec<Option<usize>>,
    /// For each declared method, the slot by which it is called.
    slots: Vec<Option<u32>>,
}

impl VirtualTable {
    /// Finds what each method of a class file overrides.
    pub fn plan(
        thread: &'static Thread,
        loader: &'static Loader,
        file: &ClassFile<'static>,
        superclass: Option<&'static Class>,
    ) -> Result<VirtualTable> {
        let inherited = superclass.map_or(&[][..], |superclass| superclass.vtable);
        let mut table =
            VirtualTable { inherited, overriders: vec![None; inherited.len()], slots: vec![None; file.methods.len()] };
        if file.flags.contains(AccessFlags::INTERFACE) {
            return Ok(table);
        }
        let is_visible = |method: &Method| {
            method.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
                || method.class().loader == loader && method.class().package() == package_of(file.name)
        };
        for (index, info) in file.methods.iter().enumerate() {
            if info.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE) || info.name == "<init>" {
                continue;
            }
            let overrides = |method: &Method| {
                method.name == info.name && method.descriptor == info.descriptor && is_visible(method)
            };
            for (slot, entry) in inherited.iter().enumerate().filter(|(_, entry)| overrides(entry)) {
                if entry.flags.contains(AccessFlags::FINAL) {
                    let message = format!("class {} overrides final method {}", file.name, entry.declared());
                    return Err(thread.throw(Fault::IncompatibleClassChange, message));
                }
                entry.note_override(thread);
                table.overriders[slot] = Some(index);
                if entry.marks == Method::marks_of(info, false) {
                    table.slots[index] = Some(slot as u32);
                }
            }
            if file.flags.contains(AccessFlags::FINAL) {
                table.slots[index] = None;
            } else if table.slots[index].is_none() {
                table.slots[index] = Some(table.len() as u32);
                table.overriders.push(Some(index));
            }
        }
        Ok(table)
    }

    pub fn len(&self) -> usize {
        self.overriders.len()
    }

    /// The slot by which a declared method is called, if it can be overridden.
    pub fn slot_of(&self, method_index: usize) -> Option<u32> {
        self.slots[method_index]
    }

    /// The entries, given the declared methods. Adapters go into `arena`.
    pub fn fill(&self, arena: &'static Arena, methods: &'static [Method]) -> Vec<&'static Method> {
        let entry = |(slot, overrider): (usize, &Option<usize>)| match (*overrider, self.inherited.get(slot)) {
            (Some(index), Some(inherited)) => methods[index].adapted_in(arena, inherited.marks),
            (Some(index), None) => &methods[index],
            (None, _) => self.inherited[slot],
        };
        self.overriders.iter().enumerate().map(entry).collect()
    }
}
