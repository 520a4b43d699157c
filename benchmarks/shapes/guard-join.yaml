# A partner is found only by the guard.
params: {n: 1000}
cells: [{label: c, objects: each(a(i) b(i * i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) b(y) -> c, when: x * x == y}
