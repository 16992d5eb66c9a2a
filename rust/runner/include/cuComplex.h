// Complex numbers, with the real part in x and the imaginary part in y.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __UNIBUF_COMPLEX(Complex, T, f)                                                       \
  __unibuf_builtin Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }  \
  __unibuf_builtin T cuCreal##f(Complex a) { return a.x; }                                    \
  __unibuf_builtin T cuCimag##f(Complex a) { return a.y; }                                    \
  __unibuf_builtin T cuCabs##f(Complex a) { return hypot(a.x, a.y); }                         \
  __unibuf_builtin Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                       \
  __unibuf_builtin Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  __unibuf_builtin Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  __unibuf_builtin Complex cuCmul##f(Complex a, Complex b) {                                  \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                    \
  }                                                                                           \
  __unibuf_builtin Complex cuCfma##f(Complex a, Complex b, Complex c) {                       \
    return cuCadd##f(cuCmul##f(a, b), c);                                                     \
  }                                                                                           \
  __unibuf_builtin Complex cuCdiv##f(Complex a, Complex b) {                                  \
    T size = cuCabs##f(b);                                                                    \
    return cuCmul##f({a.x / size, a.y / size}, {b.x / size, -b.y / size});                    \
  }
__UNIBUF_COMPLEX(cuFloatComplex, float, f)
__UNIBUF_COMPLEX(cuDoubleComplex, double, )

__unibuf_builtin cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__unibuf_builtin cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__unibuf_builtin cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {(float)a.x, (float)a.y};
}
