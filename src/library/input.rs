//! What a query reads.

use std::fmt;
use std::io::{self, Cursor, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};

use crate::input::{self, Origin};

const BLOCK_BYTES: usize = 256 << 10;

/// A file, a directory or a reader. Any path converts to one.
///
/// Each may hold a log, a table or partial results, and may be compressed.
pub struct Input<'a> {
    name: PathBuf,
    reader: Option<Box<dyn Read + 'a>>,
}

impl<'a> Input<'a> {
    /// The bytes of `reader`. Its `name` appears in diagnostics and in the `file` column.
    pub fn reader(name: impl Into<PathBuf>, reader: impl Read + 'a) -> Self {
        Self { name: name.into(), reader: Some(Box::new(reader)) }
    }

    /// The input for the workers, and the feeder of its reader. A reader may borrow, or be unable to
    /// change threads, so it stays on the caller's thread and its bytes cross a channel.
    pub(super) fn split(self) -> (input::Input, Option<Feeder<'a>>) {
        let mut input = input::Input::from(Origin::Path(self.name));
        let feeder = self.reader.map(|reader| {
            let (sender, blocks) = mpsc::sync_channel(2);
            input.reader = Some(Box::new(ChannelReader { blocks, block: Cursor::default() }));
            Feeder { reader, sender }
        });
        (input, feeder)
    }
}

impl<P: AsRef<Path>> From<P> for Input<'_> {
    fn from(path: P) -> Self {
        Self { name: path.as_ref().into(), reader: None }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

pub(super) struct Feeder<'a> {
    reader: Box<dyn Read + 'a>,
    sender: SyncSender<io::Result<Vec<u8>>>,
}

impl Feeder<'_> {
    /// Sends the reader's bytes until they end, or until the run wants no more of them. It breaks if
    /// the reader fails.
    pub fn feed(mut self) -> ControlFlow<()> {
        let mut buffer = vec![0; BLOCK_BYTES];
        loop {
            let block = match self.reader.read(&mut buffer) {
                Ok(0) => return ControlFlow::Continue(()),
                Ok(len) => buffer[..len].to_vec(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => match self.sender.send(Err(error)) {
                    Ok(()) => return ControlFlow::Break(()),
                    Err(_) => return ControlFlow::Continue(()),
                },
            };
            if self.sender.send(Ok(block)).is_err() {
                return ControlFlow::Continue(());
            }
        }
    }
}

struct ChannelReader {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
}

impl Read for ChannelReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 {
            self.block = Cursor::new(self.blocks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.block.read(buffer)
    }
}
