//! Streams, and the operations that move bytes.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray, JString};
use jni::sys::jlong;
use unibuf_core::{GpuHandle, StreamHandle};

use crate::bridge::{bare, encode, encode_done, handle, optional_text, with_env};
use crate::memory::VISIBILITIES;
use crate::words::Words;

pub fn stream_of(bits: jlong) -> StreamHandle {
    handle(bits)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_newStream<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    label: JString<'a>,
) -> jlong {
    with_env(env, class, |env| {
        Ok(GpuHandle(gpu as u64).new_stream(optional_text(env, &label)?)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_streamLabel<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
) -> JString<'a> {
    with_env(env, class, |env| Ok(env.new_string(stream_of(stream).label()?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_closeStream<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    ticket: jlong,
) -> jlong {
    bare(env, class, || encode(stream_of(stream).close(handle(ticket)).map(u64::from)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_workSoFar<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
) -> jlong {
    bare(env, class, || Ok(stream_of(stream).work_so_far()?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_attach<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_env(env, class, |env| {
        let mut words = Words::read(env, &words)?;
        encode_done(stream_of(stream).attach(
            words.handle()?,
            words.choice(&VISIBILITIES)?,
            handle(ticket),
        ))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_copy<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_env(env, class, |env| {
        let mut words = Words::read(env, &words)?;
        encode_done(stream_of(stream).copy(words.region()?, words.region()?, handle(ticket)))
    })
}
