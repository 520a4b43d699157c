# The labels become final. With noise = 1, a point far sparser than is usual in its cluster goes to cluster(0).
#
# Needs in the terrain:  verdict(c), label(i, c), chosen(a), site(i, ...), texture(points, roughness)
# Gives the terrain:     settled(i, c, rho) and departing(i, c)
# Gives the hub:         span(first, last)
format: 1
params:
  # Noise lies this many roughnesses, and at least half a level, below the level of its cluster's mean ρ.
  noise_depth: 5
rules:
  - name: order the clusters
    phase: divide
    from: terrain
    to: hub
    antiport: verdict(count) / λ -> span(1 - noise, count) / closing(count) sifting^noise

  - name: settle a label
    phase: assign
    in: terrain
    evolve: label(i, own) -> settled(i, c, exp(level)) departing(i, c)
    with: closing(count) site(i, _, _, _, level)
    when: not noise
    let:
      c: min(own, count)

  - name: give up a centre
    phase: assign
    in: terrain
    evolve: chosen(a) -> λ
    with: closing(count) label(a, c)
    when: c > count

  - name: show the centre
    phase: noise
    in: terrain
    evolve: chosen(a) -> chosen(a) summit(c, a, level)
    with: closing(count) label(a, c) site(a, _, _, _, level)
    unless: summit(c, _, _)
    when: noise and c <= count

  # ρ is taken relative to the centre's, in whole steps, so that its sum is the same in any order.
  - name: report a density
    phase: noise
    in: terrain
    evolve: label(i, own) -> suspect(i, c) bulk(c, w, w * ceil(exp(min(level - top, 7)) / strength_step))
    with: closing(count) summit(min(own, count), _, top) site(i, _, w, _, level)
    let:
      c: min(own, count)

  - name: add up the densities
    phase: noise
    in: terrain
    evolve: bulk(c, m1, r1) bulk(c, m2, r2) -> bulk(c, m1 + m2, r1 + r2)

  - name: all densities are added
    phase: noise
    in: terrain
    evolve: sifting -> sifted

  - name: judge a point
    phase: noise
    in: terrain
    evolve: suspect(i, own) -> settled(i, c, exp(level)) departing(i, c)
    with: sifted bulk(own, mass, sum_rho) summit(own, a, top) site(i, _, _, _, level) texture(_, roughness)
    let:
      usual: top + log(sum_rho * strength_step / mass)
      c: 0 if i != a and level < usual - max(0.5, noise_depth * roughness) else own

priorities:
  - show the centre > all densities are added
  - report a density > all densities are added
  - add up the densities > all densities are added
