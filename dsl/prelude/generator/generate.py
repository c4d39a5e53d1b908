"""Derives every coefficient and table of the prelude, and rewrites ../generated_f32.lw and ../generated_f64.lw.

Needs mpmath and numpy. The hand-written files say how each polynomial is used.
"""

from pathlib import Path

from minimax import Function, fit
from mpmath import mp, mpf
from writer import Writer, power

mp.prec = 256


def binade(value: mpf) -> mpf:
    """The power of two above |value|. Dividing by it weighs an error in units in the last place."""
    return mp.ldexp(1, mp.frexp(value)[1])


def of_root(function: Function) -> Function:
    """The function of x, as a function of x * x."""
    return lambda square: function(mp.sqrt(square))


def odd_series(out: Writer, name: str, terms: int, function: Function, limit: mpf) -> None:
    """function(x) = x + x^3 P(x^2) for |x| up to `limit`."""
    target = of_root(lambda x: (function(x) - x) / x**3)
    out.polynomial(name, terms, target, of_root(lambda x: x**3 / function(x)), 0, limit**2)


def constants(out: Writer) -> None:
    out.parts(["LN2", "LN2_LOW"], mp.ln2)
    out.parts(["LOG2_E", "LOG2_E_LOW"], 1 / mp.ln2)
    out.constant("LOG10_E", 1 / mp.ln10)
    # Both parts are positive, so that an infinite exponent times each gives infinities of one sign.
    below = mp.fadd(mp.log10(2), 0, prec=out.bits, rounding="d")
    out.constant("LOG10_2", below)
    out.constant("LOG10_2_LOW", mp.log10(2) - below)
    out.parts(["PI", "PI_LOW", "PI_LOWEST"], +mp.pi)
    out.constant("INVERSE_PI", 1 / mp.pi)

    # A float holds `short` bits beside any exponent: products and sums of such a number with one are exact.
    short = out.pick(16, 42)

    def shorten(value: mpf) -> mpf:
        return mp.ldexp(mp.nint(mp.ldexp(value, short)), -short)

    out.constant("LN2_SHORT", shorten(mp.ln2))
    out.constant("LN2_SHORT_LOW", mp.ln2 - shorten(mp.ln2))
    logarithms = [mp.log(1 + mpf(eighths) / 8, 2) for eighths in range(8)]
    out.table("LOG2_EIGHTHS", [shorten(value) for value in logarithms])
    out.table("LOG2_EIGHTHS_LOW", [value - shorten(value) for value in logarithms])

    half_turns(out)


def half_turns(out: Writer) -> None:
    """For each power of two that `split_huge` takes out of an angle: its ratio to pi, less an even number."""
    lowest, step, count = out.pick(-7, -12), out.pick(8, 32), out.pick(16, 32)
    digits = []
    with mp.workprec(4096):
        for exponent in range(lowest, lowest + step * count, step):
            rest = mp.ldexp(1 / mp.pi, exponent)
            rest -= 2 * mp.nint(rest / 2)
            # Three signed digits in fixed point, each as wide as a significand, and then what is left.
            for places in range(out.bits - 1, 3 * out.bits, out.bits):
                digits.append(mp.ldexp(mp.nint(mp.ldexp(rest, places)), -places))
                rest -= digits[-1]
            digits.append(rest)
    out.table("HALF_TURNS", digits)


def exponentials(out: Writer) -> None:
    reach = mp.ln2 / 2 * mpf("1.0001")
    out.polynomial("exp", out.pick(5, 11), lambda r: mp.expm1(r) / r, lambda r: r / binade(mp.exp(r)), -reach, reach)
    # A term more than the bound needs in f32, so that powers such as 3^2 come out exact.
    out.polynomial("exp2", out.pick(6, 11), lambda r: (2**r - 1) / r, lambda r: r / binade(2**r), -0.5, 0.5)
    out.polynomial(
        "expm1", out.pick(5, 10), lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), -reach, reach
    )
    odd_series(out, "sinh", out.pick(2, 5), mp.sinh, reach)
    out.polynomial("cosh", out.pick(3, 5), of_root(lambda r: (mp.cosh(r) - 1) / r**2), power(1), 0, reach**2)


