from support.processes import wait_until

from clicksight import output


def test_progress_is_logged_with_estimate_if_stderr_is_not_terminal(monkeypatch, capsys):
    monkeypatch.setattr(output, "_MIN_LOG_INTERVAL", 0.01)
    for item in output.track_progress(range(2), 4, "Cases"):
        print(item)
        assert capsys.readouterr().out == f"{item}\n"
        expected = f"Cases: {25 * (item + 1)}% ({item + 1} of 4)"
        wait_until(lambda expected=expected: expected in (lines := capsys.readouterr().err) and "remaining" in lines)
