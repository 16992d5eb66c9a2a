//! The declarations, as the machine's C++ compiler takes them.

use std::io::Write;
use std::process::{Command, Stdio};

use unibuf_image::{names, signature};

use crate::shown;

const KERNELS: &str = include_str!("kernels.cu");

/// The symbols that `source` defines.
fn compile(source: &str, standard: &str) -> Vec<String> {
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()))
        .args([
            "-xc++",
            "-S",
            "-o-",
            "-",
            "-Werror",
            "-D__global__=__attribute__((used))",
            standard,
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("there is a C++ compiler");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success());
    let assembly = String::from_utf8(output.stdout).unwrap();
    let labels = assembly.lines().filter_map(|line| Some(line.split_once(':')?.0));
    labels.filter(|label| !label.starts_with(['.', '\t', '#'])).map(Into::into).collect()
}

#[test]
fn the_compiler_tells_the_parameters_of_every_kind_of_kernel() {
    let symbols = compile(KERNELS, "-std=c++11");
    for (name, expected) in [
        ("none", ""),
        ("same", "1 Integer char"),
        (
            "numbers",
            "1 Integer bool; 2 Integer unsigned short; 8 Integer long long; 4 Float float; \
             8 Float double; 4 Integer Plain; 1 Integer Small",
        ),
        (
            "pointers",
            "8 To4 float const*; 8 To1 void*; 8 To1 Hidden*; 8 To16 Wide volatile*; 8 To4 int&",
        ),
        (
            "tables",
            "8 Table8 float const* const*; 8 Table8 float* __restrict__*; 8 To2 short (*) [3]; \
             8 To1 void (*)(int, int)",
        ),
        ("structs", "32 Struct Wide; 4 Struct Either; 6 Struct Array<Array<char, 3>, 2>"),
        ("over(int*)", "8 To4 int*"),
        ("over(float)", "4 Float float"),
        ("hidden", "8 To1 Small*"),
        ("instance", "16 Struct Array<double, 2>; 8 To8 double*"),
        ("pack<int, float*>", "4 Integer int; 8 To4 float*"),
        ("chosen<2>", "4 Integer int"),
        ("twin<short>", "2 Integer short; 2 Integer short"),
    ] {
        let address = signature::address_of(names::find(name, &symbols).unwrap()).unwrap();
        let marker = signature::marker_of(&address);
        let source = format!("{KERNELS}{}void (*kept)() = {marker};", signature::DECLARATIONS);
        for standard in ["-std=c++11", "-std=c++20"] {
            let found = compile(&source, standard).iter().find_map(|s| signature::parameters(s));
            assert_eq!(shown(&found.unwrap()).join("; "), expected, "{address}");
        }
    }
}
