//! Modules and launches.

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jint, jlong};
use unibuf_core::backend::Argument;
use unibuf_core::{EntryHandle, GpuHandle, KernelArgument, KernelName, ShapeRequest};

use crate::bridge::{Result, encode_done, handle, optional_text, with_env};
use crate::streams::stream_of;
use crate::words::{Words, with_words};

/// What `dev.unibuf.Launches` writes before an argument. A number has its size there instead.
const REGION: i64 = 0;
const STRUCT: i64 = -1;
const BINDING: i64 = -2;

fn argument(words: &mut Words) -> Result<KernelArgument> {
    Ok(match words.word()? {
        REGION => KernelArgument::Region(words.region()?, words.access()?),
        BINDING => KernelArgument::Binding(words.handle()?),
        STRUCT => {
            let size = words.word()? as usize;
            let chunks: Result<Vec<_>> =
                (0..size.div_ceil(8)).map(|_| Ok(words.word()?.to_le_bytes())).collect();
            KernelArgument::Value(Argument::Struct(chunks?.as_flattened()[..size].into()))
        }
        size => KernelArgument::Value(Argument::Scalar {
            bytes: words.word()?.to_le_bytes(),
            size: size as u8,
        }),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_compile<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    source: JString<'a>,
    options: JObjectArray<'a, JString<'a>>,
) -> jlong {
    with_env(env, class, |env| {
        let mut texts = Vec::new();
        for index in 0..options.len(env)? {
            let option = options.get_element(env, index)?;
            texts.push(option.try_to_string(env)?);
            env.delete_local_ref(option);
        }
        Ok(GpuHandle(gpu as u64).compile(&source.try_to_string(env)?, &texts)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_loadModule<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    image: JByteArray<'a>,
    label: JString<'a>,
) -> jlong {
    with_env(env, class, |env| {
        let (image, label) = (env.convert_byte_array(&image)?, optional_text(env, &label)?);
        Ok(GpuHandle(gpu as u64).load_module(&image, label)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_findKernel<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    module: jlong,
    name: JString<'a>,
) -> jint {
    with_env(env, class, |env| {
        Ok(EntryHandle::kernel(handle(module), &name.try_to_string(env)?)?.index as jint)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_launch<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        let kernel = KernelName { module: words.handle()?, index: words.word()? as usize };
        let shape = ShapeRequest {
            grid: [words.word()?, words.word()?, words.word()?],
            block: [words.word()?, words.word()?, words.word()?],
            shared_memory: words.word()?,
        };
        let count = words.word()? as usize;
        let mut arguments = Vec::with_capacity(count);
        for _ in 0..count {
            arguments.push(argument(&mut words)?);
        }
        encode_done(stream_of(stream).launch(kernel, shape, arguments, handle(ticket)))
    })
}
