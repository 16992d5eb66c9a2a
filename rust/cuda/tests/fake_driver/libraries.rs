//! Which cuBLAS and NVRTC are taken for a card, and where they and their headers are found.

use std::os::unix::fs::symlink;
use std::path::Path;

use unibuf_core::ErrorKind::{Kernel, Unavailable, Unsupported};
use unibuf_core::Result;
use unibuf_cuda::{cublas, nvrtc, open};

use crate::fakes::{FakeDriver, assert_fails};

/// What the real ones answer.
const KNOWN_TO_12_8: &str = "50,52,53,60,61,62,70,72,75,80,86,87,89,90,100,101,120";
const KNOWN_TO_13_0: &str = "75,80,86,87,88,89,90,100,103,110,120,121";

fn add_cuda_12(driver: &FakeDriver) {
    driver.add_cublas("", 12);
    driver.add_nvrtc("", (12, 8), KNOWN_TO_12_8);
}

fn add_cuda_13(driver: &FakeDriver) {
    driver.add_cublas("", 13);
    driver.add_nvrtc("", (13, 0), KNOWN_TO_13_0);
}

/// The fake's image, which starts with its version and its options.
fn compile(ordinal: u32, source: &str, options: &[String]) -> Result<String> {
    Ok(String::from_utf8(open(ordinal)?.compile(source, options)?.image()?).unwrap())
}

fn create(file: &Path) {
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, "").unwrap();
}

#[test]
fn each_card_gets_the_newest_libraries_that_still_support_it() {
    let driver = FakeDriver::install(&["DEVICES=2", "SM=70,75"]);
    add_cuda_13(&driver);
    assert_fails(open(0).unwrap().require_blas(), Unavailable, "has dropped this card, sm_70");
    assert_fails(compile(0, "", &[]), Unsupported, "13.0 cannot compile for this card, sm_70");
    add_cuda_12(&driver);
    for (ordinal, blas, compiler) in [(0, "12.0.0", "12.8"), (1, "13.0.0", "13.0")] {
        assert_eq!(open(ordinal).unwrap().require_blas(), Ok(()));
        assert_eq!([cublas, nvrtc].map(|find| find(ordinal).unwrap().version), [blas, compiler]);
        assert!(compile(ordinal, "", &[]).unwrap().starts_with(&format!(".version {compiler}")));
    }
}

#[test]
fn libraries_newer_than_the_driver_are_refused_even_when_named() {
    let driver = FakeDriver::install(&["VERSION=12080"]);
    add_cuda_13(&driver);
    let too_new = "it is for CUDA 13, and the driver supports only CUDA 12";
    for named in ["", "libcublas.so.13"] {
        driver.seek_libraries_in(named);
        assert_fails(cublas(0), Unavailable, too_new);
        assert_fails(open(0).unwrap().require_blas(), Unavailable, too_new);
    }
    for named in ["libnvrtc.so.13", ""] {
        driver.seek_libraries_in(named);
        assert_fails(nvrtc(0), Unavailable, too_new);
        assert_fails(compile(0, "", &[]), Unavailable, too_new);
    }
    add_cuda_12(&driver);
    assert!(compile(0, "", &[]).unwrap().starts_with(".version 12.8"));
}

#[test]
fn an_nvrtc_that_does_not_know_the_card_gives_way_to_one_that_does() {
    let driver = FakeDriver::install(&["SM=120"]);
    driver.add_nvrtc("", (12, 4), "80,90");
    driver.add_nvrtc("cu13/lib", (13, 0), KNOWN_TO_13_0);
    assert_eq!(nvrtc(0).unwrap().version, "13.0");
}

