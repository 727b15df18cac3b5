#!/usr/bin/env python3
"""Times GEMM problems with PyTorch, on CUDA, ROCm or the CPU. `gemmx --to torch-bench` wrote it.

    python bench.py > results.csv
    gemmx app.log --timings results.csv --columns shape,count,time_us,total_us

A problem that fails is named on standard error, and the others are still timed.
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import os
import statistics
import sys
import time
from multiprocessing.connection import Connection
from typing import Any, Callable, Dict, NamedTuple

import torch

# Column-major BLAS calls, one on each line, with the values of COLUMNS.
PROBLEMS = """\
"""
COLUMNS = (
    "TransA TransB M N B K lda ldb ldd strideA strideB strideD "
    "a_type b_type d_type compute_type alpha beta options"
).split()

DTYPES = {
    "f16_r": "float16",
    "bf16_r": "bfloat16",
    "f32_r": "float32",
    "f64_r": "float64",
    "f32_c": "complex64",
    "f64_c": "complex128",
    "i8_r": "int8",
    "i32_r": "int32",
    "f8_r": "float8_e4m3fn",
    "bf8_r": "float8_e5m2",
}
# Reading this much empties the caches. The largest, that of an MI300X, holds half of it.
FLUSH_BYTES = 512 << 20
# Each call of a round has matrices of its own, so that none of them finds its data in a cache.
MAX_CALLS_IN_ROUND = 32
ROUND_BYTES = 256 << 20
# A round on the CPU has no more operations than this, unless a single call has.
CPU_ROUND_FLOPS = 2e9
# An allocator aligns each matrix to this many elements or more.
ALIGNMENT = 512

Problem = Dict[str, str]
Call = Callable[[], object]


class Layout(NamedTuple):
    """A batch of row-major matrices. D = A·B in column-major is Dᵀ = Bᵀ·Aᵀ in PyTorch."""

    sizes: list[int]
    strides: list[int]
    dtype: torch.dtype
    is_conjugated: bool

    def elements(self) -> int:
        span = 1 + sum((size - 1) * stride for size, stride in zip(self.sizes, self.strides))
        return math.ceil(span / ALIGNMENT) * ALIGNMENT

    def bytes(self) -> int:
        return self.elements() * torch.empty(0, dtype=self.dtype).element_size()

    def copies(self, count: int, device: torch.device) -> list[torch.Tensor]:
        data = torch.empty(count * self.elements(), dtype=self.dtype, device=device)
        # Real values matter: a GPU draws less power for zeros, and so runs faster.
        if data.element_size() == 1 or self.dtype == torch.int32:
            data.view(torch.uint8).random_(0, 64)
        else:
            data.normal_(0, 0.1)
        views = [data.as_strided(self.sizes, self.strides, i * self.elements()) for i in range(count)]
        return [view.conj() for view in views] if self.is_conjugated else views


def dtype_of(name: str, device: torch.device) -> torch.dtype:
    spelt = DTYPES[name]
    if "float8" in spelt and device.type == "cuda":
        if getattr(torch.cuda.get_device_properties(device), "gcnArchName", "").startswith("gfx94"):
            spelt = spelt.replace("fn", "") + "fnuz"
    dtype: torch.dtype = getattr(torch, spelt)
    return dtype


def layout_of(problem: Problem, matrix: str, device: torch.device) -> Layout:
    rows, columns = {"A": ("K", "M"), "B": ("N", "K"), "D": ("N", "M")}[matrix]
    transpose = problem.get(f"Trans{matrix}", "N")
    ld = int(problem[f"ld{matrix.lower()}"])
    sizes = [int(problem[rows]), int(problem[columns])]
    strides = [ld, 1] if transpose == "N" else [1, ld]
    if problem["B"] != "1":
        sizes, strides = [int(problem["B"]), *sizes], [int(problem[f"stride{matrix}"]), *strides]
    dtype = dtype_of(problem[f"{matrix.lower()}_type"], device)
    return Layout(sizes, strides, dtype, transpose == "C")


def scalar(text: str) -> Any:
    return complex(text[:-1] + "j") if text.endswith("i") else float(text)


def call_of(problem: Problem, x: torch.Tensor, w: torch.Tensor, out: torch.Tensor) -> Call:
    """The operators that compute `out = x @ w`, with the problem's scalars and options."""
    operators: Any = torch
    options = dict(word.split("=") for word in problem["options"].split())
    alpha, beta = scalar(problem["alpha"]), scalar(problem["beta"])
    is_batch, activation = problem["B"] != "1", options.get("activation")
    bias_type = torch.bfloat16 if out.element_size() == 1 else out.dtype
    bias = torch.ones(out.shape[-1], dtype=bias_type, device=out.device) if "bias" in options else None
    adds_bias = bias is not None

    product: Call
    if x.dtype == torch.int8:
        product = lambda: operators._int_mm(x, w, out=out)
    elif x.element_size() == 1:
        shapes = [[x.shape[0], 1], [1, w.shape[1]]] if options.get("scale_a") == "2" else [[], []]
        scales = [torch.ones(shape, device=out.device) for shape in shapes]
        product = lambda: operators._scaled_mm(x, w, *scales, bias=bias, out_dtype=out.dtype, out=out)
        adds_bias = False
    elif x.dtype != out.dtype:
        product = lambda: (operators.bmm if is_batch else operators.mm)(x, w, out.dtype, out=out)
    elif bias is not None and beta == 0 and not is_batch:
        fused = {"use_gelu": activation == "gelu"} if activation else {}
        addmm = operators._addmm_activation if activation else operators.addmm
        return lambda: addmm(bias, x, w, alpha=alpha, out=out, **fused)
    elif alpha == 1 and beta == 0:
        product = lambda: (torch.bmm if is_batch else torch.mm)(x, w, out=out)
    else:
        product = lambda: (out.baddbmm_ if is_batch else out.addmm_)(x, w, alpha=alpha, beta=beta)

    def call() -> None:
        product()
        if bias is not None and adds_bias:
            out.add_(bias)
        if activation:
            getattr(torch.nn.functional, activation)(out)

    return call


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return int(torch.cuda.mem_get_info(device)[0])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def calls_of(problem: Problem, device: torch.device) -> list[Call]:
    """The calls of one round."""
    layouts = [layout_of(problem, matrix, device) for matrix in "BAD"]
    needed = sum(layout.bytes() for layout in layouts)
    if needed > ROUND_BYTES and needed > free_bytes(device):
        raise MemoryError(f"its {needed / 2**30:,.1f} GiB do not fit in memory")
    count = min(MAX_CALLS_IN_ROUND, ROUND_BYTES // needed)
    if device.type == "cpu":
        flops = 2 * math.prod(int(problem[size]) for size in "MNBK")
        count = min(count, int(CPU_ROUND_FLOPS / flops))
    matrices = zip(*(layout.copies(max(count, 1), device) for layout in layouts))
    torch.backends.cuda.matmul.allow_tf32 = problem["compute_type"] == "xf32_r"
    return [call_of(problem, x, w, out) for x, w, out in matrices]


def cpu_round(calls: list[Call], flush: Call) -> Callable[[], float]:
    def seconds() -> float:
        flush()
        start = time.perf_counter()
        for call in calls:
            call()
        return time.perf_counter() - start

    return seconds


def gpu_round(calls: list[Call], flush: Call) -> Callable[[], float]:
    """Replays the calls as a graph, and launches that while the flush runs, so no launch is timed."""
    cuda: Any = torch.cuda
    graph, stream = cuda.CUDAGraph(), cuda.current_stream()
    cuda.synchronize()
    graph.capture_begin()
    try:
        for call in calls:
            call()
    finally:
        graph.capture_end()

    def seconds() -> float:
        start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
        flush()
        start.record(stream)
        graph.replay()
        end.record(stream)
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3

    return seconds


def microseconds(problem: Problem, device: torch.device, flush: Call, rounds: int) -> float:
    calls = calls_of(problem, device)
    # The first call lets the library load its kernels, and the first round warms the clocks up.
    calls[0]()
    seconds = (gpu_round if device.type == "cuda" else cpu_round)(calls, flush)
    return 1e6 * statistics.median([seconds() for _ in range(1 + rounds)][1:]) / len(calls)


def work(problems: list[Problem], flags: argparse.Namespace, results: Connection) -> None:
    """Sends the device's name, and then each problem's time or the reason why it has none."""
    cuda: Any = torch.cuda
    device = torch.device(flags.device or ("cuda" if cuda.is_available() else "cpu"))
    if device.type == "cuda":
        device = torch.device("cuda", device.index or 0)
        cuda.set_device(device)
        # A graph cannot be captured on the default stream.
        cuda.set_stream(cuda.Stream())
    flush = torch.ones(FLUSH_BYTES // 4, device=device).sum
    results.send(cuda.get_device_name(device) if device.type == "cuda" else "cpu")
    for problem in problems:
        try:
            results.send(microseconds(problem, device, flush, flags.rounds))
        except Exception as error:
            results.send(str(error).strip().partition("\n")[0] or type(error).__name__)
            if "CUDA error" in str(error) or "HIP error" in str(error):
                return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", help="such as cuda:1 or cpu; the default is the first GPU, if any")
    parser.add_argument("--rounds", type=int, default=5, help="the rounds that a time is the median of")
    flags = parser.parse_args()
    problems = [dict(zip(COLUMNS, line.split(","))) for line in PROBLEMS.splitlines()]
    print(*COLUMNS, "source", "timed_on", "time_us", sep=",", flush=True)
    done, timed, device = 0, 0, "no device"
    # A crash or an error of the GPU ends a process, so another takes over at the next problem.
    while done < len(problems):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        arguments = (problems[done:], flags, sender)
        worker = multiprocessing.get_context("fork").Process(target=work, args=arguments, daemon=True)
        worker.start()
        sender.close()
        try:
            device = receiver.recv()
        except EOFError:
            return 2
        while done < len(problems):
            try:
                result = receiver.recv()
            except EOFError:
                worker.join()
                if worker.exitcode == 0:
                    break
                result = f"its process died with status {worker.exitcode}"
            problem, done = problems[done], done + 1
            if isinstance(result, float):
                print(*problem.values(), "torch-bench", device.replace(",", " "), f"{result:.3f}", sep=",", flush=True)
                timed += 1
            else:
                name = "{TransA}{TransB} M={M} N={N} B={B} K={K} {a_type}".format(**problem)
                print(f"skipped {name}: {result}", file=sys.stderr, flush=True)
            if worker.exitcode:
                break
        worker.join()
    print(f"timed {timed} of {len(problems)} problems on {device}", file=sys.stderr)
    return 1 if problems and not timed else 0


if __name__ == "__main__":
    sys.exit(main())
