//! Allocations, and the host's claims on them.

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::backend::{MemoryKind, Visibility};
use unibuf_core::conflict::{Access, Holder};
use unibuf_core::{
    AllocationRequest, ClaimId, EntryHandle, GpuHandle, Handle, Opened, ViewRequest,
};

use crate::bridge::{
    bare, encode, encode_done, handle, lazy, long_array, nullable_string, optional_text, pick,
    region, with_env,
};

/// In the order of `dev.unibuf.Attach`.
pub const VISIBILITIES: [Visibility; 3] =
    [Visibility::Host, Visibility::Global, Visibility::Stream];

const KINDS: [MemoryKind; 4] =
    [MemoryKind::Mapped, MemoryKind::WriteCombined, MemoryKind::Managed, MemoryKind::Device];

fn entry(bits: jlong) -> EntryHandle {
    handle(bits)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_allocate<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
    flags: jint,
    bytes: jlong,
    label: JString<'a>,
) -> jlong {
    lazy(env, class, |env| {
        let request = AllocationRequest {
            kind: pick(&KINDS, flags & 3)?,
            visibility: pick(&VISIBILITIES, (flags >> 2) & 3)?,
            zeroed: flags & 16 != 0,
            patient: flags & 32 != 0,
            bytes,
            label: if label.is_null() {
                None
            } else {
                env.enter(|env| optional_text(env, &label))?
            },
        };
        encode(GpuHandle(gpu as u64).allocate(request).map(Handle::bits))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_closeEntry<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> jlong {
    bare(env, class, || encode_done(entry(memory).close()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_reclaimEntry<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> JString<'a> {
    with_env(env, class, |env| nullable_string(env, entry(memory).reclaim()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_subjectOf<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> JString<'a> {
    with_env(env, class, |env| Ok(env.new_string(entry(memory).subject())?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_hostAddress<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> jlong {
    bare(env, class, || Ok(entry(memory).host_address()?.0 as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_openClaim<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
    flags: jint,
    thread: jlong,
) -> jlong {
    bare(env, class, || {
        let request = ViewRequest {
            access: if flags & 1 != 0 { Access::Write } else { Access::Read },
            holder: if flags & 2 != 0 { Holder::Buffer } else { Holder::View(thread as u64) },
            only_if_ready: flags & 4 != 0,
        };
        let word = |opened: Opened| (opened.claim.0 << 1) | u64::from(opened.settled);
        encode(region(memory, offset, size).open(request).map(|opened| opened.map_or(0, word)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_settleClaim<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
    claim: jlong,
) -> jlong {
    bare(env, class, || encode_done(region(memory, offset, size).settle(ClaimId(claim as u64))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_endClaim<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
    claim: jlong,
) -> jboolean {
    bare(env, class, || Ok(region(memory, offset, size).end_claim(ClaimId(claim as u64))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_revert<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    ticket: jlong,
) -> jlong {
    bare(env, class, || encode_done(entry(memory).revert(handle(ticket))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_attachStatus<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
) -> JLongArray<'a> {
    with_env(env, class, |env| {
        let status = entry(memory).attach_status()?;
        let stream = status.stream.map_or(0, Handle::bits);
        long_array(env, [status.visibility as u64, stream, u64::from(status.pending)])
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_peek<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    memory: jlong,
    offset: jlong,
    size: jlong,
) -> JByteArray<'a> {
    with_env(env, class, |env| {
        let bytes: Vec<_> = region(memory, offset, size).peek(|start| {
            // SAFETY: the ledger has checked the range, and holds the memory allocated and open to the
            // host until this returns. Java may be writing it, so the reads are volatile.
            let read = |at| unsafe { std::ptr::read_volatile((start.0 + at) as *const u8) };
            (0..size as u64).map(read).collect()
        })?;
        Ok(env.byte_array_from_slice(&bytes)?)
    })
}
