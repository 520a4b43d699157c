# Pairs under the minimal mode, which gives half of them back.
params: {n: 1000}
semantics: {mode: minimal}
cells: [{label: c, objects: each(a(i) for i in 1..n)}]
rules:
  - {in: c, evolve: a(x) a(y) -> b}
