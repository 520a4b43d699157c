# Copies of kstdpc_plus.yaml from version 0.1.0 include this part by name. The shipped model uses plus_columns.yaml.
#
# Each row gets a bias between 1 and 1.000001 from where it lies along an oblique line, and distances to it are
# multiplied by that. So on a grid it is position that settles ties, and not row order or rounding.
#
# Needs in cell i:  own(p) start
format: 1
include: plus_twins.yaml
rules:
  - name: refuse huge values
    phase: distinct
    in: point(i)
    evolve: start -> λ
    with: own(p)
    when: norm(p) > 1e150
    error: The values are so large that squared distances would overflow. Scale the data (--scale).

  # No whole multiples of the exp(1 / c) add up to 0, so no two points of a grid share a place on the line.
  - name: find the place on a line
    phase: distinct
    in: point(i)
    evolve: start -> place(x) report(6, x)
    with: own(p)
    when: norm(p) <= 1e150
    let:
      x: sum(p[c] * exp(1 / c) for c in 1..dimensions)

  - name: enter the first region
    phase: distinct
    from: point(i)
    to: region(1)
    symport: place(x) summary(6, _, least, greatest) -> row(p, i, 1, bias) gathering^(i == 1)
    with: own(p)
    let:
      bias: 1 + 1e-6 * (x - least) / (greatest - least) if greatest > least else 1
