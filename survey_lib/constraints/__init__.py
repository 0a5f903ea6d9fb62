"""What an interview may ask, and what it aims at. None of this is in the paper."""

from survey_lib.constraints.constraints import Constraints

__all__ = ["Constraints"]
