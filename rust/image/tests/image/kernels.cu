struct Hidden;
struct __attribute__((aligned(16))) Wide {
  float x[8];
};
union Either {
  int a;
  float b;
};
enum Plain { plain };
enum class Small : char { one = 1 };
template <class T, int N> struct Array {
  T x[N];
  typedef T Item;
};
template <bool, class> struct Only {};
template <class T> struct Only<true, T> {
  typedef T Is;
};

extern "C" __global__ void none() {}
extern "C" __global__ void same(char) {}
__global__ void numbers(bool, const unsigned short, long long, float, double, Plain, Small) {}
__global__ void pointers(const float* __restrict__, void*, Hidden*, volatile Wide*, int&) {}
__global__ void tables(const float* const*, float* __restrict__*, short (*)[3],
                       void (*)(int, int)) {}
__global__ void structs(Wide, Either, Array<Array<char, 3>, 2>) {}
__global__ void over(int*) {}
__global__ void over(float) {}
namespace outer {
namespace {
__global__ void hidden(Small*) {}
}  // namespace
}  // namespace outer
template <class T, unsigned N, Small>
__global__ void instance(Array<T, 2>, typename Array<T, 1>::Item*) {}
template __global__ void instance<double, 4, Small::one>(Array<double, 2>, double*);
template <class... T> __global__ void pack(T...) {}
template __global__ void pack<int, float*>(int, float*);
template <int N> __global__ void chosen(typename Only<(N > 1), int>::Is) {}
template __global__ void chosen<2>(int);
template <class T> __global__ void twin(T) {}
template <class T> __global__ void twin(T, T) {}
template __global__ void twin<short>(short, short);

// Macros of the user's must not reach into what follows.
#define T 1
#define N 2
#define type 3
#define value 4
