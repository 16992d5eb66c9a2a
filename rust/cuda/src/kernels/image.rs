//! A module's bytes, in the form that the driver takes.

use std::ffi::c_void;

use unibuf_core::Result;
use unibuf_image::BYTE_ORDER_MARK;

/// A checked copy of an image: aligned, and followed by a zero, which ends PTX.
pub(crate) struct Image {
    words: Box<[u128]>,
    size: usize,
}

impl Image {
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        unibuf_image::check(bytes)?;
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes);
        let words = bytes.chunks(size_of::<u128>()).map(|chunk| {
            let mut word = [0; size_of::<u128>()];
            word[..chunk.len()].copy_from_slice(chunk);
            u128::from_ne_bytes(word)
        });
        Ok(Self { words: words.chain([0]).collect(), size: bytes.len() })
    }

    pub(crate) fn as_ptr(&self) -> *const c_void {
        self.words.as_ptr().cast()
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_ne_bytes()).take(self.size).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_image_is_copied() {
        let cubin = include_bytes!("../../tests/data/nop.cubin");
        assert!(Image::new(cubin).is_ok() && Image::new(include_bytes!("../copies.ptx")).is_ok());
        assert!(Image::new(&cubin[..cubin.len() / 2]).is_err());
    }

    #[test]
    fn the_copy_ends_in_a_zero() {
        let text = b".version 7.0    ";
        assert_eq!(*Image::new(text).unwrap().words, [u128::from_ne_bytes(*text), 0]);
    }

    #[test]
    fn the_driver_is_not_given_a_byte_order_mark() {
        let image = Image::new("\u{feff}.version 7.0".as_bytes()).unwrap();
        assert_eq!(image.to_vec(), b".version 7.0");
    }
}
