//! Clocks that count nanoseconds.

#[derive(Clone, Copy)]
pub struct Clock(libc::clockid_t);

impl Clock {
    /// Never goes back, and starts anywhere.
    pub const MONOTONIC: Clock = Clock(libc::CLOCK_MONOTONIC);
    /// Starts in 1970.
    pub const WALL: Clock = Clock(libc::CLOCK_REALTIME);

    /// The processor time of the calling thread. Any thread may read it.
    pub fn of_this_thread() -> Clock {
        let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: the thread is alive, and the pointer is valid.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Clock(clock)
    }

    /// The part of a thread's processor time that it spent outside the kernel. Linux keeps that in the low two bits.
    pub fn user_part(self) -> Clock {
        Clock(self.0 & !3 | 1)
    }

    /// -1 for the clock of a thread that has ended.
    #[inline]
    pub fn nanos(self) -> i64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: -1 };
        // SAFETY: the pointer is valid.
        unsafe { libc::clock_gettime(self.0, &mut time) };
        time.tv_sec * 1_000_000_000 + time.tv_nsec
    }
}
