# When no border is left, the groups are islands. They merge in further rounds: each finds the nearest other
# island, and joins it if that one is heavier. Gaps are measured between landmarks, which are the peaks of the
# islands and of the sizeable groups that they were made from. The rules of plus_merge.yaml finish each round.
#
# Needs in the terrain:  `bridging`, group(a, mass, _, peak) for each island, landmark(j, a), unit(length)
# Gives the terrain:     joined(a, j, ...), head(a, b), bridged(a, b, gap) and `tracing`; or, once one island is
#                        left, heaviest(a) for its centre and record(0, 0)
format: 1
rules:
  - name: one island is left
    phase: islands
    in: terrain
    evolve: bridging group(a, n, _, _) -> heaviest(a) record(0, 0)

  - name: several islands are left
    phase: islands
    in: terrain
    evolve: bridging -> marking
    unless: group(_, n, _, _)

  - name: mark an island's peak
    phase: islands
    in: terrain
    evolve: group(a, mass, levels, peak) -> group(a, mass, levels, peak) landmark(a, a)
    with: marking
    unless: landmark(a, a)

  - name: start the list
    phase: islands
    in: terrain
    evolve: marking -> listed(0)

  # The last digits of a landmark's level settle ties between equal gaps, whatever the order of rows and columns.
  - name: list a landmark
    phase: islands
    in: terrain
    evolve: listed(s) landmark(j, a) -> listed(s + 1) beacon(s + 1, j, p, a, 1 + 1e-9 * (level * 1e7 % 1)) watcher(a, p)
    with: site(j, p, _, _, level)

  - name: end the list
    phase: islands
    in: terrain
    evolve: listed(s) -> looking(s)
    unless: landmark(_, _)

  # lookout(s, a, p, gap, j, b) goes down the list, and keeps the nearest landmark j on another island b.
  - name: look out
    phase: islands
    in: terrain
    evolve: watcher(a, p) -> lookout(s, a, p, inf, 0, 0)
    with: looking(s)

  - name: all are looking
    phase: islands
    in: terrain
    evolve: looking(_) -> comparing

  - name: sight a landmark
    phase: islands
    in: terrain
    evolve: >-
      lookout(s, a, p, gap, j1, b1)
      -> lookout(s - 1, a, p, d if nearer else gap, j2 if nearer else j1, b2 if nearer else b1)
    with: beacon(s, j2, q, b2, bias)
    let:
      d: norm(p - q) * bias
      nearer: b2 != a and (d < gap or d == gap and j2 < j1)

  - name: keep the narrower gap
    phase: islands
    in: terrain
    evolve: >-
      lookout(0, a, p, gap1, j1, b1) lookout(0, a, _, gap2, j2, b2)
      -> lookout(0, a, p, min(gap1, gap2), j1 if first else j2, b1 if first else b2)
    let:
      first: gap1 < gap2 or gap1 == gap2 and j1 < j2

  - name: all have looked
    phase: islands
    in: terrain
    evolve: comparing -> deciding

  # The price grows with the island's mass and with the gap, in the data's own unit.
  - name: bridge the gap or stay
    phase: islands
    in: terrain
    evolve: lookout(0, a, _, gap, j, b) -> head(a, b if joins else a) joined(a, j, price, 0)^joins bridged(a, b, gap)^joins
    with: deciding group(a, ma, _, pa) group(b, mb, _, pb) unit(length)
    let:
      joins: mb > ma or mb == ma and (pb > pa or pb == pa and b < a)
      price: 1.5 * (log(ma) + log(max(gap, tiny)) - log(length)) + 5.5

  - name: take down the list
    phase: islands
    in: terrain
    evolve: beacon(_, j, _, a, _) -> landmark(j, a)
    with: deciding

  - name: all have decided
    phase: islands
    in: terrain
    evolve: deciding -> tracing

priorities:
  - sight a landmark > all have looked
  - keep the narrower gap > all have looked
