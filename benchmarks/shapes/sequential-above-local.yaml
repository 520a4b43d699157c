# Under the sequential mode, a rule that finds its partner among cells of one label holds off a local rule.
params: {n: 1000}
semantics: {mode: sequential}
cells: [{label: u, for: i in 1..n, objects: a k}, {label: v, for: i in 1..n, objects: late}]
rules:
  - {in: v, evolve: late -> b}
  - {name: first, from: u, to: v, antiport: a / b -> x / y}
  - {name: second, in: u, evolve: k -> λ}
priorities: [first > second]
