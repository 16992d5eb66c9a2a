//! Layouts: values that cross as a `long[]`, which costs one call into the JVM however many fields
//! they have. `WordWriter` and `WordReader` are Java's side.

use std::marker::PhantomData;

use jni::Env;
use jni::objects::JLongArray;
use unibuf_core::{Error, error};

use super::arrays::JavaArray;
use super::description::{Constant, Described, JavaType};
use super::values::{FromJava, Word};
use super::{Failure, Jvm, Result};

const WORD_BYTES: usize = size_of::<i64>();

pub const USUAL_WORDS: Constant = Constant {
    name: "USUAL_WORDS",
    doc: "The least length of an array that Java sends. Its first word counts the words in use.",
    value: 40,
};

/// The words that Java sent, and that are yet to be read.
pub struct Words<'a>(std::slice::Iter<'a, i64>);

pub trait FromWords: Described + Sized {
    fn read(words: &mut Words<'_>) -> Result<Self>;
}

pub trait IntoWords: Described {
    fn write(self, words: &mut Vec<i64>);
}

/// A type that `to_java!` has declared.
pub trait Record: IntoWords {}

/// A head, a count and that many items. Java writes them as it comes to them, and they are read in
/// the same way, so neither side makes a list.
pub struct Series<H, T>(JavaArray, PhantomData<(H, T)>);

impl<H: Described, T: Described> Described for Series<H, T> {
    const JAVA: JavaType = JavaType::Series(&H::JAVA, &T::JAVA);
}

impl<H: Described, T: Described> FromJava for Series<H, T> {
    type Raw<'a> = JLongArray<'a>;

    #[inline]
    fn from_java<'a>(jvm: &mut Jvm<'a>, raw: JLongArray<'a>) -> Result<Self> {
        Ok(Self(JavaArray::new(jvm, &raw)?, PhantomData))
    }
}

impl<H: FromWords, T: FromWords> Series<H, T> {
    #[inline]
    pub fn read<R, E: From<Error>>(
        self,
        act: impl FnOnce(H, Items<'_, T>) -> std::result::Result<R, E>,
    ) -> std::result::Result<R, E> {
        Words::of(&self.0, |mut words| {
            let (head, left) = (words.read(), words.read());
            let left = left.map_err(Failure::into_error)?;
            act(head.map_err(Failure::into_error)?, Items { words, left, item: PhantomData })
        })
    }
}

pub struct Items<'a, T> {
    words: Words<'a>,
    left: usize,
    item: PhantomData<T>,
}

impl<T: FromWords> Iterator for Items<'_, T> {
    type Item = unibuf_core::Result<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.words.read().map_err(Failure::into_error))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<T: FromWords> ExactSizeIterator for Items<'_, T> {}

impl Words<'_> {
    /// Has `read` take apart what a `WordWriter` has written.
    #[inline]
    pub fn of<T>(array: &JavaArray, read: impl FnOnce(Words<'_>) -> T) -> T {
        // SAFETY: a `WordWriter` makes a `long[]` of the usual length, or of its count if that is more.
        let fill = |words: &mut [i64]| unsafe { array.read_longs(words) };
        let (mut usual, mut many) = ([0; USUAL_WORDS.value as usize], Vec::new());
        fill(&mut usual);
        let count = usual[0] as usize;
        if count > usual.len() {
            many.resize(count, 0);
            fill(&mut many);
        }
        read(Words(usual.get(1..count).or(many.get(1..)).unwrap_or_default().iter()))
    }

    #[inline]
    pub fn read<T: FromWords>(&mut self) -> Result<T> {
        T::read(self)
    }

    #[inline]
    fn next(&mut self) -> Result<i64> {
        Ok(*self
            .0
            .next()
            .ok_or_else(|| error!(Argument, "a native call has too few arguments."))?)
    }

    #[inline]
    fn several<T: FromWords>(&mut self, count: usize) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(count.min(self.0.len()));
        for _ in 0..count {
            all.push(self.read()?);
        }
        Ok(all)
    }
}

pub fn array_of<'a>(env: &mut Env<'a>, value: impl IntoWords) -> Result<JLongArray<'a>> {
    let mut words = Vec::new();
    value.write(&mut words);
    long_array(env, &words)
}

pub fn long_array<'a>(env: &mut Env<'a>, words: &[i64]) -> Result<JLongArray<'a>> {
    let array = env.new_long_array(words.len())?;
    array.set_region(env, 0, words)?;
    Ok(array)
}

impl<T: Word> FromWords for T {
    #[inline]
    fn read(words: &mut Words<'_>) -> Result<Self> {
        words.next().map(Self::from_word)
    }
}

impl<T: Word> IntoWords for T {
    fn write(self, words: &mut Vec<i64>) {
        words.push(self.into_word());
    }
}

impl FromWords for bool {
    #[inline]
    fn read(words: &mut Words<'_>) -> Result<Self> {
        Ok(words.next()? != 0)
    }
}

impl IntoWords for bool {
    fn write(self, words: &mut Vec<i64>) {
        words.push(self.into());
    }
}

impl Described for f64 {
    const JAVA: JavaType = JavaType::Named("double");
}

impl FromWords for f64 {
    #[inline]
    fn read(words: &mut Words<'_>) -> Result<Self> {
        words.read().map(Self::from_bits)
    }
}

/// The count of bytes, and then eight to a word, the first in its low end.
impl FromWords for Box<[u8]> {
    fn read(words: &mut Words<'_>) -> Result<Self> {
        let size: usize = words.read()?;
        let packed: Vec<i64> = words.several(size.div_ceil(WORD_BYTES))?;
        Ok(packed.into_iter().flat_map(i64::to_le_bytes).take(size).collect())
    }
}

/// A list of code points.
impl IntoWords for String {
    fn write(self, words: &mut Vec<i64>) {
        self.chars().map(u64::from).collect::<Vec<_>>().write(words);
    }
}

/// A flag, and then the value if there is one.
impl<T: FromWords> FromWords for Option<T> {
    #[inline]
    fn read(words: &mut Words<'_>) -> Result<Self> {
        words.read::<bool>()?.then(|| words.read()).transpose()
    }
}

impl<T: IntoWords> IntoWords for Option<T> {
    fn write(self, words: &mut Vec<i64>) {
        self.is_some().write(words);
        self.into_iter().for_each(|value| value.write(words));
    }
}

impl<T: Described> Described for Vec<T> {
    const JAVA: JavaType = JavaType::List(&T::JAVA);
}

/// The count, and then each.
impl<T: FromWords> FromWords for Vec<T> {
    #[inline]
    fn read(words: &mut Words<'_>) -> Result<Self> {
        let count = words.read()?;
        words.several(count)
    }
}

impl<T: IntoWords> IntoWords for Vec<T> {
    fn write(self, words: &mut Vec<i64>) {
        self.len().write(words);
        self.into_iter().for_each(|value| value.write(words));
    }
}
