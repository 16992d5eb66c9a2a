// Comparisons of a 16-bit float and of a pair. See format.h.

// A pair's answer comes as ones and zeros, as a mask, or as whether it holds for both.
#define __UNIBUF_NARROW_COMPARISON(name, holds)                                      \
  __unibuf_builtin bool __h##name(__UNIBUF_ONE a, __UNIBUF_ONE b) {                  \
    double x = __UNIBUF_WIDE(a), y = __UNIBUF_WIDE(b);                               \
    return holds;                                                                    \
  }                                                                                  \
  __unibuf_builtin __UNIBUF_TWO __h##name##2(__UNIBUF_TWO a, __UNIBUF_TWO b) {       \
    return __UNIBUF_NAME(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y)); \
  }                                                                                  \
  __unibuf_builtin unsigned __h##name##2_mask(__UNIBUF_TWO a, __UNIBUF_TWO b) {      \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;        \
  }                                                                                  \
  __unibuf_builtin bool __hb##name##2(__UNIBUF_TWO a, __UNIBUF_TWO b) {              \
    return __h##name##2_mask(a, b) == ~0u;                                           \
  }

// The form that ends in u also holds where either is a NaN.
#define __UNIBUF_NARROW_ORDER(name, op)                               \
  __UNIBUF_NARROW_COMPARISON(name, x == x && y == y && x op y)        \
  __UNIBUF_NARROW_COMPARISON(name##u, x != x || y != y || x op y)     \
  __unibuf_builtin bool operator op(__UNIBUF_ONE a, __UNIBUF_ONE b) { \
    return __UNIBUF_WIDE(a) op __UNIBUF_WIDE(b);                      \
  }                                                                   \
  __unibuf_builtin bool operator op(__UNIBUF_TWO a, __UNIBUF_TWO b) { \
    return a.x op b.x && a.y op b.y;                                  \
  }
__UNIBUF_NARROW_ORDER(eq, ==)
__UNIBUF_NARROW_ORDER(ne, !=)
__UNIBUF_NARROW_ORDER(lt, <)
__UNIBUF_NARROW_ORDER(le, <=)
__UNIBUF_NARROW_ORDER(gt, >)
__UNIBUF_NARROW_ORDER(ge, >=)

__unibuf_builtin bool __hisnan(__UNIBUF_ONE a) { return __hneu(a, a); }
__unibuf_builtin __UNIBUF_TWO __hisnan2(__UNIBUF_TWO a) { return __hneu2(a, a); }
__unibuf_builtin int __hisinf(__UNIBUF_ONE a) {
  return !isinf(__UNIBUF_WIDE(a)) ? 0 : a.__x & 0x8000 ? -1 : 1;
}
