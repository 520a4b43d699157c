# The points are drawn in order of γ from a knockout tournament: when the winner leaves, only those that it beat
# play again.
#
# Needs in the terrain:  entrant(a, price, delta), record(0, 0), site(a, ...), playing(1); after each draw,
#                        leaving(r, a) if another is wanted
# Gives cell a:          score(a, rho, delta, gamma)
# Gives the terrain:     drawing(r) once player(a, gamma, level) is the only one left, and record(price, delta)
#                        with the greatest of each
format: 1
rules:
  # The bounds keep exp() from overflowing.
  - name: score a point
    phase: centres
    from: terrain
    to: point(a)
    antiport: >-
      entrant(a, price, delta) / λ
      -> score(a, exp(level), delta, exp(bounded)) / player(a, exp(bounded), level) record(bounded, delta)
    with: site(a, _, _, _, level)
    let:
      bounded: max(-700, min(price, 700))

  - name: keep the records
    phase: centres
    in: terrain
    evolve: record(x1, d1) record(x2, d2) -> record(max(x1, x2), max(d1, d2))

  - name: play a match
    phase: centres
    in: terrain
    evolve: >-
      player(a, ga, la) player(b, gb, lb)
      -> player(a, ga, la)^wins beaten(a, b, gb, lb)^wins player(b, gb, lb)^(not wins) beaten(b, a, ga, la)^(not wins)
    let:
      wins: ga > gb or ga == gb and (la > lb or la == lb and a < b)

  - name: one player is left
    phase: centres
    in: terrain
    evolve: playing(r) -> drawing(r)
    unless: entrant(_, _, _)

  - name: play again
    phase: centres
    in: terrain
    evolve: beaten(a, b, gamma, level) -> player(b, gamma, level)
    with: leaving(_, a)

  - name: next draw
    phase: centres
    in: terrain
    evolve: leaving(r, _) -> playing(r + 1)

priorities:
  - play a match > one player is left
