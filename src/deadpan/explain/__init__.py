"""What drove a verdict, found by judging the input again with parts taken away."""

from deadpan.explain.explanation import explain
from deadpan.explain.result import Explanation

__all__ = ["Explanation", "explain"]
