"""A shortened survey: the form, the platforms that field it, and the estimates from its answers."""

from survey_lib.form.estimates import toplines
from survey_lib.form.form import Form, load_form

__all__ = ["Form", "load_form", "toplines"]
