//! Streams.

use jni::EnvUnowned;
use jni::objects::{JClass, JString};
use jni::sys::jlong;
use unibuf_core::{GpuHandle, StreamHandle};

use crate::bridge::{bare, encode, handle, optional_text, with_env};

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
