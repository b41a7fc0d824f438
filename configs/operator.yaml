# An operator loads and unloads lathes, which cut by themselves. How many lathes pay best?
# Try: simmodels optimize FILE --vary lathe.channels=2..7
name: An operator who tends several lathes
time_unit: min

resources:
  operator: 1

arrivals:
  saturated: true             # there is always another blank

phases:
  - name: lathe
    channels: 3
    steps:                    # loading comes first, so an empty lathe is not left standing
      - {name: load, service: 1.5 +- 0.5, needs: {operator: 1}, priority: 0}
      - {name: cut, service: 8 +- 2}
      - {name: unload, service: 1 +- 0.5, needs: {operator: 1}, priority: 1}

run:
  duration: 16 h
  warmup: 1 h
  seed: 1

costs:
  resources.operator: 40/h
  lathe.channels: 25/h
  served: -8                  # the margin on a part; revenue is negative
