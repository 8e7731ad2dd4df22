"""Reads one frame of a PipeWire stream through GStreamer."""

import os
import re
import shutil
import subprocess
import tempfile

import numpy as np

from grounding import Pixels
from gui_protocol.errors import ActionError

_CAPTURE_TIMEOUT = 10.0  # seconds
_SINK_CAPS = re.compile(r"GstFdSink.*caps = .*width=\(int\)(\d+).*height=\(int\)(\d+)")
_INSTALL_HINT = (
    "Capture needs GStreamer with its PipeWire plugin. "
    "On Debian or Ubuntu: sudo apt-get install gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-pipewire"
)


def capture_frame(remote_descriptor: int, node_id: int) -> Pixels:
    """Closes `remote_descriptor`. The stream is paused between calls, so the compositor does not record while idle."""
    memory_directory = os.environ.get("XDG_RUNTIME_DIR")
    with os.fdopen(remote_descriptor, "rb"), tempfile.TemporaryFile(dir=memory_directory) as frame_file:
        if not shutil.which("gst-launch-1.0"):
            raise ActionError("surface_unavailable", _INSTALL_HINT)
        pipeline = (
            f"pipewiresrc fd={remote_descriptor} path={node_id} num-buffers=1 always-copy=true ! videoconvert "
            f"! video/x-raw,format=RGBx ! fdsink fd={frame_file.fileno()} sync=false"
        )
        process = subprocess.run(
            ["gst-launch-1.0", "--verbose", *pipeline.split()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            pass_fds=(remote_descriptor, frame_file.fileno()),
            timeout=_CAPTURE_TIMEOUT,
        )
        if process.returncode or not (caps := _SINK_CAPS.search(process.stdout)):
            message = f"GStreamer failed: {process.stderr.strip()[:200]} {_INSTALL_HINT}"
            raise ActionError("surface_unavailable", message)
        frame_file.seek(0)
        width, height = map(int, caps.groups())
        return np.frombuffer(frame_file.read(4 * width * height), np.uint8).reshape(height, width, 4)[..., :3]
