/* Small loops in plain C that compilers turn into vector instructions.

   Sums run in LANES separate chains, joined in a fixed order, so the width of the processor's
   registers changes no result. */

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LANES 8

#if defined(_MSC_VER)
#define ALWAYS_INLINE static __forceinline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

/* Ask for some bytes to be brought into the cache, without waiting for them. */
ALWAYS_INLINE void prefetch(const void *start, ptrdiff_t n_bytes) {
#if defined(__GNUC__)
    for (ptrdiff_t i = 0; i < n_bytes; i += 64) __builtin_prefetch((const char *)start + i);
#endif
}

/* The logarithm of a positive, normal number. With x = 2^e m and m near 1,
   log m = 2 atanh((m - 1) / (m + 1)), whose series is short. */
ALWAYS_INLINE float log_float(float x) {
    const int32_t root_of_half = 0x3F3504F3;
    int32_t bits;
    float m;
    memcpy(&bits, &x, sizeof x);
    int32_t e = (bits - root_of_half) >> 23;
    bits -= e * (1 << 23);
    memcpy(&m, &bits, sizeof m);
    float s = (m - 1) / (m + 1), z = s * s;
    return (float)e * 0.69314718f + s * (2 + z * (2.f / 3 + z * (2.f / 5 + z * (2.f / 7))));
}

ALWAYS_INLINE double log_double(double x) {
    const uint64_t one = 0x3FF0000000000000, root_of_half = 0x3FE6A09E667F3BCD;
    uint64_t bits;
    double m, e;
    memcpy(&bits, &x, sizeof x);
    uint64_t biased = (bits + (one - root_of_half)) >> 52;
    bits += one - (biased << 52);
    memcpy(&m, &bits, sizeof m);
    biased |= 0x4330000000000000; /* 2^52 + biased: AVX2 cannot convert 64-bit integers */
    memcpy(&e, &biased, sizeof e);
    e -= 4503599627370496.0 + 1023;
    double s = (m - 1) / (m + 1), z = s * s, zz = z * z;
    double even = 2 + zz * (2. / 5 + zz * (2. / 9 + zz * (2. / 13 + zz * (2. / 17))));
    double odd = 2. / 3 + zz * (2. / 7 + zz * (2. / 11 + zz * (2. / 15 + zz * (2. / 19))));
    return e * 0.6931471805599453 + s * (even + z * odd);
}

/* e^x for x <= 0, as 2^n e^r with a small r. It stops falling at e^-40, so that products with it
   stay clear of subnormal numbers, which are slow. */
ALWAYS_INLINE float exp_float(float x) {
    const uint32_t minus_40 = 0xC2200000;
    uint32_t bits;
    float power;
    memcpy(&bits, &x, sizeof x);
    bits = bits < minus_40 ? bits : minus_40;
    memcpy(&x, &bits, sizeof x);
    int32_t n = (int32_t)(x * 1.44269504f - 0.5f);
    float r = x - (float)n * 0.69314718f;
    bits = (uint32_t)(n + 127) << 23;
    memcpy(&power, &bits, sizeof power);
    float tail = 1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720)));
    return power * (1 + r * (1 + r * (0.5f + r * tail)));
}

/* The largest of n numbers. Their bits, with the negative ones flipped, sort as they do, and
   compilers vectorize a maximum only of integers. */
ALWAYS_INLINE float max_floats(const float *a, ptrdiff_t n) {
    int32_t largest = INT32_MIN, bits;
    float result;
    for (ptrdiff_t i = 0; i < n; i++) {
        memcpy(&bits, a + i, sizeof bits);
        bits ^= (bits >> 31) & INT32_MAX;
        largest = bits > largest ? bits : largest;
    }
    largest ^= (largest >> 31) & INT32_MAX;
    memcpy(&result, &largest, sizeof result);
    return result;
}

/* LANES numbers that are added and multiplied at once, in registers of BYTES bytes. */
#if defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif
#if defined(__GNUC__) && !defined(NO_VECTOR_TYPES)
#define VECTOR_OF(real) real __attribute__((vector_size(BYTES)))
#else
#define VECTOR_OF(real) real
#endif

#define MIX_IF(real, n_lanes)                                                                     \
    if (n_lanes * LANES <= most && left == n_lanes * LANES)                                       \
        mix_span_##real##s(table, width, rows, factors, n, out, n_lanes * LANES);

