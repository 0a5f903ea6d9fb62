"""`make site`: build the notebooks, the docs and the API reference into site/, with no network."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from survey_lib import Form
from survey_lib.commands import exercises, slides
from survey_lib.outputs.pages import TEMPLATES
from survey_lib.study.stored import policy_model, stored

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[2]
# The pages keep their places, so that a link which works in the repository works on the site.
SOURCES = ["README.md", "CHANGELOG.md", "CITATION.cff", "data/README.md", "docs/*.*", "figures/**/*.*"]
LENGTH = 10
FOLDED = {
    "parameters": "the parameters", "imports": "the imports", "solution": "a solution", "folded": "the table",
    "check": "the self-check, run on that solution",
}  # fmt: skip


def survey_page() -> bytes:
    """The page of notebook 16. It takes the place of survey.md's, and opens with its words."""
    title, *paragraphs = (HERE / "survey.md").read_text(encoding="utf-8").removeprefix("# ").split("\n\n")
    words = {"title": title, "introduction": "\n\n".join(" ".join(text.split()) for text in paragraphs)}
    return Form(policy_model(), LENGTH, purpose="people", profiles=stored("parties"), words=words).page()


def on_the_page(cell: nbformat.NotebookNode) -> Iterator[nbformat.NotebookNode]:
    """An exercise shows its starter. Its solution, and whatever else would be in a reader's way, is folded."""
    tags = cell.metadata.get("tags", [])
    if "solution" in tags:
        yield nbformat.v4.new_code_cell(cell.metadata["starter"])
    if "answer" in tags:
        cell.source = f'<details class="answer"><summary>Show an answer</summary>\n\n{cell.source}\n\n</details>'
    for tag in FOLDED.keys() & tags:
        prompts = {"code_prompt_show": f"Show {FOLDED[tag]}", "code_prompt_hide": f"Hide {FOLDED[tag]}"}
        cell.metadata = {"tags": ["hide-cell"], "mystnb": prompts}
    for output in cell.get("outputs", []):
        if "image/png" in output.get("data", {}):
            output.data = {"text/html": str(TEMPLATES.get_template("outputs.html").module.figure(output))}
    yield cell


def chapter(path: Path) -> nbformat.NotebookNode:
    """A notebook as stored, with a link to its student copy below the title."""
    notebook = nbformat.read(path, as_version=4)
    link = f'<p class="download"><a href="../course/{path.name}" download>Download this notebook</a></p>'
    notebook.cells[0].source = notebook.cells[0].source.replace("\n\n", f"\n\n{link}\n\n", 1)
    notebook.cells = [shown for cell in notebook.cells for shown in on_the_page(cell)]
    return notebook


def downloads() -> dict[str, bytes]:
    course = {f"course/{name}": content for name, content in exercises.course().items()}
    return course | {
        "course.zip": exercises.zipped(course),
        "slides.html": slides.page().encode(),
        "survey.html": survey_page(),
    }


def build(out: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        shutil.copytree(HERE, source, ignore=shutil.ignore_patterns("build.py", "__pycache__"))
        for path in (path for pattern in SOURCES for path in ROOT.glob(pattern)):
            (source / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, source / path.relative_to(ROOT))
        (source / "notebooks").mkdir()
        for path in ROOT.glob("notebooks/*.ipynb"):
            nbformat.write(chapter(path), source / "notebooks" / path.name)
        # myst-nb leaves its working files beside the pages, so they are built in the scratch folder and then copied.
        pages, doctrees = Path(scratch) / "pages", Path(scratch) / "doctrees"
        status = build_main(["-W", "-q", "-b", "html", "-d", str(doctrees), str(source), str(pages)])
        if status == 0:
            (pages / "course").mkdir()
            for name, content in downloads().items():
                (pages / name).write_bytes(content)
            shutil.copytree(pages, out, dirs_exist_ok=True)
        return status


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1])))
