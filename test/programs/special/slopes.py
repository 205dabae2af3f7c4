"""Prints slopes.inc, the table that records.c checks:  python3 slopes.py > slopes.inc

It needs mpmath. Derivatives are differences of mpmath's functions at 110 digits, so they share no
formula with the runtime. A number as the argument moves every point at random, with that seed.
"""

import random
import sys
from itertools import product

import mpmath as mp

mp.mp.dps = 110
STEP = mp.mpf(10) ** -20
# The direction of the higher derivatives, in units of each argument. records.c has the same.
DIRECTION = [1, -0.75, 0.5, 1.25]
ROWS = {}
CHANCE = random.Random(sys.argv[1]) if len(sys.argv) > 1 else None


def moved(point, fixed=0):
    if not CHANCE:
        return point
    return (*point[:fixed], *(x * CHANCE.uniform(0.3, 1) for x in point[fixed:]))


def add(record, function, point, fixed=0):
    """One row. The first `fixed` arguments are whole numbers, and have no derivative."""
    at = [mp.mpf(float(x)) for x in point]
    units = [0 if i < fixed else abs(x) or 1 for i, x in enumerate(at)]

    def along(direction, steps):
        # mpmath computes some real functions through complex numbers.
        return mp.re(function(*(x + steps * STEP * d * unit for x, d, unit in zip(at, direction, units))))

    axes = [[int(i == j) for j in range(len(at))] for i in range(len(at))]
    slopes = [unit and (along(axis, 1) - along(axis, -1)) / (2 * STEP * unit) for axis, unit in zip(axes, units)]
    f = {steps: along(DIRECTION, steps) for steps in range(-2, 3)}
    second = (f[1] - 2 * f[0] + f[-1]) / STEP**2
    third = (f[2] - 2 * f[1] + 2 * f[-1] - f[-2]) / (2 * STEP**3)
    if all(x == 0 or 1e-300 < abs(x) < 1e300 for x in (f[0], *slopes, second, third)):
        ROWS.setdefault(record, []).append((at, f[0], slopes, second, third))


def plain(record, function, points, fixed=0):
    for point in points:
        add(record, function, moved(point, fixed), fixed)


def solver(function, parameters, guess):
    """The inverse of `function` in its last argument, near `guess`, by the chord method."""
    step = STEP**3 * (abs(guess) or 1)
    rate = (function(*parameters, guess + step) - function(*parameters, guess)) / step

    def solve(*arguments):
        x = guess
        for _ in range(100):
            change = (function(*arguments[:-1], x) - arguments[-1]) / rate
            x -= change
            if abs(change) < step * STEP * 1e-15:
                return x
        raise ArithmeticError(arguments)

    return solve


def tails(records, lower, upper, points):
    """Rows for both tails and their inverses, as far as `records` names them. A tail near 1 is left to
    the other, and where both serve they take turns."""
    for turn, point in enumerate(points):
        *parameters, x = map(mp.mpf, moved(point))
        sizes = [lower(*parameters, x), upper(*parameters, x)]
        side = turn % 2 if min(sizes) > 0.01 else int(sizes[1] < sizes[0])
        function = (lower, upper)[side]
        if records[side]:
            add(records[side], function, (*parameters, x))
        if records[2 + side] and sizes[side] > 1e-290:
            add(records[2 + side], solver(function, parameters, x), (*parameters, sizes[side]))


def distribution(name, density, lower, upper, points, has_tails=True):
    if density:
        plain(f"{name}_pdf", density, points)
    kinds = ["cdf", "upper_cdf", "quantile", "upper_quantile"]
    tails([(has_tails or "quantile" in kind) and f"{name}_{kind}" for kind in kinds], lower, upper, points)


def gamma_lower(a, x):
    return x**a * mp.exp(-x) / a * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def gamma_p(a, x):
    return gamma_lower(a, x) / mp.gamma(a)


def gamma_q(a, x):
    with mp.extradps(20 + int(max(0, x - a - a * mp.log(x / a)) / 2 if x > a else 0)):
        return 1 - gamma_p(a, x)


def gamma_density(a, x):
    return x ** (a - 1) * mp.exp(-x) / mp.gamma(a)


def beta_density(a, b, x):
    return x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)


