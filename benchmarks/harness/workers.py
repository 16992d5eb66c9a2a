"""Builds and runs the workers: one process for each contender, idle until it is asked.

A worker first prints `thread=ID`, naming the thread that measures. It then answers each line
`TRIAL SIZE MILLIS` with one line of `figure=value` pairs, having worked for about that long and
checked the result. The trial `clear` releases what the others set up. A wrong result ends the worker.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .rows import Row

HOME = Path(__file__).resolve().parent.parent
TARGET = HOME / "target"
KERNELS = TARGET / "kernels.cubin"
C_WORKER = TARGET / "cuda_c"
JAVA = os.path.join(os.environ["JAVA_HOME"], "bin", "java") if "JAVA_HOME" in os.environ else "java"
CORES = sorted(os.sched_getaffinity(0))

# A run is complete without these.
OPTIONAL = ("jcuda", "pytorch")

# One line from a worker: each figure, by name.
Answer = dict[str, float]


class WorkerFailed(Exception):
    pass


def build_jars() -> None:
    shutil.rmtree(TARGET / "lib", ignore_errors=True)
    maven = ["mvn", "--batch-mode", "--quiet", "-Pbenchmarks", "-DskipTests", "-pl", "benchmarks", "-am"]
    subprocess.run([*maven, "package"], cwd=HOME.parent, check=True)


def build_cuda() -> None:
    nvcc = ["nvcc", "-O3", "-arch=native"]
    sources = HOME / "baselines"
    builds = [
        subprocess.Popen([*nvcc, "-cubin", sources / "kernels.cu", "-o", KERNELS]),
        subprocess.Popen([*nvcc, "-Xcompiler=-march=native", sources / "cuda_c.cu", "-lcublas", "-o", C_WORKER]),
    ]
    if any([build.wait() for build in builds]):
        sys.exit("nvcc could not build the baselines.")


@functools.cache
def java_version() -> str:
    return subprocess.run([JAVA, "-version"], capture_output=True, text=True, check=True).stderr.split('"')[1]


def command(name: str, simulator: bool) -> list[str | Path]:
    """Workers such as `unibuf/loop` are further JVMs, so that one trial's profile does not shape another's code."""
    library = name.partition("/")[0]
    if library == "c":
        return [C_WORKER]
    if library == "pytorch":
        return [sys.executable, HOME / "baselines" / "pytorch.py"]
    heap = {"unibuf": "1g", "unibuf/roomy": "2g"}.get(name, "256m")
    return [
        JAVA,
        *(["--add-modules=jdk.incubator.foreign"] if java_version().startswith("17") else []),
        *(["--sun-misc-unsafe-memory-access=allow"] if int(java_version().split(".")[0]) >= 23 else []),
        "--enable-native-access=ALL-UNNAMED",
        f"-Xms{heap}",
        f"-Xmx{heap}",
        "-XX:+AlwaysPreTouch",
        "-XX:+UseTransparentHugePages",
        "-XX:CompileCommand=quiet",
        "-XX:CompileCommand=dontinline,*::*_jmhStub",
        "-Xlog:disable",
        "-Djmh.ignoreLock=true",
        f"-Dunibuf.backend={'simulator' if simulator else 'cuda'}",
        f"-Dbenchmarks.kernels={KERNELS}",
        "-cp",
        TARGET / "lib" / "*",
        "dev.unibuf.benchmarks.Worker",
        library,
    ]


class Worker:
    def __init__(self, name: str, simulator: bool) -> None:
        self.name = name
        self.thread: int | None = None
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command(name, simulator), stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def await_start(self) -> None:
        self.thread = int(self.answer()["thread"])

    def ask(self, trial: str, size: int, millis: int, cores: list[int] = CORES) -> Answer:
        assert self.thread is not None
        if self.process.poll() is not None:
            raise WorkerFailed
        os.sched_setaffinity(self.thread, cores)
        print(trial, size, millis, file=self.process.stdin)
        return self.answer()

    def answer(self) -> Answer:
        assert self.process.stdout is not None
        line = self.process.stdout.readline()
        if not line:
            self.process.wait()
            raise WorkerFailed
        return {name: float(value) for name, value in (pair.split("=") for pair in line.split())}


class WorkerGroup:
    """The workers that some rows need, all started before anything is measured."""

    def __init__(self, rows: list[Row], simulator: bool) -> None:
        names = {side.worker for row in rows for side in row.sides.values()}
        if simulator:
            names = {name for name in names if name.startswith("unibuf")}
        else:
            build_cuda()
        self.failures: list[str] = []
        self.workers = {name: Worker(name, simulator) for name in sorted(names)}
        for worker in list(self.workers.values()):
            try:
                worker.await_start()
            except WorkerFailed:
                del self.workers[worker.name]
                print(f"The worker {worker.name} did not start.", file=sys.stderr)
                if worker.name not in OPTIONAL:
                    self.failures.append(worker.name)

    def __enter__(self) -> WorkerGroup:
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self.workers.values():
            worker.process.kill()
        for worker in self.workers.values():
            worker.process.wait()
