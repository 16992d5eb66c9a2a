// cuRAND's two common generators, which build but do not run. A state has its size on a card.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(cuRAND);

struct curandStateXORWOW {
  unsigned long long __words[6];
};
struct __align__(16) curandStatePhilox4_32_10 {
  unsigned long long __words[8];
};
typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

#define __UNIBUF_CURAND(Result, name)                                       \
  template <class... Arguments> __unibuf_inline Result name(Arguments...) { \
    return __UNIBUF_UNCOVERED(cuRAND), Result();                            \
  }
#define __UNIBUF_CURAND_DISTRIBUTION(name)        \
  __UNIBUF_CURAND(float, curand_##name)           \
  __UNIBUF_CURAND(float2, curand_##name##2)       \
  __UNIBUF_CURAND(float4, curand_##name##4)       \
  __UNIBUF_CURAND(double, curand_##name##_double) \
  __UNIBUF_CURAND(double2, curand_##name##2_double)
__UNIBUF_CURAND(void, curand_init)
__UNIBUF_CURAND(void, skipahead)
__UNIBUF_CURAND(void, skipahead_sequence)
__UNIBUF_CURAND(unsigned, curand)
__UNIBUF_CURAND(uint4, curand4)
__UNIBUF_CURAND(unsigned, curand_poisson)
__UNIBUF_CURAND_DISTRIBUTION(uniform)
__UNIBUF_CURAND_DISTRIBUTION(normal)
__UNIBUF_CURAND_DISTRIBUTION(log_normal)
