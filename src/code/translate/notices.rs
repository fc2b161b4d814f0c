//! The few methods of the class library at which the VM must learn what is happening to an object.

use super::Translator;
use super::operands::reg;
use crate::code::{Event, Instr, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// On entry, about this local.
    Entry(usize),
    /// On return or throw, about this local, which the method never assigns.
    Exit(usize),
    /// On return, about the result.
    Result,
}

/// Only the boot loader can define classes of these names.
fn watches(class: &str, method: &str) -> &'static [(Moment, Event)] {
    match (class, method) {
        ("java/lang/Object", "<init>") => &[(Moment::Entry(0), Event::Constructed)],
        ("java/io/ObjectInputStream", "readSerialData") => {
            &[(Moment::Entry(1), Event::FieldsAwaited), (Moment::Exit(1), Event::FieldsRead)]
        }
        ("java/io/ObjectInputStream$FieldValues", "defaultSetFieldValues") => &[(Moment::Exit(1), Event::FieldsRead)],
        ("java/io/ObjectInputStream", "readHandle") => &[(Moment::Result, Event::ReadAgain)],
        _ => &[],
    }
}

impl Translator<'_> {
    fn watches(&self) -> &'static [(Moment, Event)] {
        watches(self.flow.rules.class.name, self.flow.rules.method.name)
    }

    pub(super) fn notice_entry(&mut self) {
        for &(moment, event) in self.watches() {
            if let Moment::Entry(local) = moment {
                self.out.emit(Instr::Notice { src: reg(self.slots.local(local, 1)), event });
            }
        }
    }

    pub(super) fn notices_exit(&self) -> bool {
        self.watches().iter().any(|(moment, _)| matches!(moment, Moment::Exit(_)))
    }

    /// `result` is `None` on the way out with an exception.
    pub(super) fn notice_exit(&mut self, result: Option<Reg>) {
        for &(moment, event) in self.watches() {
            let src = match (moment, result) {
                (Moment::Exit(local), _) => reg(self.slots.local(local, 1)),
                (Moment::Result, Some(result)) => result,
                _ => continue,
            };
            self.out.emit(Instr::Notice { src, event });
        }
    }
}
