// Arithmetic, maths and atomics of a 16-bit float and of a pair. See format.h.
// Each result is worked out from its operands as the doubles x and y, and rounded once.

#define __UNIBUF_NARROW_UNARY(one, two, value)        \
  __unibuf_builtin __UNIBUF_ONE one(__UNIBUF_ONE a) { \
    double x = __UNIBUF_WIDE(a);                      \
    return __UNIBUF_NARROW(value, rn);                \
  }                                                   \
  __unibuf_builtin __UNIBUF_TWO two(__UNIBUF_TWO a) { return __UNIBUF_PAIR(one(a.x), one(a.y)); }

#define __UNIBUF_NARROW_BINARY(one, two, value)                       \
  __unibuf_builtin __UNIBUF_ONE one(__UNIBUF_ONE a, __UNIBUF_ONE b) { \
    double x = __UNIBUF_WIDE(a), y = __UNIBUF_WIDE(b);                \
    return __UNIBUF_NARROW(value, rn);                                \
  }                                                                   \
  __unibuf_builtin __UNIBUF_TWO two(__UNIBUF_TWO a, __UNIBUF_TWO b) { \
    return __UNIBUF_PAIR(one(a.x, b.x), one(a.y, b.y));               \
  }

#define __UNIBUF_NARROW_FUSED(suffix, value)                                                      \
  __unibuf_builtin __UNIBUF_ONE __hfma##suffix(__UNIBUF_ONE a, __UNIBUF_ONE b, __UNIBUF_ONE c) {  \
    double x = __unibuf_odd_sum(__UNIBUF_WIDE(a) * __UNIBUF_WIDE(b), __UNIBUF_WIDE(c));           \
    return __UNIBUF_NARROW(value, rn);                                                            \
  }                                                                                               \
  __unibuf_builtin __UNIBUF_TWO __hfma2##suffix(__UNIBUF_TWO a, __UNIBUF_TWO b, __UNIBUF_TWO c) { \
    return __UNIBUF_PAIR(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y));           \
  }

#define __UNIBUF_NARROW_BASIC(name, op)                           \
  __UNIBUF_NARROW_BINARY(__h##name, __h##name##2, x op y)         \
  __UNIBUF_NARROW_BINARY(__h##name##_rn, __h##name##2_rn, x op y) \
  __UNIBUF_NARROW_BINARY(__h##name##_sat, __h##name##2_sat,       \
                         x op y > 1   ? 1                         \
                         : x op y > 0 ? x op y                    \
                                      : 0)
__UNIBUF_NARROW_BASIC(add, +)
__UNIBUF_NARROW_BASIC(sub, -)
__UNIBUF_NARROW_BASIC(mul, *)
__UNIBUF_NARROW_BINARY(__hdiv, __h2div, x / y)
__UNIBUF_NARROW_BINARY(__hmin, __hmin2, fmin(x, y))
__UNIBUF_NARROW_BINARY(__hmax, __hmax2, fmax(x, y))
__UNIBUF_NARROW_BINARY(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : fmin(x, y))
__UNIBUF_NARROW_BINARY(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : fmax(x, y))
__UNIBUF_NARROW_FUSED(, x)
__UNIBUF_NARROW_FUSED(_sat, x > 1 ? 1 : x > 0 ? x : 0)
__UNIBUF_NARROW_FUSED(_relu, x <= 0 ? 0 : x)
__UNIBUF_NARROW_UNARY(__hneg, __hneg2, -x)
__UNIBUF_NARROW_UNARY(__habs, __habs2, abs(x))
__UNIBUF_NARROW_UNARY(hrcp, h2rcp, 1 / x)
__UNIBUF_NARROW_UNARY(htanh_approx, h2tanh_approx, tanh(x))

#define __UNIBUF_NARROW_MATHS(name) __UNIBUF_NARROW_UNARY(h##name, h2##name, name(x))
__UNIBUF_NARROW_MATHS(ceil)
__UNIBUF_NARROW_MATHS(floor)
__UNIBUF_NARROW_MATHS(rint)
__UNIBUF_NARROW_MATHS(trunc)
__UNIBUF_NARROW_MATHS(sqrt)
__UNIBUF_NARROW_MATHS(rsqrt)
__UNIBUF_NARROW_MATHS(exp)
__UNIBUF_NARROW_MATHS(exp2)
__UNIBUF_NARROW_MATHS(exp10)
__UNIBUF_NARROW_MATHS(log)
__UNIBUF_NARROW_MATHS(log2)
__UNIBUF_NARROW_MATHS(log10)
__UNIBUF_NARROW_MATHS(sin)
__UNIBUF_NARROW_MATHS(cos)
__UNIBUF_NARROW_MATHS(tanh)

// a times b plus c, as complex numbers.
__unibuf_builtin __UNIBUF_TWO __hcmadd(__UNIBUF_TWO a, __UNIBUF_TWO b, __UNIBUF_TWO c) {
  return __UNIBUF_PAIR(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),
                       __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));
}

#define __UNIBUF_NARROW_OPERATOR(T, op, function)                     \
  __unibuf_builtin T operator op(T a, T b) { return function(a, b); } \
  __unibuf_builtin T& operator op## = (T & a, T b) { return a = function(a, b); }
#define __UNIBUF_NARROW_STEP(T, op, function, one)                       \
  __unibuf_builtin T& operator op(T& a) { return a = function(a, one); } \
  __unibuf_builtin T operator op(T& a, int) {                            \
    T old = a;                                                           \
    a = function(old, one);                                              \
    return old;                                                          \
  }
#define __UNIBUF_NARROW_OPERATORS(T, n, one)                 \
  __UNIBUF_NARROW_OPERATOR(T, +, __hadd##n)                  \
  __UNIBUF_NARROW_OPERATOR(T, -, __hsub##n)                  \
  __UNIBUF_NARROW_OPERATOR(T, *, __hmul##n)                  \
  __UNIBUF_NARROW_OPERATOR(T, /, __h##n##div)                \
  __UNIBUF_NARROW_STEP(T, ++, __hadd##n, one)                \
  __UNIBUF_NARROW_STEP(T, --, __hsub##n, one)                \
  __unibuf_builtin T operator+(T a) { return a; }            \
  __unibuf_builtin T operator-(T a) { return __hneg##n(a); } \
  __UNIBUF_ATOMIC(T, atomicAdd, accumulate, __hadd##n(old, value))
__UNIBUF_NARROW_OPERATORS(__UNIBUF_ONE, , __UNIBUF_NARROW(1, rn))
__UNIBUF_NARROW_OPERATORS(__UNIBUF_TWO, 2, __UNIBUF_NAME(__float2, 2_rn)(1))
