# n objects wait while two inhibitors take turns.
params: {n: 1000}
cells: [{label: c, objects: tick(0) each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: tick(k) -> tock(k + 1)^(k < n)}
  - {in: c, evolve: tock(k) -> tick(k + 1)}
  - {in: c, evolve: a(i) -> b(i), unless: tick(_) tock(_)}
