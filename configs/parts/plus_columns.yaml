# Rounded values lie in stripes, which are no clusters. So each column's rounding step is found, and each row is
# moved to a place of its own within that step. A column is rounded if at least k rows share its commonest value,
# and the repeated values around that one stand on a ladder: at least three, and none between the rungs.
#
# Where a row moves, and which of two equally distant rows is the nearer, follows from its key. That is a hash of
# its values and of each column's signature, so the order of rows and columns has no part in it.
#
# Needs in cell i:    given(p) unread
# Gives cell i:       own(q), the row as moved
# Gives region(1):    row(q, i, 1, bias) and `gathering`. Distances to the row are multiplied by its bias.
# Gives the terrain:  exact(i, x), the row as given but in whole numbers, whose sums are the same in any order;
#                     rounding(steps), each column's step on that scale, or 0
format: 1
params:
  # The widest column runs from 0 to this in exact(i, x).
  fineness: 2 ** 30
  # Hashes are taken modulo this prime, whose square is still exact.
  prime: 2 ** 26 - 5
rules:
  - name: refuse huge values
    phase: columns
    in: point(i)
    evolve: unread -> λ
    with: given(p)
    when: norm(p) > 1e150
    error: The values are so large that squared distances would overflow. Scale the data (--scale).

  # value(c, x, rows, least, greatest)
  - name: hand in a row
    phase: columns
    from: point(i)
    to: terrain
    symport: unread -> entry(i, p) each(value(c, p[c], 1, p[c], p[c]) for c in 1..dimensions) counting^(i == 1)
    with: given(p)
    when: norm(p) <= 1e150

  - name: count equal values
    phase: columns
    in: terrain
    evolve: value(c, x, v, _, _) value(c, x, w, _, _) -> value(c, x, v + w, x, x)
    with: counting

  - name: all values are counted
    phase: columns
    in: terrain
    evolve: counting -> contesting

  - name: keep the commoner
    phase: columns
    in: terrain
    evolve: >-
      value(c, x, v, least1, greatest1) value(c, y, w, least2, greatest2)
      -> value(c, x if first else y, max(v, w), min(least1, least2), max(greatest1, greatest2))
      repeated(c, y if first else x)^(min(v, w) > 1)
    with: contesting
    let:
      first: v > w or v == w and x < y

  - name: the commonest are found
    phase: columns
    in: terrain
    evolve: contesting -> spacing each(stride(c, inf) rungs(c, 0) for c in 1..dimensions)

  - name: measure from the commonest
    phase: columns
    in: terrain
    evolve: repeated(c, y) -> offset(c, abs(y - x)) stride(c, abs(y - x))
    with: spacing value(c, x, _, _, _)

  - name: keep the shorter stride
    phase: columns
    in: terrain
    evolve: stride(c, s1) stride(c, s2) -> stride(c, min(s1, s2))

  - name: the strides are found
    phase: columns
    in: terrain
    evolve: spacing -> climbing

  - name: try a rung
    phase: columns
    in: terrain
    evolve: offset(c, x) -> rungs(c, 1 if abs(strides - floor(strides + 0.5)) < 0.1 else -inf)^(strides < 3.5)
    with: climbing stride(c, s)
    let:
      strides: min(x / s, 4)

  - name: count the rungs
    phase: columns
    in: terrain
    evolve: rungs(c, r1) rungs(c, r2) -> rungs(c, r1 + r2)

  - name: all rungs are counted
    phase: columns
    in: terrain
    evolve: climbing -> surveying

  - name: survey the columns
    phase: columns
    in: terrain
    evolve: >-
      surveying each(value(c, _, rows[c], least[c], greatest[c]) stride(c, s[c]) rungs(c, r[c]) for c in 1..dimensions)
      -> survey([least[c] for c in 1..dimensions], max(tiny, max(greatest[c] - least[c] for c in 1..dimensions)),
      [s[c] if rows[c] >= k and r[c] >= 3 else 0 for c in 1..dimensions]) signing

  # The 0.3 keeps round fractions of the range off the edge between two whole numbers.
  - name: write a row in whole numbers
    phase: columns
    in: terrain
    evolve: >-
      entry(i, p)
      -> coded(i, [x for c in 1..dimensions], sum(x % prime * (x % prime) % prime for c in 1..dimensions) % prime)
    with: survey(least, range, _)
    let:
      x: floor((p[c] - least[c]) / range * fineness + 0.3)

  - name: sign the columns
    phase: columns
    in: terrain
    evolve: >-
      coded(i, x, hash)
      -> signed(i, x) each(signature(c, (x[c] % prime + 1) * (hash * hash % prime) % prime) for c in 1..dimensions)

  - name: add to a signature
    phase: columns
    in: terrain
    evolve: signature(c, s1) signature(c, s2) -> signature(c, (s1 + s2) % prime)

  - name: all columns are signed
    phase: columns
    in: terrain
    evolve: signing -> sealing

  # Only columns that nothing else tells apart go by their order.
  - name: gather the signatures
    phase: columns
    in: terrain
    evolve: >-
      sealing each(signature(c, s[c]) for c in 1..dimensions)
      -> signatures([s[c] + sum(s[b] == s[c] for b in 1..c) for c in 1..dimensions]) rounding(steps / range * fineness)
    with: survey(_, range, steps)

  - name: key a row
    phase: columns
    from: terrain
    to: point(i)
    antiport: signed(i, x) / λ -> keyed(key, s, steps) / exact(i, x)
    with: signatures(s) survey(_, _, steps)
    let:
      y: (x[c] + s[c]) % prime
      key: sum(y * y % prime * y % prime for c in 1..dimensions) % prime

  - name: move within the rounding
    phase: columns
    from: point(i)
    to: region(1)
    antiport: keyed(key, s, steps) / λ -> row(q, i, 1, bias) gathering^(i == 1) / own(q) leaning(bias)
    with: given(p)
    let:
      y: (key + s[c]) % prime
      share: y * y % prime * y % prime / prime - 0.5
      q: "[p[c] + share * steps[c] for c in 1..dimensions] if norm(steps) > 0 else p"
      bias: 1 + 1e-6 * key / prime

  # Two points with the same neighbours, as far away, would otherwise be exactly as dense.
  - name: lean on the nearest
    phase: density
    in: point(i)
    evolve: leaning(bias) slot(1, j, d) -> slot(1, j, d * bias * bias)
    with: near(_)

priorities:
  - count equal values > all values are counted
  - keep the commoner > the commonest are found
  - measure from the commonest > the strides are found
  - keep the shorter stride > the strides are found
  - try a rung > all rungs are counted
  - count the rungs > all rungs are counted
  - write a row in whole numbers > all columns are signed
  - sign the columns > all columns are signed
  - add to a signature > all columns are signed
  - lean on the nearest > measure the spread
