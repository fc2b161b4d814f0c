//! What the VM does when the class library tells it about an object, through an [`Instr::Notice`].
//!
//! [`Instr::Notice`]: crate::code::Instr::Notice

use crate::arguments;
use crate::classfile::Opcode;
use crate::code::Event;
use crate::heap::Handle;
use crate::layout::Kind;
use crate::runtime::metadata::blueprint::Blueprint;
use crate::runtime::{Class, HasClass, Result, Thread, vm};

impl Blueprint {
    /// The events that matter for objects of this class, as a set of [`Event::bit`]s.
    pub fn watched_events(&self) -> u8 {
        let mut events = 0;
        if self.has_finalizer() && !vm().options.skips_finalizers {
            events |= Event::Constructed.bit();
        }
        if self.can_be_in_serialized_cycle() {
            events |= Event::FieldsAwaited.bit() | Event::FieldsRead.bit() | Event::ReadAgain.bit();
        }
        events
    }

    /// An empty `finalize` does not count, and cancels an inherited one.
    fn has_finalizer(&self) -> bool {
        let mut overriders = self.methods.iter().filter(|method| !method.is_static() && !method.is_private());
        match overriders.find(|method| (method.name, method.descriptor) == ("finalize", "()V")) {
            Some(method) => {
                let code = method.info().and_then(|info| info.code.as_ref());
                code.is_none_or(|code| code.bytecode != [Opcode::Return as u8])
            }
            None => self.superclass.is_some_and(|superclass| superclass.watches(Event::Constructed)),
        }
    }

    /// A record is made from its components, and so is never seen half read.
    fn can_be_in_serialized_cycle(&self) -> bool {
        self.value.is_some_and(|value| value.leaves.iter().any(|leaf| leaf.scalar.kind() == Kind::Ref))
            && self.superclass.is_some_and(|superclass| superclass.name != "java/lang/Record")
            && self.interfaces.iter().any(|interface| interface.is_subtype_of(crate::runtime::known().serializable))
    }
}

impl Class {
    #[inline]
    pub fn watched_events(&self) -> u8 {
        self.watched_events
    }

    #[inline]
    pub fn watches(&self, event: Event) -> bool {
        self.watched_events & event.bit() != 0
    }
}

impl Thread {
    /// Does nothing unless the object's class watches for the event.
    pub fn notice(&'static self, event: Event, object: Handle) -> Result<()> {
        match event {
            _ if !object.class().watches(event) => {}
            Event::Constructed => {
                self.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", arguments![object])?;
            }
            Event::FieldsAwaited => self.await_fields(*object),
            Event::ReadAgain => self.note_read_again(*object),
            Event::FieldsRead => self.note_fields_read(object)?,
        }
        Ok(())
    }
}
