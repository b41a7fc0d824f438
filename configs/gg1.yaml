# One server and an unlimited queue, with any law for the intervals and for the service.
name: G/G/1
time_unit: min

arrivals:
  interval: {dist: gamma, mean: 10, cv: 0.7}

phases:
  - name: server
    service: {dist: lognormal, mean: 8, sd: 3}

run:
  duration: 8 h               # one working day from an empty start
  replications: 100
  seed: 1
