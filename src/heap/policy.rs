//! How large the nursery is, when the whole heap is collected, and when memory has run out. Every decision follows from
//! counted bytes, not from a clock, so a program collects at nearly the same points on every run.

use super::trace::Live;
use crate::platform::memory::HUGE_PAGE_SIZE;

const MB: usize = 1 << 20;
const MIN_NURSERY_BYTES: usize = 4 * MB;
/// The nursery grows beyond this only in proportion to the rest of the heap.
const AMPLE_NURSERY_BYTES: usize = 96 * MB;
/// The bytes that should be allocated for each byte that young collections trace.
const ALLOCATION_PER_WORK: usize = 64;
/// What a pause costs when it finds nothing, as a number of bytes traced.
const PAUSE_WORK: usize = 96 << 10;
/// How many young collections promote at once, before ageing is tried again.
const DIRECT_PROMOTIONS: u32 = 6;
/// The least that the old objects may grow between full collections.
const MIN_GROWTH_BYTES: usize = 32 * MB;
/// The least that owners may grow between full collections.
const MIN_OWNER_GROWTH_BYTES: usize = 4 * MB;
/// What is held back for building an `OutOfMemoryError`.
const RESERVE_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(super) struct Policy {
    pub initial_bytes: usize,
    pub max_bytes: usize,
    /// How many bytes of pages the objects may spread over before they slide together.
    pub page_limit: usize,
    /// How much threads may allocate between collections.
    pub nursery_bytes: usize,
    /// A young collection that leaves more than this in use is followed by a full one.
    full_threshold: usize,
    /// How much owners may gain outside the heap before that alone causes a full collection.
    pub owner_growth_bytes: usize,
    /// Whether so much of eden lives that marking it in place beats copying it, and leaves few holes.
    pub eden_stays: bool,
    /// The same for the survivors.
    pub survivors_stay: bool,
    survivor_bytes: usize,
    /// How many more young collections skip the survivor age.
    direct_promotions: u32,
    /// A moving average of what young collections cost, in bytes traced.
    average_work: usize,
}

impl Policy {
    pub fn new(initial_bytes: usize, max_bytes: usize) -> Policy {
        let nursery_bytes = MIN_NURSERY_BYTES.min(max_bytes / 4);
        let full_threshold = MIN_GROWTH_BYTES.max(initial_bytes);
        let page_limit = with_slack(max_bytes);
        Policy {
            initial_bytes,
            max_bytes,
            page_limit,
            nursery_bytes,
            full_threshold,
            owner_growth_bytes: MIN_OWNER_GROWTH_BYTES,
            ..Policy::default()
        }
    }

    /// Sizes the nursery so that tracing stays a small part of allocating. While little survives it fits the cache.
    pub fn after_young_collection(&mut self, eden_bytes: usize, live: Live, root_work: usize, used_bytes: usize) {
        if self.promotes_eden() {
            self.direct_promotions -= 1;
        } else {
            self.eden_stays = live.young > eden_bytes / 3 * 2;
            self.survivors_stay = live.old > self.survivor_bytes / 3 * 2;
            if self.survivor_bytes > eden_bytes / 4 && live.old > self.survivor_bytes / 4 * 3 {
                self.direct_promotions = DIRECT_PROMOTIONS;
            }
        }
        self.survivor_bytes = live.young;
        self.average_work = (3 * self.average_work + live.traced() + root_work + PAUSE_WORK) / 4;
        let most = AMPLE_NURSERY_BYTES.max(used_bytes / 4).min(self.nursery_bytes + eden_bytes);
        // Every young collection reads the card table, which grows with the heap.
        let least = MIN_NURSERY_BYTES.max(used_bytes / 32);
        self.nursery_bytes = (ALLOCATION_PER_WORK * self.average_work).min(most).max(least).min(self.max_bytes / 4);
    }

    /// While a program builds something large, what survives once survives again, and tracing it twice is a waste.
    pub fn promotes_eden(&self) -> bool {
        self.direct_promotions > 0
    }

    /// Lets the heap and the owners grow in proportion to the cost of collecting it.
    pub fn after_full_collection(&mut self, used_bytes: usize, live: Live, owned_bytes: usize) {
        self.owner_growth_bytes = MIN_OWNER_GROWTH_BYTES.max(owned_bytes + live.traced() / 8);
        let growth = (live.traced() + live.idle / 4).max(MIN_GROWTH_BYTES);
        self.full_threshold = (used_bytes + growth).max(self.initial_bytes);
        self.survivor_bytes = 0;
    }

    /// Pinned objects may hold more pages than the maximum allows, and sliding again would not help.
    pub fn after_sliding(&mut self, occupied_bytes: usize, request: usize) {
        self.page_limit = with_slack(self.max_bytes.max(occupied_bytes.saturating_add(request)));
    }

    /// Whether a young collection has left too much in use for `request` more bytes.
    pub fn wants_full_collection(&self, used_bytes: usize, request: usize) -> bool {
        let needed = used_bytes.saturating_add(request);
        needed > self.full_threshold && used_bytes > self.full_threshold / 2 || !self.is_viable(needed)
    }

    /// The most that may be in use after an allocation.
    pub fn limit(&self, may_use_reserve: bool) -> usize {
        if may_use_reserve { self.max_bytes } else { self.max_bytes - RESERVE_BYTES }
    }

    /// Whether a program that needs this much would do more than collect.
    pub fn is_viable(&self, needed_bytes: usize) -> bool {
        needed_bytes <= self.limit(false) - self.max_bytes / 64
    }

    /// How much one compaction may copy. A heap that is full may briefly exceed its maximum.
    pub fn copy_budget(&self, used_bytes: usize) -> usize {
        self.max_bytes.saturating_sub(used_bytes).max(self.max_bytes / 8)
    }

    /// The memory worth keeping after a collection that allocation has caused: what the next cycle will use.
    pub fn busy_footprint(&self) -> usize {
        self.full_threshold + 2 * self.nursery_bytes
    }

    /// The memory worth keeping after a collection that the program has asked for.
    pub fn idle_footprint(&self, used_bytes: usize) -> usize {
        (used_bytes + 2 * MIN_NURSERY_BYTES).max(self.initial_bytes)
    }
}

/// Even objects that lie end to end fill their first and last pages only in part.
fn with_slack(bytes: usize) -> usize {
    bytes.saturating_add(bytes / 32 + 2 * HUGE_PAGE_SIZE)
}
