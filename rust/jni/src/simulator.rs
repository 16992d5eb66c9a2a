//! The simulator's controls.

use std::any::Any;
use std::sync::Arc;

use jni::EnvUnowned;
use jni::objects::JClass;
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::{GpuHandle, error};
use unibuf_simulator::{Call, SimulatedCard};

use crate::bridge::{Result, bare, pick};
use crate::streams::stream_of;

/// In the order of `Simulator.Call`.
const CALLS: [Call; 9] = [
    Call::Any,
    Call::Allocate,
    Call::Register,
    Call::NewStream,
    Call::Copy,
    Call::Fill,
    Call::Attach,
    Call::Blas,
    Call::Launch,
];

pub fn card_of(gpu: jlong) -> Result<Arc<SimulatedCard>> {
    let backend: Arc<dyn Any + Send + Sync> = GpuHandle(gpu as u64).card()?.backend().clone();
    Ok(backend.downcast().map_err(|_| error!(Unsupported, "this Gpu is not simulated."))?)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_pause<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    stream: jlong,
) -> jlong {
    bare(env, class, || {
        let queue = (stream != 0).then(|| stream_of(stream).queue_handle()).transpose()?;
        Ok(card_of(gpu)?.pause(queue) as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_resume<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    pause: jlong,
) {
    bare(env, class, || {
        // A closed Gpu has resumed everything.
        if let Ok(card) = card_of(gpu) {
            card.resume(pause as u64);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_failCall<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    call: jint,
    after: jlong,
) {
    bare(env, class, || {
        card_of(gpu)?.fail(pick(&CALLS, call)?, after as u64);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_isFailurePending<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
) -> jboolean {
    bare(env, class, || Ok(card_of(gpu)?.failure_pending()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_faultNextWork<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
) {
    bare(env, class, || {
        card_of(gpu)?.fault_next_work();
        Ok(())
    })
}
