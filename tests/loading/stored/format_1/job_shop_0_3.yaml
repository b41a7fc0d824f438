time_unit: min
parameters: {limit: 2}
types:
  gear: {route: [saw, lathe], time_target: 12}
arrivals:
  type: gear
  times: [0, 1, 2, 3]
  at: [{if: saw.waiting < $limit, then: continue}, lost]
phases:
  - {name: saw, service: 4}
  - {name: lathe, service: 3}
measures: {both_busy: saw.busy + lathe.busy = 2}
scenarios: {quick: {saw.service: 2}}
run: {replications: 1}
