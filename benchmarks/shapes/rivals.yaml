# n rules compete for 10^18 copies.
params: {n: 1000}
cells: [{label: c, objects: a^1000000000000000000 each(wants(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a -> b(i), with: wants(i)}
