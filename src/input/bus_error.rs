//! Survives the loss of a mapped file's pages, which would otherwise end the process with SIGBUS.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};

use memmap2::Mmap;

/// The pages that this thread is reading, and whether they have been lost.
struct Watched {
    start: AtomicUsize,
    len: AtomicUsize,
    lost: AtomicBool,
}

thread_local! {
    // Constant and without a destructor, so that a signal handler may use it.
    static WATCHED: Watched = const {
        Watched { start: AtomicUsize::new(0), len: AtomicUsize::new(0), lost: AtomicBool::new(false) }
    };
}

/// Calls `read` with the mapped bytes. If the file is truncated or its device fails meanwhile,
/// they all turn to zeros, and nothing is returned. Calls must not be nested.
pub fn guarded<T>(map: &Mmap, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    static PAGE_BYTES: LazyLock<usize> = LazyLock::new(|| {
        install_handler();
        rustix::param::page_size()
    });
    let before = map.as_ptr().addr() % *PAGE_BYTES;
    WATCHED.with(|watched| {
        watched.start.store(map.as_ptr().addr() - before, Relaxed);
        watched.len.store(before + map.len(), Relaxed);
        compiler_fence(SeqCst);
        let result = read(map);
        compiler_fence(SeqCst);
        watched.len.store(0, Relaxed);
        (!watched.lost.swap(false, Relaxed)).then_some(result)
    })
}

fn install_handler() {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the form that `SA_SIGINFO`
    // calls for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, which for SIGBUS holds an address.
    let address = unsafe { (*info).si_addr() }.addr();
    let mended = WATCHED.with(|watched| {
        let (start, len) = (watched.start.load(Relaxed), watched.len.load(Relaxed));
        watched.lost.store(true, Relaxed);
        address.wrapping_sub(start) < len && replace_with_zeros(start, len)
    });
    if !mended {
        // SAFETY: both calls are allowed in a handler. The fault is not ours, so it stays fatal.
        unsafe {
            libc::signal(libc::SIGBUS, libc::SIG_DFL);
            libc::raise(libc::SIGBUS);
        }
    }
}

fn replace_with_zeros(start: usize, len: usize) -> bool {
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the range is exactly one map, which `guarded` has borrowed on this thread. It stays
    // readable, and its owner unmaps it as before.
    unsafe { libc::mmap(start as *mut _, len, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
}
