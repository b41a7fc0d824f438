# A machine shop, from its routings and six weeks of orders. The tables are made up.
name: Machine shop
time_unit: min

types:
  file: shop_routings.csv
  type: Part
  order: Op
  at: Work centre
  setup: Setup (h)
  each: Run (min/pc)
  spread: 20%  # real times are within so much of the table's

arrivals: {file: shop_orders.csv, id: Order, type: Part, time: Release, due: Due, size: Qty}
demand: 120%  # every fifth order comes twice

shifts: {Mon-Fri: 6:00-22:00, breaks: [10:00-10:30, 18:00-18:30], at_end: pause}
resources: {setter: 1}
phases:
  - {name: saw, discipline: earliest_due}
  - {name: lathe, channels: 2, discipline: earliest_due, setup: {needs: {setter: 1}}}
  - {name: mill, discipline: earliest_due, setup: {needs: {setter: 1}}}
  - {name: grinder, discipline: earliest_due, setup: {needs: {setter: 1}}}
  - {name: inspection}

scenarios:
  a grinder: {grinder.channels: 2}
  a mill: {mill.channels: 2}
  Saturdays: {shifts.Sat: 6:00-14:00}
