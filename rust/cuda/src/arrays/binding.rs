//! Texture and surface objects.

use std::sync::Arc;
use std::{mem, ptr};

use cudarc::driver::sys::{self, CUaddress_mode, CUfilter_mode, CUresourcetype};
use unibuf_core::Result;
use unibuf_core::backend::{Addressing, Argument, Array, Binding, Filter, Sampling};

use super::CudaArray;
use crate::driver::call;

struct CudaBinding {
    array: Arc<CudaArray>,
    object: u64,
    is_texture: bool,
}

impl Binding for CudaBinding {
    fn argument(&self) -> Argument {
        Argument::Scalar { bytes: self.object.to_ne_bytes(), size: 8 }
    }
}

impl Drop for CudaBinding {
    fn drop(&mut self) {
        self.array.context.clean_up(|cuda| {
            let api = &cuda.api;
            let destroy =
                if self.is_texture { api.cuTexObjectDestroy } else { api.cuSurfObjectDestroy };
            // SAFETY: the object is ours and of this kind, and the ledger saw its work done.
            unsafe { destroy(self.object) }
        });
    }
}

/// One level is bound by itself, which alone lets coordinates count elements.
fn resource(array: &CudaArray, [first, last]: [u32; 2]) -> sys::CUDA_RESOURCE_DESC {
    // SAFETY: it is integers, pointers and an enum that has a zero. The driver wants the rest zero.
    let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { mem::zeroed() };
    if first == last {
        resource.resType = CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = array.level(first).0 as sys::CUarray;
    } else {
        resource.resType = CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        resource.res.mipmap.hMipmappedArray = array.handle.0;
    }
    resource
}

pub(super) fn texture(array: Arc<CudaArray>, sampling: &Sampling) -> Result<Box<dyn Binding>> {
    let filter = |filter| match filter {
        Filter::Nearest => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        Filter::Linear => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    };
    // Without this flag the card snaps a blend of two levels towards the nearer one.
    let mut flags = sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    if sampling.normalized_coordinates {
        flags |= sys::CU_TRSF_NORMALIZED_COORDINATES;
    }
    if array.shape.channel_type.is_integer() && !sampling.normalized_values {
        flags |= sys::CU_TRSF_READ_AS_INTEGER;
    }
    let [first, last] = sampling.levels;
    let [finest, coarsest] = if first == last { [0.0; 2] } else { [first as f32, last as f32] };
    let description = sys::CUDA_TEXTURE_DESC {
        addressMode: sampling.addressing.map(|mode| match mode {
            Addressing::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
            Addressing::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
            Addressing::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
            Addressing::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        }),
        filterMode: filter(sampling.filter),
        flags,
        maxAnisotropy: 1,
        mipmapFilterMode: filter(sampling.level_filter),
        mipmapLevelBias: 0.0,
        minMipmapLevelClamp: finest,
        maxMipmapLevelClamp: coarsest,
        borderColor: [0.0; 4],
        reserved: [0; 12],
    };
    let (resource, mut object) = (resource(&array, sampling.levels), 0);
    let cuda = array.context.enter()?;
    // SAFETY: the array is alive. It reads the two descriptions, and writes one handle.
    unsafe { call!(cuda, cuTexObjectCreate(&mut object, &resource, &description, ptr::null())) }?;
    drop(cuda);
    Ok(Box::new(CudaBinding { array, object, is_texture: true }))
}

pub(super) fn surface(array: Arc<CudaArray>, level: u32) -> Result<Box<dyn Binding>> {
    let (resource, mut object) = (resource(&array, [level; 2]), 0);
    let cuda = array.context.enter()?;
    // SAFETY: the array is alive. It reads the description, and writes one handle.
    unsafe { call!(cuda, cuSurfObjectCreate(&mut object, &resource)) }?;
    drop(cuda);
    Ok(Box::new(CudaBinding { array, object, is_texture: false }))
}
