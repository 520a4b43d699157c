# Neighbours on a ring swap; the second cell's label cannot be worked back to the first's.
params: {n: 1000}
cells: [{label: c(i), for: i in 1..n, objects: a late}]
rules:
  - {in: c(i), evolve: late -> b}
  - {from: c(i), to: c(i % n + 1), antiport: a / b -> x / y}
