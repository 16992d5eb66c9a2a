//! Allocated and registered memory.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUmemAttach_flags};
use unibuf_core::backend::{Block, MemoryKind};
use unibuf_core::{ByteRange, Bytes, DeviceAddress, HostAddress, Result, refuse};

use crate::context::{Context, Current};
use crate::driver::{call, status};

/// Where memory came from, which decides how it is given back.
#[derive(Clone, Copy)]
enum Origin {
    Device,
    Managed,
    Pinned,
    Registered {
        read_only: bool,
    },
    /// Some bytes of a pinned block.
    Part,
}

pub(crate) struct CudaBlock {
    context: Arc<Context>,
    origin: Origin,
    /// The address that the memory was allocated or registered at.
    base: u64,
    /// The GPU's address for it, which can differ for write-combined and registered memory.
    device: DeviceAddress,
    size: Bytes,
}

impl CudaBlock {
    pub(crate) fn allocate(context: &Arc<Context>, kind: MemoryKind, size: Bytes) -> Result<Self> {
        let cuda = context.enter()?;
        let bytes = size.0 as usize;
        let mut base = 0;
        let origin = match kind {
            MemoryKind::Device => {
                // SAFETY: it writes one address.
                unsafe { call!(cuda, cuMemAlloc_v2(&mut base, bytes)) }?;
                Origin::Device
            }
            MemoryKind::Managed => {
                // On a limited card, touching fresh global memory faults while the GPU is busy.
                let flags = if context.capabilities.concurrent_managed_access {
                    CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL
                } else {
                    CUmemAttach_flags::CU_MEM_ATTACH_HOST
                };
                // SAFETY: it writes one address.
                unsafe { call!(cuda, cuMemAllocManaged(&mut base, bytes, flags as u32)) }?;
                Origin::Managed
            }
            MemoryKind::Mapped | MemoryKind::WriteCombined => {
                let mut flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
                if kind == MemoryKind::WriteCombined {
                    flags |= sys::CU_MEMHOSTALLOC_WRITECOMBINED;
                }
                let mut host = ptr::null_mut();
                // SAFETY: it writes one address.
                unsafe { call!(cuda, cuMemHostAlloc(&mut host, bytes, flags)) }?;
                base = host as u64;
                Origin::Pinned
            }
        };
        Self::adopt(context, &cuda, origin, base, size)
    }

    pub(crate) fn register(
        context: &Arc<Context>,
        at: HostAddress,
        size: Bytes,
        read_only: bool,
    ) -> Result<Self> {
        let cuda = context.enter()?;
        let mut flags = sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP;
        if read_only {
            flags |= sys::CU_MEMHOSTREGISTER_READ_ONLY;
        }
        // SAFETY: the ledger keeps the range alive until the block is dropped.
        let code = unsafe { (cuda.api.cuMemHostRegister_v2)(at.0 as _, size.0 as usize, flags) };
        if code == status::ALREADY_REGISTERED {
            refuse!(
                Argument,
                "The {size} at {:#x} cannot be registered: they overlap memory that is already \
                 registered, perhaps by another library. End that registration first.",
                at.0
            );
        }
        if code == status::INVALID_VALUE && read_only {
            refuse!(
                Argument,
                "The {size} at {:#x} cannot be registered: some of the pages are not there, as when \
                 a mapped file is shorter than its mapping. Lengthen the file, or map less of it.",
                at.0
            );
        }
        if code == status::INVALID_VALUE {
            refuse!(
                Unsupported,
                "The {size} at {:#x} cannot be registered: the system will not pin them for \
                 writing, as Linux will not a shared mapping of a file on disk, nor pages that are \
                 not there, past a file's end. Map no more than the file has, READ_ONLY or \
                 PRIVATE, keep it in /dev/shm, or download into the buffer.",
                at.0
            );
        }
        cuda.check("cuMemHostRegister", code)?;
        Self::adopt(context, &cuda, Origin::Registered { read_only }, at.0, size)
    }

    /// Takes charge of memory first, so that it is given back if it cannot be mapped.
    fn adopt(
        context: &Arc<Context>,
        cuda: &Current,
        origin: Origin,
        base: u64,
        size: Bytes,
    ) -> Result<Self> {
        let mut block =
            Self { context: context.clone(), origin, base, device: DeviceAddress(base), size };
        if let Origin::Pinned | Origin::Registered { .. } = origin {
            // SAFETY: it writes one address, and `base` is pinned.
            unsafe {
                call!(cuda, cuMemHostGetDevicePointer_v2(&mut block.device.0, base as _, 0))
            }?;
        }
        Ok(block)
    }

    /// The first byte, which the host can reach unless this is device memory.
    pub(crate) fn base(&self) -> *mut c_void {
        self.base as _
    }
}

impl Block for CudaBlock {
    fn device_address(&self) -> DeviceAddress {
        self.device
    }

    fn host_address(&self) -> Option<HostAddress> {
        (!matches!(self.origin, Origin::Device)).then_some(HostAddress(self.base))
    }

    fn zero_on_host(&self, size: Bytes) -> Result<()> {
        if let Origin::Device | Origin::Registered { read_only: true } = self.origin {
            refuse!(Argument, "The host cannot zero device memory or read-only memory.");
        }
        if size > self.size {
            refuse!(Bounds, "Cannot zero {size} of a block of {}.", self.size);
        }
        // SAFETY: the range lies in this block, which the host can write, and the ledger has given
        // the host its turn.
        unsafe { ptr::write_bytes(self.base().cast::<u8>(), 0, size.0 as usize) };
        Ok(())
    }

    fn write_on_host(&self, bytes: &[u8]) -> Result<()> {
        self.zero_on_host(Bytes(bytes.len() as u64))?;
        // SAFETY: the host has just written these very bytes of the block, which `bytes` is not in.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.base().cast(), bytes.len()) };
        Ok(())
    }

    fn part(&self, range: ByteRange) -> Result<Box<dyn Block>> {
        if !matches!(self.origin, Origin::Pinned | Origin::Part)
            || !ByteRange::whole(self.size).covers(range)
        {
            refuse!(Argument, "Cannot carve {range} from this block of {}.", self.size);
        }
        Ok(Box::new(Self {
            context: self.context.clone(),
            origin: Origin::Part,
            base: self.base + range.start,
            device: self.device.offset(range.start),
            size: range.size(),
        }))
    }
}

impl Drop for CudaBlock {
    fn drop(&mut self) {
        if matches!(self.origin, Origin::Part) {
            return;
        }
        // SAFETY: each call undoes the one that made the block, whose work the ledger saw done, and
        // whose parts it has dropped.
        self.context.clean_up(|cuda| unsafe {
            match self.origin {
                Origin::Pinned => (cuda.api.cuMemFreeHost)(self.base()),
                Origin::Registered { .. } => (cuda.api.cuMemHostUnregister)(self.base()),
                _ => (cuda.api.cuMemFree_v2)(self.base),
            }
        });
    }
}
