name: A week of pumps
time_unit: min
shifts: {Mon-Fri: 6:00-14:00, breaks: [10:00-10:30], at_end: pause}
types:
  pump: {route: [saw, {at: mill, each: 7, setup: 15}], lot: 4}
arrivals: {type: pump, interval: 5 h, size: 6, due: now + 8 h}
phases:
  - {name: saw, service: 20}
  - {name: mill, shifts: {Mon-Fri: {6:00: 2, 12:00: 1, 16:00: 0}}}
run: {start: 2027-01-04, duration: 1 week, holidays: [2027-01-06], replications: 1}
