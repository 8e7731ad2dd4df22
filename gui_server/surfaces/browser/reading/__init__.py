"""Reads the elements and the text of a page, through the scripts in injected/dom/."""
