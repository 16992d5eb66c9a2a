//! Puts a fault into words, with its lines, threads and blocks.

use unibuf_runner::Launch;

use super::fault::{Deed, Fault};
use super::library::Library;

impl Fault {
    /// What each thread did, the advice, and then the lines of source.
    pub fn report(&self, launch: &Launch, library: &Library) -> String {
        let (mut sentences, mut quotes) = (Vec::new(), Vec::new());
        for Deed(by, what) in &self.deeds {
            let line = library.line_at(by.code);
            let thread = place(by.thread.into(), launch.block);
            let block = place(u64::from(by.block).saturating_sub(1), launch.grid);
            sentences.push(format!("At {line}, thread {thread} of block {block} {what}."));
            quotes.extend(line.quote(&library.program.text));
        }
        sentences.extend((!self.advice.is_empty()).then(|| self.advice.into()));
        quotes.sort();
        quotes.dedup();
        sentences.join("\n") + &quotes.concat()
    }
}

/// Where the thread or block with this rank lies along x, y and z.
pub fn coordinates(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [rank % width, rank / width % height, rank / width / height].map(|along| along as u32)
}

fn place(rank: u64, size: [u32; 3]) -> String {
    match (coordinates(rank, size), size) {
        ([x, ..], [_, 1, 1]) => x.to_string(),
        ([x, y, _], [_, _, 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
    }
}
