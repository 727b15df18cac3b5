//! Shares the ordered stages among identical workers.
//!
//! A batch is read, tallied by each bin and written, each in input order and by one worker at a time. The work
//! between those turns runs in parallel. A worker takes whichever turn is due and never waits while
//! it holds a batch, so a read that blocks on a live log holds up no row.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A turn at one stage, for the batch with this number.
pub enum Task<R, T, W, B> {
    Read(R, u64, B),
    Tally(usize, T, u64, B),
    Write(W, B),
}

pub struct Schedule<R, T, W, B> {
    state: Mutex<State<R, T, W, B>>,
    changed: Condvar,
}

struct State<R, T, W, B> {
    reader: Stage<R>,
    next_read: u64,
    /// Reading needs one of these, which bounds the batches in flight.
    spare: Vec<B>,
    tallies: Vec<Queue<T, B>>,
    writer: Queue<W, B>,
    sleepers: usize,
    stopped: bool,
}

/// What a stage works on, unless a worker has it, and how long workers have had it.
struct Stage<S> {
    idle: Option<S>,
    taken: Instant,
    held: Duration,
}

impl<S> Stage<S> {
    fn new(stage: S) -> Self {
        Self { idle: Some(stage), taken: Instant::now(), held: Duration::ZERO }
    }

    fn take(&mut self) -> Option<S> {
        self.idle.take().inspect(|_| self.taken = Instant::now())
    }

    fn put_back(&mut self, stage: S) {
        (self.idle, self.held) = (Some(stage), self.held + self.taken.elapsed());
    }
}

/// A stage, and the batches that wait for it.
struct Queue<S, B> {
    stage: Stage<S>,
    next: u64,
    waiting: BTreeMap<u64, B>,
}

impl<S, B> Queue<S, B> {
    fn new(stage: S) -> Self {
        Self { stage: Stage::new(stage), next: 0, waiting: BTreeMap::new() }
    }

    fn is_due(&self) -> bool {
        self.stage.idle.is_some() && self.waiting.contains_key(&self.next)
    }

    fn take(&mut self) -> Option<(S, u64, B)> {
        self.stage.idle.as_ref()?;
        let (number, batch) = self.waiting.remove_entry(&self.next)?;
        self.next += 1;
        Some((self.stage.take()?, number, batch))
    }
}

impl<R, T, W, B> State<R, T, W, B> {
    fn has_task(&self) -> bool {
        self.writer.is_due()
            || self.tallies.iter().any(Queue::is_due)
            || (self.reader.idle.is_some() && !self.spare.is_empty())
    }

    /// Later stages come first, so that rows leave before more is read.
    fn take_task(&mut self) -> Option<Task<R, T, W, B>> {
        if let Some((writer, _, batch)) = self.writer.take() {
            return Some(Task::Write(writer, batch));
        }
        for (place, queue) in self.tallies.iter_mut().enumerate().rev() {
            if let Some((tally, number, batch)) = queue.take() {
                return Some(Task::Tally(place, tally, number, batch));
            }
        }
        self.reader.idle.as_ref()?;
        let (batch, number) = (self.spare.pop()?, self.next_read);
        self.next_read += 1;
        Some(Task::Read(self.reader.take()?, number, batch))
    }
}

impl<R, T, W, B> Schedule<R, T, W, B> {
    pub fn new(reader: R, tallies: Vec<T>, writer: W, batches: Vec<B>) -> Self {
        let state = State {
            reader: Stage::new(reader),
            next_read: 0,
            spare: batches,
            tallies: tallies.into_iter().map(Queue::new).collect(),
            writer: Queue::new(writer),
            sleepers: 0,
            stopped: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits for a turn, and gives none once the run has been stopped.
    pub fn next_task(&self) -> Option<Task<R, T, W, B>> {
        let mut state = self.lock();
        while !state.stopped {
            if let Some(task) = state.take_task() {
                self.wake_if_due(state);
                return Some(task);
            }
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        None
    }

    pub fn return_reader(&self, reader: R) {
        let mut state = self.lock();
        state.reader.put_back(reader);
        self.wake_if_due(state);
    }

    pub fn return_tally(&self, place: usize, tally: T) {
        let mut state = self.lock();
        state.tallies[place].stage.put_back(tally);
        self.wake_if_due(state);
    }

    /// This and the two below wake no one, since their caller asks for a turn next.
    pub fn return_writer(&self, writer: W, batch: B) {
        let mut state = self.lock();
        state.writer.stage.put_back(writer);
        state.spare.push(batch);
    }

    pub fn queue_for_tally(&self, place: usize, number: u64, batch: B) {
        self.lock().tallies[place].waiting.insert(number, batch);
    }

    pub fn queue_for_writer(&self, number: u64, batch: B) {
        self.lock().writer.waiting.insert(number, batch);
    }

    /// Gives the time spent in each stage.
    pub fn stop(&self) -> Vec<Duration> {
        let mut state = self.lock();
        state.stopped = true;
        self.changed.notify_all();
        let tallies = state.tallies.iter().map(|queue| queue.stage.held);
        [state.reader.held].into_iter().chain(tallies).chain([state.writer.stage.held]).collect()
    }

    fn wake_if_due(&self, state: MutexGuard<'_, State<R, T, W, B>>) {
        let wanted = state.sleepers > 0 && state.has_task();
        drop(state);
        if wanted {
            self.changed.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<R, T, W, B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
