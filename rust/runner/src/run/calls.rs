//! The calls that each thread is inside of. One barrier in a function is two barriers if threads
//! come to it by different calls.

use std::iter;

use super::library::Library;

/// An instruction, and the calls that led to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    call: u32,
    /// The instruction's offset in the library.
    pub code: u32,
}

/// One function, as one chain of calls reaches it.
#[derive(Default)]
struct Call {
    from: Place,
    function: u32,
    /// What a struct's copy does counts as done by the line that asked for the copy.
    is_copy: bool,
    /// The calls that have been made from it, sorted by their code and their function.
    made: Vec<((u32, u32), u32)>,
}

#[derive(Default)]
pub struct Calls {
    /// The first is the launch itself. A recursion leads back to an earlier one, so they are few.
    all: Vec<Call>,
    stacks: Vec<Vec<u32>>,
}

impl Calls {
    pub fn begin_block(&mut self, threads: usize) {
        self.all.resize_with(self.all.len().max(1), Call::default);
        self.stacks.resize(threads, Vec::new());
    }

    /// Where a thread is that runs `code`.
    #[inline]
    pub fn place(&self, thread: usize, code: u32) -> Place {
        let call = self.stacks[thread].last().copied().unwrap_or(0);
        match &self.all[call as usize] {
            Call { is_copy: true, from, .. } => *from,
            _ => Place { call, code },
        }
    }

    pub fn enter(&mut self, thread: usize, code: u32, function: u32, library: &Library) {
        let from = self.place(thread, code);
        let (key, made) = ((from.code, function), &self.all[from.call as usize].made);
        let call = match made.binary_search_by_key(&key, |(key, _)| *key) {
            Ok(found) => made[found].1,
            Err(at) => {
                let call = self.add(from, function, library);
                self.all[from.call as usize].made.insert(at, (key, call));
                call
            }
        };
        self.stacks[thread].push(call);
    }

    fn add(&mut self, from: Place, function: u32, library: &Library) -> u32 {
        let mut outer = self.outwards(from).map(|place| place.call);
        let again = outer.find(|call| self.all[*call as usize].function == function);
        drop(outer);
        again.unwrap_or_else(|| {
            let is_copy = library.is_in_copy_of_struct(function);
            self.all.push(Call { from, function, is_copy, made: Vec::new() });
            self.all.len() as u32 - 1
        })
    }

    pub fn leave(&mut self, thread: usize) {
        self.stacks[thread].pop();
    }

    /// A place, the call of its function, the call of that one's, and so on.
    fn outwards(&self, place: Place) -> impl Iterator<Item = Place> {
        iter::successors(Some(place), |it| (it.call != 0).then(|| self.all[it.call as usize].from))
    }

    /// The code of each in the innermost function that holds both.
    pub fn parting(&self, one: Place, other: Place) -> (u32, u32) {
        let beside = |own: Place| self.outwards(other).find(|it| it.call == own.call);
        let found = self.outwards(one).find_map(|own| Some((own.code, beside(own)?.code)));
        found.expect("all calls lead back to the launch")
    }
}
