# Algorithm 1 of Z. Jiang, X. Liu, M. Sun, "A Density Peak Clustering Algorithm Based on the K-Nearest Shannon
# Entropy and Tissue-Like P System", Mathematical Problems in Engineering, 2019, step by step.
# The formulas are reconstructed from the paper's prose: docs/kstdpc.md says how, and what had to be added.
#
#   psystem run kstdpc_paper --data points.csv -p k=21 -p clusters=7
#
# Every tie goes to the lower row. No two rules compete, so the seed changes nothing.
format: 1
name: KST-DPC, Algorithm 1
description: The steps of the KST-DPC paper's Algorithm 1, one after another, by wide rules.

params:
  n: rows(data)
  k: min(max(2, ceil(n / 50)), n - 1)   # neighbours of each point
  clusters: 2
  density: all                          # s sums the distances to `all` points, or to the `neighbours`
  assign: nearest                       # to the `nearest` centre, as in Step 8, or through `denser` points

# Step 1. A cell for each point, and the empty cell n + 1. That one gathers what depends on all the points. It is
# labelled cluster(1) because it stays as the first cluster when it divides.
cells:
  - label: point(i)
    for: i in 1..n
    objects: x(data[i]) tour(i, data[i])
  - label: cluster(1)

rules:
  # Step 2. A copy of each point tours the ring of cells, and is home last. Cell i gets row i of the matrix.
  - name: pass on
    phase: step2_distances
    from: point(i)
    to: point(m)
    symport: tour(j, q) -> guest(j, q) tour(j, q)^(j != m)
    let:
      m: i % n + 1
  - name: rule1
    phase: step2_distances
    in: point(i)
    evolve: guest(j, q) -> d(j, norm(p - q)) seek(1, 0, 0)^(j == i)
    with: x(p)

  # Step 3. near(r, j, y): the r-th nearest point is j, at distance y. It is the first after point u, at distance z.
  - name: next distance
    phase: step3_neighbours
    in: point(i)
    evolve: seek(r, u, z) -> find(r, v, y)
    with: each(d(j, a[j]) for j in 1..n)
    when: r <= k
    let:
      y: min(a[j] for j in 1..n if j != i and (a[j] > z or a[j] == z and j > u))
      v: u if y == z else 0
  - name: next neighbour
    phase: step3_neighbours
    in: point(i)
    evolve: find(r, u, y) -> near(r, v, y) seek(r + 1, v, y)
    with: each(d(j, a[j]) for j in 1..n)
    let:
      v: min(j for j in u + 1..n if j != i and a[j] == y)

  # The local density s, in one step. Cell n + 1 divides each s by their sum, and gives every cell these weights.
  - name: rule2
    phase: step3_density
    from: point(i)
    to: cluster(1)
    symport: seek(k + 1, _, _) -> s(i, y)
    with: each(d(j, a[j]) for j in 1..n)
    when: density == "all"
    let:
      y: sum(a[j] for j in 1..n)
  - name: rule2 for neighbours
    phase: step3_density
    from: point(i)
    to: cluster(1)
    symport: seek(k + 1, _, _) -> s(i, y)
    with: each(near(r, _, a[r]) for r in 1..k)
    when: density == "neighbours"
    let:
      y: sum(a[r] for r in 1..k)
  - name: normalise s
    phase: step3_normalise
    in: cluster(1)
    evolve: s(i, y) -> w(i, z)
    with: each(s(j, a[j]) for j in 1..n)
    let:
      S: sum(a[j] for j in 1..n)
      z: y / S if S > 0 else 1 / n
  - name: send the weights
    phase: step3_normalise
    from: cluster(1)
    to: point(i)
    symport: w(i, _) -> each(w(j, a[j]) for j in 1..n)
    with: each(w(j, a[j]) for j in 1..n)

  # Step 4. ρ = 1 / H, where H is the entropy of the neighbours' weights. An H of 0 counts as the least above 0.
  - name: entropy
    phase: step4_rho
    from: point(i)
    to: cluster(1)
    symport: each(near(r, v[r], _) w(v[r], a[r]) for r in 1..k) -> H(i, h)
    let:
      h: sum(-a[r] * log(a[r]) for r in 1..k if a[r] > 0) / k
  - name: reciprocal
    phase: step4_rho
    in: cluster(1)
    evolve: H(i, h) -> rho(i, z)
    with: each(H(j, a[j]) for j in 1..n)
    let:
      m: min(a[j] if a[j] > 0 else inf for j in 1..n)
      z: 1 / max(h, m) if m < inf else 1
  - name: send the densities
    phase: step4_rho
    from: cluster(1)
    to: point(i)
    symport: rho(i, _) -> each(rho(j, b[j]) for j in 1..n) ready
    with: each(rho(j, b[j]) for j in 1..n)

  # δ is the distance to the nearest denser point. The densest point takes its greatest distance.
  - name: delta
    phase: step4_delta
    from: point(i)
    to: cluster(1)
    symport: ready -> pair(i, b[i], delta)
    with: each(d(j, a[j]) rho(j, b[j]) for j in 1..n)
    let:
      y: min(a[j] if b[j] > b[i] or b[j] == b[i] and j < i else inf for j in 1..n)
      delta: y if y < inf else max(a[j] for j in 1..n)

  # Step 5. Cell n + 1 scales ρ and δ to [0, 1], multiplies them, and sorts. On a tie in γ, the denser is first.
  - name: normalise rho and delta
    phase: step5_normalise
    in: cluster(1)
    evolve: pair(i, rho, delta) -> scaled(i, rho, delta, y, z)
    with: each(pair(j, a[j], b[j]) for j in 1..n)
    let:
      u: min(a[j] for j in 1..n)
      U: max(a[j] for j in 1..n)
      v: min(b[j] for j in 1..n)
      V: max(b[j] for j in 1..n)
      y: (rho - u) / (U - u) if U > u else 1
      z: (delta - v) / (V - v) if V > v else 1
  - name: gamma
    phase: step5_gamma
    in: cluster(1)
    evolve: scaled(i, rho, delta, y, z) -> score(i, rho, delta, y * z)
  - name: sort
    phase: step5_sort
    from: cluster(1)
    to: point(i)
    symport: >-
      score(i, rho, delta, gamma)
      -> score(i, rho, delta, gamma) peak(c)^(c <= clusters) rest^(c > clusters) split(1, clusters)^(c == 1)
    with: each(score(j, a[j], _, g[j]) for j in 1..n)
    let:
      c: sum(g[j] > gamma or g[j] == gamma and (a[j] > rho or a[j] == rho and j <= i) for j in 1..n)

  # Step 6. Cell n + 1, empty again, divides. split(c, e): this cell stands for the clusters from c to e.
  - name: start dividing
    phase: step6_divide
    from: point(i)
    to: cluster(1)
    symport: split(c, e)
  - name: divide
    phase: step6_divide
    in: cluster(c)
    divide: split(c, e) -> split(c, m) | split(m + 1, e)
    into: cluster(c) | cluster(m + 1)
    when: c < e
    let:
      m: (c + e) // 2

  # Step 7. Each cluster takes its centre, and tells every point which one that is.
  - name: place a centre
    phase: step7_centres
    from: point(i)
    to: cluster(c)
    antiport: peak(c) / split(c, c) -> centre(i) member(i) each(news(j, i) for j in 1..n) / λ
  - name: announce
    phase: step7_centres
    from: cluster(c)
    to: point(j)
    symport: news(j, i) -> site(c, i)

  # Step 8. Every other point goes to the nearest centre, in one step.
  - name: join the nearest
    phase: step8_assign
    from: point(i)
    to: cluster(m)
    symport: rest -> member(i)
    with: each(site(c, v[c]) d(v[c], a[c]) for c in 1..clusters)
    when: assign == "nearest"
    let:
      y: min(a[e] for e in 1..clusters)
      m: min(c for c in 1..clusters if a[c] == y)

  # Not in Algorithm 1. For assign=denser, a point follows its parent, the nearest denser point, as in the original DPC.
  - name: find the parent
    phase: parents
    in: point(i)
    evolve: each(rho(j, b[j]) for j in 1..n) -> parent(v)^(v < inf)
    with: score(i, rho, delta, _) each(d(j, a[j]) for j in 1..n)
    let:
      v: min(j if a[j] == delta and (b[j] > rho or b[j] == rho and j < i) else inf for j in 1..n)
  - name: follow the parent
    phase: step8_assign
    from: cluster(c)
    to: point(i)
    antiport: λ / rest parent(j) -> parent(j) / member(i)
    with: member(j)
    when: assign == "denser"

  # Data that cannot be clustered. Of equal points, only the densest has a δ above 0.
  - name: refuse huge values
    in: point(i)
    evolve: x(p) -> λ
    when: norm(p) > 1e150
    error: The values are so large that squared distances would overflow. Scale the data (--scale).
  - name: refuse tiny values
    in: point(i)
    evolve: x(_) -> λ
    with: peak(1) score(i, _, delta, _)
    when: 0 < delta < 1e-140
    error: The points are so close together that squared distances underflow. Scale the data (--scale).
  - name: refuse too many clusters
    from: cluster(1)
    to: point(1)
    antiport: λ / x(_)
    with: each(score(j, _, b[j], _) for j in 1..n)
    when: clusters > max(1, sum(b[j] > 0 for j in 1..n))
    error: There are more clusters than distinct points. Ask for fewer, or if the values are tiny, use --scale.

