time_unit: min
arrivals: {rate: 9/h}
phases:
  - name: press
    channels: 3
    queue: 5
    service: {dist: exponential, mean: 10}
    shifts: {period: 24 h, from: {0 h: 2}}
run: {duration: 100 h}
costs: {press.channels: 20000, press.wait_mean: 5/min, lost: 10}
