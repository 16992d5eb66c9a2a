//! Hints, which change no byte. A limited card takes none about managed memory.

use crate::backend::{Advice, Place, Work};
use crate::base::{Result, refuse};
use crate::ledger::{
    self, Backing, Call, Effect, Entry, EntryGuard, Job, Outcome, Region, StreamHandle, Ticket,
};
use crate::rules::Access;

fn require_managed(entry: &EntryGuard, call: &str, others: &str) -> Result<()> {
    if entry.managed.is_none() {
        refuse!(
            Argument,
            "{call} cannot use {entry}: only managed memory has pages that move{others}."
        );
    }
    entry.gpu().check()
}

/// From a user's first hint on, managed memory is prefetched only when they say so.
fn stop_prefetching(entry: &mut Entry) {
    entry.managed.iter_mut().for_each(|managed| managed.to_prefetch = None);
}

impl StreamHandle {
    /// Moves pages, or stale bytes, ahead of their use. Returns false if the card cannot, or there are none.
    pub fn prefetch(self, region: Region, to: Place, ticket: Ticket) -> Outcome<bool> {
        let (stream, call) = (self.live("prefetch")?, Call::Method("prefetch"));
        let at = region.resolve(&stream, &call)?;
        let (entry, operands) = (region.memory.lock()?, vec![region.used_to(Access::Read)]);
        if entry.mirror().is_some() {
            entry.gpu().check()?;
            drop(entry);
            if region.size.0 > 0 {
                let job = &mut Job { call, operands, effect: Effect::Prefetch(to) };
                ledger::prefetch(&stream, job, to, ticket)?;
            }
            return Ok(region.size.0 > 0);
        }
        require_managed(&entry, "prefetch", ", and only mirrored memory two copies")?;
        drop(entry);
        if stream.gpu.card.is_limited() || region.size.0 == 0 {
            return Ok(false);
        }
        let effect = Effect::Run(Work::Prefetch { at, size: region.size, to });
        stream.run(Job { call, operands, effect }, ticket)?;
        region.memory.lock().iter_mut().for_each(|entry| stop_prefetching(entry));
        Ok(true)
    }
}

impl Region {
    /// Tells the driver how these bytes will be used. Returns false if the card cannot listen, or
    /// there are none.
    pub fn advise(self, advice: Advice) -> Result<bool> {
        let mut entry = self.memory.lock()?;
        require_managed(&entry, "advise", "")?;
        let at = entry.device_address().offset(self.range_in(&entry)?.start);
        let card = entry.gpu().card.clone();
        if card.is_limited() || self.size.0 == 0 {
            return Ok(false);
        }
        stop_prefetching(&mut entry);
        // Advice stays with a block, and would surprise its next owner.
        if let Backing::Pooled(block) = &mut entry.backing {
            block.reusable = false;
        }
        drop(entry);
        card.call(|backend| backend.advise(at, self.size, advice))?;
        Ok(true)
    }
}
