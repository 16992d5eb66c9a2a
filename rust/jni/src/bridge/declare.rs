//! The macros that declare what crosses. Each declaration is the one source of its conversion here
//! and of its counterpart in Java.

/// Declares a module's native methods as plain functions, and lists them in `NATIVES`.
///
/// Each signature follows from the function's types. `jni`'s `native_method!` would need every
/// handle and layout spelt as a bare `long` or `long[]`, and could not describe them to Java.
macro_rules! natives {
    ($(
        $(#[doc = $doc:literal])*
        fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    )*) => {
        $($(#[doc = $doc])* #[inline(always)] fn $name($($parameter: $type),*) $(-> $result)? $body)*

        pub const NATIVES: &[$crate::bridge::description::Native] = &[$({
            use $crate::bridge::values::{self, IntoJava};
            #[allow(unused_parens)]
            type Returned = ($($result)?);

            extern "system" fn raw<'a>(
                env: jni::EnvUnowned<'a>,
                class: jni::objects::JClass<'a>,
                $($parameter: <$type as values::FromJava>::Raw<'a>),*
            ) -> <Returned as IntoJava>::Raw<'a> {
                $crate::bridge::run(env, &class, |jvm| {
                    self::$name($(values::FromJava::from_java(jvm, $parameter)?),*).into_java(jvm)
                })
            }

            $crate::bridge::description::Native {
                name: stringify!($name),
                doc: &[$($doc),*],
                parameters: &[$((stringify!($parameter), values::parameter::<$type>())),*],
                result: values::result::<Returned>(),
                function: raw as *mut std::ffi::c_void,
            }
        }),*];
    };
}

/// Lets an enum cross, as one of `Codes` in Java. A value's name there follows from its name here,
/// unless `as` gives another, so no table can pair the wrong two.
macro_rules! choices {
    ($(#[doc = $doc:literal])* $name:ident = $type:ty {
        $($variant:ident $(($($inner:tt)*))? $(as $alias:ident)?),* $(,)?
    }) => {
        const _: () = {
            use $crate::bridge::description::{Choice, Described, JavaType};

            impl Described for $type {
                const JAVA: JavaType = JavaType::Choice(&Choice {
                    name: stringify!($name),
                    doc: &[$($doc),*],
                    values: &[$($crate::bridge::given_or!(
                        [$(stringify!($alias))?] stringify!($variant $(($($inner)*))?)
                    )),*],
                });
            }

            impl $crate::bridge::values::Coded for $type {
                const ALL: &[Self] = &[$(Self::$variant $(($($inner)*))?),*];

                fn code(self) -> i32 {
                    // This stops compiling when the enum gains a value that is not listed.
                    match self {
                        $(Self::$variant $(($($inner)*))? => {})*
                    }
                    let is_it = [$(matches!(self, Self::$variant $(($($inner)*))?)),*];
                    is_it.into_iter().take_while(|is_it| !is_it).count() as i32
                }
            }
        };
        $crate::bridge::values::cross_as_code!($type);
    };
}

/// Lets Java send a struct or an enum, as one of its `Layouts`. The fields make the Rust value of
/// the same names, unless `=>` gives another way.
macro_rules! from_java {
    ($(#[doc = $doc:literal])* struct $name:ident = $type:ty {
        $($field:ident: $field_type:ty),* $(,)?
    } $(=> $value:expr)?) => {
        $crate::bridge::from_java!(@layout [$($doc),*] $name $type,
            Shape::Fields(&[$((stringify!($field), <$field_type>::JAVA)),*]),
            |words| {
                $(let $field: $field_type = words.read()?;)*
                Ok($crate::bridge::given_or!([$($value)?] Self { $($field),* }))
            }
        );
    };
    ($(#[doc = $doc:literal])* enum $name:ident = $type:ty {
        $($case:ident { $($field:ident: $field_type:ty),* $(,)? } $(=> $value:expr)?),* $(,)?
    }) => {
        $crate::bridge::from_java!(@layout [$($doc),*] $name $type,
            Shape::Cases(&[$(
                (stringify!($case), &[$((stringify!($field), <$field_type>::JAVA)),*])
            ),*]),
            |words| {
                #[derive(Clone, Copy)]
                enum Case {
                    $($case),*
                }
                Ok(match $crate::bridge::values::pick(&[$(Case::$case),*], words.read()?)? {
                    $(Case::$case => {
                        $(let $field: $field_type = words.read()?;)*
                        $crate::bridge::given_or!([$($value)?] Self::$case { $($field),* })
                    })*
                })
            }
        );
    };
    (@layout $doc:tt $name:ident $type:ty, $shape:expr, |$words:ident| $read:block) => {
        const _: () = {
            use $crate::bridge::description::{Described, JavaType, Layout, Shape};
            use $crate::bridge::words::{FromWords, Words};
            use $crate::bridge::{Jvm, Result};

            impl Described for $type {
                const JAVA: JavaType =
                    JavaType::Layout(&Layout { name: stringify!($name), doc: &$doc, shape: $shape });
            }

            impl FromWords for $type {
                #[inline]
                fn read($words: &mut Words<'_>) -> Result<Self> $read
            }

            impl $crate::bridge::values::FromJava for $type {
                type Raw<'a> = jni::objects::JLongArray<'a>;

                #[inline]
                fn from_java<'a>(jvm: &mut Jvm<'a>, raw: Self::Raw<'a>) -> Result<Self> {
                    Words::of(&$crate::bridge::arrays::JavaArray::new(jvm, &raw)?, |mut words| words.read())
                }
            }
        };
    };
}

/// Lets Java receive a type, as one of its `Layouts`. Each field is what the pattern binds to its
/// name, unless `=` gives another value.
macro_rules! to_java {
    ($(#[doc = $doc:literal])* struct $name:ident = $type:ty, from $pattern:pat => {
        $($field:ident: $field_type:ty $(= $value:expr)?),* $(,)?
    }) => {
        const _: () = {
            use $crate::bridge::description::{Described, JavaType, Layout, Shape};
            use $crate::bridge::words::{self, IntoWords};
            use $crate::bridge::{Jvm, Result};

            impl Described for $type {
                const JAVA: JavaType = JavaType::Layout(&Layout {
                    name: stringify!($name),
                    doc: &[$($doc),*],
                    shape: Shape::Fields(&[$((stringify!($field), <$field_type>::JAVA)),*]),
                });
            }

            impl IntoWords for $type {
                fn write(self, words: &mut Vec<i64>) {
                    let $pattern = self;
                    $(<$field_type>::write($crate::bridge::given_or!([$($value)?] $field), words);)*
                }
            }

            impl words::Record for $type {}

            impl $crate::bridge::values::IntoJava for $type {
                type Raw<'a> = jni::objects::JLongArray<'a>;

                fn into_java<'a>(self, jvm: &mut Jvm<'a>) -> Result<Self::Raw<'a>> {
                    jvm.enter(|env| words::array_of(env, self))
                }
            }
        };
    };
}

macro_rules! given_or {
    ([] $otherwise:expr) => {
        $otherwise
    };
    ([$given:expr] $otherwise:expr) => {
        $given
    };
}

pub(crate) use {choices, from_java, given_or, natives, to_java};
