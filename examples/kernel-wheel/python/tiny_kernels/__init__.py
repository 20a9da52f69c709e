"""A kernel that adds up numbers on the GPU."""

from ._native import built_with, sum_to

__all__ = ["built_with", "sum_to"]
