//! How much memory and how many processors the process may use.

use std::num::NonZero;
use std::sync::{LazyLock, OnceLock};

use super::control_group::Limits;

/// What the user has said about the machine.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The number of processors to assume, however many there are.
    pub processors: Option<NonZero<usize>>,
    /// Whether the limits of a container count.
    pub heeds_control_group: bool,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance { processors: None, heeds_control_group: true }
    }
}

static ALLOWANCE: OnceLock<Allowance> = OnceLock::new();

static LIMITS: LazyLock<Limits> =
    LazyLock::new(
        || if Allowance::current().heeds_control_group { Limits::of_this_process() } else { Limits::default() },
    );

impl Allowance {
    /// Makes this the allowance of the process. It must come before the first question to this module.
    pub fn install(self) {
        ALLOWANCE.get_or_init(|| self);
    }

    /// The one that is installed, or else the default.
    pub fn current() -> Allowance {
        *ALLOWANCE.get_or_init(Allowance::default)
    }
}

/// The memory of the machine, or of the process's control group if that has less.
pub fn memory_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    installed.min(LIMITS.memory_bytes.unwrap_or(usize::MAX))
}

/// The processors that the process may run on, or as many as its control group's quota can keep at work.
pub fn processors() -> usize {
    match Allowance::current().processors {
        Some(count) => count.get(),
        None => schedulable_processors().min(LIMITS.processors.unwrap_or(usize::MAX)),
    }
}

/// `std::thread::available_parallelism` will not do, since it rounds a quota down.
fn schedulable_processors() -> usize {
    // SAFETY: all zeros are the empty set, and the kernel is told its size.
    let count = unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(libc::getpid(), size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set).into(),
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN),
        }
    };
    count.max(1) as usize
}
