//! The command's allocator, which is the system's but for its last words. Rust aborts a process that
//! runs out of memory, as under `ulimit -v`; gemmx ends with a message and status 2.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io;

const MESSAGE: &[u8] =
    b"gemmx: error: out of memory; raise ulimit -v, lower -j, or choose fewer --columns\n";

struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

// SAFETY: each function passes its arguments to `System`, and returns its result or never returns.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and `memory` came from `System`.
        or_exit(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and `memory` came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[inline]
fn or_exit(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        _ = rustix::io::write(io::stderr(), MESSAGE);
        // SAFETY: it ends the process at once, and runs no code that could allocate.
        unsafe { libc::_exit(2) }
    }
    memory
}
