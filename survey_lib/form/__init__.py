"""A shortened survey, ready to field."""

from survey_lib.form.tree import Form

__all__ = ["Form"]
