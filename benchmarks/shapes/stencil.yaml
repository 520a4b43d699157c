# a blank s x s image: no rule ever applies
params: {n: 1000, s: floor(sqrt(n))}
cells:
  - label: 1
    objects: each(px(0, i, j) for i in 1..s, j in 1..s)
rules:
  - in: 1
    evolve: px(a, i, j) px(b, i + di, j + dj) -> edge(a, i, j) px(b, i + di, j + dj)
    for: di in 0..1, dj in 0..1 if di + dj == 1
    when: a < b
