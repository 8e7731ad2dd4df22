import pytest

from grounding import GroundingError
from grounding.evaluation.case_rows import CaseRow, compare_runs, read_run, write_rows


def build_run(hits):
    return [CaseRow(backend="b", case_id=str(index), hit=hit, instruction="=1+1") for index, hit in enumerate(hits)]


def test_comparison_counts_discordant_pairs():
    baseline, rows = build_run([False] * 9 + [True] * 11), build_run([True] * 9 + [False] + [True] * 15)
    comparison = compare_runs("old", baseline, rows[::-1])
    assert (comparison.cases, comparison.gained, comparison.lost, comparison.difference) == (20, 9, 1, 0.4)
    assert comparison.p_value == pytest.approx(22 / 1024) and comparison.interval == pytest.approx(
        (0.11, 0.617), abs=0.002
    )
    assert compare_runs("old", baseline, baseline).p_value == 1
    with pytest.raises(GroundingError, match="none of this run's cases"):
        compare_runs("old", baseline, rows[20:])


@pytest.mark.parametrize(("name", "instruction"), [("run.csv", "'=1+1"), ("run.json", "=1+1")])
def test_rows_round_trip_and_newer_format_is_rejected(tmp_path, name, instruction):
    write_rows(path := tmp_path / name, build_run([True, False]))
    assert [(row.hit, row.instruction) for row in read_run(path)] == [(True, instruction), (False, instruction)]
    path.write_text(path.read_text().replace('"format": 1', '"format": 2').replace("\n1,", "\n2,"))
    with pytest.raises(GroundingError, match="format"):
        read_run(path)
