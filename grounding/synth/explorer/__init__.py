"""Explores real desktop programs and web applications, and labels each state through AT-SPI or the DOM."""
