//! Runs a built module's kernels. Blocks run one at a time, and their threads are fibres that take
//! turns. A fault is reported from where it is seen, and ends the process.
//!
//! Each module uses only those below it:
//!
//! | Module | Holds |
//! |---|---|
//! | `proof`, `signals` | That the compiler calls the hooks, and what gets past them |
//! | `hooks` | What the kernel's code calls |
//! | `launch` | One launch: its limits, and the way of an access through the checks |
//! | `block`, `copies`, `races` | Barriers and collectives, the card's memory here, what counts as a race |
//! | `calls`, `report` | Where in the code each thread is, and a fault in words |
//! | `library` | The loaded module |
//! | `memory` | What may be touched |
//! | `fault` | What a kernel did wrong |
//! | `shadow`, `order` | Earlier accesses, and which come before which |
//! | `card`, `fibres`, `heap`, `mapping` | The socket, stacks, `malloc` and pages |

mod block;
mod calls;
mod card;
mod copies;
mod fault;
mod fibres;
mod heap;
mod hooks;
mod launch;
mod library;
mod mapping;
mod memory;
mod order;
mod proof;
mod races;
mod report;
mod shadow;
mod signals;

use std::io;

use unibuf_runner::{Launch, Program};

pub use self::card::Card;
use self::copies::Copies;
use self::fault::Outcome;
use self::fibres::{Fibre, Stacks};
use self::heap::Heap;
use self::launch::Run;
use self::library::Library;
use self::report::coordinates;

pub struct Module {
    library: Library,
    heap: Heap,
    stacks: Stacks,
}

impl Module {
    /// Loads the program, and gives each variable on the card its first value.
    pub fn load(card: Card, program: Program, variables_at: &[u64]) -> io::Result<Self> {
        let library = Library::load(program, variables_at)?;
        proof::prove_and_install_hooks(&library)?;
        signals::report_crashes_and_hangs(library.range())?;
        for (part, on_card) in &library.variables {
            // SAFETY: the variable is the library's, which stays loaded.
            card.write(*on_card, unsafe { mapping::bytes_in(&part.range) });
        }
        Ok(Self { library, heap: Heap::new()?, stacks: Stacks::new()? })
    }

    pub fn launch(&mut self, card: Card, launch: &Launch) -> io::Result<()> {
        for at_real_addresses in [false, true] {
            let mut copies = Copies::new(card, at_real_addresses);
            let values = copies.fetch(&self.library, &launch.arguments)?;
            let mut grid = Grid::new(&self.library, launch, &values)?;
            let mut run =
                Run::new(card, launch, &self.library, &mut self.heap, copies, self.stacks.range());
            hooks::during(&mut run, || grid.run(&mut self.stacks))?;
            if !run.must_begin_again {
                run.print_output();
                run.copies.write_back();
                break;
            }
        }
        Ok(())
    }
}

/// Starts and resumes a launch's threads.
struct Grid<'a> {
    launch: &'a Launch,
    entry: unsafe extern "C" fn(*const usize),
    values: *const usize,
    /// Where the module has `threadIdx` and `blockIdx`.
    indices: [*mut [u32; 3]; 2],
    /// Each thread's `threadIdx`, and its fibre from when it begins until it returns.
    threads: Vec<([u32; 3], Option<Fibre>)>,
}

/// Takes one step of the scheduler, unless the launch must stop.
fn unless_stopped<T>(step: impl FnOnce(&mut Run) -> Outcome<T>) -> Option<T> {
    hooks::with(|run| {
        if run.must_begin_again { None } else { step(run).map_err(|stop| run.stop(stop)).ok() }
    })
}

impl<'a> Grid<'a> {
    fn new(library: &Library, launch: &'a Launch, values: &'a [usize]) -> io::Result<Self> {
        let built_in = |name| library.address_of(name).map(|at| at as *mut [u32; 3]);
        // SAFETY: that is their type in `glue.cpp`.
        unsafe {
            built_in("gridDim")?.write(launch.grid);
            built_in("blockDim")?.write(launch.block);
        }
        let size = launch.block.map(u64::from).iter().product();
        Ok(Self {
            launch,
            entry: library.entry(launch.kernel)?,
            values: values.as_ptr(),
            indices: [built_in("threadIdx")?, built_in("blockIdx")?],
            threads: (0..size).map(|rank| (coordinates(rank, launch.block), None)).collect(),
        })
    }

    fn run(&mut self, stacks: &mut Stacks) -> io::Result<()> {
        for rank in 0..self.launch.grid.map(u64::from).iter().product() {
            // SAFETY: that is its type in `glue.cpp`.
            unsafe { self.indices[1].write(coordinates(rank, self.launch.grid)) };
            hooks::with(|run| run.block.begin(self.threads.len()));
            while let Some(next) = unless_stopped(|run| run.next_thread()).flatten() {
                self.resume(next, stacks)?;
            }
            if hooks::with(|run| run.must_begin_again) {
                break;
            }
        }
        self.threads.drain(..).filter_map(|(_, fibre)| fibre).for_each(|fibre| stacks.end(fibre));
        unless_stopped(|run| run.races.end_launch());
        Ok(())
    }

    fn resume(&mut self, thread: usize, stacks: &mut Stacks) -> io::Result<()> {
        let (entry, values) = (self.entry, self.values);
        let (index, slot) = &mut self.threads[thread];
        // SAFETY: there is a value of the right size for each parameter.
        let mut fibre =
            slot.take().map_or_else(|| stacks.begin(move || unsafe { entry(values) }), Ok)?;
        // SAFETY: that is its type in `glue.cpp`.
        unsafe { self.indices[0].write(*index) };
        hooks::with(|run| run.begin_turn(fibre.stack.clone()));
        if fibre.resume() {
            stacks.end(fibre);
            hooks::with(|run| run.block.end_thread());
        } else {
            *slot = Some(fibre);
        }
        Ok(())
    }
}
