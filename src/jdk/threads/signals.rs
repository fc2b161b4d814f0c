//! Delivers signals to their Java handlers, and answers SIGQUIT with a dump of all threads.

use std::io::{self, Write};

use super::{lifecycle, thread_states};
use crate::arguments;
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{names, native};
use crate::platform::signals::{self, Action};
use crate::runtime::{Method, Native, Result, Thread};

/// By the numbers that `Signal.handle0` gives them.
const ACTIONS: [Action; 3] = [Action::Default, Action::Ignore, Action::Queue];

/// The natives of `jdk.internal.misc.Signal`.
pub fn natives(method: &'static Method) -> Option<Native> {
    Some(match names(method) {
        ("jdk/internal/misc/Signal", "findSignal0") => {
            native!(|_, name: String| Ok(signals::number(&name).unwrap_or(-1)))
        }
        ("jdk/internal/misc/Signal", "handle0") => native!(|_, signal: i32, action: i64| {
            let action = ACTIONS.get(action as usize).filter(|_| is_for_the_program(signal));
            let former = action.and_then(|&action| signals::set_action(signal, action));
            Ok(ACTIONS.iter().position(|&action| Some(action) == former).map_or(-1, |number| number as i64))
        }),
        ("jdk/internal/misc/Signal", "raise0") => native!(|_, signal: i32| {
            signals::raise(signal);
            Ok(())
        }),
        _ => return None,
    })
}

fn is_for_the_program(signal: i32) -> bool {
    signal != signals::QUIT && !(jdk().launch.flags.leaves_signals_alone && signals::SHUTDOWN.contains(&signal))
}

/// Sets the actions that hold before any program has asked for its own.
pub fn prepare() {
    signals::absorb_write_failures();
    if !jdk().launch.flags.leaves_signals_alone {
        signals::set_action(signals::QUIT, Action::Queue);
    }
}

/// The thread joins the VM only while it delivers a signal, so that start-up need not wait for it.
pub fn dispatch_forever() -> ! {
    loop {
        let signal = signals::next();
        let Some(group) = lifecycle::main_group() else { continue };
        if let Ok(thread) = Thread::attach() {
            let adopted = lifecycle::adopt(thread, group, Some("Signal Dispatcher"), true);
            lifecycle::retire(thread, adopted.and_then(|()| deliver(thread, signal)));
            // SAFETY: this is the last use of the record.
            unsafe { thread.detach() };
        }
    }
}

fn deliver(thread: &'static Thread, signal: i32) -> Result<()> {
    if signal == signals::QUIT {
        let dump = thread_states::dump(thread);
        // With nobody reading, there is nobody to tell.
        let _ = thread.blocking(|| io::stdout().write_all(dump.as_bytes()));
        return Ok(());
    }
    thread.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", arguments![signal]).map(drop)
}
