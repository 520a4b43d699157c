# Each point finds its k nearest neighbours, exactly. It sends one scout down the tree to its own leaf. On the
# way back up, the scout crosses a cut only if the cut is within r, the distance of the k-th best candidate so
# far. It posts the candidates home, and has them ranked whenever there are 2k, which shrinks r. So a point's
# cell never holds more than 2k candidates and one leaf's worth.
#
# A scout's fields end in (i, p, r, m): its point's row and position, that radius, and the candidates at home.
#
# Needs in cell i:  own(p) and `search`; the atlas and the leaves
# Gives cell i:     slot(s, j, d) for its s-th nearest point j, for s from 1 to m, and near(m).
#                   m is k, unless there are too few distinct points.
format: 1
rules:
  - name: send a scout
    phase: search
    from: point(i)
    to: atlas
    symport: search -> down(1, i, p, inf, 0)
    with: own(p)

  - name: go down the nearer side
    phase: search
    in: atlas
    evolve: down(v, i, p, r, m) -> down(2 * b + (beyond >= 0), i, p, r, m)
    with: fork(v, b, pa, axis, length, cut)
    let:
      beyond: dot(p - pa, axis) / length - cut

  - name: enter a leaf
    phase: search
    from: atlas
    to: region(v)
    symport: down(v, i, p, r, m) -> scout(size, i, p, r, m)
    with: leaf(v, size)

  - name: meet a resident
    phase: search
    in: region(v)
    evolve: scout(s, i, p, r, m) -> scout(s - 1, i, p, r, m + close) found(i, m + 1, j, d)^close
    with: resident(s, j, q, bias)
    let:
      d: norm(p - q) * bias
      close: d <= r and j != i

  - name: post a candidate
    phase: search
    from: region(v)
    to: point(i)
    symport: found(i, s, j, d) -> slot(s, j, d)

  - name: leave the leaf
    phase: search
    from: region(v)
    to: atlas
    symport: scout(0, i, p, r, m) -> up(v, i, p, r, m)
    when: m < (k if r == inf else 2 * k)

  - name: call at home
    phase: search
    from: region(v)
    to: point(i)
    symport: scout(0, i, _, r, m) -> back(v, m)
    when: m >= (k if r == inf else 2 * k)

  # The margin covers the rounding of places along the line.
  - name: go up, or cross the cut
    phase: search
    in: atlas
    evolve: up(u, i, p, r, m) -> down(sibling, i, p, r, m)^cross up(v, i, p, r, m)^(not cross)
    with: fork(v, u // 2, pa, axis, length, cut)
    let:
      sibling: u + 1 - 2 * (u % 2)
      beyond: dot(p - pa, axis) / length - cut
      cross: (beyond >= 0) == u % 2 and abs(beyond) <= r + length / resolution

  - name: end the search
    phase: search
    from: atlas
    to: point(i)
    symport: up(1, i, _, _, m) -> back(0, m)

  # A wide rule. A candidate's rank counts the nearer ones, and those as near that came no later.
  - name: rank the candidates
    phase: rank
    in: point(i)
    evolve: >-
      back(v, m) each(slot(s, j[s], d[s]) for s in 1..m)
      -> ranked(v, min(m, k)) each(slot(rank, j[s], x) for s in 1..m if rank <= k)
    let:
      x: d[s]
      rank: sum(d[t] <= x for t in 1..s) + sum(d[t] < x for t in s + 1..m)

  - name: search on
    phase: search
    from: point(i)
    to: atlas
    symport: ranked(v, k) -> up(v, i, p, r, k)
    with: own(p) slot(k, _, r)
    when: v > 0

  - name: the neighbours are found
    phase: rank
    in: point(i)
    evolve: ranked(0, m) -> near(m)
