# Under weak priority, pairs outrank the rule that takes a single object.
params: {n: 1000}
semantics: {priority: weak}
cells: [{label: c, objects: each(a(i) for i in 0..n)}]
rules:
  - {name: pair, in: c, evolve: a(x) a(y) -> b}
  - {name: single, in: c, evolve: a(x) -> odd}
priorities: [pair > single]