# Step 9. cluster(c) holds member(i) for each of its points, and one centre(i).
output: cluster(_)

claims:
  - says: The density takes 1 step, as the paper states.
    holds: steps(step3_density) == 1
  - says: Gamma takes 1 step, as the paper states.
    holds: steps(step5_gamma) == 1
  - says: Assignment to the nearest centre takes 1 step, as the paper states.
    holds: steps(step8_assign) == 1
    when: assign == "nearest" and clusters < n
  - says: In all, these rules take n + 2k + ceil(log2 clusters) + 15 steps.
    holds: steps == n + 2 * k + ceil(log2(clusters)) + 15
    when: assign == "nearest" and clusters < n

requires:
  - says: The data must have at least two rows.
    holds: n >= 2
  - says: k must be less than n, the number of points.
    holds: k < n
  - says: k must be a whole number, at least 1.
    holds: k == floor(k) and k >= 1
  - says: clusters must be a whole number from 1 to n, the number of points.
    holds: clusters == floor(clusters) and 1 <= clusters <= n
  - says: density must be all or neighbours.
    holds: density == "all" or density == "neighbours"
  - says: assign must be denser or nearest.
    holds: assign == "denser" or assign == "nearest"
peak_objects: 3 * n * n

view:
  - {cell: point(i), object: x(p), point: i, at: p}
  - {cell: point(i), object: parent(j), point: i, link: j}
  - {cell: cluster(c), object: member(i), point: i, group: c}
  - {cell: cluster(c), object: centre(i), point: i, mark: true}
