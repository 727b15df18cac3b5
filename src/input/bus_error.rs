//! Survives the loss of a mapped file's pages, which would otherwise end the process with SIGBUS.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};
use std::sync::{LazyLock, OnceLock};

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

/// The handler that ours replaced. It is usually Rust's own, which reports stack overflows.
static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Installs the handler on the first call. If that fails, no file may be mapped.
pub fn is_handled() -> bool {
    static IS_HANDLED: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that
        // `SA_SIGINFO` calls for.
        unsafe {
            let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = on_bus_error as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, ptr::null(), &mut previous) == 0
                && PREVIOUS_ACTION.set(previous).is_ok()
                && libc::sigaction(libc::SIGBUS, &action, ptr::null_mut()) == 0
        }
    });
    *IS_HANDLED
}

/// Calls `read` with the mapped bytes. If the file is truncated or its device fails meanwhile,
/// they all turn to zeros, and the result is `None`. Calls must not be nested.
pub fn guarded<T>(map: &Mmap, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    /// Clears `WATCHED` even if `read` panics, since the addresses may then be reused.
    struct EndWatch;
    impl Drop for EndWatch {
        fn drop(&mut self) {
            WATCHED.with(|watched| watched.len.store(0, Relaxed));
        }
    }
    let offset_in_page = map.as_ptr().addr() % rustix::param::page_size();
    WATCHED.with(|watched| {
        let _end_watch = EndWatch;
        watched.lost.store(false, Relaxed);
        watched.start.store(map.as_ptr().addr() - offset_in_page, Relaxed);
        watched.len.store(offset_in_page + map.len(), Relaxed);
        compiler_fence(SeqCst);
        let result = read(map);
        compiler_fence(SeqCst);
        (!watched.lost.load(Relaxed)).then_some(result)
    })
}

extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, which for SIGBUS holds an address.
    let (address, was_sent) = unsafe { ((*info).si_addr().addr(), (*info).si_code <= 0) };
    let is_ours = WATCHED.with(|watched| {
        let (start, len) = (watched.start.load(Relaxed), watched.len.load(Relaxed));
        watched.lost.store(true, Relaxed);
        address.wrapping_sub(start) < len && replace_with_zeros(start, len)
    });
    if let Some(previous) = PREVIOUS_ACTION.get().filter(|_| !is_ours) {
        // SAFETY: both calls are allowed in a handler, and `previous` came from the kernel. A fault
        // reaches that handler when its instruction runs again; a sent signal has to be repeated.
        unsafe {
            libc::sigaction(libc::SIGBUS, previous, ptr::null_mut());
            if was_sent {
                libc::raise(libc::SIGBUS);
            }
        }
    }
}

fn replace_with_zeros(start: usize, len: usize) -> bool {
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the range is exactly one map, which `guarded` has borrowed on this thread. It stays
    // readable, and its owner unmaps it as before.
    unsafe { libc::mmap(start as *mut _, len, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
}

#[test]
fn a_panic_ends_the_watch() {
    let map = memmap2::MmapMut::map_anon(100).and_then(|map| map.make_read_only()).unwrap();
    std::panic::catch_unwind(|| guarded(&map, |_| panic!())).unwrap_err();
    assert_eq!(WATCHED.with(|watched| watched.len.load(Relaxed)), 0);
}
