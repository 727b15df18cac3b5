//! Shares the ordered stages among identical workers.
//!
//! Each ordered stage takes the batches in input order, and is run by one worker at a time. An idle
//! worker runs the last stage that has a batch ready, and never waits while it holds a batch. So
//! rows are written even while a read blocks on a live log.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A stage to run, on the batch with this sequence number.
pub enum Task<R, S, B> {
    Read(R, u64, B),
    /// One of the stages after reading, with its index.
    Stage(usize, S, u64, B),
}

pub struct Schedule<R, S, B> {
    state: Mutex<State<R, S, B>>,
    changed: Condvar,
}

struct State<R, S, B> {
    /// A stage is `None` while a worker runs it, and permanently once it has ended or failed.
    reader: Option<R>,
    is_reading: bool,
    next_read: u64,
    /// Free batches. Each read takes one, which bounds the number in flight.
    free: Vec<B>,
    queues: Vec<Queue<S, B>>,
    workers: usize,
    sleepers: usize,
    is_stopped: bool,
}

/// A stage, and the batches that wait for it.
struct Queue<S, B> {
    stage: Option<S>,
    next: u64,
    waiting: BTreeMap<u64, B>,
}

impl<R, S, B> State<R, S, B> {
    /// The index of the last stage that can run now, not counting the reader.
    fn ready_stage(&self) -> Option<usize> {
        self.queues.iter().rposition(|it| it.stage.is_some() && it.waiting.contains_key(&it.next))
    }

    fn can_read(&self) -> bool {
        self.reader.is_some() && !self.free.is_empty()
    }

    fn take_task(&mut self) -> Option<Task<R, S, B>> {
        if let Some(index) = self.ready_stage() {
            let queue = &mut self.queues[index];
            let (number, batch) = queue.waiting.pop_first()?;
            queue.next += 1;
            return Some(Task::Stage(index, queue.stage.take()?, number, batch));
        } else if !self.can_read() {
            return None;
        }
        (self.is_reading, self.next_read) = (true, self.next_read + 1);
        Some(Task::Read(self.reader.take()?, self.next_read - 1, self.free.pop()?))
    }
}

impl<R, S, B> Schedule<R, S, B> {
    pub fn new(reader: R, stages: Vec<S>, free: Vec<B>, workers: usize) -> Self {
        let queue = |stage| Queue { stage: Some(stage), next: 0, waiting: BTreeMap::new() };
        let state = State {
            reader: Some(reader),
            is_reading: false,
            next_read: 0,
            free,
            queues: stages.into_iter().map(queue).collect(),
            workers,
            sleepers: 0,
            is_stopped: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits for a task, and meanwhile calls `spare_work` until that returns false. Returns `None` once
    /// the run has been stopped.
    pub fn next_task(&self, mut spare_work: impl FnMut() -> bool) -> Option<Task<R, S, B>> {
        let (mut state, mut may_have_spare_work) = (self.lock(), true);
        while !state.is_stopped {
            if let Some(task) = state.take_task() {
                self.wake_one_if_needed(state);
                return Some(task);
            } else if may_have_spare_work {
                drop(state);
                may_have_spare_work = spare_work();
                state = self.lock();
                continue;
            }
            may_have_spare_work = true;
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        None
    }

    /// Hands the reader back after a read. `None` means that there is nothing more to read.
    pub fn return_reader(&self, reader: Option<R>) {
        let mut state = self.lock();
        (state.reader, state.is_reading) = (reader, false);
        self.wake_one_if_needed(state);
    }

    /// Hands a stage back for another worker to run, while the caller continues with the batch.
    pub fn return_stage(&self, index: usize, stage: S) {
        let mut state = self.lock();
        state.queues[index].stage = Some(stage);
        self.wake_one_if_needed(state);
    }

    /// Queues a batch for a stage. Wakes no worker, since the caller asks for a task next.
    pub fn enqueue(&self, index: usize, number: u64, batch: B) {
        self.lock().queues[index].waiting.insert(number, batch);
    }

    /// Hands back the last stage, and frees its batch. Like `enqueue`, wakes no worker.
    pub fn recycle(&self, index: usize, stage: S, batch: B) {
        let mut state = self.lock();
        state.queues[index].stage = Some(stage);
        state.free.push(batch);
    }

    /// Must be called by each worker as it leaves.
    pub fn leave(&self) {
        self.lock().workers -= 1;
        self.changed.notify_all();
    }

    /// Stops the workers and waits for them, except one in a read, which may block on a pipe.
    pub fn stop(&self) {
        let mut state = self.lock();
        state.is_stopped = true;
        self.changed.notify_all();
        drop(self.changed.wait_while(state, |it| it.workers > usize::from(it.is_reading)));
    }

    fn wake_one_if_needed(&self, state: MutexGuard<'_, State<R, S, B>>) {
        let is_needed = state.sleepers > 0 && (state.ready_stage().is_some() || state.can_read());
        drop(state);
        if is_needed {
            self.changed.notify_one();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<R, S, B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
