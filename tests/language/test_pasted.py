"""Models as they come out of papers, chats and web pages."""

import pytest

from psystem.errors import ModelError
from psystem.language.loader import load_model_text
from tests.language.loading import load, rule

YAML = "cells:\n  - label: 1\n    objects: a\n"
PLINGUA = "@model<tissue_psystems>\ndef main() {\n@mu = [[]'1]'0;\n}\n"


def numbered(text):
    return "".join(f"{number} {line}\n" for number, line in enumerate(text.splitlines(), 1))


@pytest.mark.parametrize(("name", "text"), [("m.yaml", YAML), ("m.pli", PLINGUA)])
@pytest.mark.parametrize(
    ("wrap", "line", "cause"),
    [
        ("```yaml\n{}```\n".format, 1, "Markdown code fence"),
        ("Here is the model:\n\n~~~\n{}~~~\nIt halts.\n".format, 3, "Markdown code fence"),
        ("\n  ```\n{}  ```\n".format, 2, "Markdown code fence"),
        ("{{\\rtf1\\ansi\n{}}}".format, 1, "rich text"),
        ("<!DOCTYPE html>\n<pre>{}</pre>".format, 1, "web page"),
        (numbered, 1, "line numbers"),
    ],
)
def test_what_is_around_a_model_is_named(name, text, wrap, line, cause):
    with pytest.raises(ModelError, match=cause) as caught:
        load_model_text(wrap(text), name=name)
    assert caught.value.span.line == line


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.txt", PLINGUA, "this is P-Lingua"),
        ("m.yaml", f"/* mine */ {PLINGUA}", "this is P-Lingua"),
        ("m.pli", YAML, "this is YAML"),
    ],
)
def test_the_other_language_is_named(name, text, cause):
    with pytest.raises(ModelError, match=cause):
        load_model_text(text, name=name)


def test_a_fence_in_a_description_is_only_text():
    described = f"description: |\n  ```\n  a -> b\n  ```\n{YAML}"
    assert load(described).description.startswith("```")
    with pytest.raises(ModelError, match="has no key cell"):
        load(described.replace("cells", "cell"))


@pytest.mark.parametrize("arrow", ["−>", "–>", "—>", "−→", "→"])
def test_typeset_signs_mean_what_they_show(arrow):
    pasted = load(rule("in: 1", f"evolve: ﬁnal(x) a’ {arrow} a′′(x ∗ 2 − 1)"))
    assert pasted.rules == load(rule("in: 1", "evolve: final(x) a' -> a''(x * 2 - 1)")).rules


@pytest.mark.parametrize("call", ["random()", "rand(1, 6)", "randint(3)", "uniform(0, 1)"])
def test_a_call_for_a_random_number_is_told_how_to_draw_one(call):
    with pytest.raises(ModelError, match=f"there is no function {call.partition('(')[0]}") as caught:
        load(rule("in: 1", f"evolve: x(v) -> y(v + {call})"))
    assert "for: r in 1..10**9" in caught.value.hint


@pytest.mark.parametrize(("call", "words"), [("now()", "no function now"), ("sqrt()", "takes one value")])
def test_a_call_without_values_names_its_function(call, words):
    with pytest.raises(ModelError, match=words):
        load(rule("in: 1", f"evolve: a -> y({call})"))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["evolve: a --> b"], "the arrow of a rule is ->"),
        (["evolve: a −−> b"], "the arrow of a rule is ->"),
        (["evolve: a => b"], "the arrow of a rule is ->"),
        (["evolve: a -> b", "probability: 0.3"], "Write weight"),
        (["evolve: a(p) -> b", "let:", "  q: [p[i] for i in 1..2]"], "in single quotes"),
    ],
)
def test_the_habits_of_other_languages_get_advice(lines, words):
    with pytest.raises(ModelError) as caught:
        load(rule("in: 1", *lines))
    assert words in str(caught.value)
