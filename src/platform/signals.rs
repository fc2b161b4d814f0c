//! Signals. The handler of those that Java code wants only counts them, and a thread picks them up with [`next`].

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, OnceLock};

use super::executable;

pub const QUIT: i32 = libc::SIGQUIT;
/// Those that ask a process to end.
pub const SHUTDOWN: [i32; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
const FAULTS: [i32; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

/// Indexed by number, less one.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];

static PENDING: [AtomicU32; NAMES.len() + 1] = [const { AtomicU32::new(0) }; _];

/// The one way to wake a thread that is allowed in a signal handler.
struct Semaphore(Box<UnsafeCell<MaybeUninit<libc::sem_t>>>);

// SAFETY: a POSIX semaphore is made to be shared between threads.
unsafe impl Sync for Semaphore {}
// SAFETY: as above.
unsafe impl Send for Semaphore {}

impl Semaphore {
    fn raw(&self) -> *mut libc::sem_t {
        self.0.get().cast()
    }
}

static ARRIVALS: LazyLock<Semaphore> = LazyLock::new(|| {
    let semaphore = Semaphore(Box::new(UnsafeCell::new(MaybeUninit::uninit())));
    // SAFETY: the box has room for a semaphore, and never moves.
    unsafe { libc::sem_init(semaphore.raw(), 0, 0) };
    semaphore
});

/// What a signal does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Default,
    Ignore,
    /// It is queued for [`next`].
    Queue,
    /// It is ignored here, but has its default action in a child process.
    Absorb,
}

extern "C" fn queue(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, Ordering::SeqCst);
    // SAFETY: `set_action` made the semaphore before it installed this handler.
    unsafe { libc::sem_post(ARRIVALS.raw()) };
}

extern "C" fn absorb(_: c_int) {}

impl Action {
    fn handler(self) -> libc::sighandler_t {
        match self {
            Action::Default => libc::SIG_DFL,
            Action::Ignore => libc::SIG_IGN,
            Action::Queue => queue as *const () as usize,
            Action::Absorb => absorb as *const () as usize,
        }
    }
}

/// The number of a signal, named without `SIG`.
pub fn number(name: &str) -> Option<i32> {
    NAMES.iter().position(|&known| known == name).map(|index| index as i32 + 1)
}

/// Returns the former action, or `None` for a signal that is not the program's to handle. A signal that would end the
/// process stays ignored if it was, as under `nohup`.
pub fn set_action(signal: i32, action: Action) -> Option<Action> {
    if !(1..=NAMES.len() as i32).contains(&signal) || FAULTS.contains(&signal) {
        return None;
    }
    LazyLock::force(&ARRIVALS);
    // SAFETY: both handlers do only what is allowed in one.
    let former = unsafe { libc::signal(signal, action.handler()) };
    if former == libc::SIG_IGN && SHUTDOWN.contains(&signal) {
        // SAFETY: this installs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let known = [Action::Ignore, Action::Queue].into_iter().find(|action| action.handler() == former);
    (former != libc::SIG_ERR).then_some(known.unwrap_or(Action::Default))
}

/// Makes a write to a closed pipe, or past the limit on file size, fail instead of ending the process.
pub fn absorb_write_failures() {
    set_action(libc::SIGPIPE, Action::Absorb);
    set_action(libc::SIGXFSZ, Action::Absorb);
}

/// What to do about the signals that an instruction raises.
pub struct FaultHandlers {
    /// Given the address of an instruction that has met a bus error, tells whether to go on after it.
    pub skips_bus_error: fn(usize) -> bool,
    /// Gets the signal's name and the instruction's address, before a fault ends the process.
    pub report: fn(&str, usize),
}

pub fn on_fault(handlers: FaultHandlers) {
    static HANDLERS: OnceLock<FaultHandlers> = OnceLock::new();

    extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
        let Some(handlers) = HANDLERS.get() else { return };
        let instruction = &mut context.uc_mcontext.gregs[libc::REG_RIP as usize];
        let address = *instruction as usize;
        if signal == libc::SIGBUS && info.si_code == libc::BUS_ADRERR && (handlers.skips_bus_error)(address) {
            // SAFETY: the processor has just fetched an instruction there.
            *instruction += unsafe { executable::instruction_length(address) } as i64;
            return;
        }
        // SAFETY: this installs no code. The default action takes effect when the handler returns.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        (handlers.report)(NAMES[signal as usize - 1], address);
        raise(signal);
    }

    HANDLERS.get_or_init(|| handlers);
    for signal in FAULTS {
        // SAFETY: all zeros is a valid action, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

pub fn raise(signal: i32) {
    // SAFETY: `raise` takes any number.
    unsafe { libc::raise(signal) };
}

/// Waits for a signal whose action is [`Action::Queue`].
pub fn next() -> i32 {
    loop {
        let take = |count: &AtomicU32| count.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1));
        if let Some(signal) = PENDING.iter().position(|count| take(count).is_ok()) {
            return signal as i32;
        }
        // SAFETY: the semaphore is initialized.
        unsafe { libc::sem_wait(ARRIVALS.raw()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queued_signal_is_picked_up() {
        let signal = number("USR1").unwrap();
        assert_eq!(signal, libc::SIGUSR1);
        assert_eq!(set_action(signal, Action::Queue), Some(Action::Default));
        raise(signal);
        assert_eq!(next(), signal);
        assert_eq!(set_action(signal, Action::Default), Some(Action::Queue));
    }

    #[test]
    fn faults_and_kill_cannot_be_handled() {
        for signal in [libc::SIGSEGV, libc::SIGKILL, 0, 99] {
            assert_eq!(set_action(signal, Action::Queue), None);
        }
    }
}
