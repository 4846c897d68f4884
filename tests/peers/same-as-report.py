#!/usr/bin/env python3
"""Compares each function's self and inclusive counts in pa-report's JSON with perf report's.

Usage: same-as-report.py PERF-DATA REPORT-JSON, where the report is of pa-stack --period
"""
import collections
import json
import re
import subprocess
import sys
from typing import Counter, Dict, List, NamedTuple, Set, Tuple

Function = Tuple[str, str]  # a module's label, and a name
# perf 6.1 gives PLT slots one another's names.
NOT_COMPARED = "(0x)?[0-9a-f]{16}|.*@plt"


class Counts(NamedTuple):
    self_count: int
    inclusive: float


def label(module: str) -> str:
    if module.startswith("[JIT]"):
        return "jit"
    return re.sub(r"[^\w.+-]", "_", module.strip("[]"))


def perfs_counts(recording: str, total: int) -> Dict[Function, Counts]:
    """perf gives the inclusive count only as a share, to two decimals."""
    text = subprocess.check_output(
        ["perf", "report", "-i", recording, "--children", "--stdio", "-q", "-g", "none",
         "--no-demangle", "--no-inline", "-t", "\t", "--sort", "dso,sym",
         "-F", "overhead_children,period,dso,sym"], text=True, stderr=subprocess.DEVNULL)
    rows = [[field.strip() for field in line.split("\t")] for line in text.splitlines() if line]
    times = collections.Counter((row[2], row[3]) for row in rows)
    return {(label(module), name[4:]): Counts(int(own), float(share[:-1]) / 100 * total)
            for share, own, module, name in rows
            if times[module, name] == 1 and not re.fullmatch(NOT_COMPARED, name[4:])}


def names_by_address(path: str) -> List[Set[str]]:
    """In address order, from the file and its debug file."""
    notes = subprocess.run(["readelf", "-n", path], text=True, capture_output=True).stdout
    debug = [f"/usr/lib/debug/.build-id/{id[:2]}/{id[2:]}.debug"
             for id in re.findall(r"Build ID: (\w+)", notes)]
    text = subprocess.run(["readelf", "-sW", path, *debug], text=True, capture_output=True).stdout
    at = collections.defaultdict(set)
    for address, name in re.findall(r": (\w+) +\w+ (?:I?FUNC|NOTYPE) .* \d+ ([^@\s]+)", text):
        at[address].add(name)
    return [at[address] for address in sorted(at)]


def perfs_faults(recording: str) -> Tuple[Set[str], int]:
    """Where perf's inclusive counts are wrong.

    It takes a function whose first byte is a return address for the caller, though that is the one
    before. And it throws a whole chain away for one junk frame that looks like a marker.
    """
    text = subprocess.check_output(
        ["perf", "script", "-i", recording, "--no-demangle", "--no-inline",
         "-F", "period,ip,sym,symoff"], text=True, stderr=subprocess.DEVNULL)
    samples = [sample.split("\n") for sample in text.strip().split("\n\n")]
    misnamed = {frame.split()[1].split("@")[0].replace("+0x0", "")
                for sample in samples for frame in sample[2:] if frame.endswith("+0x0")}
    return misnamed, sum(int(sample[0]) for sample in samples if len(sample) == 1)


def main() -> int:
    with open(sys.argv[2], encoding="utf-8") as file:
        report = json.load(file)
    total = sum(row["self"] for row in report["inclusive"])
    misnamed, thrown_away = perfs_faults(sys.argv[1])
    rounding = total * 0.0000501
    aliases: Dict[Function, Set[str]] = {}
    disputed: Set[Function] = set()
    for row in report["modules"]:
        module, functions = row["module"].split("@")[0], names_by_address(row["path"])
        for before, names in zip(functions[:1] + functions, functions):
            aliases.update({(module, name): names for name in names})
            disputed.update((module, name) for name in before | names if names & misnamed)
    disputed.update(("kernel.kallsyms", name) for name in misnamed)
    ours = collections.defaultdict(list)
    for row in report["inclusive"]:
        module, name = (row["module"] or "").split("@")[0], re.sub(r"/\d+$", "", row["function"])
        for alias in aliases.get((module, name), {name}):
            ours[module, alias].append(Counts(row["self"], row["count"]))
    verdicts: Counter[str] = collections.Counter()
    for (module, name), want in perfs_counts(sys.argv[1], total).items():
        function = module, name if module == "jit" else name.split("@")[0]
        gaps = [got.inclusive - want.inclusive for got in ours[function] or [Counts(0, 0)]
                if got.self_count == want.self_count]
        if ours[function] and any(abs(gap) <= rounding for gap in gaps):
            verdicts["agree"] += 1
        elif any(0 < gap <= rounding + thrown_away for gap in gaps):
            verdicts["differ by a chain that perf threw away"] += 1
        elif gaps and function in disputed:
            verdicts["differ by a call that ends a function"] += 1
        else:
            verdicts["are wrong"] += 1
            print(f"{module} {name}: perf has {want}, and we have {ours[function]}")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return verdicts["are wrong"] > 0 or not verdicts["agree"]


if __name__ == "__main__":
    sys.exit(main())
