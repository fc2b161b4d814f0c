//! Tells the words in compiled frames that the code will read again from those that are stale.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use crate::platform::calls::MachineFrame;
use crate::platform::liveness::{Kept, Live};

/// Remembers what is live, by return address and by the registers that the caller needs.
#[derive(Default)]
pub struct StaleWords(Mutex<FxHashMap<(usize, Kept), Live>>);

impl StaleWords {
    /// Visits the addresses of the live ones in a run of frames, which is given innermost first.
    pub fn visit(&self, run: &[MachineFrame], visit: &mut dyn FnMut(usize)) {
        let mut known = self.0.lock();
        // The outermost was called by the interpreter, which has no reference in a register.
        let mut for_caller = Kept::default();
        for (depth, frame) in run.iter().enumerate().rev() {
            let address = frame.return_address;
            let compiled = Compiled::returning_to(address).expect("the run is of compiled frames");
            let live = known.entry((address, for_caller)).or_insert_with(|| compiled.live_at(address, for_caller));
            for_caller = live.kept();
            frame.visit_live_words(live, visit);
            if depth == 0 {
                frame.visit_live_words_of_stub(live, compiled.call_at(address), visit);
            }
        }
    }
}
