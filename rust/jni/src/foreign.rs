//! What crosses to and from other libraries: registered buffers, loans, wrapped pointers.

use jni::EnvUnowned;
use jni::objects::{JByteBuffer, JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::backend::MemoryKind;
use unibuf_core::{
    Bytes, DeviceAddress, GpuHandle, Handle, HostAddress, LoanHandle, RegistrationRequest, error,
};

use crate::bridge::{Result, bare, encode, handle, long_array, optional_text, with_env};
use crate::streams::stream_of;
use crate::words::Words;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_register<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    buffer: JByteBuffer<'a>,
    size: jlong,
    read_only: jboolean,
    patient: jboolean,
    label: JString<'a>,
) -> jlong {
    with_env(env, class, |env| {
        let owner = || match env.new_global_ref(&buffer) {
            Ok(owner) => Ok(Box::new(owner) as Box<dyn Send>),
            Err(cause) => Err(error!(OutOfMemory, "the JVM cannot keep the buffer alive: {cause}")),
        };
        let request = RegistrationRequest {
            at: HostAddress(env.get_direct_buffer_address(&buffer)? as u64),
            size: Bytes(size as u64),
            label: optional_text(env, &label)?,
            read_only,
            patient,
            owner,
        };
        encode(GpuHandle(gpu as u64).register(request).map(Handle::bits))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_wrapMemory<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    address: jlong,
    bytes: jlong,
) -> jlong {
    bare(env, class, || {
        Ok(GpuHandle(gpu as u64).wrap_memory(DeviceAddress(address as u64), bytes)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_wrapStream<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    stream: jlong,
) -> jlong {
    bare(env, class, || Ok(GpuHandle(gpu as u64).wrap_stream(stream as u64)?.bits() as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_kindAt<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    address: jlong,
) -> jint {
    bare(env, class, || {
        // In the order of `dev.unibuf.AddressKind`.
        Ok(match GpuHandle(gpu as u64).kind_at(DeviceAddress(address as u64))? {
            Some(MemoryKind::Mapped | MemoryKind::WriteCombined) => 0,
            Some(MemoryKind::Managed) => 1,
            Some(MemoryKind::Device) => 2,
            None => 3,
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_lend<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_env(env, class, |env| {
        let mut words = Words::read(env, &words)?;
        let regions: Result<Vec<_>> =
            (0..words.word()?).map(|_| Ok((words.region()?, words.access()?))).collect();
        encode(stream_of(stream).lend(&regions?, handle(ticket)).map(Handle::bits))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_termsOf<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    loan: jlong,
) -> JLongArray<'a> {
    with_env(env, class, |env| {
        let (stream, addresses) = LoanHandle::terms(handle(loan))?;
        long_array(env, addresses.into_iter().map(|address| address.0).chain([stream]))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_endLoan<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    loan: jlong,
) -> JLongArray<'a> {
    with_env(env, class, |env| {
        long_array(env, LoanHandle::end(handle(loan)).into_iter().map(Handle::bits))
    })
}
