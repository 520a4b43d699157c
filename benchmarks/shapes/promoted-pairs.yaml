# A promoter comes late, and lets the objects of each key pair up. Many have no partner.
params: {n: 1000}
cells: [{label: h, objects: "late each(a(0, i) a(i, 0) for i in 1..n) a(0, 0)"}]
rules:
  - {in: h, evolve: late -> go}
  - {in: h, evolve: "a(c, x) a(c, y) -> a(c, max(x, y))", with: go, when: x + y >= 0}
