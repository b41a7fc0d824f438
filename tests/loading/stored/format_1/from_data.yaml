# A counter whose times come from a stopwatch sheet, timings.csv, which is made up.
# The sheet is looked for in this file's folder: put your own there, and name its columns below.
name: A counter, from observed times
time_unit: min

arrivals:
  interval: {dist: empirical, file: timings.csv, gaps: arrived}

phases:
  - name: counter
    service: {dist: empirical, file: timings.csv, start: started, end: finished}
  - name: packing
    queue: 2
    service: {dist: empirical, file: timings.csv, column: packing, unit: s}

run:
  duration: 8 h
  replications: 20
  seed: 1
