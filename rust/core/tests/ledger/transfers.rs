//! A transfer that has pieces yet to queue, against the calls that come meanwhile.

use unibuf_core::ErrorKind::{Conflict, OutOfMemory, State};
use unibuf_core::backend::MemoryKind::{Device, Mapped};
use unibuf_core::backend::Visibility::{Global, Stream};
use unibuf_core::conflict::Access::{self, Read, Write};
use unibuf_core::conflict::Holder;
use unibuf_core::{
    Bytes, HostAddress, Polling, Region, Result, StreamHandle, Ticket, TransferHandle,
    TransferRequest,
};

use crate::java::*;
use crate::rig::*;

const PIECE: u64 = 16;

/// A transfer of pieces of [`PIECE`] bytes through one slot, which ends when it is dropped.
struct Transfer {
    handle: TransferHandle,
    size: u64,
    queued: u64,
}

impl Transfer {
    fn stage(stream: StreamHandle, region: Region, access: Access) -> Result<Self> {
        let request = TransferRequest {
            region,
            access,
            delivery: None,
            piece: Bytes(PIECE),
            slots: 1,
            retry_when_full: false,
        };
        Ok(Self { handle: call(|_| stream.stage(request))?, size: region.size.0, queued: 0 })
    }

    fn begin(self) -> Result<Self> {
        call(|ticket| self.handle.begin(ticket))?.map(finish).transpose()?;
        Ok(self)
    }

    /// An upload of sevens, of which the first piece is done.
    fn half_way(stream: StreamHandle, region: Region) -> Self {
        let mut upload = Self::stage(stream, region, Write).unwrap().begin().unwrap();
        let slot = upload.handle.layout().unwrap().slots[0];
        // SAFETY: the slot has room for a piece, and no copy through it is queued.
        unsafe { (slot.0 as *mut u8).write_bytes(7, PIECE as usize) };
        upload.move_piece();
        upload
    }

    fn move_piece(&mut self) {
        self.handle.queue_piece(0, self.queued).unwrap();
        self.queued += PIECE;
        self.handle.slot_free(0, Polling::default()).unwrap().map(finish).transpose().unwrap();
    }

    fn complete(mut self) {
        while self.queued < self.size {
            self.move_piece();
        }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.handle.end();
    }
}

#[test]
fn a_view_waits_for_the_last_piece_and_cannot_stop_it() {
    on_both_cards(|rig| {
        let x = rig.mapped();
        let upload = Transfer::half_way(rig.a, x);
        assert!(!is_ready(part(x, 0, 1), Read) && !is_over(x.writers().unwrap()));
        let waiting = Claim::enter(x, request(Holder::View(7), Read)).unwrap().unwrap();
        upload.complete();
        assert_eq!(waiting.settle().unwrap().bytes(), [7; 64]);
    });
}

#[test]
fn conflicting_work_on_any_stream_waits_for_the_last_piece_to_be_queued() {
    on_both_cards(|rig| {
        for stream in [rig.a, rig.b] {
            let (x, y) = (rig.mapped(), rig.mapped());
            let upload = Transfer::half_way(rig.a, x);
            let queued = awaited(stream.copy(x, y, Ticket::none()));
            upload.complete();
            assert!(is_over(queued));
            copy(stream, x, y).unwrap();
            assert_eq!(read(y), [7; 64]);
        }
    });
}

#[test]
fn work_on_other_bytes_goes_ahead_unless_it_would_hold_the_pieces_up() {
    let rig = Rig::full();
    let (x, y, z) = (rig.mapped(), rig.mapped(), rig.mapped());
    let _pause = rig.pause(rig.b);
    fill(rig.b, y, 1).unwrap();
    let upload = Transfer::half_way(rig.a, part(x, 0, 32));
    try_fill(rig.a, part(x, 32, 64), Ticket::none()).unwrap();
    try_fill(rig.a, rig.device(), Ticket::none()).unwrap();
    try_fill(rig.b, z, Ticket::none()).unwrap();
    awaited(try_fill(rig.a, y, Ticket::none())).end();
    upload.complete();
    try_fill(rig.a, y, Ticket::none()).unwrap();
}

#[test]
fn a_wait_for_the_stream_and_an_event_take_in_the_pieces_to_come() {
    let rig = Rig::full();
    let upload = Transfer::half_way(rig.a, rig.mapped());
    let event = rig.gpu.new_event().unwrap();
    rig.a.record_event(event, Ticket::none()).unwrap();
    awaited(rig.b.wait_for(event, Ticket::none())).end();
    let waits = [rig.a.work_so_far().unwrap(), whole(event, 1).writers().unwrap()];
    rig.drain_unseen(rig.a);
    assert_eq!(
        waits.map(|wait| wait.poll(Polling { is_timed: true, ..Polling::default() })),
        [Ok(false), Ok(false)]
    );
    upload.complete();
    waits.into_iter().for_each(|wait| finish(wait).unwrap());
}

