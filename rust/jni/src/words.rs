//! Reads the arguments that Java lays out in a `long[]`, in the order that it wrote them.

use jni::objects::{JClass, JLongArray};
use jni::{Env, EnvUnowned};
use unibuf_core::conflict::Access;
use unibuf_core::{Handle, Region, error};

use crate::bridge::{self, Result};

pub struct Words(std::vec::IntoIter<i64>);

/// Runs a method that needs nothing from the JVM but its words, at a third of `with_env`'s cost.
#[inline]
pub fn with_words<'a, T: Default>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    array: &JLongArray<'a>,
    body: impl FnOnce(Words) -> Result<T>,
) -> T {
    let raw = env.as_raw();
    bridge::bare(env, class, || {
        if array.is_null() {
            return Err(error!(Argument, "a native call has no arguments.").into());
        }
        // SAFETY: the JVM gave this thread the environment and the array for this call. The whole
        // array is copied into room for all of it, which cannot throw, and fills that room.
        let words = unsafe {
            let functions = &(**raw).v1_1;
            let count = (functions.GetArrayLength)(raw, array.as_raw());
            let mut words = Vec::with_capacity(count as usize);
            (functions.GetLongArrayRegion)(raw, array.as_raw(), 0, count, words.as_mut_ptr());
            words.set_len(count as usize);
            words
        };
        body(Words(words.into_iter()))
    })
}

impl Words {
    pub fn read(env: &Env<'_>, array: &JLongArray<'_>) -> Result<Self> {
        let mut words = vec![0; array.len(env)?];
        array.get_region(env, 0, &mut words)?;
        Ok(Self(words.into_iter()))
    }

    pub fn word(&mut self) -> Result<i64> {
        Ok(self.0.next().ok_or_else(|| error!(Argument, "a native call has too few arguments."))?)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.word()? != 0)
    }

    pub fn number(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.word()? as u64))
    }

    pub fn handle<T>(&mut self) -> Result<Handle<T>> {
        Ok(bridge::handle(self.word()?))
    }

    pub fn choice<T: Copy>(&mut self, table: &[T]) -> Result<T> {
        bridge::pick(table, self.word()?)
    }

    pub fn access(&mut self) -> Result<Access> {
        self.choice(&[Access::Read, Access::Write])
    }

    pub fn region(&mut self) -> Result<Region> {
        let memory = self.handle()?;
        Ok(Region { memory, ..bridge::region(0, self.word()?, self.word()?) })
    }
}
