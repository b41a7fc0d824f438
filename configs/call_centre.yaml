# Calls rise and fall through the day, and callers hang up if they wait too long.
# Try: simmodels FILE --every 1h
#      simmodels staff FILE --for agents --require "agents.on_time_share >= 80%"
name: Call centre
time_unit: min

arrivals:
  - type: members
    priority: 1               # lower goes first
    rate: {Mon-Fri: {8:00: 12/h, 18:00: 0}}
  - type: public
    priority: 2
    rate: {Mon-Fri: {8:00: 40/h, 10:00: 75/h, 13:00: 50/h, 18:00: 0}}

phases:
  - name: agents
    queue: 6                  # lines on hold; further callers get a busy signal
    service: {dist: lognormal, mean: 4, sd: 3}
    patience: {dist: exponential, mean: 5}
    wait_target: 30 s
    shifts: {Mon-Fri: {8:00: 5, 10:00: 7, 14:00: 5, 18:15: 0}}

run:
  duration: 1 week
  seed: 1
