# M/M/1 at a load of 0.8. Theory gives a mean wait of 4 and a mean queue of 3.2.
name: M/M/1

arrivals:
  rate: 0.8

phases:
  - name: server
    service: {dist: exponential, mean: 1}

run:
  duration: 5000
  warmup: 500
  replications: 20
  seed: 1