def beta_p(a, b, x):
    if x > 0.75 and (b + 1) * x > (a + 1) * (1 - x) / 1000:
        with mp.extradps(100):
            return 1 - beta_p(b, a, 1 - x)
    return beta_density(a, b, x) * x * (1 - x) / a * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)


def beta_q(a, b, x):
    if x > 0.25:
        return beta_p(b, a, 1 - x)
    with mp.extradps(100):
        return 1 - beta_p(a, b, x)


def owens_t(h, a):
    return mp.quad(lambda t: mp.exp(-h * h * (1 + t * t) / 2) / (1 + t * t), [0, a], method="gauss-legendre") / (
        2 * mp.pi
    )


def bessel_k(v, x):
    # mpmath subtracts two functions I, and at a large order does not notice what that cancels.
    with mp.extradps(700 if v > 500 else 0):
        return mp.besselk(v, x)


def spherical(function):
    return lambda n, x: mp.sqrt(mp.pi / (2 * x)) * function(n + 0.5, x)


def prime(function):
    return lambda n, x: mp.diff(lambda t: function(n, t), x, h=abs(x) * STEP**2)


def functions():
    plain("sin_pi", mp.sinpi, [(0,), (0.3,), (1,), (-2.75,)])
    plain("cos_pi", mp.cospi, [(0.5,), (0.3,), (1.25,), (-2.75,)])
    plain("powm1", mp.powm1, [(1, 2.5), (0.3, 1e-9), (1e-20, 2), (7, -1.5)])
    tails([None, None, "erf_inv", "erfc_inv"], mp.erf, mp.erfc, [(1e-30,), (0.4,), (0.9,), (1.2,), (3,), (20,)])
    plain("owens_t", owens_t, [(0.7, 1), (-1.5, 0.2), (3, -0.6), (0.4, 0)])
    reals = [(1e-8,), (0.5,), (1,), (4,), (19.5,), (1e3,), (1e12,), (-0.25,), (-7.3,), (-1e-9,)]
    plain("digamma", mp.digamma, reals)
    plain("trigamma", lambda x: mp.psi(1, x), reals)
    plain("polygamma", lambda n, x: mp.psi(int(n), x), product([0, 2, 5, 40], [0.1, 3, 70, -2.3]), fixed=1)
    plain("gamma1pm1", lambda x: mp.gamma(1 + x) - 1, [(0,), (1e-12,), (1,), (-0.7,)])
    plain("gamma_ratio", lambda x, y: mp.gamma(x) / mp.gamma(y), [(3, 3), (0.2, 5), (200, 190)])
    plain("gamma_delta_ratio", lambda x, d: 1 / mp.rf(x, d), [(4, 2), (0.3, 0.5), (1e9, 0.5), (25, -9), (-2.5, 1.2)])
    plain("beta", mp.beta, [(1, 1), (2, 3), (1e-6, 0.5), (1e9, 0.5), (300, 400), (19, 21)])

    points = [(a, x) for a in (1e-7, 0.5, 1, 2, 7) for x in (1e-12, 0.4, a + 1, 9, 300)]
    points += [(a, a * ratio) for a in (19.5, 20, 150) for ratio in (0.05, 0.9, 1, 1.3, 4)]
    points += [(1e5, 1e5 + gap) for gap in (-3000, 0, 2, 900)]
    tails(["gamma_p", "gamma_q", "gamma_p_inv", "gamma_q_inv"], gamma_p, gamma_q, points)
    plain("gamma_p_density", gamma_density, points[::2])
    plain("gamma_lower", gamma_lower, [*points[5:40:3], (3000, 1.1)])
    plain("gamma_upper", lambda a, x: gamma_q(a, x) * mp.gamma(a), [*points[:3], *points[4:40:3]])
    tails(
        [None, None, "gamma_p_inva", "gamma_q_inva"],
        lambda x, a: gamma_p(a, x),
        lambda x, a: gamma_q(a, x),
        [(1, 1), (3, 2), (0.1, 6), (40, 3), (100, 105)],
    )

    shapes = [(1, 1), (2, 3), (0.5, 0.5), (1e-5, 2), (4, 1e-3), (19, 60), (30, 25), (2000, 1.5)]
    points = [(a, b, x) for a, b in shapes for x in (1e-6, 0.3, (a + 1) / (a + b + 2), 0.999)]
    points += [(3000, 5000, x) for x in (0.33, 0.375, 0.39)] + [(2, 1e8, 3e-8)]
    tails(["beta_p", "beta_q", "beta_p_inv", "beta_q_inv"], beta_p, beta_q, points)
    tails([None, None, "beta_p_inv", "beta_q_inv"], beta_p, beta_q, [(2, b, 1 - STEP) for b in (2, 0.01, 1e-5)])
    plain("beta_p_density", beta_density, points[::2])
    plain("beta_lower", lambda a, b, x: beta_p(a, b, x) * mp.beta(a, b), points[1:32:3])
    plain("beta_upper", lambda a, b, x: beta_q(a, b, x) * mp.beta(a, b), points[:32:3])
    points = [(2, 3, 0.5), (1, 1, 0.3), (0.4, 6, 0.75), (30, 2, 0.6)]
    for names, order in (("beta_p_inva", "beta_q_inva"), (2, 0, 1)), (("beta_p_invb", "beta_q_invb"), (0, 2, 1)):
        lower, upper = (lambda *given, f=f, order=order: f(*(given[i] for i in order)) for f in (beta_p, beta_q))
        tails([None, None, *names], lower, upper, [tuple(p[order.index(i)] for i in range(3)) for p in points])
    tails(
        [None, None, "beta_p_inv_rest", "beta_q_inv_rest"],
        lambda a, b, y: beta_q(b, a, y),
        lambda a, b, y: beta_p(b, a, y),
        [*points, (2, 2, 1e-20)],
    )

    points = [(v, x) for v in (0, 0.5, 1, 2.3, 40, -1, -2.7) for x in (1e-6, 1.5, 5, 45)]
    points += [(0.25, 600), (7.5, 1e8), (300, 250), (300, 310), (900.5, 700), (1e-9, 3), (3.999999, 8)]
    for letter, function in ("j", mp.besselj), ("y", mp.bessely), ("i", mp.besseli), ("k", bessel_k):
        plain(f"bessel_{letter}", function, points)
        plain(f"bessel_{letter}_prime", prime(function), [(0.1, 2), (1, 0.3), (2.5, 9)])
    # Here J and Y of order 0 are at their first zeros.
    plain("bessel_j", mp.besselj, [(0, 2.404825557695773), (0, 5.520078110286311)])
    plain("bessel_y", mp.bessely, [(0, 0.8935769662791675)])
    for letter, function in ("j", spherical(mp.besselj)), ("y", spherical(mp.bessely)):
        plain(f"spherical_{letter}", function, product([0, 1, 30], [1e-5, 2, 25, 1e4]), fixed=1)
        plain(f"spherical_{letter}_prime", prime(function), product([0, 2], [0.5, 8]), fixed=1)


