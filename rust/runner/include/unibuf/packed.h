// The intrinsics that take a word as four bytes or as two halves, and work on each part.
#pragma once

enum __unibuf_packed_operation {
  __unibuf_sum,
  __unibuf_difference,
  __unibuf_distance,
  __unibuf_mean_away_from_zero,
  __unibuf_mean_rounded_down,
  __unibuf_least,
  __unibuf_most,
  __unibuf_equal,
  __unibuf_unequal,
  __unibuf_above,
  __unibuf_below,
  __unibuf_not_above,
  __unibuf_not_below,
};

// What becomes of a part's exact result. Negated, a comparison's one is a mask.
enum __unibuf_packing { __unibuf_wrapped, __unibuf_clamped, __unibuf_negated, __unibuf_totalled };

__unibuf_pure unsigned __unibuf_each_part(int width, bool is_signed,
                                          __unibuf_packed_operation operation,
                                          __unibuf_packing packing, unsigned a, unsigned b) {
  const int mask = (1 << width) - 1, least = is_signed ? -(mask + 1) / 2 : 0, most = least + mask;
  unsigned word = 0;
  for (int shift = 0; shift < 32; shift += width) {
    int x = (int)(((a >> shift) - least) & mask) + least,
        y = (int)(((b >> shift) - least) & mask) + least;
    const int results[] = {x + y,
                           x - y,
                           x < y ? y - x : x - y,
                           (x + y + (x + y >= 0)) >> 1,
                           (x + y) >> 1,
                           x < y ? x : y,
                           x < y ? y : x,
                           x == y,
                           x != y,
                           (x > y),
                           (x < y),
                           x <= y,
                           x >= y};
    int part = results[operation];
    if (packing == __unibuf_clamped) part = part < least ? least : part > most ? most : part;
    if (packing == __unibuf_negated) part = -part;
    word += packing == __unibuf_totalled ? part : (unsigned)(part & mask) << shift;
  }
  return word;
}

#define __UNIBUF_PACKED_AS(name, sign, operation, packing, parameters, ...)                 \
  __unibuf_builtin unsigned __v##name##2 parameters {                                       \
    return __unibuf_each_part(16, (sign) - 1 < 0, __unibuf_##operation, __unibuf_##packing, \
                              __VA_ARGS__);                                                 \
  }                                                                                         \
  __unibuf_builtin unsigned __v##name##4 parameters {                                       \
    return __unibuf_each_part(8, (sign) - 1 < 0, __unibuf_##operation, __unibuf_##packing,  \
                              __VA_ARGS__);                                                 \
  }
#define __UNIBUF_PACKED(...) __UNIBUF_PACKED_AS(__VA_ARGS__, (unsigned a, unsigned b), a, b)
#define __UNIBUF_PACKED_UNARY(name, ...) \
  __UNIBUF_PACKED_AS(name, signed, __VA_ARGS__, (unsigned a), 0, a)
#define __UNIBUF_PACKED_BOTH(name, ...)         \
  __UNIBUF_PACKED(name##s, signed, __VA_ARGS__) \
  __UNIBUF_PACKED(name##u, unsigned, __VA_ARGS__)
#define __UNIBUF_PACKED_TEST(define, name, ...) \
  define(set##name, __VA_ARGS__, wrapped) define(cmp##name, __VA_ARGS__, negated)

__UNIBUF_PACKED_UNARY(abs, distance, wrapped)
__UNIBUF_PACKED_UNARY(absss, distance, clamped)
__UNIBUF_PACKED_UNARY(neg, difference, wrapped)
__UNIBUF_PACKED_UNARY(negss, difference, clamped)
__UNIBUF_PACKED(add, signed, sum, wrapped)
__UNIBUF_PACKED(addss, signed, sum, clamped)
__UNIBUF_PACKED(addus, unsigned, sum, clamped)
__UNIBUF_PACKED(sub, signed, difference, wrapped)
__UNIBUF_PACKED(subss, signed, difference, clamped)
__UNIBUF_PACKED(subus, unsigned, difference, clamped)
__UNIBUF_PACKED(haddu, unsigned, mean_rounded_down, wrapped)
__UNIBUF_PACKED_BOTH(avg, mean_away_from_zero, wrapped)
__UNIBUF_PACKED_BOTH(absdiff, distance, wrapped)
__UNIBUF_PACKED_BOTH(sad, distance, totalled)
__UNIBUF_PACKED_BOTH(min, least, wrapped)
__UNIBUF_PACKED_BOTH(max, most, wrapped)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED, eq, signed, equal)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED, ne, signed, unequal)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED_BOTH, gt, above)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED_BOTH, lt, below)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED_BOTH, le, not_above)
__UNIBUF_PACKED_TEST(__UNIBUF_PACKED_BOTH, ge, not_below)
