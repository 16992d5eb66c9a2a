// Kernels that use the language and the C library, more than the card.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checksum.h"

__global__ void checksum(const uint8_t* rows, int length, uint32_t* sums) {
  uint32_t sum = UINT32_MAX;
  for (int i = 0; i < length; i++) sum = addToChecksum(sum, rows[threadIdx.x * length + i]);
  sums[threadIdx.x] = ~sum;
}

template <class T, int Width> struct alignas(sizeof(T) * Width) Pack {
  T parts[Width];
};

// Each thread moves one aligned pack.
template <class T, int Width> __global__ void axpy(T a, const T* x, T* y) {
  auto in = reinterpret_cast<const Pack<T, Width>*>(x)[threadIdx.x];
  auto& out = reinterpret_cast<Pack<T, Width>*>(y)[threadIdx.x];
  auto sum = out;
  for (int i = 0; i < Width; i++) sum.parts[i] += a * in.parts[i];
  out = sum;
}

template __global__ void axpy<float, 4>(float, const float*, float*);
template __global__ void axpy<long long, 2>(long long, const long long*, long long*);

struct View {
  int2 corner;
  short step;
  long long mostRounds;
};

// The Mandelbrot set, in numbers with 12 bits of fraction.
extern "C" __global__ void escapeTimes(View view, int* times) {
  int2 c = make_int2(view.corner.x + view.step * threadIdx.x,
                     view.corner.y + view.step * blockIdx.x),
       z = c;
  int time = 0;
  for (; time < view.mostRounds && z.x * z.x + z.y * z.y < 4 << 24; time++) {
    z = {((z.x * z.x - z.y * z.y) >> 12) + c.x, (z.x * z.y >> 11) + c.y};
  }
  times[blockIdx.x * blockDim.x + threadIdx.x] = time;
}

__device__ long long balance = 1000;
__device__ const int rates[] = {2, 3, 5, 7};

__global__ void deposit(int amount, long long* seen) {
  static int deposits;
  balance += amount * rates[deposits++];
  *seen = balance;
}

struct Node {
  int key;
  Node *less, *more;

  __device__ ~Node() {
    delete less;
    delete more;
  }
  __device__ int* writeInOrder(int* out) const {
    if (less) out = less->writeInOrder(out);
    *out++ = key;
    return more ? more->writeInOrder(out) : out;
  }
};

// Each thread sorts its row through a tree on the heap.
__global__ void sortByTree(int* rows, int length) {
  int *row = rows + threadIdx.x * length, *copy = (int*)malloc(length * sizeof(int));
  assert(copy != NULL);
  memcpy(copy, row, length * sizeof(int));
  memset(row, 0, length * sizeof(int));
  Node* root = nullptr;
  for (int i = 0; i < length; i++) {
    Node** place = &root;
    while (*place) place = copy[i] < (*place)->key ? &(*place)->less : &(*place)->more;
    *place = new Node{copy[i], nullptr, nullptr};
  }
  if (root->writeInOrder(row) != row + length) printf("row %d has lost keys\n", threadIdx.x);
  delete root;
  free(copy);
}

namespace shapes {
struct Shape {
  __device__ virtual int area(int side) const = 0;
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};
struct Strip : Shape {
  int length = 7;
  __device__ int area(int side) const override { return side * length; }
};

__device__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int negated(int x) { return -x; }
__device__ int (*const afterwards[])(int) = {twice, negated};

__global__ void measure(const int* sides, int* areas) {
  Square square;
  Strip strip;
  const Shape* both[] = {&square, &strip};
  int side = sides[threadIdx.x];
  areas[threadIdx.x] = afterwards[side / 2 % 2](both[side % 2]->area(side));
}
}  // namespace shapes

template <class... Types> __device__ void describe(int* out) {
  for (int2 layout : {make_int2(sizeof(Types), alignof(Types))...})
    *out++ = layout.x, *out++ = layout.y;
}

__global__ void describeVectors(int* out) {
  describe<char2, uchar3, char4, short2, ushort3, short4, int2, uint3, int4, float2, float3, float4,
           longlong1, ulonglong2, double2, double3>(out);
}