#[test]
fn a_later_transfer_does_not_overtake_a_call_that_is_waiting() {
    let rig = Rig::full();
    let (x, c) = (rig.mapped(), rig.gpu.new_stream(None).unwrap());
    let first = Transfer::stage(rig.a, x, Read).unwrap().begin().unwrap();
    let writer = awaited(try_fill(rig.b, part(x, 0, 1), Ticket::none()));
    Transfer::stage(c, part(x, 32, 64), Read).unwrap().begin().unwrap().complete();
    let second = Transfer::stage(c, x, Read).unwrap();
    let behind = awaited(second.handle.begin(Ticket::none()));
    first.complete();
    finish(writer).unwrap();
    assert!(is_over(behind));
}

#[test]
fn closing_its_memory_its_stream_and_its_gpu_does_not_stop_a_transfer() {
    on_both_cards(|rig| {
        let (x, y) = (rig.mapped(), rig.mapped());
        let (to_x, to_y) = (Transfer::half_way(rig.a, x), Transfer::half_way(rig.b, y));
        let waiting = Claim::enter(x, request(Holder::View(7), Read)).unwrap().unwrap();
        close(y);
        assert_eq!(rig.usage(Mapped).cached, 0);
        assert!(close_stream(rig.a));
        assert_refused(fill(rig.a, rig.mapped(), 1), State, "closed");
        let work = call(|_| rig.gpu.close_streams()).unwrap();
        call(|_| rig.gpu.close_memory()).unwrap();
        to_x.complete();
        assert_eq!(work.poll(Polling::default()), Ok(false));
        to_y.complete();
        finish(work).unwrap();
        assert_eq!(waiting.settle().unwrap().bytes(), [7; 64]);
        finish(rig.gpu.finish_closing().unwrap()).unwrap();
    });
}

#[test]
fn on_a_limited_card_the_host_keeps_out_of_exposed_memory_between_pieces() {
    let rig = Rig::limited();
    let (global, attached) = (rig.managed(Global), rig.managed(Global));
    attach(rig.a, attached, Stream).unwrap();
    let upload = Transfer::half_way(rig.a, rig.mapped());
    assert!(!is_ready(global, Read) && !is_ready(attached, Read));
    close_stream(rig.a);
    awaited(try_fill(rig.b, attached, Ticket::none())).end();
    upload.complete();
    assert_eq!([read(global), read(attached)], [[0; 64]; 2]);
}

#[test]
fn a_transfer_that_is_refused_or_given_up_holds_nothing() {
    let rig = Rig::full();
    let x = rig.mapped();
    let guard = view(part(x, 63, 64), Read).unwrap();
    let refused = Transfer::stage(rig.a, x, Write).unwrap();
    assert_refused(call(|ticket| refused.handle.begin(ticket)), Conflict, "upload cannot write");
    assert_refused(refused.handle.queue_piece(0, 0), State, "not open");
    drop((guard, refused));
    drop(Transfer::stage(rig.a, x, Write).unwrap().begin().unwrap());
    try_fill(rig.b, part(x, 0, 1), Ticket::none()).unwrap();
    assert_eq!(read(part(x, 1, 64)), [0; 63]);
}

#[test]
fn staging_is_what_can_be_had_without_a_free() {
    const KIB: u64 = 1 << 10;
    let pieces = |open: u64, cached: u64| {
        let rig = Rig::with_pinned_budget(4096 * KIB);
        let region = allocate(rig.gpu, Device, 8192 * KIB)?;
        allocate(rig.gpu, Mapped, open * KIB)?;
        if cached > 0 {
            close(allocate(rig.gpu, Mapped, cached * KIB)?);
        }
        let (piece, reserved) = (Bytes(512 * KIB), rig.usage(Mapped).reserved);
        let request = TransferRequest {
            region,
            access: Write,
            delivery: None,
            piece,
            slots: 2,
            retry_when_full: false,
        };
        let transfer = call(|_| rig.a.stage(request))?;
        let (layout, taken) = (transfer.layout()?, rig.usage(Mapped).reserved - reserved);
        transfer.end();
        Result::Ok((layout.piece.0 / KIB, layout.slots.len(), taken / KIB))
    };
    assert_eq!(pieces(1024, 0), Ok((512, 2, 1024)));
    assert_eq!(pieces(3072, 1024), Ok((512, 2, 0)), "a larger idle block is shared out");
    assert_eq!(pieces(3840, 256), Ok((128, 2, 0)), "so is a smaller one");
    assert_eq!(pieces(2048, 2048), Ok((512, 1, 0)), "but none over a quarter of the budget");
    assert_eq!(pieces(3840, 0), Ok((64, 2, 128)), "half of what is left");
    assert_eq!(pieces(4095, 0), Ok((512, 1, 0)), "pageable memory");
    assert_refused(pieces(4096, 0), OutOfMemory, "the pinned budget is 4 MiB");
}

