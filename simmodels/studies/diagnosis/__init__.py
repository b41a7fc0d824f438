"""What could make a result misleading, and what holds the line back.

Start with `overload.py`. It asks for a proof, then looks at the run's loads, and only then has
`overload_probe.py` run `variants.py` of the line; `cures.py` names what would help.
`warmup.py`, `stranded.py` and `rarity.py` give the other warnings. Each warning is a `Caution`.

`bottleneck.py` tries the `reliefs.py` in an `Experiment`, and names the one that gains the most.
"""
