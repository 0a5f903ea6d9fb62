"""The survey in memory: its questions, and the level that each respondent chose."""

from survey_lib.responses.frames import levels_for
from survey_lib.responses.question import MAX_LEVELS, MAX_QUESTIONS, Question, code_table
from survey_lib.responses.responses import Responses, as_responses

__all__ = ["MAX_LEVELS", "MAX_QUESTIONS", "Question", "Responses", "as_responses", "code_table", "levels_for"]
