//! Makes machine code of source, and learns its kernels' parameters from NVRTC.
//!
//! A run with CUDA's C++ headers takes seconds. So the kernels that are plain to see in the text are
//! described by the run that builds them, and only the others need a second.

use unibuf_core::Result;
use unibuf_image::{Catalogue, signature};

use super::source::{Request, Run, Source};

/// Source that has been compiled.
pub(crate) struct Build {
    pub(crate) cubin: Vec<u8>,
    /// A kernel that NVRTC did not describe has the parameters that its PTX tells.
    pub(crate) catalogue: Catalogue,
    /// The symbols of the instances that were asked for, in their order.
    pub(crate) instances: Vec<String>,
    pub(crate) log: String,
}

impl Source {
    /// Compiles the source and the template instances at these addresses, and describes all kernels.
    pub(crate) fn build(&mut self, instances: &[String]) -> Result<Build> {
        let plain = self.catalogue.kernels.iter().filter(|(_, kernel)| kernel.definitions == 1);
        let plain = plain.filter_map(|(name, _)| self.catalogue.address_of(name));
        let plain = plain.chain(instances.iter().cloned()).collect();
        let (mut build, described) = self.build_describing(instances, plain)?;

        let others = build.catalogue.kernels.keys().filter(|symbol| !described.contains(symbol));
        let mut others: Vec<_> = others.filter_map(|it| self.catalogue.address_of(it)).collect();
        if !others.is_empty() {
            let request = Request { instances, described: &[], symbols_only: true };
            let run = self.run_describing(request, &mut others)?;
            describe(&run, &others, &mut build.catalogue);
        }
        Ok(build)
    }

    /// As [`Self::build`] for one instance, which is all that it describes.
    pub(crate) fn build_instance(&mut self, address: &str) -> Result<Build> {
        Ok(self.build_describing(&[address.into()], vec![address.into()])?.0)
    }

    /// Also gives the symbols of the kernels that it could describe.
    fn build_describing(
        &mut self,
        instances: &[String],
        mut addresses: Vec<String>,
    ) -> Result<(Build, Vec<String>)> {
        let run =
            self.run_describing(Request { instances, ..Request::default() }, &mut addresses)?;
        let cubin = self.cubin_of(&run)?;
        let mut catalogue = Catalogue::of_image(&run.program.ptx()?)?;
        let described = describe(&run, &addresses, &mut catalogue);
        let symbol_of = |address: &String| run.program.symbol_of(address).unwrap_or_default();
        let instances = instances.iter().map(symbol_of).collect();
        Ok((Build { cubin, catalogue, instances, log: run.log }, described))
    }

    /// Leaves out the addresses that NVRTC does not take, so that any errors are the user's own.
    fn run_describing(&mut self, request: Request, addresses: &mut Vec<String>) -> Result<Run> {
        loop {
            let run = self.run(Request { described: addresses, ..request })?;
            if !run.has_errors() || run.misses_a_header() || addresses.is_empty() {
                return Ok(run);
            }
            // The log quotes each expression that it faults.
            let asked = addresses.len();
            addresses.retain(|address| !run.log.contains(&signature::marker_of(address)));
            if addresses.len() == asked {
                addresses.clear();
            }
        }
    }
}

/// Enters the parameters of the kernels at `addresses`, and gives their symbols.
fn describe(run: &Run, addresses: &[String], catalogue: &mut Catalogue) -> Vec<String> {
    let enter = |address: &String| {
        let symbol = run.program.symbol_of(address)?;
        let marker = run.program.symbol_of(&signature::marker_of(address))?;
        catalogue.kernels.get_mut(&symbol)?.parameters = Some(signature::parameters(&marker)?);
        Some(symbol)
    };
    addresses.iter().filter_map(enter).collect()
}
