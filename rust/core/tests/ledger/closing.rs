//! Closing and reclaiming memory, and closing a `Gpu`.

use std::sync::Arc;

use unibuf_core::ErrorKind::State;
use unibuf_core::backend::MemoryKind::{Managed, Mapped};
use unibuf_core::backend::Visibility::{Global, Stream};
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::{BudgetSettings, GpuHandle, Polling, Ticket};

use crate::java::*;
use crate::rig::*;

#[test]
fn closing_revokes_buffers_and_refuses_all_later_use() {
    on_both_cards(|rig| {
        let x = rig.managed(Global);
        let old = buffer(x).unwrap();
        close(x);
        close(x);
        assert_eq!(old.revoked_by().unwrap(), "close()");
        let successor = rig.managed(Global);
        assert_refused(view(x, Read), State, "closed");
        assert_refused(copy(rig.a, x, successor), State, "closed");
        assert_eq!(x.memory.subject(), "closed memory");
    });
}

#[test]
fn a_block_is_reused_only_once_its_work_is_done() {
    let rig = Rig::full();
    let (x, pause) = (rig.mapped(), rig.pause(rig.a));
    let address = x.memory.host_address();
    fill(rig.a, x, 1).unwrap();
    close(x);
    assert_ne!(rig.mapped().memory.host_address(), address);
    drop(pause);
    synchronize(rig.a).unwrap();
    let again = rig.mapped();
    assert_eq!((again.memory.host_address(), read(again)), (address, vec![0; 64]));
}

#[test]
fn a_view_outlives_the_closing_of_its_memory() {
    let rig = Rig::full();
    let x = rig.mapped();
    let guard = view(part(x, 0, 8), Write).unwrap();
    close(x);
    assert_refused(view(part(x, 8, 16), Read), State, "closed");
    guard.set(3);
    assert_eq!((guard.bytes(), rig.usage(Mapped).allocations), (vec![3; 8], 1));
    drop(guard);
    assert_eq!((rig.usage(Mapped).allocations, rig.usage(Mapped).cached), (0, 256));
}

#[test]
fn reclaiming_ends_every_claim_and_reports_only_what_was_never_closed() {
    let rig = Rig::limited();
    let (forgotten, closed) = (rig.managed(Global), rig.managed(Global));
    let _claims = [buffer(forgotten).unwrap(), view(closed, Read).unwrap()];
    close(closed);
    assert_eq!(forgotten.memory.reclaim().unwrap(), "\"x\" (managed, 64 B)");
    assert_eq!([closed, forgotten].map(|region| region.memory.reclaim()), [None, None]);
    assert_eq!(rig.usage(Managed).allocations, 0);
    try_fill(rig.a, rig.mapped(), Ticket::none()).unwrap();
}

#[test]
fn registered_memory_is_let_go_only_once_its_work_is_done() {
    let rig = Rig::full();
    let bytes: Arc<[u8]> = [1; 64].into();
    let (x, pause) = (rig.register(&bytes, false).unwrap(), rig.pause(rig.a));
    copy(rig.a, x, rig.mapped()).unwrap();
    close(x);
    finish(rig.gpu.trim().unwrap()).unwrap();
    assert_eq!((Arc::strong_count(&bytes), rig.usage(Mapped).allocations), (2, 1));
    drop(pause);
    let _again = rig.register(&bytes, false).unwrap();
    assert_eq!(Arc::strong_count(&bytes), 2);
}

#[test]
fn closing_a_gpu_waits_for_work_even_on_closed_streams_and_never_for_views() {
    on_both_cards(|rig| {
        let (x, y, z) = (rig.managed(Global), rig.mapped(), rig.mapped());
        attach(rig.b, x, Stream).unwrap();
        let (guard, old) = (view(x, Write).unwrap(), buffer(y).unwrap());
        let pause = rig.pause(rig.a);
        fill(rig.a, z, 1).unwrap();
        close_stream(rig.a);

        let work = call(|_| rig.gpu.close_streams()).unwrap();
        assert_eq!(work.poll(Polling::default()), Ok(false));
        assert_refused(allocate(rig.gpu, Mapped, 1), State, "this Gpu is closed");
        assert_refused(rig.gpu.new_stream(None), State, "this Gpu is closed");
        assert_refused(view(z, Read), State, "this Gpu is closed");
        call(|_| rig.gpu.close_memory()).unwrap();
        assert_eq!(old.revoked_by().unwrap(), "Gpu.close()");
        drop(pause);
        finish(work).unwrap();
        finish(rig.gpu.finish_closing().unwrap()).unwrap();
        guard.set(2);
        assert_eq!(guard.bytes(), [2; 64]);
    });
}

#[test]
fn closing_a_gpu_leaves_its_neighbour_alone() {
    let rig = Rig::full();
    let old = buffer(rig.mapped()).unwrap();
    close_gpu(GpuHandle::open(&rig.gpu.card().unwrap(), BudgetSettings::default()).unwrap());
    assert_eq!(old.revoked_by(), None);
    fill(rig.a, old.region, 1).unwrap();
}
