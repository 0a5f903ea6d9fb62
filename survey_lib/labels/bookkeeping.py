"""The columns that a form saves beside its answers. None of them is a question."""

BOOKKEEPING = ("_id", "_form", "_started", "_ended", "_finished", "_probes", "_declined", "_interview")
RECORD = "survey-lib|"  # opens the cell in which a platform exports a whole interview
SET_ASIDE = ("repeat", "rejected", "discarded")  # under `_finished`: interviews that are not even learned from
