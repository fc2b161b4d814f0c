//! Compiled frames on the machine stack. A return address names the code and its site, the code knows the size of its
//! frame, and so the next return address is found without a frame pointer.

use super::compiled::Compiled;
use super::site::{Home, Location, Site};
use crate::heap::{REFERENCE_SHIFT, Ref};
use crate::layout::Kind;
use crate::platform::calls::ReturnSlot;
use crate::runtime::FromSlot;

/// The frame of a compiled method that is waiting for a call.
#[derive(Clone, Copy)]
pub struct CompiledFrame<'a> {
    pub code: &'a Compiled,
    pub site: &'a Site,
    /// Where that call has left its return address.
    call: ReturnSlot,
}

impl<'a> CompiledFrame<'a> {
    /// The frame that has made a call, if it is compiled.
    ///
    /// # Safety
    /// The call must not return during `'a`.
    #[inline]
    pub unsafe fn calling(call: ReturnSlot) -> Option<CompiledFrame<'a>> {
        // SAFETY: the caller's promise.
        let address = unsafe { call.return_address() };
        // SAFETY: as above.
        let code = unsafe { Compiled::holding(address) }?;
        Some(CompiledFrame { code, site: code.site_returning_to(address), call })
    }

    /// That frame and its callers, up to the first that is not compiled.
    ///
    /// # Safety
    /// As for [`CompiledFrame::calling`].
    pub unsafe fn run_from(call: ReturnSlot) -> impl Iterator<Item = CompiledFrame<'a>> {
        // SAFETY: the caller's promise, and a frame's callers outlive it.
        unsafe { std::iter::successors(Self::calling(call), |frame| Self::calling(frame.own_return())) }
    }

    /// Where its caller has left the address that it returns to.
    pub fn own_return(self) -> ReturnSlot {
        self.call.above(self.code.frame_bytes)
    }

    /// The eight bytes that start `byte` bytes into a value.
    fn bits(self, home: Home, byte: usize) -> u64 {
        // SAFETY: the back end names only places in the frame, and registers only where the service stub has saved them.
        unsafe {
            let start = match home {
                Home::Integer(number) => self.call.saved_integer(number),
                Home::Float(number) => self.call.saved_float(number),
                Home::Frame(offset) => self.call.in_frame(offset.into()),
            };
            start.byte_add(byte).read_unaligned()
        }
    }

    /// A value, or the lane of it that starts at `byte`, as the interpreter's slots hold it.
    pub fn read(self, Location { home, is_narrow }: Location, kind: Kind, byte: usize) -> u64 {
        let bits = self.bits(home, byte);
        if is_narrow { u64::from(bits as u32) << REFERENCE_SHIFT } else { kind.slot(bits) }
    }

    pub fn operand(self, index: usize, kind: Kind) -> u64 {
        self.read(self.site.operands[index], kind, 0)
    }

    /// Sets the first operand of a service.
    ///
    /// # Safety
    /// The code trusts it to be the answer to what it has asked.
    pub unsafe fn answer(self, bits: u64) {
        let Home::Integer(number) = self.site.operands[0].home else { unreachable!("an answer has a register") };
        // SAFETY: only the service stub's sites have operands.
        unsafe { self.call.saved_integer(number).write(bits) };
    }

    pub fn roots(self) -> impl Iterator<Item = Ref> {
        // SAFETY: a root has been pinned by every collection since the code got hold of it.
        self.site.roots.iter().filter_map(move |&root| unsafe { Option::from_slot(self.read(root, Kind::Ref, 0)) })
    }
}

/// Has the stub that was called through `stub` carry the pending exception to the first frame from `first` on that wants
/// it, or else out of compiled code.
///
/// # Safety
/// The stub must be running on this thread, with `first` in its run of frames, and must return next.
pub unsafe fn unwind(stub: ReturnSlot, first: ReturnSlot) {
    let mut call = first;
    // SAFETY: the caller's promise. No register is live across a call, so a frame needs nothing from those above it.
    unsafe {
        while let Some(frame) = CompiledFrame::calling(call) {
            if let Some(landing) = frame.site.landing {
                call.redirect(frame.code.entry() + landing as usize);
                break;
            }
            call = frame.own_return();
        }
        stub.return_through(call);
    }
}
