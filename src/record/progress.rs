//! How far the recording of each process has come, which the hook appends to a file of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Say;
use crate::query::{Diagnostic, Level};
use crate::text::printable;

const DEFAULT_STEPS: u32 = 3;
/// The first steps of a job compile, tune and allocate.
pub const WARM_UP_STEPS: u32 = 3;
/// Ranks that wait for each other write within moments. One that is this late may never do so.
const PATIENCE: Duration = Duration::from_secs(60);

const CUT_SHORT: &str =
    "the job ended while it was traced, so the trace has what ran until then, and no step time";

#[derive(Clone, Copy)]
pub struct Settings {
    pub steps: Option<u32>,
    /// The seconds for which a job with no optimizer works before it is traced.
    pub wait: f64,
}

/// In the order in which a process reaches them. It may skip some.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Started,
    Loaded,
    Imported,
    Working,
    HasOptimizer,
    Timing,
    Tracing,
    /// It has written its trace, and is timing more steps for that.
    Saved,
    Failed,
    /// It has written what it had traced when it exited.
    CutShort,
    Written,
}

const PHASE_NAMES: [(Phase, &str); 10] = [
    (Phase::Loaded, "loaded"),
    (Phase::Imported, "imported"),
    (Phase::Working, "working"),
    (Phase::HasOptimizer, "optimizer"),
    (Phase::Timing, "timing"),
    (Phase::Tracing, "tracing"),
    (Phase::Saved, "saved"),
    (Phase::Failed, "failed"),
    (Phase::CutShort, "cut-short"),
    (Phase::Written, "written"),
];

#[derive(Clone, Copy, Default, PartialEq)]
struct Process {
    phase: Phase,
    has_exited: bool,
}

pub struct HookProgress {
    hook: PathBuf,
    settings: Settings,
    /// The processes that have begun to work, by the names of their status files.
    processes: BTreeMap<OsString, Process>,
    /// The number of ranks that the launcher says it has started on this machine.
    ranks: u64,
    /// The furthest that any process has come, and what the user has been told.
    furthest: Phase,
    told: BTreeSet<String>,
    last_change: Instant,
}

impl Settings {
    pub(super) fn steps(self) -> u32 {
        self.steps.unwrap_or(DEFAULT_STEPS)
    }
}

/// How many steps a job must take. One lies between those that are timed and those that are traced, for
/// the profiler to start up.
fn needed_steps(steps: u32) -> u64 {
    u64::from(WARM_UP_STEPS) + 2 * u64::from(steps) + 1
}

impl HookProgress {
    pub fn new(hook: &Path, settings: Settings) -> Self {
        Self {
            hook: hook.into(),
            settings,
            processes: BTreeMap::new(),
            ranks: 1,
            furthest: Phase::Started,
            told: BTreeSet::new(),
            last_change: Instant::now(),
        }
    }

    /// Says what is being waited for, and any other news.
    pub fn read(&mut self, say: Say<'_>) {
        let mut news = self.read_files();
        news.extend(self.waiting_for().map(|words| (Level::Note, words)));
        self.tell(news, say);
    }

    /// Says the last news, and what is missing from the recording.
    pub fn read_last(&mut self, say: Say<'_>) {
        let mut news = self.read_files();
        news.extend(self.shortfall().map(|words| (Level::Warning, words)));
        self.tell(news, say);
    }

    /// Says each piece of news once, however many ranks have it.
    fn tell(&mut self, mut news: Vec<(Level, String)>, say: Say<'_>) {
        news.retain(|(_, words)| self.told.insert(words.clone()));
        news.into_iter().for_each(|(level, words)| say(Diagnostic::new(level, words)));
    }

    fn read_files(&mut self) -> Vec<(Level, String)> {
        let mut news = Vec::new();
        // Every worker of a job reaches the first two phases, so one empty file stands for each.
        for (phase, name) in &PHASE_NAMES[..2] {
            if self.furthest < *phase && self.hook.join(name).exists() {
                self.furthest = *phase;
            }
        }
        for file in fs::read_dir(self.hook.join("status")).into_iter().flatten().flatten() {
            // A name that starts with a dot is that of a trace which is being written.
            let name = file.file_name();
            let known = self.processes.get(&name).copied().unwrap_or_default();
            if !name.as_encoded_bytes().starts_with(b".") && known.is_active() {
                let process = self.read_process(&file.path(), &mut news);
                if process != known {
                    self.processes.insert(name, process);
                    self.last_change = Instant::now();
                }
                self.furthest = self.furthest.max(process.phase);
            }
        }
        news
    }

