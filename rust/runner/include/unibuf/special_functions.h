// The maths functions that CUDA has and libm lacks. All are computed in double precision.
#pragma once

#define __UNIBUF_PI 3.14159265358979323846
#define __UNIBUF_HALF_ROOT_PI 0.88622692545275801365
#define __UNIBUF_ROOT_TWO 1.41421356237309504880

// The sine of pi times x, plus some quarter turns. It is exact at whole and half numbers.
__unibuf_pure double __unibuf_sinpi(double x, int quarters) {
  double turn = fmod(x, 2.0), nearest = rint(2 * turn), rest = (turn - nearest / 2) * __UNIBUF_PI;
  if (turn != turn) return turn;
  int quadrant = (int)nearest + quarters;
  double size = quadrant & 1 ? cos(rest) : sin(rest);
  if (size == 0) return quarters ? 0 : copysign(0.0, x);
  return quadrant & 2 ? -size : size;
}

__unibuf_pure double __unibuf_erfcx(double x) {
  if (x < -27) return __builtin_inf();
  if (x < 25) return exp(x * x) * erfc(x) * (1 + fma(x, x, -(x * x)));
  double sum = 1, term = 1;
  for (int k = 1; k < 10; k++) sum += term *= (0.5 - k) / (x * x);
  return sum / x / (2 * __UNIBUF_HALF_ROOT_PI);
}

// The x for which erf is `y` and erfc is `rest`, by Newton's method on whichever is smaller, since
// the other has lost digits.
__unibuf_pure double __unibuf_erfinv(double y, double rest) {
  if (rest == 0) return __builtin_inf();
  double x = y < 0.5 ? y : sqrt(-log(rest));
  for (int i = 0; i < 8; i++) {
    double scaled = __unibuf_erfcx(x);
    x += __UNIBUF_HALF_ROOT_PI *
         (y < 0.5 ? (y - erf(x)) * exp(x * x) : (log(scaled) - x * x - log(rest)) * scaled);
  }
  return x;
}
__unibuf_pure double __unibuf_erfcinv(double y) {
  return y > 1 ? -__unibuf_erfinv(y - 1, 2 - y) : __unibuf_erfinv(1 - y, y);
}

__unibuf_pure double __unibuf_bessel_i(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > fabs(sum) * 1e-17; k++)
    sum += term *= x / 2 / k * (x / 2 / (k + order));
  return sum;
}

#define __UNIBUF_SPECIAL(name, value)                              \
  __unibuf_builtin double name(double x) { return value; }         \
  __unibuf_builtin float name(float x) { return name((double)x); } \
  __unibuf_builtin float name##f(float x) { return name((double)x); }
__UNIBUF_SPECIAL(rsqrt, 1 / sqrt(x))
__UNIBUF_SPECIAL(rcbrt, 1 / cbrt(x))
__UNIBUF_SPECIAL(sinpi, __unibuf_sinpi(x, 0))
__UNIBUF_SPECIAL(cospi, __unibuf_sinpi(x, 1))
__UNIBUF_SPECIAL(erfcx, __unibuf_erfcx(x))
__UNIBUF_SPECIAL(erfinv, copysign(__unibuf_erfinv(fabs(x), 1 - fabs(x)), x))
__UNIBUF_SPECIAL(erfcinv, __unibuf_erfcinv(x))
__UNIBUF_SPECIAL(normcdf, erfc(-x / __UNIBUF_ROOT_TWO) / 2)
__UNIBUF_SPECIAL(normcdfinv, 0 - __UNIBUF_ROOT_TWO * __unibuf_erfcinv(2 * x))
__UNIBUF_SPECIAL(cyl_bessel_i0, __unibuf_bessel_i(0, x))
__UNIBUF_SPECIAL(cyl_bessel_i1, __unibuf_bessel_i(1, x))

template <class T> __unibuf_inline double __unibuf_norm(int count, const T* values) {
  double length = 0;
  for (int i = 0; i < count; i++) length = hypot(length, (double)values[i]);
  return length;
}
__unibuf_pure double __unibuf_norm(double a, double b, double c, double d) {
  return hypot(hypot(a, b), hypot(c, d));
}

#define __UNIBUF_SPECIALS_OF_SEVERAL(T, f)                                                        \
  __unibuf_builtin T rhypot##f(T a, T b) { return 1 / __unibuf_norm(a, b, 0, 0); }                \
  __unibuf_builtin T norm3d##f(T a, T b, T c) { return __unibuf_norm(a, b, c, 0); }               \
  __unibuf_builtin T rnorm3d##f(T a, T b, T c) { return 1 / __unibuf_norm(a, b, c, 0); }          \
  __unibuf_builtin T norm4d##f(T a, T b, T c, T d) { return __unibuf_norm(a, b, c, d); }          \
  __unibuf_builtin T rnorm4d##f(T a, T b, T c, T d) { return 1 / __unibuf_norm(a, b, c, d); }     \
  __unibuf_builtin T norm##f(int count, const T* values) { return __unibuf_norm(count, values); } \
  __unibuf_builtin T rnorm##f(int count, const T* values) {                                       \
    return 1 / __unibuf_norm(count, values);                                                      \
  }                                                                                               \
  __unibuf_builtin void sincospi##f(T x, T* sine, T* cosine) {                                    \
    *sine = sinpi(x);                                                                             \
    *cosine = cospi(x);                                                                           \
  }
__UNIBUF_SPECIALS_OF_SEVERAL(float, f)
__UNIBUF_SPECIALS_OF_SEVERAL(double, )
__unibuf_builtin void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
