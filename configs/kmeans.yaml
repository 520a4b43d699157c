# psystem run kmeans --data examples/blobs.csv -p k=3
#
# This project's own model, in the manner of membrane-inspired algorithms. The cells form a ring. In each generation,
# every cell improves a trial set of centres by k-means, keeps it if it is the best so far, and offers its best to the
# next cell. Its next trial is that best, with one centre moved to a random point.
#
# The random numbers are the indices m and r: nothing else fixes them, so each application draws them.
format: 1
name: membrane-inspired k-means
description: >-
  Finds k centres for points of any dimension. Cells evolve candidate centres and exchange the best, which have the
  least sum of squared distances.
params:
  n: rows(data)
  d: columns(data)
  k: required                           # clusters
  islands: 4                            # cells in the ring
  generations: 20
  moves: 3                              # rounds of k-means for each trial
requires:
  - says: k must be a whole number from 1 to n, the number of points.
    holds: k == floor(k) and 1 <= k <= n
  - says: islands must be a whole number from 2.
    holds: islands == floor(islands) and islands >= 2
  - says: generations must be a whole number from 1, and moves one from 0.
    holds: generations == floor(generations) and generations >= 1 and moves == floor(moves) and moves >= 0
cells:
  - label: island(c)                    # best(e, z): the k centres, end to end in z, leave the squared error e
    for: c in 1..islands
    objects: each(point(i, data[i]) ask(i) for i in 1..n) each(draw(j) for j in 1..k) round(1, 0) best(inf, 0)
  - label: out
    objects: each(point(i, data[i]) for i in 1..n)
output: out
rules:
  - name: start at a point
    phase: start
    for: r in 1..n
    in: island(c)
    evolve: draw(j) -> trial(j, p)
    with: point(r, p)

  # One round of k-means. round(g, t): generation g has moved its centres t times.
  - name: measure
    phase: improve
    in: island(c)
    evolve: ask(i) -> gap(i, min(norm(p - q[j]) for j in 1..k))
    with: point(i, p) each(trial(j, q[j]) for j in 1..k)
  - name: assign
    phase: improve
    in: island(c)
    evolve: gap(i, y) -> near(i, min(j for j in 1..k if norm(p - q[j]) == y), y)
    with: point(i, p) each(trial(j, q[j]) for j in 1..k)
  - name: move the centres
    phase: improve
    in: island(c)
    evolve: >-
      round(g, t) each(trial(j, q[j]) for j in 1..k) each(near(i, a[i], _) for i in 1..n)
      -> round(g, t + 1) each(trial(j, total / size if size > 0 else q[j]) for j in 1..k) each(ask(i) for i in 1..n)
    with: each(point(i, p[i]) for i in 1..n)
    when: t < moves
    let:
      size: sum(a[i] == j for i in 1..n)
      total: '[sum(p[i][s] for i in 1..n if a[i] == j) for s in 1..d]'

  # The trial competes with the cell's best, and then that with its neighbour's.
  - name: score
    phase: select
    in: island(c)
    evolve: >-
      round(g, moves) each(trial(j, q[j]) for j in 1..k) each(near(i, _, y[i]) for i in 1..n) best(e, z)
      -> best(min(error, e), centres if error <= e else z) share(g)
    let:
      error: sum(y[i] * y[i] for i in 1..n)
      centres: '[q[j][s] for j in 1..k, s in 1..d]'
  - name: offer
    phase: exchange
    from: island(c)
    to: island(c % islands + 1)
    symport: share(g) -> offer(g, e, z)
    with: best(e, z)
  - name: keep the better
    phase: exchange
    in: island(c)
    evolve: offer(g, f, w) best(e, z) -> best(min(f, e), w if f < e else z) done(g)
  - name: mutate
    phase: mutate
    for: m in 1..k, r in 1..n
    in: island(c)
    evolve: >-
      done(g) -> round(g + 1, 0) each(trial(j, p if j == m else centre) for j in 1..k) each(ask(i) for i in 1..n)
    with: best(_, z) point(r, p)
    when: g < generations
    let:
      centre: '[z[(j - 1) * d + s] for s in 1..d]'

  # finalist(e, z, u) is the best of u cells.
  - name: hand in
    phase: result
    from: island(c)
    to: out
    symport: done(generations) best(e, z) -> finalist(e, z, 1)
  - name: knock out
    phase: result
    in: out
    evolve: finalist(e, z, u) finalist(f, w, v) -> finalist(e, z, u + v)
    when: e <= f
  - name: announce
    phase: result
    in: out
    evolve: finalist(e, z, islands) -> inertia(e) each(centre(j, [z[(j - 1) * d + s] for s in 1..d]) for j in 1..k)
  - name: label
    phase: result
    in: out
    evolve: point(i, p) -> member(i, min(j for j in 1..k if norm(p - q[j]) == y))
    with: each(centre(j, q[j]) for j in 1..k)
    let:
      y: min(norm(p - q[h]) for h in 1..k)

  - name: refuse huge values
    in: out
    evolve: point(i, p)
    when: norm(p) > 1e140
    error: The values are so large that squared distances would overflow. Scale the data (--scale).
claims:
  - says: A generation takes 3 steps for each move, and 6 more, however many points there are.
    holds: steps == generations * (3 * moves + 6) + ceil(log2(islands)) + 3
  - says: Every point joins one of k centres.
    holds: count(member(_, _)) == n and count(centre(_, _)) == k
view:
  - {cell: out, object: 'point(i, p)', point: i, at: p}
  - {cell: out, object: 'member(i, j)', point: i, group: j}
