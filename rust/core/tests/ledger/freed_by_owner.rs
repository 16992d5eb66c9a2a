//! Registered memory that its owner may free as soon as it is closed.

use std::sync::Arc;

use unibuf_core::conflict::Access::Read;
use unibuf_core::{HostAddress, Region, WaitHandle};

use crate::java::*;
use crate::rig::*;

fn registered(rig: &Rig) -> (Region, HostAddress) {
    let region = rig.register(&Arc::from([0; SIZE as usize]), false).unwrap();
    (region, region.memory.host_address().unwrap())
}

fn close_before_free((region, at): (Region, HostAddress)) -> WaitHandle {
    call(|_| region.memory.close_before_free(at, false)).unwrap().unwrap()
}

#[test]
fn closing_a_registration_waits_for_a_loan_but_not_for_a_view() {
    let rig = Rig::full();
    let (x, at) = registered(&rig);
    let _view = view(x, Read).unwrap();
    let loan = call(|ticket| rig.a.lend(&[(x, Read.into())], ticket)).unwrap();
    assert!(is_busy(x.memory.close_before_free(at, false)));
    loan.end();
    finish(x.memory.close_before_free(at, false).ok().flatten().unwrap()).unwrap();
}

#[test]
fn it_does_not_wait_for_work_that_a_pause_holds() {
    let rig = Rig::full();
    let x = registered(&rig);
    let _pause = rig.pause(rig.a);
    fill(rig.a, x.0, 1).unwrap();
    finish(close_before_free(x)).unwrap();
}
