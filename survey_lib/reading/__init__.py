"""From a survey file to `Responses`: file -> table -> codebook -> Responses. `evidence.py` has the rules."""

from survey_lib.reading.profiles import read_profiles
from survey_lib.reading.read import read_codebook, read_people, read_responses

__all__ = ["read_codebook", "read_people", "read_profiles", "read_responses"]
