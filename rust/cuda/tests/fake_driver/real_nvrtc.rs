//! Source as people write it, with a real NVRTC and no GPU:
//! `cargo test -p unibuf-cuda --test fake_driver -- --ignored`.
//!
//! The fake driver gives every kernel one parameter of eight bytes, so these kernels have one.

use unibuf_core::ErrorKind::{Argument, Kernel};
use unibuf_core::backend::Module;
use unibuf_cuda::{check_source, open};

use crate::fakes::{FakeDriver, assert_fails};

const SEVEN: &str = "namespace n { template <class T> __global__ void seven(T *x) { *x = 7; } }\n";

fn install() -> FakeDriver {
    let driver = FakeDriver::install(&[]);
    driver.use_real_nvrtc();
    driver
}

fn compile(source: &str, options: &[&str]) -> Box<dyn Module> {
    let options: Vec<_> = options.iter().map(|option| option.to_string()).collect();
    open(0).unwrap().compile(source, &options).unwrap()
}

#[track_caller]
fn assert_types(module: &dyn Module, expected: &[(&str, &str)]) {
    for (name, type_name) in expected {
        let kernel = module.kernel(name).unwrap();
        assert_eq!(
            kernel.parameters().unwrap()[0].type_name.as_deref(),
            Some(*type_name),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn kernels_of_every_kind_have_their_types_and_keep_them_in_an_image() {
    let _driver = install();
    let source = r#"
        typedef REAL Real;
        __global__ void plain(Real x) {}
        namespace a { extern "C" __global__ void c(const float4 *x) {} }
        namespace { static __global__ void hidden(long long x) {} }
        __global__ void over(int *x) {}
        __global__ void over(double x) {}
        __global__ void mixed(char *x) {}
        template <class T> __global__ void mixed(T *x, T *y) {}
        #define KERNEL(name) __global__ void name(short *x) {}
        KERNEL(made)"#;
    let module = compile(source, &["-DREAL=double"]);
    let saved = open(0).unwrap().load_module(&module.image().unwrap()).unwrap();
    for module in [module, saved] {
        assert_types(
            &*module,
            &[
                ("plain", "double"),
                ("_Z5plaind", "double"),
                ("c", "float4 const*"),
                ("hidden", "long long"),
                ("over(int *)", "int*"),
                ("over(double)", "double"),
                ("mixed", "char*"),
                ("made", "short*"),
            ],
        );
        assert_fails(module.kernel("over"), Argument, "over(double), over(int*)");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn a_kernel_that_cannot_be_described_has_the_types_of_its_ptx() {
    let _driver = install();
    let source = r#"
        #define KERNEL namespace a { extern "C" __global__ void lost(double x) {} }
        KERNEL
        __global__ void over(int *x) {}
        __global__ void over(double x) {}"#;
    assert_types(&*compile(source, &[]), &[("lost", ".f64"), ("over(int*)", "int*")]);
    assert_types(&*compile("__global__ void k(double x) {}", &["-std=c++03"]), &[("k", ".f64")]);
}

#[test]
#[ignore = "needs NVRTC"]
fn an_instance_is_built_when_asked_for_and_is_then_in_the_image() {
    let _driver = install();
    let module = compile(&format!("typedef short Small; constexpr int N = 3; {SEVEN}"), &[]);
    let asked = [("seven<int>", "int*"), ("n::seven< int >", "int*"), ("seven<Small>", "short*")];
    assert_types(&*module, &asked);
    assert_fails(module.kernel("seven"), Argument, "It has: n::seven<...>.");
    assert_fails(module.kernel("seven<Large>"), Argument, "\"Large\" is undefined");
    assert_fails(module.kernel("seven<void>"), Argument, "kernel.cu(1)");

    let saved = open(0).unwrap().load_module(&module.image().unwrap()).unwrap();
    assert_types(&*saved, &asked);
    assert_fails(saved.kernel("seven<float>"), Argument, "It has: n::seven<int>, n::seven<short>.");
}

#[test]
#[ignore = "needs NVRTC"]
fn beside_a_variable_only_the_sources_own_instances_are_found() {
    let _driver = install();
    let source = format!(
        "typedef int Word; namespace {{ __device__ int count; }} {SEVEN}
        __global__ void counts(int *x) {{ *x = ++count; }}"
    );
    let advice = "template __global__ void n::seven<int>(int*);";
    assert_fails(compile(&source, &[]).kernel("seven<Word>"), Argument, advice);
    let module = compile(&(source + advice), &[]);
    assert_types(&*module, &[("seven", "int*"), ("seven<int>", "int*"), ("seven<Word>", "int*")]);
    assert!(!module.global("count").unwrap().constant);
}

#[test]
#[ignore = "needs NVRTC"]
fn warnings_are_told_once_and_errors_are_only_the_users() {
    let _driver = install();
    let source = "__global__ void k(int *x) { int first; }
        template <class T> __global__ void t(T *x) { int second; }";
    let module = compile(source, &[]);
    let first = module.take_warnings();
    assert!(first.starts_with("kernel.cu(1): warning") && first.contains("\"first\""), "{first}");
    module.kernel("t<int>").unwrap();
    let second = module.take_warnings();
    assert!(second.contains("\"second\"") && !second.contains("\"first\""), "{second}");
    assert_eq!(module.take_warnings(), "");

    let error = open(0).unwrap().compile("__global__ void k(int *x) {", &[]).err().unwrap();
    assert!(error.kind() == Kernel && !error.message().contains("unibuf"), "{error}");
}

#[test]
#[ignore = "needs NVRTC"]
fn the_c_headers_are_supplied_but_never_in_place_of_the_users() {
    let driver = install();
    let all = unibuf_image::C_HEADERS.iter().map(|(name, _)| format!("#include <{name}>\r\n"));
    let source = format!("\u{feff}{}__global__ void k(uint32_t *x) {{}}", all.collect::<String>());
    let module = compile(&source, &[]);
    assert_types(&*module, &[("k", "unsigned int*")]);
    assert_eq!(module.take_warnings(), "");

    let own = driver.path("own");
    std::fs::create_dir(&own).unwrap();
    std::fs::write(own.join("math.h"), "typedef short Own;").unwrap();
    std::fs::write(own.join("outer.h"), "#include \"math.h\"").unwrap();
    let (own, kernel) = (own.to_str().unwrap(), "\n__global__ void k(Own *x) {}");
    let source = format!("#include <stdint.h>\n#include <math.h>{kernel}");
    for options in [&[&*format!("-I{own}")][..], &["-I", own], &[&format!("--include-path={own}")]]
    {
        assert_types(&*compile(&source, options), &[("k", "short*")]);
    }
    assert_types(
        &*compile(&format!("#include \"{own}/outer.h\"{kernel}"), &[]),
        &[("k", "short*")],
    );
}

#[test]
#[ignore = "needs NVRTC, and CUDA's C++ headers"]
fn the_c_headers_go_with_cudas_own_in_silence() {
    let _driver = install();
    let headers = ["cuda_runtime.h", "cmath", "cfloat", "climits", "cstdint", "cuda_fp16.h"];
    let headers = headers.iter().chain(&["cooperative_groups.h", "cuda/std/limits"]);
    let source: String = headers.map(|name| format!("#include <{name}>\n")).collect();
    let module = compile(&(source + SEVEN), &[]);
    assert_types(&*module, &[("seven<__half>", "__half*")]);
    assert_eq!(module.take_warnings(), "");
}

#[test]
#[ignore = "needs NVRTC"]
fn source_is_judged_with_no_driver() {
    let driver = install();
    driver.fail("*", 100);
    let check = |source, option: &str| check_source(source, &[option.into()], (9, 0));
    let sound = "#include <stdint.h>\nstatic_assert(__CUDA_ARCH__ == N, \"\");";
    assert_eq!(check(sound, "-DN=900"), Ok(Some(String::new())));
    assert_fails(check(sound, "-DN=800"), Kernel, "kernel.cu(2)");
    assert_fails(check(sound, "--nonsense"), Argument, "--nonsense");
    assert_fails(check("void host() {}", "-DN"), Kernel, "host function");
    assert!(check("#warning mind\n", "-DN").unwrap().unwrap().contains("mind"));
}
