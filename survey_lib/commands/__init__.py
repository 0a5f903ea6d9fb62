"""The `survey-lib` command, and the notebooks that it runs."""
