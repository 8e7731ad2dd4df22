#!/bin/sh -e
# Job 3 of Mousepad: find and replace a word in notes.txt.
clicksight wait apples --timeout 60 --surface desktop --virtual "mousepad notes.txt"
clicksight click Search --surface desktop
clicksight click "Find and Replace..." --surface desktop
clicksight type apples --into "Search for" --clear --surface desktop
clicksight type pears --into "Replace with" --clear --surface desktop
clicksight click Replace --surface desktop
clicksight click Close --surface desktop
clicksight click File --surface desktop
clicksight click Save --surface desktop
