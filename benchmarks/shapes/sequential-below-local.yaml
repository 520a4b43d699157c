# Under the sequential mode, a local rule holds off one that finds its partner among cells of one label.
params: {n: 1000}
semantics: {mode: sequential}
cells: [{label: u, for: i in 1..n, objects: a k}, {label: v, for: i in 1..n, objects: late}]
rules:
  - {in: v, evolve: late -> b}
  - {name: first, in: u, evolve: k -> λ}
  - {name: second, from: u, to: v, antiport: a / b -> x / y}
priorities: [first > second]
