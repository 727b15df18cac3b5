//! What pipes and standard input need from the operating system.

use std::fs::File;
use std::io;

/// Standard input as a file of its own, without the standard library's buffer. It shares the
/// original's offset.
pub fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
    Ok(handle.into())
}

/// Lets a pipe's writer run ahead, instead of taking turns with us every 64 KiB. Failure costs
/// only speed, and is what anything but a pipe gives.
#[cfg(target_os = "linux")]
pub fn enlarge(file: &File) {
    use std::os::fd::AsRawFd;

    /// The most that Linux grants by default.
    const PIPE_BYTES: libc::c_int = 1 << 20;
    // SAFETY: the descriptor is open while `file` is borrowed, and neither call takes a pointer.
    unsafe {
        if libc::fcntl(file.as_raw_fd(), libc::F_GETPIPE_SZ) < PIPE_BYTES {
            libc::fcntl(file.as_raw_fd(), libc::F_SETPIPE_SZ, PIPE_BYTES);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn enlarge(_: &File) {}
