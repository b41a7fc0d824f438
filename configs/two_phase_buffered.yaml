# The main and auxiliary sections again, with two waiting places between them.
# Jobs now wait there (Q5), and the main section is blocked less (Q3).
name: Main and auxiliary sections with a buffer
time_unit: min

arrivals:
  rate: 5/h

phases:
  - name: main
    channels: 3
    queue: 4
    service: {dist: exponential, mean: 30}
  - name: auxiliary
    channels: 2
    queue: 2
    service: 24 +- 6

run:
  duration: 240 h
  warmup: 24 h
  replications: 20
  seed: 1
