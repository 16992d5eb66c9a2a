// The maths functions that libm has, with C++'s overloads, and the card's fast forms of them.
#pragma once

#define __UNIBUF_LIBM1(name)       \
  extern "C" double name(double);  \
  extern "C" float name##f(float); \
  __unibuf_builtin float name(float x) { return name##f(x); }
#define __UNIBUF_LIBM2(name, A, B, FloatA, FloatB) \
  extern "C" double name(A, B);                    \
  extern "C" float name##f(FloatA, FloatB);        \
  __unibuf_builtin float name(FloatA a, FloatB b) { return name##f(a, b); }
#define __UNIBUF_LIBM_PAIR(name) __UNIBUF_LIBM2(name, double, double, float, float)

__UNIBUF_LIBM1(acos)
__UNIBUF_LIBM1(acosh)
__UNIBUF_LIBM1(asin)
__UNIBUF_LIBM1(asinh)
__UNIBUF_LIBM1(atan)
__UNIBUF_LIBM1(atanh)
__UNIBUF_LIBM1(cbrt)
__UNIBUF_LIBM1(ceil)
__UNIBUF_LIBM1(cos)
__UNIBUF_LIBM1(cosh)
__UNIBUF_LIBM1(erf)
__UNIBUF_LIBM1(erfc)
__UNIBUF_LIBM1(exp)
__UNIBUF_LIBM1(exp10)
__UNIBUF_LIBM1(exp2)
__UNIBUF_LIBM1(expm1)
__UNIBUF_LIBM1(fabs)
__UNIBUF_LIBM1(floor)
__UNIBUF_LIBM1(j0)
__UNIBUF_LIBM1(j1)
__UNIBUF_LIBM1(lgamma)
__UNIBUF_LIBM1(log)
__UNIBUF_LIBM1(log10)
__UNIBUF_LIBM1(log1p)
__UNIBUF_LIBM1(log2)
__UNIBUF_LIBM1(logb)
__UNIBUF_LIBM1(nearbyint)
__UNIBUF_LIBM1(rint)
__UNIBUF_LIBM1(round)
__UNIBUF_LIBM1(sin)
__UNIBUF_LIBM1(sinh)
__UNIBUF_LIBM1(sqrt)
__UNIBUF_LIBM1(tan)
__UNIBUF_LIBM1(tanh)
__UNIBUF_LIBM1(tgamma)
__UNIBUF_LIBM1(trunc)
__UNIBUF_LIBM1(y0)
__UNIBUF_LIBM1(y1)
__UNIBUF_LIBM_PAIR(atan2)
__UNIBUF_LIBM_PAIR(copysign)
__UNIBUF_LIBM_PAIR(fdim)
__UNIBUF_LIBM_PAIR(fmod)
__UNIBUF_LIBM_PAIR(hypot)
__UNIBUF_LIBM_PAIR(nextafter)
__UNIBUF_LIBM_PAIR(pow)
__UNIBUF_LIBM_PAIR(remainder)
__UNIBUF_LIBM2(jn, int, double, int, float)
__UNIBUF_LIBM2(yn, int, double, int, float)
__UNIBUF_LIBM2(ldexp, double, int, float, int)
__UNIBUF_LIBM2(scalbn, double, int, float, int)
__UNIBUF_LIBM2(scalbln, double, long, float, long)

extern "C" {
double fma(double, double, double);
float fmaf(float, float, float);
double nan(const char*);
float nanf(const char*);

// These store through a pointer, which is checked only where the store is ours.
double __unibuf_frexp(double, int*) __asm__("frexp");
double __unibuf_remquo(double, double, int*) __asm__("remquo");
}

__unibuf_builtin float fma(float a, float b, float c) { return fmaf(a, b, c); }
__unibuf_builtin float pow(float x, int n) { return pow((double)x, (double)n); }
__unibuf_builtin double pow(double x, int n) { return pow(x, (double)n); }
__unibuf_builtin double copysign(float x, double sign) { return copysign((double)x, sign); }
__unibuf_builtin double copysign(double x, float sign) { return copysign(x, (double)sign); }
__unibuf_builtin float abs(float x) { return __builtin_fabsf(x); }
__unibuf_builtin double abs(double x) { return __builtin_fabs(x); }

// Unlike libm's, these always put -0 below +0.
template <class T> __unibuf_pure T __unibuf_lesser(T a, T b) {
  return a != a || b < a || (b == a && __builtin_signbit(b)) ? b : a;
}
template <class T> __unibuf_pure T __unibuf_greater(T a, T b) {
  return a != a || b > a || (b == a && __builtin_signbit(a)) ? b : a;
}
#define __UNIBUF_FLOAT_MIN_MAX(least, most, T, A, B)                      \
  __unibuf_builtin T least(A a, B b) { return __unibuf_lesser<T>(a, b); } \
  __unibuf_builtin T most(A a, B b) { return __unibuf_greater<T>(a, b); }
__UNIBUF_FLOAT_MIN_MAX(fminf, fmaxf, float, float, float)
__UNIBUF_FLOAT_MIN_MAX(fmin, fmax, float, float, float)
__UNIBUF_FLOAT_MIN_MAX(fmin, fmax, double, double, double)
__UNIBUF_FLOAT_MIN_MAX(min, max, float, float, float)
__UNIBUF_FLOAT_MIN_MAX(min, max, double, double, double)
__UNIBUF_FLOAT_MIN_MAX(min, max, double, float, double)
__UNIBUF_FLOAT_MIN_MAX(min, max, double, double, float)

#define __UNIBUF_CLASSIFY(T, f)                                         \
  __unibuf_builtin bool isnan(T x) { return x != x; }                   \
  __unibuf_builtin bool isinf(T x) { return __builtin_isinf(x); }       \
  __unibuf_builtin bool isfinite(T x) { return __builtin_isfinite(x); } \
  __unibuf_builtin bool signbit(T x) { return __builtin_signbit(x); }   \
  __unibuf_builtin int __isnan##f(T x) { return isnan(x); }             \
  __unibuf_builtin int __isinf##f(T x) { return isinf(x); }             \
  __unibuf_builtin int __finite##f(T x) { return isfinite(x); }         \
  __unibuf_builtin int __signbit##f(T x) { return signbit(x); }
__UNIBUF_CLASSIFY(float, f)
__UNIBUF_CLASSIFY(double, )

#define __UNIBUF_TWO_RESULTS(T, f)                           \
  __unibuf_builtin void sincos##f(T x, T* sine, T* cosine) { \
    *sine = sin(x);                                          \
    *cosine = cos(x);                                        \
  }                                                          \
  __unibuf_builtin T modf##f(T x, T* whole) {                \
    *whole = trunc(x);                                       \
    return copysign(isinf(x) ? 0 : x - trunc(x), x);         \
  }                                                          \
  __unibuf_builtin T frexp##f(T x, int* exponent) {          \
    int found = 0;                                           \
    T fraction = __unibuf_frexp(x, &found);                  \
    *exponent = found;                                       \
    return fraction;                                         \
  }                                                          \
  __unibuf_builtin T remquo##f(T x, T y, int* quotient) {    \
    int found = 0;                                           \
    T rest = __unibuf_remquo(x, y, &found);                  \
    *quotient = found;                                       \
    return rest;                                             \
  }
__UNIBUF_TWO_RESULTS(float, f)
__UNIBUF_TWO_RESULTS(float, )
__UNIBUF_TWO_RESULTS(double, )

// A card's approximations are not imitated: these are as exact as the slow forms.
#define __UNIBUF_FAST(name) \
  __unibuf_builtin float __##name(float x) { return name(x); }
__UNIBUF_FAST(sinf)
__UNIBUF_FAST(cosf)
__UNIBUF_FAST(tanf)
__UNIBUF_FAST(tanhf)
__UNIBUF_FAST(expf)
__UNIBUF_FAST(exp10f)
__UNIBUF_FAST(logf)
__UNIBUF_FAST(log2f)
__UNIBUF_FAST(log10f)
__unibuf_builtin void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
__unibuf_builtin float __powf(float x, float y) { return exp2f(y * log2f(x)); }
__unibuf_builtin float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
__unibuf_builtin float fdividef(float x, float y) { return x / y; }
__unibuf_builtin double fdivide(double x, double y) { return x / y; }
// The card multiplies by a reciprocal, which is zero beyond 2 to the 126th.
__unibuf_builtin float __fdividef(float x, float y) {
  return abs(y) > 8.5070592e37f ? x * (0 / y) : x / y;
}
