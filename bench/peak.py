"""The most multiply-adds that this machine does, on registers alone."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import seconds_of

# A BLAS product of matrices would do, but on some processors it stops at half of this.
LOOP = """
using Lanes [[gnu::vector_size(__BIGGEST_ALIGNMENT__)]] = float;
constexpr int kChains = 12;  // enough to hide the latency, and few enough for 16 registers
constexpr long kRounds = 20'000'000;
extern "C" long multiply_adds() { return kRounds * kChains * sizeof(Lanes) / sizeof(float); }
extern "C" float run(int seed) {
  const Lanes factor = Lanes{} + 1.0F / seed;
  Lanes chains[kChains], sum{};
  for (int i = 0; i < kChains; ++i) chains[i] = factor + float(i);
  for (long round = 0; round < kRounds; ++round)
    for (Lanes& chain : chains) chain = chain * factor + factor;
  for (const Lanes& chain : chains) sum += chain;
  float total = 0;
  for (unsigned i = 0; i < sizeof(Lanes) / sizeof(float); ++i) total += sum[i];
  return total;
}
"""


def peak_multiply_adds(folder: Path) -> float:
    """A second, in floats on all cores, in the fastest of some runs."""
    file = str(folder / "peak.so")
    compiler = ["g++", "-O3", "-march=native", "-shared", "-fPIC", "-xc++", "-", "-o", file]
    subprocess.run(compiler, input=LOOP, text=True, check=True)
    library = ctypes.CDLL(file)
    library.multiply_adds.restype = ctypes.c_long
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        times = [seconds_of(lambda: list(pool.map(library.run, [3] * cores))) for _ in range(20)]
    return cores * int(library.multiply_adds()) / min(times)
