# Pairs are drawn in proportion to a weight that depends on both.
params: {n: 1000}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) a(y) -> b, weight: x + y}
