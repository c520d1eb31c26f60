import random

import pytest
import yaml

from podplan.objects.errors import InputError
from podplan.sources.documents import parse_documents, read_documents, read_text
from podplan.sources.syntax.yaml_scalars import resolve
from podplan.sources.syntax.yaml_writing import dump, spell
from tests.sources.samples import write


def value_of(text):
    [document] = parse_documents(text, "a.yaml")
    return document.value


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[(word, True) for word in ("y", "Yes", "ON", "true")],
        *[(word, False) for word in ("n", "NO", "off", "False")],
        *[(word, None) for word in ("", "~", "Null")],
        *[(word, word) for word in ("yEs", "1:30", "2024-01-02", "12e34567", "nan", "inf", "1.2.3", "_1", "0x", ".")],
        *[(word, 1000) for word in ("1e3", "1_000", "+1000", "1000.0", "0x3e8", "01750", "0o1750")],
        ("08", 8),
        ("-0b11", -3),
        (".5", 0.5),
        ("18446744073709551616", 2.0**64),
        ('"010"', "010"),
        ("'yes'", "yes"),
        ("!!str 12", "12"),
        ("!!int '12'", 12),
        ("!custom 12", "12"),
        ("!!binary aGk=", "hi"),
        ("|-\n  12", "12"),
        ("\t1", 1),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(written, meant):
    found = value_of(f"key: {written}\n")["key"]
    assert (found, type(found)) == (meant, type(meant))


def test_keys_become_text_and_the_last_duplicate_wins():
    assert value_of("on: 1\n010: 2\na: 3\na: 4\n") == {"true": 1, "8": 2, "a": 4}


def test_a_merge_overrides_earlier_keys_but_not_later_ones():
    text = "one: &one {a: 1, b: 1}\ntwo: &two {a: 2, c: 2}\nboth:\n  a: 0\n  <<: [*one, *two]\n  b: 3\n"
    assert value_of(text)["both"] == {"a": 1, "b": 3, "c": 2}


def test_an_alias_is_a_copy():
    value = value_of("a: &x {k: [1]}\nb: *x\n")
    value["a"]["k"].append(2)
    assert value["b"] == {"k": [1]}


def test_documents_know_their_lines_and_empty_ones_are_skipped():
    text = '%YAML 1.1\n---\n# nothing\n---\na:\n  - x\n  - b: 1\n...\n---\n{"c":\n  {"d": 2}}\n{"e": 3}\n--- # end\n'
    first, second, third = parse_documents(text, "a.yaml")
    assert [first.origin.line(("a", 1, "b")), second.origin.line(("c", "d")), third.origin.line()] == [7, 11, 12]
    assert first.origin.line(("a", 0, "absent")) == 6
    assert first.at("a", 1).origin.document() == {"b": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n---\nb:\n\tc: 1\n", "a.yaml:4: .*tab"),
        ("a: 1\nb: 'open\nc: 2\n", "a.yaml:2: not valid YAML"),
        ("a: 1\nb: *gone\n", "a.yaml:2: .*&gone"),
        ("a: &a [*a]\n", "a.yaml:1: .*&a"),
        ("a: 1\nb: .inf\n", "a.yaml:2: .inf is not a number"),
        ("a: é\nb: \x07\n", "a.yaml:2: .*control character"),
        ("a: 1\n<<: 2\n", "a.yaml:2: .*<<"),
        ('{\n"a": 1\n"b": 2\n}', "a.yaml:3: not valid JSON"),
        ('{\n"a": [1,\n', "a.yaml:2: .*cut off"),
        ('{"a": 1,\n// why\n"b": 2}', "a.yaml:2: .*comments"),
        ("a: 1\nb: {{ .Values.b }}\n", "a.yaml:2: is a Helm template"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_documents(text, "a.yaml")


def test_files_are_read_in_any_encoding_and_gzipped(tmp_path):
    import gzip

    path = write(tmp_path / "a", gzip.compress("name: é\r\n".encode("utf-16")))
    assert read_text(path) == "name: é\n"
    assert [document.value for document in read_documents(path)] == [{"name": "é"}]
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)


PIECES = [*"0011789_..+-eExXobf:%/ #'\"\\\n\t,[{&*!|>~ynN\x85\u2028\xa0é", "on", "null", "inf", "2024-01-02"]


def random_texts(seed, count):
    chance = random.Random(seed)
    return ["".join(chance.choices(PIECES[: chance.choice((19, 99))], k=chance.randint(0, 6))) for _ in range(count)]


def test_any_text_that_we_write_is_read_back_as_that_text():
    for text in random_texts(1, 1500):
        for quote in ("", "'"):
            written = f"a: {spell(text, quote)}\nb: [{spell(text, quote)}]\n"
            assert value_of(written) == yaml.load(written, yaml.CSafeLoader) == {"a": text, "b": [text]}


@pytest.mark.parametrize("flow_up_to", [0, 100])
def test_any_document_that_we_write_is_read_back_the_same(flow_up_to):
    for text in ["y", "on", "010", "1e3", "0o17", "1_0", ".inf", "<<", "=", "1:30", "k" * 300, *random_texts(3, 1500)]:
        value = {"a": [text, {"b": text}], "c": {text: 1}}
        written = dump(value, flow_up_to)
        assert value_of(written) == yaml.load(written, yaml.CSafeLoader) == value


def test_a_number_keeps_its_value_however_it_is_written():
    chance = random.Random(2)
    for _ in range(500):
        number = chance.randint(-(2**62), 2**62) >> chance.randint(0, 62)
        sign, size = "-" * (number < 0), abs(number)
        for text in (f"{number:_}", f"{number:#x}", f"{number:#o}", f"{number:#b}", f"{sign}0{size:o}"):
            assert resolve(text) == number


def test_any_scalar_gives_a_value_or_one_clear_error():
    outcomes = set()
    for text in random_texts(3, 3000):
        try:
            outcomes.add(type(value_of(f"a: {text}\n")["a"]))
        except InputError as error:
            assert str(error).startswith("a.yaml:")
            outcomes.add(InputError)
    assert outcomes >= {str, int, float, bool, type(None), InputError}
