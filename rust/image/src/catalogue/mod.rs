//! What source or an image tells of its kernels and variables, with no compiler and no driver.

mod appendix;
mod cubin;
mod cuda_c;
mod parameter;
mod ptx;

use std::collections::BTreeMap;

use unibuf_core::Result;
use unibuf_core::backend::Parameter;

use crate::format::{self, Format};
use crate::{names, signature};

/// The driver's function that a kernel's `printf` becomes a call to.
const PRINT: &str = "vprintf";

/// A module's kernels and variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalogue {
    /// By symbol. CUDA C does not tell a C++ kernel's symbol, so its qualified name stands in.
    pub kernels: BTreeMap<String, ListedKernel>,
    /// The qualified names of the kernel templates. Only CUDA C tells them.
    pub templates: Vec<String>,
    /// By symbol. Only an image tells them.
    pub variables: BTreeMap<String, ListedVariable>,
    /// The symbols of template instances, by names that only a compiler could resolve.
    pub aliases: BTreeMap<String, String>,
    /// Whether there may be other kernels too.
    pub incomplete: bool,
    /// Whether its code may call `printf`. Only an image tells this.
    pub prints: bool,
}

/// One kernel of a [`Catalogue`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListedKernel {
    /// Its parameters, where their sizes are certain.
    pub parameters: Option<Vec<Parameter>>,
    /// Its name with its namespaces. Only CUDA C tells this and what follows.
    pub qualified_name: Option<String>,
    /// Whether it is declared `extern "C"`.
    pub extern_c: bool,
    /// How many bodies it has outside any `#if`. Several are overloads.
    pub definitions: usize,
}

/// One variable of a [`Catalogue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedVariable {
    /// Whether it is `__constant__`.
    pub constant: bool,
    /// Whether code may use it. NVRTC also makes a variable of each `constexpr` that it has folded.
    pub used: bool,
}

impl Catalogue {
    /// Reads CUDA C. Whatever is not certain without a compiler is left unknown.
    pub fn of_source(source: &str) -> Self {
        cuda_c::scan(source)
    }

    /// Reads PTX, a CUBIN, or the parts of a fatbin that are not compressed.
    ///
    /// # Errors
    /// `Kernel` if [`check`](crate::check) refuses it, or it is PTX that is cut short.
    pub fn of_image(image: &[u8]) -> Result<Self> {
        Ok(match format::check(image)? {
            Format::Ptx => ptx::scan(&String::from_utf8_lossy(image))?,
            Format::Cubin => {
                let mut catalogue = cubin::scan(image).unwrap_or_else(Self::unknown);
                appendix::read(image, &mut catalogue);
                catalogue
            }
            Format::Fatbin => {
                let mut all = Self::unknown();
                let entries = format::fatbin_entries(image).unwrap_or_default().into_iter();
                let plain = entries.filter(|entry| format::check(entry) != Ok(Format::Fatbin));
                let parts: Vec<_> = plain.filter_map(|entry| Self::of_image(entry).ok()).collect();
                all.prints = parts.is_empty() || parts.iter().any(|part| part.prints);
                for part in parts {
                    all.variables.extend(part.variables);
                    for (symbol, kernel) in part.kernels {
                        let known = all.kernels.entry(symbol).or_default();
                        known.parameters = known.parameters.take().or(kernel.parameters);
                    }
                }
                all
            }
        })
    }

    /// A CUBIN followed by this catalogue's parameters and aliases, which [`Self::of_image`] reads
    /// back. The driver and NVIDIA's tools do not look past a CUBIN's end.
    pub fn appended_to(&self, cubin: &[u8]) -> Vec<u8> {
        [cubin, appendix::write(self).as_bytes()].concat()
    }

    /// The keys of [`Self::kernels`], as [`names::find`] takes them.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.kernels.keys().map(String::as_str).collect()
    }

    /// As [`signature::address_of`], and also for an `extern "C"` kernel in a namespace.
    pub fn address_of(&self, symbol: &str) -> Option<String> {
        let qualified =
            self.kernels.get(symbol).and_then(|kernel| kernel.qualified_name.as_deref());
        signature::address_of(qualified.unwrap_or(symbol))
    }

    /// As [`names::instance`], and also where `asked` leaves out the template's namespaces.
    ///
    /// # Errors
    /// `Argument` if it fits templates in several namespaces.
    pub fn instance(&self, asked: &str) -> Result<Option<String>> {
        let Some((template, arguments)) = asked.split_once('<') else { return Ok(None) };
        let template = names::try_find(template, &self.templates)?.unwrap_or(template);
        Ok(names::instance(&format!("{template}<{arguments}")))
    }

    fn unknown() -> Self {
        Self { incomplete: true, prints: true, ..Self::default() }
    }

    fn add(&mut self, key: &str, parameters: Option<Vec<Parameter>>) -> &mut ListedKernel {
        let new = || ListedKernel { parameters: parameters.clone(), ..ListedKernel::default() };
        let known = self.kernels.entry(key.into()).or_insert_with(new);
        // Overloads, or the branches of an `#if`.
        if known.parameters != parameters {
            known.parameters = None;
        }
        known
    }
}
