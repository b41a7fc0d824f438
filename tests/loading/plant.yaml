name: Machine shop
time_unit: min
arrivals:
  rate: 2/h
  type: {gear: 50%, shaft: 30%, pin: 20%}
demand: 110%
resources:
  setter: 2
  tug:
    units: 2
    shifts: {period: 24 h, from: {0 h: 1, 6 h: all}}
stocks:
  bolts: {start: 200, capacity: 500}
phases:
  - name: saw
    service: 2.5
    split: 2
    gives: {bolts: 8}
  - name: lathe
    channels: 2
    setup: {service: 6, between: {gear: {shaft: 9}}, needs: {setter: 1}}
    cleanup: 1 ± 0.5
    steps:
      - {name: load, service: 1, takes: {bolts: 4}, needs: {tug: 1}}
      - {name: cut, service: 8 ± 1}
    breakdowns:
      - {uptime: 20 h, repair: 1 h, needs: {setter: 1}, job: scrap}
      - {uptime: 50, clock: jobs, repair: 20}
  - name: oven
    join: true
    batch: {size: 4, wait: 30}
    service: 20
    breakdowns: {uptime: 10 h, repair: 15}
run:
  duration: 48 h
  replications: 2
