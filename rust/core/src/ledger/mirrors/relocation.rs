//! An operation is built before it is let in, and a device copy can come and go until then. So work
//! names mirrored memory by a *nominal* address, which is replaced once the entries are locked.

use smallvec::SmallVec;

use super::Mirror;
use crate::base::{Bytes, DeviceAddress};
use crate::ledger::EntryGuard;

/// No real address has this bit, so one that is not replaced faults.
const NOMINAL: u64 = 1 << 63;

impl Mirror {
    /// It is as aligned as the host's block. The doubling leaves a gap after each allocation, so that
    /// the address just past one is in no other.
    pub(in crate::ledger) fn nominal_address(&self) -> DeviceAddress {
        DeviceAddress(NOMINAL | (self.host.address.0 << 1))
    }
}

/// Each allocation's nominal address, size and real address, in the order of the first.
pub(in crate::ledger) struct Relocation(SmallVec<[(DeviceAddress, Bytes, DeviceAddress); 4]>);

impl Relocation {
    #[inline]
    pub fn of(entries: &[EntryGuard]) -> Self {
        let mut places = SmallVec::<[_; 4]>::new();
        for entry in entries {
            if let Some(mirror) = entry.mirror()
                && let Some(real) = mirror.device_address()
            {
                places.push((mirror.nominal_address(), entry.size, real));
            }
        }
        places.sort_unstable_by_key(|(nominal, ..)| *nominal);
        Self(places)
    }

    /// A region of no bytes is no operand, and so may keep its nominal address.
    #[inline]
    pub fn apply(&self, address: &mut DeviceAddress) {
        let before = &self.0[..self.0.partition_point(|(nominal, ..)| nominal <= address)];
        if let Some((nominal, size, real)) = before.last()
            && address.0 - nominal.0 <= size.0
        {
            *address = real.offset(address.0 - nominal.0);
        }
    }
}