#[test]
fn a_card_that_nvrtc_does_not_know_gets_the_code_of_an_earlier_minor_revision() {
    let driver = FakeDriver::install(&["DEVICES=5", "SM=121,103,87,89,110"]);
    driver.add_nvrtc("", (12, 8), KNOWN_TO_12_8);
    // sm_101 is a Tegra's, and does not run on sm_103.
    for (ordinal, expected) in [(0, 120), (1, 100), (2, 87), (3, 89)] {
        let image = compile(ordinal, "", &[]).unwrap();
        assert!(image.contains(&format!("--gpu-architecture=sm_{expected}")), "{image}");
    }
    assert_fails(compile(4, "", &[]), Unsupported, "cannot compile for this card, sm_110");
    let chosen = compile(3, "", &["-arch=sm_80".into()]).unwrap();
    assert!(chosen.contains("sm_80") && !chosen.contains("sm_89"), "{chosen}");
}

#[test]
fn any_folder_from_site_packages_down_leads_to_the_wheels_libraries() {
    let driver = FakeDriver::install(&[]);
    driver.add_cublas("new/nvidia/cu13/lib", 13);
    driver.add_nvrtc("new/nvidia/cu13/lib", (13, 0), KNOWN_TO_13_0);
    driver.add_cublas("old/nvidia/cublas/lib", 12);
    driver.add_nvrtc("old/nvidia/cuda_nvrtc/lib", (12, 8), KNOWN_TO_12_8);
    for (find, file) in [cublas, nvrtc, cublas, nvrtc].into_iter().zip([
        "new/nvidia/cu13/lib/libcublas.so.13",
        "new/nvidia/cu13/lib/libnvrtc.so.13",
        "old/nvidia/cublas/lib/libcublas.so.12",
        "old/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
    ]) {
        for named in Path::new(file).ancestors().take(5) {
            driver.seek_libraries_in(named.to_str().unwrap());
            assert_eq!(Path::new(&find(0).unwrap().path), driver.path(file), "{named:?}");
        }
    }
}

/// Lays out an installation, and compiles with each of its headers. NVRTC is found in `sought`.
#[track_caller]
fn assert_headers_found(sought: &str, stored: &str, includes: &[&str]) {
    let driver = FakeDriver::install(&[]);
    let name = "libnvrtc.so.12";
    // Built elsewhere and moved, so that the loader first meets it by the name that is sought.
    std::fs::create_dir_all(driver.path(stored)).unwrap();
    std::fs::copy(driver.add_nvrtc("built", (12, 8), "90"), driver.path(stored).join(name))
        .unwrap();
    if sought != stored {
        std::fs::create_dir_all(driver.path(sought)).unwrap();
        symlink(driver.path(stored).join(name), driver.path(sought).join(name)).unwrap();
    }
    create(&driver.path(includes[0]).join("cuda_fp16.h"));
    driver.seek_libraries_in(sought);
    for (index, folder) in includes.iter().enumerate() {
        let source = format!("#include <only_in_{index}.h>");
        assert_fails(compile(0, &source, &[]), Kernel, "cannot open source file");
        create(&driver.path(folder).join(format!("only_in_{index}.h")));
        assert_eq!(compile(0, &source, &[]).err(), None, "{folder}");
    }
}

#[test]
fn headers_are_found_in_a_toolkit_and_in_cuda_13s_wheels() {
    assert_headers_found("cu13/lib", "cu13/lib", &["cu13/include", "cu13/include/cccl"]);
}

#[test]
fn headers_are_found_in_a_conda_environment() {
    let include = "env/targets/x86_64-linux/include";
    assert_headers_found("env/lib", "env/targets/x86_64-linux/lib", &[include]);
}

#[test]
fn headers_are_found_where_debian_puts_them() {
    assert_headers_found("lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu", &["usr/include"]);
}

#[test]
fn headers_are_found_in_cuda_12s_wheels_even_if_their_files_are_links() {
    let includes =
        ["nvidia/cuda_runtime/include", "nvidia/cuda_cccl/include", "nvidia/cuda_nvcc/include"];
    for stored in ["nvidia/cuda_nvrtc/lib", "cache/of/one/wheel"] {
        assert_headers_found("nvidia/cuda_nvrtc/lib", stored, &includes);
    }
}
