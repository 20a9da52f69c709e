"""Running a build under `archway run` and reading its summary."""

import json
from types import SimpleNamespace


def run(archway, *command, flags=(), **options):
    """The fields of the JSON summary as attributes, with `stdout`, `stderr` and `events`."""
    result = archway("run", "--json", *flags, "--", *command, **options)
    output, _, line = result.stdout.removesuffix("\n").rpartition("\n")
    return SimpleNamespace(
        **json.loads(line), stdout=output, stderr=result.stderr, events=result.events
    )


def served(summary):
    """How compiles were served, without the levels that have none: {"object": 2}."""
    return {level: count for level, count in summary.levels.items() if count}
