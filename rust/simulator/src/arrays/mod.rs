//! Arrays. One takes its padded size, but keeps its levels packed, one after another, at the start.

pub(crate) mod padding;

use std::ptr;
use std::sync::Arc;

use unibuf_core::backend::{
    Argument, Array, ArrayName, ArrayShape, Arrays, Backend, Binding, Block, BoxCopy, BoxEnd, Form,
    LevelHandle, MemoryKind, PaddedSize, Pattern, Pitched, Sampling, Work,
};
use unibuf_core::{Bytes, DeviceAddress, Result};

use crate::allocation::pointer;
use crate::device::Device;
use crate::footprint::Touch;
use crate::{Call, SimulatedCard};

pub(crate) struct SimulatedArray {
    pub device: Arc<Device>,
    pub shape: ArrayShape,
    pub at: DeviceAddress,
    /// The block or the import that holds the bytes.
    pub _memory: Arc<dyn Block>,
}

impl SimulatedArray {
    /// A stand-in cannot sample, and gets the elements of these levels as a region.
    fn bind(self: Arc<Self>, [first, last]: [u32; 2], writes: bool) -> Result<Box<dyn Binding>> {
        self.device.admit(Call::Any, "making a texture or a surface")?;
        let [start, end] = [first, last + 1].map(|level| self.shape.packed_before(level));
        let argument =
            Argument::Region { at: self.at.offset(start), size: Bytes(end - start), writes };
        Ok(Box::new(SimulatedBinding { argument, _array: self }))
    }
}

impl Array for SimulatedArray {
    fn shape(&self) -> &ArrayShape {
        &self.shape
    }

    fn level(&self, level: u32) -> LevelHandle {
        LevelHandle(self.at.offset(self.shape.packed_before(level)).0)
    }

    fn texture(self: Arc<Self>, sampling: &Sampling) -> Result<Box<dyn Binding>> {
        self.bind(sampling.levels, false)
    }

    fn surface(self: Arc<Self>, level: u32) -> Result<Box<dyn Binding>> {
        self.bind([level; 2], true)
    }
}

struct SimulatedBinding {
    argument: Argument,
    _array: Arc<SimulatedArray>,
}

impl Binding for SimulatedBinding {
    fn argument(&self) -> Argument {
        self.argument.clone()
    }
}

impl Arrays for SimulatedCard {
    /// The limits are an H100's.
    fn largest(&self, form: Form, _surfaces: bool) -> Result<[u32; 3]> {
        Ok(match form {
            Form::Line => [32_768, 1, 1],
            Form::Plane => [32_768, 32_768, 1],
            Form::Volume => [16_384; 3],
            Form::Lines => [32_768, 1, 2048],
            Form::Planes => [32_768, 32_768, 2048],
        })
    }

    fn padded_size(&self, shape: &ArrayShape) -> Result<PaddedSize> {
        self.device.admit(Call::Any, "asking for an array's size")?;
        Ok(padding::padded_size(shape))
    }

    fn allocate_array(&self, shape: &ArrayShape) -> Result<Arc<dyn Array>> {
        let block = self.allocate(MemoryKind::Device, padding::padded_size(shape).size)?;
        let (device, at) = (self.device.clone(), block.device_address());
        Ok(Arc::new(SimulatedArray { device, shape: *shape, at, _memory: block.into() }))
    }
}

/// The same work, with addresses in the place of arrays.
pub(crate) fn flatten(work: &Work) -> Result<Work> {
    Ok(match work {
        Work::Clear(array) => clearing(array)?,
        Work::CopyBox(copy) => Work::CopyBox(Box::new(BoxCopy {
            source: BoxEnd::Pitched(rows_of(&copy.source)?),
            target: BoxEnd::Pitched(rows_of(&copy.target)?),
            extent: copy.extent,
        })),
        other => other.clone(),
    })
}

fn clearing(array: &ArrayName) -> Result<Work> {
    let array = array.get()?;
    let size = Bytes(array.shape().packed_before(array.shape().levels));
    Ok(Work::Fill { target: DeviceAddress(array.level(0).0), size, pattern: Pattern::Byte(0) })
}

fn rows_of(end: &BoxEnd) -> Result<Pitched> {
    match *end {
        BoxEnd::Pitched(rows) => Ok(rows),
        BoxEnd::Level { ref array, level, origin: [x, y, z] } => {
            let array = array.get()?;
            let [pitch, rows, _] = array.shape().bytes_of(level);
            let at = DeviceAddress(array.level(level).0).offset((z * rows + y) * pitch + x);
            Ok(Pitched { at, pitch, rows })
        }
    }
}

pub(crate) fn touches(copy: &BoxCopy) -> Result<Vec<Touch>> {
    let (source, target) = (rows_of(&copy.source)?, rows_of(&copy.target)?);
    Ok(vec![
        Touch::read(source.at, source.reach(copy.extent)),
        Touch::write(target.at, target.reach(copy.extent)),
    ])
}

/// # Safety
/// Each of the copy's [`touches`] is live, and the second is writable.
pub(crate) unsafe fn copy(copy: &BoxCopy) -> Result<()> {
    let (source, target) = (rows_of(&copy.source)?, rows_of(&copy.target)?);
    for (from, to) in source.row_starts(copy.extent).zip(target.row_starts(copy.extent)) {
        // SAFETY: each row lies in its end's touch.
        unsafe { ptr::copy(pointer::<u8>(from), pointer(to), copy.extent[0] as usize) };
    }
    Ok(())
}
