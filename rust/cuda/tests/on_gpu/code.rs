use unibuf_core::backend::*;
use unibuf_core::{Bytes, ErrorKind};

use super::rig::*;

const SUM: &str = r#"
#include <cuda_fp16.h>
struct Triple { int a, b, c; };
extern "C" __global__ void sum(char c, float* out, Triple t, int last) {
  extern __shared__ volatile char dynamic[];
  __shared__ volatile int fixed[256];
  dynamic[last] = c;
  fixed[c] = t.a + t.b + t.c;
  *out = __half2float(__int2half_rn(dynamic[last] + fixed[c]));
}
__global__ void mangled() {}"#;

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_takes_every_kind_of_argument_and_all_its_shared_memory() {
    let rig = Rig::open();
    let (kernel, out) = (rig.kernel(SUM, "sum"), rig.mapped(&[0f32]));
    assert_eq!(kernel.require_runnable(), Ok(()));
    let sizes: Vec<_> = kernel.parameters().unwrap().iter().map(|each| each.size.0).collect();
    assert_eq!(sizes, [1, 8, 12, 4]);
    assert_eq!(kernel.max_threads_per_block(), 1024);
    let shared = kernel.max_shared_memory();
    assert!(shared > Bytes(48 << 10) || rig.card.capabilities().compute_capability.0 < 7);
    let arguments = vec![
        Argument::Scalar { bytes: 4u64.to_le_bytes(), size: 1 },
        Argument::Region { at: out.device_address(), size: Bytes(4), writes: true },
        Argument::Struct([10i32, 20, 30].map(i32::to_ne_bytes).concat().into()),
        Argument::Scalar { bytes: (shared.0 - 1).to_le_bytes(), size: 4 },
    ];
    rig.run(launch(&kernel, shared, arguments.clone()));
    assert_holds(&*out, [64f32]);

    let too_much = launch(&kernel, Bytes(shared.0 + 1), arguments);
    assert_refused(rig.queue.enqueue(&too_much), ErrorKind::Driver, "cuLaunchKernel");
}

#[test]
#[ignore = "needs a GPU"]
fn ptx_and_fatbins_load_and_run() {
    let rig = Rig::open();
    for image in [&include_bytes!("../data/nop.ptx")[..], include_bytes!("../data/nop.fatbin")] {
        let kernel = rig.card.load_module(image).unwrap().kernel("nop").unwrap();
        assert_eq!(kernel.parameters(), Some(&[][..]));
        rig.run(launch(&kernel, Bytes(0), Vec::new()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn bad_code_is_refused_with_its_cause() {
    let rig = Rig::open();
    let card = &rig.card;
    assert_refused(card.compile("int x = nonsense;", &[]), ErrorKind::Kernel, "nonsense");
    assert_refused(card.compile("\0", &[]), ErrorKind::Argument, "NUL");
    for option in ["--nonsense", "-arch=compute_80"] {
        assert_refused(card.compile(SUM, &[option.into()]), ErrorKind::Argument, option);
    }

    let cubin = card.compile(SUM, &[]).unwrap().image().unwrap();
    assert_refused(card.load_module(&cubin[..cubin.len() / 2]), ErrorKind::Kernel, "cut short");
    let ptx = include_str!("../data/nop.ptx").replace("ret", "nonsense");
    assert_refused(card.load_module(ptx.as_bytes()), ErrorKind::Kernel, "nonsense");

    let module = card.load_module(&cubin).unwrap();
    assert_refused(module.kernel("a\0b"), ErrorKind::Argument, "It has: mangled, sum.");
}
