//! The lines of a part that hold what traces say besides their calls.
//!
//! Kernels' names may be any text, so the lines of the breakdown hold JSON.

use std::io::{self, Write};

use serde_json::{from_str, to_string};

use crate::timeline::{
    Class, KernelTime, Pattern, Rank, RankTime, TraceMean, TraceSummary, UnsizedCause, Work,
    WorkTime,
};

pub fn write(traces: &TraceSummary, text: &mut Vec<u8>) -> io::Result<()> {
    let breakdown = &traces.breakdown;
    let counts = [
        ("traces", traces.count),
        ("merged-traces", traces.merged),
        ("jax-traces", traces.of_jax),
        ("lost-gemms", traces.lost_gemms),
        ("lost-kernels", traces.lost_kernels),
        ("breakdown", breakdown.traces),
    ];
    for (key, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        writeln!(text, "{key} {count}")?;
    }
    for (key, TraceMean { traces, sum }) in
        [("steps", traces.stated_steps), ("step-time", traces.step_time)]
    {
        if traces > 0 {
            writeln!(text, "{key} {traces} {sum}")?;
        }
    }
    for name in traces.devices.names() {
        writeln!(text, "gpu {name}")?;
    }
    for (cause, KernelTime { kernels, nanoseconds }) in traces.unsized_kernels() {
        writeln!(text, "unsized {} {kernels} {nanoseconds}", cause.name())?;
    }
    for (pattern, name) in Pattern::ALL {
        if let time @ 1.. = breakdown.pattern(pattern) {
            writeln!(text, "pattern {name} {time}")?;
        }
    }
    for sizes in &breakdown.attention_sizes {
        writeln!(text, "attention {}", to_string(sizes)?)?;
    }
    for (rank, time) in breakdown.ranks() {
        let sums = (time.gpus, time.unmarked_gpus, time.marked_steps, time.idle);
        match rank {
            Rank::Number(number) => writeln!(text, "rank {}", to_string(&(number, sums))?)?,
            Rank::File(name) => writeln!(text, "rank {}", to_string(&(name, sums))?)?,
        }
        for (Work { class, operator, kernel }, it) in &time.work {
            let row = (class.name(), &**operator, &**kernel, it.count, it.total, it.wall);
            writeln!(text, "time {}", to_string(&row)?)?;
        }
    }
    Ok(())
}

#[derive(Default)]
pub struct TraceLines {
    /// The rank of the last `rank` line, to which each `time` line belongs.
    rank: Option<Rank>,
}

impl TraceLines {
    /// `None` if no part has such a line.
    pub fn read(&mut self, key: &str, rest: &str, traces: &mut TraceSummary) -> Option<()> {
        let mean = |traces: &str, sum: &str| {
            Some(TraceMean { traces: traces.parse().ok()?, sum: sum.parse().ok()? })
        };
        match (key, &rest.split(' ').collect::<Vec<_>>()[..]) {
            ("traces", _) => traces.count = rest.parse().ok()?,
            ("merged-traces", _) => traces.merged = rest.parse().ok()?,
            ("jax-traces", _) => traces.of_jax = rest.parse().ok()?,
            ("lost-gemms", _) => traces.lost_gemms = rest.parse().ok()?,
            ("lost-kernels", _) => traces.lost_kernels = rest.parse().ok()?,
            ("breakdown", _) => traces.breakdown.traces = rest.parse().ok()?,
            ("steps", [count, sum]) => traces.stated_steps = mean(count, sum)?,
            ("step-time", [count, sum]) => traces.step_time = mean(count, sum)?,
            ("gpu", _) => traces.devices.add(&plain(rest)?),
            ("unsized", [name, kernels, time]) => {
                let cause = UnsizedCause::ALL.into_iter().find(|it| it.name() == *name)?;
                let (kernels, nanoseconds) = (kernels.parse().ok()?, time.parse().ok()?);
                traces.add_unsized(cause, KernelTime { kernels, nanoseconds });
            }
            ("pattern", [name, time]) => {
                let (pattern, _) = Pattern::ALL.into_iter().find(|it| it.1 == *name)?;
                traces.breakdown.add_pattern(pattern, time.parse().ok()?);
            }
            ("attention", _) => _ = traces.breakdown.attention_sizes.insert(from_str(rest).ok()?),
            ("rank", _) => {
                let (rank, (gpus, unmarked_gpus, marked_steps, idle)) = match from_str(rest) {
                    Ok((number, sums)) => (Rank::Number(number), sums),
                    Err(_) => from_str(rest).ok().and_then(|(name, sums): (String, _)| {
                        Some((Rank::File(plain(&name)?), sums))
                    })?,
                };
                let time =
                    RankTime { gpus, unmarked_gpus, marked_steps, idle, ..RankTime::default() };
                traces.breakdown.add_rank(self.rank.insert(rank), &time);
            }
            ("time", _) => {
                let (class, operator, kernel, count, total, wall): (&str, String, String, _, _, _) =
                    from_str(rest).ok()?;
                let class =
                    Class::ALL.into_iter().find(|&it| it.name() == class && it != Class::Idle)?;
                let work = Work {
                    class,
                    operator: plain(&operator)?.into(),
                    kernel: plain(&kernel)?.into(),
                };
                let time = RankTime {
                    work: [(work, WorkTime { count, total, wall })].into(),
                    ..RankTime::default()
                };
                traces.breakdown.add_rank(self.rank.as_ref()?, &time);
            }
            _ => return None,
        }
        Some(())
    }
}

/// `None` for text with control codes. It would reach the terminal, and no real part has any.
pub fn plain(text: &str) -> Option<String> {
    (!text.contains(char::is_control)).then(|| text.into())
}
