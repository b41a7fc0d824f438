"""The line as boxes and arrows, for both the still diagram and the replay.

`ways.py` finds the arrows and their words, and `layout.py` has Graphviz place everything in a
`Layout`. `replay/` animates that, and `output/charts/diagram.py` draws it still.
"""
