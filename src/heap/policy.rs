//! How large the nursery is, when the whole heap is collected, and when memory has run out. Every decision follows from
//! counted bytes, not from a clock, so a program collects at the same points on every run.

const MB: usize = 1 << 20;
const MIN_NURSERY_BYTES: usize = 4 * MB;
/// The nursery grows beyond this only in proportion to the rest of the heap.
const AMPLE_NURSERY_BYTES: usize = 48 * MB;
/// The least that the old objects may grow between full collections.
const MIN_GROWTH_BYTES: usize = 16 * MB;
/// What is held back for building an `OutOfMemoryError`.
const RESERVE_BYTES: usize = 128 << 10;

pub(super) struct Policy {
    pub initial_bytes: usize,
    pub max_bytes: usize,
    /// How much threads may allocate between collections.
    pub nursery_bytes: usize,
    /// A young collection that leaves more than this in use is followed by a full one.
    full_threshold: usize,
    /// A moving average of what young collections cost, in bytes traced.
    average_work: usize,
}

impl Policy {
    pub fn new(initial_bytes: usize, max_bytes: usize) -> Policy {
        let mut policy = Policy { initial_bytes, max_bytes, nursery_bytes: 0, full_threshold: 0, average_work: 0 };
        policy.after_young_collection(0, 0, 0);
        policy.after_full_collection(0, 0);
        policy
    }

    /// Sizes the nursery so that tracing stays a small part of allocating. While little survives it fits the cache.
    pub fn after_young_collection(&mut self, eden_bytes: usize, work: usize, used_bytes: usize) {
        self.average_work = (3 * self.average_work + work) / 4;
        let most = AMPLE_NURSERY_BYTES.max(used_bytes / 4).min(self.nursery_bytes + eden_bytes);
        // Every young collection reads the card table, which grows with the heap.
        let least = MIN_NURSERY_BYTES.max(used_bytes / 32);
        self.nursery_bytes = (48 * self.average_work).min(most).max(least).min(self.max_bytes / 4);
    }

    /// Lets the heap grow in proportion to the cost of collecting it. `idle_bytes` of it cost nothing.
    pub fn after_full_collection(&mut self, used_bytes: usize, idle_bytes: usize) {
        let growth = (used_bytes - idle_bytes + idle_bytes / 4).max(MIN_GROWTH_BYTES);
        self.full_threshold = (used_bytes + growth).max(self.initial_bytes);
    }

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