#define DEFINE_LOOPS(real)                                                                        \
    typedef VECTOR_OF(real) real##_vector;                                                        \
    enum { real##_step = sizeof(real##_vector) / sizeof(real) };                                  \
                                                                                                  \
    ALWAYS_INLINE real##_vector load_##real##s(const real *a) {                                   \
        real##_vector loaded;                                                                     \
        memcpy(&loaded, a, sizeof loaded);                                                        \
        return loaded;                                                                            \
    }                                                                                             \
                                                                                                  \
    ALWAYS_INLINE real dot_##real##s(const real *a, const real *b, ptrdiff_t n) {                 \
        real##_vector sums[LANES / real##_step] = {0};                                            \
        real s[LANES], rest = 0;                                                                  \
        ptrdiff_t i = 0;                                                                          \
        for (; i + LANES <= n; i += LANES)                                                        \
            for (int j = 0; j < LANES / real##_step; j++)                                         \
                sums[j] += load_##real##s(a + i + j * real##_step) *                              \
                           load_##real##s(b + i + j * real##_step);                               \
        for (; i < n; i++) rest += a[i] * b[i];                                                   \
        memcpy(s, sums, sizeof s);                                                                \
        return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])) + rest;          \
    }                                                                                             \
                                                                                                  \
    /* In double precision, whatever the terms are in. */                                         \
    ALWAYS_INLINE double sum_##real##s(const real *a, ptrdiff_t n) {                              \
        double s[LANES] = {0}, rest = 0;                                                          \
        ptrdiff_t i = 0;                                                                          \
        for (; i + LANES <= n; i += LANES)                                                        \
            for (int j = 0; j < LANES; j++) s[j] += a[i + j];                                     \
        for (; i < n; i++) rest += a[i];                                                          \
        return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])) + rest;          \
    }                                                                                             \
                                                                                                  \
    /* `span` is a constant, so that the sums stay in registers. */                               \
    ALWAYS_INLINE void mix_span_##real##s(const real *table, ptrdiff_t width, const int *rows,    \
                                          const real *factors, ptrdiff_t n, real *out, int span) { \
        real##_vector sums[8 * LANES / real##_step];                                              \
        for (int j = 0; j < span / real##_step; j++) sums[j] = (real##_vector){0};                \
        for (ptrdiff_t i = 0; i < n; i++) {                                                       \
            const real *row = table + rows[i] * width;                                            \
            for (int j = 0; j < span / real##_step; j++)                                          \
                sums[j] += factors[i] * load_##real##s(row + j * real##_step);                    \
        }                                                                                         \
        for (int j = 0; j < span / real##_step; j++)                                              \
            memcpy(out + j * real##_step, sums + j, sizeof *sums);                                \
    }                                                                                             \
                                                                                                  \
    /* out = the sum of factors[i] * table[rows[i]]. The width is a multiple of LANES. */         \
    ALWAYS_INLINE void mix_##real##s(const real *table, ptrdiff_t width, const int *rows,         \
                                     const real *factors, ptrdiff_t n, real *out) {               \
        const int most = 8 * real##_step; /* as many as eight registers hold */                   \
        ptrdiff_t left = width;                                                                   \
        for (; left > most; left -= most, table += most, out += most)                             \
            mix_span_##real##s(table, width, rows, factors, n, out, most);                        \
        MIX_IF(real, 1) MIX_IF(real, 2) MIX_IF(real, 3) MIX_IF(real, 4)                           \
        MIX_IF(real, 5) MIX_IF(real, 6) MIX_IF(real, 7) MIX_IF(real, 8)                           \
    }

DEFINE_LOOPS(float)
DEFINE_LOOPS(double)

/* Like mix_doubles, for a table of four columns. */
ALWAYS_INLINE void mix_fours(const double *table, const int *rows, const double *factors,
                             ptrdiff_t n, double *out) {
    mix_span_doubles(table, 4, rows, factors, n, out, 4);
}

/* Its transpose: table[rows[i]] += factors[i] * four. */
ALWAYS_INLINE void spread_fours(double *table, const int *rows, const double *factors,
                                ptrdiff_t n, const double *four) {
    double_vector parts[4 / double_step];
    for (int j = 0; j < 4 / double_step; j++) parts[j] = load_doubles(four + j * double_step);
    for (ptrdiff_t i = 0; i < n; i++) {
        double *row = table + 4 * (ptrdiff_t)rows[i], factor = factors[i];
        for (int j = 0; j < 4 / double_step; j++) {
            double_vector sum = load_doubles(row + j * double_step) + factor * parts[j];
            memcpy(row + j * double_step, &sum, sizeof sum);
        }
    }
}
