"""Fold recordings on a Spark cluster and add the profiles up in a tree. See pa-fleet(7).

Every line of a counted profile stands alone, so Spark carries profiles as blocks of whole lines,
in any order, and only the tools look inside them.
"""
# pyspark comes with spark-submit, not with the type checker.
# mypy: disable-error-code="import"
from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from typing import TYPE_CHECKING, Iterable, Iterator

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

BLOCK_BYTES = 8 << 20


class ToolFailed(Exception):
    pass


def run(command: list[str], blocks: Iterable[bytes] = ()) -> Iterator[bytes]:
    """Give a command's output in blocks of whole lines, but only once it has succeeded."""
    # Through a pipe, input that broke off between two profiles would look complete.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as result:
        source.writelines(blocks)
        source.seek(0)
        try:
            done = subprocess.run(command, stdin=source, stdout=result, stderr=subprocess.PIPE)
        except OSError as error:
            raise ToolFailed(f"cannot run {command[0]}: {error.strerror}; see --bin") from None
        messages = done.stderr.decode(errors="replace")
        sys.stderr.write(messages)
        if done.returncode:
            cause = messages.splitlines()[-1] if messages else command[0]
            raise ToolFailed(f"{cause} (status {done.returncode})")
        result.seek(0)
        while lines := result.readlines(BLOCK_BYTES):
            yield b"".join(lines)


@dataclass(frozen=True)
class Tools:
    folder: str
    fold: list[str]
    threads: str

    def command(self, name: str, *arguments: str) -> list[str]:
        return [os.path.join(self.folder, name), "-j", self.threads, *arguments]

    def fold_batch(self, paths: list[str]) -> Iterator[bytes]:
        # An idle host must not fail the job because of the batch that it fell into.
        return run(self.command(*self.fold, "--allow-empty", "--", *paths))

    def merge(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        return run(self.command("pa-merge", "-q"), blocks)

    def save(self, blocks: Iterable[bytes], path: str) -> None:
        list(run(self.command("pa-merge", "--strict", "-o", path), blocks))


def merge_level(profiles: RDD[bytes], tools: Tools, fan_in: int) -> RDD[bytes]:
    """Add up each `fan_in` neighbouring partitions, of one profile each."""
    def address(index: int, blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        return ((index // fan_in, block) for block in blocks)

    groups = (profiles.getNumPartitions() + fan_in - 1) // fan_in
    gathered = profiles.mapPartitionsWithIndex(address).partitionBy(groups, int)
    return gathered.values().mapPartitions(tools.merge)


def sum_recordings(spark: SparkContext, paths: list[str], options: argparse.Namespace) -> None:
    threads = spark.getConf().get("spark.task.cpus", "1")
    tools = Tools(options.bin, [options.fold, *options.fold_option], threads)
    batches = [paths[at:at + options.batch] for at in range(0, len(paths), options.batch)]
    profiles = spark.parallelize(batches, len(batches)).flatMap(tools.fold_batch)
    while profiles.getNumPartitions() > 1:
        profiles = merge_level(profiles, tools, options.fan_in)
    tools.save(profiles.collect(), options.output)


def listed_paths(list_path: str) -> list[str]:
    with open(list_path, "rb") as listing:
        lines = listing.read().removeprefix(b"\xef\xbb\xbf").splitlines()
    return [os.fsdecode(line) for line in lines if line.strip()]


def parse_command_line() -> tuple[list[str], argparse.Namespace]:
    parser = argparse.ArgumentParser(prog="pa-spark.py", allow_abbrev=False,
                                     description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("recordings", nargs="*", metavar="FILE", help="at the same path on every executor")
    add("-o", "--output", required=True, metavar="FILE", help="where the driver puts the sum")
    add("--input-files", action="append", default=[], metavar="LIST",
        help="also read the files named in LIST, one a line")
    add("--fold", default="pa-brstack",
        choices=["pa-brstack", "pa-ip", "pa-mem", "pa-stack", "pa-unwind"],
        help="the tool that counts (default pa-brstack)")
    add("--fold-option", action="append", default=[], metavar="WORD",
        help="an argument for that tool, as in --fold-option=--kernel")
    add("--batch", type=int, default=16, metavar="N", help="recordings in a task (default 16)")
    add("--fan-in", type=int, default=16, metavar="N", help="profiles in a merge (default 16)")
    add("--bin", default="", type=lambda path: path and os.path.abspath(path), metavar="DIR",
        help="where the tools are, if not on PATH")
    options = parser.parse_intermixed_args()
    if options.batch < 1 or options.fan_in < 2:
        parser.error("--batch must be at least 1, and --fan-in at least 2")
    try:
        listed = [path for name in options.input_files for path in listed_paths(name)]
    except OSError as error:
        sys.exit(f"pa-spark.py: cannot read {error.filename}: {error.strerror}")
    if not options.recordings and not listed:
        parser.error("no recordings; name some, or a list of them")
    return [os.path.abspath(path) for path in options.recordings + listed], options


def main() -> None:
    paths, options = parse_command_line()
    from pyspark import SparkContext

    try:
        with SparkContext(appName="pa-tools") as spark:
            sum_recordings(spark, paths, options)
    except Exception as error:
        # Spark wraps a task's failure in pages of Python and Java frames.
        cause = re.search(r"ToolFailed: (.*)", f"{type(error).__name__}: {error}")
        if not cause:
            raise
        sys.exit(f"pa-spark.py: {cause[1]}")


if __name__ == "__main__":
    main()
