//! Reads and writes that wait for a pipe even if it is non-blocking, as some launchers leave it.
//! The flag is shared with the launcher, so it cannot simply be cleared.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

pub fn read(file: impl AsFd, buffer: &mut [u8]) -> io::Result<usize> {
    when_ready(&file, PollFlags::IN, || rustix::io::read(&file, &mut *buffer))
}

pub fn write_all(file: impl AsFd, mut text: &[u8]) -> io::Result<()> {
    while !text.is_empty() {
        match when_ready(&file, PollFlags::OUT, || rustix::io::write(&file, text))? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            len => text = &text[len..],
        }
    }
    Ok(())
}

/// Whether nothing arrives in a pipe, and it stays open, for the whole of `time`.
pub fn is_silent_for(pipe: impl AsFd, time: Duration) -> bool {
    poll(&mut [PollFd::new(&pipe, PollFlags::IN)], time.try_into().ok().as_ref()) == Ok(0)
}

fn when_ready(
    file: &impl AsFd,
    readiness: PollFlags,
    mut transfer: impl FnMut() -> Result<usize, Errno>,
) -> io::Result<usize> {
    loop {
        let waited = match transfer() {
            Err(Errno::AGAIN) => poll(&mut [PollFd::new(file, readiness)], None),
            Err(Errno::INTR) => continue,
            done => return Ok(done?),
        };
        if waited != Err(Errno::INTR) {
            waited?;
        }
    }
}
