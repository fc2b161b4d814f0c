//! Which lines are taken, and the search for runs of free ones.

use std::ops::Range;

const WORD: usize = u64::BITS as usize;

/// A bitmap of lines, by number. Searches prefer low addresses, which keeps the heap compact and has the nursery reuse
/// memory that is still in the cache.
pub(super) struct FreeLines {
    taken: Vec<u64>,
    count: usize,
    taken_count: usize,
    /// For each power of two, where the last search for about that many lines ended.
    cursors: [usize; WORD],
}

impl FreeLines {
    pub fn new(count: usize) -> FreeLines {
        FreeLines { taken: Vec::new(), count, taken_count: 0, cursors: [0; WORD] }
    }

    pub fn taken_count(&self) -> usize {
        self.taken_count
    }

    /// No line from this one on is taken.
    pub fn high_water(&self) -> usize {
        self.taken.len() * WORD
    }

    /// The number of lines in those groups of 64 that are not wholly free.
    pub fn spread(&self) -> usize {
        self.taken.iter().filter(|&&word| word != 0).count() * WORD
    }

    pub fn are_free(&self, lines: Range<usize>) -> bool {
        self.next(lines.clone(), true) == lines.end
    }

    /// Takes a run of at least `least` lines, and up to `most` if the hole is that large.
    pub fn take(&mut self, least: usize, most: usize) -> Option<Range<usize>> {
        debug_assert!(0 < least && least <= most);
        let class = least.ilog2() as usize;
        let run = self.search(self.cursors[class], least, most).or_else(|| self.search(0, least, most))?;
        self.cursors[class] = run.end;
        self.set(run.clone(), true);
        Some(run)
    }

    /// Where a taken run could start instead, counting its own lines as free. That is never higher than now, provided
    /// that runs are asked about in ascending order since the last [`FreeLines::rewind`].
    pub fn find_below(&mut self, run: Range<usize>) -> usize {
        self.set(run.clone(), false);
        let found = self.take(run.len(), run.len()).expect("the run itself is free");
        assert!(found.start <= run.start);
        self.set(found.clone(), false);
        self.set(run, true);
        found.start
    }

    /// Lets the next searches see the holes that earlier ones have passed.
    pub fn rewind(&mut self) {
        self.cursors.fill(0);
        self.taken.truncate(self.taken.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
    }

    /// Marks lines as taken or as free, whatever they were.
    pub fn set(&mut self, lines: Range<usize>, taken: bool) {
        debug_assert!(lines.end <= self.count);
        let words = lines.start / WORD..lines.end.div_ceil(WORD);
        if self.taken.len() < words.end {
            self.taken.resize(words.end, 0);
        }
        for index in words {
            let below = |line: usize| !u64::MAX.unbounded_shl(line.saturating_sub(index * WORD).min(WORD) as u32);
            let mask = below(lines.end) & !below(lines.start);
            let word = &mut self.taken[index];
            self.taken_count -= word.count_ones() as usize;
            *word = if taken { *word | mask } else { *word & !mask };
            self.taken_count += word.count_ones() as usize;
        }
    }

    fn search(&self, mut from: usize, least: usize, most: usize) -> Option<Range<usize>> {
        while from + least <= self.count {
            let start = self.next(from..self.count, false);
            from = self.next(start..self.count.min(start + most), true);
            if from - start >= least {
                return Some(start..from);
            }
        }
        None
    }

    /// The first of `lines` that is taken, or that is free; their end if none is.
    fn next(&self, lines: Range<usize>, taken: bool) -> usize {
        let flip = if taken { 0 } else { u64::MAX };
        let mut line = lines.start;
        while line < lines.end {
            let Some(word) = self.taken.get(line / WORD) else { return if taken { lines.end } else { line } };
            let matches = (word ^ flip) >> (line % WORD);
            if matches != 0 {
                return lines.end.min(line + matches.trailing_zeros() as usize);
            }
            line = (line / WORD + 1) * WORD;
        }
        lines.end
    }
}
