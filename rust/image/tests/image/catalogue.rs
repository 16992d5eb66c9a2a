use unibuf_core::ErrorKind::{Argument, Kernel};
use unibuf_image::{Catalogue, ListedVariable};

use crate::{assert_fails, shown};

const PTX: &str = "// .entry comment()\n.version 8.0\n.target sm_90\n\
    .const .align 4 .b8 taps[12];\n.global .attribute(.managed) .u32 folded = 3;\n\
    .visible .entry k(.param .u64 .ptr .global .align 4 a, .param .f32 b, .param .u64 d,\n\
    .param .align 8 .b8 c[24], .param .s16 e, .param .b32 f) { ld.const.u32 %r, [taps]; ret; }\n\
    .entry bare { ret; }\0";
const CUBIN: &[u8] = include_bytes!("../../../cuda/tests/data/nop.cubin");
const FATBIN: &[u8] = include_bytes!("../../../cuda/tests/data/nop.fatbin");

fn parameters(catalogue: &Catalogue, name: &str) -> Option<String> {
    Some(shown(catalogue.kernels[name].parameters.as_ref()?).join("; "))
}

#[test]
fn cuda_c_tells_its_kernels_and_the_parameters_that_are_certain() {
    let source = r#"#define WIDE int
        #include <cuda_fp16.h>
        // __global__ void line() {}
        /* __global__ void block() {} */
        template <class T> __device__ T é(T x) { printf("__global__ \" %c", '"'); return 1'000; }
        extern "C" __global__ void __launch_bounds__((256), 2)
        plain(const Pair* __restrict__ a, unsigned n, long long, double d, unsigned char c) {}
        __global__ void pointers(const float* const* a, short b[], int c[][4], void* d[]) {}
        __global__ void empty(void) {}
        __global__ void opaque(Pair pair) {}
        __global__ void defined(float x, short WIDE) {}"#;
    let found = Catalogue::of_source(source);
    assert_eq!(found.kernel_names(), ["defined", "empty", "opaque", "plain", "pointers"]);
    assert!(!found.incomplete);
    assert_eq!(
        parameters(&found, "plain").unwrap(),
        "8 To1 ?; 4 Integer unsigned int; 8 Integer long long; 8 Float double; \
         1 Integer unsigned char"
    );
    assert_eq!(
        parameters(&found, "pointers").unwrap(),
        "8 Table8 float const**; 8 To2 short*; 8 To4 ?; 8 Table8 ?"
    );
    assert_eq!(parameters(&found, "empty").unwrap(), "");
    assert_eq!((parameters(&found, "opaque"), parameters(&found, "defined")), (None, None));
    assert_eq!(Catalogue::of_source(&format!("\u{feff}{}", source.replace('\n', "\r\n"))), found);
}

#[test]
fn cuda_c_tells_namespaces_linkage_and_overloads() {
    let found = Catalogue::of_source(
        r#"using namespace other;
        namespace a::b { namespace { extern "C" { __global__ void c() { {} } } }
          extern "C" __global__ void declared(); __global__ void declared() {}
          __global__ void cpp() {}
          template <class T> __global__ void t(T*) {} }
        __global__ void over(int) {} __global__ void over(float) {}
        #ifdef SOMETIMES
        __global__ void maybe() {}
        #endif"#,
    );
    let kernels = found.kernels.iter().map(|(key, k)| (&**key, k.extern_c, k.definitions));
    assert_eq!(
        kernels.collect::<Vec<_>>(),
        [
            ("a::b::cpp", false, 1),
            ("c", true, 1),
            ("declared", true, 1),
            ("maybe", false, 0),
            ("over", false, 2)
        ]
    );
    assert_eq!(parameters(&found, "over"), None);
    assert_eq!(found.address_of("c").unwrap(), "&::a::b::c");
    assert_eq!(found.instance("t<int>"), Ok(Some("&a::b::t<int>".into())));
    assert_eq!(found.instance("cpp"), Ok(None));
    let twice = "namespace a { template <int> __global__ void t(); }".to_owned();
    let twice = Catalogue::of_source(&(twice.replace(" a ", " b ") + &twice));
    assert_fails(twice.instance("t<1>"), Argument, "a::t, b::t");
}

#[test]
fn cuda_c_may_hide_kernels() {
    for source in [
        "template <int N> __global__ void k(int n) {}",
        "#define KERNEL(name) \\\n __global__ void name(int n)\nKERNEL(other) {}",
        "#define NAME other\n__global__ void NAME(int n) {}",
        "__global__ void PASTE(ot, her)(int n) {}",
        "#include \"kernels.cuh\"",
    ] {
        let found = Catalogue::of_source(source);
        assert!(found.incomplete && found.kernels.is_empty(), "{source}");
    }
}

#[test]
fn ptx_tells_its_kernels_and_variables_unless_it_is_broken() {
    let found = Catalogue::of_image(PTX.as_bytes()).unwrap();
    assert_eq!(found.kernel_names(), ["bare", "k"]);
    assert_eq!(
        parameters(&found, "k").unwrap(),
        "8 To4 .u64; 4 Float .f32; 8 IntegerOrPointer .u64; 24 Struct ?; 2 Integer .s16; \
         4 Unknown .b32"
    );
    assert_eq!(parameters(&found, "bare").unwrap(), "");
    let variable = |name: &str, constant, used| (name.into(), ListedVariable { constant, used });
    assert_eq!(
        found.variables,
        [variable("folded", false, false), variable("taps", true, true)].into()
    );
    assert_eq!(Catalogue::of_image(format!("\u{feff}{PTX}").as_bytes()), Ok(found));
    for (image, cause) in [
        ("", "empty"),
        ("é\0", "not PTX"),
        (&PTX[..200], "cut short"),
        (&PTX[..PTX.len() - 2], "cut short"),
    ] {
        assert_fails(Catalogue::of_image(image.as_bytes()), Kernel, cause);
    }
}

#[test]
fn a_cubin_tells_all_its_kernels_and_a_fatbin_may_hide_some() {
    for (image, incomplete) in [(CUBIN, false), (FATBIN, true)] {
        let found = Catalogue::of_image(image).unwrap();
        assert_eq!((found.kernel_names(), found.incomplete), (vec!["nop"], incomplete));
    }
}

#[test]
fn an_image_may_print_if_it_names_printf_or_cannot_be_read() {
    let prints = |image: &[u8]| Catalogue::of_image(image).unwrap().prints;
    assert_eq!([PTX.as_bytes(), CUBIN, FATBIN].map(prints), [false; 3]);
    assert!(prints(b".version 7.0 .target sm_75 .extern .func vprintf();"));
    // One entry, whose eight bytes are in no form that can be read.
    let header = [&FATBIN[..8], &72u64.to_le_bytes()].concat();
    let entry = [&[2, 0, 1, 1, 64, 0, 0, 0, 8][..], &[0; 55], &[1; 8]].concat();
    assert!(prints(&[header, entry].concat()));
}

#[test]
fn a_saved_image_keeps_its_parameters_in_a_form_that_never_changes() {
    let appendix = "\nunibuf appendix\nkernel\tnop\t8 table 8 float const**\t8 pointer 16 float4*\
        \t4 integer 1 int\t8 integer-or-pointer 1 \t4 float 1 float\t6 struct 1 S\t2 unknown 1 \n\
        alias\tnop<half>\tnop\nend\n";
    let image = [CUBIN, appendix.as_bytes()].concat();
    let found = Catalogue::of_image(&image).unwrap();
    assert_eq!(
        parameters(&found, "nop").unwrap(),
        "8 Table8 float const**; 8 To16 float4*; 4 Integer int; 8 IntegerOrPointer ?; \
         4 Float float; 6 Struct S; 2 Unknown ?"
    );
    assert_eq!(found.aliases["nop<half>"], "nop");
    assert_eq!(found.appended_to(CUBIN), image);
    for length in CUBIN.len()..image.len() {
        assert_eq!(Catalogue::of_image(&image[..length]), Catalogue::of_image(CUBIN));
    }
}
