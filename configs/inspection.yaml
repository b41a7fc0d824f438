# Finished sets are inspected; those that fail are adjusted and inspected again.
name: Inspection with rework
time_unit: min

arrivals:
  interval: 5.5 +- 2

phases:
  - name: inspect
    channels: 2
    service: 9 +- 3
    next: {adjust: 15%, exit: 85%}
  - name: adjust
    service: 30 +- 10
    next: inspect

run:
  duration: 200 h
  warmup: 80 h
  seed: 1
