"""One random rule for a random system."""

ARITY = {"a": 0, "b": 0, "c": 0, "p": 1, "q": 1, "r": 2, "v": 1}
VECTORS = ("[0, 1]", "[1, 0]", "[1, 1.5]")


class Rule:
    def __init__(self, system, name):
        self.system, self.random, self.chance, self.uses = system, system.random, system.chance, system.uses
        self.indices, self.variables, self.vectors, self.extras = [], [], [], []
        self.entry, self.matched = {"name": name}, False
        if self.uses("families", 0.5):
            self.family()
        self.late = self.uses("corners", 0.4)  # a variable that expressions use before anything binds it
        self.extras += ["late"] * self.late
        kinds = ["evolve"] * 4 + ["symport", "antiport"] * 2 * bool(
            system.features & {"communication", "channels"}
        )
        kinds += ["symport", "antiport"] * ("env" in system.partners)
        kinds += [kind for kind in ("relabel", "divide", "separate", "dissolve") if kind in system.features]
        kind = self.random.choice(kinds)
        if kind in ("symport", "antiport"):
            self.communicate(kind)
        else:
            self.act_inside(kind)

    def family(self):
        self.indices = ["i", "j"][: self.random.randint(1, 2)]
        ranges = ["i in " + self.random.choice(["0..top", "0..1", "1..top", "0..top if i != 1"])]
        ranges += ["j in " + self.random.choice(["0..top", "i..top", "i + 1..top", "0..1 if i != j"])]
        self.entry["for"] = ", ".join(ranges[: len(self.indices)])

    def act_inside(self, kind):
        self.entry["in"] = self.label(self.random.choice(self.system.label_names))
        left = self.left() if kind in ("evolve", "divide", "separate") or self.chance(0.9) else "λ"
        self.conditions()
        if kind == "separate":
            self.entry |= {
                kind: left,
                "first": " ".join(sorted(set(self.random.choices(self.system.names, k=2)))),
            }
        else:
            self.entry[kind] = f"{left} -> " + " | ".join(self.right() for _ in range(1 + (kind == "divide")))
        if kind == "relabel" or (kind == "dissolve" and self.chance(0.7)):
            self.entry["into"] = self.new_label()
        elif kind in ("divide", "separate") and self.chance(0.4):
            self.entry["into"] = f"{self.new_label()} | {self.new_label()}"

    def communicate(self, kind):
        ends = [self.random.choice(self.system.label_names), self.random.choice(self.system.partners)]
        if self.chance(0.3):
            ends.reverse()
        self.entry["from"] = self.label(ends[0])
        late = self.chance(0.5)  # then the label may be computed from the objects
        if not late:
            self.entry["to"] = self.label(ends[1])
        if has_state := self.system.has_state[frozenset(ends)]:
            before = f"t({self.field(2)})" if self.chance(0.6) else "s"
        sides = [self.left(), *([self.left()] if kind == "antiport" else [])]
        if self.late and self.chance(0.6):
            sides[-1] += " " + self.late_binder()
        if late:
            self.entry["to"] = self.label(ends[1])
        self.conditions()
        self.entry[kind] = " / ".join(sides)
        if self.chance(0.6):
            self.entry[kind] += " -> " + " / ".join(self.right() for _ in sides)
        if has_state:
            self.entry["state"] = f"{before} -> {self.random.choice(['s', f't({self.expression(2)})'])}"

    def conditions(self):
        if self.uses("promoters", 0.4):
            self.entry["with"] = self.left()
        if self.late:
            self.entry["with"] = f"{self.entry.get('with', '')} {self.late_binder()}".strip()
        self.matched = True  # how early the engine meets an error in a pattern is its own affair
        if self.uses("errors", 0.1):
            self.entry["error"] = "refused"
        if self.uses("lets", 0.5):
            self.entry["let"] = {"first": self.expression(), "second": f"(first + {self.atom()}) % (top + 1)"}
            self.extras += ["first", "second"]
        if self.uses("inhibitors", 0.4):
            self.entry["unless"] = " ".join(self.inhibitor() for _ in range(self.random.randint(1, 2)))
        if self.uses("guards", 0.5):
            self.entry["when"] = self.comparison()
            if self.chance(0.3):
                self.entry["when"] += self.random.choice([" and ", " or ", " and not "]) + self.comparison()
        if self.uses("weights", 0.55):
            self.entry["weight"] = self.weight()

    def weight(self):
        forms = ["0.5", "3", "abs({0}) + 1", "1 / (abs({0}) + 2)", "4 if {0} == {1} else 1.5"]
        return self.random.choice(["{0}"] if self.uses("errors", 0.3) else forms).format(
            self.atom(), self.atom()
        )

    def late_binder(self):
        self.late = False
        return f"r({self.expression()}, late)" if "r" in self.system.names and self.chance(0.5) else "p(late)"

    def label(self, name):
        return f"m({self.field(2)})" if name == "m" else name

    def new_label(self):
        name = self.random.choice(self.system.label_names)
        return f"m({self.expression(2)})" if name == "m" else name

    def left(self):
        terms = [
            self.pattern()
            for _ in range(self.random.choice([1, 1, 1, 1, 1, 2, 2, 3] + [2] * self.system.large))
        ]
        if self.uses("wide", 0.25):
            terms[-1] = self.wide()
        if self.uses("counts", 0.3) and (known := self.indices + self.variables):
            terms.append(f"{self.product()}^{self.random.choice(known)}")  # may be absent
        if self.indices and self.uses("corners", 0.4):  # an index, in a term that may be absent
            terms.append(f"p({self.random.choice(self.indices)})^{self.random.choice(self.indices)}")
        if self.uses("errors", 0.1):  # with nothing else, it may take nothing at all
            terms = [*terms[1:], f"a^({self.atom(wide=False)})"] if not self.variables else terms
        return " ".join(terms[:: self.random.choice([1, -1])])

    def pattern(self):
        name = self.random.choice(self.system.names)
        fields = [self.vector_field() if name == "v" else self.field() for _ in range(ARITY[name])]
        return term(name, fields) + ("^2" if self.chance(0.15) else "")

    def field(self, modulus="(top + 1)"):
        kind = self.random.choice(["new", "new", "new", "value", "known", "known", "any", "expression"])
        if kind == "new" and len(self.variables) < 4:
            self.variables.append(
                next(name for name in ("x1", "x2", "x3", "x4") if name not in self.variables)
            )
            return self.variables[-1]
        if kind == "known" or (self.indices and self.chance(0.4)):
            return self.random.choice(self.indices + self.variables + ["0"])
        return {"any": "_", "expression": self.expression(modulus)}.get(kind, self.random.choice("01"))

    def vector_field(self):
        if self.chance(0.3):
            return self.random.choice([*VECTORS, *self.vectors, "_"])
        self.vectors.append(f"u{len(self.vectors)}")
        return self.vectors[-1]

    def wide(self):
        span = self.random.choice(
            ["0..1", "0..top", "0..top if k != 1", *(f"0..{at}" for at in self.indices)]
        )
        if "r" in self.system.names and self.chance(0.5):
            slots = f"w{len(self.extras)}"
            self.extras.append(
                f"({self.random.choice(['sum', 'max'])}({slots}[k] for k in {span}) % (top + 1))"
            )
            return f"each(r(k, {slots}[k]) for k in {span})"
        name = self.random.choice([name for name in self.system.names if name != "v"])
        return f"each({term(name, ['k', self.atom(wide=False)][: ARITY[name]])} for k in {span})"

    def inhibitor(self):
        name = self.random.choice(self.system.names)
        if self.uses("wide", 0.3) and name != "v":
            return f"each({term(name, ['k', '_'][: ARITY[name]])} for k in 0..{self.random.choice('01')})"
        loose = ["_", "_", "free", *(self.vectors or VECTORS[:1])] if name == "v" else ["_", "free"]
        fields = [
            self.random.choice(loose) if name == "v" or self.chance(0.4) else self.expression()
            for _ in range(ARITY[name])
        ]
        counts = [
            "",
            "",
            "",
            "^2",
            *(f"^{name}" for name in self.indices if "counts" in self.system.features),
        ]
        return term(name, fields) + self.random.choice(counts)

    def right(self):
        terms = [self.product() for _ in range(self.random.choice([0, 1, 1, 1, 2, 2]))]
        if terms and self.uses("counts", 0.3):
            terms[0] += f"^({self.expression(3)})"
        if self.uses("wide", 0.15) and "p" in self.system.names:
            terms.append(f"each(p(k) for k in 0..{self.atom()})")
        return " ".join(terms) or "λ"

    def product(self):
        name = self.random.choice(self.system.names)
        if name != "v":
            return term(name, [self.expression() for _ in range(ARITY[name])])
        made = [f"[{vector}[2], {vector}[1]]" for vector in self.vectors] + [f"-{u}" for u in self.vectors]
        return f"v({self.random.choice([*self.vectors * 2, *made, *VECTORS[:2]])})"

    def atom(self, wide=True):
        known = self.indices + self.variables + (self.extras if wide else [])
        return self.random.choice(known) if known and self.chance(0.75) else self.system.value()

    def expression(self, modulus="(top + 1)"):
        form = self.random.choice(["{0}", "{0}", "{0}", "{0} + 1", "{0} + {1}", "{0} - {1}", "max({0}, {1})"])
        text = form.format(self.atom(), self.atom())
        if self.matched and self.uses("errors", 0.15):
            text = f"({text}) // {self.atom()}"
        if self.uses("guards", 0.1):
            text = f"{text} if {self.comparison()} else {self.atom()}"
        return text if form == "{0}" and modulus == "(top + 1)" else f"({text}) % {modulus}"

    def comparison(self):
        if self.vectors and self.chance(0.5):
            one, other = self.random.choice(self.vectors), self.random.choice([*self.vectors, *VECTORS])
            return self.random.choice([f"norm({one} - {other}) < 1.2", f"{one} != {other}", f"{one}[1] > 0"])
        return f"{self.atom()} {self.random.choice(['<', '<=', '==', '!=', '!=', '>='])} {self.atom()}"


def term(name, fields):
    return f"{name}({', '.join(fields)})" if fields else name
