"""Figures from textbooks and other toolkits, and small cases worked out apart from ngramdb."""

import math

import pyarrow as pa
import pytest

import ngramdb
from ngramdb.execution import queries
from tests import reference
from tests.estimating.support import build, parameters, table

SAM = ["I am Sam", "Sam I am", "I do not like green eggs and ham"]


def counts_of_counts(text):
    return {int(r): int(n_r) for r, n_r in (pair.split(":") for pair in text.split())}


def run(query, n_r, confidence=None, **given):
    rows = [{"n": 1, "r": r, "n_r": n} | ({"confidence": confidence} if confidence else {}) for r, n in n_r.items()]
    return queries.run(f"estimating/{query}", given, freq_of_freq=pa.Table.from_pylist(rows)).to_pylist()


@pytest.fixture(scope="module")
def sam(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sam"), SAM, 2)


def test_the_bigrams_of_jurafsky_and_martin(sam):
    mle = table(sam, sam.estimate("mle"))
    pairs = ["<s> I", "<s> Sam", "I am", "Sam </s>", "am Sam", "I do"]
    assert [mle.probs[tuple(pair.split())] for pair in pairs] == pytest.approx([2 / 3, 1 / 3, 2 / 3, 0.5, 0.5, 1 / 3])
    assert sum(map(mle.log10_prob, SAM)) == pytest.approx(-2.862727528)
    assert mle.perplexity(SAM) == pytest.approx(1.473654712)


@pytest.mark.parametrize(
    ("method", "given", "expected"),
    [
        ("add-one", {}, [1 / 5, 1 / 15, 1 / 15]),
        ("interpolation", {}, [313 / 816, 41 / 816, 1 / 48]),
        ("witten-bell", {}, [53 / 120, 1 / 24, 11 / 840]),
        ("absolute-discounting", {"discount": 0.75}, [773 / 1632, 31 / 544, 11 / 544]),
        ("kneser-ney", {"discount": 0.75}, [43 / 96, 31 / 480, 11 / 480]),
        ("modified-kneser-ney", {}, [403 / 1080, 67 / 1080, 31 / 1080]),
        ("katz", {}, [1 / 2, 1 / 30, 11 / 90]),
        ("stupid-backoff", {}, [2 / 3, 4 / 85, 4 / 425]),
    ],
)
def test_what_follows_i(sam, method, given, expected):
    for model in table(sam, sam.estimate(method, **given)), reference.estimate(method, SAM, 2, **given):
        assert [model.prob(word, "I") for word in ("am", "Sam", "<unk>")] == pytest.approx(expected)


# The Berkeley Restaurant Project, from Jurafsky and Martin: C(h), then counts, MLE, add-one and reconstituted counts.
RESTAURANT = {
    "i": (2533, "5 827 0 9 0 0 0 2", ".002 .33 0 .0036 0 0 0 .00079",
          ".0015 .21 .00025 .0025 .00025 .00025 .00025 .00075", "3.8 527 .64 6.4 .64 .64 .64 1.9"),
    "want": (927, "2 0 608 1 6 6 5 1", ".0022 0 .66 .0011 .0065 .0065 .0054 .0011",
             ".0013 .00042 .26 .00084 .0029 .0029 .0025 .00084", "1.2 .39 238 .78 2.7 2.7 2.3 .78"),
    "to": (2417, "2 0 4 686 2 0 6 211", ".00083 0 .0017 .28 .00083 0 .0025 .087",
           ".00078 .00026 .0013 .18 .00078 .00026 .0018 .055", "1.9 .63 3.1 430 1.9 .63 4.4 133"),
    "eat": (746, "0 0 2 0 16 2 42 0", "0 0 .0027 0 .021 .0027 .056 0",
            ".00046 .00046 .0014 .00046 .0078 .0014 .02 .00046", ".34 .34 1 .34 5.8 1 15 .34"),
    "chinese": (158, "1 0 0 0 0 82 1 0", ".0063 0 0 0 0 .52 .0063 0",
                ".0012 .00062 .00062 .00062 .00062 .052 .0012 .00062", ".2 .098 .098 .098 .098 8.2 .2 .098"),
    "food": (1093, "15 0 15 0 1 4 0 0", ".014 0 .014 0 .00092 .0037 0 0",
             ".0063 .00039 .0063 .00039 .00079 .002 .00039 .00039", "6.9 .43 6.9 .43 .86 2.2 .43 .43"),
    "lunch": (341, "2 0 0 0 0 1 0 0", ".0059 0 0 0 0 .0029 0 0",
              ".0017 .00056 .00056 .00056 .00056 .0011 .00056 .00056", ".57 .19 .19 .19 .19 .38 .19 .19"),
    "spend": (278, "1 0 1 0 0 0 0 0", ".0036 0 .0036 0 0 0 0 0",
              ".0012 .00058 .0012 .00058 .00058 .00058 .00058 .00058", ".32 .16 .32 .16 .16 .16 .16 .16"),
}  # fmt: skip


def test_the_restaurant_tables(tmp_path):
    lines = [f"other{i}\t1" for i in range(1446 - 2 - len(RESTAURANT))]
    for context, (total, counts, *_) in RESTAURANT.items():
        row = dict(zip(RESTAURANT, map(int, counts.split()), strict=True))
        row["other0"] = total - sum(row.values())
        lines += [f"{context}\t{total}", *(f"{context} {word}\t{count}" for word, count in row.items() if count)]
    (tmp_path / "counts.tsv").write_text("\n".join(lines))
    db = ngramdb.create(tmp_path / "db")
    db.import_counts(tmp_path / "counts.tsv")
    mle, add_one = table(db, db.estimate("mle")), table(db, db.estimate("add-one"))
    for context, (total, _, *printed) in RESTAURANT.items():
        for model, factor, row in zip([mle, add_one, add_one], [1, 1, total], printed, strict=True):
            actual = [factor * model.prob(word, context) for word in RESTAURANT]
            assert actual == pytest.approx([float(each) for each in row.split()], rel=0.05)


def test_fishing():
    rows = run("simple_good_turing", {1: 3, 2: 1, 3: 1, 10: 1})
    assert [row["r_star"] for row in rows] == pytest.approx([2 / 3, 3, 0, 0])
    assert [row["r_star_smoothed"] for row in rows] == pytest.approx([0.721340, 1.585618, 2.472224, 8.778138], rel=1e-6)
    assert (rows[0]["unseen_mass"], rows[0]["slope"]) == pytest.approx((3 / 18, -1.328391))


# From Gale, "Good-Turing smoothing without tears".
PROSODY = counts_of_counts("""
    1:120 2:40 3:24 4:13 5:15 6:5 7:11 8:2 9:2 10:1 12:3 14:2 15:1 16:1 17:3 19:1 20:3 21:2 23:3 24:3 25:3 26:2 27:2
    28:1 31:2 32:2 33:1 34:2 36:2 41:3 43:1 45:3 46:1 47:1 50:1 71:1 84:1 101:1 105:1 121:1 124:1 146:1 162:1 193:1
    199:1 224:1 226:1 254:1 257:1 339:1 421:1 456:1 481:1 483:1 1140:1 1256:1 1322:1 1530:1 2131:1 2395:1 6925:1 7846:1
""")
PLURALS = counts_of_counts("""
    1:268 2:112 3:70 4:41 5:24 6:14 7:15 8:14 9:8 10:11 11:9 12:6 13:6 14:3 15:7 16:9 17:4 18:4 19:8 20:2 21:4 22:2
    23:2 24:3 25:4 26:4 27:4 28:1 29:1 31:2 33:1 39:3 41:1 46:1 47:1 50:1 52:2 53:1 55:1 57:1 60:1 74:1 84:1 108:1
    109:1 177:1 400:1 1918:1
""")


@pytest.mark.parametrize(
    ("n_r", "confidence", "line", "r_star"),
    [
        (
            PROSODY,
            None,
            (4.468558, -1.389374, 0.003883244, 0.9991445),
            {1: 0.7628079, 2: 1.706448, 3: 2.679796, 9: 8.63086, 12: 11.62182, 50: 49.57351, 7846: 7838.899},
        ),
        (
            PLURALS,
            1.65,
            (6.683387, -1.964591, 0.04090978, 1.006782),
            {1: 0.8414893, 2: 1.887716, 3: 2.288452, 4: 3.247259, 10: 9.183503, 400: 401.744, 1918: 1930.037},
        ),
        (PLURALS, None, (6.683387, -1.964591, 0.04090978), {1: 0.849453, 2: 1.374675, 3: 2.310110}),
    ],
)
def test_simple_good_turing(n_r, confidence, line, r_star):
    rows = {row["r"]: row for row in run("simple_good_turing", n_r, confidence)}
    fitted = [rows[1][name] for name in ("intercept", "slope", "unseen_mass", "scale")]
    assert fitted[: len(line)] == pytest.approx(line, rel=1e-6)
    assert {r: rows[r]["r_star_smoothed"] for r in r_star} == pytest.approx(r_star, rel=1e-6)
    expected, _ = reference.simple_good_turing(n_r, confidence or 1.96)
    assert {r: row["r_star_smoothed"] for r, row in rows.items()} == pytest.approx(expected, rel=1e-12)


# Bigrams of the Switchboard corpus, from SRILM's tests.
SWITCHBOARD = dict(enumerate([271981, 57170, 24789, 14210, 9255, 6346, 4882, 3701], 1))


@pytest.mark.parametrize(
    "ratios",
    [
        [0.326047, 0.593493, 0.725952, 0.783870, 0.793978],
        [0.349593, 0.607696, 0.735527, 0.791421, 0.801176, 0.885002, 0.850068],
    ],
)
def test_katz_frees_the_mass_of_the_singletons(ratios):
    (row,) = run("parameters/katz", SWITCHBOARD, k=len(ratios))
    assert row["d"] == pytest.approx(ratios, abs=1e-6)
    assert sum(SWITCHBOARD[r] * r * (1 - d) for r, d in enumerate(row["d"], 1)) == pytest.approx(271981)
    assert row["fallback"] is None


def test_raw_good_turing():
    raw = [row["r_star"] for row in run("simple_good_turing", SWITCHBOARD)]
    assert raw == pytest.approx([0.420397, 1.300805, 2.292953, 3.256510, 4.114100, 5.385124, 6.064728, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("n_r", "discounts"),
    [
        ([9816, 4085, 2199, 1578], [0.545758, 1.11864, 1.43346]),
        ([287180, 56704, 23987, 13383], [0.716896, 1.09021, 1.4001]),
        ([1065684, 128239, 46598, 23979], [0.806016, 1.12136, 1.34092]),
    ],
)
def test_the_discounts_that_srilm_prints(n_r, discounts):
    (row,) = run("parameters/modified_kneser_ney", dict(enumerate(n_r, 1)), discounts=None)
    assert [row["d1"], row["d2"], row["d3"]] == pytest.approx(discounts, abs=1e-5)


def test_the_toy_model_of_kenlm(tmp_path):
    db = build(tmp_path, ["a a b b b b b b b", "c"], 3)
    stored = table(db, db.estimate())
    printed = """
        <unk> -1; </s> -0.6146491; a -0.6146491; b -0.6146491; c -0.7659168; <s> a -0.4301247; <s> c -0.4740302;
        a a -0.4301247; a b -0.4301247; b b -0.3422159; b </s> -0.5404639; c </s> -0.20660876; <s> a a -0.1638568;
        <s> c </s> -0.09113217; a a b -0.1638568; a b b -0.13823806; b b b -0.13375957; b b </s> -0.7462621"""
    expected = {tuple(row.split()[:-1]): float(row.split()[-1]) for row in printed.split(";")}
    assert {ngram: math.log10(prob) for ngram, prob in stored.probs.items()} == pytest.approx(expected, abs=1e-6)
    assert stored.backoffs == pytest.approx(dict.fromkeys(stored.backoffs, 0.5) | {("b", "b"): 1 / 3})


@pytest.mark.parametrize("step", [1, -1])
def test_discounts_do_not_depend_on_the_order_of_lines(tmp_path, step):
    model = build(tmp_path, ["a b c", "b a c", "c d", "d z", "d z", "b"][::step], 2).estimate()
    assert parameters(model, 1) == pytest.approx({"d1": 1 / 7, "d2": 13 / 7, "d3": 17 / 7})
