//! Events, graphs and modules, which the ledger orders and keeps alive as it does memory.

use unibuf_core::ErrorKind::{Argument, Attach, Conflict, State};
use unibuf_core::backend::Visibility::{Global, Host};
use unibuf_core::conflict::Access::Read;
use unibuf_core::{EntryHandle, StreamHandle};

use crate::java::*;
use crate::rig::*;

fn record(stream: StreamHandle, steps: impl FnOnce(StreamHandle)) -> EntryHandle {
    let recorder = stream.begin_recording().unwrap();
    steps(recorder);
    let graph = recorder.finish_recording().unwrap();
    recorder.end_recording();
    graph
}

#[test]
fn an_event_orders_unrelated_work_and_is_timed() {
    let rig = Rig::full();
    let (event, y, pause) = (rig.gpu.new_event().unwrap(), rig.mapped(), rig.pause(rig.a));
    fill(rig.a, rig.mapped(), 1).unwrap();
    call(|ticket| rig.a.record_event(event, ticket)).unwrap();
    call(|ticket| rig.b.wait_for(event, ticket)).unwrap();
    assert_eq!(rig.probe.waits.get(), 1);
    fill(rig.b, y, 2).unwrap();
    assert!(!is_ready(y, Read));
    drop(pause);
    synchronize(rig.b).unwrap();
    assert!(event.elapsed_since(event).unwrap().0.is_zero());
}

#[test]
fn an_event_is_no_work_to_a_limited_card() {
    let rig = Rig::limited();
    let (event, _guard) = (rig.gpu.new_event().unwrap(), view(rig.managed(Global), Read).unwrap());
    assert_eq!(call(|ticket| rig.a.record_event(event, ticket)), Ok(()));
    assert_eq!(call(|ticket| rig.b.wait_for(event, ticket)), Ok(()));
}

#[test]
fn a_graph_is_judged_at_each_replay_and_not_when_it_is_recorded() {
    on_both_cards(|rig| {
        let (x, y) = (rig.managed(Host), rig.mapped());
        let graph = record(rig.a, |recorder| {
            fill(recorder, x, 5).unwrap();
            copy(recorder, part(x, 0, 8), part(y, 0, 8)).unwrap();
            assert_refused(attach(recorder, x, Global), State, "attach cannot be recorded");
        });
        let replay = || call(|ticket| rig.b.replay(graph, ticket));
        assert_refused(replay(), Attach, "attached to the host");
        attach(rig.a, x, Global).unwrap();
        let (_apart, guard) = (view(part(y, 8, 9), Read).unwrap(), view(y, Read).unwrap());
        assert_refused(replay(), Conflict, "replay cannot write bytes [0, 8)");
        drop(guard);
        replay().unwrap();
        assert_eq!(read(part(y, 7, 9)), [5, 0]);
        close(y);
        assert_refused(replay(), State, "closed");
    });
}

#[test]
fn a_graph_refuses_closed_memory_whose_slot_has_a_new_owner() {
    let rig = Rig::full();
    let x = rig.mapped();
    let graph = record(rig.a, |recorder| {
        fill(recorder, x, 1).unwrap();
        close(x);
        fill(recorder, rig.mapped(), 2).unwrap();
    });
    assert_refused(call(|ticket| rig.a.replay(graph, ticket)), State, "closed");
}

#[test]
fn a_handle_serves_only_as_what_it_names() {
    let rig = Rig::full();
    let module = rig.gpu.compile("extern \"C\" __global__ void k() {}", &[]).unwrap();
    assert!(module.subject().starts_with("module \"module-"), "{}", module.subject());
    assert_refused(call(|ticket| rig.a.replay(module, ticket)), Argument, "no graph");
    assert_refused(call(|ticket| rig.a.record_event(module, ticket)), Argument, "no event");
    assert_refused(rig.mapped().memory.kernel("k"), Argument, "no module");
    let made_up = whole(EntryHandle::from_bits(u64::MAX), 1);
    assert_refused(fill(rig.a, made_up, 1), State, "closed");
}
