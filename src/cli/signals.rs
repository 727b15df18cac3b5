//! How the command treats signals. The Rust library leaves them alone.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// Makes a write beyond `ulimit -f` fail like any other write, instead of killing the process.
pub fn ignore_file_size_limit() {
    set_handler(libc::SIGXFSZ, libc::SIG_IGN);
}

/// Runs `work`, and only then delivers any signal that would have interrupted it. A signal mask
/// would not do, since it covers only one thread.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    static PENDING: AtomicI32 = AtomicI32::new(0);
    extern "C" fn record(signal: c_int) {
        PENDING.store(signal, SeqCst);
    }
    let earlier = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT]
        .map(|signal| (signal, set_handler(signal, record as *const () as libc::sighandler_t)));
    let result = work();
    earlier.into_iter().for_each(|(signal, handler)| _ = set_handler(signal, handler));
    if let signal @ 1.. = PENDING.swap(0, SeqCst) {
        // SAFETY: sending a signal to this process touches no memory.
        unsafe { libc::raise(signal) };
    }
    result
}

/// Returns the handler that was replaced.
fn set_handler(signal: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the callers pass `SIG_IGN`, a handler that only stores to an atomic, or the earlier
    // handler of the same signal.
    unsafe { libc::signal(signal, handler) }
}
