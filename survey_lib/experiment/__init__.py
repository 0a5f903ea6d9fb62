"""The paper's experiment: one trial, and a study of many."""

from survey_lib.experiment.protocol import interview_errors

__all__ = ["interview_errors"]
