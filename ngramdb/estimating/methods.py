"""The table of methods. Each is a file in sql/estimating/methods, a recipe, and perhaps a file of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ngramdb.errors import NgramdbError
from ngramdb.estimating import options
from ngramdb.estimating.options import Option

INTERPOLATE, BACK_OFF, PSEUDO_COUNTS = "recipes/interpolate", "recipes/back_off", "recipes/pseudo_counts"
DEFAULT_METHOD = "modified-kneser-ney"


@dataclass(frozen=True)
class Method:
    """`formula`, `recipe` and `parameters` name files in sql/estimating. With no recipe, the values are only scores.

    `fitter` is the module of estimating/fitting that tunes the method on held-out text.
    """

    name: str
    formula: str
    recipe: str | None
    parameters: str | None = None
    options: tuple[Option, ...] = ()
    fixed: dict[str, float] = field(default_factory=dict)
    adjusts_counts: bool = False
    fitter: str | None = None

    @property
    def full_only(self) -> bool:
        """Whether the model has no lower orders: only n-grams of the top order, or that start a sentence."""
        return self.recipe == PSEUDO_COUNTS

    def read(self, params: Mapping[str, Any], order: int | None, has_dev: bool) -> dict[str, Any]:
        """The value of every option, checked. Without `order`, the lengths of lists are not."""
        known = {name: option for option in self.options for name in (option.name, *option.aliases)}
        given: dict[str, Any] = {}
        for name, value in params.items():
            if (option := known.get(name.lower())) is None:
                takes = ", ".join(option.name for option in self.options) or "none"
                raise NgramdbError(f"{self.name} has no parameter {name!r}: it takes {takes}")
            if option.name in given:
                raise NgramdbError(f"{self.name}'s {option.name} is given twice")
            given[option.name] = option.read(value, order)
            if given[option.name] is None:
                model = f"{self.name} of order {order}" if order else self.name
                raise NgramdbError(f"for {model}, {name} must be {option.expected}, not {value!r}")
        sources = [name for name in given if name != "buckets"] + ["--dev"] * (has_dev and bool(self.fitter))
        if len(sources) > 1:
            raise NgramdbError(f"{' and '.join(sources)} set the same values of {self.name}: give only one")
        if given.get("buckets") and not has_dev:
            raise NgramdbError("the weights of buckets are fitted to held-out text: give --dev")
        return {option.name: option.default for option in self.options} | given | self.fixed


METHODS = {
    method.name: method
    for method in [
        Method("mle", "methods/mle", INTERPOLATE),
        Method("add-one", "methods/add_k", PSEUDO_COUNTS, fixed={"k": 1.0}),
        Method("add-k", "methods/add_k", PSEUDO_COUNTS, options=(options.ADDED,), fitter="add_k"),
        Method(
            "interpolation",
            "methods/interpolation",
            INTERPOLATE,
            "parameters/interpolation",
            (options.MU, options.WEIGHTS, options.BUCKETS),
            fitter="interpolation",
        ),
        Method("good-turing", "methods/good_turing", PSEUDO_COUNTS, "parameters/good_turing", (options.CONFIDENCE,)),
        Method("katz", "methods/katz", BACK_OFF, "parameters/katz", (options.THRESHOLD,)),
        Method("stupid-backoff", "methods/stupid_backoff", None, options=(options.ALPHA,)),
        Method("witten-bell", "methods/witten_bell", INTERPOLATE),
        Method(
            "absolute-discounting",
            "methods/absolute_discounting",
            INTERPOLATE,
            "parameters/discount",
            (options.DISCOUNT,),
        ),
        Method(
            "kneser-ney",
            "methods/kneser_ney",
            INTERPOLATE,
            "parameters/discount",
            (options.DISCOUNT,),
            adjusts_counts=True,
        ),
        Method(
            "modified-kneser-ney",
            "methods/modified_kneser_ney",
            INTERPOLATE,
            "parameters/modified_kneser_ney",
            (options.DISCOUNTS,),
            fitter="kneser_ney",
            adjusts_counts=True,
        ),
    ]
}


def find_method(name: str) -> Method:
    if (method := METHODS.get(str(name).lower().replace("_", "-"))) is None:
        raise NgramdbError(f"there is no method {name!r}: choose from {', '.join(METHODS)}")
    return method
