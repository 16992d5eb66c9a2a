//! Shareable memory, imports and semaphores.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jlong};
use unibuf_core::backend::{MemorySource, SemaphoreSource};
use unibuf_core::{DescriptorHandle, EntryHandle, GivenHandle, GpuHandle, Handle};

use crate::bridge::{Result, bare, encode, encode_done, handle, optional_text, with_env};
use crate::streams::stream_of;
use crate::words::Words;
use crate::{arrays, descriptors};

/// The kinds of `dev.unibuf.SystemHandle`.
#[derive(Clone, Copy)]
enum Kind {
    Owned,
    Number,
    Nt,
    Kmt,
}

fn given(words: &mut Words) -> Result<GivenHandle> {
    let kind = words.choice(&[Kind::Owned, Kind::Number, Kind::Nt, Kind::Kmt])?;
    let value = words.word()?;
    Ok(match kind {
        Kind::Owned => GivenHandle::Descriptor(DescriptorHandle::get(handle(value))?),
        Kind::Number => GivenHandle::Descriptor(descriptors::borrow(value as i32)?),
        Kind::Nt => GivenHandle::Nt(value as u64),
        Kind::Kmt => GivenHandle::Kmt(value as u64),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_allocateShareable<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    bytes: jlong,
    label: JString<'a>,
    zeroed: jboolean,
    patient: jboolean,
) -> jlong {
    with_env(env, class, |env| {
        let label = optional_text(env, &label)?;
        let memory = GpuHandle(gpu as u64).allocate_shareable(bytes, label, zeroed, patient);
        encode(memory.map(Handle::bits))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_export<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> jlong {
    bare(env, class, || Ok(EntryHandle::export(handle(memory))?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_importMemory<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    words: JLongArray<'a>,
    bytes: jlong,
) -> jlong {
    with_env(env, class, |env| {
        use MemorySource::*;
        let mut words = Words::read(env, &words)?;
        let given = given(&mut words)?;
        let source = words.choice(&[Opaque, D3d11Resource, D3d12Heap, D3d12Resource])?;
        let import = GpuHandle(gpu as u64).import_memory(&given, source, words.flag()?, bytes)?;
        Ok(import.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_mapRegion<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    import: jlong,
    offset: jlong,
    bytes: jlong,
) -> jlong {
    bare(env, class, || Ok(EntryHandle::map_region(handle(import), offset, bytes)?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_mapArray<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    import: jlong,
    offset: jlong,
    words: JLongArray<'a>,
) -> jlong {
    with_env(env, class, |env| {
        let shape = arrays::shape(Words::read(env, &words)?)?;
        Ok(EntryHandle::map_array(handle(import), offset, shape)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_importSemaphore<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    words: JLongArray<'a>,
) -> jlong {
    with_env(env, class, |env| {
        use SemaphoreSource::*;
        let mut words = Words::read(env, &words)?;
        let given = given(&mut words)?;
        let mutex = KeyedMutex { timeout_millis: u32::try_from(words.word()?).unwrap_or(u32::MAX) };
        let source = words.choice(&[Binary, Timeline, D3d11Fence, D3d12Fence, mutex])?;
        Ok(GpuHandle(gpu as u64).import_semaphore(&given, source)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_useSemaphore<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_env(env, class, |env| {
        let mut words = Words::read(env, &words)?;
        let (semaphore, signals, value) = (words.handle()?, words.flag()?, words.word()? as u64);
        let guarded: Vec<_> = (0..words.word()?).map(|_| words.handle()).collect::<Result<_>>()?;
        encode_done(stream_of(stream).use_semaphore(
            semaphore,
            signals,
            value,
            &guarded,
            handle(ticket),
        ))
    })
}
