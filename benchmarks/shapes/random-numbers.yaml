# n draws of a random number.
params: {n: 1000}
cells: [{label: c, objects: k^n}]
rules:
  - {in: c, evolve: k -> x(r), for: r in 1..10**9}
