//! The size of a heap for which `-Xmx` or `-Xms` is not given: a share of the memory, by HotSpot's rules.

use crate::platform::{memory, resources};

const MB: usize = 1 << 20;
/// A machine is small if its share of the memory is less than this. Any other has at least this much heap.
const MODEST_BYTES: usize = 125 * MB;

/// The figures that go into those rules.
#[derive(Clone, Debug)]
pub struct Sizing {
    /// `-XX:MaxRAM`: the memory to assume, in place of the machine's or its control group's.
    pub memory_bytes: Option<usize>,
    /// `-XX:MaxRAMPercentage`
    pub max_percentage: f64,
    /// `-XX:MinRAMPercentage`, which despite its name gives the maximum on a small machine.
    pub small_machine_percentage: f64,
    /// `-XX:InitialRAMPercentage`
    pub initial_percentage: f64,
    /// `-XX:MinHeapSize`
    pub min_bytes: usize,
    /// `-XX:ErgoHeapSizeLimit`: the most that a share may come to.
    pub ceiling_bytes: Option<usize>,
}

impl Default for Sizing {
    fn default() -> Sizing {
        Sizing {
            memory_bytes: None,
            max_percentage: 25.0,
            small_machine_percentage: 50.0,
            initial_percentage: 0.0,
            min_bytes: 0,
            ceiling_bytes: None,
        }
    }
}

impl Sizing {
    pub(super) fn max_bytes(&self) -> usize {
        let wanted = match self.share(self.small_machine_percentage) {
            small if small < MODEST_BYTES => small,
            _ => self.share(self.max_percentage).max(MODEST_BYTES),
        };
        let affordable = wanted.min(self.ceiling_bytes.unwrap_or(usize::MAX)).min(memory::address_space_limit() / 8);
        affordable.next_multiple_of(2 * MB)
    }

    pub(super) fn initial_bytes(&self) -> usize {
        self.share(self.initial_percentage).max(self.min_bytes)
    }

    fn share(&self, percentage: f64) -> usize {
        (self.memory_bytes.unwrap_or_else(resources::memory_bytes) as f64 * percentage / 100.0) as usize
    }
}
