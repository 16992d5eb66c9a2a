// The functions are built in. This adds the constants, and the names in std.
#ifndef __UNIBUF_MATH_H
#define __UNIBUF_MATH_H

#ifndef INFINITY
#ifdef __UNIBUF_SIMULATOR__
#define INFINITY __builtin_inff()
#else
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#endif
#endif
#ifndef NAN
#ifdef __UNIBUF_SIMULATOR__
#define NAN __builtin_nanf("")
#else
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)INFINITY)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif

#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#ifndef M_E
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif

#define __UNIBUF_BOTH(name) \
  using ::name;             \
  using ::name##f;
namespace std {
__UNIBUF_BOTH(acos)
__UNIBUF_BOTH(acosh)
__UNIBUF_BOTH(asin)
__UNIBUF_BOTH(asinh)
__UNIBUF_BOTH(atan)
__UNIBUF_BOTH(atan2)
__UNIBUF_BOTH(atanh)
__UNIBUF_BOTH(cbrt)
__UNIBUF_BOTH(ceil)
__UNIBUF_BOTH(copysign)
__UNIBUF_BOTH(cos)
__UNIBUF_BOTH(cosh)
__UNIBUF_BOTH(erf)
__UNIBUF_BOTH(erfc)
__UNIBUF_BOTH(exp)
__UNIBUF_BOTH(exp2)
__UNIBUF_BOTH(expm1)
__UNIBUF_BOTH(fabs)
__UNIBUF_BOTH(fdim)
__UNIBUF_BOTH(floor)
__UNIBUF_BOTH(fma)
__UNIBUF_BOTH(fmax)
__UNIBUF_BOTH(fmin)
__UNIBUF_BOTH(fmod)
__UNIBUF_BOTH(frexp)
__UNIBUF_BOTH(hypot)
__UNIBUF_BOTH(ilogb)
__UNIBUF_BOTH(ldexp)
__UNIBUF_BOTH(lgamma)
__UNIBUF_BOTH(llrint)
__UNIBUF_BOTH(llround)
__UNIBUF_BOTH(log)
__UNIBUF_BOTH(log10)
__UNIBUF_BOTH(log1p)
__UNIBUF_BOTH(log2)
__UNIBUF_BOTH(logb)
__UNIBUF_BOTH(lrint)
__UNIBUF_BOTH(lround)
__UNIBUF_BOTH(modf)
__UNIBUF_BOTH(nan)
__UNIBUF_BOTH(nearbyint)
__UNIBUF_BOTH(nextafter)
__UNIBUF_BOTH(pow)
__UNIBUF_BOTH(remainder)
__UNIBUF_BOTH(remquo)
__UNIBUF_BOTH(rint)
__UNIBUF_BOTH(round)
__UNIBUF_BOTH(scalbln)
__UNIBUF_BOTH(scalbn)
__UNIBUF_BOTH(sin)
__UNIBUF_BOTH(sinh)
__UNIBUF_BOTH(sqrt)
__UNIBUF_BOTH(tan)
__UNIBUF_BOTH(tanh)
__UNIBUF_BOTH(tgamma)
__UNIBUF_BOTH(trunc)
using ::abs;
using ::isfinite;
using ::isinf;
using ::isnan;
using ::signbit;
}  // namespace std
#undef __UNIBUF_BOTH

#endif
