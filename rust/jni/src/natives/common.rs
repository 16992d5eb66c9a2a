//! The codes and layouts that several subjects use.

use unibuf_core::backend::Visibility;
use unibuf_core::conflict::Access;
use unibuf_core::freshness::Intent;
use unibuf_core::{Bytes, EntryHandle, Region};

use crate::bridge::{choices, from_java};

from_java! {
    /// Part or all of one allocation.
    struct Region = Region { memory: EntryHandle, offset: u64, size: Bytes }
}

from_java! {
    /// A region, with what is done to it.
    struct Use = (Region, Intent) { region: Region, intent: Intent } => (region, intent)
}

from_java! {
    /// A position or a size in three dimensions.
    struct Triple = [i64; 3] { x: i64, y: i64, z: i64 } => [x, y, z]
}

choices! {
    /// What is done to some bytes.
    Access = Access { Read, Write }
}

choices! {
    /// What a user says that they will do to some bytes.
    Intent = Intent { Read, Write, Overwrite }
}

choices! {
    /// What managed memory is attached to.
    Visibility = Visibility { Host, Global, Stream }
}
