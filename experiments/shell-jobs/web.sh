#!/bin/sh -e
# Job 4 of the Quill editor: link the text. $1 is the app's URL.
clicksight open "$1" --headless
clicksight click "Draft agenda"
clicksight press ctrl+a
clicksight click Link
clicksight type https://example.com/agenda --clear
clicksight click Save