def elliptic():
    triples = [(1, 1, 1), (2, 2, 3), (0.5, 4, 4), (1e-9, 1, 2), (7, 1e6, 0.1)]
    for letter, function in ("d", mp.elliprd), ("f", mp.elliprf), ("g", mp.elliprg):
        plain(f"carlson_{letter}", function, triples)
    plain("carlson_c", mp.elliprc, [(1, 1), (0.2, 3), (50, 0.1), (2, -3)])
    plain("carlson_j", mp.elliprj, [(1, 1, 1, 1), (2, 3, 4, 4), (0.1, 5, 2, 30), (3, 1, 2, 1e-4)])

    def third(k, n, x):
        return mp.ellippi(n, x, k * k)

    def difference(k, x):
        turns = mp.nint(x / mp.pi)
        sine = mp.sin(x - turns * mp.pi)
        rest = sine**3 * mp.elliprd(1 - sine**2, 1 - (k * sine) ** 2, 1)
        return (rest + 2 * turns * mp.elliprd(0, 1 - k * k, 1)) / 3

    moduli = [(0,), (1e-9,), (0.5,), (-0.8,), (0.999,)]
    plain("complete_k", lambda k: mp.ellipk(k * k), moduli)
    plain("complete_e", lambda k: mp.ellipe(k * k), moduli)
    plain("complete_d", lambda k: mp.elliprd(0, 1 - k * k, 1) / 3, moduli)
    plain("complete_pi", lambda k, n: mp.ellippi(n, k * k), [(0, 0), (0.5, 0.25), (0.7, -3), (0, 0.9)])
    points = [(0, 0), (0, 1), (0.5, 0), (0.6, mp.pi / 2), (0.9, -2), (0.3, 40), (1, 0.7), (1.5, 0.4)]
    plain("elliptic_f", lambda k, x: mp.ellipf(x, k * k), points)
    plain("elliptic_e", lambda k, x: mp.ellipe(x, k * k), points)
    plain("elliptic_d", difference, points)
    plain("elliptic_pi", third, [(0, 0, 0), (0.5, 0, 1), (0, 0.5, 2), (0.5, 0.25, -7), (0.8, 1, 0.6), (0.3, -9, 1)])
    for name in "sn", "cn", "dn":
        plain(f"jacobi_{name}", lambda k, x, name=name: mp.ellipfun(name, x, k=k), [*points[:6], *points[7:]])


