"""An X program that fills the screen, shows a red dot, and prints each pointer and key event that it receives."""

import json
import os
import sys

os.environ["XAUTHORITY"] = os.devnull
out, sys.stdout = sys.stdout, sys.stderr  # Xlib prints warnings
from Xlib import X, display  # noqa: E402

connection = display.Display()
screen = connection.screen()
mask = X.ButtonPressMask | X.ButtonReleaseMask | X.ButtonMotionMask | X.ExposureMask | X.KeyPressMask | X.KeyReleaseMask
size = screen.width_in_pixels, screen.height_in_pixels
window = screen.root.create_window(0, 0, *size, 0, 24, background_pixel=0xFFFFFF, event_mask=mask, override_redirect=1)
window.map()
x, y = map(int, sys.argv[1:])
names = {X.ButtonPress: "down", X.ButtonRelease: "up", X.MotionNotify: "move"}
while event := connection.next_event():
    if event.type == X.Expose:
        window.fill_rectangle(window.create_gc(foreground=0xFF0000), x - 5, y - 5, 11, 11)
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        connection.sync()
        print('["ready"]', file=out, flush=True)
    elif event.type in (X.KeyPress, X.KeyRelease):
        symbol = connection.keycode_to_keysym(event.detail, 0)
        print(
            json.dumps(["key" if event.type == X.KeyPress else "key up", symbol, event.state & 0xFF, event.time]),
            file=out,
            flush=True,
        )
    elif event.type in names:
        row = [names[event.type], event.detail, event.root_x, event.root_y, event.state & 0xFF]
        print(json.dumps(row), file=out, flush=True)
