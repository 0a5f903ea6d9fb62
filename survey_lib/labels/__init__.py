"""What the labels of answers mean. The word lists are the TOML files here, one for each language."""

from survey_lib.labels.text import as_number, name_key, normalise
from survey_lib.labels.vocabulary import is_answer, is_no_answer, natural_scale

__all__ = ["as_number", "is_answer", "is_no_answer", "name_key", "natural_scale", "normalise"]
