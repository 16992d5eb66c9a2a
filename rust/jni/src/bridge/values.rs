//! The types that a native method may take and return, beside choices and layouts.

use jni::objects::{JByteArray, JByteBuffer, JLongArray, JObject, JObjectArray, JString};
use jni::refs::{Global, Weak};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::{Bytes, ClaimId, DeviceAddress, GpuHandle, Handle, HostAddress, error};

use super::description::{Described, JavaType, Value};
use super::words::{self, IntoWords, Record};
use super::{Jvm, Result};

/// What the JVM passes to or from a native function.
///
/// # Safety
///
/// `NAMES` must be this type in Java and in a JNI signature, as the JVM takes that on trust.
pub unsafe trait Raw: Default {
    const NAMES: (&'static str, &'static str);
}

macro_rules! raw {
    ($($type:ty => $names:expr,)*) => {$(
        // SAFETY: the JNI specification pairs these.
        unsafe impl Raw for $type {
            const NAMES: (&'static str, &'static str) = $names;
        }
    )*};
}

raw! {
    () => ("void", "V"),
    jboolean => ("boolean", "Z"),
    jint => ("int", "I"),
    jlong => ("long", "J"),
    JByteArray<'_> => ("byte[]", "[B"),
    JLongArray<'_> => ("long[]", "[J"),
    JObject<'_> => ("Object", "Ljava/lang/Object;"),
    JString<'_> => ("String", "Ljava/lang/String;"),
    JObjectArray<'_, JString<'_>> => ("String[]", "[Ljava/lang/String;"),
    // JNI tells the address of a direct buffer of any type, though the crate names only this one.
    JByteBuffer<'_> => ("Buffer", "Ljava/nio/Buffer;"),
}

pub trait FromJava: Described + Sized {
    type Raw<'a>: Raw;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: Self::Raw<'a>) -> Result<Self>;
}

pub trait IntoJava: Described {
    type Raw<'a>: Raw;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<Self::Raw<'a>>;
}

pub const fn parameter<T: FromJava>() -> Value {
    Value { java: T::JAVA, raw: <T::Raw<'static>>::NAMES }
}

pub const fn result<T: IntoJava>() -> Value {
    Value { java: T::JAVA, raw: <T::Raw<'static>>::NAMES }
}

macro_rules! described {
    ($($type:ty => $name:literal,)*) => {$(
        impl Described for $type {
            const JAVA: JavaType = JavaType::Named($name);
        }
    )*};
}

described! {
    () => "void",
    bool => "boolean",
    i32 => "int",
    String => "String",
    Box<[String]> => "String[]",
    Box<[u8]> => "byte[]",
    Box<[i64]> => "long[]",
    BufferAddress => "Buffer",
    KeptObject => "Object",
    StandInCallback => "StandInCallback",
}

impl<T: Described> Described for Option<T> {
    const JAVA: JavaType = JavaType::Nullable(&T::JAVA);
}

/// A number or a handle, which crosses as a `long`.
pub trait Word: Copy {
    fn from_word(word: i64) -> Self;
    fn into_word(self) -> i64;
}

macro_rules! word {
    ($($number:ty),*; $($wrapper:ident),*) => {
        $(impl Word for $number {
            fn from_word(word: i64) -> Self {
                word as Self
            }

            fn into_word(self) -> i64 {
                self as i64
            }
        })*
        $(impl Word for $wrapper {
            fn from_word(word: i64) -> Self {
                Self(word as u64)
            }

            fn into_word(self) -> i64 {
                self.0 as i64
            }
        })*
    };
}

word!(i64, u64, u32, u8, usize; Bytes, ClaimId, DeviceAddress, GpuHandle, HostAddress);

impl<T> Word for Handle<T> {
    fn from_word(word: i64) -> Self {
        Self::from_bits(word as u64)
    }

    fn into_word(self) -> i64 {
        self.bits() as i64
    }
}

/// Zero is no handle.
pub fn or_zero<T>(handle: Option<Handle<T>>) -> Handle<T> {
    handle.unwrap_or(Handle::from_bits(0))
}

impl<T: Word> Described for T {
    const JAVA: JavaType = JavaType::Named("long");
}

impl<T: Word> FromJava for T {
    type Raw<'a> = jlong;

    fn from_java(_: &mut Jvm<'_>, raw: jlong) -> Result<Self> {
        Ok(Self::from_word(raw))
    }
}

impl<T: Word> IntoJava for T {
    type Raw<'a> = jlong;

    fn into_java(self, _: &mut Jvm<'_>) -> Result<jlong> {
        Ok(self.into_word())
    }
}

macro_rules! cross_unchanged {
    ($($type:ty),*) => {$(
        impl FromJava for $type {
            type Raw<'a> = Self;

            fn from_java(_: &mut Jvm<'_>, raw: Self) -> Result<Self> {
                Ok(raw)
            }
        }

        impl IntoJava for $type {
            type Raw<'a> = Self;

            fn into_java(self, _: &mut Jvm<'_>) -> Result<Self> {
                Ok(self)
            }
        }
    )*};
}

cross_unchanged!((), bool, i32);

/// An enum that `choices!` has declared.
pub trait Coded: Copy + 'static {
    const ALL: &[Self];

    /// Its position in `ALL`.
    fn code(self) -> i32;
}

#[inline]
pub fn pick<T: Copy>(all: &[T], code: usize) -> Result<T> {
    let unknown = || error!(Argument, "the native library knows no choice {code}.");
    Ok(*all.get(code).ok_or_else(unknown)?)
}

macro_rules! cross_as_code {
    ($type:ty) => {
        const _: () = {
            use $crate::bridge::values::{Coded, FromJava, IntoJava, pick};
            use $crate::bridge::words::{FromWords, IntoWords, Words};
            use $crate::bridge::{Jvm, Result};

            impl FromJava for $type {
                type Raw<'a> = i32;

                fn from_java(_: &mut Jvm<'_>, code: i32) -> Result<Self> {
                    pick(Self::ALL, code as usize)
                }
            }

            impl IntoJava for $type {
                type Raw<'a> = i32;

                fn into_java(self, _: &mut Jvm<'_>) -> Result<i32> {
                    Ok(self.code())
                }
            }

            impl FromWords for $type {
                #[inline]
                fn read(words: &mut Words<'_>) -> Result<Self> {
                    pick(Self::ALL, words.read()?)
                }
            }

            impl IntoWords for $type {
                fn write(self, words: &mut Vec<i64>) {
                    words.push(self.code().into());
                }
            }
        };
    };
}

pub(crate) use cross_as_code;

impl FromJava for String {
    type Raw<'a> = JString<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JString<'a>) -> Result<Self> {
        jvm.enter(|env| Ok(raw.try_to_string(env)?))
    }
}

