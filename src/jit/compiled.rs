//! Installed machine code, from its installation until no thread can come back to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::site::{ExitPoint, MachineCode, Patch, Site};
use super::unload::Job;
use super::{Refusal, Request};
use crate::heap::Owner;
use crate::platform::executable::{self, Block};
use crate::runtime::Assumption;

/// The code of one request.
pub struct Compiled {
    pub request: Request,
    /// It holds what the code points at.
    pub owner: Owner,
    block: Block,
    pub frame_bytes: usize,
    sites: Box<[Site]>,
    pub exits: Box<[ExitPoint]>,
    assumptions: Box<[Assumption]>,
    patches: Box<[Patch]>,
    is_patched: AtomicBool,
    /// How often it has run instructions that were not linked when it was compiled.
    pub unlinked_steps: AtomicU32,
    /// A collection has met it on a stack since the last sweep.
    pub is_in_use: AtomicBool,
}

impl Compiled {
    pub fn install(job: &Job, code: MachineCode, assumptions: &[Assumption]) -> Result<Arc<Compiled>, Refusal> {
        // Sites and exits take more than the code itself.
        job.request.body.class().arena.owner().note_growth(4 * code.bytes.len());
        let compiled = Arc::new(Compiled {
            request: job.request,
            owner: job.owner().clone(),
            block: Block::new(&code.bytes).ok_or(Refusal::CACHE_IS_FULL)?,
            frame_bytes: code.frame_bytes,
            sites: code.sites.into(),
            exits: code.exits.into(),
            assumptions: assumptions.into(),
            patches: code.patches.into(),
            is_patched: AtomicBool::new(false),
            unlinked_steps: AtomicU32::new(0),
            is_in_use: AtomicBool::new(false),
        });
        compiled.block.set_owner(Arc::as_ptr(&compiled) as usize);
        Ok(compiled)
    }

    /// The code that holds an address.
    ///
    /// # Safety
    /// A thread must be running at that address, or due to return to it, throughout `'a`.
    #[inline]
    pub unsafe fn holding<'a>(address: usize) -> Option<&'a Compiled> {
        // SAFETY: only `install` names owners, and code is dropped only when it is on no stack.
        unsafe { (executable::owner_of(address) as *const Compiled).as_ref() }
    }

    pub fn entry(&self) -> usize {
        self.block.addresses().start
    }

    pub fn site_returning_to(&self, address: usize) -> &Site {
        let offset = (address - self.entry()) as u32;
        let index = self.sites.binary_search_by_key(&offset, |site| site.return_offset);
        &self.sites[index.expect("every call that may stop or throw has a site")]
    }

    pub fn note_use(&self) {
        self.is_in_use.store(true, Relaxed);
    }

    pub fn rely_on_assumptions(&self) {
        for assumption in &self.assumptions {
            assumption.rely_on();
        }
    }

    /// Whether a thread could still act on an assumption of this code that no longer holds.
    pub fn is_wrong(&self) -> bool {
        !self.is_patched.load(Relaxed) && !self.assumptions.iter().all(|assumption| assumption.holds())
    }

    /// Has every thread leave this code before it next relies on an assumption.
    ///
    /// # Safety
    /// All other threads must be stopped.
    pub unsafe fn invalidate(&self) {
        for &Patch { at, to } in &self.patches {
            // SAFETY: the back end has left room there, and no thread stops inside an instruction.
            unsafe { self.block.patch_with_jump(at as usize, to as usize) };
        }
        self.is_patched.store(true, Relaxed);
    }
}
