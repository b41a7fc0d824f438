# A closed loop: trucks are loaded, drive to the crusher, tip, and drive back.
# Try: simmodels optimize FILE --vary arrivals.population=4..14 --vary load.channels=1..3
name: Trucks and loaders
time_unit: min

arrivals:
  population: 8               # a served job is one trip, and its truck starts the next at once

phases:
  - name: load
    channels: 2
    service: {dist: gamma, mean: 6, sd: 2}
  - name: haul
    channels: unlimited       # a road: a delay with no queue
    service: {dist: triangular, min: 9, mode: 11, max: 16}
  - name: tip
    service: 2.5 +- 1
  - name: return
    channels: unlimited
    service: {dist: triangular, min: 7, mode: 8, max: 12}

run:
  duration: 40 h
  warmup: 4 h
  seed: 1

costs:
  arrivals.population: 90/h
  load.channels: 150/h
  served: -90                 # revenue is negative
