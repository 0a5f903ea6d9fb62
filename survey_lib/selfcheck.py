"""Self-checks for the exercises."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def check(exercise: str) -> Iterator[None]:
    """Report whether the block's assertions hold. It never raises, so an unfinished notebook still runs to its end."""
    try:
        yield
    except AssertionError as error:
        print(f"✗ Exercise {exercise}: not yet. {error}")
    except Exception as error:
        blank = "ellipsis" in str(error).lower() or "NoneType" in str(error)
        advice = "Replace each ... with your code." if blank else "Your code raised an error."
        print(f"✗ Exercise {exercise}: not yet. {advice} ({type(error).__name__}: {error})")
    else:
        print(f"✓ Exercise {exercise}: correct.")
