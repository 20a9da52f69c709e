"""Helpers shared by the tests and the benchmarks. They need only the standard library."""

from support.files import REPOSITORY, read_journal, write_tree
from support.program import Archway, Result

__all__ = ["REPOSITORY", "Archway", "Result", "read_journal", "write_tree"]
