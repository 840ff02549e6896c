"""More workers, more speech, and what a cluster moves.

usage: scale.py CORPORA WORK [--only PART ...]

`workers` needs both cores to itself. `tenfold` writes 6 GB of audio to WORK. `cluster` starts a Dask scheduler and
two workers on loopback. `peak` sets the likelihood kernel against BLAS.
"""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from experiments import arguments
from measure import KALDI_SIZES, VOICEFIT, Cost, compile_bytecode, measure, print_table
from spoiling import tenfold_copy

import voicefit
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.base.workers import one_blas_thread


def trained(speech: Path, name: str, *options: object) -> Cost:
    """The recipe triphone at Kaldi's sizes for `books`, with nothing cached."""
    (states, gaussians), cache = KALDI_SIZES["books"], given.work / f"{name}-cache"
    shutil.rmtree(cache, ignore_errors=True)
    sources = speech, "--lexicon", books / "lexicon.txt", "--lm", books / "lm.arpa"
    sizes = "--recipe", "triphone", "--states", states, "--gaussians", gaussians
    return measure(*VOICEFIT, "train", *sources, *sizes, "-o", given.work / name, *options, VOICEFIT_CACHE=str(cache))


def workers() -> None:
    def using(command: str, subset: str, suffix: str = "") -> Callable[[str, int], Cost]:
        start = *VOICEFIT, command, books / subset, "--model", given.work / "one"
        return lambda name, jobs: measure(*start, "-o", given.work / f"{name}-{command}{suffix}", "--jobs", jobs)

    rows, jobs = [], {"`train`": lambda name, jobs: trained(books / "train", name, "--jobs", jobs)}
    jobs |= {"`transcribe`": using("transcribe", "eval", ".txt"), "`align`": using("align", "train", ".ctm")}
    for label, job in (jobs | {"`adapt`": using("adapt", "enrol_40")}).items():
        one, two = job("one", 1).wall, job("two", 2).wall
        with ThreadPoolExecutor(2) as pool:
            copies = max(cost.wall for cost in pool.map(job, "ab", [1, 1]))
        rows.append([label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{2 * one / copies:.2f}"])
    print_table(["seconds", "one worker", "two", "times faster", "two copies of the job get"], rows)


def tenfold() -> None:
    rows = []
    for name, speech in {"once": books / "train", "tenfold": tenfold_copy(books / "train", given.work / "ten")}.items():
        cost, hours = trained(speech, name, "--jobs", 1), voicefit.load_model(given.work / name).about["hours"]
        disk = sum(file.stat().st_size for file in (given.work / f"{name}-cache").rglob("*.npy"))
        rows.append([name, hours, f"{cost.cpu:.0f}", f"{cost.wall:.0f}", f"{cost.megabytes:.0f}", disk >> 20])
    print_table(["", "hours", "CPU seconds", "seconds", "peak MB", "MB left in the cache"], rows)


def cluster() -> None:
    import distributed
    import psutil

    def usage() -> np.ndarray:
        return np.array([time.process_time(), psutil.Process().memory_info().rss])

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    options["env"] = {"VOICEFIT_CACHE": str(given.work / "workers-cache")}
    shutil.rmtree(given.work / "workers-cache", ignore_errors=True)
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        before, scheduler, wire = client.run(usage), usage(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        caller = trained(books / "train", "remote", "--cluster", local.scheduler_address)
        spent = [(after[0] - before[worker][0], after[1]) for worker, after in client.run(usage).items()]
        tasks = {name: prefix.state_counts["memory"] for name, prefix in local.scheduler.task_prefixes.items()}
        facts = {
            "seconds": caller.wall,
            "CPU seconds, workers": sum(seconds for seconds, _ in spent),
            "CPU seconds, caller": caller.cpu,
            "CPU seconds, scheduler": usage()[0] - scheduler[0],
            "MB, the larger worker at the end": max(size for _, size in spent) / 2**20,
            "MB, the caller's peak": caller.megabytes,
            "MB over the network": (psutil.net_io_counters(pernic=True)["lo"].bytes_sent - wire) / 2**20,
            **{f"tasks, {name}": count for name, count in tasks.items()},
        }
    print_table(["training on `books`", "two workers"], ([name, f"{value:.0f}"] for name, value in facts.items()))
    trained(books / "train", "local")
    print("the same model:", len({voicefit.load_model(given.work / n).fingerprint for n in ("local", "remote")}) == 1)


def peak() -> None:
    gmm, rng = voicefit.load_model().plain, np.random.default_rng(0)
    frames, square = (rng.standard_normal(shape, np.float32) for shape in ((288, gmm.dim), (1536, 1536)))
    powers, likelihoods = np.hstack([frames, frames**2, frames[:, :1]]), GmmScorer(gmm).prepare(frames)
    products = 2 * len(frames) * gmm.coefficients.size
    jobs = {
        "BLAS, square matrices": (lambda: square @ square, 2 * len(square) ** 3),
        "BLAS, the Gaussians' product alone": (lambda: gmm.coefficients @ powers.T, products),
        "likelihoods, with their log-sums": (lambda: likelihoods.block(0, len(frames)), products),
    }
    rates = dict.fromkeys(jobs, 0.0)
    with one_blas_thread():
        for name, (work, operations) in [*jobs.items()] * 30:
            started = time.perf_counter()
            work()
            rates[name] = max(rates[name], operations / (time.perf_counter() - started) / 1e9)
    print_table(["float32, one core", "GFLOPS"], ([name, f"{rate:.0f}"] for name, rate in rates.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peak, workers, tenfold, cluster)}
    given = arguments(__doc__, list(parts), "corpora", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    compile_bytecode()
    books = given.corpora / "books"
    for name in given.only:
        parts[name]()
