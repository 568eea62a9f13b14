"""Time fasteval, scikit-learn and the peers in one run, each library in a process of its own."""

import argparse
import json
import math
import multiprocessing
import pkgutil
import re
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from . import suites
from .harness import OURS, REFERENCE, agree, dismiss_joblib, measure, suite_cases

HEADER = (
    f"{'case':<58}{'rows':>11}{'fasteval':>11}{'x sklearn':>17}{'x peer':>14}  "
    f"{'fastest peer':<22}extra MB: ours, sklearn"
)


def parse_arguments():
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=names, help=f"any of: {', '.join(names)}")
    parser.add_argument("-k", default="", help="only cases whose name matches this pattern")
    parser.add_argument("--rows", type=float, nargs="+", help="only cases of these sizes")
    parser.add_argument("--core", action="store_true", help="only the headline cases")
    parser.add_argument("--only", nargs="+", help="only these libraries")
    parser.add_argument("--budget", type=float, default=0.2, help="seconds to repeat each call for")
    parser.add_argument(
        "--patience",
        type=float,
        help="stop scikit-learn once we beat the target this many times over: a lower bound",
    )
    parser.add_argument("--json", type=Path, help="also save the results here")
    return parser.parse_args()


class Workers(dict):
    """A process for each library, so that none shares threads, caches or a crash with another."""

    def __missing__(self, library):
        self[library] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return self[library]

    def best_runs(self, suite, index, arguments):
        """Each library's fastest run of a case, and notes on those that failed."""
        case, runs, fastest, notes = suite_cases(suite)[index], {}, {}, []
        for entry in case.calls:
            library = entry.partition("/")[0]
            if arguments.only and library not in (OURS, *arguments.only):
                continue
            job = [measure, suite, index, entry, arguments.budget]
            if library == REFERENCE and arguments.patience:
                enough = arguments.patience * case.over_reference * runs[fastest[OURS]].seconds
                job.append(max(enough, 10 * arguments.budget))
            try:
                run = self[library].submit(*job).result()
            except Exception as error:
                if library == OURS:
                    print(f"{case.name}, {case.rows:,} rows FAILED: {error!r}", flush=True)
                    return None
                if isinstance(error, BrokenExecutor):
                    del self[library]
                notes.append(f"{entry} failed: {type(error).__name__}")
                continue
            runs[entry] = run
            if run.seconds <= runs[fastest.setdefault(library, entry)].seconds:
                fastest[library] = entry
        # Answers are compared like with like: scikit-learn's own ties can depend on n_jobs.
        variant = fastest[OURS].removeprefix(OURS)
        return {
            library: replace(runs[entry], answer=runs.get(library + variant, runs[entry]).answer)
            for library, entry in fastest.items()
        }, notes


def compare(case, runs, notes):
    ours, reference = runs.pop(OURS), runs.pop(REFERENCE, None)
    # A peer with another answer is named, and still counts as a rival.
    notes += [
        f"{name} differs" for name, run in runs.items() if not agree(case, ours.answer, run.answer)
    ]
    stopped = bool(reference) and reference.answer is None
    peer = min(runs, key=lambda name: runs[name].seconds, default=None)
    return {
        "case": case.name,
        "rows": case.rows,
        "seconds": ours.seconds,
        "over_reference": reference.seconds / ours.seconds if reference else math.nan,
        "reference_target": case.over_reference,
        "over_peer": runs[peer].seconds / ours.seconds if peer else math.nan,
        "peer_target": case.over_peer,
        "peer": peer,
        "extra_mb": ours.extra_bytes / 1e6,
        "reference_extra_mb": reference.extra_bytes / 1e6 if reference else math.nan,
        "too_much_memory": ours.extra_bytes > (case.max_extra_bytes or math.inf),
        "at_least": stopped,
        "wrong": bool(reference) and not stopped and not agree(case, ours.answer, reference.answer),
        "notes": notes,
    }


def margin(row):
    """The lowest ratio of a speed-up to its target: under one is a miss."""
    ratios = row["over_reference"] / row["reference_target"], row["over_peer"] / row["peer_target"]
    return min((ratio for ratio in ratios if not math.isnan(ratio)), default=math.inf)


def line(row):
    def ratio(value, target):
        return "" if math.isnan(value) else f"{value:.1f} ({target:g})"

    seconds = row["seconds"]
    time = f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"
    flags = {"MISS": margin(row) < 1, "MEMORY": row["too_much_memory"], "WRONG": row["wrong"]}
    return (
        f"{row['case']:<58}{row['rows']:>11,}{time:>11}"
        f"{'>' * row['at_least'] + ratio(row['over_reference'], row['reference_target']):>17}"
        f"{ratio(row['over_peer'], row['peer_target']):>14}  {row['peer'] or '':<22}"
        f"{row['extra_mb']:.0f}, {row['reference_extra_mb']:.0f}  "
        + "; ".join([*(flag for flag, raised in flags.items() if raised), *row["notes"]])
    )


def main():
    arguments, workers, rows, failures = parse_arguments(), Workers(), [], 0
    print(f"Targets stand in brackets.\n{HEADER}")
    for suite in arguments.suites:
        for index, case in enumerate(suite_cases(suite)):
            if (
                re.search(arguments.k, case.name)
                and case.rows in (arguments.rows or [case.rows])
                and (case.core or not arguments.core)
            ):
                if timed := workers.best_runs(suite, index, arguments):
                    rows.append({"suite": suite, **compare(case, *timed)})
                    print(line(rows[-1]), flush=True)
                failures += not timed
        if arguments.json:
            arguments.json.write_text(json.dumps(rows, indent=1))
    for worker in workers.values():
        worker.submit(dismiss_joblib)
    misses = sorted((row for row in rows if margin(row) < 1 or row["too_much_memory"]), key=margin)
    print(
        f"\n{len(rows) - len(misses)} of {len(rows)} cases meet their targets. Misses, worst first:"
    )
    print("\n".join(map(line, misses)) or "none")
    return failures > 0 or any(row["wrong"] for row in rows)


if __name__ == "__main__":
    sys.exit(main())
