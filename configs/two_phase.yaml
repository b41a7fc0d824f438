# A main section followed by auxiliary equipment, with no waiting room between them:
# a finished job blocks its main channel until an auxiliary channel is free.
name: Main and auxiliary sections
time_unit: min                # of bare numbers, and of JSON and CSV: ms, s, min, h or d

arrivals:
  rate: 5/h                   # Poisson; or interval: 12 +- 4, or saturated: true

phases:
  - name: main
    channels: 3               # machines, clerks, beds
    queue: 4                  # waiting places; an arrival that finds them full is lost
    service: {dist: exponential, mean: 30}
  - name: auxiliary
    channels: 2
    queue: 0
    service: 24 +- 6          # uniform from 18 to 30

run:
  duration: 240 h             # the measured period
  warmup: 24 h                # simulated first, and not measured
  replications: 20
  seed: 1

costs:                        # try: simmodels optimize FILE --vary auxiliary.channels=1..6
  auxiliary.channel_time: 20/h
  main.blocked_time: 60/h
  lost: 50                    # for each job
