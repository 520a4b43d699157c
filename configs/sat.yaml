# psystem run sat --data examples/satisfiable.cnf
#
# The construction is Păun, Pérez-Jiménez and Riscos-Núñez's, as the tissue examples of RGNC/plingua give it.
# The cells labelled 2 divide until there is one for each truth assignment, and all check the formula at once.
# Cell 1 keeps time and holds both answers.
# Nothing is rewritten: apart from division, objects only change places, mostly with the environment.
format: 1
name: SAT by cell division
description: Decides a formula of n variables and m clauses in 3n + nm + 2m + 3 steps, or one more for no.
params:
  n: columns(data)                    # variables
  m: rows(data)                       # clauses
  expanded: 3*n + m + 1               # the step after which every cell has its truth values
  evaluated: 3*n + n*m + m + 1        # ... has marked its true clauses
  checked: 3*n + n*m + 2*m + 1        # ... has counted them
cells:
  - label: 1
    objects: >-
      yes no token b(1) c(1) d(1) e(1)
      each(bad(j, i) for j in 1..m, i in 1..n if abs(data[j][i]) != 1 and data[j][i] != 0 and data[j][i] != 2)
  - label: 2                          # pos(i, j): clause j has variable i; neg(i, j): it has its negation
    objects: >-
      ready each(a(i) for i in 1..n)
      each(pos(i, j) for j in 1..m, i in 1..n if data[j][i] == 1 or data[j][i] == 2)
      each(neg(i, j) for j in 1..m, i in 1..n if data[j][i] == -1 or data[j][i] == 2)
environment:
  unlimited: b(_) c(_) d(_) e(_) true(_) false(_) T(_, _) F(_, _) t(_) f(_) pos(_, _) neg(_, _) r(_)
output: env
answer: yes no
rules:
  - name: refuse other tables
    from: 1
    to: env
    symport: bad(row, column)
    error: A formula's table holds only 1 (x), -1 (not x), 2 (both) and 0 (neither).

  # n steps make 2^n assignments. Meanwhile cell 1 doubles three counters, to have a set for each.
  - name: guess
    phase: generation
    in: 2
    divide: a(i) -> true(i) | false(i)
    for: i in 1..n
  - name: double b
    phase: generation
    from: 1
    to: env
    antiport: b(i) / b(i + 1)^2
    for: i in 1..n
  - name: double c
    phase: generation
    from: 1
    to: env
    antiport: c(i) / c(i + 1)^2
    for: i in 1..n
  - name: double d
    phase: generation
    from: 1
    to: env
    antiport: d(i) / d(i + 1)^2
    for: i in 1..n
  - name: hand out counters
    phase: expansion
    from: 1
    to: 2
    antiport: b(n + 1) c(n + 1) d(n + 1) / ready

  # The one c takes the variables in turn, and each becomes m copies of its value: one for every clause.
  - name: start true
    phase: expansion
    from: 2
    to: env
    antiport: c(n + 1) true(i) / c(n + 1) T(i, 1)
    for: i in 1..n
  - name: start false
    phase: expansion
    from: 2
    to: env
    antiport: c(n + 1) false(i) / c(n + 1) F(i, 1)
    for: i in 1..n
  - name: copy true
    phase: expansion
    from: 2
    to: env
    antiport: T(i, j) / t(i) T(i, j + 1)
    for: i in 1..n, j in 1..m
  - name: copy false
    phase: expansion
    from: 2
    to: env
    antiport: F(i, j) / f(i) F(i, j + 1)
    for: i in 1..n, j in 1..m
  - name: count b
    phase: expansion
    from: 2
    to: env
    antiport: b(i) / b(i + 1)
    for: i in n + 1..expanded - 1

  # The one b takes the true literals in turn, at most nm of them. r(j) says that clause j is true.
  - name: true literal
    phase: evaluation
    from: 2
    to: env
    antiport: b(expanded) t(i) pos(i, j) / b(expanded) r(j)
    for: i in 1..n, j in 1..m
  - name: true negation
    phase: evaluation
    from: 2
    to: env
    antiport: b(expanded) f(i) neg(i, j) / b(expanded) r(j)
    for: i in 1..n, j in 1..m

  # d waits for all that. From then on it advances only by meeting r(1), r(2), ..., r(m).
  - name: count d
    phase: clock
    from: 2
    to: env
    antiport: d(i) / d(i + 1)
    for: i in n + 1..evaluated - 1
  - name: check clause
    phase: checking
    from: 2
    to: env
    antiport: d(i) r(i - evaluated + 1) / d(i + 1)
    for: i in evaluated..checked - 1

  # One satisfying cell takes yes, and the token with it. If the token is still there a step later, none did.
  - name: count e
    phase: clock
    from: 1
    to: env
    antiport: e(i) / e(i + 1)
    for: i in 1..checked + 1
  - name: fetch yes
    phase: answer
    from: 2
    to: 1
    antiport: d(checked) / yes token
  - name: release no
    phase: answer
    from: 1
    to: 2
    symport: e(checked + 2) no token
  - name: say yes
    phase: accept
    from: 2
    to: env
    symport: yes
  - name: say no
    phase: reject
    from: 2
    to: env
    symport: no
claims:
  - says: Making all 2^n assignments takes n steps.
    holds: steps(generation) == n
  - says: Exactly one answer is sent out.
    holds: steps(accept) + steps(reject) == 1
  - says: Yes takes 3n + nm + 2m + 3 steps, and no takes one more.
    holds: steps == 3*n + n*m + 2*m + 3 + steps(reject)
