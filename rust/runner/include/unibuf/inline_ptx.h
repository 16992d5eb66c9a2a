// Makes each asm statement a call that builds but does not run. One with no instruction, such as
// asm volatile("" ::: "memory"), only restrains the optimizer, and does run.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(inline_PTX);

template <bool empty> struct __unibuf_ptx {};
__unibuf_inline void __unibuf_asm(__unibuf_ptx<true>) {}
__unibuf_inline void __unibuf_asm(__unibuf_ptx<false>) { __UNIBUF_UNCOVERED(inline_PTX); }

constexpr bool __unibuf_no_more_ptx(const char* text) {
  return *text == '"' || *text == ' ' ? __unibuf_no_more_ptx(text + 1) : *text == ':' || !*text;
}

// In asm(...) the name takes the operands, and in asm volatile(...) the qualifier does.
#define __UNIBUF_OPERANDS(...) (__unibuf_ptx<__unibuf_no_more_ptx(#__VA_ARGS__)>())
#define __unibuf_asm(...) __unibuf_asm __UNIBUF_OPERANDS(__VA_ARGS__)
#define volatile(...) __UNIBUF_OPERANDS(__VA_ARGS__)
#define __volatile__(...) __UNIBUF_OPERANDS(__VA_ARGS__)
#define asm __unibuf_asm
#define __asm __unibuf_asm
#define __asm__ __unibuf_asm
