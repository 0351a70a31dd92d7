"""Looks up, in the run of an affine program, the accesses that a diagnostic's notes name."""

import re

from tests.oracle.conflicts import histories


def assignments(text):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(-?\d+)", text)}


def claimed_history(program, claim, sizes):
    """The accesses to the element that the claim's `variable` and `subscripts` name."""
    element = (claim["variable"], *map(int, re.findall(r"-?\d+", claim["subscripts"])))
    return histories(program, sizes.get("n", 6))[element]


def find_access(history, line, verb, values):
    """The first that is "read" or "written" at the line with these values, or None."""
    return next((each for each in history
                 if (each.statement.line, each.writes) == (line, verb == "written")
                 and values.items() <= each.values.items()), None)
