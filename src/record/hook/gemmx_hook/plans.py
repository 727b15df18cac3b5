"""When a job's steps are timed, and which are traced."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Generator

from .framework import Trace
from .recorder import Plan, Recorder

# A job with no optimizer is traced for about this many seconds of its work, and at most this many steps.
SHORT_WHILE = 1.0
MAX_STEPS = 50
MAX_TIMED_STEPS = 1000
# Its steps are alike if their mean is within this share of their median.
STEADINESS = 0.1

UNSTEADY = "the steps differ too much to give a step time; --step-ms takes one"


def training(recorder: Recorder) -> Plan:
    """It starts when the first step has ended."""
    steps = recorder.settings.steps
    recorder.report("timing")
    recorder.framework.prepare_clock()
    for _ in range(recorder.settings.warm_up_steps - 1):
        yield
    clock = recorder.framework.start_clock(steps)
    for _ in range(steps):
        yield
        clock.mark()
    step_seconds = statistics.fmean(clock.durations())
    trace = yield from trace_steps(recorder, steps, step_seconds)
    # The first steps after a compilation are slow, and a few short ones are noisy. To time more before the
    # trace would lose short jobs, and would have the ranks trace different steps.
    if trace and steps * step_seconds < SHORT_WHILE and not recorder.settings.are_steps_given:
        for _ in range(recorder.settings.warm_up_steps):
            yield
        clock, end_time = recorder.framework.start_clock(MAX_TIMED_STEPS), time.monotonic() + SHORT_WHILE
        while time.monotonic() < end_time:
            yield
            clock.mark()
        # The longest may have an evaluation or a checkpoint.
        if len(durations := sorted(clock.durations())[:-1]) > steps:
            trace.restate(statistics.fmean(durations))
    recorder.end()


def inference(recorder: Recorder, start_time: float) -> Plan:
    """Takes each call of a model for a step, and times those up to `start_time`, or a while longer if they differ."""
    settings = recorder.settings
    recorder.framework.prepare_clock()
    yield
    clock = recorder.framework.start_clock(max(MAX_STEPS, settings.steps))
    timed_steps = 0
    for end_time in (start_time + settings.wait * share for share in (0, 0.25, 0.5, 1)):
        while time.monotonic() < end_time or timed_steps < settings.steps:
            yield
            timed_steps += 1
            clock.mark()
        durations = clock.durations()
        mean, median = statistics.fmean(durations), statistics.median(durations)
        # Neither a cold start nor a server's wait for requests is part of a step.
        if is_steady := abs(mean - median) <= STEADINESS * median:
            break
    steps = settings.steps
    if not settings.are_steps_given:
        steps = max(steps, min(MAX_STEPS, math.ceil(SHORT_WHILE / mean)))
    yield from trace_steps(recorder, steps, mean if is_steady else None)
    recorder.end("" if is_steady else UNSTEADY)


def trace_steps(recorder: Recorder, steps: int, step_seconds: float | None) -> Generator[None, None, Trace | None]:
    recorder.framework.prepare_trace()
    yield
    recorder.start_trace()
    for step in range(steps):
        recorder.traced_steps = step
        yield
    return recorder.save_trace("saved", steps, step_seconds)


def short_while(recorder: Recorder, sees_all_threads: bool) -> Plan:
    """For work that has no steps. The watcher's signals move this plan on."""
    recorder.start_trace(sees_all_threads)
    end_time = time.monotonic() + SHORT_WHILE
    while time.monotonic() < end_time:
        yield
    if recorder.save_trace("saved"):
        recorder.end()
