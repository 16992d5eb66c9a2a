//! Arrays, textures, surfaces and copies of boxes.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::backend::{Addressing, ChannelType, Filter, Sampling};
use unibuf_core::{
    ArrayRequest, BoxHome, BoxRequest, EntryHandle, GpuHandle, Handle, SamplingRequest,
};

use crate::bridge::{Result, bare, encode, encode_done, handle, optional_text, with_env};
use crate::streams::stream_of;
use crate::words::Words;

fn triple(words: &mut Words) -> Result<[i64; 3]> {
    Ok([words.word()?, words.word()?, words.word()?])
}

/// Reads what `dev.unibuf.ArrayShape` writes.
pub fn shape(mut words: Words) -> Result<ArrayRequest> {
    use ChannelType::*;
    Ok(ArrayRequest {
        channel_type: words.choice(&[Int8, Uint8, Int16, Uint16, Int32, Uint32, Half, Float])?,
        channels: words.word()?,
        dimensions: words.word()?,
        extent: triple(&mut words)?,
        layers: words.flag()?.then_some(words.word()?),
        levels: words.word()?,
        surfaces: words.flag()?,
        color_attachment: words.flag()?,
    })
}

/// Reads what `dev.unibuf.Sampling` writes.
fn sampling(mut words: Words) -> Result<SamplingRequest> {
    use Addressing::*;
    let (filters, modes) = ([Filter::Nearest, Filter::Linear], [Clamp, Border, Wrap, Mirror]);
    let sampling = Sampling {
        filter: words.choice(&filters)?,
        level_filter: words.choice(&filters)?,
        addressing: [words.choice(&modes)?, words.choice(&modes)?, words.choice(&modes)?],
        normalized_coordinates: words.flag()?,
        normalized_values: words.flag()?,
        levels: [0; 2],
    };
    let levels = words.flag()?.then_some([words.word()?, words.word()?]);
    Ok(SamplingRequest { sampling, levels })
}

/// Reads what `dev.unibuf.Box` writes.
fn box_of(words: &mut Words) -> Result<BoxRequest> {
    let home = if words.flag()? {
        BoxHome::Level { array: words.handle()?, level: words.word()? }
    } else {
        BoxHome::Pitched { region: words.region()?, pitch: words.word()?, rows: words.word()? }
    };
    Ok(BoxRequest { home, origin: triple(words)?, extent: triple(words)? })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_arraySize<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    words: JLongArray<'a>,
) -> jlong {
    with_env(env, class, |env| {
        Ok(GpuHandle(gpu as u64).array_size(shape(Words::read(env, &words)?)?)?.0 as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_allocateArray<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    words: JLongArray<'a>,
    label: JString<'a>,
    zeroed: jboolean,
    patient: jboolean,
) -> jlong {
    with_env(env, class, |env| {
        let (shape, label) = (shape(Words::read(env, &words)?)?, optional_text(env, &label)?);
        let array = GpuHandle(gpu as u64).allocate_array(shape, label, zeroed, patient);
        encode(array.map(Handle::bits))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_newTexture<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    array: jlong,
    words: JLongArray<'a>,
) -> jlong {
    with_env(env, class, |env| {
        let sampling = sampling(Words::read(env, &words)?)?;
        Ok(EntryHandle::new_texture(handle(array), sampling)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_newSurface<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    array: jlong,
    level: jint,
) -> jlong {
    bare(env, class, || Ok(EntryHandle::new_surface(handle(array), level.into())?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_copyBox<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_env(env, class, |env| {
        let mut words = Words::read(env, &words)?;
        let (source, target) = (box_of(&mut words)?, box_of(&mut words)?);
        encode_done(stream_of(stream).copy_box(source, target, handle(ticket)))
    })
}
