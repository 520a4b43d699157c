# Each of n objects is inhibited by the one before it.
params: {n: 1000}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(i) -> λ, unless: a(i - 1)}
