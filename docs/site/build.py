"""`make site`: build the notebooks, the docs and the API reference into site/, with no network."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from survey_lib import Interview, load_model

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[2]
# The pages keep their places, so that a link which works in the repository works on the site.
SOURCES = ["README.md", "CHANGELOG.md", "CITATION.cff", "data/README.md", "docs/*.*", "figures/**/*.*"]
LENGTH = 10


def branches(interview: Interview) -> dict:
    """Every way that a yes/no interview can go: the percentages so far, the next question, and a branch an answer."""
    node: dict = {"chances": (100 * interview.predict()).round().astype(int).tolist()}
    if (question := interview.next_question()) is not None:
        node["ask"] = j = interview.position(question)
        node["next"] = [branches(interview.after(j, level)) for level in (0, 1)]
    return node


def survey_data() -> str:
    model = load_model(HERE / "ces2018.json")
    statements = [question.wording for question in model.questions_]
    tree = branches(model.interview(max_questions=LENGTH))
    survey = {"statements": statements, "length": LENGTH, "tree": tree}
    return f"const SURVEY = {json.dumps(survey, separators=(',', ':'))};"


def chapter(path: Path) -> nbformat.NotebookNode:
    """A notebook as stored, with its solutions and their checks folded away."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        for tag, prompt in [("solution", "Show the solution"), ("check", "Show the self-check")]:
            if tag in cell.metadata.get("tags", []):
                cell.metadata = {"tags": ["hide-input"], "mystnb": {"code_prompt_show": prompt}}
    return notebook


def build(out: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        shutil.copytree(HERE, source, ignore=shutil.ignore_patterns("build.py", "*.json", "__pycache__"))
        for path in (path for pattern in SOURCES for path in ROOT.glob(pattern)):
            (source / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, source / path.relative_to(ROOT))
        (source / "notebooks").mkdir()
        for path in ROOT.glob("notebooks/*.ipynb"):
            nbformat.write(chapter(path), source / "notebooks" / path.name)
        (source / "static" / "survey_data.js").write_text(survey_data(), encoding="utf-8")
        # myst-nb leaves its working files beside the pages, so they are built in the scratch folder and then copied.
        pages, doctrees = Path(scratch) / "pages", Path(scratch) / "doctrees"
        status = build_main(["-W", "-q", "-b", "html", "-d", str(doctrees), str(source), str(pages)])
        if status == 0:
            shutil.copytree(pages, out, dirs_exist_ok=True)
        return status


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1])))
