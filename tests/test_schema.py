"""The JSON Schema and the parser must take the same keys, in the same places and shapes."""

import copy
import json
import re
import subprocess

import jsonschema
import pytest
import yaml

from support.files import REPOSITORY
from support.program import program_path

KINDS = {
    "compiled": {"kind": "shared", "sources": ["a.c"]},
    "command": {"kind": "command", "run": ["true"]},
    "cmake": {"kind": "cmake", "outputs": ["a"]},
    "wheel": {"kind": "wheel"},
}
BASE = {
    "variants": {"v": {"cuda": {}, "archs": "80 90a"}},
    "targets": {
        **KINDS,
        "kernels": {"kind": "static", "sources": ["k.c"]},
        "runner": {"kind": "program", "sources": ["main.c"]},
    },
}
OWNERS = [(), ("variants", "v"), *(("targets", name) for name in KINDS)]
# What the parser says when a key, or the form of its value, is wrong whatever else is there.
WRONG_KEY = re.compile(r"unknown key|can't be set here|\" belongs ")
WRONG_FORM = re.compile(r"\" takes |must be text|must be a script|\" has no value")


@pytest.fixture(scope="module")
def schema():
    printed = subprocess.run([program_path(), "schema"], check=True, capture_output=True).stdout
    return json.loads(printed)


@pytest.fixture(scope="module")
def is_valid(schema):
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema).is_valid


def parse(manifests):
    """For each, "ok" or the parser's message."""
    lines = "".join(json.dumps(manifest) + "\n" for manifest in manifests)
    driver = program_path().parent / "drivers/check_manifests"
    done = subprocess.run([driver], input=lines, check=True, capture_output=True, text=True)
    return done.stdout.splitlines()


def with_value(path, value):
    manifest = copy.deepcopy(BASE)
    if path == ("targets", "compiled", "starts"):
        manifest["targets"]["compiled"] = {"kind": "starter"}
    place = manifest
    for key in path[:-1]:
        place = place.setdefault(key, {})
    place[path[-1]] = value
    return manifest


def resolve(schema, node):
    """The mapping of fixed keys that a property takes, or None."""
    if "$ref" in node:
        return resolve(schema, schema["definitions"][node["$ref"].rpartition("/")[2]])
    if "allOf" in node or "then" in node:
        return resolve(schema, node.get("then") or node["allOf"][0])
    return node if "properties" in node else None


@pytest.fixture(scope="module")
def places(schema):
    """{path: properties}, for one path to each mapping of the schema and each step from it."""
    tops = [schema, *(schema["definitions"][name] for name in ("variant", *KINDS))]
    found, seen = {}, set()
    pending = list(zip(OWNERS, tops, strict=True))
    for path, mapping in pending:
        found[path] = mapping["properties"]
        if id(mapping) in seen:
            continue
        seen.add(id(mapping))
        for key, property in mapping["properties"].items():
            if key == "when":
                inner = resolve(schema, property["allOf"][0]["additionalProperties"])
                pending.append(((*path, key, "linux"), inner))
            elif (inner := resolve(schema, property)) and key not in ("rocm", "metal"):
                pending.append(((*path, key), inner))
    return found


def test_both_take_the_same_keys_in_each_place(places):
    # Every word that the parser's sources quote, so that a new key needn't be listed here.
    sources = "".join(path.read_text() for path in (REPOSITORY / "src/manifest").glob("*.c"))
    words = set(re.findall(r'"([a-z_]+)"', sources)).union(*places.values())
    cases = [(path, word) for path in places for word in sorted(words)]
    answers = parse(with_value((*path, word), None) for path, word in cases)
    disputed = [
        f"{'.'.join((*path, word))}: {answer}"
        for (path, word), answer in zip(cases, answers, strict=True)
        if (word in places[path]) == bool(WRONG_KEY.search(answer))
    ]
    assert len(places) > 50 and not disputed, "see src/generate/schema_keys.c"


def test_both_know_the_same_kinds_of_target(schema):
    (answer,) = parse([with_value(("targets", "wheel", "kind"), "?" * 20)])
    kinds = answer.partition("the choices are: ")[2].split(", ")
    assert sorted(kinds) == sorted(schema["definitions"]["kind"]["enum"])


def first_places(places):
    """{(key, its schema): a path to it}"""
    paths = {}
    for path, properties in places.items():
        for key, property in properties.items():
            paths.setdefault((key, json.dumps(property)), ((*path, key), property))
    return paths.values()


def test_the_schemas_examples_are_valid_for_both(places, is_valid):
    cases = [(p, e) for p, property in first_places(places) for e in property.get("examples", [])]
    manifests = [with_value(path, example) for path, example in cases]
    for manifest in manifests:
        variant, command = manifest["variants"]["v"], manifest["targets"]["command"]
        if "jetpack" in variant:
            variant["archs"] = "87"
        if "rocm" in variant or "metal" in variant:
            del variant["cuda"]
            variant["archs"] = "gfx90a"
        if "payloads" in command:
            command["per"] = "platform"
    assert len(cases) > 50 and all(map(is_valid, manifests))
    answers = zip(cases, parse(manifests), strict=True)
    assert not [(case, answer) for case, answer in answers if answer != "ok"]


def test_both_take_the_same_forms_of_value(places, is_valid):
    forms = ["a=b", ["a=b"], [["a=b"]], [{"a": "b"}], {"a": "b"}, {"a": ["b"]}]
    paths = {path[-1]: path for path, p in first_places(places) if "examples" in p}
    paths |= {path: path for path, _ in first_places(places) if {"bundle", "container"} & {*path}}
    cases = [(path, form) for path in paths.values() for form in forms]
    manifests = [with_value(path, form) for path, form in cases]
    disputed = [
        (case, answer)
        for case, manifest, answer in zip(cases, manifests, parse(manifests), strict=True)
        if (WRONG_FORM.search(answer) if is_valid(manifest) else answer == "ok")
    ]
    assert not disputed


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("targets",), {}),
        (("targets", "a b"), KINDS["wheel"]),
        (("targets", "new"), {"sources": "a.c"}),
        (("targets", "wheel", "kind"), "library"),
        (("targets", "new"), {"kind": "starter"}),
        (("targets", "runner", "starts"), "runner"),
        (("targets", "wheel", "sources"), "a.c"),
        (("targets", "wheel", "installer"), "conda"),
        (("targets", "compiled", "when", "linux", "cxx", "link"), "m"),
        (("variants", "-v"), {}),
        (("variants", "v", "x-mine"), 1),
        (("rdc",), "maybe"),
        (("name",), ""),
    ],
)
def test_both_refuse(is_valid, path, value):
    manifest = with_value(path, value)
    assert not is_valid(manifest) and parse([manifest]) != ["ok"]


def test_the_examples_and_the_manuals_manifests_are_valid(is_valid):
    texts = [path.read_text() for path in REPOSITORY.glob("examples/*/archway.yaml")]
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
        texts += [block for block in blocks if re.search(r"^targets:\n.*kind:", block, re.M | re.S)]
    assert len(texts) > 6
    assert not [text for text in texts if not is_valid(yaml.safe_load(text))]
    assert is_valid(with_value(("x-anything",), [{}]))
