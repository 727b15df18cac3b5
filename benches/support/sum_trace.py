"""The usual way to a trace's GEMMs, as a peer for gemmx: load the JSON, and sum by operator and shape.

Prints the number of calls and their kernels' microseconds for each operator and shape.
"""

import json
import sys
from collections import Counter

OPERATORS = {"aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm", "aten::_scaled_mm", "aten::_int_mm"}


def main(path: str) -> None:
    with open(path, encoding="utf-8") as trace:
        events = json.load(trace)["traceEvents"]
    problems = {
        event["args"]["External id"]: f"{event['name']} {event['args']['Input Dims']}"
        for event in events
        if event.get("cat") == "cpu_op" and event["name"] in OPERATORS
    }
    micros = dict.fromkeys(problems.values(), 0.0)
    for event in events:
        if event.get("cat") == "kernel" and (problem := problems.get(event["args"].get("External id"))):
            micros[problem] += event["dur"]
    for problem, calls in Counter(problems.values()).items():
        print(calls, f"{micros[problem]:.3f}", problem)


if __name__ == "__main__":
    main(sys.argv[1])
