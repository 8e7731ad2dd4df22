import os
import shutil

from support.mcp_client import start_server
from support.processes import wait_until


def test_typing_suspends_and_restores_ibus_engine(display, tmp_path):
    display.env |= {"GTK_IM_MODULE": "ibus", "GSETTINGS_BACKEND": "keyfile"}
    display.run_command("gsettings", "set", "org.freedesktop.ibus.engine.hangul", "initial-input-mode", "hangul")
    (wrapper := tmp_path / "ibus").write_text(f'#!/bin/sh\necho "$@" >>"$0.log"\nexec {shutil.which("ibus")} "$@"')
    wrapper.chmod(0o755)
    with start_server("--surface", "desktop", env=display.env | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}) as client:
        client("type", text="a")  # before the daemon exists
        display.start_program("ibus-daemon", "--panel=disable", "--emoji-extension=disable")
        wait_until(lambda: "hangul" in display.run_command("ibus", "list-engine"))
        (path := tmp_path / "note.txt").touch()
        display.start_program("mousepad", path, title="Mousepad")
        wait_until(lambda: display.run_command("sh", "-c", "ibus engine hangul; ibus engine") == "hangul\n")
        client("press", keys="g k s space")  # the engine converts key presses, before and after `type`
        client("type", text="gks ")
        client("type", text="Text é ")
        client("press", keys="g k s space ctrl+s")
        assert wait_until(path.read_text) == "한 gks Text é 한 "
    assert (tmp_path / "ibus.log").read_text() == "address\n" * 2  # once without the daemon, and once with it
