// Textures and surfaces, which build but do not run.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(textures);
__UNIBUF_DECLARE_UNCOVERED(surfaces);

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode {
  cudaAddressModeWrap,
  cudaAddressModeClamp,
  cudaAddressModeMirror,
  cudaAddressModeBorder
};
enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeMipmappedArray,
  cudaResourceTypeLinear,
  cudaResourceTypePitch2D
};
enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone
};

struct cudaChannelFormatDesc {
  int x, y, z, w;
  cudaChannelFormatKind f;
};

// One form returns the element, and the other takes a pointer to it first.
#define __UNIBUF_FETCH(feature, name)                                                     \
  template <class T, class... Rest> __unibuf_inline T name(unsigned long long, Rest...) { \
    return __UNIBUF_UNCOVERED(feature), T();                                              \
  }                                                                                       \
  template <class T, class... Rest> __unibuf_inline void name(T*, Rest...) {              \
    __UNIBUF_UNCOVERED(feature);                                                          \
  }

#define __UNIBUF_TEXTURE_SHAPE(shape)                                                     \
  __UNIBUF_FETCH(textures, tex##shape)                                                    \
  __UNIBUF_FETCH(textures, tex##shape##Lod)                                               \
  __UNIBUF_FETCH(textures, tex##shape##Grad)                                              \
  __UNIBUF_FETCH(surfaces, surf##shape##read)                                             \
  template <class T, class... Rest> __unibuf_inline void surf##shape##write(T, Rest...) { \
    __UNIBUF_UNCOVERED(surfaces);                                                         \
  }
__UNIBUF_TEXTURE_SHAPE(1D)
__UNIBUF_TEXTURE_SHAPE(2D)
__UNIBUF_TEXTURE_SHAPE(3D)
__UNIBUF_TEXTURE_SHAPE(1DLayered)
__UNIBUF_TEXTURE_SHAPE(2DLayered)
__UNIBUF_TEXTURE_SHAPE(Cubemap)
__UNIBUF_TEXTURE_SHAPE(CubemapLayered)
__UNIBUF_FETCH(textures, tex1Dfetch)
__UNIBUF_FETCH(textures, tex2Dgather)