def logarithms(out: Writer) -> None:
    def atanh_series(name: str, terms: int, factor: mpf, limit: mpf) -> None:
        target = of_root(lambda s: factor * (mp.atanh(s) - s) / s**3)
        out.polynomial(name, terms, target, lambda square: square / factor, 0, limit**2)

    root = mp.sqrt(2)
    if out.type == "f32":
        out.polynomial(
            "log", 8, lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / binade(mp.log1p(f)), 1 / root - 1, root - 1
        )
    else:
        atanh_series("log", 7, mpf(2), (root - 1) / (root + 1))
    atanh_series("pow", out.pick(2, 5), 2 / mp.ln2, mpf(1) / 33)
    # atanh takes its exponent from a logarithm that is up to 0.087 off.
    odd_series(out, "atanh", out.pick(3, 7), mp.atanh, mp.tanh(mpf("0.587") * mp.ln2 / 2))


def tangent(out: Writer) -> None:
    """tan(r) / r = (1 + z N(z)) / (1 + z D(z)) with z = r^2, which is linear in N and D once multiplied out."""
    ratio = of_root(lambda r: mp.tan(r) / r)

    def denominator_term(exponent: int) -> Function:
        return lambda z: -ratio(z) * z**exponent

    upper, lower = out.pick(1, 3), out.pick(2, 4)
    basis = [power(exponent) for exponent in range(upper)] + [denominator_term(exponent) for exponent in range(lower)]
    interval = (mpf(0), (mp.pi / 4 + mpf("0.005")) ** 2)
    coefficients, error = fit(basis, lambda z: (ratio(z) - 1) / z, power(1), interval, out.bits)
    out.function("tan_numerator", coefficients[:upper], error)
    out.function("tan_denominator", coefficients[upper:], error)


def trigonometry(out: Writer) -> None:
    # The quotient by pi is itself rounded, so a remainder can pass pi / 2 by a little.
    odd_series(out, "sin", out.pick(4, 8), mp.sin, mp.pi / 2 + mpf(2) ** out.pick(-8, -12))
    tangent(out)
    odd_series(out, "asin", out.pick(5, 12), mp.asin, mpf(0.5))
    odd_series(out, "atan", out.pick(8, 12), mp.atan, mpf(1) / out.pick(1, 2))


def error_functions(out: Writer) -> None:
    def erf_weight(x: mpf) -> mpf:
        # The floor keeps the polynomial near its target even where the result has rounded to 1.
        return x * max(mp.erfc(x), mpf(2) ** (4 - out.bits)) / mp.erf(x)

    out.polynomial("erf", out.pick(9, 23), lambda x: -mp.log(mp.erfc(x)) / x - 1, erf_weight, 0, out.pick(4, 6))

    pole, limit = out.pick(2, 4), mpf(out.pick(101, 273)) / 10
    out.constant("ERFC_POLE", pole)
    out.constant("ERFC_LIMIT", limit)

    def scaled_erfc(centred: mpf) -> mpf:
        x = pole * (0.5 + centred) / (0.5 - centred)
        return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)

    out.polynomial(
        "erfc",
        out.pick(9, 21),
        lambda centred: (scaled_erfc(centred) - 1) / (centred + 0.5),
        lambda centred: (centred + 0.5) / scaled_erfc(centred),
        -0.5,
        limit / (limit + pole) - 0.5,
    )


def main() -> None:
    for out in (Writer("f32", 24), Writer("f64", 53)):
        out.lines += ["# Written by generator/generate.py: change that script, not this file.", ""]
        for section in (constants, exponentials, logarithms, trigonometry, error_functions):
            section(out)
        path = Path(__file__).resolve().parent.parent / f"generated_{out.type}.lw"
        path.write_text("\n".join(out.lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
