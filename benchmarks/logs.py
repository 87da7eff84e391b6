"""Time `ddplint --from-log` on large logs; fail past 30 seconds per gigabyte or 200 MB of memory."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import REPOSITORY, Cost, cost

SECONDS_PER_GIGABYTE = 30
MEGABYTES_OF_MEMORY = 200
SAMPLES = REPOSITORY / "tests" / "samples" / "logs" / "cases"
CRASH = (SAMPLES / "hf4" / "report_llama_sft.detail.log").read_bytes()
PROGRESS = "".join(
    f"[rank{step % 8}]: \x1b[32mINFO\x1b[0m epoch 3, step {step}: loss={1 / step:.4f}, the gradient norm is "
    f"{step % 97 / 10}, saving the checkpoint\n\r {step % 100}%|████▌    | {step}/9000 [12:03<40:11, 2.1it/s]"
    for step in range(1, 2000)
).encode()
SHAPES = {
    "progress, then a crash": PROGRESS,
    "no newlines": PROGRESS.replace(b"\n", b" ").replace(b"\r", b" "),
    "the crash throughout": CRASH,
}


def measure(log: Path) -> Cost:
    command = [sys.executable, "-m", "ddplint", "--output-format", "json", "--from-log", str(log)]
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["log"]
    if (answer["outcome"], answer["parameter_index"]) != ("ready-twice", 7):
        raise SystemExit(f"misread the log: {answer}")
    return cost(command, log.parent)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    size = parser.parse_args().gigabytes
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "job.log"
        for shape, filler in SHAPES.items():
            with log.open("wb") as file:
                while file.tell() < size * 1e9:
                    file.write(filler)
                file.write(CRASH)
            wall, cpu, memory = measure(log)
            print(f"{shape:24} {size:g} GB: {wall:5.1f} s ({cpu:.1f} s of CPU), {memory:.0f} MB", flush=True)
            passed &= wall < SECONDS_PER_GIGABYTE * max(size, 1) and memory < MEGABYTES_OF_MEMORY
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
