//! The `.xplane.pb` of JAX's profiler, read into a [timeline](crate::timeline).
//!
//! Its kernels name instructions of the compiled programs, which the file has too. Each table of names
//! follows the events that use it, so the file is held until it has ended.

mod command_buffer;
mod kernels;
mod messages;
mod plane;
mod product;
mod profile;
mod program;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;

use self::profile::Fault;
use super::shared::backlog::Backlog;
use crate::gemm::Source;
use crate::input::FindCut;
use crate::parse::{Fed, InputContext, InputKind, InputReader, ParseStats, Sink};
use crate::timeline::Names;

/// No message of protobuf may be longer.
const MAX_BYTES: usize = if cfg!(test) { 1 << 20 } else { i32::MAX as usize };

/// Whether `text` starts with a plane, whose name is its first member, or follows its number.
pub fn is_profile(text: &[u8]) -> bool {
    fn after_number(mut text: &[u8]) -> Option<&[u8]> {
        prost::decode_length_delimiter(&mut text).ok().map(|_| text)
    }
    let plane = text.strip_prefix(b"\x0a").and_then(after_number);
    let members = plane.and_then(|it| it.strip_prefix(b"\x08").map_or(plane, after_number));
    let name = members.and_then(|it| after_number(it.strip_prefix(b"\x12")?)).unwrap_or_default();
    ["/host:", "/device:", "Task Environment"].iter().any(|it| name.starts_with(it.as_bytes()))
}

pub struct ProfileReader {
    input: InputContext,
    /// `None` once it has been read, or refused.
    file: Option<Vec<u8>>,
    names: Names,
    backlog: Backlog,
}

impl ProfileReader {
    pub fn new(input: InputContext) -> Self {
        Self { input, file: Some(Vec::new()), names: Names::default(), backlog: Backlog::default() }
    }
}

impl InputReader for ProfileReader {
    fn kind(&self) -> Option<InputKind> {
        Some(InputKind::Trace)
    }

    fn find_cut(&self) -> FindCut {
        |text, start, _, _| (text.len() > start).then_some(text.len())
    }

    fn feed(&mut self, text: &[u8], range: Range<usize>, _: &mut dyn Sink) -> Fed {
        if self.file.take_if(|file| file.len() + range.len() > MAX_BYTES).is_some() {
            self.backlog.refuse(Fault::Size);
        }
        self.file.iter_mut().for_each(|file| file.extend_from_slice(&text[range.clone()]));
        let mut stats = ParseStats::default();
        stats.bytes = range.len() as u64;
        Fed::Parsed(stats.into())
    }

    fn next_batch(
        &mut self,
        has_ended: bool,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        if has_ended && let Some(file) = self.file.take() {
            match profile::read(file.into(), &mut self.names, &self.input) {
                Ok(outcome) => {
                    let mut stats = ParseStats::default();
                    if self.input.options.sources.has(Source::XlaProfile) {
                        stats.traces = outcome.summary;
                    }
                    self.backlog.add_stats(stats);
                    self.backlog
                        .add_calls(outcome.calls.into_iter().map(|call| (call, 0)).collect());
                }
                Err(fault) => self.backlog.refuse(fault),
            }
        }
        self.backlog.next_batch(&self.names, &self.input, sink)
    }
}
