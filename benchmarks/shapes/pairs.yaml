# Any two of n objects are added, until one is left.
params: {n: 1000}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) a(y) -> a(x + y)}
