# A wide rule waits while its n slots come one by one.
params: {n: 1000}
cells: [{label: c, objects: t(1) go}]
rules:
  - {in: c, evolve: t(k) -> t(k + 1)^(k < n) d(k)}
  - {in: c, evolve: go each(d(j) for j in 1..n) -> done}
