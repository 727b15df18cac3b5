//! Shares three ordered stages among identical workers.
//!
//! A batch is read, tallied and written, each in input order and by one worker at a time. The work
//! between those turns runs in parallel. A worker takes whichever turn is due and never waits while
//! it holds a batch, so a read that blocks on a live log holds up no row.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A turn at one stage, for the batch with this number.
pub enum Turn<R, T, W, B> {
    Read(R, u64, B),
    Tally(T, u64, B),
    Write(W, B),
}

pub struct Schedule<R, T, W, B> {
    state: Mutex<State<R, T, W, B>>,
    changed: Condvar,
}

struct State<R, T, W, B> {
    reader: Option<R>,
    next_read: u64,
    /// Reading needs one of these, which bounds the batches in flight.
    spare: Vec<B>,
    tally: Queue<T, B>,
    writer: Queue<W, B>,
    sleepers: usize,
    stopped: bool,
}

/// A stage, unless a worker has it, and the batches that wait for it.
struct Queue<S, B> {
    stage: Option<S>,
    next: u64,
    waiting: BTreeMap<u64, B>,
}

impl<S, B> Queue<S, B> {
    fn new(stage: S) -> Self {
        Self { stage: Some(stage), next: 0, waiting: BTreeMap::new() }
    }

    fn is_due(&self) -> bool {
        self.stage.is_some() && self.waiting.contains_key(&self.next)
    }

    fn take(&mut self) -> Option<(S, u64, B)> {
        self.stage.as_ref()?;
        let (number, batch) = self.waiting.remove_entry(&self.next)?;
        self.next += 1;
        Some((self.stage.take()?, number, batch))
    }
}

impl<R, T, W, B> State<R, T, W, B> {
    fn has_turn(&self) -> bool {
        self.writer.is_due()
            || self.tally.is_due()
            || (self.reader.is_some() && !self.spare.is_empty())
    }

    /// Later stages come first, so that rows leave before more is read.
    fn take_turn(&mut self) -> Option<Turn<R, T, W, B>> {
        if let Some((writer, _, batch)) = self.writer.take() {
            return Some(Turn::Write(writer, batch));
        }
        if let Some((tally, number, batch)) = self.tally.take() {
            return Some(Turn::Tally(tally, number, batch));
        }
        self.reader.as_ref()?;
        let (batch, number) = (self.spare.pop()?, self.next_read);
        self.next_read += 1;
        Some(Turn::Read(self.reader.take()?, number, batch))
    }
}

impl<R, T, W, B> Schedule<R, T, W, B> {
    pub fn new(reader: R, tally: T, writer: W, batches: Vec<B>) -> Self {
        let state = State {
            reader: Some(reader),
            next_read: 0,
            spare: batches,
            tally: Queue::new(tally),
            writer: Queue::new(writer),
            sleepers: 0,
            stopped: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits for a turn, and gives none once the run has been stopped.
    pub fn next_turn(&self) -> Option<Turn<R, T, W, B>> {
        let mut state = self.lock();
        while !state.stopped {
            if let Some(turn) = state.take_turn() {
                self.wake_if_due(state);
                return Some(turn);
            }
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        None
    }

    pub fn return_reader(&self, reader: R) {
        let mut state = self.lock();
        state.reader = Some(reader);
        self.wake_if_due(state);
    }

    pub fn return_tally(&self, tally: T) {
        let mut state = self.lock();
        state.tally.stage = Some(tally);
        self.wake_if_due(state);
    }

    /// This and the two below wake no one, since their caller asks for a turn next.
    pub fn return_writer(&self, writer: W, batch: B) {
        let mut state = self.lock();
        state.writer.stage = Some(writer);
        state.spare.push(batch);
    }

    pub fn queue_for_tally(&self, number: u64, batch: B) {
        self.lock().tally.waiting.insert(number, batch);
    }

    pub fn queue_for_writer(&self, number: u64, batch: B) {
        self.lock().writer.waiting.insert(number, batch);
    }

    pub fn stop(&self) {
        self.lock().stopped = true;
        self.changed.notify_all();
    }

    fn wake_if_due(&self, state: MutexGuard<'_, State<R, T, W, B>>) {
        let wanted = state.sleepers > 0 && state.has_turn();
        drop(state);
        if wanted {
            self.changed.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<R, T, W, B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
