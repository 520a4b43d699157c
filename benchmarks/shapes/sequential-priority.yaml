# Under the sequential mode, each of n cells has a rule that a priority holds off.
params: {n: 1000}
semantics: {mode: sequential}
cells: [{label: c(i), for: i in 1..n, objects: a^3 b}]
rules:
  - {name: first, in: c(_), evolve: a -> λ}
  - {name: second, in: c(_), evolve: b -> λ}
priorities: [first > second]
