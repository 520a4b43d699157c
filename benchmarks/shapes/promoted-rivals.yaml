# A promoter comes late, and lets every object of a large bag apply. One has too many partners to list.
params: {n: 1000}
cells: [{label: h, objects: "late each(a(i) rate(i, 0) rate(7, i) for i in 1..n)"}]
rules:
  - {in: h, evolve: late -> go}
  - {in: h, evolve: "a(i) -> b(i, x)", with: "go rate(i, x)"}
