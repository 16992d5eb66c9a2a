use unibuf_core::backend::*;
use unibuf_core::{Bytes, ErrorKind};

use super::rig::*;

const SEVEN: &str = "
#include <stdint.h>
namespace n { template <class T, int N = 7> __global__ void seven(T *x) { *x = N; } }
__global__ void over(int *x) { *x = 1; }
__global__ void over(float *x, float y) { *x = y; }
namespace { __global__ void hidden(int *x) { *x = 2; } }";

const TAPS: &str = "
__constant__ int taps[3];
namespace n { static __device__ int calls = 10; }
__global__ void sum(int *x) { *x = taps[0] + taps[1] + taps[2] + n::calls++; }";

/// What a kernel stores through its one parameter.
fn stored(rig: &Rig, module: &dyn Module, name: &str) -> i32 {
    let (kernel, out) = (module.kernel(name).unwrap(), rig.mapped(&[0]));
    let region = Argument::Region { at: out.device_address(), size: Bytes(4), writes: true };
    rig.run(launch(&kernel, Bytes(0), vec![region]));
    read::<i32, 1>(&*out)[0]
}

#[test]
#[ignore = "needs a GPU"]
fn kernels_and_instances_run_by_their_names_from_source_and_from_its_image() {
    let rig = Rig::open();
    let check = |module: &dyn Module| {
        let names = ["seven<int>", "n::seven<uint32_t, 8>", "over(int*)", "_Z4overPi", "hidden"];
        assert_eq!(names.map(|name| stored(&rig, module, name)), [7, 8, 1, 1, 2]);
        let over = module.kernel("over(float*, float)").unwrap();
        let kinds: Vec<_> = over.parameters().unwrap().iter().map(|each| each.kind).collect();
        let pointer = ParameterKind::Pointer { alignment: 4, to_pointers: false };
        assert_eq!(kinds, [pointer, ParameterKind::Float]);
    };
    let module = rig.card.compile(SEVEN, &[]).unwrap();
    check(&*module);
    check(&*rig.card.load_module(&module.image().unwrap()).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn variables_are_written_and_read_and_an_image_starts_afresh() {
    let rig = Rig::open();
    let check = |module: &dyn Module| {
        let (taps, calls) = (module.global("taps").unwrap(), module.global("calls").unwrap());
        assert_eq!(
            [(taps.size.0, taps.constant), (calls.size.0, calls.constant)],
            [(12, true), (4, false)]
        );
        assert_eq!(module.global("n::calls"), Ok(calls));
        assert_refused(module.global("sum"), ErrorKind::Argument, "It has: n::calls, taps.");
        let values = rig.mapped(&[1, 2, 3]);
        rig.run(copy(values.device_address(), taps.at, 12));
        assert_eq!(stored(&rig, module, "sum"), 16);
        rig.run(copy(calls.at, values.device_address(), 4));
        assert_holds(&*values, [11]);
    };
    let module = rig.card.compile(TAPS, &[]).unwrap();
    check(&*module);
    check(&*rig.card.load_module(&module.image().unwrap()).unwrap());
}

#[test]
#[ignore = "needs a GPU, and nvcc"]
fn a_compressed_fatbin_has_its_kernels_and_its_plain_variables() {
    let (rig, folder) = (Rig::open(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("taps.cu"), TAPS).unwrap();
    let mut nvcc = std::process::Command::new("nvcc");
    nvcc.args(["-arch=native", "-fatbin", "-Xfatbin=-compress-all", "taps.cu"]);
    assert!(nvcc.current_dir(&folder).status().unwrap().success());
    let module = rig.card.load_module(&std::fs::read(folder.path().join("taps.fatbin")).unwrap());
    let module = module.unwrap();
    rig.run(fill(module.global("taps").unwrap().at, 12, Pattern::Int(2)));
    assert_eq!(stored(&rig, &*module, "sum"), 16);
    assert_refused(module.global("calls"), ErrorKind::Argument, "mangled name");
}
