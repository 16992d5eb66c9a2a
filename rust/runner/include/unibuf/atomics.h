// The atomic functions. Each returns the value that it found.
#pragma once

#define __UNIBUF_UPDATE(kind, T, updated)                                               \
  T old = __unibuf_as<T>(__unibuf_atomic_begin(at, sizeof(T), __unibuf_atomic_##kind)); \
  __unibuf_atomic_end(__unibuf_bits<T>(updated));                                       \
  return old

#define __UNIBUF_ATOMIC(T, name, kind, updated) \
  __unibuf_builtin T name(T* at, T value) { __UNIBUF_UPDATE(kind, T, updated); }

#define __UNIBUF_ATOMIC_CAS(T)                                 \
  __unibuf_builtin T atomicCAS(T* at, T expected, T value) {   \
    __UNIBUF_UPDATE(select, T, old == expected ? value : old); \
  }

#define __UNIBUF_ORDER_AND_BIT_ATOMICS(T)                          \
  __UNIBUF_ATOMIC(T, atomicMin, select, value < old ? value : old) \
  __UNIBUF_ATOMIC(T, atomicMax, select, value > old ? value : old) \
  __UNIBUF_ATOMIC(T, atomicAnd, accumulate, (old & value))         \
  __UNIBUF_ATOMIC(T, atomicOr, accumulate, old | value)            \
  __UNIBUF_ATOMIC(T, atomicXor, accumulate, old ^ value)

__UNIBUF_ATOMIC(int, atomicAdd, accumulate, (unsigned)old + value)
__UNIBUF_ATOMIC(unsigned, atomicAdd, accumulate, old + value)
__UNIBUF_ATOMIC(unsigned long long, atomicAdd, accumulate, old + value)
__UNIBUF_ATOMIC(float, atomicAdd, accumulate, old + value)
__UNIBUF_ATOMIC(double, atomicAdd, accumulate, old + value)
__UNIBUF_ATOMIC(int, atomicSub, accumulate, (unsigned)old - value)
__UNIBUF_ATOMIC(unsigned, atomicSub, accumulate, old - value)
__UNIBUF_ATOMIC(unsigned, atomicInc, accumulate, old >= value ? 0 : old + 1)
__UNIBUF_ATOMIC(unsigned, atomicDec, accumulate, old == 0 || old > value ? value : old - 1)
__UNIBUF_ATOMIC(int, atomicExch, exchange, value)
__UNIBUF_ATOMIC(unsigned, atomicExch, exchange, value)
__UNIBUF_ATOMIC(unsigned long long, atomicExch, exchange, value)
__UNIBUF_ATOMIC(float, atomicExch, exchange, value)
__UNIBUF_ATOMIC_CAS(int)
__UNIBUF_ATOMIC_CAS(unsigned)
__UNIBUF_ATOMIC_CAS(unsigned short)
__UNIBUF_ATOMIC_CAS(unsigned long long)
__UNIBUF_ORDER_AND_BIT_ATOMICS(int)
__UNIBUF_ORDER_AND_BIT_ATOMICS(unsigned)
__UNIBUF_ORDER_AND_BIT_ATOMICS(long long)
__UNIBUF_ORDER_AND_BIT_ATOMICS(unsigned long long)

// On a card too, only each element is atomic.
__unibuf_builtin float2 atomicAdd(float2* at, float2 value) {
  return {atomicAdd(&at->x, value.x), atomicAdd(&at->y, value.y)};
}
__unibuf_builtin float4 atomicAdd(float4* at, float4 value) {
  return {atomicAdd(&at->x, value.x), atomicAdd(&at->y, value.y), atomicAdd(&at->z, value.z),
          atomicAdd(&at->w, value.w)};
}

// Every atomic here is atomic for the whole launch, whatever its scope.
#define __UNIBUF_SCOPES(name)                                                                    \
  template <class T, class... Values> __unibuf_inline T name##_block(T* at, Values... values) {  \
    return name(at, values...);                                                                  \
  }                                                                                              \
  template <class T, class... Values> __unibuf_inline T name##_system(T* at, Values... values) { \
    return name(at, values...);                                                                  \
  }
__UNIBUF_SCOPES(atomicAdd)
__UNIBUF_SCOPES(atomicSub)
__UNIBUF_SCOPES(atomicInc)
__UNIBUF_SCOPES(atomicDec)
__UNIBUF_SCOPES(atomicExch)
__UNIBUF_SCOPES(atomicCAS)
__UNIBUF_SCOPES(atomicMin)
__UNIBUF_SCOPES(atomicMax)
__UNIBUF_SCOPES(atomicAnd)
__UNIBUF_SCOPES(atomicOr)
__UNIBUF_SCOPES(atomicXor)
