"""The templates of the HTML pages. They escape all text that is put into them."""

from jinja2 import Environment, PackageLoader

TEMPLATES = Environment(loader=PackageLoader("survey_lib"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
