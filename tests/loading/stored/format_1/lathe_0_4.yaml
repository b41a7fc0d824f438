time_unit: min
arrivals:
  times: [0, 0, 0]
  type: {dist: sequence, values: [gear, gear, shaft]}
phases:
  - name: lathe
    setup: 5
    steps:
      - {name: load, service: 1}
      - {name: cut, service: 4}
    cleanup: 1
    breakdowns: {uptime: 6, repair: 10}
run: {replications: 1}
