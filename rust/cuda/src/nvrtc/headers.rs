//! Where CUDA's headers, such as `cuda_fp16.h`, are found, and which C headers unibuf supplies.

use std::path::{Path, PathBuf};

use unibuf_core::{Result, error};
use unibuf_image::C_HEADERS;

use crate::library::toolkit_roots;

/// The include folders of the installation that the NVRTC in `file` belongs to, since they match it,
/// or else those of a toolkit.
pub(super) fn installed(file: &Path) -> Vec<PathBuf> {
    // conda links its libraries into `targets`, and Debian's `/lib` leads to `/usr/lib`. But some
    // Python installers link each file into a cache, so the unresolved path counts too.
    let resolved = if cfg!(unix) { file.canonicalize().ok() } else { None };
    let files = resolved.as_deref().into_iter().chain([file]);
    let above = files.flat_map(|file| file.ancestors().skip(2).take(2));
    // CUDA 12's Python wheels keep the headers in packages of their own.
    let own = above.filter(|root| root.is_absolute());
    let own = own.flat_map(|root| [root.to_owned(), root.join("cuda_runtime")]);
    let mut roots = own.chain(toolkit_roots());
    let Some(root) = roots.find(|root| root.join("include/cuda_fp16.h").is_file()) else {
        return Vec::new();
    };
    let mut folders = Vec::from(with_cccl(root.join("include")));
    if root.ends_with("cuda_runtime") {
        let wheels = ["cuda_cccl", "cuda_nvcc"];
        folders.extend(wheels.map(|wheel| root.with_file_name(wheel).join("include")));
    }
    // conda on Windows keeps the C++ standard library apart.
    folders.extend(with_cccl(root.join("include/targets/x64")));
    folders.retain(|folder| folder.is_dir());
    folders
}

/// The C headers that none of the folders in the user's `options` has.
pub(super) fn of_c_beside(options: &[String]) -> Vec<(&'static str, &'static str)> {
    let mut options = options.iter().map(|option| option.trim());
    let mut folders = Vec::new();
    while let Some(option) = options.next() {
        match ["-I", "--include-path"].iter().find_map(|start| option.strip_prefix(start)) {
            Some("") => folders.extend(options.next()),
            folder => folders.extend(folder.map(|folder| folder.trim_start_matches(['=', ' ']))),
        }
    }
    let is_users = |name: &str| folders.iter().any(|folder| Path::new(folder).join(name).is_file());
    C_HEADERS.iter().copied().filter(|(name, _)| !is_users(name)).collect()
}

/// CUDA 13 moved the C++ standard library's headers into a folder of their own.
pub(super) fn with_cccl(include: PathBuf) -> [PathBuf; 2] {
    [include.join("cccl"), include]
}

/// Where the headers that an NVRTC of this `version` carries are unpacked. It is the user's own
/// cache, because whoever can change a header can change a kernel.
pub(super) fn cache_folder(version: &str) -> Result<PathBuf> {
    let named = std::env::var_os(CACHE_VARIABLE).map(PathBuf::from);
    let in_home = std::env::home_dir().map(|home| home.join(".cache"));
    let cache = named.into_iter().chain(in_home).find(|folder| folder.is_absolute());
    let cache = cache.ok_or_else(|| error!(Unavailable, "this user has no home folder"))?;
    Ok(cache.join("unibuf").join(format!("nvrtc-{version}-headers")))
}

pub(super) const CACHE_VARIABLE: &str =
    if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" };