impl IntoJava for String {
    type Raw<'a> = JString<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JString<'a>> {
        jvm.enter(|env| Ok(env.new_string(self)?))
    }
}

impl FromJava for Option<String> {
    type Raw<'a> = JString<'a>;

    #[inline]
    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JString<'a>) -> Result<Self> {
        (!raw.is_null()).then(|| String::from_java(jvm, raw)).transpose()
    }
}

impl IntoJava for Option<String> {
    type Raw<'a> = JString<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JString<'a>> {
        self.map_or(Ok(JString::default()), |text| text.into_java(jvm))
    }
}

impl FromJava for Box<[String]> {
    type Raw<'a> = JObjectArray<'a, JString<'a>>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: Self::Raw<'a>) -> Result<Self> {
        jvm.enter(|env| {
            let mut texts = Vec::new();
            for index in 0..raw.len(env)? {
                let text = raw.get_element(env, index)?;
                texts.push(text.try_to_string(env)?);
                env.delete_local_ref(text);
            }
            Ok(texts.into())
        })
    }
}

impl FromJava for Box<[u8]> {
    type Raw<'a> = JByteArray<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JByteArray<'a>) -> Result<Self> {
        jvm.enter(|env| Ok(env.convert_byte_array(&raw)?.into()))
    }
}

impl IntoJava for Box<[u8]> {
    type Raw<'a> = JByteArray<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JByteArray<'a>> {
        jvm.enter(|env| Ok(env.byte_array_from_slice(&self)?))
    }
}

/// Java needs no more heap to read this, as it would for a list.
impl IntoJava for Box<[i64]> {
    type Raw<'a> = JLongArray<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JLongArray<'a>> {
        jvm.enter(|env| words::long_array(env, &self))
    }
}

impl<T: IntoWords> IntoJava for Vec<T> {
    type Raw<'a> = JLongArray<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JLongArray<'a>> {
        jvm.enter(|env| words::array_of(env, self))
    }
}

impl<T: Record> IntoJava for Option<T> {
    type Raw<'a> = JLongArray<'a>;

    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<JLongArray<'a>> {
        jvm.enter(|env| words::array_of(env, self))
    }
}

/// Where a direct buffer starts. JNI tells that of a revoked or freed one too.
pub struct BufferAddress(pub HostAddress);

impl FromJava for BufferAddress {
    type Raw<'a> = JByteBuffer<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JByteBuffer<'a>) -> Result<Self> {
        jvm.enter(|env| Ok(Self(HostAddress(env.get_direct_buffer_address(&raw)? as u64))))
    }
}

/// An object that stays reachable until this is dropped.
pub struct KeptObject(pub Global<JObject<'static>>);

impl FromJava for KeptObject {
    type Raw<'a> = JObject<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JObject<'a>) -> Result<Self> {
        let refused = |cause| error!(OutOfMemory, "the JVM cannot keep the buffer alive: {cause}");
        jvm.enter(|env| Ok(Self(env.new_global_ref(&raw).map_err(refused)?)))
    }
}

/// A `StandInCallback`, which this does not keep reachable.
pub struct StandInCallback(pub Weak<JObject<'static>>);

impl FromJava for StandInCallback {
    type Raw<'a> = JObject<'a>;

    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JObject<'a>) -> Result<Self> {
        jvm.enter(|env| Ok(Self(env.new_weak_ref(raw)?)))
    }
}

impl<T: Described> Described for unibuf_core::Result<T> {
    const JAVA: JavaType = T::JAVA;
}

impl<T: IntoJava> IntoJava for unibuf_core::Result<T> {
    type Raw<'a> = T::Raw<'a>;

    #[inline]
    fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<Self::Raw<'a>> {
        self?.into_java(jvm)
    }
}
