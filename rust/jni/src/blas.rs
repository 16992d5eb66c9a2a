//! BLAS calls, as `dev.unibuf.Routine` lays them out.

use jni::EnvUnowned;
use jni::objects::{JClass, JLongArray};
use jni::sys::jlong;
use unibuf_core::backend::{BlasCall, Element, Matrix, Reduction, Vector};
use unibuf_core::blas::{HostReduction, Order};
use unibuf_core::{Handle, Region};

use crate::bridge::{Result, encode, encode_done, handle};
use crate::streams::stream_of;
use crate::words::{Words, with_words};

#[derive(Clone, Copy)]
enum Family {
    Dot,
    Reduce(Reduction<Region>),
    Axpy,
    Scal,
    Copy,
    Gemv,
    Gemm,
}

/// Each family with its names in `float` and `double`, in the order of `Routine.Family`.
const FAMILIES: [(Family, [&str; 2]); 10] = [
    (Family::Dot, ["sdot", "ddot"]),
    (Family::Reduce(Reduction::Nrm2), ["snrm2", "dnrm2"]),
    (Family::Reduce(Reduction::Asum), ["sasum", "dasum"]),
    (Family::Reduce(Reduction::Iamax), ["isamax", "idamax"]),
    (Family::Axpy, ["saxpy", "daxpy"]),
    (Family::Scal, ["sscal", "dscal"]),
    (Family::Copy, ["scopy", "dcopy"]),
    (Family::Gemv, ["sgemv", "dgemv"]),
    (Family::Gemm, ["sgemm", "dgemm"]),
    (Family::Gemm, ["sgemmStridedBatched", "dgemmStridedBatched"]),
];

/// In the order of `Routine.Input`.
const INPUTS: [Element; 4] = [Element::Float, Element::Double, Element::Half, Element::BFloat16];

enum Request {
    Queue(BlasCall<Region>),
    ToHost(HostReduction),
}

fn vector(words: &mut Words) -> Result<Vector<Region>> {
    Ok(Vector { at: words.region()?, inc: words.word()? })
}

fn matrix(words: &mut Words) -> Result<Matrix<Region>> {
    Ok(Matrix {
        at: words.region()?,
        transposed: words.flag()?,
        ld: words.word()?,
        stride: words.word()?,
    })
}

/// A struct's fields are evaluated as they are written here, which is the order of the words.
fn read(words: &mut Words, family: Family, input: Element) -> Result<Request> {
    let precision = input.precision();
    Ok(Request::Queue(match family {
        Family::Dot | Family::Reduce(_) => {
            let (n, x) = (words.word()?, vector(words)?);
            let reduction = match family {
                Family::Reduce(reduction) => reduction,
                _ => Reduction::Dot(vector(words)?),
            };
            if !words.flag()? {
                return Ok(Request::ToHost(HostReduction { precision, reduction, n, x }));
            }
            BlasCall::Reduce { precision, reduction, n, x, result: words.region()? }
        }
        Family::Axpy => BlasCall::Axpy {
            precision,
            n: words.word()?,
            x: vector(words)?,
            y: vector(words)?,
            alpha: words.number()?,
        },
        Family::Scal => BlasCall::Scal {
            precision,
            n: words.word()?,
            x: vector(words)?,
            alpha: words.number()?,
        },
        Family::Copy => {
            BlasCall::Copy { precision, n: words.word()?, x: vector(words)?, y: vector(words)? }
        }
        Family::Gemv => BlasCall::Gemv {
            precision,
            m: words.word()?,
            n: words.word()?,
            alpha: words.number()?,
            a: matrix(words)?,
            x: vector(words)?,
            beta: words.number()?,
            y: vector(words)?,
        },
        Family::Gemm => BlasCall::Gemm {
            input,
            m: words.word()?,
            n: words.word()?,
            k: words.word()?,
            batch: words.word()?,
            alpha: words.number()?,
            a: matrix(words)?,
            b: matrix(words)?,
            beta: words.number()?,
            c: matrix(words)?,
        },
    }))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_blas<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    stream: jlong,
    words: JLongArray<'a>,
    ticket: jlong,
) -> jlong {
    with_words(env, class, &words, |mut words| {
        let ((family, [single, double]), input) =
            (words.choice(&FAMILIES)?, words.choice(&INPUTS)?);
        let order = words.choice(&[Order::ColumnMajor, Order::RowMajor])?;
        let name = match input {
            Element::Float => single,
            Element::Double => double,
            Element::Half | Element::BFloat16 => "sgemmEx",
        };
        let (stream, ticket) = (stream_of(stream), handle(ticket));
        match read(&mut words, family, input)? {
            Request::Queue(call) => encode_done(stream.blas(name, call, order, ticket)),
            Request::ToHost(call) => encode(stream.reduce(name, call, ticket).map(Handle::bits)),
        }
    })
}
