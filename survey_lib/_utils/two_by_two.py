"""2 x 2 matrices for compiled loops. They are tuples, row by row, because tuples cost no allocation."""

from survey_lib._utils.compiled import inline

Pair = tuple[float, float]
Square = tuple[float, float, float, float]
IDENTITY = (1.0, 0.0, 0.0, 1.0)


@inline
def vec_add(x: Pair, y: Pair) -> Pair:
    return x[0] + y[0], x[1] + y[1]


@inline
def vec_sub(x: Pair, y: Pair) -> Pair:
    return x[0] - y[0], x[1] - y[1]


@inline
def mat_add(a: Square, b: Square) -> Square:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@inline
def mat_vec(a: Square, x: Pair) -> Pair:
    return a[0] * x[0] + a[1] * x[1], a[2] * x[0] + a[3] * x[1]


@inline
def mat_mat(a: Square, b: Square) -> Square:
    return a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]


@inline
def mat_sub(a: Square, b: Square) -> Square:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]


@inline
def mat_inv(a: Square) -> Square:
    scale = 1 / (a[0] * a[3] - a[1] * a[2])
    return a[3] * scale, -a[1] * scale, -a[2] * scale, a[0] * scale
