//! Hints about managed memory. They change no byte, and a limited card takes none.

use crate::backend::{Advice, Place, Work};
use crate::base::{Result, refuse};
use crate::ledger::{
    Backing, Call, Effect, EntryGuard, Job, Outcome, Region, StreamHandle, Ticket,
};
use crate::rules::Access;

fn require_managed(entry: &EntryGuard, call: &str) -> Result<()> {
    if entry.managed.is_none() {
        refuse!(Argument, "{call} cannot use {entry}: only managed memory has pages that move.");
    }
    entry.gpu().check()
}

impl StreamHandle {
    /// Moves pages ahead of their use. Returns false if the card cannot, or there are none.
    pub fn prefetch(self, region: Region, to: Place, ticket: Ticket) -> Outcome<bool> {
        let (stream, call) = (self.live("prefetch")?, Call::Method("prefetch"));
        let at = region.resolve(&stream, &call)?;
        require_managed(&region.memory.lock()?, "prefetch")?;
        if stream.gpu.card.is_limited() || region.size.0 == 0 {
            return Ok(false);
        }
        let effect = Effect::Run(Work::Prefetch { at, size: region.size, to });
        stream.run(Job { call, operands: vec![region.used_to(Access::Read)], effect }, ticket)?;
        Ok(true)
    }
}

impl Region {
    /// Tells the driver how these bytes will be used. Returns false if the card cannot listen, or
    /// there are none.
    pub fn advise(self, advice: Advice) -> Result<bool> {
        let mut entry = self.memory.lock()?;
        require_managed(&entry, "advise")?;
        let at = entry.device_address().offset(self.range_in(&entry)?.start);
        let card = entry.gpu().card.clone();
        if card.is_limited() || self.size.0 == 0 {
            return Ok(false);
        }
        // Advice stays with a block, and would surprise its next owner.
        if let Backing::Pooled(block) = &mut entry.backing {
            block.reusable = false;
        }
        drop(entry);
        card.call(|backend| backend.advise(at, self.size, advice))?;
        Ok(true)
    }
}