    fn read_process(&mut self, file: &Path, news: &mut Vec<(Level, String)>) -> Process {
        let mut process = Process::default();
        let text = fs::read_to_string(file).unwrap_or_default();
        for line in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let phase = PHASE_NAMES.iter().find(|(_, name)| line["phase"] == *name);
            process.phase = phase.map_or(process.phase, |&(phase, _)| phase);
            process.has_exited |= line["phase"] == "exited";
            self.ranks = self.ranks.max(line["ranks"].as_u64().unwrap_or(1));
            match (process.phase, printable(line["detail"].as_str().unwrap_or("").as_bytes())) {
                (Phase::CutShort, _) => news.push((Level::Warning, CUT_SHORT.into())),
                (_, detail) if detail.is_empty() => {}
                (Phase::Failed, cause) => {
                    news.push((Level::Warning, format!("a process is not recorded: {cause}")))
                }
                (_, detail) => news.push((Level::Note, detail)),
            }
        }
        process
    }

    fn waiting_for(&self) -> Option<String> {
        let (steps, wait) = (self.settings.steps(), self.settings.wait);
        Some(match self.furthest {
            Phase::Started | Phase::Loaded => {
                "waiting for the job to import PyTorch or JAX; any other program needs --log".into()
            }
            Phase::Imported => "waiting for the job to make an optimizer, or to run a model".into(),
            Phase::Working => {
                format!(
                    "no optimizer of PyTorch's marks the steps, so the job is traced once it has worked for {wait} s; a server needs requests for that"
                )
            }
            Phase::HasOptimizer => "waiting for the optimizer's first step".into(),
            Phase::Timing => format!(
                "waiting for {} steps: after a warm-up, {steps} are timed and {steps} traced",
                needed_steps(steps)
            ),
            Phase::Tracing | Phase::Saved => "tracing, and waiting for each rank to write".into(),
            Phase::Failed | Phase::CutShort | Phase::Written => return None,
        })
    }

    fn count(&self, is_counted: impl Fn(&Process) -> bool) -> u64 {
        self.processes.values().filter(|it| is_counted(it)).count() as u64
    }

    pub fn traces(&self) -> u64 {
        self.count(|it| matches!(it.phase, Phase::Saved | Phase::CutShort | Phase::Written))
    }

    /// Whether there is a trace, and no other is worth waiting for.
    pub fn is_complete(&self) -> bool {
        let is_tracing = self.count(|it| it.is_active() && it.phase >= Phase::Tracing) > 0;
        // After a process that was cut short the job is about to end, with a status of its own.
        let is_missing = self.count(|it| it.is_active() || it.phase == Phase::CutShort) > 0
            || self.count(|_| true) < self.ranks;
        let patience = PATIENCE.saturating_add(Duration::from_secs(self.settings.wait as u64));
        self.traces() > 0 && !is_tracing && (!is_missing || self.last_change.elapsed() > patience)
    }

    /// Why there is no trace, or none of some ranks, and what to try.
    fn shortfall(&self) -> Option<String> {
        let (traces, steps) = (self.traces(), self.settings.steps());
        let ranks = self.ranks.max(self.count(|it| it.phase >= Phase::Timing));
        let cause = match self.furthest {
            _ if traces > 0 => {
                return (traces < ranks).then(|| format!("the recording has only {traces} of {ranks} ranks"));
            }
            Phase::Started => {
                "no Python 3.9 or later loaded the hook. It needs PYTHONPATH, which a script, a container or \
                 python -I can drop. For a program that is neither PyTorch nor JAX, use --log"
                    .into()
            }
            Phase::Loaded => "the job imported neither PyTorch nor JAX; to record its calls of BLAS, use --log".into(),
            Phase::Imported => {
                "the job was not seen to run a model or an optimizer; if it is very short, use --wait 0 or --log".into()
            }
            Phase::Working => {
                let wait = self.settings.wait;
                format!("the job ended before it had worked for {wait} s and a few steps; try --wait 0, or give it more work")
            }
            Phase::HasOptimizer => "the job ended before its optimizer's first step".into(),
            Phase::Timing => format!(
                "the job ended before any step was traced. It needs {} steps, or {} with --steps 1, after \
                 the last that compiles or captures a graph",
                needed_steps(steps),
                needed_steps(1)
            ),
            Phase::Tracing => "the job was killed, or did no more work, while it was traced".into(),
            Phase::Saved | Phase::Failed | Phase::CutShort | Phase::Written => "the warning above has the cause".into(),
        };
        Some(format!("nothing was recorded: {cause}"))
    }
}

impl Process {
    fn is_active(&self) -> bool {
        !self.has_exited && self.phase < Phase::Failed
    }
}
