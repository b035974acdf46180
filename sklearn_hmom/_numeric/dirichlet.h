/* Special functions in double precision, written so that loops over them vectorize.
   Include vectors.h first. */

/* The digamma function of 0 < x < 1e150. Eight steps of psi(x) = psi(x + 1) - 1 / x, taken in
   pairs, lead to where the asymptotic series is exact to 13 digits. */
ALWAYS_INLINE double digamma_double(double x) {
    double steps = (2 * x + 7) * (1 / (x * (x + 7)) + 1 / ((x + 1) * (x + 6)) +
                                  1 / ((x + 2) * (x + 5)) + 1 / ((x + 3) * (x + 4)));
    double r = 1 / (x + 8), z = r * r;
    double tail = 1. / 252 - z * (1. / 240 - z * (1. / 132 - z * (691. / 32760)));
    return log_double(x + 8) - 0.5 * r - z * (1. / 12 - z * (1. / 120 - z * tail)) - steps;
}

/* e^x for -700 <= x <= 0, as 2^n e^r with a small r. */
ALWAYS_INLINE double exp_double(double x) {
    int32_t n = (int32_t)(x * 1.4426950408889634 - 0.5); /* the nearest integer, as x <= 0 */
    double r = x - n * 0.6931471805599453, z = r * r, power;
    uint64_t bits = (uint64_t)(uint32_t)(n + 1023) << 52;
    memcpy(&power, &bits, sizeof power);
    double even = 1. / 24 + z * (1. / 720 + z * (1. / 40320 + z * (1. / 3628800)));
    double odd = 1. / 120 + z * (1. / 5040 + z * (1. / 362880 + z * (1. / 39916800)));
    return power * (1 + z * (0.5 + z * even) + r * (1 + z * (1. / 6 + z * odd)));
}
