# Five jobs with known times, to follow on paper. Add --events 20 to see each step.
#
#   job      1   2   3   4   5
#   arrives  0   2   3   9  15
#   starts   0   4   7   9  15      the waits add up to 6
#   leaves   4   7   8  11  18      the server is starved from 8 to 9 and from 11 to 15
name: A hand calculation

arrivals:
  times: [0, 2, 3, 9, 15]

phases:
  - name: server
    service: {dist: sequence, values: [4, 3, 1, 2, 3]}

run:
  replications: 1             # nothing is random; the run ends when the last job leaves