def series():
    def harmonic(degree, order, x):
        return mp.spherharm(int(degree), int(order), x, 0)

    plain("legendre", lambda n, x: mp.legendre(int(n), x), product([0, 1, 4, 60], [1, -1, 0.3]), fixed=1)
    points = [(0, 0, 0), (3, 0, 0), (2, 1, 0), (5, 2, 1.5), (40, 3, 100)]
    plain("laguerre", lambda n, m, x: mp.laguerre(int(n), int(m), x), points, fixed=2)
    plain("spherical_harmonic", harmonic, [(2, 0, 0), (3, 2, 0), (1, 1, 0.5), (30, 7, 2), (4, 4, 1)], fixed=2)
    plain("sinc", mp.sincpi, [(0,), (1e-9,), (0.3,), (1,), (-40.5,)])
    plain("bessel_i1_scaled", lambda x: mp.besseli(1, x) / mp.exp(abs(x)), [(x,) for x in (1e-9, -3, 49, 51, -1e6)])
    plain("zeta", mp.zeta, [(x,) for x in (0, 2, 3, 0.5, 1.001, -0.4, -1, -2, -7.5, 40)])
    plain("lambert_w", mp.lambertw, [(0,), (1,), (-0.3,), (1e20,)])


def student_cdf(v, x):
    if x == 0:
        return mp.mpf(0.5)
    if x * x < v / 3:
        with mp.extradps(100):
            return (1 + mp.sign(x) * beta_p(mp.mpf(0.5), v / 2, x * x / (v + x * x))) / 2
    tail = beta_p(v / 2, mp.mpf(0.5), v / (v + x * x)) / 2
    return 1 - tail if x > 0 else tail


