//! Java's arrays of numbers, whichever their type.

use std::mem::MaybeUninit;

use jni::objects::JObject;
use jni::sys::{JNIEnv, jobject};
use unibuf_core::error;

use super::description::{Described, JavaType};
use super::values::FromJava;
use super::{Jvm, Result, choices};

#[derive(Clone, Copy)]
pub enum Element {
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
}

choices! {
    /// The type of an array's elements.
    ArrayElement = Element { Byte, Short, Int, Long, Float, Double }
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Short => 2,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double => 8,
        }
    }
}

/// An array that the running native method was given. It must not outlive that call.
pub struct JavaArray {
    env: *mut JNIEnv,
    array: jobject,
}

impl Described for JavaArray {
    const JAVA: JavaType = JavaType::Named("Object");
}

impl FromJava for JavaArray {
    type Raw<'a> = JObject<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JObject<'a>) -> Result<Self> {
        Self::new(jvm, &raw)
    }
}

/// Calls the one of JNI's six functions that is for `$element`, on the array's first elements.
macro_rules! for_element {
    ($array:ident, $element:ident, $bytes:expr, $size:expr, $($case:ident: $function:ident),*) => {{
        let (env, count) = ($array.env, ($size / $element.size()) as i32);
        match $element {
            $(Element::$case => ((**env).v1_1.$function)(env, $array.array, 0, count, $bytes.cast()),)*
        }
    }};
}

/// These go around the `jni` crate's `Env`, at a third of its cost.
impl JavaArray {
    #[inline]
    pub fn new(jvm: &Jvm<'_>, array: &JObject<'_>) -> Result<Self> {
        if array.is_null() {
            return Err(error!(Argument, "a native call has no array.").into());
        }
        Ok(Self { env: jvm.as_raw(), array: array.as_raw() })
    }

    /// Fills `words` from the array's start.
    ///
    /// # Safety
    ///
    /// It must be a `long[]` that has enough of them.
    #[inline]
    pub unsafe fn read_longs(&self, words: &mut [i64]) {
        let (env, count) = (self.env, words.len() as i32);
        // SAFETY: as in `read`.
        unsafe { ((**env).v1_1.GetLongArrayRegion)(env, self.array, 0, count, words.as_mut_ptr()) };
    }

    /// Fills `bytes`, which hold whole elements, from the array's start.
    ///
    /// # Safety
    ///
    /// The array must have elements of this type, and enough of them. `bytes` must be aligned for them.
    pub unsafe fn read(&self, element: Element, bytes: &mut [MaybeUninit<u8>]) {
        // SAFETY: the environment and the array are this call's, and the caller vouches for the rest.
        unsafe {
            for_element!(self, element, bytes.as_mut_ptr(), bytes.len(),
                Byte: GetByteArrayRegion, Short: GetShortArrayRegion, Int: GetIntArrayRegion,
                Long: GetLongArrayRegion, Float: GetFloatArrayRegion, Double: GetDoubleArrayRegion);
        }
    }

    /// The reverse of [`read`](Self::read).
    ///
    /// # Safety
    ///
    /// The same, and `bytes` must all have values.
    pub unsafe fn write(&self, element: Element, bytes: &[MaybeUninit<u8>]) {
        // SAFETY: as in `read`.
        unsafe {
            for_element!(self, element, bytes.as_ptr(), bytes.len(),
                Byte: SetByteArrayRegion, Short: SetShortArrayRegion, Int: SetIntArrayRegion,
                Long: SetLongArrayRegion, Float: SetFloatArrayRegion, Double: SetDoubleArrayRegion);
        }
    }
}
