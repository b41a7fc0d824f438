# Furnaces melt heats, which are then cast. One bay of cranes serves charging and casting.
# Try: simmodels optimize FILE --vary resources.crane=1..4 --vary casting.channels=1..5
name: A works with shared cranes
time_unit: min

resources:
  crane: 2

arrivals:
  rate: {daily: {6:00: 3/h, 20:00: 0}}   # scrap is delivered by day

phases:
  - name: charging
    channels: 2
    queue: 6                  # the yard; a delivery that finds it full goes elsewhere
    service: 10 +- 3
    needs: {crane: 1}
    shifts: {daily: 6:00-22:00}
  - name: furnace
    channels: 4
    queue: 0
    service: {dist: normal, mean: 55, sd: 8}
    breakdowns:
      uptime: {dist: exponential, mean: 30 h}         # of working time
      repair: {dist: lognormal, mean: 2 h, sd: 1 h}
  - name: casting
    channels: 2
    queue: 0                  # a heat cannot be set down, so it blocks its furnace
    service: {dist: triangular, min: 18, mode: 24, max: 36}
    needs: {crane: 1}
    shifts: {daily: 6:30-23:30, at_end: finish}

run:
  duration: 10 d
  warmup: 1 d
  seed: 1

costs:
  resources.crane: 45/h
  casting.channels: 25/h
  furnace.blocked_time: 120/h
  lost: 400
