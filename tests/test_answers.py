"""Merging answer files: each interview counts once, and so does each person."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, Form, Responses, read_answers, simulate, sources
from survey_lib.form import answers as answer_files
from survey_lib.form.respondents import join_people
from survey_lib.form.wave import Wave
from survey_lib.outputs import Folder
from survey_lib.storage import model_bytes

SURVEY = simulate(300, 6, 2, 3).responses


@pytest.fixture(scope="module")
def form():
    return Form(DRAL(2).fit(SURVEY), 4, probes=1, budget=30)


@pytest.fixture
def merge(form, tmp_path):
    def merge(*tables, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, index=False)
        return read_answers(form, *paths, **options)

    return merge


@pytest.fixture(params=["with identities", "from an earlier page"])
def saved(form, request):
    def saved(ids, first=0):
        """What the page saves, for respondents `first` and on, who began a minute apart."""
        rows = np.arange(first, first + len(ids))
        times = (pd.Timestamp("2026-03-01") + pd.to_timedelta(rows, "min")).strftime("%Y-%m-%dT%H:%M:%S.125Z")
        table = form.simulate(SURVEY).iloc[rows]
        table = table.assign(_id=list(ids), _form=form.id, _started=times, _ended=times, _finished="yes")
        table = table[["_id", *table.columns.drop("_id")]]
        return table.assign(_interview=[f"i{row:x}" for row in rows]) if "identities" in request.param else table

    return saved


def counted(answers):
    return answers.index[answers["_finished"] == "yes"].tolist()


def test_a_save_that_only_begins_a_later_one_is_not_parsed(saved, merge, monkeypatch):
    last = saved(list(map(str, range(30))))
    resumed = last[:20].assign(_finished=["yes"] * 19 + ["no"])
    expected, parsed, read = merge(last), [], answer_files._read
    monkeypatch.setattr(answer_files, "_read", lambda form, path: parsed.append(path.stem) or read(form, path))
    pd.testing.assert_frame_equal(merge(last[:5], resumed, last[:25], last, last[:0]), expected)
    assert sorted(parsed) == ["1", "3"]


@pytest.mark.filterwarnings("error")
def test_a_wide_form_is_estimated_without_warnings(tmp_path):
    people = simulate(40, 120).responses
    form = Form(DRAL(1).fit(people), 4, budget=1)
    Folder(tmp_path).write_all({"model.json": model_bytes(form.model), **form.files()})
    form.simulate(people).to_csv(tmp_path / "answers.csv", index_label="_id")
    assert Wave(tmp_path, [tmp_path / "answers.csv"]).files()["completed.csv"].startswith(b"_id,")


@pytest.mark.parametrize(
    ("pattern", "spreadsheet"),
    [("{:03}", int), ("A-{}", str.lower), ("{:03}", float), ("+4477{:03}", int),
     ("447701{:06}", lambda id: f"{int(id):.5E}")],
)  # fmt: skip
def test_an_earlier_save_through_a_spreadsheet_is_counted_once(saved, merge, pattern, spreadsheet):
    ids = list(map(pattern.format, range(200)))
    earlier = saved(ids[:60]).assign(_id=list(map(spreadsheet, ids[:60])))
    for tables in ([earlier, saved(ids)], [saved(ids), earlier]):
        answers = merge(*tables)
        assert counted(answers) == sorted(ids) == answers.index.tolist()


@pytest.mark.parametrize(
    "heading", [str.upper, lambda name: name.strip("_").title(), lambda name: name.replace("_", "X_")]
)
def test_so_is_one_whose_headings_were_changed(saved, merge, heading):
    table = saved("abc").assign(_finished=["yes", "no", "yes"])
    assert counted(merge(table.rename(columns=heading), table)) == ["a", "c"]


def test_so_is_one_whose_dates_were_rewritten(saved, merge):
    later = saved("abcdef")
    earlier = later.assign(_finished=["no"] * 3 + ["yes"] * 3)
    rewritten = later.assign(_started="01/03/2026 00:00", _ended="01/03/2026 00:09")
    assert counted(merge(rewritten, earlier)) == counted(merge(earlier, rewritten)) == list("abcdef")


def test_an_id_that_was_corrected_later_stands(form, merge):
    ends = {"1000": "2026-03-01T10:00:00Z", "100": "2026-03-02T10:00:00Z"}
    first, edited = (pd.DataFrame({"end": [end], "record": record(form, 0, id, "u")}) for id, end in ends.items())
    assert counted(merge(edited, first)) == ["100"]


def test_different_interviews_under_one_identity_are_refused(saved, merge):
    with pytest.raises(ValueError, match="share the _interview"):
        merge(saved("abc").assign(_interview="i0"))


def test_a_few_repeats_are_named_and_the_first_to_begin_counts(saved, merge):
    answers = merge(saved(["a-102", "7"], 100), saved(["A-102", "007", *map(str, range(10, 60))]))
    assert answers.query("_finished == 'repeat'").index.tolist() == ["7 (2)", "a-102 (2)"]
    assert len(counted(answers)) == 52 and "A-102" in counted(answers)


def test_two_tablets_that_number_from_one_are_not_taken_for_repeats(saved, merge):
    tablets = saved(range(1, 41)), saved(range(1, 31), 40)
    with pytest.raises(ValueError, match="30 of the 70 .* --repeats count"):
        merge(*tablets)
    assert len(counted(merge(*tablets, repeats="count"))) == 70 and len(counted(merge(*tablets, repeats="first"))) == 40


@pytest.mark.parametrize("typed", ["none", "None", "n/a", "-", "4.47701E+11"])
def test_what_is_no_id_makes_no_repeat(saved, merge, typed):
    answers = merge(saved([typed] * 20 + ["1", "2"]))
    assert len(counted(answers)) == 22 and answers.index.is_unique


def test_one_word_typed_by_several_people_stops_it(saved, merge):
    with pytest.raises(ValueError, match="such as guest"):
        merge(saved(["guest"] * 4 + list(map(str, range(200)))))


def test_a_discarded_interview_cancels_its_earlier_save(form, saved, merge):
    earlier = saved(["a", "b", "c"])
    stub = earlier[1:2].assign(_id="", _finished="discarded", _interview="i1", **dict.fromkeys(SURVEY.names))
    assert merge(stub, earlier).index.tolist() == ["a", "c"]
    with pytest.raises(ValueError, match="discarded"):
        merge(stub)


@pytest.mark.parametrize("last", ["Sum", "Total", "mean", "Count"])
def test_a_last_respondent_with_the_name_of_a_total_is_kept(saved, merge, last):
    assert last in counted(merge(saved([*"abcdefgh", last])))


def test_an_empty_save_is_passed_over(form, saved, merge, tmp_path):
    (tmp_path / "none.json").write_text('{"count": 0, "results": []}')
    assert counted(merge(saved("ab")[:0], saved("ab"))) == ["a", "b"]
    assert counted(read_answers(form, tmp_path / "none.json", tmp_path / "1.csv")) == ["a", "b"]
    with pytest.raises(ValueError, match="no interviews"):
        merge(saved("ab")[:0])


def test_merged_interviews_merge_and_pool_again_without_doubling(form, saved, merge, tmp_path):
    earlier, later = saved(["007", "b"]), saved(["007", "b", "B", "c"])
    tables = [merge(earlier).reset_index().assign(_id=[7, "B"]), merge(later).reset_index()]
    assert counted(merge(*tables, later)) == ["007", "b", "c"]
    assert len(counted(merge(tables[1], repeats="count"))) == 4
    merge(*tables)
    pooled = sources.load_later([tmp_path / "0.csv", tmp_path / "1.csv"])
    assert len(SURVEY.pool(*pooled)) == len(SURVEY.pool(merge(later))) == len(SURVEY) + 3


def test_pooled_files_may_spell_a_question_differently(saved, merge, tmp_path):
    merge(saved("ab"), saved("cd", 2).rename(columns={"sim1": "SIM1"}))
    pooled = SURVEY.pool(*sources.load_later([tmp_path / "0.csv", tmp_path / "1.csv"]))
    assert (pooled.levels[len(SURVEY) :] >= 0).sum(axis=1).tolist() == [4] * 4


def test_people_are_joined_whatever_a_spreadsheet_did_to_their_ids():
    answers = pd.DataFrame(index=["007", "A-102", "a-102 (2)", "b9", "1234567890123", "1234567890124", "nobody"])
    people = pd.DataFrame({"w": range(6)}, ["7", "a-102", "A-102", "B9", "1234567890123.0", "1234567890124"])
    assert join_people(answers, people)["w"].fillna(-1).tolist() == [0, 2, 1, 3, 4, 5, -1]
    with pytest.raises(ValueError, match="rounded"):
        join_people(pd.DataFrame(index=["7", "4.47701E+11"]), people)


def record(form, row, id, own):
    levels = SURVEY.levels[row]
    core = form.walk(levels)
    parts = [core, [min(set(range(6)) - set(core))]]
    core, probes = ("".join(f"q{j + 1:04}_{levels[j] + 1}," for j in part) for part in parts)
    return f"survey-lib|{form.id}|{core}|{probes}|{id}|{own}"


@pytest.mark.parametrize("own", [("zz", "aa"), ("seed 9 at 1700000000000", "seed 1 at 1700000000001")])
def test_the_first_interview_on_a_platform_is_the_first_in_time(form, merge, own):
    rows = SURVEY.levels.sum(axis=1).argsort()[[0, -1]]  # two who answer differently
    starts = ["2026-03-01T11:00:00.000+02:00", "2026-03-01T10:00:00.000Z"]
    table = pd.DataFrame({"start": starts, "record": [record(form, row, "p", own[k]) for k, row in enumerate(rows)]})
    answers = merge(table[::-1])
    assert answers["_finished"].tolist() == ["yes", "repeat"]
    assert answers.loc["p", SURVEY.names].equals(merge(table[:1]).loc["p", SURVEY.names])


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("ReviewState", "rejected"), ("_validation_status", "Not Approved"),
     ("_validation_status", "validation_status_not_approved"), ("__system", {"reviewState": "rejected"}),
     ("_validation_status", {"uid": "validation_status_not_approved", "label": "Not Approved"})],
)  # fmt: skip
def test_a_rejected_submission_does_not_count_or_hold_its_id(form, name, verdict, tmp_path):
    rows = [{"record": record(form, row, id, f"u{row}")} for row, id in enumerate("aab")]
    pd.DataFrame(rows).to_csv(before := tmp_path / "before.csv", index=False)
    rows[0][name] = verdict
    if isinstance(verdict, dict):
        (after := tmp_path / "after.json").write_text(json.dumps({"results": rows}))
    else:
        with zipfile.ZipFile(after := tmp_path / "after.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("form.csv", pd.DataFrame(rows).to_csv(index=False))
    answers = read_answers(form, after, before)
    assert answers.set_index("_interview")["_finished"].to_dict() == {"u0": "rejected", "u1": "yes", "u2": "yes"}
    assert counted(answers) == ["a", "b"]


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_a_json_result_with_no_record_does_not_vanish(form, suffix, tmp_path):
    results = [{"record": record(form, 0, "", "seed 1")}, {"answer1_1": 2}]
    text = json.dumps({"Data": results}) if suffix == ".json" else "\n".join(map(json.dumps, results))
    (path := tmp_path / f"results{suffix}").write_text(text)
    with pytest.raises(ValueError, match="result 2 has no record"):
        read_answers(form, path)


def test_json_lines_in_a_file_named_json(form, tmp_path):
    lines = [json.dumps({"record": record(form, 0, "", f"seed {seed}")}) for seed in (1, 2)]
    (path := tmp_path / "results.json").write_text("\n".join(lines))
    assert len(counted(read_answers(form, path))) == 2


def test_two_people_can_leave_the_same_record_in_an_earlier_surveyjs_form(form, tmp_path):
    (path := tmp_path / "results.json").write_text(json.dumps([record(form, 0, "", "seed 1")] * 2))
    assert len(counted(read_answers(form, path, path))) == 2


def test_codes_are_never_taken_for_labels_that_look_like_numbers(tmp_path):
    plain = simulate(100, 4, 2, 4).responses
    questions = [replace(q, codes=(1, 2, 3, 4), labels=("0", "1", "2", "3 or more")) for q in plain.questions]
    survey = Responses(plain.levels, tuple(questions))
    form = Form(DRAL(2).fit(survey), 4, probes=0)
    form.simulate(survey).to_csv(tmp_path / "a.csv", index=False)
    assert np.allclose(read_answers(form, tmp_path / "a.csv")[survey.names].mean(), survey.means())
    assert (survey.pool(*sources.load_later([tmp_path / "a.csv"])).levels[100:] == survey.levels).all()