def distributions():
    def both(name, density, lower, points, has_tails=True):
        def upper(*arguments):
            with mp.extradps(60):
                return 1 - lower(*arguments)

        distribution(name, density, lower, upper, points, has_tails)

    def choose(n, k):
        return mp.gamma(n + 1) / (mp.gamma(k + 1) * mp.gamma(n - k + 1))

    def wald(m, s, x):
        root = mp.sqrt(s / x)
        return mp.ncdf(root * (x / m - 1)) + mp.exp(2 * s / m) * mp.ncdf(-root * (x / m + 1))

    def triangular(a, m, b, x):
        return (x - a) ** 2 / ((b - a) * (m - a)) if x < m else 1 - (b - x) ** 2 / ((b - a) * (b - m))

    scaled = [(1, 1, 1), (2, 3, 6), (0.4, 2, 1e-3), (5, 0.5, 1.2), (1.5, 2, 20)]
    freedoms = [(1, 1), (2, 2), (5, 0.1), (60, 150)]
    both("gamma", lambda a, s, x: gamma_density(a, x / s) / s, lambda a, s, x: gamma_p(a, x / s), scaled)
    both("chi_squared", lambda v, x: gamma_density(v / 2, x / 2) / 2, lambda v, x: gamma_p(v / 2, x / 2), freedoms)
    both(
        "inverse_gamma",
        lambda a, s, x: gamma_density(a, s / x) * s / x**2,
        lambda a, s, x: gamma_q(a, s / x),
        [(1, 1, 1), (2, 3, 2), (0.4, 2, 0.05), (5, 0.5, 30)],
    )
    both(
        "inverse_chi_squared",
        lambda v, s, x: gamma_density(v / 2, v * s / (2 * x)) * v * s / (2 * x * x),
        lambda v, s, x: gamma_q(v / 2, v * s / (2 * x)),
        scaled[:2],
    )
    both("beta", beta_density, beta_p, [(2, 2, 0.5), (0.7, 3, 0.2)])
    both(
        "students_t",
        lambda v, x: (1 + x * x / v) ** (-(v + 1) / 2) / (mp.sqrt(v) * mp.beta(v / 2, 0.5)),
        student_cdf,
        [*product([0.3, 1, 2, 4, 45], [0, 1e-9, -1.7, 30]), (1e4, -1), (1e4, 5), (3, -1e20)],
    )
    both(
        "fisher_f",
        lambda m, n, x: beta_density(m / 2, n / 2, m * x / (n + m * x)) * m * n / (n + m * x) ** 2,
        lambda m, n, x: beta_p(m / 2, n / 2, m * x / (n + m * x)),
        [(2, 2, 1), (1, 4, 0.5), (5, 3, 1e9), (50, 70, 0.2)],
    )
    both(
        "poisson",
        lambda m, k: gamma_density(k + 1, m),
        lambda m, k: gamma_q(k + 1, m),
        [(1, 1), (3, 3), (0.01, 4), (80, 30), (1e4, 1e4)],
    )
    both(
        "binomial",
        lambda n, p, k: choose(n, k) * p**k * (1 - p) ** (n - k),
        lambda n, p, k: beta_q(k + 1, n - k, p),
        [(10, 0.5, 3), (4, 0.25, 1), (200, 0.3, 50), (9, 1e-4, 2)],
    )
    both(
        "negative_binomial",
        lambda r, p, k: choose(r + k - 1, k) * p**r * (1 - p) ** k,
        lambda r, p, k: beta_p(r, k + 1, p),
        [(1, 0.5, 1), (3, 0.4, 5), (40.5, 0.2, 100), (0.3, 0.9, 7)],
    )
    both("geometric", lambda p, k: p * (1 - p) ** k, lambda p, k: 1 - (1 - p) ** (k + 1), [(0.5, 1), (0.1, 8)])
    both(
        "weibull",
        lambda k, s, x: k / s * (x / s) ** (k - 1) * mp.exp(-((x / s) ** k)),
        lambda k, s, x: -mp.expm1(-((x / s) ** k)),
        scaled,
    )
    both(
        "lognormal",
        lambda m, s, x: mp.npdf(mp.log(x), m, s) / x,
        lambda m, s, x: mp.ncdf(mp.log(x), m, s),
        [(0, 1, 1), *scaled],
    )
    both(
        "inverse_gaussian",
        lambda m, s, x: mp.sqrt(s / x**3) * mp.npdf(mp.sqrt(s / x) * (x / m - 1)),
        wald,
        [(1, 1, 1), (2, 3, 3), (0.4, 2, 0.05), (1.5, 2, 40)],
    )
    both("cauchy", None, lambda m, s, x: mp.atan((x - m) / s) / mp.pi + 0.5, [(1, 2, 1), (0, 1, 3), (2, 1, -1e9)])
    both(
        "skew_normal",
        None,
        lambda m, s, a, x: mp.ncdf((x - m) / s) - 2 * owens_t((x - m) / s, a),
        [(0, 1, 0, 0.5), (1, 2, 0.5, 1)],
    )
    both("exponential", None, lambda r, x: -mp.expm1(-r * x), [(1, 1e-9), (2, 0.5), (0.5, 60)], False)
    both("rayleigh", None, lambda s, x: -mp.expm1(-x * x / (2 * s * s)), [(1, 1), (2, 0.5)], False)
    both("pareto", None, lambda s, a, x: 1 - (s / x) ** a, [(1, 1, 5), (2, 3, 8)], False)
    both("triangular", None, triangular, [(0, 4, 9, 1), (-1, 0.1, 4, 1), (-2, 0.2, 7, 1.5)], False)
    both("uniform", None, lambda a, b, x: (x - a) / (b - a), [(0, 4, 1), (-1, 3, 0.5)], False)


def numbers(values):
    return ", ".join(repr(float(x)).removesuffix(".0") for x in values)


functions()
elliptic()
series()
distributions()
print("// Written by slopes.py. A row has the arguments, the value, the slopes, and the second and the")
print("// third derivative in one direction.")
for record, rows in ROWS.items():
    print(f"RECORD({record}, {len(rows[0][0])})")
    for at, value, slopes, second, third in rows:
        print(f"ROW({record}, ({numbers(at)}), {numbers([value])}, ({numbers(slopes)}), {numbers([second, third])})")
