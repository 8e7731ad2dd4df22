"""The Wayland drivers."""
