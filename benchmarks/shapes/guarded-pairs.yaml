# Pairs that a guard must approve.
params: {n: 1000}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) a(y) -> a(x + y), when: x <= y}
