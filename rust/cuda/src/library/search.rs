//! Where a library is sought, and what is said when it is not found.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use unibuf_core::{Error, ErrorKind, Result};

use super::Library;

/// The CUDA versions that serve, newest first.
const MAJORS: [u32; 2] = [13, 12];

/// Where a toolkit keeps its shared libraries.
const TOOLKIT_FOLDERS: &[&str] =
    if cfg!(windows) { &["bin\\x64", "bin"] } else { &["lib64", "lib"] };

/// The CUDA toolkits that may be installed, most wanted first.
pub(crate) fn toolkit_roots() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os);
    let usual = cfg!(unix).then(|| "/usr/local/cuda".into());
    named.chain(usual).filter(|root| !root.is_empty()).map(PathBuf::from).collect()
}

/// One of the libraries.
pub(crate) struct Sought {
    /// What people call it.
    pub(crate) title: &'static str,
    /// The middle of its setting's name.
    pub(crate) setting: &'static str,
    /// Its file's name in a major version of CUDA.
    pub(crate) file_name: fn(u32) -> String,
    /// Turns its file's name into that of a library that it links, which the loader might not find
    /// beside it, or might take from another installation.
    pub(crate) companion: Option<fn(&str) -> String>,
    /// How to get it.
    pub(crate) remedy: &'static str,
    /// The kind of error when there is no such file anywhere.
    pub(crate) when_missing: ErrorKind,
}

impl Sought {
    /// The files to try, in order. A bare name stands for the system's loader path.
    pub(crate) fn candidates(
        &self,
        setting: Option<&Path>,
        toolkits: &[PathBuf],
        driver_major: Option<u32>,
    ) -> Vec<PathBuf> {
        // Absolute, so that the loader does not take a relative name for one to search for.
        let setting = setting.map(|path| std::path::absolute(path).unwrap_or(path.into()));
        let folders: Vec<PathBuf> = match setting {
            Some(folder) if folder.is_dir() => vec![folder],
            Some(file) => return vec![file],
            None => toolkits
                .iter()
                .flat_map(|root| TOOLKIT_FOLDERS.iter().map(|folder| root.join(folder)))
                .chain([PathBuf::new()])
                .collect(),
        };
        let (supported, too_new): (Vec<u32>, Vec<u32>) =
            MAJORS.iter().partition(|&&major| driver_major.is_none_or(|driver| major <= driver));
        let mut files = Vec::new();
        for majors in [supported, too_new] {
            for folder in &folders {
                for file in majors.iter().map(|&major| folder.join((self.file_name)(major))) {
                    if !files.contains(&file) {
                        files.push(file);
                    }
                }
            }
        }
        files
    }

    /// Takes the first candidate that loads and that `bind` accepts.
    pub(crate) fn load<T>(
        &self,
        candidates: &[PathBuf],
        bind: impl Fn(&Library) -> std::result::Result<T, String>,
    ) -> Result<T> {
        let mut kind = self.when_missing;
        let mut tried = String::new();
        for file in candidates {
            let why = match self.open(file).map(|opened| bind(&opened?)) {
                Some(Ok(bound)) => return Ok(bound),
                Some(Err(why)) => {
                    kind = ErrorKind::Unavailable;
                    why
                }
                None => "not found".to_owned(),
            };
            let place = if is_bare(file) { " on the system's library path" } else { "" };
            let _ = write!(tried, "\n  {}{place}: {why}", file.display());
        }
        let Self { title, setting, remedy, .. } = self;
        let variable = setting.to_uppercase();
        let message = format!(
            "{title} cannot be loaded. {remedy}, or set the property unibuf.{setting}.path or the \
             variable UNIBUF_{variable}_PATH to its file or folder, which is then the only place \
             tried. Tried:{tried}"
        );
        Err(Error::new(kind, message))
    }

    /// Opens a candidate, or gives `None` if there is no such file.
    fn open(&self, file: &Path) -> Option<std::result::Result<Library, String>> {
        let name = file.file_name()?.to_string_lossy();
        if is_bare(file) {
            return match Library::open(file) {
                Err(why) if means_not_found(&why, &name) => None,
                opened => Some(opened),
            };
        }
        if !file.exists() {
            return None;
        }
        if let Some(companion) = self.companion {
            // If the companion is needed and cannot be had, opening the library itself says so.
            let _ = Library::open(&file.with_file_name(companion(&name)));
        }
        Some(Library::open(file))
    }
}

fn is_bare(file: &Path) -> bool {
    file.parent() == Some(Path::new(""))
}

/// Tells a library that is not there from one that is broken. Loaders give only text, which may be
/// translated, but they blame the bare name only when they found no file.
fn means_not_found(why: &str, name: &str) -> bool {
    let glibc = why.starts_with(&format!("{name}:"));
    let musl = why.contains(&format!("library {name}:"));
    let windows = why.contains("os error 126");
    glibc || musl || windows || cfg!(target_os = "macos")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    const SAMPLE: Sought = Sought {
        title: "Sample",
        setting: "sample",
        file_name: |major| format!("libsample.so.{major}"),
        companion: None,
        remedy: "Install it",
        when_missing: ErrorKind::Absent,
    };

    fn order(setting: Option<&Path>, driver: u32) -> Vec<String> {
        let files = SAMPLE.candidates(setting, &["/kit".into(), "/kit".into()], Some(driver));
        files.iter().map(|file| file.display().to_string().replace("libsample.so.", "")).collect()
    }

    #[test]
    fn the_toolkit_comes_before_the_system() {
        let expected = ["/kit/lib64/13", "/kit/lib64/12", "/kit/lib/13", "/kit/lib/12", "13", "12"];
        assert_eq!(order(None, 13), expected);
    }

    #[test]
    fn a_version_newer_than_the_driver_comes_last() {
        let expected = ["/kit/lib64/12", "/kit/lib/12", "12", "/kit/lib64/13", "/kit/lib/13", "13"];
        assert_eq!(order(None, 12), expected);
    }

    #[test]
    fn a_setting_is_the_only_place_tried() {
        assert_eq!(order(Some(Path::new("/")), 13), ["/13", "/12"]);
        assert_eq!(order(Some(Path::new("/no/such.so")), 13), ["/no/such.so"]);
        assert!(order(Some(Path::new("relative.so")), 13)[0].starts_with('/'));
    }

    #[test]
    fn a_missing_library_names_every_place_and_the_setting() {
        let candidates = SAMPLE.candidates(None, &["/kit".into()], None);
        let error = SAMPLE.load(&candidates, |_| Ok(())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Absent);
        let places = candidates.iter().map(|file| file.to_str().unwrap());
        for part in places.chain(["Sample", "unibuf.sample.path", "UNIBUF_SAMPLE_PATH"]) {
            assert!(error.message().contains(part), "{error}");
        }
    }

    #[test]
    fn a_file_that_does_not_load_is_broken_not_absent() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = SAMPLE.load(&[file.path().into()], |_| Ok(())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
    }

    #[test]
    fn the_search_goes_on_past_a_broken_file() {
        let broken = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(SAMPLE.load(&[broken.path().into(), "libm.so.6".into()], |_| Ok(7)), Ok(7));
    }
}
