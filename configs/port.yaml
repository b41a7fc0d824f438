# A ship takes a berth, is towed in, loads, and is towed out. Tugs work only by day.
# Try: simmodels optimize FILE --vary resources.berth=2..5 --vary resources.tug=1..2
name: A port with berths and tugs
time_unit: h

resources:
  berth: 3
  tug: {units: 1, shifts: {daily: 6:00-22:00}}

arrivals:
  rate: 2/d

phases:
  - name: tow_in
    channels: unlimited       # only the berths and tugs limit it; its queue is the anchorage
    service: 1
    takes: {berth: 1}         # kept until the ship gives it back
    needs: {tug: 1}           # held only for the tow
  - name: load
    channels: unlimited
    service: 18 +- 4
  - name: tow_out
    channels: unlimited
    service: 1
    needs: {tug: 1}
    gives: {berth: 1}

run:
  duration: 90 d
  warmup: 10 d
  seed: 1

costs:
  resources.berth: 150/h
  resources.tug: 150/h
  tow_in.queue_time: 1000/h   # a ship that waits
  tow_out.queue_time: 1000/h
