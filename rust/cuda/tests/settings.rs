//! What the user is told when a setting leads nowhere. These need no GPU.

use std::path::Path;

use parking_lot::{Mutex, MutexGuard};
use unibuf_core::ErrorKind;
use unibuf_cuda::{Paths, check_source, cublas, devices, driver, nvrtc, open, set_paths};

/// Points every setting at `path`, while the guard keeps other tests out.
fn point_at(path: &Path) -> MutexGuard<'static, ()> {
    static SETTINGS: Mutex<()> = Mutex::new(());
    let guard = SETTINGS.lock();
    let path = Some(path.to_owned());
    set_paths(Paths { driver: path.clone(), cublas: path.clone(), nvrtc: path });
    guard
}

#[test]
fn no_driver_is_absent_with_the_same_message_each_time() {
    let empty = tempfile::tempdir().unwrap();
    let _settings = point_at(empty.path());
    let error = open(0).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Absent);
    assert!(error.message().contains("unibuf.driver.path"), "{error}");
    for again in [open(0).err(), devices().err(), driver().err()] {
        assert_eq!(again.as_ref(), Some(&error));
    }
}

#[test]
fn a_driver_that_does_not_load_is_unavailable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let _settings = point_at(file.path());
    assert_eq!(open(0).err().unwrap().kind(), ErrorKind::Unavailable);
}

#[test]
fn a_missing_library_is_named_with_its_place_and_setting() {
    let empty = tempfile::tempdir().unwrap();
    let _settings = point_at(empty.path());
    for (result, setting) in [(cublas(0), "UNIBUF_CUBLAS_PATH"), (nvrtc(0), "UNIBUF_NVRTC_PATH")] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.message().contains(setting), "{error}");
        assert!(error.message().contains(empty.path().to_str().unwrap()), "{error}");
    }
}

#[test]
fn with_no_nvrtc_source_gets_no_verdict() {
    let empty = tempfile::tempdir().unwrap();
    let _settings = point_at(empty.path());
    assert_eq!(check_source("not C", &[], (9, 0)), Ok(None));
}
