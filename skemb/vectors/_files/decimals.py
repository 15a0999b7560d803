"""Float32 numbers as decimal text, inside kernels."""

import numpy as np

from skemb._native.jit import inlined

MAX_LENGTH = 16  # of a number as `write_number` gives it
FLOAT32_MAX = float(np.finfo(np.float32).max) * (1 + 2**-25)  # and what rounds to it
_POWERS = np.array([float(10**n) for n in range(100)])
_MAX_DIGITS = 18
_JUST_BELOW = 1 - 1e-14  # a margin for the rounding of a power of ten
_ZERO, _PLUS, _MINUS, _POINT, _E = b"0+-.e"
_LOWER_CASE = 0x20


@inlined
def is_blank(byte: int) -> bool:
    return (byte == 0x20) | (byte == 0x09) | (byte == 0x0D)


@inlined
def _digit(data: np.ndarray, position: int) -> np.uint8:
    """Above 9 for anything that is no digit."""
    return np.uint8(data[np.uint64(position)] - _ZERO)


@inlined
def starts_like_number(data: np.ndarray, position: int) -> bool:
    sign = data[position]
    position += (sign == _MINUS) | (sign == _PLUS)
    return _digit(data, position + (data[position] == _POINT)) <= 9


@inlined
def _times_power_of_ten(value: float, exponent: int) -> float:
    power = _POWERS[np.uint64(min(abs(exponent), len(_POWERS) - 1))]
    return value / power if exponent < 0 else value * power


@inlined
def read_number(data: np.ndarray, position: int) -> tuple[float, int]:
    """The number of the field at `position`, and the field's end, or -1 if it is no number."""
    sign = data[np.uint64(position)]
    position += (sign == _MINUS) | (sign == _PLUS)
    start, digits, exponent = position, 0, 0
    while _digit(data, position) <= 9:
        if digits < 10 ** (_MAX_DIGITS - 1):
            digits = digits * 10 + _digit(data, position)
        else:
            exponent += 1
        position += 1
    has_point = data[np.uint64(position)] == _POINT
    position += has_point
    while _digit(data, position) <= 9:
        if digits < 10 ** (_MAX_DIGITS - 1):
            digits = digits * 10 + _digit(data, position)
            exponent -= 1
        position += 1
    if position - start == has_point:
        return 0.0, -1
    if data[np.uint64(position)] | _LOWER_CASE == _E:
        exponent_sign = data[position + 1]
        position += 1 + ((exponent_sign == _MINUS) | (exponent_sign == _PLUS))
        start, written = position, 0
        while _digit(data, position) <= 9:
            written = min(written * 10 + _digit(data, position), 1 << 40)
            position += 1
        if position == start:
            return 0.0, -1
        exponent += -written if exponent_sign == _MINUS else written
    following = data[np.uint64(position)]
    value = _times_power_of_ten(float(digits * (1 - 2 * (sign == _MINUS))), exponent)
    return value, position if is_blank(following) | (following == 0x0A) else -1


@inlined
def _magnitude(size: np.float32) -> int:
    """floor(log10(size)), from the binary exponent."""
    binary_exponent = (np.float64(size).view(np.int64) >> 52) - 1023
    estimate = (binary_exponent * 1233) >> 12  # 1233 / 4096 is just below log10(2)
    return estimate + (size >= _times_power_of_ten(_JUST_BELOW, estimate + 1))


@inlined
def write_number(value: np.float32, out: np.ndarray, position: int) -> int:
    """Write few digits that still read back as the same float32. Returns the next position."""
    out[position] = _MINUS
    position += int(value < 0)
    size = abs(value)
    if size == 0:
        out[position], out[position + 1], out[position + 2] = _ZERO, _POINT, _ZERO
        return position + 3
    magnitude = _magnitude(size)
    scaled = _times_power_of_ten(np.float64(size), 8 - magnitude)
    unit = _times_power_of_ten(1.0, magnitude - 8)
    digits, n_decimals = int(scaled + 0.5), 8 - magnitude  # nine digits always suffice
    for dropped, step in enumerate((10.0, 100.0, 1000.0)):
        shorter = int(scaled / step + 0.5)
        low, high = shorter * step * unit * _JUST_BELOW, shorter * step * unit / _JUST_BELOW
        if (np.float32(low) == size) & (np.float32(high) == size):
            digits = shorter
            n_decimals = 7 - magnitude - dropped
    exponent = 0 if -4 <= magnitude < 5 else magnitude
    n_decimals += exponent
    while n_decimals > 1 and np.uint64(digits) % np.uint64(10) == 0:
        digits = int(np.uint64(digits) // np.uint64(10))
        n_decimals = n_decimals - 1
    n_whole = 1
    while digits >= _POWERS[n_whole + n_decimals]:
        n_whole += 1
    position = _write_digits(digits, n_whole, n_decimals, out, position)
    if exponent:
        out[position] = _E
        out[position + 1] = _MINUS if exponent < 0 else _PLUS
        out[position + 2] = _ZERO + abs(exponent) // 10
        out[position + 3] = _ZERO + abs(exponent) % 10
        position += 4
    return position


@inlined
def _write_digits(
    digits: int, n_whole: int, n_decimals: int, out: np.ndarray, position: int
) -> int:
    rest = np.uint32(digits)
    for place in range(n_whole + n_decimals - 1, -1, -1):
        out[np.uint64(position + place + (place >= n_whole))] = _ZERO + rest % np.uint32(10)
        rest = np.uint32(rest // np.uint32(10))
    out[position + n_whole] = _POINT
    return position + n_whole + n_decimals + 1
