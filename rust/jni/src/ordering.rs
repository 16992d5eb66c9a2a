//! Events, graphs, and waits for one region.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray};
use jni::sys::jlong;
use unibuf_core::{EntryHandle, GpuHandle};

use crate::bridge::{bare, encode_done, handle, region};
use crate::streams::stream_of;
use crate::words::with_words;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_writersOf<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
) -> jlong {
    bare(env, class, || Ok(region(memory, offset, size).writers()?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_newEvent<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
) -> jlong {
    bare(env, class, || Ok(GpuHandle(gpu as u64).new_event()?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_recordEvent<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        encode_done(stream_of(stream).record_event(words.handle()?, handle(ticket)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_waitFor<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        encode_done(stream_of(stream).wait_for(words.handle()?, handle(ticket)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_elapsedNanos<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    start: jlong,
    end: jlong,
) -> jlong {
    bare(env, class, || {
        let (time, backwards) = EntryHandle::elapsed_since(handle(end), handle(start))?;
        let nanos = time.as_nanos() as jlong;
        Ok(if backwards { -nanos } else { nanos })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_beginRecording<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
) -> jlong {
    bare(env, class, || Ok(stream_of(stream).begin_recording()?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_finishRecording<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    recorder: jlong,
) -> jlong {
    bare(env, class, || Ok(stream_of(recorder).finish_recording()?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_endRecording<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    recorder: jlong,
) {
    bare(env, class, || {
        stream_of(recorder).end_recording();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_replay<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        encode_done(stream_of(stream).replay(words.handle()?, handle(ticket)))
    })
}