#[test]
fn a_spilled_upload_is_queued_at_once_in_copies_that_hold_up_no_other_stream() {
    const SIZE: u64 = 300 << 10;
    let rig = Rig::with_pinned_budget(2 * SIZE);
    let region = allocate(rig.gpu, Device, SIZE).unwrap();
    let _pause = rig.pause(rig.a);
    let (access, piece) = (Write, Bytes(SIZE));
    let request =
        TransferRequest { region, access, delivery: None, piece, slots: 1, retry_when_full: false };
    let transfer = rig.a.stage(request).unwrap();
    assert!(matches!(transfer.begin(Ticket::none()), Ok(None)));
    transfer.end();
    assert_eq!(rig.usage(Mapped).peak, 0);
    assert_eq!(*rig.probe.largest_copy.lock(), Bytes(64 << 10));
}

#[test]
fn an_open_transfer_outlasts_another_that_is_refused_or_ends() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let upload = Transfer::half_way(rig.a, x);
    let guard = view(y, Read).unwrap();
    assert!(Transfer::stage(rig.a, y, Write).unwrap().begin().is_err());
    awaited(try_fill(rig.b, x, Ticket::none())).end();
    drop(guard);
    Transfer::half_way(rig.a, y).complete();
    rig.drain_unseen(rig.a);
    let all = rig.a.work_so_far().unwrap();
    assert_eq!(all.poll(Polling { is_timed: true, ..Polling::default() }), Ok(false));
    upload.complete();
    finish(all).unwrap();
}

#[test]
fn work_on_another_stream_follows_the_last_piece_on_the_gpu() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let upload = Transfer::half_way(rig.a, x);
    let pause = rig.pause(rig.a);
    (1..4).for_each(|piece| upload.handle.queue_piece(0, piece * PIECE).unwrap());
    copy(rig.b, x, y).unwrap();
    assert!(!is_over(rig.b.work_so_far().unwrap()));
    drop(pause);
    assert_eq!(read(y), [7; 64]);
}

#[test]
fn work_that_follows_only_its_own_stream_goes_between_the_pieces() {
    let rig = Rig::full();
    let (upload, y) = (Transfer::half_way(rig.a, rig.mapped()), rig.mapped());
    let pause = rig.pause(rig.a);
    try_fill(rig.a, y, Ticket::none()).unwrap();
    try_fill(rig.a, y, Ticket::none()).unwrap();
    drop(pause);
    upload.complete();
}

#[test]
fn a_call_that_is_waiting_holds_back_transfers_alone_until_it_is_made_again() {
    let rig = Rig::full();
    let x = rig.mapped();
    let first = Transfer::half_way(rig.a, x);
    let writer = awaited(try_fill(rig.b, x, Ticket::none()));
    try_fill(rig.b, rig.mapped(), Ticket::none()).unwrap();
    first.complete();
    let second = Transfer::stage(rig.a, x, Read).unwrap();
    awaited(second.handle.begin(Ticket::none())).end();
    writer.end();
}

#[test]
fn a_download_revokes_the_buffers_over_its_region_and_not_the_one_that_it_delivers_to() {
    let rig = Rig::full();
    let x = rig.mapped();
    let (region, target) = (part(x, 0, PIECE), part(x, 32, 32 + PIECE));
    fill(rig.a, region, 7).unwrap();
    let at = HostAddress(x.memory.host_address().unwrap().0 + target.offset);
    let own = buffer(target).unwrap();
    assert_eq!(rig.a.revocable_bytes_at(region, at), Ok(None));
    let over_both = buffer(x).unwrap();
    assert_eq!(rig.a.revocable_bytes_at(region, at), Ok(Some(target)));

    let request = TransferRequest {
        region,
        access: Read,
        delivery: Some(target),
        piece: Bytes(PIECE),
        slots: 1,
        retry_when_full: false,
    };
    let handle = call(|_| rig.a.stage(request)).unwrap();
    let download = Transfer { handle, size: PIECE, queued: 0 }.begin().unwrap();
    assert_eq!([over_both.revoked_by().is_some(), own.revoked_by().is_some()], [true, false]);
    (0..2).for_each(|_| download.handle.queue_piece(0, 0).unwrap());
    assert_eq!(read(target), [7; PIECE as usize]);
}
