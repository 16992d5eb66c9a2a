//! Operations that move bytes, or hand them over.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::backend::{Advice, Pattern, Place};

use crate::bridge::{bare, encode, encode_done, handle, pick, region};
use crate::memory::VISIBILITIES;
use crate::streams::stream_of;
use crate::words::with_words;

/// In the order of `dev.unibuf.Advice`.
const ADVICE: [Advice; 6] = [
    Advice::ReadMostly,
    Advice::Prefer(Place::Device),
    Advice::Prefer(Place::Host),
    Advice::AccessedBy(Place::Device),
    Advice::AccessedBy(Place::Host),
    Advice::Clear,
];

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_attach<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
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
    with_words(env, class, &words, |mut words| {
        encode_done(stream_of(stream).copy(words.region()?, words.region()?, handle(ticket)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_fill<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        let (target, bits) = (words.region()?, words.word()? as u64);
        let by_log_of_size = [
            Pattern::Byte(bits as u8),
            Pattern::Short(bits as u16),
            Pattern::Int(bits as u32),
            Pattern::Long(bits),
        ];
        encode_done(stream_of(stream).fill(target, words.choice(&by_log_of_size)?, handle(ticket)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_announce<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        encode_done(stream_of(stream).announce(words.region()?, words.access()?, handle(ticket)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_prefetch<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        let (pages, to) = (words.region()?, words.choice(&[Place::Host, Place::Device])?);
        encode(stream_of(stream).prefetch(pages, to, handle(ticket)).map(u64::from))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_advise<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
    advice: jint,
) -> jboolean {
    bare(env, class, || Ok(region(memory, offset, size).advise(pick(&ADVICE, advice)?)?))
}
